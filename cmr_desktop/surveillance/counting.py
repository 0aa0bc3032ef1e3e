"""Counts by week for an audience, with the patients behind them where those decide anything."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import Counted
from cmr_desktop.records.census import census_of
from cmr_desktop.records.coding import among
from cmr_desktop.surveillance.columns import events_of
from cmr_desktop.surveillance.estimation import UNKNOWN, recorded_states
from cmr_desktop.surveillance.lapses import Lapse, Silence
from cmr_desktop.surveillance.result import Update
from cmr_desktop.surveillance.signals import Signal, rows_of

Alert = Signal | Lapse


class Counting:
    def __init__(self, audience: Audience, update: Update) -> None:
        assert update.trends
        self.trends, self.cases = update.trends, update.trends.cases
        self.weeks, self._update, self._audience = self.cases.calendar.weeks, update, audience
        self._census, self._events = census_of(audience, update.records), events_of(update.records)
        self._behind: dict[Alert, Counted] = {}

    @cached_property
    def states(self) -> np.ndarray:
        return recorded_states(self._update.records, self._update.episodes)

    @cached_property
    def is_included(self) -> np.ndarray:
        """By practice."""
        return ~among(self.cases.practice.labels, self._update.settings.excluded)

    @cached_property
    def included(self) -> np.ndarray:
        """The dated records of those practices."""
        is_dated = self.cases.week < len(self.weeks)
        return np.flatnonzero(is_dated & self.is_included.take(self.cases.practice.codes))

    def in_weeks(self, is_wanted: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.r_[is_wanted, False].take(self.cases.week))

    def count(self, rows: np.ndarray, groups: np.ndarray, size: int, *states: int) -> Counted:
        """Of these records, or only of those that were recorded in these `states`."""
        if states:
            chosen = np.isin(np.arange(3), states).take(self.states[rows])
            rows, groups = rows[chosen], groups[chosen]
        if self._events is None:
            return self._census.count(groups, size, rows)
        return Counted.of(np.bincount(groups, self._events[rows], size).round().astype(int))

    def total(self, rows: np.ndarray, *states: int) -> Counted:
        return self.count(rows, np.zeros(len(rows), np.uint8), 1, *states)

    def behind(self, alert: Alert) -> Counted:
        """The records that raised it or, for a silent practice, all that it has sent."""
        if alert not in self._behind:
            self._behind[alert] = self._count_behind(alert)
        return self._behind[alert]

    def _count_behind(self, alert: Alert) -> Counted:
        if isinstance(alert, Silence):
            return self.of_practices([self.cases.practice.labels.index(alert.practice).as_py()])
        seen = np.array([alert.observed if isinstance(alert, Signal) else alert.now[0]])
        if self._audience.is_exact:
            return Counted.of(seen)
        if isinstance(alert, Signal):
            return self.total(self._rows_behind(alert)).part(seen)
        column = self.cases.records.or_blank(alert.role)
        rows = self.in_weeks(self.weeks >= self.trends.first_new)
        rows = rows[column.codes[rows] == column.labels.index(alert.label).as_py()]
        return self.total(rows, UNKNOWN).part(seen)

    def of_practices(self, codes: Sequence[int]) -> Counted:
        """All that each has sent."""
        return self._practices[list(codes)]

    def at_largest(self, signal: Signal) -> Counted:
        """Its cases at the practice that has most."""
        if self._audience.is_exact:
            return Counted.of(np.array([signal.largest]))
        rows = self._rows_behind(signal)
        practice = self.cases.practice.codes[rows]
        return self.total(
            rows[practice == np.bincount(practice, self.cases.episodes[rows]).argmax()]
        )

    def _rows_behind(self, signal: Signal) -> np.ndarray:
        rows = rows_of(signal, self.cases, self.in_weeks(self.weeks == signal.week))
        return rows[self.cases.episodes[rows] > 0]

    @cached_property
    def _practices(self) -> Counted:
        practice, rows = self.cases.practice, self.in_weeks(np.ones(len(self.weeks), bool))
        return self.count(rows, practice.codes[rows], len(practice.labels))
