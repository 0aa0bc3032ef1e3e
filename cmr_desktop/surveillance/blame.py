"""How many of a rise's cases a fault may have made."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cmr_desktop.records.coding import among
from cmr_desktop.records.dataset import Column
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.faults import Effect, KnownFault

_USUAL_WEEKS = 26
_MOST = 0.5
_BULK = 4  # times a source's records, which the checks too take for an import


class Blame:
    """A record that shows a fault may be a true case, so its practice's past is the measure."""

    def __init__(self, fault: KnownFault, cases: Cases) -> None:
        self.fault, self._cases = fault, cases

    def made(
        self, condition: int, divided_by: Sequence[Column], rows: np.ndarray, week: int
    ) -> np.ndarray:
        """For each of a series' records, the episodes that may be the fault's."""
        fault, cases = self.fault, self._cases
        is_shown = np.isin(rows, fault.rows)
        shown: np.ndarray = cases.episodes[rows] * is_shown
        if fault.effect is Effect.SURPLUS or not shown.any():
            return shown
        has, own = cases.conditions.codes_of(condition), rows[is_shown]
        if fault.effect is Effect.SWOLLEN:
            return shown * (0 if self._is_merger else self._extra(has))
        # However long it has lasted, a wrong age puts a rise among the wrong people.
        shares = [self._moved(each, has, own) for each in divided_by if each.name in fault.columns]
        if not fault.is_settled(week):
            if fault.effect is Effect.WRONG_TYPES:
                shares.append(self._called_incident(has))
            elif fault.effect is Effect.LOST_TYPES:
                shares.append(self._estimated_incident(has, own))
            elif cases.code.name in fault.columns:
                shares.append(self._recoded(has))
        return shown * max([0.0, *shares])

    def _extra(self, has: np.ndarray) -> float:
        """The share that are extra, if the condition has swollen as the others have."""
        before, during = self._sides
        if not len(others := self._of(~has, before)) or self._is_import:
            return 1
        usual = len(during) / self.fault.growth * len(others) / len(before)
        growth = len(self._of(~has, during)) / usual
        return 1 if growth >= _BULK else 1 - 1 / max(growth, 1)

    @cached_property
    def _is_merger(self) -> bool:
        """Whether they are the records of a neighbour's patients, which are expected anyway."""
        cases, first = self._cases, self.fault.first_week
        sources = np.unique(cases.practice.codes[self.fault.rows])
        pairs = [it.codes(cases.practice) for it in cases.mergers if abs(it.week - first) <= 1]
        pairs = [pair for pair in pairs if pair[1] in sources]
        if not pairs or {into for _, into in pairs} != set(sources.tolist()):
            return False
        return len(np.unique(cases.region.codes[np.isin(cases.practice.codes, pairs)])) == 1

    @cached_property
    def _is_import(self) -> bool:
        """Whether a few conditions, such as a register's, have brought a bulk of records."""
        kinds, codes = self._cases.conditions.kinds(), self._cases.code.codes
        before, during = (
            np.bincount(kinds[codes[it]], None, kinds.max() + 1) for it in self._sides
        )
        usual = before / before.sum() * during.sum() / self.fault.growth
        growths = during[before > 0] / usual[before > 0].clip(1e-9)
        middling = np.median(np.repeat(growths, before[before > 0]))
        return bool(self.fault.growth >= _BULK * max(middling, 1))

    def _moved(self, column: Column, has: np.ndarray, own: np.ndarray) -> float:
        """The share that belong at other ages or regions, by what became of other conditions."""
        before, during = (self._of(~has, each) for each in self._sides)
        shown, values = self._of(~has, self.fault.rows), np.unique(column.codes[own])
        was, now, at_fault = (np.isin(column.codes[it], values) for it in (before, during, shown))
        if not (len(before) and at_fault.any()) or len(shown) < _MOST * len(self.fault.rows):
            return 1
        moved = float((now.sum() - was.mean() * len(now)) / at_fault.sum())
        return moved if moved < _MOST else 1

    def _called_incident(self, has: np.ndarray) -> float:
        before, during = (self._cases.episodes[self._of(has, each)] for each in self._sides)
        if not len(before):
            return 1
        shown = self._cases.episodes[self._of(has, self.fault.rows)].sum()
        return float(min((during.sum() - before.mean() * len(during)) / shown, 1))

    def _estimated_incident(self, has: np.ndarray, own: np.ndarray) -> float:
        cases, before = self._cases, self._of(has, self._sides[0])
        before = before[np.isin(cases.practice.codes[before], cases.practice.codes[own])]
        if not len(before):
            return 0
        return float(1 - cases.episodes[before].mean() / cases.episodes[own].mean())

    def _recoded(self, has: np.ndarray) -> float:
        """A switch from one of a condition's codes to another changes nothing."""
        code = self._cases.code
        old, new = (among(code.labels, it) for it in (self.fault.replaced, self.fault.replacing))
        if not (old & has).any():
            return 1
        if (new & ~has).any():  # other conditions' old codes have new ones of their own
            return 0
        before = code.codes[self._of(old, self._sides[0])]
        return float(np.mean(~has[before])) if len(before) else 0

    def _of(self, codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return rows[codes.take(self._cases.code.codes[rows])]

    @cached_property
    def _sides(self) -> tuple[np.ndarray, np.ndarray]:
        """Its practices' records from before it began, and from while it lasted."""
        fault, cases, weeks = self.fault, self._cases, self._cases.calendar.weeks
        is_near = (weeks >= fault.first_week - _USUAL_WEEKS) & (weeks <= fault.last_week)
        rows = np.flatnonzero(np.r_[is_near, False].take(cases.week))
        rows = rows[np.isin(cases.practice.codes[rows], cases.practice.codes[fault.rows])]
        is_before = weeks[cases.week[rows]] < fault.first_week
        return rows[is_before], rows[~is_before]
