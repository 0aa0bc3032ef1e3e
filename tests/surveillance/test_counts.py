"""Weekly counts, estimates and rankings, against tiny tables and pandas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

from cmr_desktop.records.clinical_codes import is_snomed
from cmr_desktop.records.coding import number_column, row_values, with_values
from cmr_desktop.records.dataset import CodeSystem, Column, ColumnType, Dataset, Role
from cmr_desktop.records.periods import covered_days
from cmr_desktop.surveillance import exhibits, recording
from cmr_desktop.surveillance.condition_lists import starter_conditions
from cmr_desktop.surveillance.conditions import matching_codes
from cmr_desktop.surveillance.estimation import SIMILAR, look_back
from cmr_desktop.surveillance.incidence import Breakdown, incidence
from cmr_desktop.surveillance.settings import Condition
from tests.map_data import as_frame, frame_of
from tests.weekly_data import DATE, MONDAY, stream, update_of, upload

START = int(np.datetime64("2015-12-14").astype(int))


def table(*rows, first=Role.PRACTICE):
    """Rows of (practice, day, code)."""
    practices, days, codes = zip(*rows, strict=True)
    numbers = number_column("Date", np.array(days, float), Role.DATE)
    dates = with_values(numbers, numbers.values, ColumnType.DATE)
    return Dataset.of(
        Column.of_text("P", practices, first), dates, Column.of_text("C", codes, Role.CODE)
    )


def test_the_28_day_rule():
    visits = table(
        ("p", 5, "a"), ("p", 33, "a"), ("p", 62, "a"), ("p", 62, "a"), ("p", 63, "b"),
        ("q", 64, "a"), ("", 64, "a"), ("q", 110, "a"), first=Role.PATIENT,
    )  # fmt: skip
    days = np.r_[0:70, 100:120]
    words = np.array(["incident", "not", "unknown"])[
        look_back(visits, np.arange(8), days, np.arange(3))
    ]
    assert " ".join(words) == "unknown not incident incident incident incident unknown unknown"
    assert (
        look_back(visits, np.arange(8), days, np.array([0, 1, 1]))[4] == 1
    )  # a and b are one condition


def test_a_condition_spans_terminologies_without_confusing_them():
    asthma = Condition(name="Asthma", read=("H33",), snomed=("195967001",), icd=("J45",))
    labels = pa.array(["", "H33z.", "195967001", "J45..", "h33..", "J45.9"])
    assert matching_codes(asthma, labels, CodeSystem.READ).tolist() == [0, 1, 1, 0, 0, 0]
    assert matching_codes(asthma, pa.array(["H33.0", "j459"]), CodeSystem.ICD).tolist() == [0, 1]
    assert all(is_snomed(code) for starter in starter_conditions() for code in starter.snomed)


@pytest.fixture(scope="module")
def records():
    """Five weeks across a New Year that has a week 53, ending on a Wednesday."""
    return upload(stream(np.random.default_rng(0), 5, START), last=START + 30)


@pytest.fixture(scope="module")
def frame(records):
    frame = frame_of(update_of(records).records)
    iso = pd.to_datetime(frame["Event Date"]).dt.isocalendar()
    bands = ["0 to 4", "5 to 14", "15 to 44", "45 to 64", "65 and over"]
    return frame.assign(
        Week=iso.year.astype(str) + "-W" + iso.week.astype(str).str.zfill(2),
        band=pd.cut(frame.Age.astype(int), [-1, 4, 14, 44, 64, 120], labels=bands),
        incident=frame.Episode.isin(["F", "N"]),
        missing=frame.Episode == "",
    )


def test_incidence_by_iso_week_and_age_band(records, frame):
    update = update_of(records, conditions=starter_conditions())
    found = as_frame(incidence(update, 2, Breakdown.AGE).table())
    chest = frame[frame["Read Code"].str.match("H0[67]")].groupby(["Week", "band"], observed=False)
    assert found["Incident"].tolist() == chest.incident.sum().tolist()
    assert found["No type"].tolist() == chest.missing.sum().tolist()
    assert (found["Incident"] <= found["Estimate"]).all()
    assert (found["Estimate"] <= found["At most"]).all()
    assert found.groupby("Week").Note.first().to_dict() == {
        "2015-W51": "",
        "2015-W52": "Bank holiday",
        "2015-W53": "Bank holiday",
        "2016-W01": "",
        "2016-W02": "Part week (3 of 7 days)",
    }


def test_counts_by_region(records, frame):
    north = frame["Practice ID"] < "500"
    region = Column.of_text("Area", np.where(north, "North", "South"))
    dataset = stream(np.random.default_rng(0), 5, START)
    dataset = dataset.take(np.flatnonzero(row_values(dataset[DATE]) <= START + 30))
    update = update_of(upload(replace(dataset, columns=(*dataset.columns, region))), region="Area")
    found = as_frame(incidence(update, None, Breakdown.REGION).table())
    found = found.groupby("Region").Incident.sum()
    assert found.to_dict() == {
        "North": frame.incident[north].sum(),
        "South": frame.incident[~north].sum(),
    }


def test_estimates_are_tested_on_hidden_practices_and_change_no_record(records, frame):
    update = update_of(records)
    overall = as_frame(exhibits.accuracy(update).table()).sum(numeric_only=True)
    typed = frame[~frame.missing]
    assert (overall["Records tested"], overall["Recorded incident"]) == (
        len(typed),
        typed.incident.sum(),
    )
    assert overall["Estimated incident"] == pytest.approx(typed.incident.sum(), rel=0.02)
    listed = as_frame(exhibits.records_table(update))
    assert listed.Episode.tolist() == frame.Episode.tolist()
    assert listed["Chance incident"].notna().tolist() == frame.missing.tolist()
    is_common = frame["Read Code"].eq("H06z0") & frame.band.eq("45 to 64")
    expected = frame.incident[is_common & ~frame.missing].mean()
    assert listed["Chance incident"][is_common.to_numpy()].astype(float).mean() == pytest.approx(
        expected, abs=0.02
    )


def test_held_out_estimates_agree_with_pandas(records, frame):
    update, typed = update_of(records), frame[~frame.missing]
    kinds = dict(
        zip(update.cases.code.labels.to_pylist(), update.cases.conditions.kinds(), strict=True)
    )
    typed = typed.assign(kind=[kinds[code] for code in typed["Read Code"]])
    practice = update.cases.practice
    order = practice.named(np.unique(practice.codes))
    fold, chances = typed["Practice ID"].map(order.index) % 5, []
    for hidden in (fold == each for each in range(5)):
        seen = typed.assign(yes=typed.incident & ~hidden, n=~hidden)
        chance = (seen.yes.sum() + 0.5) / (seen.n.sum() + 1)
        kind, code, band = (
            seen.groupby(keys, observed=True)[["yes", "n"]].transform("sum")
            for keys in (["kind"], ["Read Code"], ["Read Code", "band"])
        )
        for sums in (kind - code, code, band):
            chance = (sums.yes + 10 * chance) / (sums.n + 10)
        chances.append(chance[hidden])
    chance, found = pd.concat(chances)[typed.index], update.trends.accuracy
    assert found.estimated[SIMILAR].sum() == pytest.approx(chance.sum())
    assert found.error[SIMILAR].sum() == pytest.approx(((chance - typed.incident) ** 2).sum())


def test_practices_are_ranked_with_binomial_limits(records, frame):
    update = update_of(records)
    found, groups = (
        as_frame(recording.funnel(update, "Practice").table()).set_index("Practice"),
        frame.groupby("Practice ID"),
    )
    np.testing.assert_allclose(found["Missing share"], groups.missing.mean()[found.index])
    for heading, chance in (("Lower 99.8%", 0.001), ("Upper 99.8%", 0.999)):
        limit = stats.binom.ppf(chance, found.Records, frame.missing.mean())
        assert np.abs(found[heading] * found.Records - limit).max() <= 1
    ranking = as_frame(recording.ranking(update, "Practice").table())
    worst = ranking.head((ranking["Above the limit"] == "Yes").sum())
    assert len(worst) > 20 and set(worst["Above the limit"]) == {"Yes"}
    assert worst.System.str.startswith("INPS").all()


def test_a_stray_date_does_not_stretch_the_weeks():
    days = [MONDAY - 9000, *(MONDAY + np.arange(2000) % 14), MONDAY + 4000]
    assert covered_days(table(*(("A", d, "x") for d in days))["Date"]).tolist() == list(
        range(MONDAY, MONDAY + 14)
    )


def test_adding_last_year_does_not_make_the_history_too_short(records):
    last_year = upload(stream(np.random.default_rng(1), 3, START - 364))
    assert update_of(last_year, records).trends.watch.examined
