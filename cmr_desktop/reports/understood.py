"""The table as it was understood, as a confidential CSV file."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.files import refuse_input, replacing
from cmr_desktop.core.progress import Progress
from cmr_desktop.records.coding import matching
from cmr_desktop.records.dataset import Column, ColumnType, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.reports.text import inert

_BATCH_CELLS = 500_000


def write_understood(
    extract: Extract, path: Path, progress: Progress, first_line: str = ""
) -> None:
    refuse_input(path, extract.files_read)
    columns = [
        column
        for column in extract.dataset.columns
        if not (column.role is Role.PATIENT and extract.frame[column.name].identifier)
    ]
    if not columns:
        raise InputError("Every column is a direct identifier, so there is no table to write.")
    alone = len(columns) == 1
    cells = [_quoted(_inert_labels(column), alone) for column in columns]
    headings = _quoted(pa.array([inert(column.name) for column in columns]), alone)
    rows, step = len(extract.dataset), _BATCH_CELLS // len(columns) + 1
    with replacing(path) as (staged,), staged.open("w", encoding="utf-8", newline="") as file:
        file.write(f"{first_line}\n" * bool(first_line))
        file.write(",".join(headings.to_pylist()) + "\n")
        for start in range(0, rows, step):
            progress.report(start / rows, "Writing the table")
            batch = (
                texts.take(column.codes[start : start + step])
                for texts, column in zip(cells, columns, strict=True)
            )
            file.write("\n".join(pc.binary_join_element_wise(*batch, ",").to_pylist()) + "\n")


def _inert_labels(column: Column) -> pa.Array:
    risky = matching(column.labels, r"(?s)\s*[-=+@].*")
    if column.type is not ColumnType.TEXT or not risky.any():
        return column.labels
    safe = pa.array(map(inert, column.labels.filter(risky).to_pylist()), pa.string())
    return pc.replace_with_mask(column.labels, pa.array(risky), safe)


def _quoted(texts: pa.Array, alone: bool) -> pa.Array:
    """An empty cell that is alone on its line is quoted, or it would pass for a blank line."""
    needs_quotes = pc.match_substring_regex(texts, r'[",\r\n]' + ("|^$" if alone else ""))
    enclosed = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(needs_quotes, enclosed, texts)
