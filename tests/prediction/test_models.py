import numpy as np
import pytest
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.prediction.ensembles import boosted_trees, grow_forest
from cmr_desktop.prediction.features import fit_features
from cmr_desktop.prediction.preparation import fit_encoder
from cmr_desktop.prediction.regression import fit_logistic
from cmr_desktop.prediction.selection import select_important
from cmr_desktop.prediction.settings import FeatureSettings, ForestSettings
from cmr_desktop.prediction.trees import Nodes, Trees
from tests.prediction_data import extract_of, stays


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def data(rng):
    inputs = rng.normal(size=(4500, 12)).astype(np.float32)
    return inputs, rng.random(4500) < expit(inputs[:, 2] - 0.5 * inputs[:, 7] - 1.5)


def test_logistic_regression_is_scikit_learns(data):
    inputs, events = data[0] + 3, data[1]
    reference = LogisticRegression(C=np.inf, tol=1e-9).fit(inputs.astype(float), events)
    found, errors = fit_logistic(inputs, events, Progress())
    assert found == pytest.approx([*reference.intercept_, *reference.coef_[0]], abs=1e-3)
    design, chances = np.c_[np.ones(4500), inputs], reference.predict_proba(inputs)
    covariance = np.linalg.inv(design.T @ (design * chances.prod(axis=1)[:, None]))
    assert errors[1:] == pytest.approx(np.sqrt(np.diag(covariance))[1:], rel=1e-2)


def test_perfect_separation_is_refused_but_one_empty_level_is_not(data):
    inputs, events = data
    with pytest.raises(InputError, match="separate the outcome perfectly"):
        fit_logistic(np.c_[inputs, events], events, Progress())
    empty_level = ~events & (np.arange(4500) < 20)
    assert -10 < fit_logistic(np.c_[inputs, empty_level], events, Progress())[0][-1] < -1


def test_selection_finds_the_planted_variables_and_not_a_copy(data, rng):
    inputs, events = data
    folds = np.arange(4500) % 10
    found = select_important(np.c_[inputs, inputs[:, 2]], events, folds, rng, Progress())
    assert sorted(np.where(found == 12, 2, found)) == [2, 7]
    assert len(select_important(inputs, rng.permutation(events), folds, rng, Progress())) == 1


def test_our_node_arrays_predict_as_the_library_does(data):
    inputs, events = data
    boosted = HistGradientBoostingClassifier(max_iter=5).fit(inputs[:900], events[:900])
    ours = boosted_trees(boosted, None).probabilities(inputs, Progress())
    assert ours == pytest.approx(boosted.predict_proba(inputs)[:, 1], abs=1e-6)

    grown = [DecisionTreeClassifier().fit(inputs[at::3], events[at::3]) for at in range(3)]
    nodes = [
        Nodes(
            t.feature < 0,
            t.feature,
            t.threshold,
            t.children_left,
            t.children_right,
            t.value[:, 0, 1],
        )
        for t in (model.tree_ for model in grown)
    ]
    expected = np.mean([model.predict_proba(inputs)[:, 1] for model in grown], axis=0)
    assert Trees.of(nodes, None, None).probabilities(inputs, Progress()) == pytest.approx(expected)


def test_the_papers_forest_grows_until_its_leaves_are_pure(data, rng):
    def leaves(settings):
        forest = grow_forest(*data, None, settings, rng, Progress())
        assert len(forest.roots) == 4
        return set(forest.value[forest.children[:, 0] == forest.children[:, 1]].tolist())

    assert leaves(ForestSettings(trees=4, as_published=True)) == {0, 1}
    assert len(leaves(ForestSettings(trees=4))) > 20


def test_the_autoencoder_learns_and_its_penalty_empties_weights(rng):
    dataset = extract_of(stays()).dataset
    encoder = fit_encoder(dataset, dataset.names[2:19], {})
    plain = encoder.prepare(dataset, Progress()).plain

    def fitted(**settings):
        return fit_features(encoder, plain, FeatureSettings(**settings), rng, Progress())

    model = fitted()
    inputs, network = plain * model.scales, model.network
    linear_floor = 1 - PCA(model.count).fit(inputs).explained_variance_ratio_.sum()
    assert network.depth == 2
    assert model.features(plain, Progress()).shape == (len(plain), model.count)
    assert network.unexplained(inputs) < fitted(steps=1).network.unexplained(inputs)
    assert network.unexplained(inputs) < linear_floor + 0.03
    free, penalised = (fitted(penalty=each).network.parameters for each in (0, 0.01))
    assert np.abs(penalised).sum() < 0.9 * np.abs(free).sum()
