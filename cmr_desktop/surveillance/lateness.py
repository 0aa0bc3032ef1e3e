"""How many records are still to come for recent weeks, from how earlier uploads were filled in.

This is the chain ladder: the records of each age, in weeks, grow as they did at earlier uploads.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cmr_desktop.records.dataset import Role
from cmr_desktop.records.uploads.ledger import Delivery
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.expectation import Expectation

_AGES, _MOST_STAGES = 12, 12
_NOTABLE = 0.02  # of a week's records so far, that are still to come
_PRIOR_LATE = 10  # late records' worth of weight that all conditions have in each one's growth
_PRIOR_VARIATION, _PRIOR_STAGES = 0.3, 1  # of lateness from one upload to the next


@dataclass(frozen=True, eq=False)
class Lateness:
    """Each array but the first has a row for each condition, and then one for them all."""

    places: np.ndarray  # of the provisional weeks, which are the columns
    to_come: np.ndarray  # for each record so far
    doubt: np.ndarray  # the square of that figure's coefficient of variation

    def final(self, condition: int | None, counts: np.ndarray) -> np.ndarray:
        """The estimate, and the ends of its 95% interval, given these weeks' counts so far."""
        row = -1 if condition is None else condition
        mean = (counts + 0.5) * self.to_come[row] + 1e-9
        rest = Expectation(mean, 1 + self.to_come[row] + mean * self.doubt[row])
        return counts + np.array([counts * self.to_come[row], *map(rest.quantile, (0.025, 0.975))])

    def arrived(self, conditions: np.ndarray) -> np.ndarray:
        """The share of each week's records. It errs high, so that it cannot make an alarm."""
        caution = (1 - np.sqrt(self.doubt[conditions])).clip(0)
        return np.asarray(1 / (1 + self.to_come[conditions] * caution))


@dataclass(frozen=True)
class _Stage:
    """The uploads that came while the records ended on one day."""

    until: int
    first_file: int
    end_file: int
    weeks_added: int


def lateness_of(
    cases: Cases, uploads: Sequence[Delivery], late_shares: np.ndarray
) -> Lateness | None:
    """None unless records come late as a habit, and not from one practice's catching up.

    `late_shares` has each record's chance of having been late.
    """
    stages = _stages(uploads, int(cases.calendar.days[-1]))
    if not stages or not late_shares.any():
        return None
    known, late, is_widespread = _arrivals(cases, late_shares, stages)
    shares = late[:, -1].sum(axis=1) / known[:, -1, 0].clip(1)
    if np.quantile(shares, 0.5, method="lower") < _NOTABLE or not (
        len(stages) > 1 or is_widespread
    ):
        return None
    all_known, all_late = known.sum(axis=0), late.sum(axis=0)
    overall = all_late[-1] / all_known[-1].clip(1)
    prior = _PRIOR_LATE / overall.max()
    growth = (all_late + prior * overall) / (all_known + prior)
    doubt = _variation(late.sum(axis=2), (known * growth).sum(axis=2)) * (1 + 1 / len(stages))
    step, final, behind = stages[-1].weeks_added, 1 + growth, all_late + prior * overall
    for age in reversed(range(_AGES - step)):
        final[:, age] *= final[:, age + step]
        behind[:, age] += behind[:, age + step]

    calendar = cases.calendar
    ages = (calendar.days[-1] - calendar.days) // 7
    weights = np.array([calendar.by_week(calendar.weights * (ages == at)) for at in range(_AGES)])
    weights /= calendar.by_week(calendar.weights).clip(1e-9)
    to_come = 1 / (1 - (1 - 1 / final) @ weights) - 1
    places = np.flatnonzero(to_come[-1] >= _NOTABLE)
    doubts = doubt[:, None] + 1 / (behind @ weights[:, places]).clip(1)
    return Lateness(places, to_come[:, places], doubts) if len(places) else None


def _stages(uploads: Sequence[Delivery], last_day: int) -> list[_Stage]:
    """The latest that each added as many weeks as is usual."""
    files = np.cumsum([0, *(len(each.files) for each in uploads)]).tolist()
    first_files: dict[int, int] = {}
    for upload, first in zip(uploads, files, strict=False):
        if upload.stored_until is not None:
            first_files.setdefault(upload.stored_until, first)
    starts = [*first_files.items(), (last_day, files[-1])]
    stages = [
        _Stage(until, first, end, round((next_until - until) / 7))
        for (until, first), (next_until, end) in pairwise(starts)
    ]
    stages = [each for each in stages if 0 < each.weeks_added < _AGES][-_MOST_STAGES:]
    gaps = sorted(each.weeks_added for each in stages)
    return [each for each in stages if each.weeks_added == gaps[(len(gaps) - 1) // 2]]


def _arrivals(
    cases: Cases, late_shares: np.ndarray, stages: Sequence[_Stage]
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Stages by conditions by ages: the episodes that were stored, and those that then came.

    Also whether no one practice sent most of the last stage's.
    """
    dates = cases.records.or_blank(Role.DATE)
    assert dates.values is not None
    rows = np.flatnonzero((dates.values > stages[0].until - 7 * _AGES).take(dates.codes))
    days, files = dates.values[dates.codes[rows]].astype(int), cases.records.uploads[rows]
    practice = cases.practice.codes[rows]
    joined = np.full(len(cases.practice.labels), files.max(initial=0))
    np.minimum.at(joined, practice, files)
    conditions, found = np.arange(len(cases.conditions.names)), []
    for stage in stages:
        ages = (stage.until - days) // 7
        own = np.flatnonzero(
            (ages >= 0) & (ages < _AGES) & (files < stage.end_file)
            & (joined[practice] < stage.first_file)
        )  # fmt: skip
        episodes = cases.episodes[rows[own]]
        late = episodes * late_shares[rows[own]] * (files[own] >= stage.first_file)
        for values in (episodes - late, late):
            table = cases.totals(conditions, rows[own], ages[own], _AGES, values)
            found.append(np.vstack([table, np.bincount(ages[own], values, _AGES)]))
    senders = np.bincount(practice[own], late, 1)
    is_widespread = cases.practice.distinct < 2 or senders.max() <= senders.sum() / 2
    return np.array(found[::2]), np.array(found[1::2]), bool(is_widespread)


def _variation(late: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Between stages, beyond chance, as a squared coefficient. None has less than the whole."""
    freedom = len(late) - 1
    pearson = ((late - expected) ** 2 / expected.clip(1)).sum(axis=0)
    beyond = (pearson - freedom).clip(0) / (expected.mean(axis=0) + _PRIOR_LATE)
    own = (beyond + _PRIOR_STAGES * _PRIOR_VARIATION**2) / (freedom + _PRIOR_STAGES)
    return np.asarray(np.maximum(own, own[-1]))
