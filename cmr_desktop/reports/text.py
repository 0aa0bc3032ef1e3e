"""Tables as text for a spreadsheet. Every copy passes through here."""

import csv
import io
import re
from collections.abc import Iterable

from cmr_desktop.core.tables import Field, Kind, Table

_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# What Excel would turn into another number on pasting: 0389, 493.90, 1371., 1E5 or a long code.
_NUMBER_AT_RISK = re.compile(r"0\d+(\.\d*)?|\d+\.(\d*0)?|\d+\.?\d*[eE]\d+|\d{12,}")


def inert(text: str) -> str:
    """Stop a spreadsheet from running this text as a formula."""
    runs = text.lstrip().startswith(("=", "+", "-", "@")) and not _PLAIN_NUMBER.fullmatch(text)
    return f"'{text}" if runs else text


def clipboard_text(table: Table, rows: Iterable[int]) -> str:
    """These rows under their headings, separated by tabs, with exact counts."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, dialect="excel-tab", lineterminator="\n")
    writer.writerow(inert(field.heading) for field in table.fields)
    writer.writerows([_cell(field, row) for field in table.fields] for row in rows)
    return buffer.getvalue()


def _cell(field: Field, row: int) -> str:
    text = field.text(row)
    if field.labels is None:
        return text
    is_code = field.kind in (Kind.LABEL, Kind.RECORD) and field.label_order is None
    return f"'{text}" if is_code and _NUMBER_AT_RISK.fullmatch(text) else inert(text)
