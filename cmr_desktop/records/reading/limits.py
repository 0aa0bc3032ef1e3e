"""The largest extract that is opened."""

from cmr_desktop.core.errors import InputError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 2_000_000_000
MAX_CELL_LENGTH = 100_000
MAX_UNPACKED_BYTES = 16 * 10**9
MAX_WORKBOOK_BYTES = 4 * 10**9  # unpacked; a sheet is held in memory whole
MAX_SHEET_CELLS = 100_000_000
MAX_LINE_BYTES = 16 * 2**20
MAX_SPACE_LINES = 100_000  # each costs a call from the parser
MAX_PACKING_RATIO = 500  # real extracts pack 5 to 50 times


def check(amount: float, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(
            f"It has more than {limit:,} {what}, which is the limit. Ask for a smaller extract."
        )


def check_shape(rows: int, columns: int) -> None:
    check(columns, MAX_COLUMNS, "columns")
    check(rows, MAX_ROWS, "rows")
    check(rows * columns, MAX_CELLS, "cells")
