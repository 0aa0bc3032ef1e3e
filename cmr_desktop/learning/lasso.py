"""Cross-validated logistic regression with a LASSO, elastic-net or ridge penalty.

It minimises what glmnet does (Friedman, Hastie and Tibshirani, 2010), with a free intercept:

    mean log loss + penalty * sum(mixing * |b| + (1 - mixing) / 2 * b²)

The folds and the whole fit go down the path of penalties together, as the columns of one matrix.
Gradients are exact, so the answer is too, although the folds share one approximate Hessian.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.threads import THREADS, thread_team
from cmr_desktop.learning.logistic_loss import Evaluation, LogisticLoss, Matrix
from cmr_desktop.learning.proximal import Curvature, Penalty

# Limits on the squared breach of the optimality conditions, as shares of the null loss.
_ALONG_PATH, _AT_END = 3e-6, 1e-10
_MOST_STEPS = 40
_STEPS_PER_HESSIAN = 3
_RIDGE_AS_MIXING = 1e-3  # no penalty takes ridge to zero, so its path starts where this one's would


@dataclass(frozen=True, eq=False)
class LassoFit:
    """The fit to all rows at the penalty whose cross-validated deviance is least (λ_min)."""

    intercept: float
    coefficients: np.ndarray  # on the scale of the inputs
    penalty: float
    penalties: np.ndarray  # as far as the path went
    deviances: np.ndarray  # mean held-out deviance at each; empty without folds

    def score(self, inputs: Matrix) -> np.ndarray:
        """The log odds of each row."""
        weights = self.coefficients.astype(np.result_type(inputs.dtype, np.float32))
        return np.asarray(inputs @ weights, float) + self.intercept


def fit_lasso(
    inputs: Matrix,
    outcome: np.ndarray,
    folds: np.ndarray | None,
    progress: Progress,
    *,
    mixing: float = 1.0,
    standardise: bool = True,
    penalties: Sequence[float] | None = None,
    steps: int = 100,
    threads: int = THREADS,
) -> LassoFit:
    """Fit dense or scipy.sparse `inputs` to a 0 or 1 `outcome`.

    `folds` numbers each row's fold. Without it, the fit is at the last of `penalties`, which must
    fall. They default to `steps` values, spaced as glmnet's are. `mixing` is 1 for the LASSO and 0
    for ridge. With `standardise`, the penalty is on the effect of one standard deviation.
    """
    _require_both_classes(outcome, folds)
    with thread_team(threads) as run_each:
        loss = LogisticLoss(inputs, outcome, folds, progress, run_each, threads)
        factors = loss.spread / loss.divisor if standardise else 1 / loss.divisor
        factors = np.where(loss.spread > 0, factors, 1.0)[:, None]
        solver = _Solver(loss, progress)
        if penalties is None:
            top = np.abs(solver.at.gradient[:, :1] / factors).max(initial=1e-9)
            top /= max(mixing, _RIDGE_AS_MIXING)
            depth = 1e-4 if inputs.shape[0] > inputs.shape[1] else 1e-2
            penalties = list(np.geomspace(top, top * depth * (1 if mixing else 1e-2), steps))

        def penalty_of(strength: float) -> Penalty:
            return Penalty(strength * mixing * factors, strength * (1 - mixing) * factors**2)

        deviances: list[float] = []
        chosen, best = 0, solver.at
        for step, strength in enumerate(penalties):
            progress.report(step / len(penalties), "Fitting the penalised regression")
            solver.solve(penalty_of(strength), _ALONG_PATH)
            if folds is not None:
                deviances.append(solver.at.held_out_deviance)
            if folds is None or deviances[-1] < deviances[chosen]:
                chosen, best = step, solver.at
            if _has_turned(deviances, np.asarray(penalties[: step + 1])):
                break
        solver.keep_whole_fit(best)
        solver.solve(penalty_of(penalties[chosen]), _AT_END)
    coefficients = solver.at.slopes[:, 0] / loss.divisor
    intercept = float(solver.at.intercepts[0] - coefficients @ loss.centre)
    path = np.array(penalties[: step + 1])
    return LassoFit(intercept, coefficients, float(path[chosen]), path, np.array(deviances))


def _require_both_classes(outcome: np.ndarray, folds: np.ndarray | None) -> None:
    for rows in (outcome == 0, outcome != 0):
        if not rows.any() or (folds is not None and np.ptp(folds[rows]) == 0):
            raise InputError(
                "There are too few records with the outcome, or without it, to fit and "
                "cross-validate a regression. Use more records or a commoner outcome."
            )


def _has_turned(deviances: list[float], penalties: np.ndarray) -> bool:
    """Whether the deviance is clearly past its least, or has long since stopped falling."""
    if not deviances:
        return False
    least = int(np.argmin(deviances))
    if deviances[-1] > deviances[least] * 1.001 and penalties[-1] < penalties[least] / 1.5:
        return True
    earlier = np.array(deviances)[penalties > penalties[-1] * 3]
    has_fallen = deviances[least] < deviances[0] * 0.995
    return has_fallen and len(earlier) > 0 and earlier.min() < deviances[least] * (1 + 2e-5)


class _Solver:
    """Proximal Newton steps for every fold at once."""

    def __init__(self, loss: LogisticLoss, progress: Progress) -> None:
        self._loss, self._progress = loss, progress
        self.at = loss.at_null()
        self._null_loss = float(self.at.loss[0])
        self._curvature = Curvature.of(loss, self.at)
        self._damping = np.ones(len(self.at.loss))

    def keep_whole_fit(self, at: Evaluation) -> None:
        self._loss.drop_folds()
        self.at = self._loss(at.intercepts[:1], at.slopes[:, :1])
        self._curvature, self._damping = self._curvature.of_whole_fit(), np.ones(1)

    def solve(self, penalty: Penalty, tolerance: float) -> None:
        tolerance *= self._null_loss
        for step in range(1, _MOST_STEPS + 1):
            breach = self._curvature.breach(self.at, penalty)
            if breach.max() < tolerance:
                return
            if step % (_STEPS_PER_HESSIAN + 1) == 0:
                self._curvature = Curvature.of(self._loss, self.at)
            wanted = max(tolerance / 3, breach.max() / 1000)
            trial = self._loss(
                *self._curvature.step(self.at, penalty, self._damping, wanted, self._progress)
            )
            # The margin is the rounding of a loss that is worked out in single precision.
            before = self.at.loss * (1 + 1e-6) + penalty.of(self.at.slopes)
            better = trial.loss + penalty.of(trial.slopes) <= before
            self.at = trial.where(better, self.at)
            self._damping = np.where(better, np.maximum(self._damping * 0.8, 1), self._damping * 2)
