"""Testing the latest weeks for outbreaks, and the year before them for the chart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cmr_desktop.core.progress import Progress
from cmr_desktop.records.coding import count_distinct
from cmr_desktop.surveillance import farrington
from cmr_desktop.surveillance.calendar import Calendar
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.faults import KnownFault
from cmr_desktop.surveillance.lateness import Lateness
from cmr_desktop.surveillance.series import Series, watched_series
from cmr_desktop.surveillance.settings import WeeklySettings
from cmr_desktop.surveillance.signals import (
    Level,
    Signal,
    cuts_of,
    detectable,
    find_signals,
    is_series_of,
)

MOST_NEW_WEEKS = 6
_PAST_WEEKS, _LONG_GAP = 52, 3
_NOTABLE, _MOSTLY_THERE = 0.05, 0.75  # of a week's records
_FEWEST_YEARS = 3  # for Farrington's method, where the records have so many

FaultFinder = Callable[[int, int], Sequence[KnownFault]]  # given the first and last weeks judged


@dataclass(frozen=True, eq=False)
class Watch:
    series: Series  # only the plain ones, and those that have a signal
    weeks: np.ndarray  # that were put to the test; earlier ones are judged for the chart
    signals: tuple[Signal, ...]  # of all those, the latest and gravest first
    examined: int  # series in the last week; none if history is too short
    history: int  # the weeks before it
    years: int  # that Farrington's method looked back
    # By whole series, the fewest extra cases that would raise an alert nine times in ten in the
    # last week: among everyone, and in the middling one of its smallest strata.
    detectable: np.ndarray

    @property
    def latest(self) -> list[Signal]:
        return [each for each in self.signals if each.week >= self.weeks[0]]


def first_new_week(calendar: Calendar, stored_until: int | None) -> int:
    """The first week to which the latest upload adds more than a quiet weekend, or else the last.

    After a long gap it is the last week too, so that the upload's own weeks serve as history.
    Where the last week has barely begun, the one before it is new as well.
    """
    if stored_until is not None:
        is_new = calendar.days > stored_until
        added = calendar.by_week((calendar.weights + calendar.closed) * is_new)
        new = calendar.weeks[added >= min(_NOTABLE, added.max())]
        if is_new.any() and calendar.days[is_new][0] - stored_until <= 7 * _LONG_GAP:
            return int(new[0])
    weeks, shares = calendar.weeks, calendar.by_week(calendar.weights + calendar.closed)
    last = np.flatnonzero(calendar.is_covered)[-2:]
    return int(weeks[last[-1] if shares[last[-1]] >= _MOSTLY_THERE else last[0]])


def watch(
    cases: Cases,
    lateness: Lateness | None,
    settings: WeeklySettings,
    tested: np.ndarray,
    earlier: Sequence[Signal] | None,
    find_faults: FaultFinder,
    progress: Progress,
) -> Watch:
    """`tested` are places among the weeks. Past weeks are judged unless they were `earlier`."""
    weeks, covered = cases.calendar.weeks, np.flatnonzero(cases.calendar.is_covered)
    at_first, at_last = (
        farrington.years_before(weeks[at] - weeks[covered[0]]) for at in tested[[0, -1]]
    )
    years = settings.years or min(
        max(at_first, min(at_last, _FEWEST_YEARS), 1), farrington.MOST_YEARS
    )
    shown = int(min(tested[0], covered[weeks[covered] > weeks[tested[-1]] - _PAST_WEEKS][0]))
    series = watched_series(cases, lateness, settings, years, shown, progress)
    progress.check()

    judged = shown if earlier is None else int(tested[0])
    # Pools take nothing from the allowance of the user's own conditions.
    named = len(settings.conditions) or len(cases.conditions.members)
    cuts = cuts_of(series, named, settings.false_alarms)
    faults = partial(find_faults, int(weeks[judged]), int(weeks[tested[-1]]))
    found = find_signals(cases, series, cuts, judged, faults)
    signals = tuple(
        each
        for each in (*found, *(old for old in earlier or () if old.week < weeks[judged]))
        if each.week >= weeks[tested[0]] or each.level is Level.ALERT
    )
    is_kept = series.is_plain
    for each in {(it.condition, it.bands, it.region): it for it in signals}.values():
        is_kept |= is_series_of(each, series, cases)
    last = int(tested[-1]) - shown
    return Watch(
        series=series.take(np.flatnonzero(is_kept)),
        weeks=weeks[tested],
        signals=signals,
        examined=int(np.count_nonzero(~np.isnan(series.limits.expected.mean[:, last]))),
        history=int(np.count_nonzero(covered < tested[-1])),
        years=int(years),
        detectable=_detectable(series, cuts, last),
    )


def carried_over(signals: Sequence[Signal], old: Sequence[str], new: Sequence[str]) -> list[Signal]:
    """Conditions are numbered by how common they are, which an upload can change."""
    places = {name: at for at, name in enumerate(new)}
    known = (each for each in signals if old[each.condition] in places)
    return [replace(each, condition=places[old[each.condition]]) for each in known]


def _detectable(series: Series, cuts: np.ndarray, column: int) -> np.ndarray:
    depth = (series.first_band > 0).astype(int) + (series.region > 0)
    is_smallest = (depth == depth.max()) & (depth > 0) & (series.first_band == series.last_band)
    wholes, smallest = np.flatnonzero(series.is_whole), np.flatnonzero(is_smallest)
    found = np.full((2, len(wholes)), np.nan)
    found[0] = detectable(series.limits[wholes, column], cuts[wholes, column])
    if len(smallest):
        strata = smallest.reshape(count_distinct(series.condition[smallest]), -1)
        order = np.argsort(np.nan_to_num(series.limits.expected.mean[strata, column]), axis=1)
        rows = strata[np.arange(len(strata)), order[:, strata.shape[1] // 2]]
        owners = np.searchsorted(series.condition[wholes], series.condition[rows])
        found[1, owners] = detectable(series.limits[rows, column], cuts[rows, column])
    return found
