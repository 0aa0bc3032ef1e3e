"""Qt's source archives, which the LGPL requires to go with a release."""

import re
import shutil
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

# Borrowed code lies outside `3rdparty` too. An attribution names its owners, and its licence's text
# is beside it or in `LICENSES`.
_NOTICE = re.compile(
    r"(?i)(?!.*/(tests|examples)/)(.*/3rdparty/.*(licen[cs]e|copying)[^/]*|"
    r".*/(qt_attribution\.json|(LICENSES/[^/]*|[^/]*licen[cs]e)\.txt))"
)


def archive_names() -> list[str]:
    parts = "qtbase", "qtsvg", "pyside-setup"
    return [f"{part}-everywhere-src-{version('PySide6_Essentials')}.tar.xz" for part in parts]


def archives_in(folder: Path) -> list[Path]:
    if missing := [name for name in archive_names() if not (folder / name).is_file()]:
        sys.exit(f"{folder} lacks {', '.join(missing)}.")
    return [folder / name for name in archive_names()]


def add(archives: list[Path], program: Path) -> None:
    """Put them beside the program, and the notices of the code that Qt includes inside it."""
    if not archives:
        (program / "NOT-FOR-DISTRIBUTION.txt").write_text(
            "This was built without Qt's source, so it may not be passed on. Build it again with "
            f"--qt-source, naming a folder that has {', '.join(archive_names())}.\n"
        )
        return
    (beside := program.parent / "qt-source").mkdir()
    with (program / "THIRD-PARTY-LICENCES.txt").open("a", encoding="utf-8") as notices:
        for path in archives:
            shutil.copy(path, beside)
            with tarfile.open(path) as archive:
                for member in archive:
                    if member.isfile() and _NOTICE.fullmatch(member.name):
                        text = archive.extractfile(member).read().decode(errors="replace")
                        notices.write(f"\n\n{'=' * 78}\n{member.name}\n{'=' * 78}\n\n{text}")
