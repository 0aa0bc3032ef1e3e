"""Which practices fell silent, and whose recording got worse. These are faults, never disease.

Each of the two divides its chance of a false alert among all the sources that it watches.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cmr_desktop.records.dataset import BLANK_VALUE, Role
from cmr_desktop.surveillance.calendar import week_of
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.estimation import UNKNOWN
from cmr_desktop.surveillance.expectation import Expectation
from cmr_desktop.surveillance.exposure import by_week

RECENT_WEEKS = 7
_FALSE_ALERTS, _LEAST_WORSENING = 0.005, 0.1
_FEWEST_OF_A_SYSTEM = 3  # silent practices
_ENOUGH_TO_POOL = 5  # expected records a week


@dataclass(frozen=True)
class Silence:
    practice: str
    last_day: int
    expected: float

    @property
    def week(self) -> int:
        """That of the next weekday, since many send nothing at a weekend."""
        return week_of(self.last_day + 3)


@dataclass(frozen=True)
class Worsening:
    role: Role  # a practice or a system
    label: str
    before: tuple[int, int]  # records with no type, and all records
    now: tuple[int, int]

    @property
    def who(self) -> str:
        name = self.label or BLANK_VALUE
        return f"Practice {name}" if self.role is Role.PRACTICE else name


@dataclass(frozen=True)
class StoppedSystem:
    system: str
    silences: tuple[Silence, ...]
    practices: int  # that it has


Lapse = Silence | Worsening


def recent_rows(cases: Cases, first_new: int) -> np.ndarray:
    is_recent = np.r_[cases.calendar.weeks >= first_new - RECENT_WEEKS, False]
    return np.flatnonzero(is_recent.take(cases.week))


def find_silences(
    cases: Cases, rows: np.ndarray, first_new: int, in_use: np.ndarray
) -> Iterator[Silence]:
    """Practices with no record since a day, where their usual volume makes that no accident."""
    calendar, practice = cases.calendar, cases.practice.take(rows)
    dates, is_recent = cases.records.or_blank(Role.DATE), calendar.weeks >= first_new - RECENT_WEEKS
    assert dates.values is not None
    day_of_date = np.where(np.isin(dates.values, calendar.days), dates.values, calendar.days[0] - 1)
    last_days = np.full(len(practice.labels), calendar.days[0] - 1.0)
    np.maximum.at(last_days, practice.codes, day_of_date[dates.codes[rows]])
    last_days += calendar.step - 1
    days, place = np.unique(last_days, return_inverse=True)
    until_then = np.array([calendar.by_week(calendar.weights * (calendar.days <= d)) for d in days])
    until_then = until_then[place]
    since_then = (calendar.by_week(calendar.weights) - until_then).clip(0) * in_use
    records = by_week(practice, cases.week[rows], len(is_recent))[:, is_recent]
    exposure = (until_then * in_use)[:, is_recent] * (records.cumsum(axis=1) > 0)
    watched = np.flatnonzero(exposure.sum(axis=1) >= 2)
    expected = usual_volume(
        (records * (exposure > 0))[watched], exposure[watched], since_then[watched].sum(axis=1)
    )
    is_silent = expected.chance_of_none() * len(watched) < _FALSE_ALERTS
    for at in sorted(np.flatnonzero(is_silent), key=lambda at: -expected.mean[at]):
        own = watched[at]
        yield Silence(practice.label(own), int(last_days[own]), float(expected.mean[at]))


def stopped_systems(
    cases: Cases, silences: Sequence[Silence], first_new: int
) -> list[StoppedSystem]:
    """Those of which most practices are silent. A practice has its commonest system."""
    system, practice = cases.records.with_role(Role.SYSTEM), cases.practice
    if not system or system.distinct < 2 or len(silences) < _FEWEST_OF_A_SYSTEM:
        return []
    rows = recent_rows(cases, first_new)
    records = by_week(practice.take(rows), system.codes[rows], len(system.labels))
    system_of, found = records.argmax(axis=1), []
    owners = [system_of[practice.labels.index(each.practice).as_py()] for each in silences]
    for code in dict.fromkeys(filter(None, owners)):
        own = tuple(each for each, owner in zip(silences, owners, strict=True) if owner == code)
        practices = int(np.count_nonzero(system_of == code))
        if len(own) >= _FEWEST_OF_A_SYSTEM and 2 * len(own) > practices:
            found.append(StoppedSystem(system.label(code), own, practices))
    return found


def usual_volume(counts: np.ndarray, exposure: np.ndarray, exposure_now: np.ndarray) -> Expectation:
    """A quasi-Poisson fit of sources by weeks, with the error of its mean.

    A few weeks say little about one source's dispersion, so it is never taken to be less than all
    of them together suggest for one of its size.
    """
    whole = np.maximum(exposure.sum(axis=1), 1e-12)
    rate = np.maximum(counts.sum(axis=1), 0.5) / whole
    fitted, weeks = rate[:, None] * exposure, np.count_nonzero(exposure, axis=1)
    pearson = (np.square(counts - fitted) / np.maximum(fitted, 1e-12)).sum(axis=1)
    own, usual = pearson / np.maximum(weeks - 1, 1), fitted.sum(axis=1) / np.maximum(weeks, 1)
    mean, pooled = rate * exposure_now + 1e-12, np.zeros(len(rate))
    if (large := usual >= _ENOUGH_TO_POOL).any():
        excess = max((own[large] - 1).mean(), 0)
        relative = max((own[large] - 1).sum() / usual[large].sum(), 0)
        pooled = np.maximum(excess * np.minimum(mean / usual[large].mean(), 1), relative * mean)
    return Expectation(mean, np.maximum(own, 1 + pooled) * (1 + exposure_now / whole))


def find_worsenings(
    cases: Cases, rows: np.ndarray, first_new: int, states: np.ndarray
) -> Iterator[Worsening]:
    """By Fisher's exact test of the share with no Episode type, in the new weeks against before.

    A system's practices are not told again.
    """
    is_new = (cases.calendar.weeks >= first_new).take(cases.week[rows])
    for role in (Role.SYSTEM, Role.PRACTICE):
        if not (column := cases.records.with_role(role)):
            continue
        missing, records = (
            by_week(column.take(rows), is_new, 2, each).astype(int)
            for each in (states[rows] == UNKNOWN, None)
        )
        told = []
        shares, watched = missing / np.maximum(records, 1), records.all(axis=1)
        for at in np.flatnonzero(watched & (shares[:, 1] - shares[:, 0] >= _LEAST_WORSENING)):
            if 2 * watched.sum() * fisher(missing[at], records[at]) < _FALSE_ALERTS:
                before, now = zip(missing[at].tolist(), records[at].tolist(), strict=True)
                yield Worsening(role, column.label(at), before, now)
                told.append(at)
        is_untold = ~np.isin(column.codes[rows], told)
        rows, is_new = rows[is_untold], is_new[is_untold]


def fisher(missing: np.ndarray, records: np.ndarray) -> float:
    """The chance of at least this many missing in the second period, given the totals."""
    from scipy.special import gammaln

    def log_ways(n: np.ndarray, k: np.ndarray) -> np.ndarray:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    now = np.arange(missing[1], min(missing.sum(), records[1]) + 1)
    ways = log_ways(records[1], now) + log_ways(records[0], missing.sum() - now)
    return float(np.exp(ways - log_ways(records.sum(), missing.sum())).sum())
