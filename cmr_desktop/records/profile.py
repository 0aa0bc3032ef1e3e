"""A column at a glance."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from cmr_desktop.records.coding import flags
from cmr_desktop.records.dataset import MISSING, Column
from cmr_desktop.records.meaning.columns import Understood
from cmr_desktop.records.wording import counted

BARS = 20


@dataclass(frozen=True)
class Profile:
    missing: int
    distinct: int
    bars: tuple[int, ...]  # a histogram or, for text, the commonest values' counts
    summary: str


def profile(understood: Understood) -> Profile:
    column = understood.for_analysis()
    missing, distinct = int(column.counts[MISSING]), column.distinct
    if understood.is_withheld:
        return Profile(missing, distinct, (), "Hidden")
    if not distinct:
        return Profile(missing, 0, (), "No values")
    return Profile(
        missing, distinct, *(_common(column) if column.values is None else _spread(column))
    )


def common_values(column: Column, most: int, containing: str = "") -> dict[str, int]:
    """The commonest labels, with their counts. The empty label stands for missing."""
    counts = column.counts
    if containing:
        counts = counts * flags(pc.match_substring(column.labels, containing, ignore_case=True))
    used = np.flatnonzero(counts)
    top = used[np.argsort(-counts[used], kind="stable")[:most]]
    return dict(zip(column.labels.take(top).to_pylist(), counts[top].tolist(), strict=True))


def _common(column: Column) -> tuple[tuple[int, ...], str]:
    counts = column.counts[MISSING + 1 :]
    bars = np.sort(counts)[::-1][: min(BARS, column.distinct)]
    commonest = column.label(int(counts.argmax()) + 1)[:60]
    return tuple(bars.tolist()), f"{counted(column.distinct, 'value')}, most often {commonest}"


def _spread(column: Column) -> tuple[tuple[int, ...], str]:
    assert column.values is not None
    used = np.flatnonzero(column.counts[MISSING + 1 :]) + 1
    bars = column.counts[used]
    if len(used) > BARS:
        values = column.values[used] / 2  # halved, so that the range cannot overflow
        places = ((values - values[0]) / (values[-1] - values[0]) * BARS).astype(np.int64)
        bars = np.bincount(places.clip(max=BARS - 1), bars, BARS).astype(np.int64)
    return tuple(bars.tolist()), f"{column.label(used[0])} to {column.label(used[-1])}"
