"""Outbreaks and faults planted in a network's records."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cmr_desktop.checks.result import Kind
from cmr_desktop.core.progress import Progress
from cmr_desktop.surveillance import exhibits
from cmr_desktop.surveillance.calendar import bank_holidays, monday_of
from cmr_desktop.surveillance.estimation import SIMILAR
from cmr_desktop.surveillance.faults import recoding
from cmr_desktop.surveillance.findings import Growth, disease_findings, people_of, told
from cmr_desktop.surveillance.settings import Condition, WeeklySettings
from cmr_desktop.surveillance.signals import Level
from cmr_desktop.workflows import checking, weekly
from cmr_desktop.workflows.seasons import usual_conditions
from tests.sentinel_data import (
    CODES,
    counted,
    extra,
    late_uploads,
    network,
    source_of,
    week_of,
)
from tests.weekly_data import added

NOW = 22  # an ordinary week, which is the last of `usual`
SOURCE = ["Practice ID", "Region", "Clinical System"]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="module")
def usual():
    return network(np.random.default_rng(0), NOW + 1, seasons=0)


def alerts_of(project):
    update = project.weekly
    return [str(told(update, each)) for each in update.disease if each.level is Level.ALERT]


def test_at_most_5_weeks_in_100_have_a_false_alert(rng):
    update = counted(network(rng, 160, scale=0.5, spread=0.1), 100).weekly
    assert len({each.week for each in update.disease if each.level is Level.ALERT}) <= 5


def test_a_cluster_is_told_with_its_week_people_and_practices(usual, rng):
    (alert,) = alerts_of(counted(pd.concat([usual, extra(rng, "H27z.", NOW, 15, 1, 0)])))
    assert alert.startswith("Influenza (H27z.) has grown for ages 5 to 14 in North: ")
    assert "7 Jun 2021 (2021-W23)" in alert and "of 6 practices" in alert
    assert "could have been missed" in alert


def at_one_practice(usual, records):
    return records.assign(**usual.query("Region == 'North'").iloc[0][SOURCE])


def people_alerted(*parts):
    update = counted(pd.concat(parts)).weekly
    found = (each for each in disease_findings(update) if isinstance(each, Growth))
    return {people_of(each.signal, update.cases) for each in found}


@pytest.mark.parametrize(
    ("cases", "band", "people"),
    [(25, 4, "ages 65 and over"), (60, 4, "ages 65 and over"), (25, 1, "ages 5 to 14")],
)
def test_separate_outbreaks_of_one_condition_have_an_alert_each(usual, rng, cases, band, people):
    home = at_one_practice(usual, extra(rng, "H27z.", NOW, 60, 4, 0))
    found = people_alerted(usual, home, extra(rng, "H27z.", NOW, cases, band, 2))
    assert found == {"ages 65 and over in North", f"{people} in London"}


def test_one_practice_s_outbreak_and_a_rise_among_everyone_are_both_told(usual, rng):
    home = at_one_practice(usual, extra(rng, "H27z.", NOW, 60, 4, 0))
    for cases in (45, 120):
        found = people_alerted(usual, home, extra(rng, "H27z.", NOW, cases))
        assert found == {"ages 65 and over in North", ""}


@pytest.mark.parametrize(
    "parts",
    [
        [(300, None, None)],
        [(100, None, 1)],
        [(100, 1, None)],
        [(40, 0, 1), (90, 1, 1), (60, 2, 1)],
        [(40 * (region + 1), None, region) for region in range(4)],
        [(100, 1, None), (100, None, None)],
    ],
)
def test_one_outbreak_has_one_alert_however_uneven(usual, rng, parts):
    assert len(people_alerted(usual, *(extra(rng, "H27z.", NOW, *it) for it in parts))) == 1


def test_dismissing_one_outbreak_leaves_the_other(usual, rng):
    both = (extra(rng, "H27z.", NOW, 30, 4, region) for region in (0, 2))
    project = counted(pd.concat([usual, *both]))
    first, second = project.weekly.disease
    for signal, change in ((first, {"is_dismissed": True}), (second, {"text": "A care home"})):
        note = replace(project.weekly.note_on(signal), **change)
        project = weekly.annotate(note, "Note").apply(project)
    assert project.weekly.disease == [second] and not project.weekly.note_on(first).text


def test_a_steady_rise_does_not_hide_itself(usual, rng):
    rise = (extra(rng, "A521.", NOW - 7 + at, round(21 * (at + 1))) for at in range(8))
    update = counted(pd.concat([usual, *rise]), 8).weekly
    assert len({each.week for each in update.disease if each.level is Level.ALERT}) >= 7


def test_a_week_is_judged_only_by_what_came_before_it(usual, rng):
    later = pd.concat([usual, extra(rng, "H27z.", NOW, 300), extra(rng, "K190.", NOW, 5)])
    first, second = (counted(each, 4).weekly.trends.watch.series for each in (usual, later))
    means = (each.limits.expected.mean[each.is_whole, -4:-1] for each in (first, second))
    np.testing.assert_allclose(*(np.sort(each, axis=0) for each in means), rtol=0.01)


def bulk_import(usual, rng):
    records = extra(rng, "H33..", NOW, 300)
    return pd.concat([usual, records.assign(**usual.iloc[0][SOURCE])])


def change_of_code(usual, _):
    is_new = (week_of(usual) == NOW) & (usual["Clinical System"] == "Vision")
    return usual.assign(
        **{"Read Code": usual["Read Code"].mask(is_new & (usual["Read Code"] == "H05z."), "Xa1sb")}
    )


def small_change_of_code(usual, _):
    is_new = (week_of(usual) == NOW) & usual["Practice ID"].isin(["P004", "P009"])
    codes = usual["Read Code"].mask(is_new & (usual["Read Code"] == "K190."), "XE0e0")
    return usual.assign(**{"Read Code": codes})


def blank_types(usual, _):
    is_new = (week_of(usual) == NOW) & (usual["Clinical System"] != "Vision")
    return usual.assign(Episode=usual["Episode"].mask(is_new, ""))


def ages_of_zero(usual, _):
    is_new = (week_of(usual) == NOW) & usual["Practice ID"].isin(["P003", "P019"])
    return usual.assign(Age=usual["Age"].mask(is_new, 0))


def all_called_new(usual, _):
    is_new = (week_of(usual) == NOW) & (usual["Clinical System"] != "Vision")
    return usual.assign(Episode=usual["Episode"].mask(is_new & (usual["Episode"] != ""), "New"))


@pytest.mark.parametrize(
    "fault",
    [bulk_import, change_of_code, small_change_of_code, blank_types, ages_of_zero, all_called_new],
)
def test_a_fault_is_not_disease_and_hides_none(usual, rng, fault):
    (alert,) = alerts_of(
        counted(pd.concat([fault(usual, rng), extra(rng, "H27z.", NOW, 18, 1, 1)]))
    )
    assert alert.startswith("Influenza (H27z.) has grown for ages 5 to 14 in Midlands")


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("Episode", lambda types: types.replace({"New": "New episode"})),
        ("Episode", lambda types: types.replace({"New": "First", "Review": "Ongoing"})),
        ("Episode", lambda types: types.replace({"Review": "New"})),
        ("Age", lambda ages: ages // 5 * 5),
        ("Read Code", lambda codes: "X" + codes.str[:4]),
    ],
)
def test_a_fault_that_made_few_of_its_cases_does_not_explain_an_outbreak(
    usual, rng, column, change
):
    records = pd.concat([usual, extra(rng, "H27z.", NOW, 40, 1, 1, 8)], ignore_index=True)
    is_changed = (week_of(records) == NOW) & (records["Clinical System"] != "Vision")
    records[column] = records[column].mask(is_changed, change(records[column]))
    project = counted(records)
    assert checking.review(project.extract, Progress()).open
    (alert,) = alerts_of(project)
    assert alert.startswith("Influenza") and "for ages 5 to 14 in Midlands" in alert


def test_a_bulk_import_is_not_told_again_the_week_after(usual, rng):
    after = network(rng, 1, NOW + 1, seasons=0), extra(rng, "H33..", NOW + 1, 18)
    assert not counted(pd.concat([bulk_import(usual, rng), *after])).weekly.trends.watch.latest


def test_a_change_of_code_in_a_handful_of_records_is_not_disease():
    records = network(np.random.default_rng(36), NOW + 1, seasons=0)
    is_new = (week_of(records) >= NOW - 1) & records["Practice ID"].isin(["P008", "P021"])
    codes = records["Read Code"].mask(is_new & (records["Read Code"] == "K190."), "XE0e0")
    update = counted(records.assign(**{"Read Code": codes})).weekly
    names = update.cases.conditions.names
    (signal,) = (s for s in update.trends.watch.latest if "XE0e0" in names[s.condition])
    assert signal.cause.what == "Change of code"


def test_a_new_disease_is_not_put_down_to_another_that_has_ended(usual):
    has_ended = (week_of(usual) == NOW) & (usual["Read Code"] == "A521.")
    new = usual[has_ended].assign(**{"Read Code": "A33.."})
    for term, is_recoded in (("Whooping cough", False), ("Chickenpox NOS", True)):
        records = pd.concat([usual[~has_ended], new.assign(**{"Read Term": term})])
        cases = counted(records).weekly.cases
        condition = cases.conditions.names.index(f"{term} (A33..)")
        assert bool(recoding(cases, condition, np.arange(len(records)), NOW, ())) == is_recoded


def test_the_sentinel_faults_are_not_disease_with_a_shorter_history(shared_data):
    files = (shared_data / "sentinel" / f"{name}.csv.gz" for name in ("history", "week-48-faults"))
    history, week = (
        pd.read_csv(each, dtype=str, parse_dates=["Event Date"], dayfirst=True).fillna("")
        for each in files
    )
    is_kept = history["Event Date"].between("2024-12-02", week["Event Date"].min(), "left")
    (alert,) = alerts_of(counted(pd.concat([history[is_kept], week])))
    assert alert.startswith("Influenza-like illness") and "ages 5 to 14 in North" in alert


def test_a_note_and_a_dismissal_last_through_the_next_upload(usual, rng):
    project = counted(pd.concat([usual, extra(rng, "H27z.", NOW, 20, 1, 0)]))
    signal = project.weekly.disease[0]
    note = replace(project.weekly.note_on(signal), text="A school", is_dismissed=True)
    project = weekly.annotate(note, "Dismiss").apply(project)
    assert "but for what has been dismissed" in str(disease_findings(project.weekly)[0])
    update = added(project, source_of(network(rng, 1, NOW + 1, seasons=0), "next")).weekly
    table = exhibits.alerts(update).table()
    assert ("Dismissed", "A school") in zip(
        table["Alert"].texts(), table["Note"].texts(), strict=True
    )
    assert monday_of(signal.week) == note.monday


def test_the_28_day_rule_is_used_only_where_it_is_accurate(usual):
    """Asthma reviews come months apart, and each urinary infection's follow-up within days."""
    first = usual[usual["Read Code"] == "K190."].assign(Episode="New")
    again = first.assign(
        Episode="Review", **{"Event Date": first["Event Date"] + pd.Timedelta(days=7)}
    )
    records = pd.concat([usual[usual["Read Code"] == "H33.."], first, again], ignore_index=True)
    is_hidden = (records["Clinical System"] == "Vision") & (week_of(records) > 8)
    cases = (
        update := counted(records.assign(Episode=records["Episode"].mask(is_hidden, ""))).weekly
    ).cases
    accuracy = update.trends.accuracy
    for code, is_similar in (("H33..", True), ("K190.", False)):
        own = cases.code.labels.index(code).as_py()
        assert (accuracy.chosen[accuracy.kinds[own]] == SIMILAR) == is_similar
        rows = (is_hidden & (records["Read Code"] == code)).to_numpy()
        types = records["Episode"][rows]
        assert cases.episodes[rows].mean() == pytest.approx(
            (types[types != ""] == "New").mean(), abs=0.05
        )


def test_late_records_are_estimated_and_their_weeks_marked(rng):
    true, raw, estimate, low, high = np.array(list(late_uploads(rng, 12, 6))).T
    assert np.abs(estimate - true).mean() < np.abs(raw - true).mean() / 2
    assert ((low <= true) & (true <= high)).mean() >= 0.85


def test_no_week_is_provisional_where_nothing_comes_late(usual, rng):
    project = added(counted(usual), source_of(network(rng, 1, NOW + 1, seasons=0), "next"))
    assert not project.weekly.provisional.any()
    assert len(project.weekly.trends.watch.weeks) == 1  # though the last upload ended on a Friday


@pytest.mark.parametrize(
    ("day", "nations"),
    [
        ("2024-01-02", ["Scotland"]),
        ("2024-04-01", ["England", "Wales", "Northern Ireland"]),
        ("2024-07-12", ["Northern Ireland"]),
        ("2024-08-05", ["Scotland"]),
        ("2024-08-26", ["England", "Wales", "Northern Ireland"]),
    ],
)
def test_each_nation_has_its_own_bank_holidays(day, nations):
    days, every = (
        np.array([day], "datetime64[D]").astype(int),
        ["England", "Wales", "Scotland", "Northern Ireland"],
    )
    assert [each for each in every if bank_holidays(days, each).all()] == nations


def test_codes_in_none_of_the_user_s_conditions_are_still_pooled(usual, rng):
    records = pd.concat([usual, extra(rng, "K190.", NOW, 45, 4, 2)], ignore_index=True)
    spelt = records["Clinical System"].map({"SystmOne": "XE0e0", "Vision": "K190z"}).fillna("K190.")
    records["Read Code"] = records["Read Code"].mask(records["Read Code"] == "K190.", spelt)
    bare = counted(records)
    own = Condition(name="Flu", read=("H27",)), Condition(name="Wheeze", read=("H33",))
    project = weekly.count(bare, Progress(), WeeklySettings(conditions=own))
    (signal,), (alone,) = project.weekly.disease, bare.weekly.disease
    names = project.weekly.cases.conditions.names
    assert names[:2] == ["Flu", "Wheeze"] and usual_conditions(project.weekly) == [0, 1]
    assert all(code in names[signal.condition] for code in ("K190.", "K190z", "XE0e0"))
    assert (signal.observed, signal.practices) == (alone.observed, 6)


def under_one_practice(records, others):
    is_moved = (week_of(records) == NOW) & records["Practice ID"].isin(others)
    return records.assign(**{"Practice ID": records["Practice ID"].mask(is_moved, "P000")})


@pytest.mark.parametrize("others", [[], ["P012"], ["P004", "P012"]])
def test_a_surplus_explains_only_its_share_of_a_rise(usual, rng, others):
    swollen = under_one_practice(usual, others)
    if not others:  # no practice has lost them
        more = network(rng, 1, NOW, seasons=0).query("`Practice ID` == 'P012'")
        swollen = pd.concat([usual, under_one_practice(more, ["P012"])])
    project = counted(swollen)
    assert not alerts_of(project)
    faults = checking.review(project.extract, Progress()).open
    assert any(each.fault.lead.kind is Kind.EXCESS for each in faults)
    home = extra(rng, "H27z.", NOW, 40, 4, 0).assign(
        **{"Practice ID": "P000", "Clinical System": "EMIS Web"}
    )
    (alert,) = alerts_of(counted(pd.concat([swollen, home])))
    assert alert.startswith("Influenza (H27z.) has grown for ages 65 and over in North")


@pytest.mark.parametrize("codes", [["H33.."], ["H33..", "K190."], [*CODES]])
def test_an_import_explains_its_rises_whatever_its_conditions(usual, rng, codes):
    records = pd.concat(extra(rng, code, NOW, 360 // len(codes)) for code in codes)
    update = counted(pd.concat([usual, records.assign(**usual.iloc[0][SOURCE])])).weekly
    assert update.trends.watch.latest and not update.disease


def test_doubled_records_explain_their_rises(usual, rng):
    again = network(rng, 1, NOW, seasons=0).query("`Clinical System` == 'Vision'")
    copies = usual[(week_of(usual) == NOW) & (usual["Clinical System"] == "Vision")]
    for more in (again, copies):
        update = counted(pd.concat([usual, more])).weekly
        assert update.trends.watch.latest and not update.disease


@pytest.mark.parametrize("resent", [["P004"], [f"P{at:03}" for at in range(12)]])
def test_records_that_replace_retired_ones_are_not_late(usual, rng, resent):
    week = week_of(usual)
    arrives = week + (rng.random(len(usual)) < 0.1)
    project = counted(usual[arrives < NOW - 1])
    project = added(project, source_of(usual[(arrives < NOW) & (week >= NOW - 4)], "before"))
    last = usual[(arrives <= NOW) & (week >= NOW - 3)]
    anew = last.copy()
    is_resent = anew["Practice ID"].isin(resent)
    anew.loc[is_resent, "Patient ID"] += 50_000
    anew.loc[is_resent, "Read Code"] = "X" + anew["Read Code"].str[:4]
    plain, replaced = (
        added(project, source_of(each, "last"), overlap="replace").weekly for each in (last, anew)
    )
    assert replaced.uploads[-1].account.retired > 100
    assert replaced.provisional.tolist() == plain.provisional.tolist()
    to_come = (each.trends.lateness.to_come[-1] for each in (replaced, plain))
    np.testing.assert_allclose(*to_come, atol=0.01)
