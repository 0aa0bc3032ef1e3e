"""The rises that survive allowing for the number of series, and whether each is disease."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import IntEnum

import numpy as np

from cmr_desktop.records.coding import among
from cmr_desktop.records.dataset import Role
from cmr_desktop.surveillance.age_spans import span_name, spans_of
from cmr_desktop.surveillance.blame import Blame
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.faults import (
    RECODING_WEEKS,
    SETTLING_WEEKS,
    Cause,
    KnownFault,
    recoding,
)
from cmr_desktop.surveillance.limits import WEEKS_POOLED, Limits
from cmr_desktop.surveillance.outbreaks import LEAST_RISE, WATCHING, Rise, Stratum, outbreaks_among
from cmr_desktop.surveillance.series import FEWEST_CASES, Series

_ALL_SERIES = 8  # the chance of any false alert in a week, over that of one series' false alarm
_RISING = 1.5  # the score that earlier weeks must add, for a rise to be called a steady one
_MOST, _NEARLY_ALL, _ALL_BUT = 0.5, 0.8, 0.95
_LEAST_KEPT = 0.25  # of what was expected, once a lasting fault's share is taken out
_MOST_EXAMINED = 24  # of a condition's strata in one week


class Level(IntEnum):
    ALERT = 0
    WATCH = 1


@dataclass(frozen=True)
class Signal:
    condition: int
    week: int
    level: Level
    bands: tuple[str, ...]  # one, or two that are neighbours; none for all ages
    region: str
    observed: int
    expected: float
    chance: float
    practices: int = 0  # that have its cases; 0 where records name none
    reporting: int = 0  # in its region that week
    largest: int = 0  # the cases at the practice that has most
    detectable: int = 0  # the fewest extra cases that would raise an alert nine times in ten
    is_steady: bool = False  # the weeks before were high too
    cause: Cause | None = None  # the fault in the data that explains it

    @property
    def is_disease(self) -> bool:
        return self.cause is None

    @property
    def band(self) -> str:
        spans = [span for span in spans_of(list(self.bands)) if span]
        if len(spans) == len(self.bands) == 2:
            return span_name(spans[0][0], spans[1][1])
        return " and ".join(self.bands)

    @property
    def excess(self) -> float:
        return self.observed - self.expected


@dataclass(frozen=True)
class Note:
    """What the user made of a condition's rise in one week, among some people."""

    condition: str
    monday: date
    text: str = ""
    is_dismissed: bool = False
    bands: tuple[str, ...] = ()
    region: str = ""

    @property
    def subject(self) -> tuple[object, ...]:
        return self.condition, self.monday, self.bands, self.region

    def is_of(self, signal: Signal) -> bool:
        return (self.bands, self.region) == (signal.bands, signal.region)

    def overlaps(self, signal: Signal) -> bool:
        is_of_ages = not (self.bands and signal.bands) or bool({*self.bands} & {*signal.bands})
        return is_of_ages and (not (self.region and signal.region) or self.region == signal.region)


def cuts_of(series: Series, named: int, false_alarms: float) -> np.ndarray:
    """Series by weeks: the chance under which a rise is an alert.

    A week's allowance is shared between whole conditions and their strata, and between the first
    `named` conditions, which have twice as much, and single codes. A series that is too rare to
    reach five cases by chance uses little of it.
    """
    family = 2 * (series.condition >= named) + ~series.is_whole
    uses = np.nan_to_num(3 * series.limits.expected.mean).clip(0, 1)
    sizes = np.array([uses[family == each].sum(axis=0) for each in range(4)])
    shares = (sizes > 0) * np.array([[2], [2], [1], [1]])
    allowances = _ALL_SERIES * false_alarms * shares / shares.sum(axis=0).clip(1)
    return np.asarray(np.minimum(allowances / sizes.clip(1), false_alarms)[family])


def detectable(limits: Limits, cuts: np.ndarray) -> np.ndarray:
    return limits.detectable(cuts, _least(limits.expected.mean))


def find_signals(
    cases: Cases,
    series: Series,
    cuts: np.ndarray,
    first: int,
    find_faults: Callable[[], Sequence[KnownFault]],
) -> list[Signal]:
    """One for each outbreak and week, from the `first` place among the weeks.

    Faults are looked for only if there is a rise that they might explain.
    """
    is_high = series.counts >= _least(series.limits.expected.mean)
    is_high[:, : first - series.first] = False
    cells = np.nonzero(is_high)
    chances = series.limits[cells].chance(series.counts[cells])
    found: dict[tuple[int, int], list[int]] = {}
    for at in np.argsort(chances / cuts[cells])[: np.sum(chances <= WATCHING * cuts[cells])]:
        row, column = int(cells[0][at]), int(cells[1][at])
        found.setdefault((column, int(series.condition[row])), []).append(row)
    if not found:
        return []
    judge, signals = _Judge(cases, series, cuts, first, find_faults()), []
    for (column, _), rows in sorted(found.items()):
        examined = [
            row for at, row in enumerate(rows) if at < _MOST_EXAMINED or judge.is_whole[row]
        ]
        signals += judge.told(examined, column)
    return sorted(_without_echoes(signals, cases), key=lambda s: (-s.week, s.level, s.chance))


def rows_of(signal: Signal, cases: Cases, rows: np.ndarray) -> np.ndarray:
    """Those of these records that are of its condition and its people, in any week."""
    rows = rows[cases.conditions.codes_of(signal.condition).take(cases.code.codes[rows])]
    return _in_stratum(signal, cases, rows)


def stratum_of(signal: Signal, cases: Cases) -> Stratum:
    bands = [cases.band.labels.index(each).as_py() for each in signal.bands] or [0]
    return Stratum(bands[0], bands[-1], cases.region.labels.index(signal.region).as_py())


def is_series_of(signal: Signal, series: Series, cases: Cases) -> np.ndarray:
    """By series, whether it is of this signal's condition, ages and region."""
    own = stratum_of(signal, cases)
    is_of_ages = (series.first_band == own.first_band) & (series.last_band == own.last_band)
    is_of_region = series.region == own.region
    return np.asarray((series.condition == signal.condition) & is_of_ages & is_of_region)


def _best(signals: Sequence[Signal]) -> tuple[Signal, Level]:
    """The strongest that no fault explains, unless it is a small part of everyone's rise."""
    best = min(signals, key=lambda each: (not each.is_disease, each.level, each.chance))
    whole = next((each for each in signals if not (each.bands or each.region)), best)
    level = best.level
    if whole.is_disease == best.is_disease and best.excess < _MOST * whole.excess:
        best = whole
    return next((each for each in signals if _is_all_of(each, best)), best), level


def _as_left(signal: Signal, rise: Rise) -> Signal:
    """Once another outbreak has been taken out of it."""
    if rise.observed == signal.observed:
        return signal
    level = max(signal.level, Level.ALERT if rise.chance <= rise.cut else Level.WATCH)
    return replace(
        signal, level=level, observed=int(rise.observed), expected=rise.expected, chance=rise.chance
    )


def _is_all_of(part: Signal, whole: Signal) -> bool:
    """Whether one age band has all but the whole rise, and so says who is ill."""
    is_alike = (part.region, part.level, part.cause) == (whole.region, whole.level, whole.cause)
    is_narrower = len(part.bands) == 1 and (not whole.bands or {*part.bands} < {*whole.bands})
    return is_alike and is_narrower and part.excess >= _ALL_BUT * whole.excess


def _least(expected: np.ndarray) -> np.ndarray:
    return np.maximum(LEAST_RISE * expected, FEWEST_CASES)


def _in_stratum(signal: Signal, cases: Cases, rows: np.ndarray) -> np.ndarray:
    regions = [signal.region] if signal.region else []
    for column, labels in ((cases.band, signal.bands), (cases.region, regions)):
        if labels:
            rows = rows[among(column.labels, labels).take(column.codes[rows])]
    return rows


class _Judge:
    def __init__(
        self,
        cases: Cases,
        series: Series,
        cuts: np.ndarray,
        first: int,
        faults: Sequence[KnownFault],
    ) -> None:
        self._cases, self._series, self._cuts, self._faults = cases, series, cuts, faults
        self._blames = [Blame(each, cases) for each in faults]
        self.is_whole = series.is_whole
        rows = np.flatnonzero(cases.week >= max(first - SETTLING_WEEKS, 0))
        self._rows = rows[np.argsort(cases.week[rows], stable=True)]
        self._starts = np.searchsorted(
            cases.week[self._rows], np.arange(len(cases.calendar.weeks) + 1)
        )

    def told(self, rows: list[int], column: int) -> list[Signal]:
        """A signal for each outbreak in these series, which are of one condition."""
        judged = {self._judged(row, column): row for row in rows}
        high = {stratum_of(each, self._cases): each for each in judged if each.is_disease}
        if len(high) < 2:
            best, level = _best([*judged])
            return self._finished(best, level, judged[best], column)
        rises = {it: self._rise(it, each, judged[each], column) for it, each in high.items()}
        outbreaks = outbreaks_among([*rises.values()], self._cases.region.distinct)
        found = []
        for outbreak in outbreaks:
            best, level = _best([_as_left(high[it.stratum], it) for it in outbreak])
            if len(outbreaks) == 1:  # all the evidence is its own
                level = min(each.level for each in high.values())
            best = high[stratum_of(best, self._cases)]
            found += self._finished(best, level, judged[best], column)
        return found

    def _rise(self, stratum: Stratum, signal: Signal, row: int, column: int) -> Rise:
        spread = self._with_practices(signal, column)
        return Rise(
            stratum,
            signal.observed,
            signal.expected,
            float(self._series.limits.expected.dispersion[row, column]),
            float(self._cuts[row, column]),
            spread.largest if spread.reporting > 1 else 0,
        )

    def _finished(self, best: Signal, level: Level, row: int, column: int) -> list[Signal]:
        cell, place = ([row], [column]), self._series.first + column
        if best.is_disease and not self._cases.records.with_role(Role.COUNT):
            recent = self._in_weeks(place - RECODING_WEEKS, place)
            best = replace(
                best, cause=recoding(self._cases, best.condition, recent, place, self._faults)
            )
        if level is Level.WATCH and not best.is_disease:
            return []
        least = detectable(self._series.limits[cell], self._cuts[cell]).item()
        return [self._with_practices(replace(best, level=level, detectable=int(least)), column)]

    def _judged(self, row: int, column: int) -> Signal:
        cases, series, cell = self._cases, self._series, ([row], [column])
        limits, observed, cut = series.limits[cell], series.counts[cell], self._cuts[cell].item()
        bands = sorted({int(series.first_band[row]), int(series.last_band[row])} - {0})
        chance, place = limits.chance(observed).item(), series.first + column
        carried = 0 if limits.carried is None else limits.carried.item()
        needs_them = limits.expected.chance_of_at_least(observed).item() > WATCHING * cut
        signal = Signal(
            condition=int(series.condition[row]),
            week=int(cases.calendar.weeks[place]),
            level=Level.ALERT if chance <= cut else Level.WATCH,
            bands=tuple(map(cases.band.label, bands)),
            region=cases.region.label(series.region[row]),
            observed=int(observed.item()),
            expected=limits.expected.mean.item(),
            chance=chance,
            is_steady=carried >= _RISING or (carried > 0 and needs_them),
        )
        return self._without_faults(signal, limits, cut, place)

    def _without_faults(self, signal: Signal, limits: Limits, cut: float, place: int) -> Signal:
        """Test it again without the cases that faults may have made."""
        cases, week = self._cases, signal.week
        if not (blames := [each for each in self._blames if each.fault.may_touch(week)]):
            return signal
        faults = [each.fault for each in blames]
        own = rows_of(signal, cases, self._in_weeks(place - SETTLING_WEEKS, place))
        columns = [cases.band] * bool(signal.bands) + [cases.region] * bool(signal.region)
        made = np.array([each.made(signal.condition, columns, own, week) for each in blames])
        ago, false = place - cases.week[own].astype(int), made.max(axis=0)
        if false[ago <= WEEKS_POOLED].sum() < 1:
            return signal
        usual = made[[each.is_settled(week) for each in faults]][:, ago > 0].max(axis=0, initial=0)
        kept = max(1 - usual.sum() / max(cases.episodes[own[ago > 0]].sum(), 1), _LEAST_KEPT)
        expected, carried = (
            replace(limits.expected, mean=kept * limits.expected.mean),
            limits.carried,
        )
        if carried is not None and false[(ago > 0) & (ago <= WEEKS_POOLED)].sum() >= 1:
            carried = np.minimum(carried, 0)
        rest = np.round([max(signal.observed - false[ago == 0].sum(), 0)])
        chance = Limits(expected, carried).chance(rest).item()
        if chance <= WATCHING * cut and rest >= _least(expected.mean):
            level = max(signal.level, Level.ALERT if chance <= cut else Level.WATCH)
            return replace(signal, level=level, chance=max(chance, signal.chance))
        # With none of the fault's records in this week, it is only an echo of an earlier one.
        level = signal.level if false[ago == 0].sum() >= 1 else Level.WATCH
        return replace(signal, level=level, cause=faults[(made @ 0.25**ago).argmax()].cause)

    def _with_practices(self, signal: Signal, column: int) -> Signal:
        cases, place = self._cases, self._series.first + column
        if not cases.practice.distinct:
            return signal
        week = self._in_weeks(place, place)
        own = rows_of(signal, cases, week)
        sizes = np.bincount(cases.practice.codes[own], cases.episodes[own])
        sent = np.unique(cases.practice.codes[_in_stratum(replace(signal, bands=()), cases, week)])
        reporting = int(np.count_nonzero(cases.exposure[sent, place]))
        practices = int(np.count_nonzero(sizes))
        return replace(signal, practices=practices, reporting=reporting, largest=round(sizes.max()))

    def _in_weeks(self, first: int, last: int) -> np.ndarray:
        return self._rows[self._starts[max(first, 0)] : self._starts[last + 1]]


def _without_echoes(signals: Sequence[Signal], cases: Cases) -> Iterable[Signal]:
    """A pool's rise and its codes' are one: a code's if that has nearly all of it."""
    members, lone_codes = cases.conditions.members, cases.conditions.lone_codes
    by_week: dict[int, list[Signal]] = {}
    for signal in signals:
        by_week.setdefault(signal.week, []).append(signal)
    for kept in by_week.values():
        pools = [each for each in kept if each.condition < len(members)]
        # The narrowest first, since a rise among everyone touches every code's.
        for pool in sorted(pools, key=lambda each: (each.condition, each.expected)):
            inside = len(members) + np.flatnonzero(members[pool.condition][lone_codes])
            codes = [
                each for each in kept
                if each.condition in inside and each.is_disease == pool.is_disease
                and stratum_of(each, cases).touches(stratum_of(pool, cases))
            ]  # fmt: skip
            own = (c for c in codes if c.excess >= _NEARLY_ALL * pool.excess)
            best = min((pool, *own), key=lambda each: each.chance)
            level = min(each.level for each in (pool, *codes))
            kept[:] = [each for each in kept if each not in (pool, *codes)]
            kept.append(replace(best, level=level))
        yield from kept
