"""DejaVu Sans, which matplotlib ships, and the computer's own fonts for what that lacks."""

import os
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

# Left to itself, matplotlib may keep its list of fonts in a temporary folder.
os.environ["MPLCONFIGDIR"] = str(user_cache_path("CMR Desktop", appauthor=False) / "fonts")

from matplotlib import font_manager, get_data_path
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFError, TTFont

REGULAR, BOLD = "DejaVu Sans", "DejaVu Sans Bold"
for _name, _file in ((REGULAR, "DejaVuSans.ttf"), (BOLD, "DejaVuSans-Bold.ttf")):
    pdfmetrics.registerFont(TTFont(_name, Path(get_data_path(), "fonts", "ttf", _file)))


@cache
def font_for(character: str) -> str | None:
    """The name of a font that has it, which both libraries then know."""
    if character.isspace() or font_manager.get_font(_regular()).get_char_index(ord(character)):
        return REGULAR
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.weight != 400):
        if font.style != "normal" or font.fname.startswith(get_data_path()):
            continue
        try:
            if font_manager.get_font(font.fname).get_char_index(ord(character)):
                if font.name not in pdfmetrics.getRegisteredFontNames():
                    pdfmetrics.registerFont(TTFont(font.name, font.fname))
                return font.name
        except (OSError, RuntimeError, TTFError):
            continue  # it cannot be read or embedded
    return None


def printable(text: str) -> str:
    """A character that no font has is spelt out, so that nothing vanishes from the page."""
    if text.isascii():
        return text
    return "".join(c if font_for(c) else f"[U+{ord(c):04X}]" for c in text)


@cache
def _regular() -> str:
    return str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
