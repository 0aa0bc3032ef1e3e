"""Parquet, SPSS, Stata and SAS files, which know their own headings."""

from contextlib import suppress
from typing import IO, Any

import pyarrow as pa

from cmr_desktop.core.errors import Cancelled, InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.records.reading import layout, limits
from cmr_desktop.records.reading.cells import Gatherer, Grid, spell_cell, tidy_row
from cmr_desktop.records.wording import quoted

_BATCH_CELLS = 2_000_000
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
    stream.seek(0)
    try:
        _, about = read(stream, metadataonly=True, output_format="dict")
        limits.check_shape(about.number_rows or 0, about.number_columns)
        stream.seek(0)
        variables, about = read(_Watched(stream, progress), output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        progress.check()
        raise InputError(_damaged(package)) from None
    arrays, labelled = [], []
    for name in about.column_names:
        progress.check()
        values = variables.pop(name)
        spellings = {value: spell_cell(value) for value in set(values)}
        labels = about.variable_value_labels.get(name, {})
        used = [value for value, text in spellings.items() if text]
        # Numbers that only stand for answers. A code, which is text, stays as it is written.
        answers = {labels[v] for v in used if v in labels and not isinstance(v, str)}
        if used and len(answers) == len(used):
            spellings.update({value: labels[value] for value in used})
            labelled.append(name)
        arrays.append(pa.array((spellings[v] for v in values), pa.string()).dictionary_encode())
    gatherer = Gatherer(about.column_names)
    gatherer.add(arrays)
    notes = (f"Value labels stand in for the numbers in {quoted(labelled)}.",) if labelled else ()
    return layout.named(Grid(gatherer.columns(progress), package, notes=notes))


class _Watched:
    """A file that lets progress, Cancel and other threads in while the library reads it."""

    def __init__(self, stream: IO[bytes], progress: Progress) -> None:
        self._stream, self._progress = stream, progress
        self._size = stream.seek(0, 2)
        self._reads = stream.seek(0)

    def read(self, size: int = -1) -> bytes:
        if self._progress.cancelled.is_set():
            return b""
        self._reads += 1
        if self._reads % 256 == 0 and self._progress.on_report:
            with suppress(Cancelled):
                self._progress.report(self._stream.tell() / self._size, "Reading records")
        return self._stream.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _damaged(format_name: str) -> str:
    return f"It is a damaged or cut-off {format_name} file. Copy or export it again."
