"""Gathering the symptoms that one source shows at one time, and saying what explains what."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cmr_desktop.checks.disease import Exchange
from cmr_desktop.checks.grid import Level
from cmr_desktop.checks.symptoms import Symptom
from cmr_desktop.checks.traits import CLINICAL, FLAWS, VOLUME, Sign
from cmr_desktop.records.dataset import Role

Run = tuple[int, int]
_SAME_TIME, _INSIDE = 0.6, 0.7  # of two runs together, and of one of them
_NEXT, _A_MONTH = 2, 5  # periods
_FAR_MORE = 4  # times
_CALENDAR = (Sign.DAY_OF_MONTH, Sign.WEEKDAY)
_REPEATS = (Sign.REPEAT, Sign.REUSED)


@dataclass(eq=False)
class Cause:
    """Symptoms of one family, at the same sources and time. The first leads."""

    symptoms: list[Symptom]
    level: Level
    sources: list[int]
    run: Run | None
    exchange: Exchange | None = None
    heaped_on: int | None = None
    others: list["Cause"] = field(default_factory=list)  # of other families, that came with it

    @property
    def lead(self) -> Symptom:
        return self.symptoms[0]

    @property
    def sign(self) -> Sign:
        return self.lead.trait.sign

    @property
    def family(self) -> str:
        return self.lead.view.family

    @property
    def is_unit(self) -> np.ndarray:
        is_source = np.zeros(len(self.level), bool)
        is_source[self.sources] = True
        return is_source[self.level.source_of]

    @property
    def strength(self) -> float:
        return max(each.strength for each in self.symptoms)

    @property
    def adds_records(self) -> bool:
        return self.family == VOLUME and self.lead.rose and self.run is not None

    def has_column(self, name: str) -> bool:
        return any(each.trait.column == name for each in self.symptoms)

    def coincides(self, other: "Cause") -> bool:
        return _coincide(self.run, other.run) if self.run and other.run else self.run == other.run

    def overlaps(self, other: "Cause") -> bool:
        return not (self.run and other.run) or _shared(self.run, other.run) > 0

    def switches_apart(self, other: "Cause") -> bool:
        """Whether each is a switch in one column, between codes of its own."""
        own, its = self.exchange, other.exchange
        if not (own and its and own.is_switch and its.is_switch):
            return False
        shared = np.intersect1d(np.r_[own.gainers, own.losers], np.r_[its.gainers, its.losers])
        return self.lead.facet.column is other.lead.facet.column and not len(shared)

    def explains(self, other: "Cause") -> bool:
        """Were they at the same sources."""
        if self.run is None or other.run is None:
            return self.run == other.run and self.family == other.family
        is_echo = self.adds_records and not other.lead.rose and _is_inside(self.run, other.run)
        if not (is_echo or _is_inside(other.run, self.run) or self.coincides(other)):
            return False
        if other.sign is Sign.MISMATCH and self.has_column(other.lead.trait.text):
            return True
        if self.family == other.family == VOLUME:
            return self.lead.rose == other.lead.rose or _moves_dates(self.lead)
        if self.family == other.family:
            is_news = other.lead.rose and other.lead.is_abrupt
            is_news = is_news and all(other.lead.trait != each.trait for each in self.symptoms)
            return self.coincides(other) or not is_news
        # A shortfall of one kind of record leaves another mix, and extra records bring their own.
        if self.sign is Sign.VOLUME and not self.lead.rose:
            return self.coincides(other) and other.sign not in FLAWS
        signs = (Sign.VOLUME, Sign.LATE, Sign.DUPLICATE, Sign.REPEAT)
        extra = max(
            (float(s.table.excess) for s in self.symptoms if s.trait.sign in signs), default=0
        )
        return self.adds_records and extra >= 0.6 * abs(float(other.lead.table.excess))


def gathered(symptoms: Sequence[Symptom]) -> list[Cause]:
    found: dict[object, list[Cause]] = defaultdict(list)
    for each in sorted(symptoms, key=_telling, reverse=True):
        causes = found[each.level, each.source, each.view.family, each.run is None]
        if not (homes := [cause for cause in causes if _belongs(each, cause)]):
            causes.append(Cause([each], each.level, [each.source], each.run))
            continue
        cause, *others = homes
        cause.symptoms.append(each)
        if cause.run and each.run and _extends(each, cause):
            bridged = [c for c in others if each.trait.since and _extends(each, c)]
            runs = [each.run, *(c.run for c in (cause, *bridged) if c.run)]
            cause.run = min(start for start, _ in runs), max(end for _, end in runs)
            for other in bridged:
                cause.symptoms += other.symptoms
                causes.remove(other)
    return [_with_best_lead(cause) for causes in found.values() for cause in causes]


def is_diluted(symptom: Symptom, periods: int) -> bool:
    """Beside one day's bulk, every other day has been heaped in all the other periods."""
    if not (symptom.run and _moves_dates(symptom)):
        return False
    return periods - (symptom.run[1] - symptom.run[0]) <= _NEXT + 1


def _with_best_lead(cause: Cause) -> Cause:
    """A sign that is seldom telling leads if it accounts for far more than the usual lead."""
    lead, size = cause.lead, abs(float(cause.lead.table.excess))

    def is_better(other: Symptom) -> bool:
        if not (cause.run and other.run) or cause.family == CLINICAL:
            return False
        if cause.family == VOLUME:
            is_why = cause.sign is Sign.VOLUME and lead.rose and other.trait.sign in _REPEATS
            return bool(is_why and other.table.excess >= _INSIDE * size)
        is_wider = _is_inside(cause.run, other.run) and other.strength > lead.strength
        return bool(is_wider and other.is_abrupt and abs(other.table.excess) > _FAR_MORE * size)

    if best := next(filter(is_better, cause.symptoms), None):
        others = (each for each in cause.symptoms if each is not best)
        return replace(cause, symptoms=[best, *others], run=best.run)
    return cause


def _telling(symptom: Symptom) -> tuple[int, float]:
    """What names a cause comes before what merely follows from it."""
    sign, column, table = symptom.trait.sign, symptom.facet.column, symptom.table
    if _moves_dates(symptom):
        rank = 5
    elif sign is Sign.VOLUME:
        rank = 3
    elif sign in _CALENDAR or not symptom.rose:
        rank = 0
    elif sign in FLAWS:
        rank = {Sign.MISMATCH: 1, Sign.REUSED: 1, Sign.MULTIPLE: 2, Sign.REPEAT: 2}.get(sign, 4)
    else:
        rank = 2 if sign in (Sign.VALUE, Sign.LENGTH, Sign.LOWER_CASE) else 1
    if column is not None and column.role is not Role.CODE and symptom.view.family == CLINICAL:
        rank = -1  # its code says the same
    # Within a rank, the trait that takes in the most of the change.
    return rank, abs(float(table.excess)) * min(abs(float(table.change)), 3)


def _moves_dates(symptom: Symptom) -> bool:
    """As opposed to one day's bulk."""
    is_heap = symptom.rose and symptom.trait.sign in _CALENDAR
    return bool(is_heap and symptom.run and symptom.run[1] - symptom.run[0] > _NEXT)


def _extends(symptom: Symptom, cause: Cause) -> bool:
    """Moved dates leave empty weeks, and a drift is found a step at a time."""
    assert symptom.run and cause.run
    if _moves_dates(cause.lead):
        return symptom.rose == (symptom.trait.sign is not Sign.VOLUME)
    lead, signs = cause.lead, {symptom.trait.sign, cause.sign}
    # A date that is read wrongly is so on only some days of each month.
    gap = _A_MONTH if lead.trait.since and signs <= FLAWS else _NEXT
    is_next = _shared(symptom.run, (cause.run[0] - gap, cause.run[1] + gap)) > 0
    if symptom.trait == lead.trait:
        return is_next and symptom.rose == lead.rose
    # Numbers that have gone wrong may wander through several values.
    is_number = cause.family not in (CLINICAL, VOLUME) and Sign.MISSING not in signs
    return is_number and is_next and symptom.rose and 3 * symptom.strength > lead.strength


def _belongs(symptom: Symptom, cause: Cause) -> bool:
    if not (symptom.run and cause.run):
        return True
    if _moves_dates(cause.lead):
        return _shared(symptom.run, (cause.run[0] - _A_MONTH, cause.run[1] + _A_MONTH)) > 0
    if _extends(symptom, cause) or _coincide(symptom.run, cause.run):
        return True
    if cause.family == CLINICAL:  # a season's long run may hold a switch's short one
        return False
    if cause.family != VOLUME and Sign.MISSING not in (symptom.trait.sign, cause.sign):
        return _shared(symptom.run, (cause.run[0] - _A_MONTH, cause.run[1] + _A_MONTH)) > 0
    is_echo = not symptom.rose and symptom.trait.sign is not Sign.VOLUME
    return _is_inside(symptom.run, cause.run) or (is_echo and _is_inside(cause.run, symptom.run))


def _shared(first: Run, second: Run) -> int:
    return max(min(first[1], second[1]) - max(first[0], second[0]), 0)


def _is_inside(first: Run, second: Run) -> bool:
    return _shared(first, second) >= _INSIDE * (first[1] - first[0])


def _coincide(first: Run, second: Run) -> bool:
    span = max(first[1], second[1]) - min(first[0], second[0])
    return _shared(first, second) >= _SAME_TIME * span
