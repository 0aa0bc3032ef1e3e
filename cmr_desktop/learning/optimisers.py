"""Optimisers. Each changes `point` in place and yields the cost after every step.

`evaluate()` returns the cost at `point` and leaves its gradient in `gradient`.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

from cmr_desktop.learning.device import Array

# Single precision loses the difference between gradients at MATLAB's 5e-5.
_PROBE_DISTANCE = 1e-2
_DAMPING_RANGE = (1e-12, 1e12)
_WARM_UP = 0.15


def scaled_conjugate_gradient(
    evaluate: Callable[[], float], point: Array, gradient: Array, steps: int
) -> Iterator[float]:
    """Møller's method (Neural Networks 6, 1993). It ends early only if the gradient vanishes."""
    cost = evaluate()
    best, slope = point * 1, gradient * 1
    direction, damping, moved, curvature = -slope, 1e-6, True, 0.0
    for _ in range(steps):
        descent = -float(direction @ slope)
        if descent <= 0:
            direction, descent, moved = -slope, float(slope @ slope), True
        length = float(direction @ direction)
        if descent < 1e-20:
            return
        if moved:
            probe = _PROBE_DISTANCE / math.sqrt(length)
            point[:] = best + probe * direction
            evaluate()
            curvature = float(direction @ (gradient - slope)) / probe
        if curvature + damping * length <= 0:
            damping = -2 * curvature / length
        damped = curvature + damping * length
        point[:] = best + (descent / damped) * direction
        trial = evaluate()
        agreement = 2 * damped * (cost - trial) / descent**2
        if moved := agreement >= 0:
            keep = float(gradient @ (gradient - slope)) / descent
            cost, best, slope = trial, point * 1, gradient * 1
            direction = keep * direction - slope
        else:
            point[:] = best
        if agreement >= 0.75:
            damping = max(damping / 4, _DAMPING_RANGE[0])
        elif agreement < 0.25:
            damping = min(damping + damped * (1 - agreement) / length, _DAMPING_RANGE[1])
        yield cost


def adam(
    evaluate: Callable[[], float],
    point: Array,
    gradient: Array,
    steps: int,
    peak_rate: float,
    library: Any,
) -> Iterator[float]:
    """Kingma and Ba's method, with a rate that rises to its peak and falls back to nothing."""
    momentum_decay, scale_decay = 0.9, 0.99
    momentum, scale, scratch = point * 0, point * 0, point * 0
    for step in range(1, steps + 1):
        cost = evaluate()
        done = step / (steps + 1)
        rate = peak_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        # Plain decaying sums: their normalising constants are folded into the rate.
        momentum *= momentum_decay
        momentum += gradient
        scale *= scale_decay
        gradient *= gradient
        scale += gradient
        library.sqrt(scale, out=scratch)
        scratch += 1e-7
        library.divide(momentum, scratch, out=scratch)
        scratch *= (
            rate
            * (1 - momentum_decay) / (1 - momentum_decay**step)
            / math.sqrt((1 - scale_decay) / (1 - scale_decay**step))
        )  # fmt: skip
        point -= scratch
        yield cost
