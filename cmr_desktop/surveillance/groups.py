"""A condition's cases and people by period and by age, region or sex, as the rows of a table."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import Counted
from cmr_desktop.records.dataset import MISSING, Column
from cmr_desktop.surveillance import rates
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.population import OF_PLACES, Population, Splits, column_of


@dataclass(frozen=True, eq=False)
class Groups:
    """Arrays are by row."""

    cases: Cases
    population: Population | None
    condition: int
    by: Splits
    periods: list[np.ndarray]  # each is some places among the calendar's weeks

    @cached_property
    def columns(self) -> list[Column]:
        if self.population:
            return [self.population.believed(each) for each in self.by]
        return [column_of(self.cases, each) for each in self.by]

    @property
    def period(self) -> np.ndarray:
        return self._places[0][self._kept]

    @property
    def codes(self) -> list[np.ndarray]:
        """In each of the columns."""
        return [each[self._kept] for each in self._places[1:]]

    @property
    def counts(self) -> np.ndarray:
        return self._counts[self._kept]

    @property
    def people(self) -> np.ndarray:
        """Summed over a period's weeks, and NaN where there is no rate."""
        return np.where(self._people > 0, self._people, np.nan)[self._kept]

    def counted(self, audience: Audience) -> Counted:
        return self.cases.counted(audience, *self._own, prod(self._shape))[self._kept]

    def by_age(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows by ages: the cases, and what each adds to the standardised rate."""
        population = self.population
        assert population
        shares, size = population.standard_shares, prod(self._shape)
        rows, cells = self._cells(population.rows(self.condition, self.by, needs_ages=True))
        cells = cells * len(shares) + population.strata.codes[rows]
        counts = np.bincount(cells, self.cases.episodes[rows], size * len(shares))
        people = self._summed(population.people_by_age(self.by), -2).reshape(size, -1)
        return counts.reshape(size, -1)[self._kept], rates.case_weights(people[self._kept], shares)

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        return len(self.periods), *(len(column.labels) for column in self.columns)

    @cached_property
    def _places(self) -> tuple[np.ndarray, ...]:
        return np.unravel_index(np.arange(prod(self._shape)), self._shape)

    @cached_property
    def _own(self) -> tuple[np.ndarray, np.ndarray]:
        if self.population:
            return self._cells(self.population.rows(self.condition, ()))
        return self._cells(self.cases.rows(self.condition))

    @cached_property
    def _counts(self) -> np.ndarray:
        rows, cells = self._own
        return np.bincount(cells, self.cases.episodes[rows], prod(self._shape)).astype(float)

    @cached_property
    def _people(self) -> np.ndarray:
        if not self.population:
            return np.full(prod(self._shape), np.nan)
        return self._summed(self.population.people(self.by), -1).ravel()

    @cached_property
    def _kept(self) -> np.ndarray:
        """Ages rise, regions go by name, and those that are not known come last.

        Whether a group has a row does not depend on its cases, or the row would tell of one.
        """
        is_kept, is_blank = np.ones(len(self._people), bool), np.zeros(len(self._people), bool)
        order = [self._places[0]]
        for split, column, codes in zip(self.by, self.columns, self._places[1:], strict=True):
            is_kept &= column.counts[codes] > 0
            is_blank |= codes == MISSING
            ranks = np.argsort(np.argsort(column.labels.to_pylist()))
            order += [codes == MISSING, ranks[codes] if split in OF_PLACES else codes]
        rows = np.lexsort(order[::-1])
        return rows[(is_kept & (is_blank | (self._people != 0)))[rows]]

    def _cells(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of these records that are in a period, and each one's cell."""
        period_of = np.full(len(self.cases.calendar.weeks), -1)
        for at, weeks in enumerate(self.periods):
            period_of[weeks] = at
        rows = rows[period_of[self.cases.week[rows]] >= 0]
        places = period_of[self.cases.week[rows]], *(each.codes[rows] for each in self.columns)
        return rows, np.asarray(np.ravel_multi_index(places, self._shape))

    def _summed(self, people: np.ndarray, axis: int) -> np.ndarray:
        return np.stack([people.take(weeks, axis).sum(axis) for weeks in self.periods])
