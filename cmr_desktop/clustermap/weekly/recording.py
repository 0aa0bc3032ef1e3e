"""Who does not record the Episode type: rankings, a funnel plot and a trend."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cmr_desktop.clustermap.weekly.calendar import week_name
from cmr_desktop.clustermap.weekly.tally import UNKNOWN, Tally
from cmr_desktop.core.tables import Field, Figure, Kind, Table
from cmr_desktop.records.dataset import Column

WEEKS_RANKED = 8
SHARE, OVERALL, LOWER, UPPER = "Missing share", "Overall", "Lower 99.8%", "Upper 99.8%"
_TAIL = 0.001


@dataclass(frozen=True, eq=False)
class Ranking:
    """Of practices or systems. The tables' keys are their codes in the tally."""

    table: Table
    funnel: Figure
    trend: Figure
    outliers: int


def rank(tally: Tally, column: Column, noun: str, excluded: tuple[str, ...] = ()) -> Ranking:
    """Those above the funnel's limit come first: a small practice's share is mostly chance."""
    weeks = tally.calendar.weeks
    missing, records = (
        tally.by_week(column, each).astype(int) for each in (tally.recorded(UNKNOWN), tally.records)
    )
    is_recent = weeks > weeks[-1] - WEEKS_RANKED
    lacking, total = missing @ is_recent, records @ is_recent
    used = np.flatnonzero(total)
    share, overall = lacking / np.maximum(total, 1), lacking.sum() / total.sum()
    lower, upper = np.full((2, len(total)), overall)
    lower[used], upper[used] = funnel_limits(total[used], overall)
    is_above = share > upper
    order = used[np.lexsort((-share[used], ~is_above[used]))]
    names = column.named(order)
    leading = (
        Field.of_text(noun, names),
        Field("Records", Kind.COUNT, total[order]),
        Field("Missing", Kind.COUNT, lacking[order]),
        Field(SHARE, Kind.DERIVED, share[order], style=".1%", counts=("Missing", "Records")),
    )
    notes = (
        "; ".join(["Above the limit"] * above + ["Excluded"] * (name in excluded))
        for name, above in zip(names, is_above[order].tolist(), strict=True)
    )
    fields = [*leading, Field.of_text("Note", notes)]
    if column is tally.practice and tally.system.name:
        system_of = np.zeros(len(total), np.int64)
        system_of[column.codes] = tally.system.codes  # rows are in order of week: the latest stands
        fields.insert(1, Field("System", Kind.LABEL, system_of[order], tally.system.labels))
    title = f"Missing Episode type by {noun.lower()}"
    limits = {OVERALL: np.full(len(total), overall), LOWER: lower, UPPER: upper}
    curves = (
        Field(name, Kind.STATISTIC, each[order], style=".1%") for name, each in limits.items()
    )
    outliers = int(is_above[used].sum())
    words = (
        f"{outliers:,} of {len(used):,} lie above the upper limit, around an overall {overall:.1%}."
    )
    funnel = Figure(
        f"{title}: funnel plot",
        Table(title, (*leading, *curves), order),
        "Records",
        (SHARE, *limits),
        words,
    )
    return Ranking(
        Table(title, tuple(fields), order),
        funnel,
        _trend(weeks, noun, names, order, missing, records),
        outliers,
    )


def funnel_limits(records: np.ndarray, overall: float) -> np.ndarray:
    """Spiegelhalter's exact binomial limits (Statistics in Medicine 24, 2005), interpolated."""
    from scipy.special import bdtrik

    if not 0 < overall < 1:
        return np.full((2, len(records)), overall)
    counts = [bdtrik(chance, records, overall) + (chance > 0.5) for chance in (_TAIL, 1 - _TAIL)]
    return np.clip(counts / records, 0, 1)


def _trend(
    weeks: np.ndarray,
    noun: str,
    names: list[str],
    order: np.ndarray,
    missing: np.ndarray,
    records: np.ndarray,
) -> Figure:
    who, week = np.nonzero(records[order])
    lacking, total = missing[order[who], week], records[order[who], week]
    fields = (
        Field("Week", Kind.LABEL, week, pa.array(map(week_name, weeks)), weeks),
        Field(noun, Kind.LABEL, who, pa.array(names, pa.string())),
        Field("Records", Kind.COUNT, total),
        Field("Missing", Kind.COUNT, lacking),
        Field(SHARE, Kind.DERIVED, lacking / total, style=".1%", counts=("Missing", "Records")),
    )
    table = Table(f"Missing Episode type by {noun.lower()} and week", fields, order[who])
    return Figure(table.title, table, "Week", (SHARE,), "The share with no Episode type, by week.")
