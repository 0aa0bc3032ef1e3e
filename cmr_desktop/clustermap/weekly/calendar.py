"""Days, ISO weeks, and how much consulting each can be expected to hold."""

from dataclasses import dataclass
from datetime import date
from typing import TypeVar

import numpy as np

from cmr_desktop.records.dataset import Column
from cmr_desktop.records.meaning.dates import as_date

Days = TypeVar("Days", int, np.ndarray)

_QUIET_DAY = 0.02  # of a usual day's records
_LONGEST_GAP = 10
_SMALLEST_RUN = 0.01


def week_of(days: Days) -> Days:
    """Weeks are numbered straight through, from Monday to Sunday."""
    return (days + 3) // 7


def monday_of(week: int | np.integer) -> date:
    return as_date(7 * int(week) - 3)


def week_name(week: int | np.integer) -> str:
    year, number, _ = monday_of(week).isocalendar()
    return f"{year}-W{number:02}"


def covered_days(dates: Column | None) -> np.ndarray:
    """The days that an upload reports on. A few backdated or mistyped dates do not stretch them."""
    if dates is None or dates.values is None or not dates.distinct:
        return np.zeros(0, np.int64)
    used = np.flatnonzero(dates.counts[1:]) + 1
    days, counts = dates.values[used].astype(np.int64), dates.counts[used]
    busy = counts >= _QUIET_DAY * np.quantile(counts, 0.5, method="inverted_cdf", weights=counts)
    days, counts = days[busy], counts[busy]
    starts = np.flatnonzero(np.diff(days, prepend=-np.inf) > _LONGEST_GAP)
    sizes = np.add.reduceat(counts, starts)
    runs = zip(np.split(days, starts[1:]), sizes, strict=True)
    least = min(_SMALLEST_RUN * counts.sum(), sizes.max())
    return np.concatenate([np.arange(run[0], run[-1] + 1) for run, size in runs if size >= least])


def bank_holidays(days: np.ndarray) -> np.ndarray:
    """Which of these days are bank holidays in England and Wales."""
    from holidays.countries.united_kingdom import UnitedKingdom

    years = {as_date(day).year for day in days[::28]} | {as_date(days[-1]).year}
    known = UnitedKingdom(subdiv="ENG", years=years)
    return np.array([as_date(day) in known for day in days])


@dataclass(frozen=True, eq=False)
class Calendar:
    days: np.ndarray  # those that any upload covers
    weeks: np.ndarray
    is_holiday: np.ndarray  # by day, as is `weights`
    weights: np.ndarray  # the share of an ordinary week's records

    @classmethod
    def of(cls, days: np.ndarray, records: np.ndarray) -> "Calendar":
        """Weights come from the records' own pattern. A bank holiday is like the quietest day."""
        is_holiday, weekday = bank_holidays(days), (days + 3) % 7
        seen = np.bincount(weekday[~is_holiday], minlength=7)
        usual = (np.bincount(weekday[~is_holiday], records[~is_holiday], 7) + 0.5) / np.maximum(
            seen, 1
        )
        usual[seen == 0] = usual.mean()
        weights = np.where(is_holiday, usual.min(), usual[weekday]) / usual.sum()
        return cls(days, np.unique(week_of(days)), is_holiday, weights)

    def by_week(self, daily: np.ndarray) -> np.ndarray:
        return np.bincount(np.searchsorted(self.weeks, week_of(self.days)), daily, len(self.weeks))

    @property
    def days_in_week(self) -> np.ndarray:
        return self.by_week(np.ones(len(self.days))).astype(int)

    def notes(self) -> list[str]:
        """For each week, what makes it unlike others."""
        return [
            "; ".join([f"Part week ({days} of 7 days)"] * (days < 7) + ["Bank holiday"] * closed)
            for days, closed in zip(
                self.days_in_week.tolist(),
                (self.by_week(self.is_holiday) > 0).tolist(),
                strict=True,
            )
        ]
