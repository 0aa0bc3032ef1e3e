"""Each hospital, specialty and month, and the events that its records would lead one to expect."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cmr_desktop.core.progress import Progress
from cmr_desktop.learning.metrics import logistic
from cmr_desktop.prediction.calibration import clustering_of, log_odds_of, shift_to_total
from cmr_desktop.prediction.case_mix import uneven_terms, with_case_mix
from cmr_desktop.prediction.counting import Tally
from cmr_desktop.prediction.funnel import FEWEST_EXPECTED, Funnel, centre_and_spread
from cmr_desktop.prediction.preparation import Category, Predictors
from cmr_desktop.prediction.regression import Regression
from cmr_desktop.prediction.trees import Trees
from cmr_desktop.prediction.trial import Representation, parts_of
from cmr_desktop.records.agreement import determines
from cmr_desktop.records.coding import row_values, spread
from cmr_desktop.records.dataset import BLANK_VALUE, MISSING, Column, ColumnType, Dataset, Role
from cmr_desktop.records.meaning.headings import Heading

MOST_UNITS = 2000
_SPECIALTY = r"speciali?ty|tretspef|mainspef|treatment function"
_OF_CARE = (
    rf"{_SPECIALTY}|site\w*|hosp\w*|trust|provider|procode\w*|practice|ward|unit|team|clinic|"
    r"cent(re|er)|consult\w*|physician|surgeon|department|division|directorate|organi[sz]ation|"
    r"region|ccg|icb|pcn|board"
)
_EXCEPTIONS, _SAMPLE = 0.05, 10_000
_AGE_LIMITS = (1, 16, 18, 65, 80)  # by which services are divided, and no smooth curve follows


def usual_units(dataset: Dataset) -> list[str]:
    usable = (column for column in dataset.columns if column.role is not Role.IGNORED)
    specialty = next((c for c in usable if Heading.of(c.name).says(_SPECIALTY)), None)
    found = dataset.with_role(Role.PRACTICE), specialty, dataset.with_role(Role.DATE)
    return list(dict.fromkeys(column.name for column in found if column))


def rows_by_unit(column: Column) -> dict[str, np.ndarray]:
    """In the order of their names. A date's unit is its month, and a blank is in none."""
    used = np.flatnonzero(column.counts[MISSING + 1 :]) + MISSING + 1
    texts = column.labels.take(used).to_pylist()
    if column.type is ColumnType.DATE:
        texts = [text[: len("2024-01")] for text in texts]
    names, places = np.unique(np.array(texts, str), return_inverse=True)
    unit = np.full(len(column.labels), len(names))
    unit[used] = places
    units = unit[column.codes]
    ends = np.cumsum(np.bincount(units, minlength=len(names)))
    return dict(zip(names.tolist(), np.split(np.argsort(units, stable=True), ends), strict=False))


def funnels_of(
    representation: Representation,
    model: Regression | Trees,
    dataset: Dataset,
    events: np.ndarray,
    groups: np.ndarray | None,
    names: Sequence[str] | None,
    progress: Progress,
) -> Iterator[Funnel]:
    risks = None
    for name in usual_units(dataset) if names is None else names:
        parts = rows_by_unit(dataset[name]) if name in dataset.names else {}
        if not 2 <= len(parts) <= MOST_UNITS:
            continue
        risks = representation.risks(model, dataset, progress) if risks is None else risks
        unit = dataset[name]
        fair = without_own_effect(representation, model, dataset, unit, risks, events, progress)
        expected = np.array([fair[rows].sum() for rows in parts.values()]).clip(1e-9)
        if np.count_nonzero(expected >= FEWEST_EXPECTED) < 2:
            continue
        tally = Tally.of(list(parts.values()), events, groups)
        noise = round(clustering_of(events, fair, groups) * (1 - fair @ fair / fair.sum()), 2)
        noise, is_by_month = max(float(noise), 0.01), dataset[name].type is ColumnType.DATE
        middle = centre_and_spread(tally.events, expected, noise)
        yield Funnel(name, is_by_month, tuple(parts), tally, expected, noise, *middle)


def naming_the_same(unit: Column, columns: Sequence[Column]) -> list[str]:
    """The unit's own column, and any finer or coarser form of it, as a site is of a trust.

    A specialty may take only emergencies, but being one is still the patient's own risk.
    """

    def is_alike(column: Column) -> bool:
        if column.role in (Role.AGE, Role.SEX, Role.CODE):
            return False
        ways = determines(column, unit, _EXCEPTIONS), determines(unit, column, _EXCEPTIONS)
        is_of_care = column.role in (Role.PRACTICE, Role.SYSTEM)
        return any(ways) if is_of_care or Heading.of(column.name).says(_OF_CARE) else all(ways)

    return [column.name for column in columns if column.name == unit.name or is_alike(column)]


def without_own_effect(
    representation: Representation,
    model: Regression | Trees,
    dataset: Dataset,
    unit: Column,
    risks: np.ndarray,
    events: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """A model that knows the hospital expects a poor one to be poor, and would find none.

    So every record is scored as if it were in the same unit, and the total is kept as it was.
    Where the `events` are not yet known, the risks stand for them.
    """
    inputs = representation.predictors.inputs
    columns = [dataset[e.name] for e in inputs if isinstance(e, Category) or e.name == unit.name]
    if unit.type is ColumnType.DATE or not (alike := naming_the_same(unit, columns)):
        return risks
    row = np.full(len(dataset), np.argmax(unit.codes == unit.counts.argmax()))
    levelled = tuple(c.take(row) if c.name in alike else c for c in dataset.columns)
    log_odds = log_odds_of(
        representation.risks(model, replace(dataset, columns=levelled), progress)
    )
    if others := tuple(each for each in inputs if each.name not in alike):
        terms = _uneven(Predictors(others), dataset, unit, progress)
        if terms.size:
            log_odds = with_case_mix(log_odds, terms, events)
    return logistic(log_odds + shift_to_total(log_odds, float(risks.sum())))


def _uneven(
    predictors: Predictors, dataset: Dataset, unit: Column, progress: Progress
) -> np.ndarray:
    """Each record's values of the terms in which the units' patients differ most.

    A blank tells how a unit records, and must not excuse it.
    """
    blanks = [at for at, term in enumerate(predictors.terms) if term.level == BLANK_VALUE]

    def terms(rows: np.ndarray) -> np.ndarray:
        part = dataset.take(rows)
        found, age = predictors.prepare(part, progress).expanded, part.or_blank(Role.AGE)
        found[:, blanks] = 0
        if age.values is None:
            return found
        return np.c_[found, row_values(age)[:, None] >= _AGE_LIMITS]

    sample = spread(len(dataset), _SAMPLE)
    if not len(places := uneven_terms(terms(sample), unit.codes[sample])):
        return np.zeros((len(dataset), 0))
    return np.concatenate([terms(part)[:, places] for part in parts_of(dataset)])
