"""A matrix as the product of two thin ones, by least absolute error or by SVD.

The L1 form is that of Viangteeravat (2013): it minimises sum(weights * |X − U Vᵀ|), by solving for
V with U fixed and then for U with V fixed.
"""

from dataclasses import dataclass

import numpy as np

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.screening.least_absolute import LeastAbsolute
from cmr_desktop.screening.nearly_least_absolute import NearlyLeastAbsolute

CLOSE_ENOUGH = 1e-7  # the paper's limit on the change in U Vᵀ from one sweep to the next
MOST_SWEEPS = 100
MOST_EXACT_RANK = 4  # the paper's
_PATIENCE = 3
_WORTH_A_SWEEP = 1e-3  # the least share of the error that a sweep must remove
_DEPENDENT = 1e-6


@dataclass(frozen=True, eq=False)
class Convergence:
    """The error after each sweep, and how far that sweep moved the fitted matrix."""

    errors: np.ndarray
    changes: np.ndarray

    @property
    def is_settled(self) -> bool:
        return bool(self.changes[-1] < CLOSE_ENOUGH)


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The matrix is approximately `left @ right.T`."""

    left: np.ndarray
    right: np.ndarray
    convergence: Convergence

    def transposed(self) -> "Decomposition":
        return Decomposition(self.right, self.left, self.convergence)


class RankTooHigh(InputError):
    def __init__(self, wanted: int, available: int) -> None:
        super().__init__(
            f"The rank is {wanted}, but these encounters’ terms have a rank of only {available}. "
            + ("Lower the rank, or use more fields." if available else "Use more fields.")
        )


def decompose_l1(
    matrix: np.ndarray, weights: np.ndarray, rank: int, progress: Progress
) -> Decomposition:
    if starts_from_rows(matrix):
        return _alternate(matrix.T, weights.T, rank, progress).transposed()
    return _alternate(matrix, weights, rank, progress)


def decompose_svd(matrix: np.ndarray, rank: int) -> Decomposition:
    """The least squared error, which needs no sweeps."""
    largest_columns(matrix, rank)
    left, sizes, right = np.linalg.svd(matrix, full_matrices=False)
    error = np.array([sizes[rank:] @ sizes[rank:]])
    return Decomposition(
        left[:, :rank] * sizes[:rank], right[:rank].T, Convergence(error, 0 * error)
    )


def starts_from_rows(matrix: np.ndarray) -> bool:
    sizes = np.abs(matrix)
    return bool(sizes.sum(axis=1).max(initial=0) > sizes.sum(axis=0).max(initial=0))


def largest_columns(matrix: np.ndarray, rank: int) -> np.ndarray:
    """The paper's start: those of greatest L1 norm. One that adds nothing new is passed over."""
    chosen: list[int] = []
    spanned = np.zeros((len(matrix), 0))
    for place in np.argsort(-np.abs(matrix).sum(axis=0), stable=True).tolist():
        column = matrix[:, place]
        new = column - spanned @ (column @ spanned)
        if (size := np.linalg.norm(new)) > _DEPENDENT * np.linalg.norm(column):
            chosen.append(place)
            spanned = np.c_[spanned, new / size]
            if len(chosen) == rank:
                return matrix[:, chosen]
    raise RankTooHigh(rank, len(chosen))


def _alternate(
    matrix: np.ndarray, weights: np.ndarray, rank: int, progress: Progress
) -> Decomposition:
    left = largest_columns(matrix, rank)
    is_exact = rank <= MOST_EXACT_RANK
    solver = LeastAbsolute if is_exact else NearlyLeastAbsolute
    columns, rows = solver(matrix.T, weights.T, rank), solver(matrix, weights, rank)
    fitted, errors, changes = np.zeros_like(matrix), list[float](), [np.inf]
    while changes[-1] >= CLOSE_ENOUGH and len(errors) < MOST_SWEEPS:
        right = columns.solve(left, progress)
        left = rows.solve(right, progress)
        before, fitted = fitted, left @ right.T
        errors.append(float(np.vdot(weights, np.abs(matrix - fitted))))
        # This norm is never below the paper's 2-norm, so the rule is met whenever it stops.
        changes.append(float(np.linalg.norm(fitted - before)))
        # Near ties can leave the fit trembling in its last digits, to no purpose.
        if len(errors) > _PATIENCE and errors[-1] >= errors[-1 - _PATIENCE] * (1 - 1e-7):
            break
        # Rough steps never come to rest, and the last dozen gain next to nothing.
        if not is_exact and len(errors) > 1 and errors[-1] > errors[-2] * (1 - _WORTH_A_SWEEP):
            break
    return Decomposition(left, right, Convergence(np.array(errors), np.array(changes[1:])))
