"""Fitting a screen. Everything here sees training encounters only."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cmr_desktop.core.progress import Progress
from cmr_desktop.learning.blocks import Matrix
from cmr_desktop.learning.lasso import fit_lasso
from cmr_desktop.learning.splits import stratified_folds
from cmr_desktop.screening.decomposition import Decomposition, decompose_l1, decompose_svd
from cmr_desktop.screening.model import PatternSpaces, Regression, ScreenModel, unit_rows
from cmr_desktop.screening.settings import Method, ScreenSettings
from cmr_desktop.screening.terms import NO_TERM

FEWEST_USES = 3  # of a term, for it to join the vocabulary
MOST_ENCOUNTERS, MOST_TERMS = 900, 250  # of each class, in the decomposition
_TRUSTED_USES = 20
_LEAST_WEIGHT = 0.05
_TUNING_ROWS, _TUNING_FOLDS = 3000, 4  # of each class
_TOLERANCE = 1e-5  # of the null loss; a tighter fit takes twice as long, and ranks no better
_PRIOR_VARIANCES = np.geomspace(0.1, 100, 10)  # of a coefficient; scikit-learn's C


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Each term's weight, and the weight of its absence in the L1 error."""

    weights: np.ndarray
    absent_weights: np.ndarray

    @classmethod
    def of(cls, matrix: Matrix, labels: np.ndarray) -> "Vocabulary":
        cases, others = (side.astype(np.float32) @ matrix for side in (labels, ~labels))
        uses, overall = (cases + others).astype(float), labels.mean()
        # Two extra uses, shared as the classes are, keep a rare term's ratio near 1.
        ratio = (cases + 2 * overall) / overall / ((others + 2 * (1 - overall)) / (1 - overall))
        weights = np.abs(np.log(ratio)) * np.sqrt(uses / (uses + _TRUSTED_USES)) + _LEAST_WEIGHT
        # With these odds, a term joins a pattern where it is commoner than in the whole cohort.
        odds = np.minimum(uses / (len(labels) - uses + 1), 1)
        return cls(np.where(uses >= FEWEST_USES, weights, 0), odds)


@dataclass(frozen=True, eq=False)
class ClassPatterns:
    terms: np.ndarray  # the places of the decomposition's rows among all the terms
    decomposition: Decomposition  # of terms by encounters

    def space(self, width: int) -> np.ndarray:
        """Orthonormal columns that span the patterns. Plain L1 may leave few, or none."""
        fit = self.decomposition
        directions, sizes, _ = np.linalg.svd(fit.left @ np.linalg.qr(fit.right).R.T, False)
        directions = directions[:, sizes > 1e-6]
        space = np.zeros((width, directions.shape[1]), np.float32)
        space[self.terms] = directions
        return space


def class_matrix(
    matrix: Matrix, vocabulary: Vocabulary, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One class's weighted terms by encounters, each cell's weight in the error, and the terms."""
    rows = _at_most(np.arange(matrix.shape[0]), MOST_ENCOUNTERS, rng)
    weighted = unit_rows(matrix[rows].astype(float), vocabulary.weights)
    uses = np.bincount(weighted.indices, weighted.data > 0, weighted.shape[1])
    mass = np.bincount(weighted.indices, weighted.data, weighted.shape[1]) * (uses > 1)
    terms = np.sort(np.argsort(-mass, stable=True)[: min(MOST_TERMS, np.count_nonzero(mass))])
    dense = weighted[:, terms].T.toarray(order="C")
    return dense, np.where(dense > 0, 1, vocabulary.absent_weights[terms, None]), terms


def find_patterns(
    matrix: Matrix,
    vocabulary: Vocabulary,
    settings: ScreenSettings,
    rng: np.random.Generator,
    progress: Progress,
) -> ClassPatterns:
    dense, weights, terms = class_matrix(matrix, vocabulary, rng)
    if settings.method is Method.SVD:
        return ClassPatterns(terms, decompose_svd(dense, settings.rank))
    if settings.method is Method.PLAIN:
        weights = np.ones_like(dense)
    return ClassPatterns(terms, decompose_l1(dense, weights, settings.rank, progress))


def fit_model(
    matrix: Matrix,
    labels: np.ndarray,
    patients: np.ndarray | None,
    spaces: PatternSpaces,
    alternatives: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> ScreenModel:
    """The two regressions share one penalty, so that they differ in the patterns alone."""
    from scipy import sparse

    ridge = partial(
        fit_lasso, progress=progress, mixing=0, standardise=False, threads=1, tolerance=_TOLERANCE
    )
    terms, width = spaces.unweighted(matrix), matrix.shape[1]
    rows = np.concatenate(
        [_at_most(np.flatnonzero(s), _TUNING_ROWS, rng) for s in (labels, ~labels)]
    )
    groups = None if patients is None else patients[rows]
    folds = stratified_folds(labels[rows], groups, _TUNING_FOLDS, rng)
    penalties = list(1 / (_PRIOR_VARIANCES * len(rows)))
    tuned = ridge(terms[rows], labels[rows], folds, penalties=penalties)

    # The same prior on all the rows. A sample of each class shifts nothing but the intercept.
    penalties = [tuned.penalty * len(rows) / len(labels)]
    odds = [np.count_nonzero(each) / np.count_nonzero(~each) for each in (labels, labels[rows])]
    start = replace(tuned, intercept=tuned.intercept + np.log(odds[0] / odds[1]))
    alone = ridge(terms, labels, None, penalties=penalties, start=start)
    both = sparse.hstack([terms, sparse.csr_array(spaces.cosines(matrix))], "csr")
    start = replace(alone, coefficients=np.pad(alone.coefficients, (0, 2)))
    combined = ridge(both, labels, None, penalties=penalties, start=start)
    field, uses = alternatives + 1, terms.sum(axis=0)
    totals = np.bincount(field, uses * combined.coefficients[:width])
    usual = totals / np.maximum(np.bincount(field, uses), 1e-9)
    return ScreenModel(
        spaces,
        Regression(combined.intercept, *np.split(combined.coefficients, [width])),
        Regression(alone.intercept, alone.coefficients, np.zeros(2)),
        np.where(alternatives == NO_TERM, 0, usual[field]),
    )


def _at_most(rows: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False))
