"""Solving several positive definite systems together, from their products alone."""

from collections.abc import Callable

import numpy as np

from cmr_desktop.core.progress import Progress

_MOST_ITERATIONS = 500


def conjugate_gradients(
    multiply: Callable[[np.ndarray], np.ndarray],
    targets: np.ndarray,
    diagonal: np.ndarray,
    tolerance: float,
    progress: Progress,
) -> np.ndarray:
    """Each column is a system. It is solved once sum(residual² / diagonal) is within tolerance."""
    residual, diagonal = targets.astype(np.float32), diagonal.astype(np.float32)
    solution, direction = np.zeros_like(residual), residual / diagonal
    size, tiny = np.einsum("ij,ij->j", residual, direction), np.finfo(np.float32).tiny
    for _ in range(_MOST_ITERATIONS):
        progress.check()
        product = multiply(direction)
        length = size / np.maximum(np.einsum("ij,ij->j", direction, product), tiny)
        solution += length * direction
        residual -= length * product
        scaled = residual / diagonal
        before, size = size, np.einsum("ij,ij->j", residual, scaled)
        if size.max() < tolerance:
            break
        direction = scaled + size / np.maximum(before, tiny) * direction
    return solution
