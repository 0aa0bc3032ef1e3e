import numpy as np
from numpy.random import default_rng

from cmr_desktop.learning.splits import holdout, patient_groups, stratified_folds
from cmr_desktop.records.dataset import Column, Dataset, Role

GROUPS = default_rng(0).integers(1500, size=3000)
LABELS = default_rng(1).random(3000) < 0.1


def test_folds_keep_patients_together_and_share_out_events():
    folds = stratified_folds(LABELS, GROUPS, 4, default_rng(0))
    assert len(set(zip(GROUPS, folds, strict=True))) == len(set(GROUPS))
    assert np.ptp(np.bincount(folds, LABELS)) <= 2
    assert np.ptp(np.bincount(folds)) <= 15


def test_a_holdout_takes_its_share_of_rows_and_of_the_rarest_outcome():
    rare = np.arange(3000) < 20
    test = holdout(np.c_[LABELS, rare], GROUPS, default_rng(0))
    assert not set(GROUPS[test]) & set(GROUPS[~test])
    assert abs(test.mean() - 0.3) < 0.01 and abs(test[LABELS].mean() - 0.3) < 0.02
    assert 5 <= test[rare].sum() <= 7


def test_the_seed_decides_a_split_and_the_ids_do_not():
    renamed = default_rng(2).permutation(1500)[GROUPS]
    first, same, other = (
        holdout(LABELS, groups, default_rng(seed))
        for groups, seed in ((GROUPS, 0), (renamed, 0), (GROUPS, 1))
    )
    assert (first == same).all() and (first != other).mean() > 0.3


def test_rows_with_no_id_are_different_patients():
    dataset = Dataset.of(Column.of_text("id", ["b", "", "a", "", "b"], Role.PATIENT))
    assert patient_groups(dataset).tolist() == [0, 1, 2, 3, 0]
