import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.decomposition import TruncatedSVD

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.screening.decomposition import (
    Decomposition,
    decompose_l1,
    decompose_svd,
    largest_columns,
    starts_from_rows,
)
from cmr_desktop.screening.fitting import Vocabulary
from cmr_desktop.screening.least_absolute import LeastAbsolute
from cmr_desktop.screening.nearly_least_absolute import NearlyLeastAbsolute
from cmr_desktop.screening.patterns import simple_structure
from tests.linear_programs import alternate, least_absolute


def fitted(fit):
    return fit.left @ fit.right.T


@pytest.mark.parametrize("unknowns", [1, 4, 9])
@pytest.mark.parametrize("kind", ["real", "ties", "dependent"])
def test_the_inner_solver_reaches_the_linear_programs_optimum(kind, unknowns):
    rng = np.random.default_rng(unknowns)
    targets = (
        rng.standard_cauchy((12, 60)) if kind == "real" else 1.0 * (rng.random((12, 60)) < 0.2)
    )
    weights = np.where(targets == 0, rng.random((12, 1)), 1)
    solver = LeastAbsolute(targets, weights, unknowns)
    for _ in range(2):  # the second starts from the first's bases
        design = rng.normal(size=(60, unknowns))
        if kind != "real":
            design = 1.0 * (design > 0.5)
        if kind == "dependent":
            design[:, -1] = design[:, 0] * (unknowns > 1)
        errors = (weights * np.abs(targets - solver.solve(design, Progress()) @ design.T)).sum(
            axis=1
        )
        best = [least_absolute(design, *each)[1] for each in zip(targets, weights, strict=True)]
        np.testing.assert_allclose(errors, best, rtol=1e-7, atol=1e-9)


def test_the_solver_for_high_ranks_closes_on_the_linear_programs_optimum():
    rng = np.random.default_rng(0)
    targets, design = 1.0 * (rng.random((12, 60)) < 0.3), rng.random((60, 9))
    weights = np.where(targets == 0, rng.uniform(0.1, 1, (12, 1)), 1)
    design[:, -1] = design[:, 0]
    solver = NearlyLeastAbsolute(targets, weights, 9)
    fits = [solver.solve(design, Progress()) @ design.T for _ in range(20)]
    best = sum(least_absolute(design, *each)[1] for each in zip(targets, weights, strict=True))
    errors = [np.vdot(weights, np.abs(targets - fit)) / best for fit in fits]
    assert errors[0] < 1.03 and errors[-1] == pytest.approx(1, abs=1e-3)


def test_every_sweep_matches_a_linear_program_for_each_row_and_column():
    rng = np.random.default_rng(0)
    matrix = (rng.random((15, 40)) < 0.3) * rng.uniform(0.5, 2, (15, 40))
    weights = np.where(matrix > 0, 1, rng.uniform(0.05, 0.3, (15, 1)))
    expected = alternate(matrix, weights, 2, most_sweeps=4)
    errors = decompose_l1(matrix, weights, 2, Progress()).convergence.errors
    np.testing.assert_allclose(errors[: len(expected)], expected, rtol=1e-6)
    assert (np.diff(errors) < 1e-9).all()


@pytest.mark.parametrize(("shape", "rank"), [((60, 120), 4), ((120, 60), 4), ((120, 200), 8)])
def test_l1_recovers_a_planted_matrix_under_outliers_where_svd_fails(shape, rank):
    rng = np.random.default_rng(1)
    planted = rng.normal(size=(shape[0], rank)) @ rng.normal(size=(rank, shape[1]))
    spoilt = planted + (rng.random(shape) < 0.08) * rng.choice([-12, 12], shape)
    robust = decompose_l1(spoilt, np.ones(shape), rank, Progress())
    l1_error, svd_error = (
        np.linalg.norm(fitted(fit) - planted) / np.linalg.norm(planted)
        for fit in (robust, decompose_svd(spoilt, rank))
    )
    most, least = (1e-5, 0.4) if rank == 4 else (1e-2, 0.3)
    assert l1_error < most and svd_error > least


def test_svd_matches_scikit_learn():
    matrix = np.random.default_rng(0).random((20, 30))
    reference = TruncatedSVD(3, algorithm="arpack", random_state=0)
    expected = reference.inverse_transform(reference.fit_transform(matrix))
    np.testing.assert_allclose(fitted(decompose_svd(matrix, 3)), expected, atol=1e-9)


def test_the_start_is_the_largest_rows_or_columns_that_differ():
    matrix = np.array([[1.0, 5, 5, 0], [0, 4, 4, -6], [1, 3, 3, 0]])
    assert starts_from_rows(matrix) and not starts_from_rows(matrix.T)
    np.testing.assert_array_equal(largest_columns(matrix, 2), matrix[:, [1, 3]])


def test_a_rank_above_the_matrixs_is_refused():
    matrix = np.outer([1.0, 2, 3], [1, 0, 2, 1]) + np.outer([0, 1, 0], [0, 1, 0, 0])
    with pytest.raises(InputError, match="rank of only 2"):
        decompose_l1(matrix, np.ones_like(matrix), 3, Progress())
    with pytest.raises(InputError, match="rank of only 2"):
        decompose_svd(matrix, 3)


def test_plain_l1_drops_rare_terms_and_the_weighted_form_keeps_most():
    rng = np.random.default_rng(0)
    group, owner = rng.integers(3, size=300), np.repeat(np.arange(3), 12)
    matrix = 1.0 * (rng.random((36, 300)) < np.where(owner[:, None] == group, 0.3, 0.005))
    odds = matrix.mean(axis=1, keepdims=True) / (1 - matrix.mean(axis=1, keepdims=True))
    plain, weighted = (
        simple_structure(decompose_l1(matrix, weights, 3, Progress()))
        for weights in (np.ones_like(matrix), np.where(matrix > 0, 1, odds))
    )
    assert (np.abs(plain).max(axis=1) > 1e-6).sum() <= 6
    assert (np.abs(weighted).max(axis=1) > 1e-6).mean() > 0.5


def test_a_high_rank_stops_once_the_error_has_all_but_stopped_falling():
    matrix = np.random.default_rng(0).random((30, 80))
    for rank, is_hasty in ((4, False), (8, True)):
        errors = decompose_l1(matrix, np.ones_like(matrix), rank, Progress()).convergence.errors
        slow_sweeps = np.count_nonzero(errors[1:] > 0.999 * errors[:-1])
        assert (slow_sweeps == 1) == is_hasty


def test_the_rotation_is_the_best_of_every_angle_by_kaisers_criterion():
    rng = np.random.default_rng(0)
    right = (rng.random((80, 2)) * np.eye(2)[rng.integers(2, size=80)] + 0.05) @ [[1, 2], [-1, 1]]
    fit = Decomposition(rng.normal(size=(9, 2)), right, None)
    turned = np.linalg.lstsq(simple_structure(fit), fitted(fit))[0].T
    basis, angles = np.linalg.qr(right).Q, np.linspace(0, np.pi / 2, 400)
    others = (basis @ [[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]] for a in angles)
    best = max((each**2).var(axis=0).sum() for each in others)
    assert (turned**2).var(axis=0).sum() == pytest.approx(best, rel=1e-3)


def test_term_weights_follow_their_formula():
    labels = np.arange(100) < 20
    used_by = {"common": np.r_[0:12, 20:28], "rare": [0, 50]}
    matrix = csr_array(np.array([np.isin(range(100), rows) for rows in used_by.values()], "f4").T)
    found = Vocabulary.of(matrix, labels)
    ratio = ((12 + 0.4) / 20) / ((8 + 1.6) / 80)
    assert found.weights == pytest.approx([np.log(ratio) * np.sqrt(20 / 40) + 0.05, 0])
    assert found.absent_weights[0] == pytest.approx(20 / 81)
