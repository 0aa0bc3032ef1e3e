"""What a bulletin says, how long it is, and what it keeps back."""

import io
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from cmr_desktop.batch.main import main
from cmr_desktop.core.errors import InputError
from cmr_desktop.project import archive
from cmr_desktop.project.history import Contents
from cmr_desktop.project.project import Project
from cmr_desktop.project.releases import register_of
from cmr_desktop.records.choices import DropCopies, Scope
from cmr_desktop.reports.document import table_of
from cmr_desktop.reports.formats import pdf
from cmr_desktop.reports.release import Release
from cmr_desktop.reports.settings import RULES, ReportSettings
from cmr_desktop.surveillance import rate_exhibits
from cmr_desktop.surveillance.findings import told
from cmr_desktop.surveillance.population import Split
from cmr_desktop.surveillance.rate_findings import latest_week
from cmr_desktop.surveillance.seasons import Seasons
from cmr_desktop.workflows import bulletin, weekly
from cmr_desktop.workflows.projects import open_project
from cmr_desktop.workflows.update_chapter import about_data, headline
from tests.pack_reader import Reader
from tests.rate_data import QUIET, banded, counted, extract_of, records, registered, source_of
from tests.release_data import (
    RESENT,
    bulletins_of,
    quick_packs,
    read_returns,
    weekly_returns,
    with_seven_late_cases,
)
from tests.sentinel_data import network
from tests.weekly_data import added


@cache
def project():
    frame = records(60, 150, 4).copy()
    frame.loc[frame.index[-3:], ["Read Code", "Read Term"]] = "A55..", "Measles"
    return counted(extract_of(frame), banded([0, 5, 15, 45, 65]))


def made(of, **settings):
    with quick_packs():
        return bulletin.make_bulletin(of, (), ReportSettings(**settings), QUIET).document


def tables(document):
    return {table_of(each).id: table_of(each) for each in document.numbers}


def words(document):
    return " ".join(
        str(block) for block in document.sections[0].blocks if block not in [*document.numbers]
    )


def test_the_command_writes_and_registers_a_few_pages(tmp_path, capsys):
    archive.write(path := tmp_path / "p.cmrproj", Contents(project(), ()), None, QUIET)
    command = ["report", str(path), "--out", str(tmp_path / "out"), "--kind", "bulletin"]
    assert main([*command, "--condition", "gout"]) == 2 and "‘gout’" in capsys.readouterr().err
    assert main([*command, "--condition", "asthma", "--condition", "F52z."]) == 0
    pages = PdfReader(io.BytesIO((tmp_path / "out/report.pdf").read_bytes())).pages
    text = " ".join(page.extract_text() for page in pages)
    assert 2 <= len(pages) <= 4 and "Week 47 of 2023" in text
    assert "Seasons: Asthma" in text and "Otitis" in text and "Seasons: Influenza" not in text
    (glance,) = (tmp_path / "out/tables").glob("*glance.csv")
    row, week = (
        pd.read_csv(glance).iloc[0],
        records(60, 150, 4).query("`Event Date` >= '2023-11-20'"),
    )
    assert row["Cases (n)"] == 5 * round((week["Read Code"] == "H33..").sum() / 5)
    assert len(register_of(open_project(path, None, QUIET).contents.audit)) == 1


def test_rates_follow_from_the_protected_counts():
    release, update = Release(RULES["hes"], project().extract), project().weekly
    for exhibit in (
        rate_exhibits.seasons(update, Seasons.of(update, 0)),
        rate_exhibits.recent(update, Seasons.of(update, 0), Split.REGION),
    ):
        table = table_of(release.show(exhibit))
        cases, rate = table.values("Cases"), table.values("Per 100,000")
        assert not np.nansum(cases % 5)
        np.testing.assert_allclose(rate, 1e5 * cases / table.values("List size"))
    exact = exhibit.table()
    assert np.isnan(cases).tolist() == [0 < each < 8 for each in exact["Cases"].values]
    assert np.isnan(table.values("Standardised")).tolist() == np.isnan(cases).tolist()
    shown, true = (
        table.values("Standardised") / rate,
        exact["Standardised"].values / exact["Per 100,000"].values,
    )
    assert np.nanmax(np.abs(shown - true)) < 0.25 and len(set(shown[cases == 10].round(9))) <= 3


def test_a_rare_code_is_not_named_though_it_was_chosen():
    document = made(project(), bulletin=("Measles (A55..)", "Asthma"))
    assert tables(document)["weekly.glance"].texts("Condition") == ["Asthma"]
    assert "Measles" not in words(document)
    with pytest.raises(InputError, match="enough patients"):
        made(project(), bulletin=("Measles (A55..)",))
    with pytest.raises(InputError, match="First count the weeks"):
        made(Project(project().extract))


def test_with_no_conditions_it_has_the_commonest_codes_and_names_no_rare_pool():
    frame = records().copy()
    frame.loc[frame.index[-2:], ["Read Code", "Read Term"]] = [
        ["A55..", "Measles"],
        ["A550.", "Measles"],
    ]
    unset = weekly.count(Project(extract_of(frame)), QUIET)
    assert any(name.startswith("Measles") for name in unset.weekly.cases.conditions.names[:1])
    named = tables(made(unset))["weekly.glance"].texts("Condition")
    assert sorted(name.split()[0] for name in named) == ["Asthma", "Influenza", "Otitis"]


def test_one_suppliers_code_is_not_offered_as_an_illness():
    frame = records().assign(**{"Clinical System": records().Region + " Web"})
    is_own = (frame.Region == "North") & (frame["Read Code"] == "F52z.")
    frame.loc[is_own, ["Read Code", "Read Term"]] = "X00ik", "Ear infection"
    frame = frame[(frame.Region == "North") | (frame.index % 3 == 0)]
    named = tables(made(weekly.count(Project(extract_of(frame)), QUIET)))["weekly.glance"]
    assert [name.split()[0] for name in named.texts("Condition")] == ["Asthma", "Influenza"]


def test_without_list_sizes_or_ages_it_gives_counts():
    document = made(counted(extract_of(records().drop(columns=["Age", "Sex", "Region"]))))
    assert "Per 100,000" not in [each.name for each in tables(document)["weekly.glance"].columns]
    assert "These are counts" in words(document)


def test_twelve_conditions_in_many_groups_keep_to_four_pages():
    frame = records(6, 1500)
    codes = np.array([f"H{at:02}z." for at in range(40, 52)])[frame.index % 12]
    frame = frame.assign(**{"Read Code": codes, "Read Term": "Asthma"}, Region=frame.Practice)
    full = counted(extract_of(frame), registered(), age_edges=tuple(range(0, 96, 5)))
    chosen = tuple(full.weekly.cases.conditions.names[2:])
    settings = ReportSettings(bulletin=chosen, comments="Flu is rising in the North. " * 80)
    document = bulletin.make_bulletin(full, (), settings, QUIET).document
    assert len(tables(document)["weekly.glance"]) == 12 and pdf.most_pages(document, QUIET) <= 4


@pytest.mark.parametrize("is_audited", [True, False])
def test_the_ages_and_their_total_do_not_give_hidden_counts_back(is_audited, monkeypatch):
    """A 10 and four stars, under a total of 10, can only be 8, 1, 1, 1 and 1."""
    if not is_audited:
        monkeypatch.setattr(Release, "audited", lambda _, describe, *rest: describe())
    frame = records().copy()
    latest = frame.index[(frame["Read Code"] == "H27z.") & (frame["Event Date"] >= "2022-11-07")]
    frame.loc[latest[:12], "Age"] = [30] * 8 + [2, 10, 50, 70]
    planted = counted(extract_of(frame.drop(latest[12:])), banded([0, 5, 15, 45, 65]))
    reader = Reader().read(next(bulletins_of([planted])))
    assert len(reader.hidden) > 10 and bool(reader.recovered()) is not is_audited


def test_weeks_with_equal_small_counts_are_not_taken_for_one_count(tmp_path):
    """The audit would then find no way to change one, and withhold nearly all."""
    reader = read_returns(Reader(resent=RESENT), weekly_returns(1, tmp_path, 2))
    assert reader.withheld < 0.02 * reader.stars and "No hidden count can be" in reader.text
    assert reader.changes and not reader.recovered()


def test_the_number_of_late_records_does_not_give_the_late_cases_away(tmp_path):
    reader = read_returns(Reader(resent=RESENT), with_seven_late_cases(tmp_path))
    assert not reader.recovered()
    assert reader.see(("late", 2), "*") and reader.recovered()


def test_a_provisional_week_is_marked(tmp_path):
    *_, late = weekly_returns(5, tmp_path, 2)
    document = made(late)
    assert tables(document)["weekly.glance"].title.endswith("(provisional)")
    assert "late records are likely to add about" in words(document)
    assert "over all conditions" in " ".join(map(str, about_data(late.weekly)))
    assert "to this condition" in str(latest_week(late.weekly, Seasons.of(late.weekly, 0)))


@pytest.mark.parametrize(
    ("silent", "said"),
    [
        ("`Clinical System` == 'Vision'", "Vision"),
        ("Region in ('North', 'South')", "practices have fallen silent."),
    ],
)
def test_silent_practices_are_told_without_a_table_that_it_lacks(silent, said):
    frame = network(np.random.default_rng(0), 12, scale=2)
    lost = frame.query(f"{silent} and `Event Date` > '2021-03-23'")
    text = words(made(weekly.count(Project(extract_of(frame.drop(lost.index))), QUIET)))
    assert "Alerts table" not in text and said in text


def test_a_table_of_counts_has_rates_and_names_no_rare_disease():
    keys = ["Practice", "Event Date", "Read Term"]
    frame = records().assign(**{"Event Date": lambda it: pd.to_datetime(it["Event Date"])})
    frame["Event Date"] = frame["Event Date"].dt.to_period("W").dt.start_time.astype(str)
    table = frame.groupby(keys, as_index=False).size().rename(columns={"size": "Count"})
    none = table[table["Read Term"] == "Asthma"].assign(**{"Read Term": "Measles", "Count": 0})
    none.iloc[0, -1] = 1
    extract = extract_of(pd.concat([table, none]))
    lists = registered().groupby("Practice", as_index=False).Patients.sum()
    document = made(counted(extract, lists))
    glance, week = tables(document)["weekly.glance"], table[table["Event Date"] == "2022-11-07"]
    assert "Measles" not in glance.texts("Condition")
    row = glance.texts("Condition").index("Asthma")
    cases = 5 * round(week[week["Read Term"] == "Asthma"].Count.sum() / 5)
    assert glance.values("Per 100,000")[row] == pytest.approx(
        1e5 * cases / lists.Patients.sum(), 1e-3
    )
    assert "as counted in the table" in words(document)


def test_a_rate_of_other_practices_than_the_rest_says_so():
    frame = records(30, 600).copy()
    is_new = (frame["Event Date"] >= "2023-04-10") & (frame.Practice == "A81002")
    frame.loc[is_new & (frame["Read Code"] == "H33.."), ["Read Code", "Read Term"]] = (
        "663V.",
        "Other",
    )
    said = words(made(counted(extract_of(frame), banded([0, 5, 15, 45, 65]))))
    assert re.search(
        r"Influenza: Rates are of about [\d,]+ registered patients in 6 practices", said
    )
    assert re.search(r"Asthma: Rates are of about [\d,]+ registered patients in 5 of 6 pr", said)


@pytest.mark.parametrize(
    ("at_one", "at_each", "said"),
    [
        (60, 1, "6 of 6 practices, most of them from one."),
        (0, 10, "6 of 6 practices."),
        (9, 1, "6 of 6 practices, most of them from one."),
        (0, 2, "5 or more of 6 practices."),  # 6 would leave about one case for each
        (5, 1, "5 or more of 6 practices."),  # too few to be divided
    ],
)
def test_an_alert_says_as_much_of_its_spread_as_is_safe(at_one, at_each, said):
    frame = records(12)
    each = frame[frame["Event Date"] >= "2022-12-19"].groupby("Practice")
    cases = pd.concat([each.head(at_each), each.get_group("A81001").sample(at_one, replace=True)])
    cases = cases.assign(Age=30, **{"Read Code": "A55..", "Read Term": "Measles"})
    cases["Patient ID"] = 90_000 + np.arange(len(cases))
    update = counted(extract := extract_of(pd.concat([frame, cases]).drop(columns="Region"))).weekly
    (signal,) = (
        s for s in update.disease if "Measles" in update.cases.conditions.names[s.condition]
    )
    assert f"They come from {said}" in Release(RULES["hes"], extract).say(told(update, signal))


def test_it_has_no_instructions_and_nothing_on_what_has_been_repaired():
    frame = records(30, 600)
    week = frame[frame["Event Date"] >= "2023-04-24"].copy()
    week.loc[week.index[::3], "Episode"] = "Recall"
    twice = Scope(column="Practice", sources=("A81005",))
    first = extract_of(frame.drop(week.index), repairs=(DropCopies(scope=twice),))
    later = added(counted(first), source_of(pd.concat([week, week[week.Practice == "A81005"]])))
    screen, said = " ".join(map(str, about_data(later.weekly))), words(made(later))
    assert "duplicate rows" in screen and "Say what it means" in screen
    assert "is not counted as incident." in said
    assert "duplicate" not in said and " tab" not in said
    sent = len(week) + (week.Practice == "A81005").sum()
    assert str(headline(later.weekly, None)).endswith(
        f": {len(week):,} records. Before any filters and repairs, it had {sent:,}."
    )


def test_a_condition_that_is_mostly_hidden_has_a_note_in_place_of_a_chart():
    frame = records(30, 25)
    frame = frame[(frame["Read Code"] != "H27z.") | (frame["Event Date"] < "2023-04-27")]
    document = made(counted(extract_of(frame)), bulletin=("Asthma", "Influenza"))
    assert "There is no chart for Influenza" in words(document)
    assert "Seasons of the other conditions" not in [each.title for each in document.numbers]


def test_a_latest_week_with_no_rate_is_still_the_bulletin_s_week():
    frame = records().copy()
    is_latest = frame["Event Date"] >= "2022-11-07"
    frame.loc[is_latest, "Practice"] = frame.Practice.str.replace("A81", "E82")
    document = made(counted(extract_of(frame), registered()))
    said = words(document)
    assert "Week 45 of 2022" in str(document.sections[0]) and not tables(document)
    assert "There is no rate in 2022-W45 for Influenza and Asthma: none of the practices" in said
    assert "2022-W44" not in said and "The list sizes lack 6 practices" in said
