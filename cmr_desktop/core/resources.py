"""Where the icons and the manual are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def resource(*parts: str) -> Path:
    return _folder("resources").joinpath(*parts)


def manual_folder() -> Path:
    return _folder("docs")


def _folder(name: str) -> Path:
    # A build puts the folder inside the package; a checkout has it alongside.
    built = _PACKAGE / name
    return built if built.is_dir() else _PACKAGE.parent / name
