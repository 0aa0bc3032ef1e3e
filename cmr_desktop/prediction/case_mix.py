"""Giving back to patients the risk that a model has put down to their unit.

If surgery takes nearly all the planned admissions, a model may use the specialty to stand for
being planned. With the specialty's effect taken out, its patients would seem as ill as any others.
"""

import numpy as np

from cmr_desktop.learning.metrics import logistic

_MOST_TERMS, _LEAST_SHARE = 30, 0.02  # of a term's variance, lying between the units
_PENALTY = 1  # a prior spread of 1 in log odds, which matters only among terms that are alike
_STEPS = 6


def uneven_terms(terms: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The places of those that differ most from unit to unit, beyond chance."""
    sizes = np.bincount(units)
    centred = terms - terms.mean(axis=0)
    sums = np.array([np.bincount(units, term) for term in centred.T])
    between = (sums**2 / sizes.clip(1)).sum(axis=1)
    shares = between / np.square(centred).sum(axis=0).clip(1e-9)
    shares -= np.count_nonzero(sizes) / len(units)
    most = np.argsort(-shares, stable=True)[:_MOST_TERMS]
    return most[shares[most] > _LEAST_SHARE]


def with_case_mix(log_odds: np.ndarray, terms: np.ndarray, events: np.ndarray) -> np.ndarray:
    """With the terms' weights fitted again, by Newton's method.

    The units have no effects of their own here. Those would be very uncertain wherever a unit has
    a kind of patient to itself, and the funnel's limits allow for no such doubt.
    """
    inputs = np.c_[np.ones(len(terms)), terms - terms.mean(axis=0)]
    weights = np.zeros(inputs.shape[1])
    for _ in range(_STEPS):
        risks = logistic(log_odds + inputs @ weights)
        curvature = (inputs.T * (risks * (1 - risks))) @ inputs + _PENALTY * np.eye(len(weights))
        step = np.linalg.solve(curvature, inputs.T @ (events - risks) - _PENALTY * weights)
        weights += step / max(np.abs(step).max(), 1)  # a longer step may overshoot
    return log_odds + inputs @ weights
