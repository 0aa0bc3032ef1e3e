"""The logistic loss of several fits to the same rows, in one pass over those rows.

Fit 0 uses every row, and each other fit leaves out one fold. Arrays have a column for each fit.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from cmr_desktop.core.progress import Progress
from cmr_desktop.learning.blocks import Inputs, Layout, Matrix

_MOST_LOG_ODDS = 30


@dataclass(frozen=True, eq=False)
class Evaluation:
    intercepts: np.ndarray
    slopes: np.ndarray
    loss: np.ndarray
    held_out: np.ndarray  # each fit's loss on its own fold, over the number of all rows
    intercept_gradient: np.ndarray
    gradient: np.ndarray

    @property
    def held_out_deviance(self) -> float:
        return 2 * float(self.held_out.sum())

    def where(self, kept: np.ndarray, other: "Evaluation") -> "Evaluation":
        names = [field.name for field in fields(self)]
        return Evaluation(*(np.where(kept, getattr(self, n), getattr(other, n)) for n in names))


@dataclass(eq=False)
class Block:
    inputs: Inputs
    outcome: np.ndarray  # the same for each fit, since broadcasting along short rows is slow
    used: np.ndarray  # 1 where a fit trains on a row

    def log_odds(self, intercepts: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        sums = self.inputs.times(slopes)
        sums += intercepts
        return np.clip(sums, -_MOST_LOG_ODDS, _MOST_LOG_ODDS, out=sums)


class LogisticLoss:
    """Coefficients here are in the layout's order, and apply to `(inputs - centre) / divisor`."""

    def __init__(
        self,
        inputs: Matrix,
        outcome: np.ndarray,
        folds: np.ndarray | None,
        progress: Progress,
        run_each: Callable[..., Iterable[Any]],
        threads: int,
    ) -> None:
        self._progress, self._run_each = progress, run_each
        self.layout = Layout.of(inputs)
        self.rows, self.width = inputs.shape
        used = np.ones((self.rows, 1), np.float32)
        if folds is not None:
            used = np.hstack([used, folds[:, None] != np.unique(folds)], dtype=np.float32)
        target = (outcome != 0)[:, None] * np.ones_like(used)
        self.sizes = used.sum(axis=0, dtype=float)
        self._rates = (used * target).sum(axis=0, dtype=float) / self.sizes
        size = self.layout.block_rows
        cuts = [slice(at, at + size) for at in range(0, self.rows, size)]
        inputs = inputs if isinstance(inputs, np.ndarray) else inputs.tocsr()

        def make_block(cut: slice) -> Block:
            progress.check()
            return Block(self.layout.split(inputs[cut]), target[cut], used[cut])

        blocks = list(run_each(make_block, cuts))
        self._shares = [blocks[thread::threads] for thread in range(min(threads, len(blocks)))]
        self._standardise()

    @property
    def blocks(self) -> Iterator[Block]:
        return (block for share in self._shares for block in share)

    def total(self, work: Callable[[Block], tuple[Any, ...]]) -> list[Any]:
        """The sum over blocks of each thing that `work` returns."""

        def add_up(parts: Iterable[Iterable[Any]]) -> list[Any]:
            sums: list[Any] = []
            for part in parts:
                self._progress.check()
                sums = [a + b for a, b in zip(sums, part, strict=True)] if sums else list(part)
            return sums

        if len(self._shares) == 1:
            return add_up(map(work, self._shares[0]))
        return add_up(self._run_each(lambda share: add_up(map(work, share)), self._shares))

    def drop_folds(self) -> None:
        self.sizes = self.sizes[:1]
        for block in self.blocks:
            block.used, block.outcome = block.used[:, :1].copy(), block.outcome[:, :1].copy()

    def at_null(self) -> Evaluation:
        log_odds = np.log(self._rates / (1 - self._rates))
        return self(log_odds, np.zeros((self.width, len(log_odds))))

    def __call__(self, intercepts: np.ndarray, slopes: np.ndarray) -> Evaluation:
        single = intercepts.astype(np.float32), np.ascontiguousarray(slopes, np.float32)

        def work(block: Block) -> tuple[np.ndarray, ...]:
            sums = block.log_odds(*single)
            odds = np.exp(sums)
            total = odds + 1
            odds /= total
            odds -= block.outcome
            odds *= block.used
            losses = np.log(total, out=total)
            sums *= block.outcome
            losses -= sums
            ones = np.ones(len(sums))  # in double precision, or the sums drift
            trained = ones @ np.multiply(losses, block.used, out=sums)
            summed = np.array([ones @ losses, trained, ones @ odds])
            return summed, block.inputs.transposed_times(odds)

        (everywhere, trained, residual), gradient = self.total(work)
        held_out, sizes = (everywhere - trained) / self.rows, self.sizes
        return Evaluation(
            intercepts, slopes, trained / sizes, held_out, residual / sizes, gradient / sizes
        )

    def _standardise(self) -> None:
        def mean_of(values: Callable[[Inputs], Inputs]) -> np.ndarray:
            ones = np.ones((self.layout.block_rows, 1))
            sums = self.total(lambda b: (values(b.inputs).transposed_times(ones[: len(b.used)]),))
            return sums[0].ravel() / self.rows

        mean, unscaled = mean_of(lambda inputs: inputs), np.ones(self.width)
        self.centre = np.where(np.arange(self.width) < self.layout.dense, mean, 0)
        squares = mean_of(lambda inputs: inputs.rescaled(mean, unscaled, float).squared())
        variance = squares - (mean - self.centre) ** 2
        self.spread = np.sqrt(np.where(variance > 1e-12 * mean**2, variance, 0))
        self.divisor = np.where(self.spread > 0, self.spread, 1.0)
        scale = (self.spread > 0) / self.divisor

        def rescale(block: Block) -> tuple[()]:
            block.inputs = block.inputs.rescaled(mean, scale, np.float32)
            return ()

        self.total(rescale)
