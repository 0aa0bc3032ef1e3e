"""A symmetric autoencoder: its weights, and encoding and decoding with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from typing import Any

import numpy as np

from cmr_desktop.learning.device import Array

_NEARLY_LINEAR = 0.5  # a standard deviation of a sigmoid's held output
_WIDEST_EXACT = 1200  # inputs; the work of finding every component grows with their cube


class Unit(Enum):
    """An activation function.

    A sigmoid's output `a` is held as `2a - 1`, which is `tanh(z / 2)`. The model and its cost are
    unchanged, but each unit takes one pass instead of four and training converges sooner.
    """

    SIGMOID = "sigmoid"
    RELU = "relu"
    LINEAR = "linear"

    @property
    def gain(self) -> float:
        return 2.0 if self is Unit.SIGMOID else 1.0

    def hold(self, output: Array) -> Array:
        return 2 * output - 1 if self is Unit.SIGMOID else output

    def release(self, held: Array) -> Array:
        return (held + 1) / 2 if self is Unit.SIGMOID else held

    def activate(self, library: Any, sums: Array) -> None:
        if self is Unit.SIGMOID:
            library.tanh(sums, out=sums)
        elif self is Unit.RELU:
            library.clip(sums, 0, None, out=sums)

    def pass_back(self, library: Any, held: Array, error: Array) -> None:
        """Multiply `error` by the slope at `held`, which is overwritten."""
        if self is Unit.SIGMOID:
            held *= held
            held *= error
            error -= held
        elif self is Unit.RELU:
            library.sign(held, out=held)
            error *= held


@dataclass(frozen=True, eq=False)
class Autoencoder:
    """Layers of the given `sizes`, from input through code to output, in one flat vector."""

    sizes: tuple[int, ...]
    units: tuple[Unit, ...]
    parameters: np.ndarray

    @classmethod
    def untrained(
        cls, inputs: np.ndarray, hidden: int, unit: Unit, output: Unit, rng: np.random.Generator
    ) -> "Autoencoder":
        """One hidden layer with small random weights, centred on these inputs."""
        width = inputs.shape[1]
        limit = np.sqrt(6 / (width + hidden)) / unit.gain
        weights = rng.uniform(-limit, limit, (hidden, width))
        mean = output.hold(inputs.mean(axis=0))
        encoder = np.c_[weights, -weights @ mean + (0.5 if unit is Unit.RELU else 0)]
        decoder = np.c_[weights.T, mean]
        return cls.of([encoder, decoder], (unit, output))

    @classmethod
    def principal(cls, inputs: np.ndarray, hidden: int, output: Unit) -> "Autoencoder":
        """One layer of sigmoids, set to the principal components: the best linear autoencoder."""
        held = output.hold(inputs)
        mean = held.mean(axis=0)
        held = held - mean
        variances, axes = _principal_axes(held, hidden)
        kept = np.arange(hidden) % len(variances)
        # One gain for all, so that distances are kept, and with them the components' order.
        gain = _NEARLY_LINEAR / max(float(variances[0]), _NEARLY_LINEAR**2) ** 0.5
        axes, copies = axes[kept], np.bincount(kept)[kept, None]
        encoder = np.c_[axes * gain, -(axes * gain) @ mean]
        return cls.of([encoder, np.c_[(axes / gain / copies).T, mean]], (Unit.SIGMOID, output))

    @classmethod
    def stacked(cls, parts: Sequence["Autoencoder"]) -> "Autoencoder":
        """Nest one-layer autoencoders, each of which was trained on the code of the one before."""
        halves = [(part, 0) for part in parts] + [(part, 1) for part in reversed(parts)]
        return cls.of(
            [part.matrices(part.parameters)[half] for part, half in halves],
            tuple(part.units[half] for part, half in halves),
        )

    @classmethod
    def of(cls, matrices: list[np.ndarray], units: tuple[Unit, ...]) -> "Autoencoder":
        sizes = (matrices[0].shape[1] - 1, *(len(matrix) for matrix in matrices))
        return cls(sizes, units, np.concatenate([m.ravel() for m in matrices], dtype=np.float32))

    @property
    def depth(self) -> int:
        """The number of layers from the input to the code."""
        return len(self.units) // 2

    def matrices(self, vector: Array) -> list[Array]:
        """Views of a vector shaped like `parameters`: a row for each unit, with its bias last."""
        views, start = [], 0
        for before, after in pairwise(self.sizes):
            views.append(vector[start : (start := start + after * (before + 1))].reshape(after, -1))
        return views

    def encode(self, inputs: np.ndarray) -> np.ndarray:
        return self._run(inputs, range(self.depth))

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return self._run(codes, range(self.depth, len(self.units)))

    def unexplained(self, inputs: np.ndarray) -> float:
        """Residual over total variance."""
        residual = np.square(self.decode(self.encode(inputs)) - inputs).sum(dtype=float)
        return float(residual / max(inputs.var(axis=0, dtype=float).sum() * len(inputs), 1e-30))

    def _run(self, values: np.ndarray, layers: range) -> np.ndarray:
        matrices = self.matrices(self.parameters)
        # The input is held as the output is, so that the two can be compared.
        held = self.units[layers[0] - 1].hold(np.asarray(values, np.float32))
        for layer in layers:
            held = held @ matrices[layer][:, :-1].T
            held += matrices[layer][:, -1]
            self.units[layer].activate(np, held)
        return self.units[layers[-1]].release(held)


def _principal_axes(centred: np.ndarray, wanted: int) -> tuple[np.ndarray, np.ndarray]:
    """The variances, largest first, and a row for the direction of each."""
    if centred.shape[1] <= _WIDEST_EXACT:
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        return variances[::-1], axes.T[::-1]
    from sklearn.utils.extmath import randomized_svd

    _, sizes, axes = randomized_svd(centred, wanted, n_iter=3, random_state=0)
    return sizes**2 / len(centred), axes
