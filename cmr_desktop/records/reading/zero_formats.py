"""Numbers that a workbook's cell format shows with leading zeros, as 0000 shows 389 as 0389.

The library that reads workbooks gives no formats, so they are looked up in the file itself.
"""

import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree

_LITERALS = re.compile(r'\\.|"[^"]*"|\[.*?\]|[ /-]|;.*')
_STYLES = "xl/styles.xml"
_BLOCK_BYTES = 2**20
# How each kind of file records a format that starts 00.
_IN_XLS = re.compile(rb"(?s)\x1e\x04.\0...\0(\x0000|\x010\x000\0)")
_IN_ODS = re.compile(rb'<number:number [^>]*min-integer-digits="([2-9]|\d\d)"')
_IN_XLSB = re.compile(rb"(?s)\x2c....\0\0\x000\x000\0")
_IN_PARTS = {"content.xml": _IN_ODS, "styles.xml": _IN_ODS, "xl/styles.bin": _IN_XLSB}
_TOP_BYTES = 2**20  # formats come before the cells


class Padded(NamedTuple):
    row: int  # from 0, as is the column
    column: int
    style: str  # Python's spelling of the format


def padded_cells(book: IO[bytes], sheet: str) -> Iterator[Padded]:
    """Of an xlsx file, in order. Its sheet is searched only if it has such a format."""
    if not zipfile.is_zipfile(book):
        return
    # Whatever is wrong with the file has not stopped the library from reading its values.
    with zipfile.ZipFile(book) as archive, suppress(KeyError, ElementTree.ParseError):
        if not (styles := _padding_styles(archive)):
            return
        cell = re.compile(rb'c (?=[^>]*\bs="(%b)")[^>]*?\br="([A-Z]+)(\d+)"' % b"|".join(styles))
        with archive.open(_part_of(archive, sheet)) as part:
            rest = b""
            while block := part.read(_BLOCK_BYTES):
                tags, _, rest = (rest + block).rpartition(b">")
                for style, letters, row in cell.findall(tags):
                    yield Padded(int(row) - 1, column_number(letters) - 1, styles[style])


def with_zeros(
    rows: Iterable[list[Any]], cells: Iterator[Padded], first_column: int
) -> Iterator[list[Any]]:
    """A sheet's rows from its top, with those numbers as text."""
    cell = next(cells, None)
    for number, row in enumerate(rows):
        while cell and cell.row <= number:
            place = cell.column - first_column
            if cell.row == number and 0 <= place < len(row):
                row[place] = _shown(row[place], cell.style)
            cell = next(cells, None)
        yield row


def has_unread_zeros(book: IO[bytes]) -> bool:
    """Whether an xls, xlsb or ods file has such a format, whose cells cannot be found here."""
    if not zipfile.is_zipfile(book):
        book.seek(0)
        return bool(_IN_XLS.search(book.read(_TOP_BYTES)))
    with zipfile.ZipFile(book) as archive:
        parts = _IN_PARTS.keys() & archive.namelist()
        return any(_IN_PARTS[part].search(archive.open(part).read(_TOP_BYTES)) for part in parts)


@cache
def column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def _shown(value: Any, style: str) -> Any:
    """A format may add zeros to a number, but never round it."""
    if type(value) not in (int, float) or not 0 <= value < 1e15:
        return value
    text = format(value, style)
    return text if float(text) == value else value


def _padding_styles(archive: zipfile.ZipFile) -> dict[bytes, str]:
    root, formats = ElementTree.fromstring(archive.read(_STYLES)), {}
    for each in root.iterfind("{*}numFmts/{*}numFmt"):
        digits = _LITERALS.sub("", each.get("formatCode", ""))
        if found := re.fullmatch(r"#*(00+(?:\.(0+))?)", digits):
            formats[each.get("numFmtId")] = f"0{len(found[1])}.{len(found[2] or '')}f"
    used = (style.get("numFmtId") for style in root.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % place: formats[each] for place, each in enumerate(used) if each in formats}


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    link_of = {s.get("name"): v for s in sheets for k, v in s.items() if k.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.get("Target", "") for link in links}[link_of[sheet]]
    return target[1:] if target.startswith("/") else f"xl/{target}"
