"""The weeks in which a practice sent some days' records, and was silent on the others."""

from collections.abc import Sequence

import numpy as np

from cmr_desktop.records.dataset import Column
from cmr_desktop.surveillance.calendar import Calendar
from cmr_desktop.surveillance.exposure import by_week
from cmr_desktop.surveillance.lapses import Silence

_SHORTEST_GAP = 1 / 3  # of a week's records; a practice may close for a day and lose no case
_FALSE_GAPS = 0.005  # the chance of any, in all the practices' weeks
_OTHERS_OPEN = 0.1  # of their usual records on those days
_HABIT, _FEWEST_FOR_HABIT = 0.1, 3  # as a share of its weeks, and as a number


def shares_sent(
    practice: Column, dates: Column, calendar: Calendar, silences: Sequence[Silence]
) -> np.ndarray:
    """Practices by weeks: the share of each that lies outside a gap in its records."""
    assert dates.values is not None
    days, weeks = calendar.days, len(calendar.weeks)
    records = by_week(practice, calendar.place_of_each(dates), weeks)
    day = np.where(np.isin(dates.values, days), np.searchsorted(days, dates.values), len(days))
    has_any = np.zeros((len(records), len(days) + 1), bool)
    has_any[practice.codes, day.take(dates.codes)] = True
    is_absent = np.array([_in_gaps(each, calendar.weights) for each in has_any[:, :-1]])
    lost = _shares(is_absent, calendar.weights, calendar)
    daily = np.bincount(day, dates.counts, len(days) + 1)[:-1]

    has_sent = records > 0
    is_gap = _usual(records, has_sent) * lost > np.log(max(has_sent.sum(), 1) / _FALSE_GAPS)
    is_gap &= has_sent & (_shares(is_absent, daily, calendar) >= _OTHERS_OPEN * lost)
    habit = np.maximum(_HABIT * has_sent.sum(axis=1), _FEWEST_FOR_HABIT)
    is_gap[is_gap.sum(axis=1) >= habit] = False
    for silence in silences:
        own, since = practice.labels.index(silence.practice).as_py(), calendar.weeks >= silence.week
        after = _shares((days > silence.last_day)[None], calendar.weights, calendar)
        lost[own, since] = after[0, since]
        is_gap[own, since] = True
    # A whole week's records under a few dates are misdated, and not missing.
    usual = _usual(records, has_sent & ~is_gap)
    most = np.maximum((1 - lost / 2) * usual, (1 - lost) * usual + 3 * np.sqrt(usual))
    return np.where(is_gap & (records <= most), 1 - lost, 1).round(6)


def _in_gaps(has_any: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By day, whether it is in a long run of days with no record."""
    run = has_any.cumsum()
    return np.asarray(~has_any & (np.bincount(run, weights * ~has_any) >= _SHORTEST_GAP)[run])


def _shares(is_absent: np.ndarray, daily: np.ndarray, calendar: Calendar) -> np.ndarray:
    """Of each week's total, on each row's days."""
    lost = np.array([calendar.by_week(daily * each) for each in is_absent])
    return np.asarray(lost / calendar.by_week(daily).clip(1e-9))


def _usual(records: np.ndarray, is_whole: np.ndarray) -> np.ndarray:
    """Each practice's size, times each week's level among the practices that are whole in it."""
    sizes = (records * is_whole).sum(axis=1) / (is_whole @ records.sum(axis=0)).clip(1)
    levels = (records * is_whole).sum(axis=0) / (sizes @ is_whole).clip(1e-9)
    return np.asarray(np.outer(sizes, levels))
