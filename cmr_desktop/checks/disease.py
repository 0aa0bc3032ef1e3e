"""Telling a change of coding from a change in disease.

Disease adds records, and leaves those of other conditions as they were. Seasons do take from some
codes and give to others, but gradually. A change of coding does so at a stroke.
"""

from dataclasses import dataclass

import numpy as np

from cmr_desktop.checks.grid import Grid
from cmr_desktop.checks.runs import deviance, fitted_odds, within
from cmr_desktop.checks.symptoms import Symptom
from cmr_desktop.checks.traits import Sign
from cmr_desktop.records.dataset import MISSING, Column, Role

_ENOUGH, _NEAR = 40, 4  # records of the trait, and the fewest periods on each side of an edge
_SURE, _SUDDEN = 3, 4  # standard errors, and the log of a likelihood ratio
_MATCHED, _ACCOUNTED, _DIFFUSE, _TAKEN, _STOPPED = 0.5, 0.75, 0.2, 0.7, 0.1  # shares
_SURELY_USED = 8  # records in a period, of which none would be no accident
_FEW_CODES, _MOST_LEADING = 4, 4
_STEEPEST_SEASON = 0.5 / 7  # the change in a log odds ratio, each day


@dataclass(frozen=True, eq=False)
class Exchange:
    """The values that gained and lost records at the edges of a run, the largest first."""

    gainers: np.ndarray
    losers: np.ndarray
    suddenness: float  # the log of a likelihood ratio, of a step against a season's slope
    is_matched: bool  # some values gained about what others lost
    is_default: bool  # one value took a large share from all the others
    has_stopped: bool  # a value all but vanished, with nothing in its place

    @property
    def is_switch(self) -> bool:
        return self.is_matched and self.suddenness >= _SUDDEN

    @property
    def is_recording(self) -> bool:
        is_odd = self.is_matched or self.is_default or self.has_stopped
        return is_odd and self.suddenness >= _SUDDEN


def exchange(symptom: Symptom, column: Column, units: np.ndarray, grid: Grid) -> Exchange:
    assert symptom.run
    (start, end), periods, table = symptom.run, len(grid.periods), symptom.table
    rate = max(float(table.inside), float(table.inside - table.excess)) / (end - start)
    reach = max(_NEAR, int(_ENOUGH / max(rate, 0.1)))
    is_inside = within(start, end, periods + 1)
    edges = np.array([edge for edge in (start, end) if 0 < edge < periods])
    middle = (start + end) // 2
    lows = np.where(edges == start, edges - reach, np.maximum(edges - reach, middle * (start > 0)))
    highs = np.where(edges == start, np.minimum(edges + reach, end), edges + reach)
    is_near = within(lows, np.minimum(highs, periods), periods + 1)
    sides = is_near.any(axis=0) & is_inside, is_near.any(axis=0) & ~is_inside
    rows = grid.rows_of(units)
    period, codes = grid.period[rows], column.codes[rows]
    now, before = (np.bincount(codes[s[period]], minlength=len(column.labels)) for s in sides)
    now[MISSING] = before[MISSING] = 0

    pace = _pace(sides, units, grid)
    scale = _usual_ratio(now, before)
    change = now - scale * before
    is_sure = np.abs(change) >= _SURE * np.sqrt((now + before) * scale + 1)
    gainers = np.flatnonzero(is_sure & (now > 2 * scale * before))
    losers = np.flatnonzero(is_sure & (now < 0.7 * scale * before))
    if start >= _NEAR:  # a code that had stopped already, or had yet to start, is another change's
        losers = losers[_may_be_in_use(codes[period == start - 1], before)[losers]]
        gainers = gainers[_may_be_in_use(codes[period == start], now)[gainers]]
    gainers, losers = (each[np.argsort(-np.abs(change[each]))] for each in (gainers, losers))
    if symptom.trait.sign is Sign.VALUE:
        own = column.labels.index(symptom.trait.text).as_py()
        gainers, losers = _paired(own, gainers, losers, np.abs(change), (now == 0) | (before == 0))
    gain, loss = change[gainers].sum(), -change[losers].sum()
    is_matched = gain > 0 and loss >= _MATCHED * gain and gain >= -_MATCHED * change[losers[0]]

    top = (now - pace * before).argmax()
    taken = pace * (before.sum() - before[top]) - (now.sum() - now[top])
    top_gain = now[top] - pace * before[top]
    is_default = top_gain >= _DIFFUSE * now.sum()
    is_default &= taken >= max(_TAKEN * top_gain, _SURE * np.sqrt(now.sum()))
    is_matched = is_matched and not (is_default and loss < _ACCOUNTED * gain)
    # Either the new codes were hardly used before, or the old ones are hardly used now.
    is_clean = before[gainers].sum() <= _STOPPED * before[losers].sum()
    is_matched = is_matched and (is_clean or now[losers].sum() <= _STOPPED * now[gainers].sum())
    has_stopped = not symptom.rose and (now[losers] <= _STOPPED * scale * before[losers]).any()

    gainers = gainers if len(gainers) else np.array([top])

    def suddenness(moved: np.ndarray, compared: np.ndarray, slope: float) -> float:
        events, trials = (
            np.bincount(period[np.isin(codes, each, kind="table")], minlength=periods + 1) * is_near
            for each in (moved, compared)
        )
        return _suddenness(events, trials, is_inside, edges, slope, grid)

    every = np.arange(1, len(now))
    # An outbreak is sudden beside a season's loss, and so is a code that stops beside its gain.
    for moved, rest, absent in ((losers, gainers, now), (gainers, losers, before)):
        unmoved = np.setdiff1d(every, rest)
        if is_matched and absent[moved].any() and now[unmoved].sum() >= _DIFFUSE * now.sum():
            is_matched = suddenness(moved, unmoved, _STEEPEST_SEASON / 2) >= 1
    if is_matched:
        sudden = suddenness(gainers, np.r_[gainers, losers], _STEEPEST_SEASON)
    else:
        sudden = suddenness(losers if has_stopped else gainers, every, _STEEPEST_SEASON)
    return Exchange(gainers, losers, sudden, bool(is_matched), bool(is_default), bool(has_stopped))


def leading_cases(rows: np.ndarray, run: tuple[int, int], grid: Grid) -> np.ndarray:
    """Which of these rows have one of the few codes that changed most in a run."""
    column = grid.records.with_role(Role.CODE)
    if column is None or column.distinct < _FEW_CODES:
        return np.zeros(len(rows), bool)
    codes, is_inside = column.codes[rows], within(*run, grid.shape[1])[grid.period[rows]]
    now, before = (
        np.bincount(codes[s], minlength=len(column.labels)) for s in (is_inside, ~is_inside)
    )
    scale = _usual_ratio(now, before)
    scores = np.abs(now - scale * before) / np.sqrt((now + before) * scale + 1)
    scores[MISSING] = 0
    leading = np.argsort(-scores)[: column.distinct // _FEW_CODES + 1][:_MOST_LEADING]
    return np.isin(codes, leading[scores[leading] >= _SURE], kind="table")


def _may_be_in_use(codes: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """By code: whether one period's `codes` have it, or may lack it by chance."""
    expected = usual * len(codes) / max(usual.sum(), 1)
    return (np.bincount(codes, minlength=len(usual)) > 0) | (expected < _SURELY_USED)


def _paired(
    own: int, gainers: np.ndarray, losers: np.ndarray, sizes: np.ndarray, is_total: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where one value accounts for this one's change, the rest may be an outbreak, and are dropped.

    A value that came from nothing or went to nothing is kept.
    """
    others = losers if own in gainers else gainers if own in losers else gainers[:0]
    gaps = np.abs(np.log(sizes[others] / max(sizes[own], 1)))
    if not len(others) or gaps.min() > -np.log(_MATCHED):
        return gainers, losers
    pair = own, others[(gaps - is_total[others]).argmin()]
    return (
        gainers[np.isin(gainers, pair) | is_total[gainers]],
        losers[np.isin(losers, pair) | is_total[losers]],
    )


def _pace(sides: tuple[np.ndarray, np.ndarray], units: np.ndarray, grid: Grid) -> float:
    """The least that the records inside should be of those outside, by time or by the others'."""
    others = np.delete(grid.volume, units, axis=0).sum(axis=0)
    paces = [sides[0].sum() / max(sides[1].sum(), 1)]
    if others[sides[1]].any():
        paces.append(others[sides[0]].sum() / others[sides[1]].sum())
    return float(min(paces))


def _usual_ratio(now: np.ndarray, before: np.ndarray) -> float:
    """The median of the values' ratios, which the few that changed do not move."""
    is_common = (before > 0) & (now > 0) & (now + before >= 10)
    if np.count_nonzero(is_common) < 3:
        return float((now.sum() + 1) / (before.sum() + 1))
    weights = np.sqrt(np.minimum(now, before)[is_common])
    ratios = now[is_common] / before[is_common]
    return float(np.quantile(ratios, 0.5, weights=weights, method="inverted_cdf"))


def _suddenness(
    events: np.ndarray,
    trials: np.ndarray,
    is_inside: np.ndarray,
    edges: np.ndarray,
    steepest: float,
    grid: Grid,
) -> float:
    """The arrays have a row for each edge."""

    def misfit(side: np.ndarray | bool, movement: np.ndarray) -> np.ndarray:
        odds = fitted_odds(events * side, trials * side, movement) * movement
        return deviance(events * side, trials * side, trials * side * odds / (1 + odds)).sum(axis=1)

    days = (grid.periods.starts - grid.periods.starts[edges, None]).clip(-200, 200)
    step = sum(misfit(side, np.ones(events.shape)) for side in (is_inside, ~is_inside))
    slopes = steepest * np.linspace(-1, 1, 9)
    season = np.min([misfit(True, np.exp(slope * days)) for slope in slopes], axis=0)
    return float((season - step).sum())
