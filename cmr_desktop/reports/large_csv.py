"""CSV of millions of rows. Each distinct text is made safe once, and rows are joined in batches."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.core.progress import Progress
from cmr_desktop.core.tables import Field
from cmr_desktop.records.coding import matching
from cmr_desktop.reports.text import inert

_BATCH_CELLS = 500_000


def csv_text(
    fields: Sequence[Field], rows: np.ndarray, ending: str, progress: Progress
) -> Iterator[str]:
    """The headings, and then these rows, some thousands of lines at a time."""
    alone, step = len(fields) == 1, _BATCH_CELLS // len(fields) + 1
    spellers = [_speller(field, alone) for field in fields]
    yield ",".join(_safe(pa.array([field.heading for field in fields]), alone).to_pylist()) + ending
    for start in range(0, len(rows), step):
        progress.report(start / len(rows), "Writing the table")
        cells = (spell(rows[start : start + step]) for spell in spellers)
        yield ending.join(pc.binary_join_element_wise(*cells, ",").to_pylist()) + ending


def _speller(field: Field, alone: bool) -> Callable[[np.ndarray], pa.Array]:
    if field.labels is not None:
        labels = _safe(field.labels, alone)
        return lambda rows: labels.take(field.values[rows])
    style = field.style.replace(",", "")  # other programs would not read 1,250 as a number

    def spell(rows: np.ndarray) -> pa.Array:
        if field.values.dtype.kind in "iu" and not style:
            return pa.array(field.values[rows]).cast(pa.string())
        numbers, places = np.unique(field.values[rows], return_inverse=True)
        texts = ("" if number != number else format(number, style) for number in numbers.tolist())
        return pa.array(texts, pa.string()).take(places)

    return spell


def _safe(texts: pa.Array, alone: bool) -> pa.Array:
    """An empty cell that is alone on its line is quoted, or it would pass for a blank line."""
    texts = texts.cast(pa.string())
    if (risky := matching(texts, r"(?s)\s*[-=+@].*")).any():
        harmless = pa.array(map(inert, texts.filter(risky).to_pylist()), pa.string())
        texts = pc.replace_with_mask(texts, pa.array(risky), harmless)
    needs_quotes = pc.match_substring_regex(texts, r'[",\r\n]' + ("|^$" if alone else ""))
    enclosed = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(needs_quotes, enclosed, texts)
