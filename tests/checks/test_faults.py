"""Silent on honest differences, and right about what is planted."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

from cmr_desktop.checks import offers
from cmr_desktop.checks.checking import check
from cmr_desktop.checks.findings import sentence
from cmr_desktop.checks.grid import Grid
from cmr_desktop.checks.relations import kind_of
from cmr_desktop.checks.result import Kind
from cmr_desktop.core.progress import Progress
from cmr_desktop.project.project import Project
from cmr_desktop.records.extract import build_extract
from cmr_desktop.records.meaning.dates import as_days
from cmr_desktop.workflows import weekly
from cmr_desktop.workflows.checking import checked
from cmr_desktop.workflows.opening import open_files
from tests.held_out_faults import HELD_OUT, with_held_out_columns
from tests.map_data import extract_of
from tests.network_data import KINDS, START, checked_frame, network, plant, with_results
from tests.unforeseen_faults import UNFORESEEN, with_more_columns


@cache
def honest(seed=0, outbreaks=2):
    return network(np.random.default_rng(seed), 24, 52, 50, outbreaks=outbreaks)


def weeks_of(frame):
    return (frame.Date - START).dt.days // 7


@pytest.mark.parametrize("seed", range(4))
def test_seasons_outbreaks_and_honest_differences_are_no_faults(seed):
    assert not checked_frame(honest(seed, outbreaks=4)).faults


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_is_found_once_at_its_source_and_weeks(kind):
    frame, (planted,) = plant(honest(), [kind], np.random.default_rng(1))
    (fault,) = checked_frame(frame).faults
    assert planted.is_found_in(fault)


@pytest.mark.parametrize("column", ["Clinical System", "Region", None])
def test_a_fault_belongs_to_the_widest_group_that_shares_it(column):
    frame = honest().copy()
    who = frame[column] == frame[column].mode()[0] if column else True
    frame.loc[who & (weeks_of(frame) >= 30) & (frame.index % 2 == 0), "Episode"] = ""
    (fault,) = checked_frame(frame).faults
    assert (fault.source and fault.source.name, fault.run) == (column, (30, 52))


def test_a_check_of_some_columns_finds_their_faults_and_those_of_whole_records():
    frame, planted = plant(honest(), ["blank", "doubled", "units"], np.random.default_rng(1))
    whole = checked_frame(frame)
    blank, doubled, _ = (next(filter(each.is_found_in, whole.faults)) for each in planted)
    part = check(whole.records, Progress(), only=blank.columns)
    assert {(f.codes, f.run) for f in part.faults} == {(f.codes, f.run) for f in (blank, doubled)}


@pytest.mark.parametrize("seed", range(3))
def test_a_seasonal_code_that_is_switched_in_summer_is_found_from_then(seed):
    frame = network(np.random.default_rng(seed), 24, 110, 60, own_codes=True, outbreaks=0)
    frame.loc[(frame["Read Code"] == "H01..") & (weeks_of(frame) >= 80), "Read Code"] = "H99.."
    (fault,) = checked_frame(frame).faults
    assert (fault.lead.replaced, fault.lead.replacing) == (("H01..",), ("H99..",))
    assert fault.sources == ["Alpha"] and fault.run == (80, 110)


def test_a_code_that_a_spreadsheet_rounded_is_no_part_of_a_later_switch_and_nobodys_fault():
    frame = network(np.random.default_rng(0), 24, 52, 100, own_codes=True, outbreaks=0)
    for old, new, week in (("H04..", "1.24075E+15", 50), ("H07..", "H99..", 51)):
        frame.loc[(frame["Read Code"] == old) & (weeks_of(frame) >= week), "Read Code"] = new
    found = {f.lead.replacing: f for f in checked_frame(frame).faults}
    assert found["H99..",].lead.replaced == ("H07..",) and not found["H99..",].is_spreadsheets
    assert found["1.24075E+15",].is_spreadsheets


def test_with_two_sources_the_one_that_changed_is_at_fault():
    frame = honest().drop(columns=["Practice", "Region"])
    frame = frame[frame["Clinical System"] != "Gamma"].copy()
    frame.loc[(frame["Clinical System"] == "Beta") & (weeks_of(frame) >= 20), "Sex"] = "U"
    (fault,) = checked_frame(frame).faults
    assert (fault.sources, fault.run) == (["Beta"], (20, 52))


def test_it_works_without_sources_and_without_dates():
    frame = honest().copy()
    frame.loc[weeks_of(frame).between(10, 19), "Age"] = 0
    (fault,) = checked_frame(frame.drop(columns=["Practice", "Clinical System", "Region"])).faults
    assert (fault.source, fault.run, fault.lead.trait.text) == (None, (10, 20), "0")
    frame, (planted,) = plant(honest(), ["always"], np.random.default_rng(0))
    (fault,) = checked_frame(frame.drop(columns="Date")).faults
    assert planted.is_found_in(fault)


@pytest.mark.parametrize("seed", range(12))
def test_any_small_or_ragged_table_can_be_checked(seed):
    rng = np.random.default_rng(seed)
    frame, _ = plant(honest(), rng.choice(list(KINDS), 3), rng)
    columns = [name for name in frame if rng.random() < 0.7] or ["Age"]
    frame = frame[columns].sample(rng.choice([2, 30, 500, 5000]), random_state=rng)
    result = checked_frame(frame.mask(rng.random(frame.shape) < rng.choice([0, 0.3])))
    assert all(fault.records > 0 for fault in result.faults)
    assert len(result.fault_of) == len(result.records)


def test_each_fault_of_the_shared_network_is_found_once(shared_data):
    result = check(open_files([shared_data / "network" / "records.csv.gz"]).dataset, Progress())
    found = {(f.source.name, *sorted(f.sources)): result.days(f) for f in result.faults}
    planted = json.loads((shared_data / "network" / "faults.json").read_text())
    assert len(result.faults) == len(planted)
    for each in planted:
        days = [as_days(pd.Timestamp(each[end]).date()) for end in ("from", "to")]
        # Dates that were moved to the first of a month start at that first.
        slack = 14 if each["kind"] == "heaped" else 0
        assert found[each["column"], *sorted(each["values"])] == pytest.approx(days, abs=slack)


def test_each_fault_of_the_shared_sentinel_is_found_once_and_its_outbreak_is_none(shared_data):
    project = Project(open_files([shared_data / "sentinel" / "history.csv.gz"]))

    def faults(upload=None):
        files = [shared_data / "sentinel" / f"{upload}.csv.gz"]
        extract = (weekly.add_upload(project, files, Progress()) if upload else project).extract
        found = checked(extract, Progress()).faults
        return sorted((f.sources[0].split()[0], f.lead.kind.name) for f in found if f.run)

    history = [
        ("G81004", Kind.DOUBLED), ("G81007", Kind.SILENT), ("G81013", Kind.EXCESS),
        ("G81016", Kind.TRAIT), ("INPS", Kind.SWITCH), ("Microtest", Kind.TRAIT),
    ]  # fmt: skip
    new = [
        ("G81010", Kind.SILENT), ("G81008", Kind.THIN), ("G81020", Kind.DOUBLED),
        ("G81014", Kind.EXCESS), ("G81019", Kind.TRAIT), ("INPS", Kind.TRAIT),
        ("TPP", Kind.SWITCH), ("EMIS", Kind.SWITCH), ("G81022", Kind.LATE),
    ]  # fmt: skip
    assert faults() == faults("week-48") == [(who, kind.name) for who, kind in history]
    assert faults("week-48-faults") == sorted((who, kind.name) for who, kind in history + new)


@pytest.mark.parametrize(
    "kind", ["Fridays lost", "sexes reversed", "twelve-hour clock", "new pseudonyms"]
)
def test_a_fault_that_shows_only_between_columns_or_visits_is_found(kind):
    rng = np.random.default_rng(1)
    frame, (planted,) = plant(with_more_columns(honest().copy(), rng), [kind], rng, 1, UNFORESEEN)
    assert any(map(planted.is_found_in, checked_frame(frame).faults))


@pytest.mark.parametrize("kind", ["join fans out", "numbers reused", "just inside target"])
def test_near_copies_reused_numbers_and_a_heap_in_a_band_are_found(kind):
    rng = np.random.default_rng(1)
    frame, (planted,) = plant(with_held_out_columns(honest(), rng), [kind], rng, 1, HELD_OUT)
    (fault,) = checked_frame(frame).faults
    assert planted.is_found_in(fault)


def test_a_patient_whose_sex_changes_is_a_fault_where_it_usually_does_not():
    frame = honest().assign(**{"Patient ID": lambda each: each["Patient ID"] // 5})
    frame["Sex"] = np.where(frame["Patient ID"] % 2, "F", "M")
    assert not checked_frame(frame).faults
    wrong = frame.Practice.eq("P003") & weeks_of(frame).between(20, 27)
    frame.loc[wrong, "Sex"] = np.random.default_rng(0).permutation(frame.Sex[wrong])
    (fault,) = checked_frame(frame).faults
    assert (fault.sources, fault.run, fault.lead.trait.text) == (["P003"], (20, 28), "Patient ID")


def test_one_tests_change_of_unit_is_found_and_its_repair_spares_other_tests(tmp_path):
    frame = with_results(honest(outbreaks=0), np.random.default_rng(0))
    assert not checked_frame(frame).faults
    wrong = frame.Practice.eq("P003") & weeks_of(frame).between(20, 29)
    wrong &= frame["Read Code"].eq("44TB.")
    frame.loc[wrong, "Value"] = (frame.Value[wrong] / 10.93 + 2.15).round(1)
    extract = extract_of(frame, tmp_path)
    result = check(extract.dataset, Progress())
    (fault,) = result.faults
    assert (fault.sources, fault.run) == (["P003"], (20, 30))
    assert re.search("for ‘44TB.’.*another unit", str(sentence(result, fault)))
    choices = extract.choices.but(repairs=tuple(offers.blankings(result, fault)))
    repaired = build_extract(extract.inputs, choices, Progress()).dataset
    assert np.array_equal(repaired["Value"].codes == 0, wrong)


def test_batches_that_run_out_and_staff_who_come_and_go_are_no_faults():
    frame, rng = honest().copy(), np.random.default_rng(0)
    practice = pd.factorize(frame.Practice)[0]
    frame["Batch"] = "B" + ((weeks_of(frame) + practice % 3) // 8).astype(str)
    post = rng.integers(0, 4, len(frame))
    holder = weeks_of(frame) > rng.integers(0, 104, (24, 4))[practice, post]
    frame["Seen by"] = frame.Practice + "-" + (2 * post + holder).astype(str)
    assert not checked_frame(frame).faults


def test_half_of_everyones_records_going_is_one_fault():
    frame = honest()
    (fault,) = checked_frame(
        frame[~weeks_of(frame).between(20, 28) | (frame.index % 2 == 0)]
    ).faults
    assert (fault.source, fault.run, fault.lead.kind) == (None, (20, 29), Kind.THIN)


def test_dates_by_month_and_one_long_stay_are_no_faults():
    frame = honest().assign(Stay=lambda each: [f"S{n}" for n in each.index])
    assert not checked_frame(frame.assign(Date=frame.Date.dt.strftime("%Y-%m-01"))).faults
    episodes = frame.iloc[[5000] * 25].assign(Age=93, Temperature=np.arange(25) / 10 + 36)
    assert not checked_frame(pd.concat([frame, episodes])).faults


def test_records_that_lose_their_practice_are_told_of_and_are_no_source():
    frame = honest().copy()
    frame.loc[frame.Practice.eq("P003") & weeks_of(frame).between(20, 25), "Practice"] = ""
    found = {(*f.sources, f.lead.trait.column, f.run) for f in checked_frame(frame).faults}
    assert found == {("P003", "", (20, 26)), ("Practice", (20, 26))}


@pytest.mark.parametrize("week", [0, 51])
def test_one_days_import_at_either_end_makes_no_other_day_a_heap(week):
    frame = honest()
    own = frame[frame.Practice == frame.Practice.mode()[0]]
    bulk = own.sample(900, random_state=0).assign(Date=START + pd.Timedelta(weeks=week, days=2))
    (fault,) = checked_frame(pd.concat([frame, bulk])).faults
    assert (fault.run, fault.sightings[0].kind) == ((week, week + 1), Kind.EXCESS)


def test_records_that_are_alike_by_chance_are_no_copies():
    frame = honest()[["Practice", "Date", "Age", "Sex", "Read Code"]]
    is_last = weeks_of(frame) == 51
    infants = frame[is_last].sample(300, random_state=0).assign(Age=0, **{"Read Code": "H061."})
    assert not checked_frame(pd.concat([frame, infants])).faults
    twice = frame[is_last & (frame.Practice == frame.Practice.mode()[0])]
    (fault,) = checked_frame(pd.concat([frame, twice])).faults
    assert fault.lead.kind is Kind.DOUBLED


def test_a_results_test_is_found_beside_it_among_many_columns_of_words(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(["Yes", "No"], (2000, 60))).add_prefix("Answer ")
    frame["Analyte"] = rng.choice(["Sodium", "Potassium"], len(frame))
    frame["Result"] = rng.normal(np.where(frame.Analyte == "Sodium", 140, 4), 0.5).round(1)
    records = extract_of(frame, tmp_path).dataset
    assert kind_of(records["Result"], Grid.of(records)) is records["Analyte"]
