"""Rates and findings when one practice's records come to be sent under another's code."""

import numpy as np
import pytest

from cmr_desktop.project import archive
from cmr_desktop.project.history import Contents
from cmr_desktop.records.dataset import Column
from cmr_desktop.reports.settings import ReportSettings
from cmr_desktop.surveillance.exposure import reported
from cmr_desktop.surveillance.mergers import Merger, find_mergers
from cmr_desktop.surveillance.rate_findings import covering
from cmr_desktop.surveillance.rates import crude
from cmr_desktop.surveillance.seasons import Seasons
from cmr_desktop.workflows import bulletin
from cmr_desktop.workflows.projects import open_project
from cmr_desktop.workflows.seasons import seasons_of
from cmr_desktop.workflows.update_chapter import about_data
from tests.rate_data import QUIET, counted, extract_of, records, registered
from tests.release_data import quick_packs

GONE, HOST, MONDAY = "A81001", "A81002", "2023-01-30"
PRACTICES = Column.of_text("Practice", [f"P{at:02}" for at in range(1, 25)])


def merged(since=MONDAY):
    frame = records(20)
    is_moved = (frame.Practice == GONE) & (frame["Event Date"] >= since)
    return frame.assign(Practice=frame.Practice.mask(is_moved, HOST))


def lists(is_new):
    sizes = registered().replace({"Practice": {GONE: HOST}} if is_new else {})
    return sizes.groupby(["Practice", "Sex", "Age"], as_index=False).Patients.sum()


def rates_of(project):
    found = Seasons.of(project.weekly, 0)
    return crude(found.counts, found.people)


def told(project):
    """On the screen, and in the bulletin."""
    with quick_packs():
        document = bulletin.make_bulletin(project, (), ReportSettings(), QUIET).document
    blocks = (each for each in document.sections[0].blocks if each not in [*document.numbers])
    return " ".join(map(str, about_data(project.weekly))), " ".join(map(str, blocks))


@pytest.mark.parametrize("since", [MONDAY, "2023-01-31", "2022-11-14"])
@pytest.mark.parametrize("is_new", [False, True])
def test_a_merger_changes_no_week_s_rate(since, is_new):
    true = rates_of(counted(extract_of(records(20)), lists(False)))
    project = counted(extract_of(merged(since)), lists(is_new))
    np.testing.assert_allclose(rates_of(project), true)
    assert not project.weekly.disease
    for said in told(project):
        assert f"{GONE} seems to have merged into {HOST}" in said and "fallen silent" not in said


@pytest.mark.parametrize("since", [MONDAY, "2023-02-01"])
def test_the_season_s_cases_and_patients_are_of_the_same_practices(since, tmp_path):
    path, first = tmp_path / "p.cmrproj", counted(extract_of(merged(since)), lists(False))
    archive.write(path, Contents(first, ()), None, QUIET)
    project = open_project(path, None, QUIET).contents.project
    found = seasons_of(project, project.weekly, 0, QUIET)
    both, others = (
        rates_of(counted(extract_of(records(20)), lists(False), excluded=each))
        for each in ((), (GONE, HOST))
    )
    rates = crude(found.counts, found.people)
    assert (np.isclose(rates, both) | np.isclose(rates, others)).all()
    assert "in 5 practices" in str(covering(project.weekly, Seasons.of(project.weekly, 0)))


def test_dated_lists_count_a_merged_practice_s_patients_once():
    true = rates_of(counted(extract_of(records(20)), lists(False)))
    for day in ("2023-01-01", "2023-02-06"):
        both = lists(False).assign(Date="2022-10-01"), lists(True).assign(Date=day)
        np.testing.assert_allclose(rates_of(counted(extract_of(merged()), *both)), true)


def test_a_closed_practice_that_the_lists_lack_is_named():
    frame = records(20).query("Practice != @GONE or `Event Date` < @MONDAY")
    project = counted(extract_of(frame), lists(False).query("Practice != @GONE"))
    assert not project.weekly.cases.mergers
    for said in told(project):
        assert f"({GONE}), whose past cases are left out" in said


def mergers_in(rng, stopped, into, weeks_since):
    means = np.outer(np.r_[0, rng.uniform(40, 90, 24)], rng.uniform(0.7, 1.3, 30))
    counts = rng.poisson(means * rng.gamma(100, 0.01, means.shape))
    if into:
        counts[into, -weeks_since:] += counts[stopped, -weeks_since:].sum(axis=0)
    counts[stopped, -weeks_since:] = 0
    return find_mergers(PRACTICES, counts, reported(counts), np.arange(30))


@pytest.mark.parametrize("weeks_since", [1, 4, 12])
def test_mergers_are_found_and_closures_are_not_taken_for_them(weeks_since):
    rng = np.random.default_rng(0)
    closures = sum(bool(mergers_in(rng, [1], None, weeks_since)) for _ in range(300))
    found = [mergers_in(rng, [1], 2, weeks_since) for _ in range(100)]
    right = sum([(it.practice, it.into) for it in each] == [("P01", "P02")] for each in found)
    assert closures <= 4 and right >= (75 if weeks_since == 1 else 95)


def test_two_practices_may_merge_into_a_third():
    found = mergers_in(np.random.default_rng(0), [1, 3], 2, 4)
    assert found == (Merger("P01", "P02", 26), Merger("P03", "P02", 26))
