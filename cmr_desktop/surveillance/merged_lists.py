"""List sizes that follow the records when practices merge."""

import numpy as np

from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.mergers import Merger

_WEEKS_COMPARED = 52
_STEPS = 20  # in a share, which is coarse so that it gives no count of records away


def as_recorded(lists: np.ndarray, dated: np.ndarray, cases: Cases, merged: int) -> np.ndarray:
    """One day's lists, by practice, for weeks in which the first `merged` mergers have happened.

    `dated` is the day that each is from, or -1. A list that lacks a merged practice has its
    patients under the one that took them.
    """
    lists, dated = lists.copy(), dated.copy()
    for merger in reversed(cases.mergers):
        own, into = merger.codes(cases.practice)
        if dated[into] > dated[own]:
            lists[own] = lists[into] * _share(merger, cases)
            lists[into] -= lists[own]
            dated[own] = dated[into]
    for merger in cases.mergers[:merged]:
        own, into = merger.codes(cases.practice)
        lists[into] += lists[own]
        lists[own] *= 0
    return lists


def _share(merger: Merger, cases: Cases) -> float:
    """Of the two practices' records while both reported, those of the one that stopped."""
    own, into = merger.codes(cases.practice)
    weeks = cases.calendar.weeks
    is_near = (weeks < merger.week) & (weeks >= merger.week - _WEEKS_COMPARED)
    is_near &= (cases.exposure[[own, into]] == 1).all(axis=0)
    codes = cases.practice.codes[np.r_[is_near, False].take(cases.week)]
    theirs, others = (np.count_nonzero(codes == each) + 1 for each in (own, into))
    return min(max(round(_STEPS * theirs / (theirs + others)), 1), _STEPS - 1) / _STEPS
