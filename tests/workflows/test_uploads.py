"""The one table: what each upload adds, corrects and retires, against what was really sent."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from cmr_desktop.core.errors import Question
from cmr_desktop.core.progress import Progress
from cmr_desktop.project import archive
from cmr_desktop.project.history import Contents
from cmr_desktop.project.project import Project
from cmr_desktop.records.choices import Choices
from cmr_desktop.records.dataset import Column, ColumnType
from cmr_desktop.records.uploads.ledger import Account, stack_column
from cmr_desktop.workflows import weekly
from cmr_desktop.workflows.opening import open_files, revise
from cmr_desktop.workflows.uploads import Answers
from tests.map_data import demo_frame, extract_of, frame_of
from tests.weekly_data import DATE, MONDAY, project_of, records_counted, stream, upload

UNWATCHED = Progress()
PRACTICE = "Practice ID"
FRAME = demo_frame(4000)


@pytest.fixture
def add(tmp_path):
    def add_upload(project, frame, **answers):
        frame.to_csv(tmp_path / "later.csv", index=False)
        return weekly.add_upload(project, [tmp_path / "later.csv"], UNWATCHED, Answers(**answers))

    return add_upload


@pytest.fixture
def project(tmp_path):
    return Project(extract_of(FRAME, tmp_path))


def held(project):
    return rows_of(frame_of(project.extract.dataset))


def rows_of(frame):
    return Counter(map(tuple, frame.to_numpy()))


def account(project):
    return project.extract.ledger.deliveries[-1].account


def counted(project):
    return records_counted(project.weekly)


def reopened(project, path):
    archive.write(path, Contents(project, ()), None, UNWATCHED)
    return archive.read(path, None, UNWATCHED)[0].project


@pytest.mark.parametrize(
    ("names", "total"),
    [
        (["late-friday"], 14_090),
        (["joiners"], 17_540),
        (["late-only"], 12_060),
        (["corrected-week"], 12_300),
        (["corrected-practice-1", "corrected-practice-2"], 14_100),
        (["cut-at-noon-1", "cut-at-noon-2"], 13_974),
    ],
)
def test_the_shared_cases_have_their_right_totals(shared_data, names, total):
    project = Project(open_files([shared_data / "uploads" / "first.csv.gz"]))
    for name in names:
        project = weekly.add_upload(project, [shared_data / f"uploads/{name}.csv.gz"], UNWATCHED)
    assert len(project.extract.dataset) == counted(project) == total
    assert not account(project).in_doubt


def test_dates_that_changed_their_order_are_asked_about(shared_data):
    project = Project(open_files([shared_data / "uploads" / "first.csv.gz"]))
    files = [shared_data / "uploads" / "month-first.csv.gz"]
    with pytest.raises(Question) as asked:
        weekly.add_upload(project, files, UNWATCHED)
    assert (asked.value.option, next(iter(asked.value.answers.values()))) == ("dates", "mdy")
    project = weekly.add_upload(project, files, UNWATCHED, Answers(dates="mdy"))
    assert len(project.extract.dataset) == 14_000
    assert records_counted(project.weekly) == 14_000
    dates = frame_of(project.weekly.latest).filter(like="ate").iloc[:, 0]
    assert (dates.min(), dates.max()) == ("2020-11-02", "2020-11-08")


@pytest.mark.parametrize("seed", range(12))
def test_the_table_is_what_the_practices_hold_whatever_way_they_send_it(seed, tmp_path, add):
    """The model is the practices' own records, with late entries, corrections and deletions."""
    rng = np.random.default_rng(seed)
    every = frame_of(stream(rng, 9, per_week=rng.choice([300, 1500])))
    week = (pd.to_datetime(every[DATE]).to_numpy("datetime64[D]").astype(int) - MONDAY) // 7
    entered = week + (rng.random(len(every)) < 0.04) * rng.integers(1, 3, len(every))
    is_deleted, is_sent = np.zeros(len(every), bool), entered <= 3
    project, history = Project(extract_of(every[is_sent], tmp_path)), []
    for now in range(4, 9):
        if rng.random() < 0.5:  # only what has been entered since
            sent = (entered <= now) & ~is_sent
        else:  # some weeks again, as they now stand
            window = (week >= now - rng.integers(1, 5)) & (entered <= now)
            is_deleted |= window & is_sent & (rng.random(len(every)) < 0.01)
            every.loc[window & every.Episode.eq("") & (rng.random(len(every)) < 0.1), "Episode"] = (
                "N"
            )
            sent = window & ~is_deleted
        history.append(held(project))
        before, is_sent = len(project.extract.dataset), is_sent | sent
        project = add(project, every[sent].sample(frac=1, random_state=seed))
        right, found = rows_of(every[is_sent & ~is_deleted]), held(project)
        assert not right - found, "a real record was lost"
        # One deleted from a practice and day that is then empty leaves no evidence.
        assert (found - right).total() <= 0.002 * len(every) + 2
        assert (
            found.total()
            == counted(project)
            == before + account(project).added - account(project).retired
        )
    assert held(weekly.withdraw(project, 5, UNWATCHED)) == history[-1]


def test_the_account_tells_each_kind_of_change_apart(project, add):
    later = FRAME.iloc[10:].copy()
    blanks = later.index[later.Episode.eq("")][:30]
    later.loc[blanks, "Episode"] = "F"
    late = FRAME.head(20).assign(Age="104")
    new = FRAME.head(200).assign(**{DATE: "2016-03-28"})
    found = account(add(project, pd.concat([later, late.assign(Gender="X"), new])))
    assert found == Account(220, 20, 3960, 30, 10, filled_in={"Episode": 30})


@pytest.mark.parametrize("share", [0.5, 0.7])
def test_an_upload_that_was_cut_short_loses_nothing_until_the_user_says(project, add, share):
    project = add(project, FRAME.sample(frac=share, random_state=0))
    assert len(project.extract.dataset) == len(FRAME)
    replaced = weekly.overrule(project, UNWATCHED, "lacking")
    assert account(replaced).retired == account(project).in_doubt > 1000


def test_full_days_of_unknown_records_are_asked_about(project, add):
    other = FRAME.assign(Age=FRAME.Age.astype(int) + 1, Gender="X", Episode="Z")
    with pytest.raises(Question, match="match none"):
        add(project, other)
    assert len(add(project, other, overlap="add").extract.dataset) == 2 * len(FRAME)
    assert held(add(project, other, overlap="replace")) == rows_of(other.astype(str))


def test_a_record_id_follows_a_record_through_any_change(tmp_path, add):
    named = FRAME.assign(Key=[f"R{n}" for n in range(len(FRAME))])
    project = weekly.use_record_id(Project(extract_of(named, tmp_path)), "Key", UNWATCHED)
    project = add(project, named.head(20).assign(Age="104", Gender="X"))
    assert (len(project.extract.dataset), account(project).corrected) == (len(FRAME), 20)


def test_a_middle_upload_can_be_withdrawn_from_a_reopened_project(project, add, tmp_path):
    wrong = FRAME.head(300).assign(**{DATE: "2016-03-28"})
    right = FRAME.tail(300).assign(**{DATE: "2016-04-04"})
    both = reopened(add(add(project, wrong), right), tmp_path / "both.cmrproj")
    assert held(weekly.withdraw(both, 1, UNWATCHED)) == held(add(project, right))


@pytest.mark.parametrize("day", ["01", "15", "28"])
def test_records_dated_by_month_are_all_counted(tmp_path, day):
    months = [f"{year}-{month:02}-{day}" for year in (2015, 2016) for month in range(1, 13)]
    extract = extract_of(FRAME.assign(**{DATE: np.resize(months, len(FRAME))}), tmp_path)
    assert counted(weekly.count(Project(extract), UNWATCHED)) == len(FRAME)


def test_quiet_weekends_and_stray_dates_are_counted(tmp_path):
    days = pd.to_datetime(FRAME[DATE])
    frame = FRAME[(days.dt.day_of_week < 5) | (np.arange(len(FRAME)) % 40 == 0)].copy()
    frame.iloc[:3, frame.columns.get_loc(DATE)] = ["2016-02-13", "2009-06-01", "2016-04-30"]
    assert counted(weekly.count(Project(extract_of(frame, tmp_path)), UNWATCHED)) == len(frame)


def test_52_rolling_uploads_take_little_more_space_than_their_distinct_records(tmp_path):
    records = stream(np.random.default_rng(0), 57, per_week=1500)
    rolling = project_of(*(upload(records, MONDAY + 7 * n, MONDAY + 7 * n + 41) for n in range(52)))
    assert len(rolling.extract.dataset) == counted(rolling) == len(records)
    (
        reopened(rolling, tmp_path / "rolling"),
        reopened(project_of(upload(records)), tmp_path / "once"),
    )
    assert (tmp_path / "rolling").stat().st_size <= 1.3 * (tmp_path / "once").stat().st_size


def test_a_duplicate_in_a_later_upload_is_told_and_can_be_left_out_without_any_file(
    project, add, tmp_path
):
    new = FRAME.drop_duplicates(FRAME.columns.drop(DATE)).head(200).assign(**{DATE: "2016-03-28"})
    project = add(project, pd.concat([new, new.head(7)]))
    assert "7 duplicate rows" in str(project.weekly.uploads[-1].notes[-1])
    extract = reopened(project, tmp_path / "work.cmrproj").extract
    for path in extract.files_read:
        path.unlink()
    revised = revise(extract, Choices(drop_duplicates=True).with_column("Age", type="text"))
    assert len(revised.dataset) == len(FRAME.drop_duplicates()) + len(new)
    assert revised.dataset["Age"].type is ColumnType.TEXT
    assert len(add(Project(revised), new).extract.dataset) == len(revised.dataset)


@pytest.mark.parametrize("labels", [5, 250, 300])
def test_a_short_upload_is_stacked_on_a_long_table_value_for_value(labels):
    rng = np.random.default_rng(labels)
    texts = [f"v{n}" if n else "" for n in np.r_[0:labels, rng.integers(labels, size=4000)]]
    more = [f"v{n}" if n % 7 else "" for n in rng.integers(2 * labels, size=100)]
    both = stack_column([Column.of_text("A", texts), Column.of_text("A", more)])
    assert both.labels.take(both.codes).to_pylist() == texts + more
    assert len(both.labels) == len({*texts, *more})
    assert both.counts.tolist() == np.bincount(both.codes).tolist()
