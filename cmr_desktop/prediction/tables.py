"""The comparison's tables, from its stored results."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np

from cmr_desktop.core.tables import Field, Figure, Kind, Table
from cmr_desktop.learning.metrics import UNKNOWN, Confusion
from cmr_desktop.learning.presenting import estimate_fields
from cmr_desktop.prediction.assessment import EVENTS, RECORDS
from cmr_desktop.prediction.measures import RECALL, Summary
from cmr_desktop.prediction.results import Assessment, OutcomeResult, PredictionRun
from cmr_desktop.prediction.settings import Model

MEASURE_NAMES = {"auc": "AUC", "precision": "Precision", "ppv": "PPV", "features": "Features"}
STYLES = {"auc": ".3f", "precision": ".1%", "ppv": ".1%", "features": ",.0f"}


def explanation(measure: str, npv: float) -> str:
    return {
        "auc": "The chance that a record with the outcome outscores one without. 0.5 is guessing",
        "precision": f"Of the records flagged to find {RECALL:.0%} of the events, the share "
        "that are events (precision at recall 0.7)",
        "ppv": f"Of the records flagged when {npv:.0%} of the rest are free of the outcome, the "
        f"share that are events (PPV at NPV {npv})",
        "features": "The number of inputs that the model uses",
    }[measure]


def variation_field(measure: str, summaries: Sequence[Summary]) -> Field:
    return Field(
        f"{MEASURE_NAMES[measure]} CV",
        Kind.STATISTIC,
        np.array([each.variation for each in summaries], float),
        style=".3f",
        explanation="Coefficient of variation: the standard deviation over repeats, over the mean",
    )


def models_table(result: OutcomeResult) -> Table:
    """The paper's Table 4, best first."""
    models = ranked(result)
    fields, intervals = [Field.of_text("Model", models)], []
    for name, heading in MEASURE_NAMES.items():
        summaries = [result.summaries[model][name] for model in models]
        estimates, about = [each.estimate for each in summaries], explanation(name, result.npv)
        mean, *ends = estimate_fields(heading, estimates, STYLES[name], about)
        fields += [mean, *ends] if name == "auc" else [mean]
        fields.append(variation_field(name, summaries))
        intervals += ends if name in ("precision", "ppv") else []
    gaps = [UNKNOWN if m is result.reference else result.gaps.get(m, UNKNOWN) for m in models]
    about_gap = f"The AUC less that of {result.reference}, on the same records"
    briers = np.array([result.summaries[model]["brier"].estimate.value for model in models])
    about_brier = "The mean squared error of the probabilities. Lower is better"
    return Table(
        "the models",
        (
            *fields,
            *estimate_fields("Gap", gaps, "+.3f", about_gap),
            *intervals,
            Field("Brier score", Kind.STATISTIC, briers, style=".4f", explanation=about_brier),
        ),
    )


def ranked(result: OutcomeResult) -> list[Model]:
    return sorted(result.summaries, key=lambda m: -result.summaries[m]["auc"].estimate.value)


def outcomes_table(run: PredictionRun) -> Table:
    """Every outcome's AUCs, side by side."""

    def areas(model: Model) -> np.ndarray:
        found = (result.summaries.get(model) for result in run.outcomes)
        return np.array([each["auc"].estimate.value if each else nan for each in found])

    return Table(
        "the outcomes",
        (
            Field.of_text("Outcome", (result.outcome.column for result in run.outcomes)),
            *(Field(m.value, Kind.STATISTIC, areas(m), style=".3f") for m in run.settings.models),
            Field(EVENTS, Kind.COUNT, np.array([result.events for result in run.outcomes])),
            Field(RECORDS, Kind.COUNT, np.array([result.records for result in run.outcomes])),
        ),
    )


def variables_table(result: OutcomeResult) -> Table:
    cards = result.scorecards
    kept = Counter(name for card in cards for name in card.influence)
    important = Counter(name for card in cards for name in {t.column for t in card.important})
    influence = {
        name: float(np.mean([card.influence.get(name, 0) for card in cards]))
        for name in sorted(kept | important)
    }
    names = sorted(influence, key=lambda name: (-influence[name], -important[name]))

    def share(heading: str, counts: Counter[str], about: str) -> Field:
        shares = np.array([counts[name] / len(cards) for name in names])
        return Field(heading, Kind.STATISTIC, shares, style=".0%", explanation=about)

    about = "The standard deviation of this column’s part in the LASSO’s log odds"
    sizes = np.array([influence[name] for name in names])
    return Table(
        "the variables that matter",
        (
            Field.of_text("Column", names),
            Field("Influence", Kind.STATISTIC, sizes, style=".3f", explanation=about),
            share("Kept by LASSO", kept, "The share of repeats in which the LASSO used it"),
            share("Important", important, "The share of repeats in which Simple Reg used it"),
        ),
    )


def left_out_table(run: PredictionRun) -> Table:
    columns = Field.of_text("Column", (each.column for each in run.left_out))
    reasons = Field.of_text("Why it is left out", (each.reason for each in run.left_out))
    return Table("the columns left out", (columns, reasons))


def threshold_table(confusion: Confusion) -> Table:
    found, missed = confusion.true_positives, confusion.false_negatives
    alarms, cleared = confusion.false_positives, confusion.true_negatives
    rows = {
        "Sensitivity (recall)": (confusion.sensitivity, found, found + missed),
        "Specificity": (confusion.specificity, cleared, cleared + alarms),
        "PPV (precision)": (confusion.ppv, found, found + alarms),
        "NPV": (confusion.npv, cleared, cleared + missed),
    }
    estimates, *counts = zip(*rows.values(), strict=True)
    headings = (RECORDS, "Out of records")
    shares = estimate_fields("Share", estimates, ".1%")
    return Table(
        "the threshold",
        (
            Field.of_text("Measure", rows),
            *(replace(field, kind=Kind.DERIVED, counts=headings) for field in shares),
            *(Field(h, Kind.COUNT, np.array(c)) for h, c in zip(headings, counts, strict=True)),
        ),
    )


def auc_figure(models: Table) -> Figure:
    """From the table of the comparison, or of a later file."""
    description = "Each model’s AUC, with its 95% interval. Guessing would give 0.5."
    return Figure("AUC", models, "Model", ("AUC", "AUC from", "AUC to"), description)


def calibration_figure(assessment: Assessment) -> Figure:
    description = "The share of records with the outcome against the mean prediction, by group."
    return Figure(
        "Calibration", assessment.calibration, "Predicted", ("Observed", "From", "To"), description
    )
