"""A quadratic model of the logistic loss, and the step that minimises it under a penalty."""

from dataclasses import dataclass, replace

import numpy as np

from cmr_desktop.core.progress import Progress
from cmr_desktop.learning.conjugate_gradients import conjugate_gradients
from cmr_desktop.learning.correlations import Correlations
from cmr_desktop.learning.logistic_loss import Block, Evaluation, LogisticLoss

_MOST_ITERATIONS = 2000
_CHECK_EVERY = 5
_LIKELY = 0.85  # of the penalty; a column whose gradient is beyond it may soon be used


@dataclass(frozen=True, eq=False)
class Penalty:
    """The weight of each coefficient's size, and of half its square."""

    l1: np.ndarray
    l2: np.ndarray

    def of(self, slopes: np.ndarray) -> np.ndarray:
        return (self.l1 * np.abs(slopes) + self.l2 / 2 * slopes**2).sum(axis=0)


@dataclass(frozen=True, eq=False)
class Curvature:
    """Each fit's Hessian: its own diagonal, around correlations that the fits may share.

    The intercept is solved for exactly, which amounts to centring the inputs on `means`.
    """

    weight: np.ndarray
    means: np.ndarray
    diagonal: np.ndarray
    correlations: Correlations

    @classmethod
    def of(cls, loss: LogisticLoss, at: Evaluation) -> "Curvature":
        single = at.intercepts.astype(np.float32), np.ascontiguousarray(at.slopes, np.float32)
        weights: dict[Block, np.ndarray] = {}

        def moments(block: Block) -> tuple[np.ndarray, ...]:
            odds = np.exp(block.log_odds(*single))
            each = weights[block] = np.maximum(odds / (1 + odds) ** 2, 1e-5) * block.used
            first, second = (
                x.transposed_times(each) for x in (block.inputs, block.inputs.squared())
            )
            return each.sum(axis=0, dtype=float), first.astype(float), second.astype(float)

        weight, first, second = (total / loss.sizes for total in loss.total(moments))
        means = first / weight
        # The floor is for a column that is constant once a fold is left out.
        diagonal = np.maximum(second - first * means, 1e-4 * weight)
        scale = (1 / np.sqrt(diagonal * loss.sizes)).astype(np.float32)
        centre = (means * np.sqrt(weight / diagonal)).astype(np.float32)
        return cls(weight, means, diagonal, Correlations(loss, weights, scale, centre))

    def of_whole_fit(self) -> "Curvature":
        return replace(
            self, weight=self.weight[:1], means=self.means[:, :1], diagonal=self.diagonal[:, :1]
        )

    def breach(self, at: Evaluation, penalty: Penalty) -> np.ndarray:
        """How far each fit is from the optimality conditions, in the units of the loss."""
        slope = at.gradient - self.means * at.intercept_gradient + penalty.l2 * at.slopes
        excess = np.where(
            at.slopes == 0,
            np.maximum(np.abs(slope) - penalty.l1, 0),
            slope + penalty.l1 * np.sign(at.slopes),
        )
        of_slopes = (excess**2 / (self.diagonal + penalty.l2)).sum(axis=0)
        return of_slopes + at.intercept_gradient**2 / self.weight

    def step(
        self,
        at: Evaluation,
        penalty: Penalty,
        damping: np.ndarray,
        tolerance: float,
        progress: Progress,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The next intercepts and slopes, by FISTA (Beck and Teboulle, 2009) with restarts."""
        unit = np.sqrt(self.diagonal * damping)
        gradient = at.gradient - self.means * at.intercept_gradient
        ridge = penalty.l2 / unit**2
        if not penalty.l1.any():
            # With no corners the model is a linear system, which takes far fewer passes.
            single, downhill = ridge.astype(np.float32), -gradient - penalty.l2 * at.slopes
            move = conjugate_gradients(
                lambda v: self.correlations.times(v) + single * v,
                downhill / unit,
                1 + ridge,
                tolerance,
                progress,
            )
            return self._with_intercepts(at, at.slopes + move / unit, damping)
        is_used, steepness = at.slopes != 0, np.abs(gradient)
        part = self.correlations.covering(
            *((is_used | (steepness > share * penalty.l1)).any(axis=1) for share in (1, _LIKELY))
        )
        free, rate = part.columns, 1 / part.largest_eigenvalue
        start, pull, limit, shrink = (
            np.ascontiguousarray(array[free], np.float32)
            for array in (
                at.slopes * unit,
                at.slopes * unit - rate * gradient / unit,
                rate * penalty.l1 / unit,
                1 / (1 + rate * ridge),
            )
        )
        as_breach = ((1 / rate + ridge) ** 2 / (1 + ridge))[free].astype(np.float32)
        floor, point, ahead = -limit, start, start
        age = np.zeros(len(damping), np.float32)
        for iteration in range(1, _MOST_ITERATIONS + 1):
            offset = ahead - start
            moved = part.times(offset)
            moved *= -rate
            moved += offset
            moved += pull
            moved -= np.minimum(np.maximum(moved, floor), limit)
            moved *= shrink
            change, point = moved - point, moved
            age += 1
            if iteration % _CHECK_EVERY == 0:
                progress.check()
                back = ahead - moved
                if np.einsum("ij,ij,ij->j", back, back, as_breach).max() < tolerance:
                    break
                age[np.einsum("ij,ij->j", back, change) > 0] = 0
            change *= age / (age + 3)
            ahead = np.add(change, point, out=change)
        slopes = np.zeros_like(at.slopes)
        slopes[free] = point / unit[free]
        return self._with_intercepts(at, slopes, damping)

    def _with_intercepts(
        self, at: Evaluation, slopes: np.ndarray, damping: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        centring = (self.means * (slopes - at.slopes)).sum(axis=0)
        return at.intercepts - at.intercept_gradient / (self.weight * damping) - centring, slopes
