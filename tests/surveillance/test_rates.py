"""Each rate against the same sum done by hand, whatever has been filtered or left out."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cmr_desktop.records.choices import Bands, RangeFilter, Scope, SetAside, ValuesFilter
from cmr_desktop.surveillance import rate_exhibits, rate_findings, rates
from cmr_desktop.surveillance.data_findings import data_findings
from cmr_desktop.surveillance.population import Split
from cmr_desktop.surveillance.rate_columns import rate_columns
from cmr_desktop.surveillance.rate_exhibits import Period
from cmr_desktop.surveillance.seasons import Seasons
from cmr_desktop.workflows import checking
from cmr_desktop.workflows.seasons import seasons_of
from tests.rate_data import QUIET, REGIONS, banded, counted, extract_of, records, registered

ESP = [
    5000,
    *[5500] * 3,
    6000,
    6000,
    6500,
    *[7000] * 4,
    6500,
    6000,
    5500,
    5000,
    4000,
    2500,
    1500,
    1000,
]
LAST_MONDAY, RATE, BANDS = "2022-11-07", "Per 100,000", [0, 5, 15, 45, 65]


def latest(update, *by, period=Period.WEEK):
    table = rate_exhibits.by_groups(update, Seasons.of(update, 0), by, period).table()
    return pd.DataFrame({f.heading: f.texts() if f.labels else f.values for f in table.fields})


def flu(frame, since=LAST_MONDAY):
    return frame[(frame["Read Code"] == "H27z.") & (frame["Event Date"] >= since)]


def by_hand(where="Age >= 0", frame=None):
    cases = flu(records() if frame is None else frame).query(where)
    return 1e5 * len(cases) / registered().query(where).Patients.sum()


def standardised_by_hand(where="Age >= 0", frame=None):
    cases, people = (
        flu(records() if frame is None else frame).query(where),
        registered().query(where),
    )
    people = people.groupby((people.Age // 5).clip(upper=18)).Patients.sum()
    shares = pd.Series(ESP)[people.index]
    specific = ((cases.Age // 5).clip(upper=18).value_counts() / people).fillna(0)
    return 1e5 * (specific * shares).sum() / shares.sum()


def test_rates_by_age_region_and_sex():
    update = counted(extract_of(records()), registered(), age_edges=(3, 50)).weekly
    everyone = latest(update).iloc[0]
    assert everyone[RATE] == pytest.approx(by_hand())
    assert everyone.Standardised == pytest.approx(standardised_by_hand())
    limits = stats.chi2.ppf([0.025, 0.975], 2 * everyone.Cases + np.array([0, 2])) / 2
    assert [everyone["Lower limit"], everyone["Upper limit"]] == pytest.approx(
        1e5 * limits / registered().Patients.sum()
    )
    ages = "Age < 3", "3 <= Age < 50", "Age >= 50"
    assert latest(update, Split.AGE)[RATE].tolist() == pytest.approx([*map(by_hand, ages)])
    crossed = latest(update, Split.REGION, Split.SEX)
    groups = [f"Region == '{r}' and Sex == '{s}'" for r in ("North", "South") for s in "FM"]
    assert crossed[RATE].tolist() == pytest.approx([*map(by_hand, groups)])
    assert crossed.Standardised.tolist() == pytest.approx([*map(standardised_by_hand, groups)])
    practices = [by_hand(f"Practice == '{each}'") for each in REGIONS]
    assert latest(update, Split.PRACTICE)[RATE].tolist() == pytest.approx(practices)
    month = 1e5 * len(flu(records(), "2022-10-17")) / 4 / registered().Patients.sum()
    assert latest(update, period=Period.MONTH)[RATE][0] == pytest.approx(month)
    series = update.population.weekly_rates([0], (Split.REGION,))[:, 0, 1:, -1]
    shown = latest(update, Split.REGION)[[RATE, "Lower limit", "Upper limit", "Standardised"]]
    assert pytest.approx(np.sort(shown.to_numpy(), axis=0)) == np.sort(series).T


def keeping(column, *values, keep=True):
    return {"filters": (ValuesFilter(column=column, values=values, keep=keep),)}


def aged(low, high):
    return {"filters": (RangeFilter(column="Age", low=low, high=high),)}


@pytest.mark.parametrize(
    ("choices", "where", "whom"),
    [
        (aged(5, 14), "5 <= Age <= 14", "ages 5 to 14"),
        (aged(45, None), "Age >= 45", "ages 45 and over"),
        (keeping("Sex", "F"), "Sex == 'F'", "female patients"),
        (keeping("Region", "North"), "Region == 'North'", ""),
        (keeping("Practice", "A81002", keep=False), "Practice != 'A81002'", ""),
        (keeping("Read Code", "H27z."), "Age >= 0", ""),
        (
            {"derived": (Bands(name="Group", column="Age", edges=(0, 65)),)}
            | {"filters": (ValuesFilter(column="Group", values=("65 and over",)),)},
            "Age >= 65",
            "ages 65 and over",
        ),
        (
            {"repairs": (SetAside(scope=Scope(column="Practice", sources=("A81001",))),)},
            "Practice != 'A81001'",
            "",
        ),
    ],
)
def test_the_denominator_follows_the_numerator(choices, where, whom):
    update = counted(extract_of(records(), **choices), banded([*range(0, 96, 5)])).weekly
    everyone = latest(update).iloc[0]
    assert everyone[RATE] == pytest.approx(by_hand(where))
    assert everyone.Standardised == pytest.approx(standardised_by_hand(where))
    assert str(rate_findings.latest_week(update, Seasons.of(update, 0))).startswith(
        f"Influenza, {whom}:" if whom else "Influenza:"
    )


def totals():
    return registered().groupby("Practice", as_index=False).Patients.sum()


@pytest.mark.parametrize(
    ("choices", "lists", "why"),
    [
        (aged(5, 14), totals, "filtered by age, and the list sizes are not divided by age"),
        (aged(5, 11), lambda: banded(BANDS), "cuts a band of the list sizes, which start at 0, 5"),
        (keeping("Sex", "M"), totals, "not divided by sex"),
        (keeping("Smoker", "Yes"), registered, "filtered by ‘Smoker’"),
        ({}, lambda: registered().query("Sex == 'F'"), "have no male patients"),
        ({}, lambda: registered().query("Age < 18"), "no one aged 18 and over"),
        (
            keeping("Practice", "A81001", "A81004"),
            lambda: registered().groupby("Region", as_index=False).Patients.sum(),
            "filtered by ‘Practice’",
        ),
    ],
)
def test_there_is_no_rate_where_it_cannot_and_a_sentence_says_why(choices, lists, why):
    update = counted(extract_of(records(), **choices), lists()).weekly
    assert RATE not in latest(update) and np.isnan(update.population.weekly_rates([0], ())).all()
    assert why in str(rate_findings.findings(update)[0])


def test_silent_excluded_and_unlisted_practices_are_out_on_both_sides():
    frame = records()
    frame = frame[(frame.Practice != "A81001") | (frame["Event Date"] < LAST_MONDAY)]
    lists = pd.concat([registered(), registered().assign(Practice=lambda t: "Y" + t.Practice)])
    project = counted(extract_of(frame), lists.query("Practice != 'A81002'"), excluded=("A81003",))
    assert latest(project.weekly)[RATE][0] == pytest.approx(by_hand("Practice > 'A81003'"))
    assert "lack 1 practice" in str(rate_findings.findings(project.weekly)[0])


@pytest.mark.parametrize("weeks_since", [0, 1])
def test_a_supplier_that_sent_two_days_of_a_week_is_out_on_both_sides(weeks_since):
    monday = np.datetime64(LAST_MONDAY) - 7 * weeks_since
    frame = records(6, 1500).assign(**{"Clinical System": records(6, 1500).Region + " Web"})
    is_lost = frame["Event Date"].between(str(monday + 2), str(monday + 6))
    project = counted(extract_of(frame[~is_lost | (frame.Region == "North")]), registered())
    update, week = project.weekly, frame[frame["Event Date"].between(str(monday), str(monday + 6))]
    cases = len(flu(week, str(monday)).query("Region == 'North'"))
    found = seasons_of(project, update, 0, QUIET)
    rate = rate_exhibits.seasons(update, found).table()[RATE].values[-1 - weeks_since]
    assert rate == pytest.approx(
        1e5 * cases / registered().query("Region == 'North'").Patients.sum()
    )
    assert found.left_out.sum() == found.left_out[-1 - weeks_since] == 4
    # Alerts keep their two days' cases, and expect no more of them.
    assert update.cases.exposure[1:, -1 - weeks_since].min() == pytest.approx(2 / 7, abs=0.04)
    said = [str(each) for each in data_findings(update) if "silent" in str(each)]
    if not weeks_since:
        assert len(said) == 1 and said[0].startswith("All 4 practices on South Web have fallen")
        assert "in 2 of 6 practices" in str(rate_findings.covering(update, found))


def test_chance_closing_days_and_misdating_cut_no_week_short():
    frame = records(30, 600)
    day = pd.to_datetime(frame["Event Date"])
    monday = (day - pd.to_timedelta(day.dt.day_of_week, "D")).astype(str)
    is_misdated = (frame.Practice == "A81003") & (monday == "2023-01-16")
    for each in (
        records(30, 40),
        frame[(frame.Practice != "A81002") | (day.dt.day_of_week < 4)],
        frame[~frame["Event Date"].between("2022-12-27", "2022-12-30")],
        frame.assign(**{"Event Date": frame["Event Date"].mask(is_misdated, monday)}),
    ):
        assert not counted(extract_of(each)).weekly.trends.is_cut_short[:, :-1].any()


@pytest.mark.parametrize("lost", ["0", ""])
def test_a_practice_that_lost_its_ages_counts_only_in_the_crude_rate(lost):
    frame = records().astype({"Age": str})
    frame.loc[frame.Practice == "A81004", "Age"] = lost
    update, others = counted(extract_of(frame), registered()).weekly, "Practice != 'A81004'"
    assert latest(update)[RATE][0] == pytest.approx(by_hand())
    assert latest(update).Standardised[0] == pytest.approx(standardised_by_hand(others))
    assert latest(update, Split.AGE)[RATE][0] == pytest.approx(by_hand(f"{others} and Age < 5"))
    for by in ((Split.AGE,), (Split.AGE, Split.SEX)):
        table = latest(update, *by)
        unknown = table[table["Age band"] == "Not known"]
        assert unknown.Cases.sum() == len(flu(records()).query(f"not ({others})")) > 0
        assert table.Cases.sum() == len(flu(records())) and unknown[RATE].isna().all()


def test_each_week_has_the_list_of_its_time_and_a_part_week_its_share():
    lists = pd.concat(
        [
            totals().assign(Date=f"2022-{month}-01", Patients=size)
            for month, size in ((10, 1000), (11, 2000))
        ]
    )
    lists = lists[(lists.Practice != "A81001") | (lists.Date < "2022-11")]
    update = counted(extract_of(records().query("`Event Date` < '2022-11-09'")), lists).weekly
    people = update.population.people(())
    assert people[:5].tolist() == [6000] * 4 + [11_000]
    assert people[5] == pytest.approx(11_000 * 2 / 7, rel=0.15)


def test_a_group_that_the_list_cannot_match_has_no_rate():
    frame = records().assign(Region=lambda rows: np.where(rows.index % 2, "North", "South"))
    update = counted(extract_of(frame), banded(BANDS), age_edges=(5, 10, 15)).weekly
    ages = latest(update, Split.AGE)[RATE]
    assert ages.isna().tolist() == [False, True, True, False]
    assert RATE not in latest(update, Split.REGION)
    said = " ".join(map(str, rate_findings.findings(update)))
    assert "no rate for ages 5 to 9 and 10 to 14" in said and "no rates by ‘Region’" in said


@pytest.mark.parametrize("ages", ["Age < 15", "5 <= Age < 15", "Age >= 5", "15 <= Age < 65"])
@pytest.mark.parametrize("strays", [0, 2])
def test_an_extract_of_some_ages_is_not_divided_by_the_others(ages, strays):
    frame = records(30)
    extract = extract_of(pd.concat([frame.query(ages), frame.query(f"not ({ages})")[:strays]]))
    update = counted(extract, banded(BANDS)).weekly
    assert update.population.people(())[0] == registered().query(ages).Patients.sum()


def test_a_disease_of_old_age_or_a_capped_age_is_divided_by_everyone():
    frame = records(30)
    old = frame[np.random.default_rng(0).random(len(frame)) < ((frame.Age - 30).clip(0) / 65) ** 2]
    for each in (old, frame.assign(Age=frame.Age.clip(upper=75))):
        update = counted(extract_of(each), registered()).weekly
        assert update.population.people(())[0] == registered().Patients.sum()


def test_a_part_week_gives_the_whole_list_and_says_that_its_rate_is_scaled():
    update = counted(
        extract_of(records().query("`Event Date` < '2022-11-09'")), registered()
    ).weekly
    found = Seasons.of(update, 0)
    assert f"{registered().Patients.sum():,} registered" in str(
        rate_findings.covering(update, found)
    )
    assert "only 2 of its days, so the rate is" in str(rate_findings.latest_week(update, found))


@pytest.mark.parametrize("names", [["0-4", "5-14", "15-44", "45-64", "65+"], BANDS])
def test_records_in_bands_are_standardised_by_those_bands(names):
    frame = records().assign(
        Age=np.array(names)[np.searchsorted(BANDS, records().Age, "right") - 1]
    )
    coarse = counted(extract_of(records()), banded(BANDS)).weekly
    update = counted(extract_of(frame), registered()).weekly
    assert latest(update).Standardised[0] == pytest.approx(latest(coarse).Standardised[0])


def test_the_standardised_interval_holds_with_few_cases():
    rng, people = np.random.default_rng(0), np.array([9000.0, 30_000, 2000])
    weights, means = rates.case_weights(people, np.array([0.2, 0.6, 0.2])), np.array([3, 2, 0.6])
    low, high = rates.standardised_limits(rng.poisson(means, (4000, 3)).astype(float), weights)
    assert 0.95 <= np.mean((low <= means @ weights) & (means @ weights <= high)) <= 0.995
    # Where the people are as the standard's, it is the exact interval of the crude rate.
    cases, alike = np.array([[4.0, 1, 2]]), rates.case_weights(people, people / people.sum())
    exact = [
        limit(cases.sum(axis=1), people.sum()) for limit in (rates.lower_limit, rates.upper_limit)
    ]
    assert np.ravel(rates.standardised_limits(cases, alike)) == pytest.approx(np.ravel(exact))


def test_open_faults_are_left_out_of_a_seasons_rates_on_both_sides():
    frame = records(30, 600).copy()
    is_late = frame["Event Date"] >= "2023-04-10"
    switched = is_late & (frame.Practice == "A81002") & (frame["Read Code"] == "H33..")
    frame.loc[switched, ["Read Code", "Read Term"]] = "663V.", "Asthma severity"
    twice = frame[is_late & (frame.Practice == "A81005")]
    project = counted(extract_of(pd.concat([frame, twice])), banded(BANDS))
    update, week = project.weekly, frame[frame["Event Date"] >= "2023-04-24"]
    for condition, (code, faulty) in enumerate(
        {"H27z.": ["A81005"], "H33..": ["A81002", "A81005"]}.items()
    ):
        found, sound = seasons_of(project, update, condition, QUIET), "Practice not in @faulty"
        people = registered().query(sound).Patients.sum()
        table = rate_exhibits.seasons(update, found).table()
        cases = (week.query(sound)["Read Code"] == code).sum()
        assert table[RATE].values[-1] == pytest.approx(1e5 * cases / people)
        assert found.left_out[-4:].tolist() == [0, *[len(faulty)] * 3]
    assert "leave out 2 practices" in str(rate_findings.covering(update, found))


@pytest.mark.parametrize("has_lists", [True, False])
def test_a_default_age_makes_no_peak_in_its_band(has_lists):
    frame = records(30, 600).copy()
    frame.loc[(frame["Event Date"] >= "2023-04-10") & (frame.Practice == "A81002"), "Age"] = 99
    project = counted(extract_of(frame), *[banded(BANDS)] * has_lists)
    found = seasons_of(project, project.weekly, 0, QUIET)
    table = rate_exhibits.by_groups(project.weekly, found, (Split.AGE,)).table()
    week, old = flu(frame, "2023-04-24"), "Age >= 65 and Practice != 'A81002'"
    row = table["Age band"].texts().index("65 and over")
    assert found.counts[-1] == len(week) and table["Cases"].values[row] == len(week.query(old))
    if has_lists:
        assert table["List size"].values[row] == registered().query(old).Patients.sum()
        assert "leave out 1 practice where age" in rate_findings.lacking(found, Split.AGE)


def test_a_practice_that_starts_to_call_every_episode_new_makes_no_peak():
    frame = records(30, 600).copy()
    is_wrong = (frame["Event Date"] >= "2023-04-10") & (frame.Practice == "A81002")
    frame.loc[(frame.index % 2 == 0) & ~is_wrong, "Episode"] = "Review"
    project = counted(extract_of(frame), banded(BANDS))
    found = seasons_of(project, project.weekly, 0, QUIET)
    assert found.left_out[-4:].tolist() == [0, 1, 1, 1]


def test_another_word_for_a_new_episode_leaves_no_practice_out():
    frame = records(30, 600).copy()
    is_changed = (frame["Event Date"] >= "2023-04-10") & (frame.Practice == "A81002")
    frame["Episode"] = np.where(
        frame.index % 2, np.where(is_changed, "First ever", "New"), "Review"
    )
    project = counted(extract_of(frame), banded(BANDS))
    assert checking.review(project.extract, QUIET).open
    assert not seasons_of(project, project.weekly, 0, QUIET).left_out.any()


def test_week_53_is_held_against_the_week_that_began_52_weeks_before():
    assert rate_findings.earlier_weeks("2026-W53") == ("2026-W52", "2026-W01")
    assert rate_findings.earlier_weeks("2027-W01") == ("2026-W53", "2026-W01")


def test_a_nation_s_small_rate_is_not_printed_as_zero():
    styles = (rate_columns(np.array([people]))[1].style for people in (50e3, 50e6))
    assert [format(0.02, style) for style in styles] == ["0.0", "0.02"]


def test_estimated_cases_agree_with_their_rates_and_their_total():
    types = np.random.default_rng(0).choice(["New", "Review", ""], len(records()))
    update = counted(extract_of(records().assign(Episode=types)), registered()).weekly
    found = Seasons.of(update, 0)
    table = rate_exhibits.by_groups(update, found, (Split.AGE,)).table()
    cases, people = (
        np.array([float(text.replace(",", "") or "nan") for text in table[heading].texts()])
        for heading in ("Cases", "List size")
    )
    assert (cases % 1).any()
    by_hand = [f"{rate:,.1f}".replace("nan", "") for rate in 1e5 * cases / people]
    assert table[RATE].texts() == by_hand
    assert cases.sum() == pytest.approx(found.counts[-1], abs=0.25)
    said = str(rate_findings.latest_week(update, found))
    assert f"an estimated {found.counts[-1]:.1f} cases" in said
