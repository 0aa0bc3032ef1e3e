"""The paper's method as it is written: one linear program for each row and each column."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog


def least_absolute(design, targets, weights):
    """Minimise sum(weights * |targets - design @ b|) with HiGHS. Returns b and that sum."""
    rows, unknowns = design.shape
    slack = sparse.eye_array(rows)
    result = linprog(
        np.r_[np.zeros(unknowns), weights, weights],
        A_eq=sparse.hstack([design, slack, -slack]),
        b_eq=targets,
        bounds=[(None, None)] * unknowns + [(0, None)] * (2 * rows),
    )
    assert result.success
    return result.x[:unknowns], result.fun


def alternate(matrix, weights, rank, most_sweeps=100):
    """The error after each sweep, from the paper's start to its stopping rule."""
    if np.abs(matrix).sum(axis=1).max() > np.abs(matrix).sum(axis=0).max():
        matrix, weights = matrix.T, weights.T
    left = matrix[:, :0]
    for column in matrix.T[np.argsort(-np.abs(matrix).sum(axis=0), stable=True)]:
        if left.shape[1] < rank and np.linalg.matrix_rank(np.c_[left, column]) > left.shape[1]:
            left = np.c_[left, column]
    fitted, errors = np.zeros_like(matrix), []
    for _ in range(most_sweeps):
        right = np.array(
            [least_absolute(left, *each)[0] for each in zip(matrix.T, weights.T, strict=True)]
        )
        left = np.array(
            [least_absolute(right, *each)[0] for each in zip(matrix, weights, strict=True)]
        )
        before, fitted = fitted, left @ right.T
        errors.append(float((weights * np.abs(matrix - fitted)).sum()))
        if np.linalg.norm(fitted - before, 2) < 1e-7:
            break
    return errors
