import numpy as np
import pytest
import torch
from scipy.optimize import rosen, rosen_der

from cmr_desktop.learning import device as devices
from cmr_desktop.learning.optimisers import adam, scaled_conjugate_gradient
from cmr_desktop.learning.settings import AutoencoderSettings
from cmr_desktop.learning.training import train


def problem(function, derivative, start):
    point, gradient = np.array(start, float), np.zeros(len(start))

    def evaluate():
        gradient[:] = derivative(point)
        return function(point)

    return evaluate, point, gradient


def test_conjugate_gradient_solves_a_quadratic_in_about_as_many_steps_as_it_has_unknowns():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(30, 10)), rng.normal(size=30)
    evaluate, point, gradient = problem(
        lambda x: np.square(a @ x - b).sum(), lambda x: 2 * a.T @ (a @ x - b), np.zeros(10)
    )
    list(scaled_conjugate_gradient(evaluate, point, gradient, 12))
    np.testing.assert_allclose(point, np.linalg.lstsq(a, b)[0], atol=1e-5)


def test_conjugate_gradient_never_goes_uphill_and_finds_rosenbrocks_minimum():
    evaluate, point, gradient = problem(rosen, rosen_der, [-1.2, 1, -0.5])
    costs = list(scaled_conjugate_gradient(evaluate, point, gradient, 500))
    assert (np.diff(costs) <= 0).all()
    np.testing.assert_allclose(point, 1, atol=1e-3)


def test_adam_follows_torchs():
    evaluate, point, gradient = problem(rosen, rosen_der, [-1.2, 1])
    theirs = torch.tensor(point)
    optimiser = torch.optim.Adam([theirs], betas=(0.9, 0.99))
    for step, _ in enumerate(adam(evaluate, point, gradient, 99, 0.02, np), 1):
        optimiser.param_groups[0]["lr"] = np.interp(step, (0, 15, 100), (0, 0.02, 0))
        theirs.grad = torch.tensor(rosen_der(theirs.numpy()))
        optimiser.step()
    np.testing.assert_allclose(point, theirs, atol=1e-6)


@pytest.fixture
def prototypes():
    rng = np.random.default_rng(0)
    return rng.uniform(0.1, 0.9, (6, 12)).astype("f4")[rng.integers(6, size=600)]


def fit(inputs, device=None, **settings):
    usual = {"layers": (8, 3), "layer_steps": 100, "penalty_weight": 1e-5}
    settings = AutoencoderSettings(**usual | settings)
    return train(inputs, settings, np.random.default_rng(0), device=device)


@pytest.mark.parametrize("library", [np, torch])
def test_either_library_learns_six_prototypes(prototypes, library):
    model = fit(prototypes, devices.Device(library), tuning_steps=800, tuning_rate=0.02)
    assert model.sizes == (12, 8, 3, 8, 12)
    assert model.unexplained(prototypes) < 0.02


def test_code_units_approach_the_sparsity_target(prototypes):
    codes = fit(prototypes, sparsity_target=0.1, sparsity_weight=10).encode(prototypes)
    np.testing.assert_allclose(codes.mean(axis=0), 0.1, atol=0.02)


def test_l1_leaves_more_weights_at_zero_than_l2(prototypes):
    def zeros(penalty):
        model = fit(prototypes, layers=(8,), layer_steps=400, penalty=penalty, penalty_weight=5e-4)
        return np.mean(np.abs(model.parameters) < 1e-3)

    assert zeros("l1") > zeros("l2") + 0.2


def test_a_gpu_is_used_only_when_there_is_one_and_the_step_is_large(monkeypatch):
    monkeypatch.setattr(devices, "_torch_has_gpu_support", lambda: True)
    for available, work, name in (
        (True, 10**8, "cuda"),
        (True, 10**6, "cpu"),
        (False, 10**8, "cpu"),
    ):
        monkeypatch.setattr(torch.cuda, "is_available", lambda answer=available: answer)
        assert devices.device_for(work).name == name


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_training_on_a_gpu_is_repeatable(prototypes):
    first, second = (fit(prototypes, devices.Device(torch, "cuda"), tuning_steps=800) for _ in "ab")
    assert first.unexplained(prototypes) < 0.05
    np.testing.assert_array_equal(first.parameters, second.parameters)
