"""The columns that tables of rates share. In a report each follows from protected counts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import NOBODY, Counted, ratio
from cmr_desktop.core.drafts import (
    Count,
    Derived,
    DraftColumn,
    Statistic,
)
from cmr_desktop.core.week_axis import LEVELS
from cmr_desktop.records.dataset import Role
from cmr_desktop.surveillance import rates
from cmr_desktop.surveillance.incidence import ESTIMATE, RECORDS
from cmr_desktop.surveillance.seasons import Levels, Seasons

WEEK, SEASON, CASES, PEOPLE, LEVEL, NOTE = "Week", "Season", "Cases", "List size", "Level", "Note"
RATE, LOW, HIGH = "Per 100,000", "Lower limit", "Upper limit"
STANDARDISED = "Standardised", "Standardised lower", "Standardised upper"
THRESHOLDS = tuple(f"{level} from" for level in LEVELS[1:])
_LEFT_OUT = "A practice is left out, with its patients, while it is silent or its count is faulty."
_MILLIONS = 2_000_000
_LIST_STEP, _FINEST_ADJUSTMENT = 10, 0.01


def cases_column(
    audience: Audience,
    found: Seasons,
    counted: Counted,
    exact: np.ndarray,
    subtotals: list[np.ndarray],
) -> Count | Statistic:
    """The analyst sees an estimate to a tenth of a case, and its rate follows from that."""
    if audience.is_exact:
        tenths = exact.round(1)
        if (tenths % 1).any():
            return Statistic(CASES, tenths, counted, 0.1, ",.1f", explanation=_cases(found))
        counted = replace(counted, records=tenths)
    return Count(
        CASES,
        counted,
        subtotals=subtotals,
        subject=audience.screen([found.name])[0],
        same_as=ESTIMATE if found.has_types else RECORDS,
        explanation=_cases(found),
    )


def rate_columns(people: np.ndarray, heading: str = PEOPLE) -> list[DraftColumn]:
    behind = Counted.of(np.nan_to_num(people, nan=NOBODY.people.item()))
    about = "Registered patients of the same practices, ages and sexes as the cases"
    style = _style(people)
    figures = {RATE: rates.crude, LOW: rates.lower_limit, HIGH: rates.upper_limit}
    return [
        Statistic(heading, people, behind, _LIST_STEP, ",.0f", explanation=about),
        *(Derived(name, (CASES, heading), figure, style) for name, figure in figures.items()),
    ]


def standardised_columns(
    audience: Audience,
    by_age: np.ndarray,
    weights: np.ndarray,
    counted: Counted,
    counts: np.ndarray,
    people: np.ndarray,
) -> list[Derived]:
    """A report's are its crude figures times a factor too coarse to give away any age's count."""
    exact = rates.standardised(by_age, weights), *rates.standardised_limits(by_age, weights)
    formulas: list[Callable[[np.ndarray], np.ndarray]]
    if audience.is_exact:
        formulas = [partial(lambda values, _: values, each) for each in exact]
    else:
        factor = np.where(counts > 0, ratio(exact[0], rates.crude(counts, people)), exact[0] + 1)
        relative = np.where(weights > 0, weights * people[:, None] / rates.PER, 1)
        # Moving as many cases as rounding hides, from one age to another, changes it by one step.
        step = audience.base * np.ptp(relative, axis=1) / audience.counts(counted).clip(1)
        step = np.maximum(step, _FINEST_ADJUSTMENT)
        formulas = [partial(np.multiply, 1 + np.round((factor - 1) / step) * step)] * 3
    about = f"As if the ages were those of the {rates.standard_population().name}"
    return [
        Derived(heading, (source,), formula, _style(people), explanation=about)
        for heading, source, formula in zip(STANDARDISED, (RATE, LOW, HIGH), formulas, strict=True)
    ]


def level_columns(
    audience: Audience, found: Seasons, levels: Levels, value: str, is_comparable: np.ndarray
) -> list[DraftColumn]:
    """Thresholds from earlier seasons have two figures in a report."""
    rows = found.rows[np.isin(found.year[found.cases.week[found.rows]], levels.years)]
    behind = found.cases.counted(audience, rows, np.zeros(len(rows), int), 1)
    columns: list[DraftColumn] = []
    style = _style(found.people)
    for heading, start in zip(THRESHOLDS, levels.starts, strict=True):
        step = 10 ** (np.floor(np.log10(start)) - 1) if levels.years else 1e-6
        values = np.full(len(is_comparable), start)
        columns.append(Statistic(heading, values, behind if levels.years else NOBODY, step, style))

    def level(values: np.ndarray, *starts: np.ndarray) -> np.ndarray:
        reached = (values >= np.array(starts)) * np.arange(1, len(LEVELS))[:, None]
        return np.where(is_comparable & ~np.isnan(values + starts[0]), reached.max(axis=0), np.nan)

    return [*columns, Derived(LEVEL, (value, *THRESHOLDS), level, words=LEVELS)]


def note_on(found: Seasons, has_rates: bool) -> str:
    period = "month" if found.cases.calendar.is_monthly else "week"
    unit = f" Rates are per 100,000 registered patients a {period}, with 95% limits."
    return _cases(found) + (unit if has_rates else "")


def method(found: Seasons) -> str:
    population = found.population
    said = [note_on(found, bool(population))]
    if population and found.cases.practice.distinct:
        said.append(_LEFT_OUT)
    if population and population.can_standardise:
        said.append(about_standard())
    return " ".join(said)


def _style(people: np.ndarray | None) -> str:
    """In a nation, one decimal place would give dozens of cases a rate of 0.0."""
    return ",.2f" if people is not None and (people >= _MILLIONS).any() else ",.1f"


def _cases(found: Seasons) -> str:
    if found.has_types:
        return "Cases are first and new episodes, estimated where no type was recorded."
    if found.cases.records.with_role(Role.COUNT):
        return "Cases are as counted in the table that was loaded."
    return "Each record counts as a case, since none says whether its episode is new."


def about_standard() -> str:
    return f"Standardised rates are to the {rates.standard_population().name}."
