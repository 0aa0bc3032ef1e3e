"""Sign with this command. In it {file} is the file, and {signed} is where to write a signed copy
if the tool cannot sign in place."""

import struct
import subprocess
import sys
from pathlib import Path

_PROGRAMS = (".exe", ".dll", ".pyd")
_CERTIFICATE_SIZE = 172  # bytes from the start of a 64-bit PE header


def sign_all(command: list[str], folder: Path) -> None:
    """Microsoft's and Qt's own signatures are kept."""
    for file in folder.rglob("*"):
        if file.suffix.lower() in _PROGRAMS and not is_signed(file):
            sign(command, file)


def sign(command: list[str], file: Path) -> None:
    signed = file.with_stem(f"{file.stem}-signed")
    subprocess.run([word.format(file=file, signed=signed) for word in command], check=True)
    if signed.exists():
        signed.replace(file)
    if file.suffix.lower() in _PROGRAMS and not is_signed(file):
        sys.exit(f"The signing command left {file} unsigned.")


def is_signed(program: Path) -> bool:
    with program.open("rb") as file:
        head = file.read(4096)
    (header,) = struct.unpack_from("<I", head, 0x3C)
    return struct.unpack_from("<I", head, header + _CERTIFICATE_SIZE) != (0,)


if __name__ == "__main__":  # NSIS calls this for the uninstaller that it embeds
    sign(Path(sys.argv[1]).read_text("utf-8").splitlines(), Path(sys.argv[2]))
