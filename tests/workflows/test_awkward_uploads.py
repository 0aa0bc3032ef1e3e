"""Uploads that are old, cut short, damaged or hard to tell apart lose and double nothing."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from cmr_desktop.core.errors import InputError, Question
from cmr_desktop.project.project import Project
from cmr_desktop.records.choices import Choices, DateFilter
from cmr_desktop.records.uploads.findings import account_of
from cmr_desktop.workflows import weekly
from cmr_desktop.workflows.opening import revise
from tests.map_data import extract_of
from tests.report_data import nhs_numbers
from tests.workflows.test_uploads import UNWATCHED, account, add, held, reopened, rows_of

__all__ = ["add"]
CODES = ["H33..", "H27z.", "H05z.", "A79..", "F52..", "K15..", "M03..", "R062."]


def records(rows=3000, days=56, seed=0, start="2024-01-01"):
    rng = np.random.default_rng(seed)
    days = np.datetime64(start) + np.sort(rng.integers(0, days, rows))
    return pd.DataFrame(
        {
            "Date": days.astype(str),
            "Practice": rng.choice([f"G8100{n}" for n in range(6)], rows),
            "Age": rng.integers(0, 95, rows).astype(str),
            "Sex": rng.choice(["F", "M"], rows),
            "Read Code": rng.choice(CODES, rows),
            "Episode": rng.choice(["F", "N", "O", ""], rows),
        }
    )


@pytest.fixture
def start(tmp_path):
    def opened(frame, choices=None):
        extract = extract_of(frame, tmp_path)
        return Project(revise(extract, choices) if choices else extract)

    return opened


def size(project):
    return len(project.extract.dataset)


def warnings(project):
    upload = project.extract.ledger.deliveries[-1]
    found = account_of(upload, 0, lambda *_: "")
    return " ".join(str(each) for each in found if each.severity.name == "WARNING")


def test_the_same_file_twice_is_stored_once_and_can_be_saved(start, add, tmp_path):
    later = records(300, 7, 1, "2024-02-26")
    project = reopened(add(add(start(records()), later), later), tmp_path / "twice.cmrproj")
    assert size(project) == 3300
    assert "exact copy" in str(project.weekly.uploads[-1].notes[-1])


@pytest.mark.parametrize("has_id", [False, True])
@pytest.mark.parametrize("since", ["2024-01-15", "2024-01-01"])
def test_last_weeks_file_undoes_nothing_of_this_weeks(start, add, has_id, since):
    every = records().assign(Key=[f"R{n}" for n in range(3000)] if has_id else "x")
    is_late = np.arange(3000) % 70 == 0
    last_week = every[~is_late & (every.Date >= since) & (every.Date < "2024-02-19")]
    project = start(every[~is_late & (every.Date < "2024-02-12")])
    project = weekly.use_record_id(project, "Key" if has_id else None, UNWATCHED)
    every.loc[(every.Date > "2024-01-22") & (every.index % 50 == 1), "Episode"] = "N"
    first = "2024-01-22" if since > "2024-01-01" else since
    project = add(project, every[every.Date >= first])
    after = add(project, last_week)
    assert held(after) == held(project)
    assert "older extract" in warnings(after)
    assert held(weekly.overrule(after, UNWATCHED, "older")) != held(project)


@pytest.mark.parametrize("by_month", [False, True])
@pytest.mark.parametrize("rows", [3000, 30_000])
def test_few_columns_are_never_doubled_or_lost_in_silence(start, add, by_month, rows):
    every = records(rows, 120)[["Date", "Practice", "Read Code"]]
    day = every.Date
    every = every.assign(Date=day.str[:8] + "01") if by_month else every
    project = start(every[day < "2024-03-16"])
    is_deleted = (every.index % 200 == 0) & (day >= "2024-02-01")
    cases = {
        "replace": (every[(day >= "2024-02-01") & ~is_deleted], (~is_deleted).sum()),
        "add": (every[day >= "2024-03-16"], rows),
    }
    for answer, (sent, right) in cases.items():
        try:
            after = add(project, sent)
        except Question as asked:
            assert "match none" not in str(asked)
            after = add(project, sent, overlap=answer)
        assert right <= size(after) <= right + is_deleted.sum() * (answer == "replace")


@pytest.mark.parametrize("order", [["Practice", "Date"], ["Date"], ["Age"], ["Read Code"], []])
@pytest.mark.parametrize("kept", [0.88, 0.97])
def test_a_file_that_is_cut_short_retires_nothing(start, add, order, kept):
    every = records(12_000, 28)
    project = start(every)
    sent = every.sort_values(order) if order else every.sample(frac=1, random_state=0)
    after = add(project, sent.head(int((kept if order else 0.88) * len(sent))))
    assert size(after) == len(every)


def test_a_late_visit_of_another_patient_is_not_a_repeat(start, add):
    every = records().assign(**{"NHS number": nhs_numbers(3000, np.random.default_rng(0))})
    late = every.iloc[::75].assign(**{"NHS number": nhs_numbers(40, np.random.default_rng(1))})
    assert size(add(start(every), late)) >= 3039  # one pair in 256 share a tag
    assert size(add(start(every), every.iloc[::75])) == 3000


def test_repeat_visits_in_one_month_are_kept(start, add):
    rng = np.random.default_rng(0)
    patients = records(400, 1).assign(patid=np.arange(400) + 1000)
    first, second = (patients.iloc[rng.integers(0, 400, n)] for n in (900, 150))
    earlier = [first.assign(Date=day) for day in ("2023-11-01", "2023-12-01")]
    assert size(add(start(pd.concat([*earlier, first])), second)) == 2850


def test_a_withdrawal_that_would_double_the_records_asks(start, add):
    every = records(3000, 14)
    recoded = every.assign(Age=every.Age.astype(int) + 1, Sex="X", Episode="Z").astype(str)
    project = add(add(start(every), recoded, overlap="replace"), recoded.iloc[::-1])
    with pytest.raises(Question, match="settled again"):
        weekly.withdraw(project, 1, UNWATCHED)
    assert held(weekly.withdraw(project, 1, UNWATCHED, "replace")) == rows_of(recoded)


@pytest.mark.parametrize(
    ("column", "damage"),
    [
        ("Episode", lambda values: values.where(values.index % 2 == 0, "")),
        ("Concept", lambda values: values.where(values.str.len() < 12, "1.03301E+15")),
        ("Date", lambda values: values.str[:16]),
    ],
)
def test_damaged_values_do_not_replace_whole_ones(start, add, column, damage):
    rng = np.random.default_rng(0)
    every = records().assign(Concept=rng.choice(["195967001", "1033011000000104"], 3000))
    every["Date"] += [f" 09:{m:02}:{s:02}" for m, s in rng.integers(1, 60, (3000, 2))]
    project = start(every)
    after = add(project, every.assign(**{column: damage(every[column])}))
    assert held(after) == held(project)
    assert "blank or shortened" in warnings(after)
    assert held(weekly.overrule(after, UNWATCHED, "damaged")) != held(project)


def test_taking_damaged_values_retires_none_of_the_days_that_late_records_are_for(start, add):
    every = records(6000)
    is_last_week, is_resent = every.Date >= "2024-02-19", every.Practice < "G81002"
    is_late = is_last_week & ~is_resent & (every.index % 10 == 0)
    again = every[is_last_week & is_resent].copy()
    again.loc[again.index[again.Episode != ""][:4], "Episode"] = ""
    after = add(start(every[~is_late]), pd.concat([again, every[is_late]]))
    assert account(after).damaged == {"Episode": 4}
    taken = weekly.overrule(after, UNWATCHED, "damaged")
    assert (account(taken).corrected, account(taken).retired, size(taken)) == (4, 0, len(every))


def test_a_withdrawal_gives_a_filter_its_end_date_back(start, add, tmp_path):
    rule = DateFilter(column="Date", first=date(2024, 1, 8), last=date(2024, 2, 11))
    project = start(records(), Choices(filters=(rule,)))
    after = add(project, records(300, 7, 1, "2024-02-26"))
    assert "end date" in str(after.weekly.uploads[-1].notes[-1])
    after = reopened(add(after, records(300, 7, 2, "2024-03-04")), tmp_path / "work.cmrproj")
    for _ in range(2):
        after = weekly.withdraw(after, 1, UNWATCHED)
    assert held(after) == held(project)


def test_an_ignored_column_is_corrected_unless_it_changes_with_every_file(start, add):
    every = records().assign(Remark="none", Row=np.arange(3000))
    ignored = Choices().with_column("Remark", role="ignored").with_column("Row", role="ignored")
    sent = every.assign(Remark=np.where(every.index < 30, "seen", "none"), Row=every.Row + 7)
    after = add(start(every, ignored), sent)
    assert (size(after), account(after).changed) == (3000, {"Remark": 30})


def test_a_duplicate_is_found_across_uploads_though_its_identifier_is_not_stored(start, add):
    every = records().assign(**{"NHS number": nhs_numbers(3000, np.random.default_rng(0))})
    after = add(start(every), pd.concat([every, every.head(25)]))
    assert len(revise(after.extract, Choices(drop_duplicates=True)).dataset) == 3000


def test_row_numbers_in_a_small_file_are_not_record_ids(start, add):
    project = weekly.use_record_id(start(records().assign(Key=range(3000))), "Key", UNWATCHED)
    with pytest.raises(InputError, match="row numbers"):
        add(project, records(10, 7, 1, "2024-02-26").assign(Key=range(10)))


def stamped(frame, day):
    stamps = {"Extracted": f"{day} 02:{day[-2:]}", "Batch": f"B{day}"}
    return frame.assign(Row=np.arange(len(frame)) + 1, **stamps)


@pytest.mark.parametrize("has_id", [False, True])
def test_a_files_own_date_and_row_numbers_correct_nothing_even_in_a_replay(start, add, has_id):
    every = records().assign(**{"Key": [f"R{n}" for n in range(3000)]} if has_id else {})
    project = start(stamped(every[every.Date < "2024-02-12"], "2024-02-12"))
    project = weekly.use_record_id(project, "Key" if has_id else None, UNWATCHED)
    fixed = every.index[(every.Episode == "") & every.Date.between("2024-01-29", "2024-02-04")]
    every.loc[fixed, "Episode"] = "F"
    project = add(project, stamped(every[every.Date >= "2024-01-22"], "2024-02-26"))
    assert (size(project), account(project).corrected) == (3000, len(fixed))
    after = add(project, stamped(every[every.Date >= "2024-01-29"], "2024-02-27"))
    assert (size(after), account(after).corrected) == (3000, 0)
    assert account(weekly.withdraw(after, 2, UNWATCHED)) == account(project)


def test_one_late_record_that_is_like_a_stored_one_is_not_lost(start, add):
    every = records(3000, 28)
    late = pd.concat([every.head(1), records(6, 28, 1)])
    assert size(add(start(every), late)) == 3007


@pytest.mark.parametrize(
    "columns", [["Date", "Practice", "Read Code", "Episode"], list(records(1))]
)
def test_duplicates_are_told_only_if_there_are_more_than_chance_gives(start, add, columns):
    project, week = start(records()[columns]), records(1000, 7, 1, "2024-02-26")[columns]
    assert week.duplicated().any()
    assert not add(project, week).weekly.uploads[-1].notes
    doubled = pd.concat([week, week])
    assert "duplicate rows" in str(add(project, doubled).weekly.uploads[-1].notes[-1])


def test_a_few_records_from_before_a_monthly_extract_are_not_corrected_away(start, add):
    every = records(9000, 60)
    day, every = every.Date, every.assign(Date=every.Date.str[:8] + "01")
    sent = every[day >= "2024-02-01"].iloc[5:]
    assert size(add(start(every[day < "2024-02-22"]), sent)) == 9000


@pytest.mark.parametrize("since", ["2024-02-02", "2024-02-15"])
def test_a_rolling_extract_dated_by_month_loses_nothing(start, add, since):
    every = records(4000, 84).assign(**{"Read Term": lambda frame: "Term " + frame["Read Code"]})
    day, every = every.Date, every.assign(Date=every.Date.str[:8] + "01")
    is_late = (every.index % 60 == 0) & day.between(since, "2024-02-29")
    after = add(start(every[~is_late & (day < "2024-03-18")]), every[day >= since])
    assert 3998 <= size(after) <= 4000  # one may be just like a record from before the extract
    assert not warnings(after)
    assert account(after).late <= is_late.sum()


def test_another_networks_week_is_asked_about_and_one_new_practices_is_not(start, add):
    project, week = start(records()), records(400, 7, 1, "2024-02-26")
    with pytest.raises(Question, match="None of the 6 values of ‘Practice’"):
        add(project, week.assign(Practice=week.Practice.str.replace("G", "H")))
    assert size(add(project, week.assign(Practice="H81000"))) == 3400


def test_records_sent_again_in_a_new_suppliers_codes_are_corrections(start, add):
    every = records().assign(Patient=[f"P{n % 900:04}" for n in range(3000)], System="Vision")
    again = every[every.Date >= "2024-01-29"].copy()
    has_moved = again.Practice == "G81000"
    again.loc[has_moved, "System"] = "EMIS Web"
    again.loc[has_moved, "Read Code"] = "X" + again["Read Code"].str[1:]
    found = account(add(start(every), again))
    assert (found.added, found.corrected, found.retired) == (0, has_moved.sum(), 0)


def test_a_date_of_birth_offers_an_age(start):
    every = records().drop(columns="Age").assign(DOB=[f"19{n % 90:02}-07-01" for n in range(3000)])
    extract = start(every).extract
    (remedy,) = (each.remedy for each in extract.findings if "DOB" in each.sentence and each.remedy)
    aged = revise(extract, remedy.edit(extract.choices))
    assert aged.dataset["Age at event"].label(aged.dataset["Age at event"].codes[89]) == "34"
    assert not any(each.remedy for each in aged.findings if "left out" in each.sentence)
