"""The audit of a whole release with those before it, against a reader who shares no code."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest

from cmr_desktop.core.counts import Counted
from cmr_desktop.core.drafts import Count, Draft, Words, share_is, share_of_total
from cmr_desktop.core.statements import Amount
from cmr_desktop.project.history import History
from cmr_desktop.project.releases import register_of
from cmr_desktop.reports.control import audit, witnesses
from cmr_desktop.reports.release import Release
from cmr_desktop.reports.settings import RULES, ReportSettings, Rule
from cmr_desktop.screening.counting import Counting
from cmr_desktop.workflows import weekly
from cmr_desktop.workflows.reporting import make_report
from tests.pack_reader import Reader
from tests.release_data import (
    pack_and_feedback,
    packs_of,
    predicted,
    screened,
    weekly_projects,
    with_faults,
)
from tests.report_data import PROGRESS, screening_project

HES = RULES["hes"]


def column(counts, title="One", total=True, **more):
    labels = Words("Row", [f"{title} {at}" for at in range(len(counts))])
    columns = labels, Count("N", Counted.of(counts), **more)
    return Draft(title, (*columns, share_of_total("N")) if total else columns, total=total)


def released(register, *drafts, rule=HES):
    """The texts of each table's counts. The release joins the register."""
    release = Release(rule)
    tables = release.audited(lambda: list(map(release.protect, drafts)), register, PROGRESS)
    assert not release.audit.unresolved
    register.append(replace(release.released, fingerprint=f"records {len(register)}"))
    return [" ".join(text for c in t.columns if c.is_count for text in c.texts) for t in tables]


def recovered(projects, rule="hes"):
    reader = Reader(rule)
    for files in packs_of(projects, rule):
        reader.read(files)
    assert len(reader.hidden) > 10
    return reader.recovered()


def test_twelve_stars_under_a_total_of_ten_lose_their_total():
    assert released([], column([1] * 12)) == ["* " * 12 + "[c]"]
    assert released([], column([1] * 13)) == ["* " * 13 + "15"]


def test_two_breakdowns_of_one_total_do_not_give_a_hidden_count_back():
    """The first makes 13 or 14 and the second at least 14, so there would be 7, 7 and 1."""
    first, second = column([7, 7]), column([1, 13], "Two")
    assert released([], first) + released([], second) == ["* * 15", "* 15 15"]
    assert "[c]" in " ".join(released([], first, second))


def test_a_table_is_audited_with_one_that_was_copied_before():
    release = Release(HES)
    release.audited(partial(release.protect, column([7, 7])), (), PROGRESS)
    assert released([release.released], column([1, 13], "Two")) == ["* [c] 15"]


def test_a_withheld_count_leaves_no_share_or_sentence_and_stays_withheld():
    release, draft = Release(HES), column([1] * 12)
    table, words = release.audited(
        lambda: (release.protect(draft), release.say(Amount(12))), (), PROGRESS
    )
    assert table["Share"].texts[-1] == "[c]" and words == "a number of records"
    assert released([release.released], column([6, 6], "Two")) == ["* * [c]"]


def test_a_running_total_cannot_fix_its_steps_though_nothing_says_what_it_is():
    register = []
    shown = [released(register, column([n], total=False))[0] for n in range(8, 13)]
    assert shown == ["10", "10", "10", "10", "[c]"]


def test_the_latest_weeks_are_not_taken_for_a_standing_total_that_they_equal():
    """Were two weeks both taken for the 9, neither could move without the other."""
    register, standing = [], column([9, 40], "Diseases")
    for weeks in ([9], [9, 9]):
        latest = column(weeks, total=False, subtotals=[np.array([len(weeks) - 1])])
        released(register, standing, latest)
    cells = np.concatenate([each.cells for each in register])
    assert len(set(cells["quantity"][cells["value"] == 9])) == 3
    sums = register[1].terms
    assert not np.isin(sums["quantity"], register[0].cells["quantity"]).any()


def test_an_estimate_that_is_revised_when_no_record_is_gives_nobody_away():
    def pack(estimate):
        counts = {"Incident": [1, 20], "No type": [1, 10], "Estimate": [estimate, 25]}
        columns = [
            Count(name, Counted.of(count), is_estimate=name == "Estimate")
            for name, count in counts.items()
        ]
        most = Count("At most", Counted.of([2, 30]), ("Incident", "No type"), True)
        return Draft("Mumps", [Words("Week", ["1", "2"]), *columns, most])

    register, shown = [], ["* 20 * 10 * 25 * 30"]
    assert released(register, pack(2)) == released(register, pack(1)) == shown


def test_a_reader_who_knows_the_method_cannot_tell_a_step_from_what_is_withheld():
    series = {(n,): ([], ()) for n in range(8, 11)}
    for week in range(5):
        grown = {}
        for (totals, (register, texts)), step in product(series.items(), (1, 2) if week else (0,)):
            now, own = totals[-1] + step, list(register)
            texts = (*texts, *released(own, column([now], total=False)))
            grown[(*totals, now) if week else totals] = own, texts
        series = grown
    alike = defaultdict(list)
    for totals, (_, texts) in series.items():
        alike[texts].append(np.diff(totals))
    with_gaps = [np.array(steps) for texts, steps in alike.items() if "[c]" in texts]
    assert with_gaps and all((steps.max(axis=0) > 1).all() for steps in with_gaps)


def test_nor_a_hidden_count_from_what_is_withheld_beside_it():
    alike = defaultdict(set)
    for few, some, many in product(range(1, 5), range(11, 16), range(41, 46)):
        alike[released([], column([few, some, many]))[0]].add(few)
    with_gaps = [found for texts, found in alike.items() if "[c]" in texts]
    assert with_gaps and all(len(found) > 1 for found in with_gaps)


def test_a_second_rule_cannot_narrow_the_first_to_one_value():
    """The first rule says 8 to 12, and the second would say 8 or under."""
    register, draft, rule = [], column([8], total=False), Rule(threshold=9, base=3)
    assert released([], draft, rule=rule) == ["*"]
    assert released(register, draft) == ["10"]
    assert released(register, draft, rule=rule) == ["[c]"]


def test_a_filter_cannot_be_subtracted_from_the_whole():
    """Before it there were at most 12. After it there are at least 8, and four groups have lost."""
    register, after = [], column([1, 1, 1, 1, 8], "Flow")
    released(register, column([12], "All"))
    assert "[c]" in released(register, after)[0]


def test_a_stated_rule_is_a_constraint():
    """A hundredth of about 150 is 1, whatever is withheld, so the report admits it."""
    counts = Count("Found", Counted.of([150])), Count("Missed", Counted.of([1]))
    draft, release = Draft("At 99%", (Words("Row", ["a"]), *counts)), Release(HES)
    assert released([], draft) == ["150 *"]
    stated = replace(draft, relations=[share_is((0, "Found"), (0, "Missed"), 0.99)])
    table = release.audited(partial(release.protect, stated), (), PROGRESS)
    assert table["Missed"].texts == ["[c]"]
    assert "could not show" in release.audit.describe([])


def test_the_solver_alone_withholds_what_it_does_with_the_quick_search(monkeypatch):
    rng = np.random.default_rng(0)
    cases = [[column(rng.choice([1, 7, 8, 13], 3), t) for t in "AB"] for _ in range(8)]
    cases.append([column([7, 7]), column([1, 13], "Two")])
    usual = [released([], *drafts) for drafts in cases]
    monkeypatch.setattr(witnesses.Search, "quickly", lambda *_: None)
    assert [released([], *drafts) for drafts in cases] == usual


def test_running_totals_in_weekly_packs_give_no_case_away(tmp_path, monkeypatch):
    projects = list(weekly_projects(2, tmp_path, 6))
    assert recovered(projects) == {}
    monkeypatch.setattr("cmr_desktop.workflows.reporting.register_of", lambda _: [])
    monkeypatch.setattr(audit._Sums, "at_an_edge", lambda _: {})
    assert ("Whooping cough", "2024-W12", "Records", 0) in recovered(projects)


def test_a_running_total_is_followed_through_changes_of_name_and_of_codes():
    register, shown = [], []
    for count, name, codes in zip(range(8, 13), "ABBCD", "xxyyy", strict=True):
        draft = Draft(f"Cases: {name}", (Words("Of", [name]), Count("N", Counted.of([count]))))
        release = Release(HES, definitions={name: codes})
        table = release.audited(partial(release.protect, draft), register, PROGRESS)
        register.append(replace(release.released, fingerprint=str(count)))
        shown += table["N"].texts
    assert shown == ["10", "10", "10", "10", "[c]"]


def test_a_pack_whose_conditions_are_renamed_has_no_count_that_is_new_to_the_register(tmp_path):
    *_, project = weekly_projects(2, tmp_path, 2)
    old, history = project.weekly.settings, History()
    conditions = tuple(each.but(name=f"{each.name} infection") for each in old.conditions)
    renamed = weekly.count(project, PROGRESS, old.but(conditions=conditions))
    _, files = packs_of([project, renamed], history=history)
    first, second = register_of(history.audit)
    assert b"Whooping cough infection" in files["report.html"]
    assert len(first.cells) > 100 and not len(second.cells)


def test_the_cases_missed_do_not_follow_from_the_chosen_sensitivity(tmp_path, monkeypatch):
    project = screened(1, tmp_path)
    (files,) = packs_of([project])
    page = files["report.html"].decode()
    assert "chosen to flag 85% of coded cases" in page and "to flag 90%" not in page
    assert recovered([project]) == {}
    monkeypatch.setattr(Counting, "can_report", lambda *_: True)
    assert recovered([project])[("Coded but cleared", "stated", 1)] == 7


def test_no_count_that_a_stated_share_gives_back_is_withheld_as_cover(tmp_path):
    assert recovered([screened(18, tmp_path)]) == {}


@pytest.mark.parametrize(
    ("rule", "week", "screen", "model"),
    # Screen 20078 has a hidden zero in a sum, and model 20197 a threshold that misses few events.
    [("hes", 1001, 2, 20197), ("opensafely", 1003, 20078, 3), ("ten", 1009, 10, 9)],
)
def test_nothing_is_recovered_from_a_pack_of_each_analysis(rule, week, screen, model, tmp_path):
    assert recovered(weekly_projects(week, tmp_path, 1), rule) == {}
    assert recovered([screened(screen, tmp_path)], rule) == {}
    assert recovered([predicted(model, tmp_path)], rule) == {}


@pytest.mark.parametrize(("seed", "rule"), [(0, "hes"), (4, "ten")])
def test_nor_from_a_faults_chart_and_the_practices_feedback_together(seed, rule, tmp_path):
    files, pages = pack_and_feedback(with_faults(seed, tmp_path), rule)
    reader = Reader(rule).read(files).read_feedback(pages)
    assert len(reader.hidden) > 10 and reader.recovered() == {}


def test_the_report_says_what_was_audited_and_a_repeat_adds_nothing_to_the_register():
    history, project, report = History(), screening_project(), None
    for earlier in ("no earlier release", "1 earlier release"):
        report = make_report(project, history.audit, ReportSettings(), PROGRESS, earlier=report)
        history.record("Export", released=report.released)
        (section,) = (s for s in report.document.sections if s.title == "Disclosure control")
        said = dict(section.blocks[0].pairs)["Audit"]
        assert re.match(rf"It took the \d\d\d counts .* held {earlier} .* No hidden count", said)
    assert not len(report.released.cells) + len(report.released.terms)
