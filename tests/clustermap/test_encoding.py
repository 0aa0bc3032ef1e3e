from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmr_desktop.clustermap import encoding
from cmr_desktop.clustermap.encoding import fit_encoder
from cmr_desktop.clustermap.inputs import training_rows
from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.records.coding import number_column
from cmr_desktop.records.dataset import Column, ColumnType, Dataset, Role


def fitted(*columns, scaling="shared", influence=None):
    dataset = Dataset.of(*columns)
    return fit_encoder(dataset, dataset.names, scaling, influence or {}, Progress())


def inputs(encoder, *columns):
    return encoder.bind(Dataset.of(*columns))(slice(None))


def test_text_becomes_character_codes_padded_with_spaces():
    text = Column.of_text("Term", ["ab", "c", ""])
    expected = (np.array([[97, 98], [99, 32], [32, 32]]) - 32) / 94
    np.testing.assert_allclose(inputs(fitted(text), text), expected, atol=1e-6)


def test_a_date_becomes_year_month_and_day_in_a_quarter_band():
    days = np.array(["2015-01-01", "2017-12-31", "2016-02-16"], "datetime64[D]").astype(float)
    dates = replace(number_column("Date", days), type=ColumnType.DATE)
    levels = np.array([[0, 0, 0], [1, 1, 1], [0.5, 1 / 11, 0.5]])
    np.testing.assert_allclose(inputs(fitted(dates), dates), 0.375 + levels / 4, atol=1e-6)


def test_a_missing_number_is_distinct_from_every_recorded_one():
    ages = number_column("Age", np.array([0, 50, 100, np.nan]))
    assert len(np.unique(inputs(fitted(ages), ages), axis=0)) == 4


def test_unseen_values_are_clamped_to_the_fitted_range():
    encoder = fitted(number_column("Age", np.array([10.0, 20])), Column.of_text("T", ["aa", "cb"]))
    later = inputs(
        encoder,
        number_column("Age", np.array([20, 900, np.nan])),
        Column.of_text("T", ["cb", "cb and more", "漢字"]),
    )
    np.testing.assert_array_equal(later[0], later[1])
    assert ((later >= 0) & (later <= 1)).all()


def test_a_column_that_has_gone_is_named():
    encoder = fitted(Column.of_text("Term", ["a", "b"]))
    with pytest.raises(InputError, match="Term"):
        inputs(encoder, Column.of_text("Other", ["a"]))


def test_constant_columns_and_characters_are_dropped():
    encoder = fitted(Column.of_text("Same", ["x", "x"]), Column.of_text("Code", ["H01", "H02"]))
    assert (list(encoder.shares), encoder.width) == (["Code"], 1)


@given(
    st.lists(
        st.text(st.characters(categories=["L", "N", "P", "So"]), min_size=1, max_size=12),
        min_size=2,
        unique=True,
    ),
    st.sampled_from([0, 60, 500]),
    st.sampled_from(["shared", "balanced"]),
)
def test_distinct_texts_stay_distinct_and_bounded_in_any_script_and_length(texts, prefix, scaling):
    column = Column.of_text("Term", ["é" * prefix + text for text in texts], Role.CODE)
    encoder = fitted(column, scaling=scaling)
    matrix = inputs(encoder, column)
    assert len(np.unique(matrix, axis=0)) == len(texts)
    assert encoder.width <= encoding.MOST_CHARACTERS + 4
    assert np.abs(matrix).max() <= (1 if scaling == "shared" else 10 * len(texts) ** 0.5)


def test_influence_is_the_share_of_variance_and_can_be_turned_up():
    rng = np.random.default_rng(0)
    sex = Column.of_text("Sex", rng.choice(["Female", "Male"], 500), Role.SEX)
    term = Column.of_text("Term", rng.choice(["Asthma", "Common cold", "Croup"], 500), Role.TERM)
    usual, raised = (fitted(sex, term, scaling="balanced", influence={"Sex": k}) for k in (1, 256))
    variances = inputs(raised, sex, term).var(axis=0)
    share = variances[: len(raised.columns[0].parts)].sum() / variances.sum()
    assert raised.shares["Sex"] == pytest.approx(share, rel=1e-4)
    assert usual.shares["Sex"] < 0.01 < 0.3 < share


def test_a_column_with_too_many_values_for_a_table_gives_the_same_inputs(monkeypatch):
    column = Column.of_text("Note", [f"note {n}" for n in range(50)])
    encoder = fitted(column)
    expected = inputs(encoder, column)
    monkeypatch.setattr(encoding, "MOST_FITTED_VALUES", 10)
    np.testing.assert_array_equal(inputs(encoder, column), expected)


def test_too_many_inputs_are_refused():
    with pytest.raises(InputError, match="3,000 inputs"):
        fitted(*(Column.of_text(f"Note {n}", ["a" * 64, "b" * 64]) for n in range(50)))


def test_a_sample_keeps_every_rare_group():
    column = Column.of_text("Code", ["common"] * 200_000 + [f"rare{n}" for n in range(100)])
    rows = training_rows(Dataset.of(column), fitted(column), 1000, np.random.default_rng(0))
    assert len(np.unique(column.codes[rows])) == 101
    assert 1000 <= len(rows) <= 1100
