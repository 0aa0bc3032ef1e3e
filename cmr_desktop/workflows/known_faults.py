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
from cmr_desktop.records.dataset import Column, Dataset, Role
from cmr_desktop.records.episode_types import EpisodeSettings, episode_column, meaning
from cmr_desktop.records.extract import Extract
from cmr_desktop.surveillance.calendar import week_of
from cmr_desktop.surveillance.columns import code_column, region_column
from cmr_desktop.surveillance.estimation import state_of
from cmr_desktop.surveillance.faults import Cause, Effect, KnownFault

_HISTORY, _MOST_WEEKS = 52, 260  # before the weeks in question; and the checks' most, by week
_MOST_WHOLE = 500_000  # records


def known_faults(
    extract: Extract,
    region: str | None,
    episodes: EpisodeSettings,
    progress: Progress,
    first: int,
    last: int,
) -> list[KnownFault]:
    """That may touch these weeks. The records are checked as repaired."""
    records, dates = extract.dataset, extract.dataset.or_blank(Role.DATE)
    if records.with_role(Role.COUNT):  # the checks count rows, which here are not events
        return []
    # A fault in a column that no series is counted by can make no rise.
    counted = {column.name for column in records.columns if column.role is not Role.OTHER}
    counted |= {
        code_column(records).name,
        region_column(records, region).name,
        episodes.column or "",
    }
    found = []
    for rows in _periods(dates, first, last):
        part = records if len(rows) == len(records) else records.take(rows)
        checked = check(part, progress, only=counted)
        for entry in Review.of(checked, None, extract.choices.but(repairs=())).open:
            found += _effects(checked, entry.fault, rows, episodes)
    return found


def cause_of(fault: Fault) -> Cause:
    is_of_values = fault.lead.kind is Kind.TRAIT and fault.lead.trait.sign is Sign.VALUE
    return Cause(
        "Wrong values" if is_of_values else what(fault),
        "" if fault.lead.kind is Kind.SWITCH else fault.lead.trait.column,
        tuple(fault.sources),
    )


def changes_types(fault: Fault, records: Dataset, episodes: EpisodeSettings) -> bool:
    """Whether it bears on which records are incident. Another word for the same thing does not."""
    types = episode_column(records, episodes)
    own = [each for each in fault.sightings if types and each.trait.column == types.name]
    if any(each.trait.sign is Sign.MISSING and each.rose for each in own):  # they are estimated
        return False
    own = [each for each in own if each.trait.sign is not Sign.MISSING]

    def states(values: tuple[str, ...]) -> set[int]:
        return {state_of(meaning(value, episodes)) for value in values}

    return any(not it.replacing or states(it.replacing) != states(it.replaced) for it in own)


def _periods(dates: Column, first: int, last: int) -> Iterator[np.ndarray]:
    """The rows of each. A small table is checked whole, just as the Checks tab checks it."""
    assert dates.values is not None
    weeks = week_of(dates.values)
    if len(dates.codes) <= _MOST_WHOLE and not dates.counts[weeks <= last - _MOST_WEEKS].any():
        yield np.arange(len(dates.codes))
        return
    for start in range(first - _HISTORY, last - _HISTORY + 1, _MOST_WEEKS - _HISTORY):
        yield np.flatnonzero(((weeks >= start) & (weeks < start + _MOST_WEEKS)).take(dates.codes))


def _effects(
    checked: Checked, fault: Fault, rows: np.ndarray, episodes: EpisodeSettings
) -> list[KnownFault]:
    """Absent and late records make no rise, and nor does a fault that has always been there."""
    days, types = checked.days(fault), episode_column(checked.records, episodes)
    if not (fault.run and days):
        return []
    known = partial(
        KnownFault, cause_of(fault), week_of(days[0]), week_of(days[1]), rows[fault.rows]
    )
    if any(each.kind is Kind.DOUBLED or each.heaped_on is not None for each in fault.sightings):
        return [known(Effect.SURPLUS)]
    blank = {s.trait.column for s in fault.sightings if s.trait.sign is Sign.MISSING and s.rose}
    wrong = tuple({each.trait.column for each in fault.sightings} - blank - {""})
    if checked.records.or_blank(Role.DATE).name in wrong:  # no forecast learns where they heap
        return [known(Effect.SURPLUS)]
    codes = [s for s in fault.sightings if s.trait.column == code_column(checked.records).name]
    replaced = tuple(code for each in codes for code in each.replaced)
    replacing = tuple(code for each in codes for code in each.replacing)
    found = [known(Effect.WRONG_VALUES, wrong, replaced, replacing)] if wrong else []
    for table in (each.table for each in fault.sightings if each.kind is Kind.EXCESS):
        usual = max(float(table.inside - table.excess), 1)
        found.append(known(Effect.SWOLLEN, growth=float(table.inside) / usual))
    if types and types.name in blank:
        found.append(known(Effect.LOST_TYPES))
    elif changes_types(fault, checked.records, episodes):
        found.append(known(Effect.WRONG_TYPES))
    return found
