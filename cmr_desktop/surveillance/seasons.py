"""A condition's weeks by season, and the thresholds that say how high a week is."""

from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from functools import cached_property

import numpy as np

from cmr_desktop.records.meaning.dates import as_days
from cmr_desktop.surveillance import mem
from cmr_desktop.surveillance.calendar import monday_of, week_of
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.population import Population, Splits, week_shares
from cmr_desktop.surveillance.rate_settings import RateSettings
from cmr_desktop.surveillance.rates import crude
from cmr_desktop.surveillance.result import Update

_LEAST_KNOWN = 2 / 3  # of a season's weeks, for it to set thresholds
_LEAST_PEAK, _LEAST_EXCESS = 1.6, 5  # an epidemic over its other weeks: as a ratio, and in SDs
_STEADY = 0.85  # of the most that have reported, for counts to compare with each other


class Lacking(Enum):
    """Why there are no thresholds."""

    SEASONS = auto()
    EPIDEMICS = auto()
    QUIET_WEEKS = auto()  # before the epidemics


@dataclass(frozen=True)
class Levels:
    starts: tuple[float, ...]  # of low, medium, high and very high; NaN if the user gave none
    years: tuple[int, ...] = ()  # the seasons that set them, or none if they are the user's
    end: float = np.nan  # an epidemic is over once it is under this


@dataclass(frozen=True, eq=False)
class Seasons:
    """Arrays are by the calendar's weeks. Where there are no rates, counts stand in for them."""

    cases: Cases
    listed: Population | None  # if there are list sizes, whether or not they match
    settings: RateSettings
    condition: int
    left_out: np.ndarray  # how many practices, for faults in their records
    has_types: bool  # otherwise every record is a case

    @classmethod
    def of(cls, update: Update, condition: int) -> "Seasons":
        """Of every record."""
        assert update.trends
        cases, has_types = update.trends.cases, update.trends.accuracy is not None
        none = np.zeros(len(cases.calendar.weeks), int)
        return cls(cases, update.population, update.settings.rates, condition, none, has_types)

    @property
    def population(self) -> Population | None:
        return self.matched(())

    def matched(self, by: Splits) -> Population | None:
        """None unless some group has a rate."""
        return self.listed if self.listed and self.listed.has_rates(by) else None

    @property
    def name(self) -> str:
        return self.cases.conditions.names[self.condition]

    @cached_property
    def rows(self) -> np.ndarray:
        if self.population:
            return self.population.rows(self.condition, ())
        return self.cases.rows(self.condition)

    @cached_property
    def counts(self) -> np.ndarray:
        return self.cases.by_week(self.rows)

    @cached_property
    def people(self) -> np.ndarray | None:
        return self.population.people(()) if self.population else None

    @cached_property
    def is_known(self) -> np.ndarray:
        if self.people is not None:
            return self.people > 0
        return self.cases.exposure.any(axis=0) & (week_shares(self.cases.calendar) > 0)

    @property
    def is_current(self) -> bool:
        """Whether it has a figure for the latest week of the records."""
        return bool(self.is_known[self.cases.calendar.is_covered][-1])

    @cached_property
    def is_comparable(self) -> np.ndarray:
        """A rate always is. A count is only while nearly the same practices report."""
        if self.people is not None:
            return self.is_known
        exposure = self.cases.exposure * week_shares(self.cases.calendar)
        reporting = self.cases.practice.counts / exposure.sum(axis=1).clip(1e-9) @ exposure
        return self.is_known & (reporting >= _STEADY * reporting.max())

    @cached_property
    def year(self) -> np.ndarray:
        """In which its season starts."""
        dates = np.array([monday_of(week).isocalendar()[:2] for week in self.cases.calendar.weeks])
        return dates[:, 0] - (dates[:, 1] < self.settings.first_week)

    @cached_property
    def place(self) -> np.ndarray:
        """In its season, from 0."""
        firsts = {year: _week(year, self.settings.first_week) for year in set(self.year)}
        return self.cases.calendar.weeks - np.array([firsts[year] for year in self.year])

    @cached_property
    def years(self) -> list[int]:
        """In order. The last is this season's."""
        return np.unique(self.year[self.is_known]).tolist()

    def season_name(self, year: int) -> str:
        return str(year) if self.settings.first_week == 1 else f"{year}/{(year + 1) % 100:02}"

    @cached_property
    def levels(self) -> Levels | Lacking:
        if self.population and (own := self.settings.thresholds.get(self.name)):
            return Levels(tuple(np.nan if value is None else value for _, value in own))
        wanted = (year for year in self.years[:-1] if year not in self.settings.seasons_left_out)
        whole = {year: found for year in wanted if (found := self._season(year))}
        years = list(whole)[-mem.MOST_SEASONS :]
        if len(years) < mem.FEWEST_SEASONS:
            return Lacking.SEASONS
        model = mem.fit([whole[year][0] for year in years])
        pairs = zip(years, model.epidemics, strict=True)
        if 2 * sum(_stands_out(*whole[year], weeks) for year, weeks in pairs) <= len(years):
            return Lacking.EPIDEMICS
        if not model.before > 0:
            return Lacking.QUIET_WEEKS
        starts = np.maximum.accumulate([model.before, *model.intensities])
        return Levels(tuple(starts.tolist()), tuple(years), model.after)

    def _season(self, year: int) -> tuple[np.ndarray, float] | None:
        """Its values with any gaps filled, and the cases in each unit. None if too much is lost."""
        first, last = self.settings.first_week, self.settings.last_week
        length = _week(year + (last < first), last) - _week(year, first) + 1
        own = np.flatnonzero((self.year == year) & (self.place < length) & self.is_comparable)
        counts, places = self.counts[own], self.place[own]
        if len(own) < _LEAST_KNOWN * length or not counts.any() or self.cases.calendar.is_monthly:
            return None
        values = counts if self.people is None else crude(counts, self.people[own])
        filled = np.interp(np.arange(places[0], places[-1] + 1), places, values)
        weeks = mem.epidemic_of(filled)
        # Its peak may have been in the weeks that the records lack.
        peak = weeks.start + int(filled[weeks].argmax())
        is_cut = (places[0] > 0 and peak < 2) or (
            places[-1] < length - 1 and peak >= len(filled) - 2
        )
        return None if is_cut else (filled, counts.sum() / values.sum())


def _week(year: int, number: int) -> int:
    return week_of(as_days(date.fromisocalendar(year, number, 1)))


def _stands_out(values: np.ndarray, cases_in_a_unit: float, weeks: slice) -> bool:
    """The method finds an epidemic in any series, even in one that is flat."""
    inside, others = values[weeks], np.delete(values, weeks)
    if not len(others):
        return False
    excess = (inside.mean() - others.mean()) * cases_in_a_unit
    error = np.sqrt(values.mean() * cases_in_a_unit * (1 / len(inside) + 1 / len(others)))
    return bool(inside.mean() >= _LEAST_PEAK * others.mean() and excess >= _LEAST_EXCESS * error)
