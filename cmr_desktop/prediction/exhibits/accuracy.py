"""How well each model tells the records with the outcome from the rest."""

from dataclasses import replace
from functools import partial
from math import nan

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import Counted, fewer
from cmr_desktop.core.drafts import (
    Count,
    Draft,
    DraftColumn,
    Plot,
    ScreenOnly,
    Shape,
    Statistic,
    Words,
    share,
    share_is,
)
from cmr_desktop.core.exhibits import exhibit
from cmr_desktop.core.tables import Field, Table
from cmr_desktop.learning.exhibits import (
    AUC,
    between_on,
    estimate_columns,
    interval_columns,
    roc_plot,
)
from cmr_desktop.learning.metrics import UNKNOWN, Curve
from cmr_desktop.prediction.exhibits.columns import (
    EVENTS,
    RATIO,
    RECORDS,
    counted_on_screen,
    on_screen,
    percent_style,
    title_of,
)
from cmr_desktop.prediction.measures import FEWEST_REPEATS_FOR_SPREAD, RECALL, Summary
from cmr_desktop.prediction.result import LaterOutcome, OutcomeResult, PredictionRun, Step, Tested
from cmr_desktop.prediction.settings import Model
from cmr_desktop.prediction.sides import (
    among_tested,
    modelled_sides,
    ratio_step,
    smaller_tested_side,
)

MEASURE_NAMES = {
    "auc": AUC,
    "precision": "PPV at 70% sensitivity",
    "ppv": "PPV at fixed NPV",
    "features": "Features",
}
_FURTHER_NAMES = {"brier": "Brier score", "slope": "Calibration slope"}


@exhibit("prediction.outcomes")
def outcomes(audience: Audience, run: PredictionRun) -> Draft:
    def areas(model: Model) -> np.ndarray:
        found = (result.summaries.get(model) for result in run.outcomes)
        return np.array([each["auc"].estimate.value if each else nan for each in found])

    sides = zip(*(modelled_sides(run, result) for result in run.outcomes), strict=True)
    events, others = (Counted.joining(*side) for side in sides)
    behind = fewer(events, others)
    columns = (
        Words("Outcome", [audience.name(result.outcome.column) for result in run.outcomes]),
        *(Statistic(m.value, areas(m), behind, 0.001, ".3f") for m in run.settings.models),
        Count(EVENTS, events),
        Count(RECORDS, events + others),
    )
    return Draft("The AUC for each outcome", columns)


@exhibit("prediction.models")
def models(audience: Audience, run: PredictionRun, result: OutcomeResult) -> Draft:
    """The paper's Table 4, best first."""
    ranked, behind = result.ranked, fewer(*modelled_sides(run, result))
    hits = RECALL * result.flow.events[result.steps.index(Step.TESTED)]

    def summaries(measure: str) -> list[Summary]:
        return [result.summaries[model][measure] for model in ranked]

    def estimated(measure: str, places: int = 3) -> list[Statistic]:
        estimates = [each.estimate for each in summaries(measure)]
        heading, about = (MEASURE_NAMES | _FURTHER_NAMES)[measure], meaning(measure, result.npv)
        return list(estimate_columns(heading, estimates, behind, places, about=about))

    columns: list[DraftColumn] = [Words("Model", ranked), *estimated("auc")]
    columns.append(ScreenOnly(variation("auc", summaries("auc"))))
    intervals = []
    for measure in ("precision", "ppv"):
        mean, *ends = estimated(measure, 2)
        # A share near 100% would give back the few records that were wrongly flagged.
        wrong_per_hit = 1 / np.maximum(np.nan_to_num(mean.values, nan=0.5), 0.01) - 1
        rarer = Counted.of(np.ceil(hits * np.minimum(1, wrong_per_hit)))
        columns.append(replace(mean, behind=rarer, style=percent_style(audience)))
        columns.append(ScreenOnly(variation(measure, summaries(measure))))
        intervals += [on_screen(e.heading, e.values, ".1%", e.explanation) for e in ends]
    gaps = [UNKNOWN if m is result.reference else result.gaps.get(m, UNKNOWN) for m in ranked]
    about_gap = f"The AUC less that of {result.reference}, on the same records"
    slopes = estimated("slope", 2) if all("slope" in result.summaries[m] for m in ranked) else []
    columns += [
        replace(estimated("features", 0)[0], style=",.0f"),
        ScreenOnly(variation("features", summaries("features"))),
        *estimate_columns("Gap", gaps, behind, 3, "+", about_gap),
        *intervals,
        *slopes,
        estimated("brier", 4 if audience.is_exact else 3)[0],
    ]
    notes = [interval_note(run), measures_note(result)]
    if run.repeats > 1:
        notes.insert(0, f"Each figure is the mean of {run.repeats} splits.")
    if result.reference:
        notes.append(f"The gap is the AUC less that of {result.reference}.")
    return Draft(title_of(audience, "The models", result), columns, " ".join(notes))


@exhibit("prediction.assessed")
def assessed(audience: Audience, run: PredictionRun, tested: Tested) -> Draft:
    """Each saved model on the first split's test records, or on a later file."""
    found, behind = list(tested.assessments.values()), smaller_tested_side(run, tested)
    places = 3 if audience.is_exact else 2
    slopes = [each.calibration_slope for each in found]
    slope, *ends = estimate_columns("Slope", slopes, behind, 2)
    ratios = estimate_columns("Ratio", [each.ratio for each in found], behind, 2)
    overall, *bounds = (replace(each, step=ratio_step(behind)) for each in ratios)
    areas = estimate_columns(AUC, [each.auc for each in found], behind, places)
    columns: list[DraftColumn] = [Words("Model", list(tested.assessments)), *areas]
    calibrated = (
        replace(slope, heading="Calibration slope"),
        *ends,
        replace(overall, heading=RATIO),
        *bounds,
    )
    note = "The calibration slope and the ratio are ideally 1. Intervals are 95%."
    note += "" if audience.is_exact else f" The ratio is to the nearest {ratio_step(behind)}."
    if not isinstance(tested, LaterOutcome):
        title = title_of(audience, "Discrimination and calibration", tested)
        return Draft(title, [*columns, *calibrated], f"From the first split. {note}")
    own = run.result_for(tested.outcome)
    before = [own.assessments[model].auc for model in tested.assessments]
    events, others = np.transpose([(e.curve.positives, e.curve.negatives) for e in found])
    columns += [
        next(estimate_columns("AUC before", before, smaller_tested_side(run, own), places)),
        *calibrated,
        counted_on_screen(RECORDS, events + others),
        counted_on_screen(EVENTS, events),
    ]
    return Draft(title_of(audience, "The saved models", tested), columns, note)


@exhibit("prediction.roc")
def roc(audience: Audience, run: PredictionRun, tested: Tested) -> Plot[Draft]:
    def between(curve: Curve, is_event: bool, upper: float, lower: float) -> Counted:
        records = between_on(curve, is_event, upper, lower).records
        return among_tested(run, tested, is_event, records)

    curves = {m.value: (a.curve, partial(between, a.curve)) for m, a in tested.assessments.items()}
    return roc_plot(audience, title_of(audience, "ROC curves", tested), "Model", curves)


@exhibit("prediction.threshold")
def threshold(
    audience: Audience, run: PredictionRun, tested: Tested, model: Model, cutoff: float
) -> Draft:
    curve, count = tested.assessments[model].curve, partial(among_tested, run, tested)
    at = curve.at(cutoff)
    found, missed = count(True, [at.true_positives]), count(True, [at.false_negatives])
    cleared, flagged = count(False, [at.true_negatives]), count(False, [at.false_positives])
    right = Counted.joining(found, cleared, found, cleared)
    wrong = Counted.joining(missed, flagged, flagged, missed)
    columns = (
        Words("Measure", ["Sensitivity (recall)", "Specificity", "PPV (precision)", "NPV"]),
        share("Share", "Right", "Out of", percent_style(audience)),
        *interval_columns("Right", "Out of", percent_style(audience)),
        Count("Right", right),
        Count("Wrong", wrong),
        Count("Out of", right + wrong, ("Right", "Wrong"), is_total=True),
    )
    title = title_of(audience, "Accuracy at the threshold", tested, model)
    note = "From and to are 95% intervals."
    draft = Draft(title, columns, note, has_totals=True, figure=roc(run, tested))
    if at != curve.at(curve.cutoff_for_sensitivity(RECALL)):
        return draft
    # This threshold misses a stated share of the events, which no star can hide.
    has_found, has_missed = ~np.isnan(audience.counts(Counted.joining(found, missed)))
    if has_found and has_missed:
        return replace(draft, relations=[share_is((0, "Right"), (0, "Wrong"), RECALL)])
    note += " Measures that would give a small count of events away are left out."
    return replace(draft.reordered(np.array([1, 2] if has_found else [1])), note=note)


def auc_plot(table: Table, row: str) -> Plot[Table]:
    """For the screen, from the table of `models`, `assessed` or `sites`."""
    words = "Each AUC, with its 95% interval. Guessing would give 0.5."
    return Plot(AUC, Shape.POINTS, table, row, (AUC, f"{AUC} from", f"{AUC} to"), words)


def interval_note(run: PredictionRun) -> str:
    if run.repeats == 1:
        return "From and to are 95% intervals."
    if run.repeats < FEWEST_REPEATS_FOR_SPREAD:
        return "From and to are 95% intervals, as wide as the first split’s."
    return "From and to are 95% intervals that allow for the overlap between repeats."


def measures_note(result: OutcomeResult) -> str:
    return f"The two PPVs are at different thresholds. The fixed NPV is {result.npv}."


def meaning(measure: str, npv: float) -> str:
    return {
        "auc": "The chance that a record with the outcome outscores one without. 0.5 is guessing",
        "precision": f"Of the records flagged to find {RECALL:.0%} of the events, the share "
        "that are events (the paper’s precision at recall 0.7)",
        "ppv": f"Of the records flagged when {npv:.0%} of the rest are free of the outcome, the "
        f"share that are events (PPV at NPV {npv})",
        "features": "The number of inputs that the model uses",
        "slope": "1 is ideal. Under 1 the risks are too extreme, and over 1 too cautious",
        "brier": "The mean squared error of the probabilities. Lower is better",
    }[measure]


def variation(measure: str, summaries: list[Summary]) -> Field:
    about = "Coefficient of variation: the standard deviation over repeats, over the mean"
    values = np.array([each.variation for each in summaries], float)
    return on_screen(f"{MEASURE_NAMES[measure]} CV", values, ".3f", about).field
