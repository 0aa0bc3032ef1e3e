"""The Hessian of the logistic loss, scaled to a unit diagonal, in whichever form is affordable."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cmr_desktop.learning.logistic_loss import Block, LogisticLoss

_WIDEST_WHOLE = 1000  # columns; with more, a LASSO works on those that could be in its answer


@dataclass(frozen=True, eq=False)
class Part:
    """The correlations among some of the columns."""

    columns: np.ndarray  # a mask
    times: Callable[[np.ndarray], np.ndarray]

    @cached_property
    def largest_eigenvalue(self) -> float:
        """By power iteration, which falls short, so with a margin."""
        places = np.arange(np.count_nonzero(self.columns), dtype=np.float32)
        vector, size = (1 + np.cos(places))[:, None], 1.0
        for _ in range(25):
            vector = self.times(vector / max(float(np.linalg.norm(vector)), 1e-30))
            size = float(np.linalg.norm(vector))
        return max(size, 1.0) * 1.1


class Correlations:
    """A stored matrix is that of the fit to all rows, and the folds share it."""

    def __init__(
        self,
        loss: LogisticLoss,
        weights: dict[Block, np.ndarray],
        scale: np.ndarray,
        centre: np.ndarray,
    ) -> None:
        self._loss, self._weights, self._scale, self._centre = loss, weights, scale, centre
        self._part: Part | None = None
        # The Hessian of wide sparse inputs would be far larger than they are.
        self.is_whole_stored = bool(loss.layout.dense) or loss.width <= _WIDEST_WHOLE

    def times(self, vectors: np.ndarray) -> np.ndarray:
        return self._whole.times(vectors) if self.is_whole_stored else self._through_rows(vectors)

    def covering(self, needed: np.ndarray, likely: np.ndarray) -> Part:
        """If it must be made afresh, it takes in the `likely` columns too, so that it lasts."""
        if self._loss.width <= _WIDEST_WHOLE:
            return self._whole
        if self._part is None or (needed & ~self._part.columns).any():
            self._part = self._stored(needed | likely)
        return self._part

    @cached_property
    def _whole(self) -> Part:
        return self._stored(np.ones(self._loss.width, bool))

    def _stored(self, columns: np.ndarray) -> Part:
        scale, centre, weights = self._scale[columns, :1], self._centre[columns, :1], self._weights
        (gram,) = self._loss.total(lambda b: (b.inputs.take(columns).gram(weights[b][:, :1]),))
        return Part(columns, (gram * scale * scale.T - centre * centre.T).__matmul__)

    def _through_rows(self, vectors: np.ndarray) -> np.ndarray:
        fits, weights = np.s_[:, : vectors.shape[1]], self._weights
        scale, centre = self._scale[fits], self._centre[fits]
        scaled = vectors * scale
        (product,) = self._loss.total(
            lambda b: (b.inputs.transposed_times(b.inputs.times(scaled) * weights[b][fits]),)
        )
        return product * scale - centre * (centre * vectors).sum(axis=0)
