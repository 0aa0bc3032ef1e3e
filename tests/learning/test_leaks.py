import numpy as np
import pytest

from cmr_desktop.learning.leaks import LeakKind, find_leaks
from cmr_desktop.records.agreement import agreement
from cmr_desktop.records.coding import number_column
from cmr_desktop.records.dataset import Column, Role


def test_leaks_are_found_and_honest_predictors_are_kept():
    rng = np.random.default_rng(0)
    died = np.arange(1700) < 270
    some = died & (rng.random(1700) < 0.25)
    columns = [
        number_column("bill", rng.normal(size=1700) - 4 * died),
        Column.of_text(
            "code", (f"{d}{n}" for d, n in zip(died, rng.integers(40, size=1700), strict=True))
        ),
        number_column("day 3", np.where(some, np.nan, rng.integers(3, size=1700))),
        Column.of_text("cause", np.where(some, rng.integers(99, size=1700).astype(str), "")),
        Column.of_text("rupture", np.where(some, "yes", "no")),
        number_column("age", rng.normal(size=1700) + 1.2 * died),
        number_column("serial", rng.permutation(1700).astype(float)),
        Column.of_text("rare", np.where(np.arange(1700) < 4, "yes", "no")),
        Column.of_text("mild", np.where(np.arange(1700) > 1400, "yes", "no")),
        Column.of_text("empty", [""] * 1700),
    ]
    expected = {
        "bill": LeakKind.VALUE,
        "code": LeakKind.VALUE,
        "day 3": LeakKind.MISSING,
        "cause": LeakKind.MISSING,
        "rupture": LeakKind.LEVEL,
    }
    for outcome in (died, ~died):
        assert {leak.column: leak.kind for leak in find_leaks(columns, outcome)} == expected


def test_a_range_or_set_of_values_with_one_class_only_is_a_leak():
    rng = np.random.default_rng(0)
    died = rng.random(3000) < 0.2
    some, noise = rng.random(3000) < 0.65, rng.normal(size=3000)
    wards = rng.integers(10, size=3000)
    leaking = [
        number_column("only the dead go so high", noise + 9 * (died & some)),
        number_column("measured in survivors", np.where(~died & some, noise, np.nan)),
        Column.of_text("follow-up", np.where(~died & some, "booked", "none")),
        Column.of_text("clinics", (wards + 10 * (~died & some)).astype(str)),
    ]
    honest = [
        number_column("strong marker", noise + 1.6 * died),
        Column.of_text("day case", np.where(~died & (wards < 2), "yes", "no")),
        number_column("age", np.where(~died & some, 5, 70) + wards).with_role(Role.AGE),
    ]
    found = find_leaks([*leaking, *honest], died)
    assert [leak.column for leak in found] == [column.name for column in leaking]


def test_agreement_is_the_share_of_pairs_that_agree_beyond_chance():
    rng = np.random.default_rng(0)
    key = rng.integers(40, size=2000)
    other = np.where(rng.random(2000) < 0.8, key % 6, rng.integers(6, size=2000))
    paired, agree = (np.equal.outer(each, each) for each in (key, other))
    np.fill_diagonal(paired, False)
    expected = (agree[paired].mean() - agree.mean()) / (1 - agree.mean())
    found = agreement(number_column("key", 1.0 * key), number_column("other", 1.0 * other))
    assert found == pytest.approx(expected, abs=0.03)
