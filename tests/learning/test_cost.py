"""The closed-form cost and gradient, against the paper's equations under torch's autograd."""

import numpy as np
import pytest
import torch

from cmr_desktop.learning.autoencoder import Autoencoder, Unit
from cmr_desktop.learning.cost import Cost
from cmr_desktop.learning.device import Device
from cmr_desktop.learning.settings import AutoencoderSettings

FUNCTIONS = {Unit.SIGMOID: torch.sigmoid, Unit.RELU: torch.relu, Unit.LINEAR: lambda z: z}


def ordinary_network(model, vector, inputs, noise=0):
    """Run the model as the paper writes it, with true sigmoids: (weights, codes, outputs)."""
    values, weights = inputs, []
    for layer, matrix in enumerate(model.matrices(vector)):
        weight, bias = matrix[:, :-1], matrix[:, -1]
        if model.units[layer - 1] is Unit.SIGMOID:  # its inputs are held as 2a - 1
            weight, bias = 2 * weight, bias - weight.sum(1)
        if model.units[layer] is Unit.SIGMOID:  # tanh(u) is 2 sigmoid(2u) - 1
            weight, bias = 2 * weight, 2 * bias
        values = FUNCTIONS[model.units[layer]](values @ weight.T + bias)
        weights.append(weight)
        if layer == model.depth - 1:
            codes, values = values, values + noise
    return weights, codes, values


def random_model(unit, output, inputs, rng):
    outer = Autoencoder.untrained(inputs, 5, unit, output, rng)
    model = Autoencoder.stacked(
        [outer, Autoencoder.untrained(outer.encode(inputs), 3, unit, unit, rng)]
    )
    model.parameters[:] += rng.normal(0, 0.03, model.parameters.shape).astype("f4")
    return model


@pytest.mark.parametrize("library", [np, torch])
@pytest.mark.parametrize("penalty", ["l2", "l1"])
@pytest.mark.parametrize(
    ("unit", "output"),
    [(Unit.SIGMOID, Unit.SIGMOID), (Unit.SIGMOID, Unit.LINEAR), (Unit.RELU, Unit.RELU)],
)
def test_cost_and_gradient_match_autograd(library, penalty, unit, output):
    rng = np.random.default_rng(0)
    inputs = rng.random((40, 7), "f4")
    model, device = random_model(unit, output, inputs, rng), Device(library)
    settings = AutoencoderSettings(
        penalty=penalty, penalty_weight=0.02, sparsity_weight=0.7, sparsity_target=0.2
    )
    noise = rng.normal(0, 0.05, (20, 3))
    cost = Cost(model, settings, [20, 20], device)
    held_noise = device.put(np.vstack([noise.T * unit.gain, np.zeros(20)]))
    value = cost([cost.prepare(inputs[:20]), cost.prepare(inputs[20:])], held_noise)

    vector = torch.tensor(model.parameters, dtype=torch.float64, requires_grad=True)
    x = torch.tensor(inputs, dtype=torch.float64)
    weights, codes, rebuilt = ordinary_network(model, vector, x, torch.tensor(noise).repeat(2, 1))
    flat, mean = torch.cat([w.ravel() for w in weights]), codes.mean(0)
    size = flat.square().sum() / 2 if penalty == "l2" else ((flat**2 + 1e-6).sqrt() - 1e-3).sum()
    divergence = (0.2 * torch.log(0.2 / mean) + 0.8 * torch.log(0.8 / (1 - mean))).sum()
    expected = (rebuilt - x).square().sum(1).mean() + 0.02 * size + 0.7 * divergence
    expected.backward()

    assert value == pytest.approx(expected.item(), rel=1e-4)
    np.testing.assert_allclose(device.get(cost.gradient), vector.grad, rtol=2e-3, atol=2e-5)


@pytest.mark.parametrize("output", [Unit.SIGMOID, Unit.LINEAR])
def test_encode_and_decode_are_those_of_an_ordinary_sigmoid_network(output):
    rng = np.random.default_rng(1)
    inputs = rng.random((10, 7), "f4")
    model = random_model(Unit.SIGMOID, output, inputs, rng)
    _, codes, rebuilt = ordinary_network(
        model, torch.tensor(model.parameters), torch.tensor(inputs)
    )
    np.testing.assert_allclose(model.encode(inputs), codes, atol=1e-5)
    np.testing.assert_allclose(model.decode(codes.numpy()), rebuilt, atol=1e-5)


@pytest.mark.parametrize("width", [30, 1300])
def test_the_principal_start_spans_numpys_leading_singular_vectors(width):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(80, 3)) @ rng.normal(size=(3, width)) + rng.normal(size=(80, width))
    model = Autoencoder.principal(inputs.astype("f4"), 3, Unit.LINEAR)
    axes = model.matrices(model.parameters)[0][:, :-1]
    expected = np.linalg.svd(inputs - inputs.mean(axis=0), full_matrices=False).Vh[:3]
    cosines = np.abs((axes * expected).sum(axis=1)) / np.linalg.norm(axes, axis=1)
    np.testing.assert_allclose(cosines, 1, atol=1e-3)
