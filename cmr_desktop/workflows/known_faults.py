"""The checks' open faults, as the weekly update needs them to tell a fault from disease."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cmr_desktop.checks.checking import check
from cmr_desktop.checks.exhibits import what
from cmr_desktop.checks.result import Checked, Fault, Kind
from cmr_desktop.checks.review import Review
from cmr_desktop.checks.traits import Sign
from cmr_desktop.core.progress import Progress
from cmr_desktop.records.dataset import Column, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.surveillance.calendar import week_of
from cmr_desktop.surveillance.columns import code_column, region_column
from cmr_desktop.surveillance.faults import Cause, Effect, KnownFault

_HISTORY, _MOST_WEEKS = 52, 260  # before the weeks in question; and the checks' most, by week
_MOST_WHOLE = 500_000  # records


def known_faults(
    extract: Extract, region: str | None, progress: Progress, first: int, last: int
) -> list[KnownFault]:
    """That may touch these weeks. The records are checked as repaired."""
    records, dates = extract.dataset, extract.dataset.or_blank(Role.DATE)
    if records.with_role(Role.COUNT):  # the checks count rows, which here are not events
        return []
    # A fault in a column that no series is counted by can make no rise.
    counted = {column.name for column in records.columns if column.role is not Role.OTHER}
    counted |= {code_column(records).name, region_column(records, region).name}
    found = []
    for rows in _periods(dates, first, last):
        part = records if len(rows) == len(records) else records.take(rows)
        checked = check(part, progress, only=counted)
        for entry in Review.of(checked, None, extract.choices.but(repairs=())).open:
            found += _effects(checked, entry.fault, rows)
    return found


def cause_of(fault: Fault) -> Cause:
    is_of_values = fault.lead.kind is Kind.TRAIT and fault.lead.trait.sign is Sign.VALUE
    return Cause(
        "Wrong values" if is_of_values else what(fault),
        "" if fault.lead.kind is Kind.SWITCH else fault.lead.trait.column,
        tuple(fault.sources),
    )


def _periods(dates: Column, first: int, last: int) -> Iterator[np.ndarray]:
    """The rows of each. A small table is checked whole, just as the Checks tab checks it."""
    assert dates.values is not None
    weeks = week_of(dates.values)
    if len(dates.codes) <= _MOST_WHOLE and not dates.counts[weeks <= last - _MOST_WEEKS].any():
        yield np.arange(len(dates.codes))
        return
    for start in range(first - _HISTORY, last - _HISTORY + 1, _MOST_WEEKS - _HISTORY):
        yield np.flatnonzero(((weeks >= start) & (weeks < start + _MOST_WEEKS)).take(dates.codes))


def _effects(checked: Checked, fault: Fault, rows: np.ndarray) -> list[KnownFault]:
    """Absent and late records make no rise, and nor does a fault that has always been there."""
    days, types = checked.days(fault), checked.records.or_blank(Role.EPISODE).name
    if not (fault.run and days):
        return []
    known = partial(
        KnownFault, cause_of(fault), week_of(days[0]), week_of(days[1]), rows[fault.rows]
    )
    if any(each.kind in (Kind.EXCESS, Kind.DOUBLED) for each in fault.sightings):
        return [known(Effect.SURPLUS)]
    blank = {s.trait.column for s in fault.sightings if s.trait.sign is Sign.MISSING and s.rose}
    wrong = tuple({each.trait.column for each in fault.sightings} - blank - {""})
    if checked.records.or_blank(Role.DATE).name in wrong:  # no forecast learns where they heap
        return [known(Effect.SURPLUS)]
    switched = tuple(code for each in fault.sightings for code in each.replaced + each.replacing)
    return [
        *([known(Effect.WRONG_VALUES, wrong, switched)] if wrong else []),
        *([known(Effect.LOST_TYPES)] if types and types in blank else []),
    ]
