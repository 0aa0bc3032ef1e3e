import numpy as np
import pytest

from cmr_desktop.prediction.generator import NAMES, Sample, population
from cmr_desktop.prediction.study import ANCHORS, anchors_of


@pytest.fixture(scope="module")
def sample():
    return Sample.draw(60_000, np.random.default_rng(5))


def test_it_meets_the_papers_anchors(sample):
    assert anchors_of(sample) == pytest.approx([*ANCHORS.values()], abs=0.01)


def test_the_predictors_are_as_the_paper_describes(sample):
    design = population()
    assert (design.multistage.sum(), design.important.sum()) == (72, 12)
    assert (design.multistage & design.important).sum() == 8
    assert np.all(np.abs(sample.values.mean(axis=0) - 200) < 51)
    assert np.all(np.abs(sample.values.std(axis=0) - 85) < 16)
    apart = np.abs(np.subtract.outer(np.arange(100), np.arange(100)))
    assert np.corrcoef(sample.values.T) == pytest.approx(0.5**apart, abs=0.02)


def test_correct_thresholds_are_where_the_effect_is_zero_and_incorrect_ones_are_near():
    design = population()
    assert design.effects(np.array([design.low, design.high])) == pytest.approx(0, abs=1e-9)
    right, wrong = design.bands(correct=True), design.bands(correct=False)
    moved = np.array([right[name] != wrong[name] for name in NAMES])
    assert moved[design.important].all()
    assert moved[~design.important].sum() == 44
    assert max(np.abs(np.subtract(right[n], wrong[n])).max() for n in NAMES) <= 80


def test_values_go_missing_mostly_where_they_are_normal(sample):
    affected = sample.blanks.any(axis=0)
    normal, blanks = sample.effects[:, affected] < 0, sample.blanks[:, affected]
    assert affected.sum() == 12 + 79
    assert (blanks[normal].mean(), blanks[~normal].mean()) == pytest.approx((0.9, 0.05), abs=0.003)
