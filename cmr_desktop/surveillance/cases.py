"""New episodes by record, and who was observed in each week. Weekly figures come from these."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import Counted
from cmr_desktop.records.census import census_of
from cmr_desktop.records.counting import Crosstab, distinct
from cmr_desktop.records.dataset import Column, Dataset, Role
from cmr_desktop.surveillance.calendar import Calendar
from cmr_desktop.surveillance.columns import code_column
from cmr_desktop.surveillance.conditions import Conditions
from cmr_desktop.surveillance.mergers import Merger


@dataclass(frozen=True, eq=False)
class Cases:
    """A column that the records lack is nameless, with only the blank label."""

    records: Dataset  # after filters and repairs
    calendar: Calendar
    conditions: Conditions
    # By record: 1 or 0 as its type says, its chance if it has none, and times its count if it has
    # one. It is 0 with no date, and at an excluded practice.
    episodes: np.ndarray
    # Practices by weeks: the share of the covered days that was observed. It is 0 for a practice
    # that is excluded, silent or not yet joined, and less than 1 where some days are silent or set
    # aside.
    exposure: np.ndarray
    band: Column
    region: Column
    mergers: tuple[Merger, ...] = ()  # the earliest first

    @cached_property
    def practice(self) -> Column:
        return self.records.or_blank(Role.PRACTICE)

    @cached_property
    def code(self) -> Column:
        return code_column(self.records)

    @cached_property
    def sex(self) -> Column:
        return self.records.or_blank(Role.SEX)

    @cached_property
    def systems_by_code(self) -> Crosstab:
        system = self.records.or_blank(Role.SYSTEM)
        return Crosstab.of(self.code.codes, len(self.code.labels), system.codes)

    @cached_property
    def week(self) -> np.ndarray:
        """By record, its place among the calendar's weeks, or one past the last with no date."""
        return self.calendar.place_of_each(self.records.or_blank(Role.DATE))

    def rows(self, condition: int | None, practices: np.ndarray | None = None) -> np.ndarray:
        """The records that add to its count, in these practices. None means every condition."""
        chosen = self.episodes > 0
        if condition is not None:
            chosen &= self.conditions.codes_of(condition).take(self.code.codes)
        if practices is not None:
            chosen &= practices.take(self.practice.codes)
        return np.flatnonzero(chosen)

    def cells(self, rows: np.ndarray, *columns: Column) -> tuple[np.ndarray, tuple[int, ...]]:
        """Each record's flat place in a table of the columns' labels by weeks, and its shape."""
        shape = *(len(column.labels) for column in columns), len(self.calendar.weeks)
        cells = self.week[rows].astype(np.int64)
        for at, column in enumerate(columns, 1):
            cells += column.codes[rows] * np.int64(prod(shape[at:]))
        return cells, shape

    def by_week(self, rows: np.ndarray, *columns: Column) -> np.ndarray:
        """These records' new episodes: each column's labels, by weeks."""
        cells, shape = self.cells(rows, *columns)
        return np.bincount(cells, self.episodes[rows], prod(shape)).reshape(shape)

    def by_condition(
        self, conditions: Sequence[int] | np.ndarray, rows: np.ndarray, *columns: Column
    ) -> np.ndarray:
        """Likewise, with a first axis for these conditions. Thousands take no longer than one."""
        cells, shape = self.cells(rows, *columns)
        table = self.totals(conditions, rows, cells, prod(shape), self.episodes[rows])
        return table.reshape(-1, *shape)

    def totals(
        self,
        conditions: Sequence[int] | np.ndarray,
        rows: np.ndarray | slice,
        cells: np.ndarray,
        size: int,
        values: np.ndarray | None,
    ) -> np.ndarray:
        """Conditions by cells: the sum of these records' values or, with none, their number."""
        members, wanted = self.conditions.members, np.asarray(conditions, int)
        is_lone = wanted >= len(members)
        lone_codes, named = (
            self.conditions.lone_codes[wanted[is_lone] - len(members)],
            members[wanted[~is_lone]],
        )
        # Codes that are in just the same conditions are counted together, in one pass.
        kinds = np.zeros(len(self.code.labels), np.int64)
        kinds[lone_codes] = 1 + np.arange(len(lone_codes))
        for has in named:
            kinds = distinct(2 * kinds + has)[1].astype(np.int64)
        places = (kinds * size).take(self.code.codes[rows])
        places += cells
        by_kind = np.bincount(places, values, (kinds.max() + 1) * size).reshape(-1, size)
        table = np.empty((len(wanted), size))
        table[is_lone] = by_kind[kinds[lone_codes]]
        for at, has in zip(np.flatnonzero(~is_lone), named, strict=True):
            table[at] = by_kind[np.unique(kinds[has])].sum(axis=0)
        return table

    def counted(
        self, audience: Audience, rows: np.ndarray, groups: np.ndarray, size: int
    ) -> Counted:
        """These records' new episodes in whole numbers, by group, with the people behind them."""
        episodes = np.bincount(groups, self.episodes[rows], size).round().astype(int)
        if self.records.with_role(Role.COUNT):
            return Counted.of(episodes)
        return census_of(audience, self.records).count(groups, size, rows).part(episodes)
