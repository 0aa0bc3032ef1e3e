"""The regressions of `least_absolute`, solved roughly, for when there are many unknowns.

The simplex method's work grows with the cube of the unknowns. A step of the alternating direction
method of multipliers (Boyd and others, 2011, section 6.1) is two matrix products for all the
problems. Each call takes a few steps on from the last, so the error shrinks as the design settles.
"""

import numpy as np

from cmr_desktop.core.progress import Progress

_STEPS = 25
_REACH = 2  # times the targets' mean size: the most that a residual of mean weight pulls in a step
_DEPENDENT = 1e-6


class NearlyLeastAbsolute:
    """`targets` and `weights` have a row for each problem."""

    def __init__(self, targets: np.ndarray, weights: np.ndarray, unknowns: int) -> None:
        self._targets = np.ascontiguousarray(targets, np.float32)
        limits = weights * (_REACH * np.abs(targets).mean() / weights.mean())
        self._limits = np.ascontiguousarray(limits, np.float32)
        self._pulls = np.zeros_like(self._targets)  # the scaled multipliers
        self._found = np.zeros((len(targets), unknowns))

    def solve(self, design: np.ndarray, progress: Progress) -> np.ndarray:
        """The coefficients, with a row for each problem."""
        basis, sizes, turn = np.linalg.svd(design, full_matrices=False)
        kept = sizes > _DEPENDENT * sizes[0]
        basis, floors = basis[:, kept].astype(np.float32), -self._limits
        fitted = (self._found @ design.T).astype(np.float32)
        for _ in range(_STEPS):
            progress.check()
            before = self._pulls
            self._pulls = np.minimum(
                np.maximum(self._targets - fitted + before, floors), self._limits
            )
            along = (fitted + 2 * self._pulls - before) @ basis
            fitted = along @ basis.T
        self._found = along / sizes[kept] @ turn[kept]
        return self._found
