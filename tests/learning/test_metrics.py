import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as reference

from cmr_desktop.learning.metrics import Z95, Curve, auc, auc_difference, auc_estimate, proportion


@pytest.fixture
def scored():
    rng = np.random.default_rng(0)
    labels = rng.random(300) < 0.3
    first = np.round(labels + rng.normal(size=300), 1)  # rounding makes ties
    return labels, first, np.round(first + rng.normal(size=300), 1)


def delong_by_pairs(labels, *scores):
    """The covariance of the AUCs, from every pair of a positive and a negative."""
    wins = np.array([(np.sign(s[labels, None] - s[~labels]) + 1) / 2 for s in scores])
    return np.cov(wins.mean(2)) / labels.sum() + np.cov(wins.mean(1)) / (~labels).sum()


def test_auc_and_its_intervals_match_the_definitions(scored):
    labels, first, second = scored
    covariance = delong_by_pairs(labels, first, second)
    alone, paired = auc_estimate(labels, first), auc_difference(labels, first, second)
    assert alone.value == pytest.approx(reference.roc_auc_score(labels, first))
    assert auc(labels, first) == pytest.approx(alone.value)
    assert alone.high - alone.value == pytest.approx(Z95 * covariance[0, 0] ** 0.5)
    assert paired.value == pytest.approx(alone.value - reference.roc_auc_score(labels, second))
    assert paired.value - paired.low == pytest.approx(Z95 * ([1, -1] @ covariance @ [1, -1]) ** 0.5)


def test_repeating_each_patient_does_not_narrow_the_interval(scored):
    labels, scores, _ = scored
    repeated = auc_estimate(np.tile(labels, 3), np.tile(scores, 3), np.tile(np.arange(300), 3))
    assert repeated.low == pytest.approx(auc_estimate(labels, scores).low)


def test_one_class_has_no_auc():
    assert np.isnan(auc(np.ones(4, bool), np.arange(4.0)))
    assert auc_estimate(np.ones(4, bool), np.arange(4.0)).describe() == "not defined"


def test_curves_match_scikit_learn(scored):
    labels, scores, _ = scored
    curve = Curve.of(labels, scores)
    alarms, hits, cutoffs = reference.roc_curve(labels, scores, drop_intermediate=False)
    np.testing.assert_allclose(
        [1 - curve.specificity, curve.sensitivity], [alarms, hits], atol=1e-12
    )
    np.testing.assert_array_equal(curve.cutoffs, cutoffs)
    precision = reference.precision_recall_curve(labels, scores)[0]
    np.testing.assert_allclose(curve.ppv[1:], precision[-2::-1])
    thin = curve.thinned(10)
    assert len(thin.cutoffs) <= 10 and (thin.positives, thin.negatives) == (
        labels.sum(),
        (~labels).sum(),
    )


@pytest.mark.parametrize("cutoff", [-9, 0, 0.5, 0.55, 9])
def test_counts_at_a_cutoff(scored, cutoff):
    labels, scores, _ = scored
    found = Curve.of(labels, scores).at(cutoff)
    expected = reference.confusion_matrix(labels, scores >= cutoff).ravel().tolist()
    assert [
        found.true_negatives,
        found.false_positives,
        found.false_negatives,
        found.true_positives,
    ] == expected


def test_the_cutoff_for_a_sensitivity_is_the_highest_that_reaches_it(scored):
    labels, scores, _ = scored
    cutoff = Curve.of(labels, scores).cutoff_for_sensitivity(0.9)
    assert (scores[labels] >= cutoff).mean() >= 0.9 > (scores[labels] > cutoff).mean()


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (3, 10), (54, 54)])
def test_wilson_interval(successes, trials):
    found = proportion(successes, trials)
    assert (found.low, found.high) == pytest.approx(
        binomtest(successes, trials).proportion_ci(method="wilson")
    )


def test_the_interval_for_patients_with_several_records_is_the_bootstraps():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=(200, 1))
    labels = rng.random((200, 4)) < 1 / (1 + np.exp(1 - 2 * risk))
    scores = risk + rng.normal(size=(200, 1)) + rng.normal(0, 0.3, (200, 4))
    drawn = rng.integers(200, size=(1500, 200))
    spread = np.std([auc(labels[each].ravel(), scores[each].ravel()) for each in drawn])
    found = auc_estimate(labels.ravel(), scores.ravel(), np.repeat(np.arange(200), 4))
    assert found.high - found.value == pytest.approx(Z95 * spread, rel=0.07)
