"""The icon and the version details that Explorer shows. Runs in the spec."""

from pathlib import Path

from PIL import Image
from PyInstaller.utils.win32 import versioninfo as info
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from release import PRODUCT, ROOT, VERSION

_SIDE = 256
_UK_ENGLISH, _UNICODE = 0x0809, 1200


def write_icon(path: Path) -> str:
    image = QImage(_SIDE, _SIDE, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ROOT / "resources" / "icons" / "application.svg")).render(painter)
    Image.frombytes("RGBA", (_SIDE, _SIDE), bytes(image.constBits())).save(path)
    return str(path)


def version_details(program: str, description: str) -> info.VSVersionInfo:
    numbers = (*map(int, VERSION.split(".")), 0)
    strings = {
        "CompanyName": PRODUCT,
        "FileDescription": description,
        "FileVersion": VERSION,
        "InternalName": program,
        "OriginalFilename": f"{program}.exe",
        "ProductName": PRODUCT,
        "ProductVersion": VERSION,
    }
    table = info.StringTable(
        f"{_UK_ENGLISH:04X}{_UNICODE:04X}", [info.StringStruct(*each) for each in strings.items()]
    )
    languages = info.VarStruct("Translation", [_UK_ENGLISH, _UNICODE])
    return info.VSVersionInfo(
        info.FixedFileInfo(numbers, numbers),
        [info.StringFileInfo([table]), info.VarFileInfo([languages])],
    )
