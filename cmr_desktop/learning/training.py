"""Training a stacked autoencoder: layer by layer, then optionally end to end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle

import numpy as np

from cmr_desktop.core.threads import THREADS, thread_team
from cmr_desktop.learning.autoencoder import Autoencoder, Unit
from cmr_desktop.learning.cost import Cost
from cmr_desktop.learning.device import Device, device_for
from cmr_desktop.learning.optimisers import adam, scaled_conjugate_gradient
from cmr_desktop.learning.settings import AutoencoderSettings

_MULTIPLICATIONS_PER_THREAD = 2_000_000  # with fewer, handing work over costs more than it saves
_NOISE_DRAWS = 61


@dataclass(frozen=True)
class Step:
    stage: str
    cost: float
    done: float  # the share of all steps taken
    model: Callable[[], Autoencoder]  # the layers so far; call it before taking the next step


def train(
    inputs: np.ndarray,
    settings: AutoencoderSettings,
    rng: np.random.Generator,
    watch: Callable[[Step], None] = lambda step: None,
    device: Device | None = None,
) -> Autoencoder:
    """Fit to these rows, which must be in random order. `watch` may raise to stop it."""
    unit, parts = Unit(settings.activation), list[Autoencoder]()
    layer_work = settings.layer_steps * min(len(inputs), settings.layer_rows)
    layer_share = layer_work / (layer_work + settings.tuning_steps * settings.tuning_batch)
    values = inputs[: settings.layer_rows]
    for layer, hidden in enumerate(settings.layers):
        output = Unit.LINEAR if settings.linear_output and not parts else unit
        start = Autoencoder.untrained(values, hidden, unit, output, rng)
        multiplications = len(values) * start.parameters.size
        where = device or device_for(multiplications)
        threads = min(THREADS, multiplications // _MULTIPLICATIONS_PER_THREAD)
        shares = np.array_split(values, max(threads, 1) if where.library is np else 1)
        with thread_team(len(shares)) as run_each:
            cost = Cost(start, settings, [len(share) for share in shares], where, run_each)
            evaluate = partial(cost, [cost.prepare(share) for share in shares])
            steps = scaled_conjugate_gradient(
                evaluate, cost.parameters, cost.gradient, settings.layer_steps
            )
            for step, value in enumerate(steps, 1):
                done = layer_share * (layer + step / settings.layer_steps) / len(settings.layers)
                watch(Step(f"Layer {layer + 1}", value, done, partial(_stack, parts, cost)))
            parts.append(cost.model())
            values = parts[-1].encode(values)

    model = Autoencoder.stacked(parts)
    if not settings.tuning_steps:
        return model

    def watch_tuning(step: Step) -> None:
        watch(replace(step, done=layer_share + (1 - layer_share) * step.done))

    return tune(model, inputs, settings, rng, watch_tuning, device)


def tune(
    model: Autoencoder,
    inputs: np.ndarray,
    settings: AutoencoderSettings,
    rng: np.random.Generator,
    watch: Callable[[Step], None],
    device: Device | None = None,
) -> Autoencoder:
    """Train all the layers together, on rows that are in random order."""
    rows = min(settings.tuning_batch, len(inputs))
    where = device or device_for(rows * model.parameters.size)
    cost = Cost(model, settings, [rows], where)
    with thread_team(1):
        for step, value in enumerate(_tune(cost, inputs, rows, settings, rng, where), 1):
            watch(Step("All layers", value, step / settings.tuning_steps, cost.model))
    return cost.model()


def _stack(parts: list[Autoencoder], last: Cost) -> Autoencoder:
    return Autoencoder.stacked([*parts, last.model()])


def _tune(
    cost: Cost,
    inputs: np.ndarray,
    rows: int,
    settings: AutoencoderSettings,
    rng: np.random.Generator,
    device: Device,
) -> Iterator[float]:
    # Batches and noise are laid out once and reused, since a step takes little longer than that.
    starts = range(0, min(len(inputs), rows * settings.tuning_steps), rows)
    batches = cycle(
        [cost.prepare(inputs.take(range(at, at + rows), axis=0, mode="wrap"))] for at in starts
    )
    noise = rng.normal(0, settings.tuning_noise, (_NOISE_DRAWS, settings.layers[-1] + 1, rows))
    noise[:, -1] = 0
    noises = cycle(device.put(noise * Unit(settings.activation).gain))
    return adam(
        lambda: cost(next(batches), next(noises)),
        cost.parameters,
        cost.gradient,
        settings.tuning_steps,
        settings.tuning_rate,
        device.library,
    )
