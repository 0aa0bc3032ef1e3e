"""Parquet, SPSS, Stata and SAS files, which know their own headings."""

from functools import lru_cache
from itertools import count
from typing import IO, Any

import pyarrow as pa

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.wording import quoted
from cmr_desktop.records.coding import relabel
from cmr_desktop.records.dataset import Column
from cmr_desktop.records.reading import layout, limits
from cmr_desktop.records.reading.cells import Gatherer, Grid, spell_cell, tidy_row

_BATCH_CELLS = 2_000_000
_MOST_BATCHES = 12
_STATISTICAL_READERS = {
    "SPSS": "read_sav",
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
}


def read_table(table: pa.Table, format_name: str, progress: Progress) -> Grid:
    gatherer = Gatherer(table.column_names)
    for batch in table.to_batches():
        gatherer.add(batch.columns)
    return layout.named(Grid(gatherer.columns(progress), format_name))


def read_parquet(stream: IO[bytes], progress: Progress) -> Grid:
    from pyarrow import parquet

    try:
        schema = parquet.read_schema(stream)
        if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
            raise InputError(f"It has lists inside the cells of {quoted(nested)}. Flatten them.")
        file = parquet.ParquetFile(stream, pre_buffer=False)
        rows, groups = file.metadata.num_rows, range(file.metadata.num_row_groups)
        limits.check_shape(rows, len(schema))
        unpacked = sum(file.metadata.row_group(group).total_byte_size for group in groups)
        limits.check(unpacked, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
        gatherer = Gatherer(tidy_row(schema.names))
        batch_rows = _BATCH_CELLS // max(len(schema), 1)
        for batch in file.iter_batches(batch_rows, use_threads=False):
            progress.report(gatherer.rows / rows, "Reading records")
            gatherer.add(batch.columns)
    except (pa.ArrowException, OSError):
        raise InputError(_damaged("Parquet")) from None
    return layout.named(Grid(gatherer.columns(progress), "Parquet"))


def read_statistical(stream: IO[bytes], package: str, progress: Progress) -> Grid:
    import pyreadstat

    read = getattr(pyreadstat, _STATISTICAL_READERS[package])
    # A transport file does not count its rows, but it does come in blocks of 80 bytes.
    if package == "SAS transport" and stream.seek(0, 2) % 80:
        raise InputError(_damaged(package))
    try:
        stream.seek(0)
        _, about = read(stream, metadataonly=True, output_format="dict")
        rows, gatherer = about.number_rows or 0, Gatherer(about.column_names)
        limits.check_shape(rows, about.number_columns)
        # The library makes an object of every cell, and starts each batch from the top of the file.
        step = max(_BATCH_CELLS // max(about.number_columns, 1), rows // _MOST_BATCHES)
        for start in count(0, step):
            progress.report(min(start / (rows or start + step), 1), "Reading records")
            stream.seek(0)
            batch, _ = read(
                _Yielding(stream, progress), row_offset=start, row_limit=step, output_format="dict"
            )
            progress.check()
            gatherer.add([_spelt(batch.pop(name)) for name in about.column_names])
            if gatherer.rows < start + step or gatherer.rows == rows:
                break
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        progress.check()
        raise InputError(_damaged(package)) from None
    read_columns = gatherer.columns(progress)
    columns = [_labelled(c, about.variable_value_labels.get(c.name, {})) for c in read_columns]
    changed = [new.name for new, old in zip(columns, read_columns, strict=True) if new is not old]
    notes = (f"Value labels stand in for the numbers in {quoted(changed)}.",) if changed else ()
    return layout.named(Grid(tuple(columns), package, notes=notes))


def _spelt(values: list[object]) -> pa.Array:
    spell = lru_cache(2**16)(spell_cell)
    return pa.array((spell(value) for value in values), pa.string())


def _labelled(column: Column, labels: dict[object, str]) -> Column:
    """Replace numbers that only stand for answers. A code, which is text, stays as written."""
    answers = {spell_cell(v): label for v, label in labels.items() if not isinstance(v, str)}
    if not 0 < column.distinct <= len(answers):
        return column
    texts = [answers.get(text, "") for text in column.labels.to_pylist()]
    return relabel(column, pa.array(texts)) if len(set(texts)) == len(texts) else column


class _Yielding:
    """The library keeps other threads waiting, except while Python code such as this runs."""

    def __init__(self, stream: IO[bytes], progress: Progress) -> None:
        self._stream, self._cancelled = stream, progress.cancelled

    def read(self, size: int = -1) -> bytes:
        return b"" if self._cancelled.is_set() else self._stream.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _damaged(format_name: str) -> str:
    return f"It is a damaged or cut-off {format_name} file. Copy or export it again."
