"""A Windows Python under Wine, on Debian. The stand-ins made here stay in the prefix."""

import asyncio
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from release import BUILD, LOCK

HOME = BUILD / "wine"
PYTHON = HOME / "python"
_ICU = HOME / "icu"
_NO_EXTRAS = "mscoree=;mshtml=;winemenubuilder.exe=d;winedbg.exe=d"
# Wine's own C runtime lacks functions that numpy calls. The C++ runtime must be the shipped one.
_NATIVE = (
    "ucrtbase=n,b;mscms=n;vcruntime140,vcruntime140_1,msvcp140,msvcp140_1,msvcp140_2,"
    "msvcp140_atomic_wait,vcomp140,concrt140=n"
)
_COLOUR_CALLS = (
    "OpenColorProfileW", "CloseColorProfile", "GetColorProfileFromHandle", "WcsCreateIccProfile",
)  # fmt: skip
_SILENT = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)


def install_python() -> None:
    """CPython, the C runtime and ICU come from conda-forge, and the libraries are PyPI's wheels."""
    stamp = PYTHON / LOCK.name
    if stamp.exists() and stamp.read_bytes() == LOCK.read_bytes():
        return
    for folder, package in ((PYTHON, "python=3.11"), (_ICU, "icu=78")):
        shutil.rmtree(folder, ignore_errors=True)
        asyncio.run(_install_from_conda_forge(package, folder))
    # pip would resolve with Linux's markers, so the lock file lists everything.
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    pip += ["--platform", "win_amd64", "--python-version", "3.11", "--only-binary", ":all:"]
    subprocess.run([*pip, "--target", PYTHON / "Lib" / "site-packages", "-r", LOCK], check=True)
    shutil.copy(LOCK, stamp)


async def _install_from_conda_forge(package: str, folder: Path) -> None:
    import rattler  # only the build's environment has it

    windows = rattler.GenericVirtualPackage(
        rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0")
    )
    found = await rattler.solve(
        ["conda-forge"], [package], platforms=["win-64", "noarch"], virtual_packages=[windows]
    )
    await rattler.install(found, folder, platform=rattler.Platform("win-64"), show_progress=False)


def settings(prefix: Path) -> dict[str, str]:
    return {
        "WINEPREFIX": str(prefix),
        "WINEARCH": "win64",
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": f"{_NO_EXTRAS};{_NATIVE}",
        "LC_ALL": "C.UTF-8",
    }


@contextmanager
def server(environment: dict[str, str], user: int | None = None) -> Iterator[None]:
    """Started apart, or Wine's services would inherit a program's pipe and hold it open."""
    shell = partial(subprocess.run, shell=True, env=environment, user=user, cwd="/", **_SILENT)
    try:
        shell("wineserver -p; wineboot")
        yield
    finally:
        shell("wineserver -k; wineserver -w")


def run(environment: dict[str, str], *command: str | Path) -> None:
    """Through a pipe, since Python under Wine cannot write to a file that it inherits."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["wine", *command], env=environment, **pipes) as process:
        for line in process.stdout:
            print(line.decode(errors="replace").rstrip(), flush=True)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


def make_prefix(environment: dict[str, str]) -> None:
    prefix = Path(environment["WINEPREFIX"])
    if (prefix / "ready").exists():
        return
    prefix.mkdir(parents=True, exist_ok=True)
    swap = r"wine reg add 'HKCU\Software\Wine\Fonts\Replacements' /d 'Liberation Sans' /f /v"
    start = f"wineboot --init && wine winecfg -v win10 && {swap} Tahoma && wineserver -w"
    plain = environment | {"WINEDLLOVERRIDES": _NO_EXTRAS}
    subprocess.run(start, shell=True, env=plain, check=True, **_SILENT)
    system = prefix / "drive_c" / "windows" / "system32"
    (icu,) = (_ICU / "Library" / "bin").glob("icuuc[0-9]*.dll")
    version = icu.stem.removeprefix("icuuc")
    for library in (PYTHON / "ucrtbase.dll", icu, icu.with_stem(f"icudt{version}")):
        (system / library.name).unlink(missing_ok=True)
        shutil.copy(library, system)
    # Qt wants the ICU that Windows 10 has, whose names have no version.
    listing = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", icu], text=True)
    names = set(re.findall(rf"\b((?:ucnv|UCNV)_\w+)_{version}$", listing, re.MULTILINE))
    _link(system / "icuuc.dll", "", [f"{name}={icu.stem}.{name}_{version}" for name in names])
    # Wine 8 aborts when Qt asks for the screen's colour profile, so answer that there is none.
    code = "".join(f".globl {name}\n{name}: xorl %eax,%eax; ret\n" for name in _COLOUR_CALLS)
    _link(system / "mscms.dll", code, list(_COLOUR_CALLS))
    # Libraries written in Rust get their random numbers from a DLL that Wine 8 lacks.
    _link(system / "bcryptprimitives.dll", "", ["ProcessPrng=advapi32.SystemFunction036"])
    (prefix / "ready").touch()


def _link(library: Path, assembly: str, exports: list[str]) -> None:
    code, definition = library.with_suffix(".o"), library.with_suffix(".def")
    definition.write_text("\n".join([f"LIBRARY {library.name}", "EXPORTS", *exports, ""]))
    subprocess.run(["x86_64-w64-mingw32-as", "-o", code], input=assembly, text=True, check=True)
    library.unlink(missing_ok=True)
    link = ["x86_64-w64-mingw32-ld", "--dll", "-e", "0", "-o", library, code, definition]
    subprocess.run(link, check=True)
