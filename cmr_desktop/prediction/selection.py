"""Finding the important variables by how often stepwise selection picks them.

As in the paper, selection is run on 30 samples, and a variable must be picked often and have
p < 0.0001 in the final model. Here every sample lies within the training rows.
"""

import numpy as np

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.prediction.regression import fit_logistic

SAMPLES = 30
MOST_IMPORTANT = 15
_SAMPLE_SHARE = 0.7
_MOST_STEPS = 25
_ENTRY_CHI_SQUARED = 6.63  # p < 0.01
_FINAL_Z = 3.89  # p < 0.0001
_OFTEN = 0.5
_MOST_CANDIDATES = 1200  # terms; the work and memory grow with their square


def select_important(
    plain: np.ndarray,
    events: np.ndarray,
    folds: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    """Columns of `plain`. If none passes, the one that was picked most often is used alone."""
    if plain.shape[1] > _MOST_CANDIDATES:
        best = _most_correlated(plain, events, progress)
        return best[select_important(plain[:, best], events, folds, rng, progress)]
    # A sample is some of the folds, so its cross-products are a sum of theirs.
    products = []
    for fold in np.unique(folds):
        progress.check()
        rows = np.flatnonzero(folds == fold)
        part = np.vstack([plain.T.take(rows, axis=1), events[rows], np.ones(len(rows))], dtype="f4")
        products.append(part @ part.T)
    stacked = np.array(products)
    picked, strength = np.zeros((2, plain.shape[1]))
    for _ in range(SAMPLES):
        progress.check()
        in_sample = rng.permutation(len(stacked)) < round(_SAMPLE_SHARE * len(stacked))
        entered, alone = _forward(np.tensordot(in_sample.astype(np.float32), stacked, 1))
        picked[entered] += 1 / SAMPLES
        strength += alone
    ranked = np.lexsort([-strength, -picked.round(6)])
    chosen = ranked[picked[ranked] >= _OFTEN][:MOST_IMPORTANT]
    while len(chosen) > 1:
        try:
            coefficients, errors = fit_logistic(plain[:, chosen], events, progress)
        except InputError:
            break  # Simple Reg will meet the same separation, and say so
        sureness = np.abs(coefficients / errors)[1:]
        if sureness.min() >= _FINAL_Z:
            break
        chosen = np.delete(chosen, sureness.argmin())
    return np.sort(chosen if len(chosen) else ranked[:1])


def _most_correlated(plain: np.ndarray, events: np.ndarray, progress: Progress) -> np.ndarray:
    centred, sizes = (events - events.mean()).astype(np.float32), []
    for term in plain.T:
        progress.check()
        sizes.append(abs(term @ centred) / max(term.std(), 1e-6))
    return np.sort(np.argsort(sizes, stable=True)[-_MOST_CANDIDATES:])


def _forward(products: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The terms that enter by a linear score test, and each term's test with no other."""
    rows, sums = float(products[-1, -1]), products[-1, :-1].astype(float)
    # Each row of `taken` is a direction already regressed out; the first is the constant.
    taken = (sums / np.sqrt(rows))[None]
    variance = np.diag(products)[:-1] - taken[0] ** 2
    covariance = products[-2, :-1] - taken[0] * taken[0, -1]
    floor, entered, tests = 1e-4 * variance + 1e-6, list[int](), list[np.ndarray]()
    while len(entered) < _MOST_STEPS and (variance[-1] > floor[-1] or not tests):
        usable = np.where(variance > floor, variance, np.inf)
        tests.append((rows * covariance**2 / usable / usable[-1])[:-1])
        if tests[-1][best := int(tests[-1].argmax())] < _ENTRY_CHI_SQUARED:
            break
        direction = (products[best, :-1] - taken[:, best] @ taken) / np.sqrt(variance[best])
        variance, covariance = variance - direction**2, covariance - direction * direction[-1]
        taken = np.vstack([taken, direction])
        entered.append(best)
    return entered, tests[0]
