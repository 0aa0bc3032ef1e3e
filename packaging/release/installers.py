"""The per-user installer (NSIS) and the MSI (wixl)."""

import hashlib
import os
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from string import Template
from xml.sax.saxutils import quoteattr

from release import signing

_HERE = Path(__file__).parent
# Never change this: it is how Windows knows that a later MSI replaces an earlier one.
_UPGRADE_CODE = uuid.UUID("6f0c2f0e-5d57-4b0b-9a53-0c8f3f1d7a41")


def make(
    folder: Path, files: list[Path], stem: Path, work: Path, signer: list[str] | None, version: str
) -> Iterator[Path]:
    """Both at once, since each packs on one core."""
    paths = [file.relative_to(folder) for file in files]
    setup, msi = Path(f"{stem}-setup.exe"), Path(f"{stem}.msi")
    started = {}
    for out, command in (
        (setup, _nsis(folder, paths, setup, work, signer, version)),
        (msi, _wixl(folder, paths, msi, work, version)),
    ):
        if shutil.which(command[0]):
            started[out] = subprocess.Popen(command)
        else:
            print(f"{out.name} was not made: {command[0]} is not on the PATH.", file=sys.stderr)
    for out, process in started.items():
        if process.wait():
            sys.exit(f"{out.name} could not be made.")
        yield out


def _nsis(
    folder: Path, paths: list[Path], out: Path, work: Path, signer: list[str] | None, version: str
) -> list[str]:
    # Each file is removed by name, so that nothing which a user saved among them is touched.
    folders = sorted({parent for path in paths for parent in path.parents[:-1]}, reverse=True)
    removals = [f'Delete "$INSTDIR/{path}"' for path in paths]
    removals += [f'RMDir "$INSTDIR/{path}"' for path in folders]
    (work / "remove.nsh").write_text("\n".join(removals).replace("/", "\\"), "utf-8-sig")
    values = {"VERSION": version, "FOLDER": folder, "WORK": work, "OUT": out}
    values["KIB"] = sum((folder / path).stat().st_size for path in paths) // 1024
    if signer:
        (work / "signer").write_text("\n".join(signer), "utf-8")
        values["SIGN"] = f'"{sys.executable}" "{signing.__file__}" "{work / "signer"}"'
    defines = [f"-D{name}={value}" for name, value in values.items()]
    return ["makensis", "-V2", "-NOCD", *defines, str(_HERE / "setup.nsi")]


def _wixl(folder: Path, paths: list[Path], out: Path, work: Path, version: str) -> list[str]:
    source = Template((_HERE / "package.wxs").read_text("utf-8")).substitute(
        version=version,
        upgrade_code=str(_UPGRADE_CODE).upper(),
        icon=_source(work / "application.ico"),
        files="\n".join(_tree(folder, Path(), paths)),
        components="\n".join(f'<ComponentRef Id="c{_id(path)}"/>' for path in paths),
    )
    (work / "package.wxs").write_text(source, "utf-8")
    return ["wixl", "--arch", "x64", "--output", str(out), str(work / "package.wxs")]


def _tree(folder: Path, at: Path, paths: list[Path]) -> Iterator[str]:
    for child in sorted({at / path.relative_to(at).parts[0] for path in paths}):
        name, key = quoteattr(child.name), _id(child)
        if child in paths:
            guid = str(uuid.uuid5(_UPGRADE_CODE, key)).upper()
            yield f'<Component Id="c{key}" Guid="{guid}" Win64="yes">'
            source = _source(folder / child)
            yield f'<File Id="{key}" Name={name} Source={source} KeyPath="yes"/></Component>'
        else:
            yield f'<Directory Id="{key}" Name={name}>'
            yield from _tree(folder, child, [path for path in paths if child in path.parents])
            yield "</Directory>"


def _source(file: Path) -> str:
    return quoteattr(os.path.relpath(file))  # wixl takes no absolute path


def _id(path: Path) -> str:
    return "f" + hashlib.sha256(path.as_posix().encode()).hexdigest()[:24]
