"""From episodes to a model that is read, validated and applied."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.prediction import exhibits, findings
from cmr_desktop.prediction.findings.later import differences, later_verdict
from cmr_desktop.prediction.settings import Model, Outcome, PredictionSettings
from cmr_desktop.prediction.units import naming_the_same
from cmr_desktop.project.project import Project
from cmr_desktop.records.choices import Spells
from cmr_desktop.records.coding import row_values
from cmr_desktop.records.demo_episodes import synthetic_episodes
from cmr_desktop.records.spells.making import DIED, READMISSION
from cmr_desktop.workflows.opening import open_files, revise
from cmr_desktop.workflows.predicting import compare, repeats, validate_by_site
from cmr_desktop.workflows.prediction_scoring import export_risks, risk_records, score
from cmr_desktop.workflows.prediction_uses import open_later, validate
from tests.prediction_data import QUICK, extract_of

QUIET = Progress()
SETTINGS = QUICK.but(
    outcomes=[Outcome(column="Event", positive=("1",))],
    afterwards=(),
    models=[Model.LASSO, Model.SIMPLE_REG],
    important=["Age", "Smoker", "Ward"],
)


def known_risks(rows, seed, shift=0.0, odd_site=0.0, missed=0.0):
    """`missed` is added to the log odds of women, and `odd_site` to those at site C."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Age": rng.integers(20, 95, rows),
            "Sex": rng.choice(["F", "M"], rows),
            "Sodium": rng.normal(139, 4, rows).round(2),
            "Smoker": rng.choice(["No", "Yes"], rows, p=[0.7, 0.3]),
            "Ward": rng.choice(["North", "South", "East"], rows, p=[0.5, 0.3, 0.2]),
            "Hospital": rng.choice(list("ABCDEFGH"), rows),
            "Admission date": np.datetime64("2024-01-01") + rng.integers(360, size=rows),
        }
    )
    log_odds = -2.2 + (frame.Age - 60) / 25 + 0.7 * frame.Smoker.eq("Yes") + shift
    log_odds += 0.35 * ((frame.Sodium - 139) / 4) ** 2 + 0.4 * frame.Ward.eq("South")
    log_odds += odd_site * frame.Hospital.eq("C") + missed * frame.Sex.eq("F")
    days = frame["Admission date"].dt.strftime("%Y-%m-%d")
    return frame.assign(Event=1 * (rng.random(rows) < expit(log_odds)), **{days.name: days})


@pytest.fixture(scope="module")
def frame():
    return known_risks(9000, 0)


@pytest.fixture(scope="module")
def fitted(frame):
    ((run, _, trial),) = repeats(extract_of(frame), SETTINGS, QUIET)
    return run, run.outcomes[0], trial


def rows_of(exhibit):
    table = exhibit.table()
    return pd.DataFrame(
        {f.heading: f.texts() if f.labels is not None else f.values for f in table.fields}
    )


def test_the_printed_equation_gives_every_risk(fitted, frame):
    run, result, trial = fitted
    tested, total = frame[trial.tested], 0
    for term, weight, how in rows_of(exhibits.equation(run, result, Model.LASSO)).to_numpy():
        if held := re.fullmatch(r"(.*), with x held from (\S+) to (\S+)", how):
            x = tested[term.split(",")[0]].clip(float(held[2]), float(held[3]))
            python = held[1].translate(str.maketrans({"−": "-", "²": "**2", "³": "**3"}))
            total += weight * eval(python, {"x": x, "ln": np.log})
        else:
            column, _, level = term.partition(": ")
            total += weight * (tested[column].eq(level) if level else 1)
    risks = trial.outcomes[result.outcome].probabilities[Model.LASSO]
    assert expit(total.to_numpy()) == pytest.approx(risks, abs=1e-5)


def test_odds_ratios_are_scikit_learns_and_an_effect_has_its_planted_shape(fitted, frame):
    run, result, trial = fitted
    own = frame[trial.trained]
    inputs = np.c_[own.Age / 10, own.Smoker.eq("Yes"), own.Ward.eq("South"), own.Ward.eq("East")]
    peer = LogisticRegression(C=np.inf, tol=1e-8).fit(inputs, own.Event)
    found = rows_of(exhibits.odds_ratios(run, result, Model.SIMPLE_REG)).set_index("Comparison")
    named = ["60 against 50", "Yes against No", "South against North", "East against North"]
    # Recalibration shrinks them all a little.
    assert found["Odds ratio"][named].tolist() == pytest.approx(np.exp(peer.coef_[0]), rel=0.02)
    shape = rows_of(exhibits.effects(run, result, Model.LASSO)).query("Variable == 'Sodium'")
    planted = 0.35 * ((shape.Value - 139) / 4) ** 2
    assert np.log(shape["Odds ratio"]).tolist() == pytest.approx(planted.tolist(), abs=0.25)


def test_the_baseline_and_the_subgroups_match_pandas(fitted, frame):
    run, result, trial = fitted
    table = rows_of(exhibits.baseline(run, result)).set_index("Variable")
    age = frame.Age.groupby(frame.Event).agg(["mean", "std"]).loc[[1, 0]].to_numpy().ravel()
    figures = table.loc["Age", ["With mean", "With SD", "Without mean", "Without SD"]]
    assert figures.tolist() == pytest.approx(age)
    assert table["With"]["Smoker: Yes"] == len(frame.query("Event == 1 and Smoker == 'Yes'"))

    risks = trial.outcomes[result.outcome].probabilities[Model.LASSO]
    tested = frame[trial.tested].assign(risk=risks)
    cutoff = tested.risk[tested.Event == 1].quantile(0.3, interpolation="lower")
    women = tested.query("Sex == 'F'").assign(flagged=lambda own: own.risk >= cutoff)
    shown = rows_of(exhibits.subgroup_accuracy(run, result, Model.LASSO)).set_index("Subgroup")
    expected = women.flagged[women.Event == 1].mean(), women.Event[women.flagged].mean()
    assert shown.loc["F", ["Sensitivity", "PPV"]].tolist() == pytest.approx(expected, abs=0.005)
    shown = rows_of(exhibits.subgroups(run, result, Model.LASSO)).set_index("Subgroup")
    ratio = women.Event.sum() / women.risk.sum()
    assert shown["Observed over expected"]["F"] == pytest.approx(ratio)


@pytest.mark.parametrize(
    ("rows", "shift", "words"),
    [(6000, 0, "holds up"), (6000, 0.28, "risks are too low"), (300, 0.28, "not hold up")],
)
def test_a_later_file_with_a_fifth_more_events_never_gets_an_all_clear(fitted, rows, shift, words):
    run = validate(fitted[0], extract_of(known_risks(rows, 1, shift)), QUIET)
    assert words in str(later_verdict(run, run.validation, run.validation.outcomes[0]))


def test_a_subgroup_whose_risks_are_wrong_is_named(fitted):
    def said(missed):
        run = validate(fitted[0], extract_of(known_risks(6000, 2, missed=missed)), QUIET)
        return " ".join(map(str, findings.about_validation(run, run.validation)))

    assert re.findall(r"too \w+ where [^,]*", said(0.8)) == ["too low where ‘Sex’ is F"]
    assert "compared with other" not in said(0)


def test_scoring_needs_no_outcome_and_says_what_differs(fitted):
    def said(later):
        run = score(fitted[0], extract_of(later), None, QUIET)
        assert len(run.scoring.outcomes[0].risks) == len(later)
        return " ".join(map(str, differences(run, run.scoring)))

    later = known_risks(1500, 3).drop(columns="Event")
    assert said(later).startswith("None of the")
    older = said(later.query("Age > 45"))
    assert "in ‘Age’ (mean" in older and "Sodium" not in older


def test_an_odd_site_stands_out_although_the_model_knows_the_sites(fitted):
    extract = extract_of(known_risks(6000, 4, odd_site=1.0))
    run = compare(extract, SETTINGS.but(models=[Model.LASSO], units=["Hospital"]), QUIET)
    (result,) = run.outcomes
    assert "Hospital" in result.scorecards[0].influence
    assert "Above the 99.8% limits: C." in str(
        findings.about_funnel(result.outcome, *result.funnels)
    )
    run = validate_by_site(run, extract, result.outcome, "Hospital", QUIET)
    assert "too low at C." in str(findings.about_sites(run, *run.sites))
    (honest,) = findings.about_funnels(result.outcome, fitted[1].funnels)
    assert "outside the 99.8% limits among 8 units of ‘Hospital’ and 12 months" in str(honest)


def test_a_specialty_is_not_blamed_for_taking_only_emergencies():
    frame = known_risks(5000, 5)
    frame["Specialty"] = frame.Smoker.map({"Yes": "Chest ", "No": "Eye "}) + frame.Ward
    extract = extract_of(frame.assign(Division=frame.Ward))
    columns = map(extract.dataset.__getitem__, ("Specialty", "Smoker", "Division", "Hospital"))
    assert naming_the_same(extract.dataset["Specialty"], [*columns]) == ["Specialty", "Division"]


@pytest.mark.parametrize("worse", [0, 0.7])
def test_a_specialty_that_stands_for_its_patients_is_judged_by_its_own_effect(worse):
    """Surgery has nearly all the planned admissions, and Paediatrics all the children."""
    rng, rows = np.random.default_rng(3), 20_000
    age, is_planned = rng.integers(0, 90, rows), rng.random(rows) < 0.3
    others = rng.choice(["Bone", "Brain", "Chest", "Gut", "Heart", "Kidney", "Skin"], rows)
    is_surgical = is_planned ^ (rng.random(rows) < 0.02)
    specialty = np.where(age < 16, "Paediatrics", np.where(is_surgical, "Surgery", others))
    log_odds = -1.6 - 0.8 * is_planned + 0.6 * (age < 16) + 0.01 * (age - 50)
    events = rng.random(rows) < expit(log_odds + worse * (specialty == "Heart"))
    columns = {"Age": age, "Planned": 1 * is_planned, "Specialty": specialty, "Event": 1 * events}
    settings = SETTINGS.but(models=[Model.LASSO], important=())
    (found,) = compare(extract_of(pd.DataFrame(columns)), settings, QUIET).outcomes[0].funnels
    truth = pd.Series(expit(log_odds)).groupby(specialty).sum().to_numpy()
    assert worse or found.expected == pytest.approx(truth, rel=0.1)
    assert np.array(found.units)[abs(found.scores) > 3.09].tolist() == ["Heart"] * bool(worse)


def test_testing_starts_on_the_chosen_date(frame):
    extract, by_date = extract_of(frame[:2000]), SETTINGS.but(split_date="Admission date")
    ((_, _, trial),) = repeats(extract, by_date.but(test_from="2024-07-01"), QUIET)
    assert trial.tested.tolist() == (frame["Admission date"][:2000] >= "2024-07-01").tolist()
    with pytest.raises(InputError, match="runs from 2024-01-01 to 2024-12-25"):
        compare(extract, by_date.but(test_from="2025-07-01"), QUIET)


def test_an_overlapping_file_of_episodes_tests_no_spell_that_was_trained_on(tmp_path):
    episodes = synthetic_episodes(2500).to_pandas().astype(str)
    days = episodes.ADMIDATE.sort_values().to_numpy()
    start, end = days[len(days) // 3], days[len(days) * 2 // 3]
    episodes[end > episodes.ADMIDATE].to_csv(tmp_path / "first.csv", index=False)
    episodes[start <= episodes.ADMIDATE].to_csv(tmp_path / "later.csv", index=False)
    extract = open_files([tmp_path / "first.csv"])
    extract = revise(extract, extract.choices.but(spells=Spells()))
    outcome = Outcome(column=READMISSION, positive=("1",))
    settings = PredictionSettings(outcomes=(outcome,), repeats=1, models=(Model.LASSO,))
    ((run, cohort, trial),) = repeats(extract, settings, QUIET)
    trained = episodes[end > episodes.ADMIDATE].iloc[cohort.dataset.source_rows[trial.trained] - 1]
    # Without the project, earlier emergencies are counted afresh and so differ.
    for project in (None, Project(extract)):
        later = open_later(run, [tmp_path / "later.csv"], QUIET, project)
        assert validate(run, later, QUIET).validation.repeated == (start <= trained.ADMIDATE).sum()

    later = open_later(run, [tmp_path / "later.csv"], QUIET, to_score=True)
    run, died = score(run, later, None, QUIET), row_values(later.dataset[DIED]) == 1
    assert died.any() and risk_records(run)["risk"].is_null().to_pylist() == died.tolist()
    said = " ".join(map(str, findings.about_scoring(run, run.scoring)))
    assert f"death ({died.sum()}) have no risk" in said and "ignore their risks" not in said

    written = pd.read_csv(export_risks(run, later, tmp_path / "risks.csv", QUIET), skiprows=1)
    assert list(written) == ["row", "risk", "PROVSPNOPS", "PROCODE", "ADMIDATE"]
    sent = pd.read_csv(tmp_path / "later.csv").iloc[written.row - 1]
    assert written.PROVSPNOPS.tolist() == sent.PROVSPNOPS.tolist()
    by_site = exhibits.expected(run.scoring, *run.scoring.outcomes).table()
    sums = written.groupby("PROCODE").risk.sum().to_numpy()
    assert by_site["Forecast"].values == pytest.approx(sums, abs=0.001)
    assert by_site["Expected"].values.sum() == pytest.approx(sums.sum(), abs=0.01)
    sizes = abs(exhibits.odds_ratios(run, *run.outcomes, Model.LASSO).table()["Log odds"].values)
    assert len(sizes) > 3 and (np.diff(sizes.round(2)) <= 0).all()


def test_day_numbers_do_not_give_a_death_away(shared_data):
    extract = open_files([shared_data / "leaks" / "follow-up-days.csv"])
    outcomes = [Outcome(column="died", positive=("1",))]
    run = compare(extract, QUICK.but(outcomes=outcomes, afterwards=()), QUIET)
    assert max(each["auc"].estimate.value for each in run.outcomes[0].summaries.values()) < 0.78
    assert "day numbers" in " ".join(map(str, findings.findings(run)))
