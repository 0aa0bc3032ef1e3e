"""Tables and charts of rates: by season, and by age, region and sex."""

from enum import StrEnum

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.drafts import (
    Draft,
    DraftColumn,
    Label,
    Plot,
    Shape,
    Words,
)
from cmr_desktop.core.exhibits import exhibit
from cmr_desktop.core.week_axis import PLACE, PROVISIONAL, span
from cmr_desktop.core.wording import counted
from cmr_desktop.records.census import census_of
from cmr_desktop.surveillance.calendar import week_name
from cmr_desktop.surveillance.groups import Groups
from cmr_desktop.surveillance.population import OF_PLACES, Split, Splits, column_of
from cmr_desktop.surveillance.rate_columns import (
    CASES,
    HIGH,
    LOW,
    NOTE,
    PEOPLE,
    RATE,
    SEASON,
    THRESHOLDS,
    WEEK,
    about_standard,
    cases_column,
    level_columns,
    note_on,
    rate_columns,
    standardised_columns,
)
from cmr_desktop.surveillance.result import Update
from cmr_desktop.surveillance.seasons import Levels, Seasons

NOT_KNOWN = "Not known"
RECENT_WEEKS = 16
_EARLIER_SEASONS = 5


class Period(StrEnum):
    WEEK = "The latest week"
    MONTH = "The last 4 weeks"
    SEASON = "This season so far"


def splits_of(update: Update) -> list[Split]:
    """Those that the records have, apart from practices."""
    cases, splits = update.cases, (Split.AGE, Split.REGION, Split.SEX)
    return [split for split in splits if cases and column_of(cases, split).distinct]


@exhibit("weekly.seasons")
def seasons(audience: Audience, update: Update, found: Seasons) -> Plot[Draft] | None:
    cases, size = found.cases, len(found.year)
    if not (found.years and (name := name_of(audience, update, found))):
        return None
    weeks = np.flatnonzero(
        found.is_known & np.isin(found.year, found.years[-_EARLIER_SEASONS - 1 :])
    )
    behind = cases.counted(audience, found.rows, cases.week[found.rows], size)[weeks]
    periods = _longer_periods(found)
    sums = [np.flatnonzero(np.isin(weeks, each)) for each in periods]
    columns: list[DraftColumn] = [
        Words(WEEK, [week_name(week) for week in cases.calendar.weeks[weeks]]),
        Words(SEASON, [found.season_name(year) for year in found.year[weeks]]),
        Words(PLACE, [str(at + 1) for at in found.place[weeks]], found.place[weeks] + 1),
        cases_column(audience, found, behind, found.counts[weeks], sums),
    ]
    y: tuple[str, ...] = (CASES,) * 3
    if found.people is not None:
        columns += rate_columns(found.people[weeks])
        y = RATE, LOW, HIGH
    if isinstance(levels := found.levels, Levels):
        columns += level_columns(audience, found, levels, y[0], found.is_comparable[weeks])
        y += THRESHOLDS
    columns.append(Words(NOTE, _notes(update, found, weeks)))
    note, wholes = note_on(found, bool(found.population)), [[_span(found, it)] for it in periods]
    draft = Draft(f"Seasons: {name}", columns, note, whole_labels=wholes)
    words = "This season over earlier ones" if found.years[1:] else "This season"
    words += ", with its 95% interval." if found.population else ", as counts."
    if update.provisional[weeks].any() and not audience.is_exact:
        words += " A hollow point is provisional."
    return _plot(audience, Shape.SEASONS, draft, PLACE, y, words, SEASON)


@exhibit("weekly.recent_rates")
def recent(
    audience: Audience, update: Update, found: Seasons, by: Split, length: int = RECENT_WEEKS
) -> Plot[Draft] | None:
    """Week by week, for small charts."""
    weeks = np.flatnonzero(found.is_known)[-length:]
    if not (draft := _by_groups(audience, update, found, (by,), list(weeks[:, None]))):
        return None
    y = (RATE, LOW, HIGH) if found.matched((by,)) else (CASES,) * 3
    words = f"The last {len(weeks)} weeks, on one scale"
    words += ", with 95% intervals." if y[0] == RATE else "."
    return _plot(audience, Shape.PANELS, draft, WEEK, y, words, by.value)


@exhibit("weekly.rates")
def by_groups(
    audience: Audience, update: Update, found: Seasons, by: Splits, period: Period = Period.WEEK
) -> Draft | None:
    """A longer period has the average of its weeks' rates."""
    if not found.years:
        return None
    return _by_groups(audience, update, found, by, [_weeks_of(found, period)])


def _by_groups(
    audience: Audience, update: Update, found: Seasons, by: Splits, periods: list[np.ndarray]
) -> Draft | None:
    """A row for each period, which is some weeks, and each group."""
    cases, population = found.cases, found.matched(by)
    if not (periods and (name := name_of(audience, update, found))):
        return None
    groups = Groups(cases, population, found.condition, by, periods)
    names = [_span(found, weeks) for weeks in periods]
    columns: list[DraftColumn] = [Words(WEEK, [names[at] for at in groups.period])]
    labels = []
    for split, column, codes in zip(by, groups.columns, groups.codes, strict=True):
        texts = column.labels.take(codes).to_pylist()
        texts = audience.values(column.name, texts) if split in OF_PLACES else texts
        behind = census_of(audience, cases.records).values(column)[codes]
        labels.append([text or NOT_KNOWN for text in texts])
        columns.append(Label(split.value, labels[-1], behind))
    own, is_pooled = groups.counted(audience), len(periods[0]) > 1
    note = note_on(found, bool(population))
    sums = _sums(found, groups, labels)
    columns.append(cases_column(audience, found, own, groups.counts, list(sums.values())))
    if population:
        columns += rate_columns(groups.people, "Patient-weeks" if is_pooled else PEOPLE)
    if population and Split.AGE not in by and population.can_standardise:
        columns += standardised_columns(
            audience, *groups.by_age(), own, groups.counts, groups.people
        )
        note += f" {about_standard()}"
    among = " and ".join(split.lower() for split in by)
    title = f"{'Rates' if population else 'Cases'}{f' by {among}' if by else ''}: {name}"
    wholes = [*((names[at],) for at in np.unique(groups.period)), *sums]
    return Draft(title, columns, note, blocks=groups.period, whole_labels=wholes)


def _sums(
    found: Seasons, groups: Groups, labels: list[list[str]]
) -> dict[tuple[str, ...], np.ndarray]:
    """The sets of rows that another table has as one: over a longer period, or over one split."""
    spans = {}
    if len(groups.periods) > 1:
        weeks = np.concatenate(groups.periods)
        within = (each for each in _longer_periods(found) if np.isin(each, weeks).all())
        spans = {_span(found, each): np.isin(weeks[groups.period], each) for each in within}
    elif len(groups.by) > 1:
        spans = {_span(found, groups.periods[0]): np.ones(len(groups.period), bool)}
    return {
        (name, text): np.flatnonzero(inside & (np.array(texts) == text))
        for name, inside in spans.items()
        for texts in labels
        for text in dict.fromkeys(texts)
    }


def _longer_periods(found: Seasons) -> list[np.ndarray]:
    return [_weeks_of(found, each) for each in Period if each is not Period.WEEK]


def _span(found: Seasons, weeks: np.ndarray) -> str:
    return span([week_name(week) for week in found.cases.calendar.weeks[weeks]])


def _weeks_of(found: Seasons, period: Period) -> np.ndarray:
    weeks = np.flatnonzero(found.is_known)
    if period is Period.SEASON:
        return weeks[found.year[weeks] == found.years[-1]]
    numbers = found.cases.calendar.weeks[weeks]
    return weeks[numbers > numbers[-1] - (4 if period is Period.MONTH else 1)]


def _notes(update: Update, found: Seasons, weeks: np.ndarray) -> list[str]:
    calendar = found.cases.calendar
    notes, is_provisional = calendar.notes(), update.provisional

    def note(week: int) -> str:
        faulty = f"{counted(found.left_out[week], 'practice')} left out for faults in the data"
        said = notes[week], PROVISIONAL if is_provisional[week] else ""
        return "; ".join(filter(None, (*said, faulty if found.left_out[week] else "")))

    return [note(week) for week in weeks]


def name_of(audience: Audience, update: Update, found: Seasons) -> str:
    """Nothing for codes that too few patients have, since they would disclose by appearing."""
    cases, is_own = found.cases, found.condition < len(update.settings.conditions)
    if not (audience.is_exact or is_own):
        rows = cases.rows(found.condition)
        if not audience.allows(cases.counted(audience, rows, np.zeros(len(rows), int), 1)).all():
            return ""
    return audience.screen([found.name])[0]


def _plot(
    audience: Audience,
    shape: Shape,
    draft: Draft,
    x: str,
    y: tuple[str, ...],
    words: str,
    group: str,
) -> Plot[Draft]:
    unit = "Cases per 100,000" if y[0] == RATE else "Cases"
    words += "" if audience.is_exact else " A dot on the axis marks a count that is hidden."
    return Plot(draft.title, shape, draft, x, y, words, up=unit, group=group)
