"""A condition's weekly table and chart."""

from dataclasses import replace
from enum import StrEnum

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import NOBODY, Counted
from cmr_desktop.core.drafts import (
    Count,
    Derived,
    Draft,
    DraftColumn,
    Label,
    Plot,
    ScreenOnly,
    Shape,
    Words,
)
from cmr_desktop.core.exhibits import Drafted, exhibit
from cmr_desktop.core.tables import Field, Kind
from cmr_desktop.records.dataset import Column
from cmr_desktop.surveillance.calendar import week_name, week_of
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.counting import Counting
from cmr_desktop.surveillance.estimation import ASSUMPTION, INCIDENT, UNKNOWN
from cmr_desktop.surveillance.exposure import by_week
from cmr_desktop.surveillance.findings import people_of
from cmr_desktop.surveillance.result import Update
from cmr_desktop.surveillance.signals import Signal, is_series_of, rows_of

WEEK, RECORDS, NOTE = "Week", "Records", "Note"
RECORDED, MISSING_TYPE, ESTIMATE, AT_MOST = "Incident", "No type", "Estimate", "At most"
EXPECTED, LIMIT = "Expected", "Limit"
FINAL, FINAL_LOW, FINAL_HIGH = "Likely final", "Final from", "Final to"
WEEKS_RANKED = 8
MOST_SIGNALS = 200  # in a report, which counts the patients behind each


class Breakdown(StrEnum):
    NONE = "Everyone"
    AGE = "Age band"
    PRACTICE = "Practice"
    REGION = "Region"


def breakdowns(cases: Cases) -> dict[Breakdown, Column]:
    """Those that the records have a column for."""
    columns = cases.band, cases.practice, cases.region
    named = ((by, each) for by, each in zip(list(Breakdown)[1:], columns, strict=True) if each.name)
    return {Breakdown.NONE: cases.records.or_blank(None), **dict(named)}


@exhibit("weekly.incidence")
def incidence(
    audience: Audience,
    update: Update,
    condition: int | None,
    by: Breakdown = Breakdown.NONE,
    alert: Signal | None = None,
) -> Plot[Draft] | None:
    """Of one condition or, given None, of every record. Clusters play no part.

    The screen can narrow it to the ages and region of an `alert`.
    """
    counting = audience.once(Counting, update)
    cases, grid = counting.cases, audience.once(_Grid, update, by)
    rows, cells, name = counting.included, grid.cells, "All records"
    if condition is not None:
        own = np.flatnonzero(cases.conditions.codes_of(condition).take(grid.codes))
        rows, cells = rows[own], cells[own]
        if not (audience.is_exact or audience.allows(counting.total(rows)).all()):
            return None
        (name,) = audience.screen([cases.conditions.names[condition]])
    if alert:
        assert audience.is_exact
        own = np.flatnonzero(np.isin(rows, rows_of(alert, cases, rows)))
        rows, cells, name = rows[own], cells[own], f"{name}, {people_of(alert, cases)}"

    def count(*states: int) -> Counted:
        return counting.count(rows, cells, len(grid.week), *states)

    # Other tables count all the weeks and, of every record, the latest and those that are ranked.
    age = week_of(cases.calendar.days[-1]) - counting.weeks[grid.week]
    sums = [np.arange(len(age))]
    if condition is None:
        sums += [np.flatnonzero(age < weeks) for weeks in (1, WEEKS_RANKED)]
    records, y, note = count(), (RECORDS,) * 3, ""
    estimate = np.bincount(cells, cases.episodes[rows], len(age)).round()
    columns: list[DraftColumn] = [
        week_column(counting, grid.week, records),
        *grid.labels,
        Count(RECORDS, records, subtotals=sums),
    ]
    words = f"The number of {counting.trends.noun}s in each week."
    if counting.trends.accuracy:
        most, y = count(INCIDENT, UNKNOWN), (ESTIMATE, RECORDED, AT_MOST)
        about = "If all with no type were incident"
        columns += [
            Count(RECORDED, count(INCIDENT), explanation="Recorded as first or new"),
            Count(MISSING_TYPE, count(UNKNOWN), subtotals=sums if condition is None else ()),
            Count(ESTIMATE, most.part(estimate), is_estimate=True, explanation=ASSUMPTION),
            Count(AT_MOST, most, (RECORDED, MISSING_TYPE), True, explanation=about),
        ]
        note = "Incident means first or new. ‘At most’ adds every record that has no type."
        words = "Estimated incident episodes, between those recorded and the most there can be."
    if by is Breakdown.NONE:
        columns += _limits(update, condition, alert, grid.week) if audience.is_exact else []
        columns += [] if alert else _finals(audience, update, condition, grid.week, estimate, y[0])
    columns.append(Words(NOTE, grid.notes))
    columns = [replace(c, subject=name) if isinstance(c, Count) else c for c in columns]
    draft = Draft(f"Weekly incidence: {name}", columns, note)
    words += "" if audience.is_exact else " A gap is a hidden count."
    shape, group = (Shape.BAND, "") if by is Breakdown.NONE else (Shape.LINES, by.value)
    up = f"{counting.trends.noun.capitalize()}s"
    return Plot(draft.title, shape, draft, WEEK, y, words, "", up, group, prints_table=True)


@exhibit("weekly.incidence")
def notable_incidence(audience: Audience, update: Update, place: int) -> Drafted:
    """Conditions that grew, and then the user's own. Charting a hidden alert's would reveal it."""
    counting, signals = audience.once(Counting, update), update.disease[:MOST_SIGNALS]
    grown = (each.condition for each in signals if audience.allows(counting.behind(each)).all())
    notable = list(dict.fromkeys([*grown, *range(len(update.settings.conditions))]))
    return incidence(update, notable[place]).draft(audience) if place < len(notable) else None


def week_column(counting: Counting, week: np.ndarray, records: Counted) -> Label:
    """A week that is there only for a few stray dates would give those dates away."""
    names, is_covered = list(map(week_name, counting.weeks)), counting.cases.calendar.is_covered
    people = np.where(is_covered[week], NOBODY.people, np.minimum(records.people, records.records))
    return Label(WEEK, [names[at] for at in week], Counted.of(people))


class _Grid:
    """A table's rows, which are weeks by groups, and the row of each included record."""

    def __init__(self, audience: Audience, update: Update, by: Breakdown) -> None:
        counting = audience.once(Counting, update)
        cases, rows = counting.cases, counting.included
        self.codes = cases.code.codes[rows]
        column, weeks = breakdowns(cases)[by].take(rows), len(counting.weeks)
        groups = np.flatnonzero(column.counts) if column.name else np.zeros(1, int)
        cells = cases.week[rows] * np.int64(len(groups))
        cells += np.searchsorted(groups, np.arange(len(column.labels))).take(column.codes)
        kept, aside = np.arange(weeks * len(groups)), np.zeros(weeks * len(groups))
        if (in_use := counting.trends.in_use) is not None:
            # A week that is wholly set aside has no row, since a zero would mean no cases.
            usual = by_week(column, cases.practice.codes[rows], len(in_use))[groups] * 1.0
            aside = (usual @ (1 - in_use) / usual.sum(axis=1, keepdims=True).clip(1)).T.ravel()
            kept = np.flatnonzero((aside.round(6) < 1) | np.isin(kept, cells))
            cells = np.searchsorted(kept, cells)
        self.cells, (self.week, own) = cells, np.divmod(kept, len(groups))
        self.labels: list[Label] = []
        if column.name:
            behind = counting.count(rows, column.codes, len(column.labels))[groups[own]]
            names = audience.values(column.name, [column.label(at) or "Not known" for at in groups])
            self.labels.append(Label(by.value, [names[at] for at in own], behind))
        remarks = (
            np.array(cases.calendar.notes())[self.week],
            np.where(update.provisional[self.week], "Provisional", ""),
            np.where(aside[kept].round(6) > 0, "Some records are set aside", ""),
        )
        self.notes = ["; ".join(filter(None, said)) for said in zip(*remarks, strict=True)]


def _limits(
    update: Update, condition: int | None, alert: Signal | None, week: np.ndarray
) -> list[DraftColumn]:
    assert update.trends
    series = update.trends.watch.series
    is_wanted = is_series_of(alert, series, update.trends.cases) if alert else series.is_whole
    if not len(rows := np.flatnonzero(is_wanted & (series.condition == condition))):
        return []
    limits, figures = series.limits[rows[0]], np.full((2, len(update.provisional)), np.nan)
    figures[:, series.first :] = (
        limits.expected.mean,
        limits.threshold(update.settings.false_alarms),
    )
    about = "From the weeks before it", "The most that would raise no alarm in this one series"
    return [
        ScreenOnly(Field(heading, Kind.STATISTIC, values[week], style=",.0f", explanation=words))
        for heading, values, words in zip((EXPECTED, LIMIT), figures, about, strict=True)
    ]


def _finals(
    audience: Audience,
    update: Update,
    condition: int | None,
    week: np.ndarray,
    counts: np.ndarray,
    heading: str,
) -> list[DraftColumn]:
    """`heading` is that of the `counts`."""
    assert update.trends
    if not (lateness := update.trends.lateness):
        return []
    so_far, figures = np.zeros(weeks := len(update.provisional)), np.full((3, weeks), np.nan)
    so_far[week] = counts
    figures[0, lateness.places] = 1 + lateness.to_come[-1 if condition is None else condition]
    figures[1:, lateness.places] = lateness.final(condition, so_far[lateness.places])[1:]
    growth = figures[0, week] if audience.is_exact else (20 * figures[0, week]).round() / 20
    about = "Once late records have come"
    ends = (
        Field(name, Kind.STATISTIC, values[week], style=",.0f", explanation="The 95% interval")
        for name, values in zip((FINAL_LOW, FINAL_HIGH), figures[1:], strict=True)
    )
    final = Derived(FINAL, (heading,), lambda shown: shown * growth, ",.0f", explanation=about)
    return [final, *map(ScreenOnly, ends)]
