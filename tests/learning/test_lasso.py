import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from cmr_desktop.core.errors import Cancelled, InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.learning.blocks import Layout
from cmr_desktop.learning.lasso import fit_lasso


def problem(rows, numbers, dummies, seed=0):
    """Numbers on unlike scales with their squares, rare dummies, and a constant."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(rows, numbers))
    flags = rng.random((rows, dummies)) < min(0.05, 8 / max(dummies, 1))
    log_odds = scores[:, :3].sum(axis=1) * 0.6 + flags[:, :8].sum(axis=1) - 2
    values = scores * rng.uniform(1, 50, numbers) + 200
    inputs = np.c_[flags[:, ::2], values, values**2, np.ones(rows), flags[:, 1::2]]
    return inputs, rng.random(rows) < expit(log_odds), rng.integers(5, size=rows)


def assert_optimal(inputs, outcome, fit, mixing):
    spread = inputs.std(axis=0)
    varies = spread > 0
    residual = expit(inputs @ fit.coefficients + fit.intercept) - outcome
    scaled = (inputs[:, varies] - inputs.mean(axis=0)[varies]) / spread[varies]
    slopes = (fit.coefficients * spread)[varies]
    gradient = scaled.T @ residual / len(outcome) + fit.penalty * (1 - mixing) * slopes
    limit, used = fit.penalty * mixing, slopes != 0
    assert used.any()
    assert not fit.coefficients[~varies].any()
    assert abs(residual.mean()) < 1e-5
    assert np.abs(gradient + limit * np.sign(slopes))[used].max() < 2e-5
    assert np.abs(gradient[~used]).max(initial=0) < limit + 2e-5


@pytest.mark.parametrize("mixing", [1, 0.3, 0])
@pytest.mark.parametrize("shape", [(1500, 8, 20), (9000, 6, 80), (120, 60, 60), (300, 520, 20)])
def test_the_optimality_conditions_hold(shape, mixing):
    inputs, outcome, folds = problem(*shape)
    assert (Layout.of(inputs).dense < inputs.shape[1]) == (shape[0] == 9000)
    fit = fit_lasso(inputs, outcome, folds, Progress(), mixing=mixing)
    assert fit.penalty == fit.penalties[fit.deviances.argmin()]
    assert_optimal(inputs, outcome, fit, mixing)


@pytest.mark.parametrize("width", [40, 1200])
@pytest.mark.parametrize("mixing", [1, 0])
def test_sparse_inputs_meet_them_too(width, mixing):
    rng = np.random.default_rng(1)
    inputs = (rng.random((3000, width)) < 5 / width).astype(float)
    outcome = rng.random(3000) < expit(inputs @ rng.normal(size=width) - 1)
    fit = fit_lasso(
        sparse.csc_array(inputs), outcome, np.arange(3000) % 3, Progress(), mixing=mixing
    )
    assert_optimal(inputs, outcome, fit, mixing)


def test_the_deviance_is_scikit_learns_and_the_penalty_is_its_best():
    inputs, outcome, folds = problem(900, 4, 10)
    inputs = np.delete(inputs, np.s_[9:14], axis=1)
    scaled = (inputs - inputs.mean(axis=0)) / inputs.std(axis=0)

    def deviance(penalty):
        chances = np.zeros(len(outcome))
        for held in (folds == fold for fold in range(5)):
            strength = 1 / (penalty * (~held).sum())
            model = LogisticRegression(
                C=strength, l1_ratio=1, solver="saga", tol=1e-7, max_iter=999
            )
            chances[held] = model.fit(scaled[~held], outcome[~held]).predict_proba(scaled[held])[
                :, 1
            ]
        return 2 * log_loss(outcome, chances)

    fit = fit_lasso(inputs, outcome, folds, Progress())
    assert fit.deviances.min() == pytest.approx(deviance(fit.penalty), rel=1e-3)
    assert deviance(fit.penalty) < min(deviance(fit.penalty * 2), deviance(fit.penalty / 2))


def test_unstandardised_ridge_at_a_given_penalty_is_scikit_learns():
    inputs, outcome, _ = problem(800, 0, 30)
    options = {"mixing": 0, "standardise": False, "penalties": [0.01]}
    fit = fit_lasso(inputs, outcome, None, Progress(), **options)
    reference = LogisticRegression(C=1 / 8, tol=1e-9).fit(inputs, outcome)
    assert fit.score(inputs) == pytest.approx(reference.decision_function(inputs), abs=2e-3)


def test_separation_stays_finite():
    inputs, _, folds = problem(300, 3, 4)
    fit = fit_lasso(inputs, inputs[:, 2] > 200, folds, Progress())
    assert np.isfinite(fit.coefficients).all()
    assert ((fit.score(inputs) > 0) == (inputs[:, 2] > 200)).mean() > 0.99


def test_one_class_and_cancel():
    inputs, outcome, folds = problem(200, 3, 4)
    with pytest.raises(InputError, match="too few"):
        fit_lasso(inputs, outcome & (folds == 0), folds, Progress())
    progress = Progress(on_report=lambda *_: progress.cancelled.set())
    with pytest.raises(Cancelled):
        fit_lasso(inputs, outcome, folds, progress)
