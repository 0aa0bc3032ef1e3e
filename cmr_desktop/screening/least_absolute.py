"""Many weighted least-absolute-deviation regressions on one design, solved exactly and together.

Each minimises sum(weights * |targets - design @ b|), which is a linear program. Its optimum passes
through as many rows as there are unknowns: the basis. The simplex method of Barrodale and Roberts
(1973) frees one of those rows, and moves along that edge as far as a weighted median. Here each
step is taken by all the unfinished problems at once.
"""

import numpy as np

from cmr_desktop.core.progress import Progress

_NUDGE = 1e-8  # of the targets' scale; much less is lost in rounding at higher ranks
_TOLERANCE = 1e-9
_SINGULAR = 1e-7
_STEPS_PER_UNKNOWN = 50
_BLOCK_CELLS = 200_000  # larger blocks of problems fall out of the processor's cache


class LeastAbsolute:
    """`targets` and `weights` have a row for each problem. Bases carry over between designs."""

    def __init__(self, targets: np.ndarray, weights: np.ndarray, unknowns: int) -> None:
        problems, self._rows = targets.shape
        # A weightless row for each unknown holds it at zero until a real row takes its place.
        padding = np.zeros((problems, unknowns))
        self._targets, self._weights = np.c_[targets, padding], np.c_[weights, padding]
        self._bases = np.tile(self._rows + np.arange(unknowns), (problems, 1))
        # Sparse targets tie everywhere, and ties make the simplex method circle. Uneven nudges
        # choose the basis; the answer then comes from the true targets.
        uneven = np.sin(np.arange(1, self._rows + 1) ** 2.0)
        self._nudges = np.r_[_NUDGE * np.abs(targets).max(initial=0) * uneven, np.zeros(unknowns)]

    def solve(self, design: np.ndarray, progress: Progress) -> np.ndarray:
        """The coefficients, with a row for each problem."""
        unknowns = design.shape[1]
        scales = np.abs(design).max(axis=0, initial=0)
        scales[scales == 0] = 1
        design = np.r_[design / scales, np.eye(unknowns)]
        is_live = np.abs(design).max(axis=1) > _TOLERANCE  # a zero row cannot affect the answer
        corners = design[self._bases]
        sizes = np.linalg.norm(corners, axis=2).prod(axis=1)
        is_sound = np.abs(np.linalg.det(corners)) > _SINGULAR * sizes
        is_sound &= is_live[self._bases].all(axis=1)
        self._bases[~is_sound] = self._rows + np.arange(unknowns)

        live, places = np.flatnonzero(is_live), np.cumsum(is_live) - 1
        step = _BLOCK_CELLS // len(live) + 1
        for start in range(0, len(self._bases), step):
            block = slice(start, start + step)
            targets = self._targets[block].take(live, axis=1) + self._nudges[live]
            weights = self._weights[block].take(live, axis=1)
            bases = _descend(design[live], targets, weights, places[self._bases[block]], progress)
            self._bases[block] = live[bases]
        through = np.take_along_axis(self._targets, self._bases, axis=1)
        return np.linalg.solve(design[self._bases], through[..., None])[..., 0] / scales


def _descend(
    design: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    bases: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """Improve each basis until no edge from it goes downhill."""
    unfinished, across = np.arange(len(bases)), np.ascontiguousarray(design.T)
    for _ in range(_STEPS_PER_UNKNOWN * design.shape[1]):
        progress.check()
        basis, each = bases[unfinished], np.arange(len(unfinished))[:, None]
        edges = np.linalg.inv(design[basis])  # each column frees one row and keeps the others
        residuals = targets - np.einsum("pij,pj->pi", edges, targets[each, basis]) @ across
        pulls = np.copysign(weights, residuals)
        pulls[each, basis] = 0
        gains = np.einsum("pi,pij->pj", pulls @ design, edges)
        slopes = np.abs(gains) - weights[each, basis]
        steepness = slopes / np.sqrt(np.einsum("pij,pij->pj", edges, edges))
        going = np.flatnonzero(steepness.max(axis=1) > _TOLERANCE)
        if not len(going):
            break
        freed = steepness[going].argmax(axis=1)
        direction = edges[going, :, freed] * np.sign(gains[going, freed])[:, None]
        unfinished, targets, weights = unfinished[going], targets[going], weights[going]
        bases[unfinished, freed] = _weighted_median(
            residuals[going], direction @ across, pulls[going], slopes[going, freed]
        )
    return bases


def _weighted_median(
    residuals: np.ndarray, rates: np.ndarray, pulls: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    """The row at which the cost stops falling, as each residual that passes zero turns uphill."""
    turns, needed = pulls * rates, slopes * (0.5 - _TOLERANCE)
    with np.errstate(divide="ignore", invalid="ignore"):
        distances = np.abs(np.divide(residuals, rates, out=residuals), out=residuals)
    # Positive numbers sort as their bits do. With each row's number in the lowest bits, and the
    # highest set for rows that never turn, a plain sort does the work of a far slower argsort.
    rows = distances.shape[1]
    low_bits, keys = np.uint64(2 ** rows.bit_length() - 1), distances.view(np.uint64)
    keys &= ~low_bits
    keys |= np.arange(rows, dtype=np.uint64)
    keys |= np.left_shift(turns <= 0, np.uint64(63), dtype=np.uint64)
    keys.sort(axis=1)
    found, pending = np.zeros(len(slopes), np.intp), np.arange(len(slopes))
    for reach in (rows // 8 + 1, rows):  # the median is usually among the nearest
        order = (keys[pending, :reach] & low_bits).view(np.int64)
        climbed = np.cumsum(turns.take(order + rows * pending[:, None]), axis=1)
        is_past = climbed >= needed[pending, None]
        found[pending] = order[np.arange(len(pending)), is_past.argmax(axis=1)]
        if not len(pending := pending[~is_past.any(axis=1)]):
            break
    return found
