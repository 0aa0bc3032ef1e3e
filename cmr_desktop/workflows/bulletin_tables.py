"""A bulletin's tables, which only rearrange cells that have been protected already."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cmr_desktop.core.week_axis import PROVISIONAL
from cmr_desktop.reports.control.protected import Cells, Protected
from cmr_desktop.reports.document import Chart
from cmr_desktop.surveillance.rate_columns import (
    CASES,
    HIGH,
    LEVEL,
    LOW,
    NOTE,
    PEOPLE,
    RATE,
    STANDARDISED,
    WEEK,
)
from cmr_desktop.surveillance.rate_exhibits import NOT_KNOWN
from cmr_desktop.surveillance.rate_findings import earlier_weeks

CONDITION, GROUP = "Condition", "Group"
Pick = tuple[Protected, str, int | None]  # a column and a row, either of which may be absent


def at_a_glance(
    seasons: Mapping[str, Protected], everyone: Mapping[str, Protected], rises: list[str]
) -> Protected:
    """Each is by condition."""
    tables = list(seasons.values())
    weeks = tables[0].texts(WEEK)
    before, last_year = earlier_weeks(weeks[-1])
    value = _value(tables[0])

    def column(heading: str, source: str, week: str = weeks[-1]) -> Cells:
        return _picked(heading, [(table, source, _row(table, week)) for table in tables])

    columns = [_words(CONDITION, list(seasons)), column(CASES, CASES)]
    if value == RATE:
        columns += [column(RATE, RATE), _interval(column(LOW, LOW), column(HIGH, HIGH))]
    columns += [
        column("Week before", value, before),
        column("Year before", value, last_year),
        _picked(
            STANDARDISED[0],
            [(it, STANDARDISED[0], _row(it, weeks[-1])) for it in everyone.values()],
        ),
        column(LEVEL, LEVEL),
        _words("Rise", rises),
    ]
    unsure = " (provisional)" if PROVISIONAL in tables[0].texts(NOTE)[-1] else ""
    table = _table(f"At a glance{unsure}", columns, "weekly.glance")
    if last_year in weeks and last_year[4:] != weeks[-1][4:]:
        return replace(table, note=f"Last year had no week 53, so the year before is {last_year}.")
    return table


def across(by: str, tables: Mapping[str, Sequence[Protected]]) -> Protected:
    """A row for each condition, and a column for each group of its tables."""
    columns, first = [_words(CONDITION, list(tables))], next(iter(tables.values()))
    week = first[0].texts(WEEK)[0]
    for at, table in enumerate(first):
        value = _value(table)
        for group in table.columns[1].texts:
            if group != NOT_KNOWN:
                heading = group if value == _value(first[0]) else f"{group}, cases"
                picks = [(own[at], value, _row(own[at], week, group)) for own in tables.values()]
                columns.append(_picked(heading, picks))
    what = "Cases per 100,000" if _value(first[0]) == RATE else "Cases"
    return _table(f"{what} by {by}, {week}", columns, "weekly.across")


def in_detail(name: str, everyone: Protected, groups: Sequence[Protected]) -> Protected:
    rows, names = [(everyone, 0)], ["Everyone"]
    for table in groups:
        split = table.columns[1]
        for row, group in enumerate(split.texts):
            if group != NOT_KNOWN or table.texts(CASES)[row] != "0":
                rows.append((table, row))
                names.append(f"{split.name}: {group}")

    def column(heading: str) -> Cells:
        return _picked(heading, [(table, heading, row) for table, row in rows])

    columns = [
        _words(GROUP, names),
        *map(column, (CASES, PEOPLE, RATE)),
        _interval(column(LOW), column(HIGH)),
        column(STANDARDISED[0]),
        _interval(column(STANDARDISED[1]), column(STANDARDISED[2]), "Its interval"),
    ]
    return _table(f"In {everyone.texts(WEEK)[0]}: {name}", columns, "weekly.detail")


def side_by_side(charts: Mapping[str, Chart]) -> Chart:
    """Several conditions' seasons as one figure."""
    tables = [chart.table for chart in charts.values()]
    fullest = max(charts.values(), key=lambda chart: len(chart.y))
    names = [name for name, chart in charts.items() for _ in range(len(chart.table))]
    rows = [(table, row) for table in tables for row in range(len(table))]
    columns = [
        _picked(each.name, [(table, each.name, row) for table, row in rows])
        for each in fullest.table.columns
    ]
    title = "Seasons of the other conditions"
    table = replace(fullest.table, title=title, columns=(_words(CONDITION, names), *columns))
    return replace(fullest, title=title, table=table, panel=CONDITION)


def _row(table: Protected, *labels: str) -> int | None:
    """The one that starts with these, which conditions need not all have."""
    rows = list(zip(*(cells.texts for cells in table.columns[: len(labels)]), strict=True))
    return rows.index(labels) if labels in rows else None


def _value(table: Protected) -> str:
    return RATE if any(cells.name == RATE for cells in table.columns) else CASES


def _picked(heading: str, picks: Sequence[Pick]) -> Cells:
    texts, why, values = [""] * len(picks), np.zeros(len(picks), int), np.full(len(picks), np.nan)
    like = Cells(heading, texts, why)
    for at, (table, name, row) in enumerate(picks):
        cells = next((each for each in table.columns if each.name == name), None)
        if cells and row is not None:
            like, texts[at], why[at] = cells, cells.texts[row], cells.why[row]
            values[at] = np.nan if cells.values is None else cells.values[row]
    numbers = None if like.values is None else values
    return replace(like, name=heading, texts=texts, why=why, values=numbers)


def _words(heading: str, texts: list[str]) -> Cells:
    return Cells(heading, texts, np.zeros(len(texts), int))


def _interval(low: Cells, high: Cells, heading: str = "95% interval") -> Cells:
    ends = zip(low.texts, high.texts, low.why, strict=True)
    return Cells(heading, [a if why or not a else f"{a} to {b}" for a, b, why in ends], low.why)


def _table(title: str, columns: Sequence[Cells], table_id: str) -> Protected:
    filled = tuple(each for each in columns if any(each.texts))
    return Protected(title, filled, "", False, None, len(filled[0].texts), False, table_id)
