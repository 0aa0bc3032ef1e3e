"""Faults that the checks have found, and a change of code that they may not yet have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from cmr_desktop.core.wording import listed
from cmr_desktop.records.coding import among
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.columns import titles_of
from cmr_desktop.surveillance.expectation import Expectation
from cmr_desktop.surveillance.exposure import by_week
from cmr_desktop.surveillance.limits import WEEKS_POOLED

SETTLING_WEEKS, RECODING_WEEKS = 13, 6
_LEFT, _COINCIDENCE = 0.2, 0.005  # of a code's usual records; and the chance of so few
_SAME_DISEASE = 0.05  # that chance, where the new term has every long word of the old one


class Effect(Enum):
    SURPLUS = auto()  # its records should not be in their week
    SWOLLEN = auto()  # its sources sent too many, and which are the extra ones is not known
    WRONG_VALUES = auto()
    WRONG_TYPES = auto()  # so that more or fewer are incident
    LOST_TYPES = auto()  # their Episode types are estimated


@dataclass(frozen=True)
class Cause:
    """As the Checks tab names it."""

    what: str
    column: str
    sources: tuple[str, ...]

    @property
    def where(self) -> str:
        column = f" in ‘{self.column}’" if self.column else ""
        return column + (f" at {listed(self.sources, 2)}" if self.sources else "")


@dataclass(frozen=True, eq=False)
class KnownFault:
    cause: Cause
    first_week: int
    last_week: int
    rows: np.ndarray  # that show it, in order
    effect: Effect
    columns: tuple[str, ...] = ()  # that have wrong values
    replaced: tuple[str, ...] = ()  # codes that gave way
    replacing: tuple[str, ...] = ()  # and those that took their place
    growth: float = 1  # its sources' records over their usual number, if they are swollen

    def may_touch(self, week: int) -> bool:
        return self.first_week <= week <= self.last_week + WEEKS_POOLED

    def is_settled(self, week: int) -> bool:
        """Whether it has gone on for so long that it is part of what is expected."""
        is_of_volume = self.effect in (Effect.SURPLUS, Effect.SWOLLEN)
        return not is_of_volume and week > self.first_week + SETTLING_WEEKS


def recoding(
    cases: Cases, condition: int, rows: np.ndarray, place: int, known: Sequence[KnownFault]
) -> Cause | None:
    """Whether a code has all but stopped where a new condition's records came, by about as many.

    The checks look everywhere, so they need more evidence than this does. `rows` are the records of
    the week in this `place`, and of some before it.
    """
    has, code, practice = cases.conditions.codes_of(condition), cases.code, cases.practice
    senders = np.unique(practice.codes[rows[(cases.week[rows] == place) & has[code.codes[rows]]]])
    rows = rows[np.isin(practice.codes[rows], senders)]
    began = cases.week[rows[has[code.codes[rows]]]].min(initial=place)
    # A change may be some weeks old, and all of those are evidence of it.
    is_since = cases.week[rows] >= (began if began > place - WEEKS_POOLED else place)
    before, now = by_week(code.take(rows), is_since, 2).T
    usual = before * now.sum() / max(before.sum(), 1)
    gained, lost = (now - usual)[has].sum(), usual - now
    is_alike = ~has & (lost >= gained / 2) & (lost <= 2 * gained)
    is_alike &= ~among(
        code.labels, [it for fault in known for it in fault.replaced + fault.replacing]
    )
    stopped = np.flatnonzero(is_alike & (now <= _LEFT * usual))
    if usual[has].sum() > _LEFT * now[has].sum() or not len(stopped):
        return None
    # Any disease may end as another begins, so the less alike their terms, the surer it must be.
    titles, labels = titles_of(cases.records.take(rows)), code.labels.to_pylist()

    def words(at: np.integer) -> set[str]:
        return set(re.findall("[a-z]{6,}", titles[at].removesuffix(f"({labels[at]})").lower()))

    new = set().union(*map(words, np.flatnonzero(has & (now > 0))))
    bounds = [
        (_SAME_DISEASE if old <= new else _COINCIDENCE / is_alike.sum()) * bool(old & new)
        for old in map(words, stopped)
    ]
    chances = 1 - Expectation(usual, np.ones(len(usual))).chance_of_at_least(now + 1)
    if not (chances[stopped] < bounds).any():
        return None
    return Cause("Change of code", "", tuple(practice.named(senders)) if practice.name else ())
