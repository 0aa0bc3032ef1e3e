"""Practices whose records stopped for good as another's rose by about as many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist

import numpy as np

from cmr_desktop.records.dataset import MISSING, Column

_WEEKS_BEFORE, _FEWEST_BEFORE, _WEEKS_AFTER = 13, 4, 8
_PRIOR_WEEKS = 13  # the weight that all practices have in each one's dispersion
_FEWEST_FOR_SPREAD = 10  # practices, to tell how much their volumes have been changing
_FALSE_MERGERS = 0.005  # the chance that any practice seems to gain when one merely closes
_DRIFT = 0.05  # of a practice's volume against the others', beyond chance
_ALIKE = 2  # the most by which the records gained and lost may differ, as a ratio
_MOST_COMBINED = 6  # practices that stop in one week, for several to be tried together
_MOSTLY_SENT = 0.8  # of its usual records, in the last week of a practice that stops
_MEDIAN_DEVIATION = 0.6745  # of a normal distribution


@dataclass(frozen=True)
class Merger:
    practice: str
    into: str
    week: int  # the first in which its patients' records are the other's

    def codes(self, practice: Column) -> tuple[int, int]:
        index = practice.labels.index
        return index(self.practice).as_py(), index(self.into).as_py()


def find_mergers(
    practice: Column, records: np.ndarray, has_reported: np.ndarray, weeks: np.ndarray
) -> tuple[Merger, ...]:
    """The earliest first. `records` and `has_reported` are practices by weeks."""
    ends = len(weeks) - np.argmax(records[:, ::-1] > 0, axis=1)
    has_stopped = ~has_reported[:, -1] & (ends < len(weeks))
    has_stopped[MISSING] = False
    found = []
    for end in np.unique(ends[has_stopped]).tolist():
        stopped = np.flatnonzero(has_stopped & (ends == end))
        for own, into, place in _taken_over(records, has_reported, stopped, end):
            found.append(Merger(practice.label(own), practice.label(into), int(weeks[place])))
    return tuple(found)


def joined(
    exposure: np.ndarray, mergers: Sequence[Merger], practice: Column, weeks: np.ndarray
) -> np.ndarray:
    """A merged practice's patients are observed whenever the one that took them is."""
    exposure = exposure.copy()
    for merger in reversed(mergers):
        own, into = merger.codes(practice)
        exposure[own, weeks >= merger.week] = exposure[into, weeks >= merger.week]
    return exposure


def _taken_over(
    records: np.ndarray, has_reported: np.ndarray, stopped: np.ndarray, end: int
) -> Iterator[tuple[int, int, int]]:
    """Which of those that have no records from the `end` place went where, and in which week."""
    # Their last week is in neither period, since they may have stopped partway through it.
    before, after = slice(max(end - 1 - _WEEKS_BEFORE, 0), end - 1), slice(end, end + _WEEKS_AFTER)
    seen = has_reported[:, before]
    is_peer = (seen.sum(axis=1) >= _FEWEST_BEFORE) & records[:, before].any(axis=1)
    is_peer &= has_reported[:, end]
    is_peer[MISSING] = False
    is_steady = is_peer & seen.all(axis=1) & has_reported[:, after].all(axis=1)
    if is_steady.sum() < 2:
        return
    network = records[is_steady].sum(axis=0)
    sizes = records[:, before].sum(axis=1) / (seen @ network[before]).clip(1)
    whole = has_reported[:, after] @ network[after]
    sent = records[:, after].sum(axis=1)
    # Each is held against the others, or its own gain would raise what is expected of it.
    others = (whole - sent * is_steady) / (1 - sizes * is_steady).clip(1e-9)
    usual, fitted = (sizes * others).clip(0), np.outer(sizes, network[before]) * seen
    pearson = ((records[:, before] - fitted) ** 2 / fitted.clip(1e-9)).sum(axis=1)
    freedom = (seen.sum(axis=1) - 1).clip(1)
    pooled = pearson[is_peer].sum() / freedom[is_peer].sum()
    dispersion = np.maximum((pearson + _PRIOR_WEEKS * pooled) / (freedom + _PRIOR_WEEKS), 1)
    variance = dispersion * usual * (1 + usual / fitted.sum(axis=1).clip(1)) + (_DRIFT * usual) ** 2
    gains = sent - usual
    # Anscombe's power, since counts are skewed and would often pass a normal limit.
    scores = 1.5 * (sent ** (2 / 3) - usual ** (2 / 3)) * np.cbrt(usual) / np.sqrt(variance.clip(1))
    spread = np.median(np.abs(scores[is_peer] - np.median(scores[is_peer]))) / _MEDIAN_DEVIATION
    least = NormalDist().inv_cdf(1 - _FALSE_MERGERS / is_peer.sum())
    if is_peer.sum() >= _FEWEST_FOR_SPREAD:
        least *= max(spread, 1)

    left = stopped.tolist()
    gainers = np.flatnonzero(is_peer & (scores > least))
    for into in gainers[np.argsort(-scores[gainers])].tolist():
        most = len(left) if len(left) <= _MOST_COMBINED else 1
        groups = [list(it) for size in range(most) for it in combinations(left, size + 1)]
        lost = np.array([sizes[group].sum() * others[into] for group in groups])
        misfits = np.abs(np.log(gains[into] / lost.clip(1e-9)))
        if groups and misfits.min() <= np.log(_ALIKE):
            for own in groups[int(misfits.argmin())]:
                left.remove(own)
                is_cut = records[own, end - 1] < _MOSTLY_SENT * sizes[own] * network[end - 1]
                # The other must have gained in that week too, or it was only a quiet one.
                lacked = sizes[own] * network[end - 1] - records[own, end - 1]
                gained = records[into, end - 1] - sizes[into] * network[end - 1]
                yield own, into, end - 1 if is_cut and gained >= lacked / _ALIKE else end
