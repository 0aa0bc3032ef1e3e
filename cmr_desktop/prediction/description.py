"""Describing the records: their flow, their blanks, and the important variables."""

from collections.abc import Sequence
from math import nan

import numpy as np

from cmr_desktop.core.tables import Field, Kind, Table
from cmr_desktop.learning.metrics import ratio
from cmr_desktop.learning.splits import patient_groups
from cmr_desktop.prediction.assessment import count_fields
from cmr_desktop.prediction.cohort import Cohort
from cmr_desktop.prediction.outcomes import labels_of
from cmr_desktop.prediction.preparation import Category, Encoder, Term
from cmr_desktop.prediction.settings import Outcome
from cmr_desktop.prediction.trial import Trial
from cmr_desktop.records.coding import row_values
from cmr_desktop.records.dataset import BLANK_VALUE, MISSING, Dataset


def flow_table(opened: Dataset, cohort: Cohort, outcome: Outcome, trial: Trial) -> Table:
    everyone, labels = labels_of(opened, outcome), cohort.labels[outcome]
    before = {"Open on the Data tab": np.ones(len(opened), bool), "Outcome known": everyone.known}
    after = {"Drawn at random": labels.known} if cohort.is_sample else {}
    after |= {
        "Training, first repeat": labels.known & trial.trained,
        "Testing, first repeat": labels.known & trial.tested,
    }
    if (neither := labels.known & ~trial.trained & ~trial.tested).any():
        after["Undated, or a patient seen in training"] = neither
    halves = (
        count_fields(
            [*map(np.flatnonzero, before.values())], everyone.events, patient_groups(opened)
        ),
        count_fields([*map(np.flatnonzero, after.values())], labels.events, cohort.groups),
    )
    counts = (
        Field(a.heading, a.kind, np.r_[a.values, b.values]) for a, b in zip(*halves, strict=True)
    )
    return Table("the flow of records", (Field.of_text("Step", [*before, *after]), *counts))


def missing_table(dataset: Dataset, encoder: Encoder) -> Table:
    blanks = {each.name: dataset[each.name].counts[MISSING] for each in encoder.inputs}
    names = sorted(blanks, key=lambda name: -blanks[name])
    counts, headings = np.array([blanks[name] for name in names]), ("Blank records", "Records")
    return Table(
        "missing data",
        (
            Field.of_text("Column", names),
            Field("Blank", Kind.DERIVED, counts / len(dataset), style=".1%", counts=headings),
            Field(headings[0], Kind.COUNT, counts),
            Field(headings[1], Kind.COUNT, np.full(len(names), len(dataset))),
        ),
    )


def term_values(dataset: Dataset, encoder: Encoder, term: Term) -> np.ndarray:
    """A number as it was written, with NaN for blank; or whether each record has the level."""
    source, column = next(i for i in encoder.inputs if i.name == term.column), dataset[term.column]
    if isinstance(source, Category):
        return (source.slots(column) == source.terms.index(term) + 1)[column.codes]
    return column.codes == MISSING if term.level == BLANK_VALUE else row_values(column)


def description_table(
    cohort: Cohort, outcome: Outcome, encoder: Encoder, important: Sequence[Term]
) -> Table:
    """The paper's Table 1: a mean and standard deviation, or a count and percentage."""
    labels = cohort.labels[outcome]
    values = [term_values(cohort.dataset, encoder, term) for term in important]
    sides = {"with": labels.events, "without": labels.known & ~labels.events}
    fields, totals = [Field.of_text("Variable", map(str, important))], []
    for side, rows in sides.items():
        counts, means, spreads = (
            np.array([_describe(each[rows]) for each in values]).reshape(-1, 3).T
        )
        headings = f"Records {side}", f"All records {side}"
        about = f"Among records {side} the outcome"
        share = ratio(counts, int(rows.sum()))
        fields += [
            Field(f"Mean {side}", Kind.STATISTIC, means, style=",.2f", explanation=about),
            Field(f"SD {side}", Kind.STATISTIC, spreads, style=",.2f", explanation=about),
            Field(headings[0], Kind.COUNT, counts, style=",.0f", explanation=about),
            Field(
                f"% {side}", Kind.DERIVED, share, style=".1%", counts=headings, explanation=about
            ),
        ]
        known = np.array([np.count_nonzero(~np.isnan(each[rows])) for each in values], int)
        totals += [
            Field(f"Known {side}", Kind.COUNT, known, explanation=f"{about}, those with a value"),
            Field(headings[1], Kind.COUNT, np.full(len(values), rows.sum())),
        ]
        if (groups := cohort.groups) is not None:
            having = (each if each.dtype == bool else ~np.isnan(each) for each in values)
            people = np.array([len(np.unique(groups[rows & each])) for each in having], int)
            totals.append(Field(f"Patients {side}", Kind.COUNT, people, explanation=about))
    return Table("the important variables", (*fields, *totals))


def _describe(values: np.ndarray) -> tuple[float, float, float]:
    if values.dtype == bool:
        return float(values.sum()), nan, nan
    known = values[~np.isnan(values)]
    return (nan, known.mean(), known.std(ddof=1)) if len(known) > 1 else (nan, nan, nan)
