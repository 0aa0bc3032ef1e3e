"""In place of the stock hook, which takes every library in the wheel, cloud clients included."""

from pathlib import Path

from PyInstaller.utils.hooks import get_package_paths

# Compiled modules import these, which PyInstaller cannot see. The spec's exclusions still apply.
hiddenimports = [
    "pyarrow.vendored.docscrape",
    "pyarrow.vendored.version",
    *(
        f"pyarrow.{file.name.partition('.')[0]}"
        for file in Path(get_package_paths("pyarrow")[1]).iterdir()
        if file.name.endswith((".py", ".pyd")) or ".cpython-" in file.name
    ),
]
