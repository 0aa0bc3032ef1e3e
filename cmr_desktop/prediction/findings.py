"""What the results say, in plain words."""

from math import isnan

from cmr_desktop.core.wording import counted, listed, quoted
from cmr_desktop.learning.metrics import Confusion, Estimate
from cmr_desktop.learning.presenting import strength_of
from cmr_desktop.prediction.assessment import RECORDS
from cmr_desktop.prediction.inputs import Cause, LeftOut
from cmr_desktop.prediction.matching import BALANCED
from cmr_desktop.prediction.measures import FEWEST_REPEATS_FOR_SPREAD
from cmr_desktop.prediction.results import (
    Assessment,
    LaterOutcome,
    Matching,
    OutcomeResult,
    PredictionRun,
    Validation,
)
from cmr_desktop.prediction.ruled_out import reported
from cmr_desktop.prediction.settings import Model
from cmr_desktop.prediction.tables import ranked
from cmr_desktop.records.choices import Choices
from cmr_desktop.records.shaping.filters import describe_filter

UNANSWERED = (
    "Nobody has said which columns are known only after the moment of prediction. Any such "
    "column makes the models look better than they would be in use."
)
MATTERS = 0.01  # the smallest gap in AUC that is worth preferring a model for
_FEW_TEST_EVENTS = 100
_SUSPICIOUS_AUC = 0.97


def verdict(result: OutcomeResult) -> str:
    name, models = f"‘{result.outcome.column}’", ranked(result)
    if not models:
        return f"No model could be fitted to {name}."
    best = models[0]
    area = result.summaries[best]["auc"].estimate
    if not (strength := strength_of(area)):
        return (
            f"No model predicts {name} clearly better than guessing. The highest AUC is "
            f"{area.describe()}, from {best}."
        )
    opening = f"{name} is predicted {strength}: {best} has the highest AUC, {area.describe()}."
    return " ".join([opening, *against_reference(result)])


def against_reference(result: OutcomeResult, with_figures: bool = True) -> list[str]:
    """How the best model, and Enhanced Reg, stand against LASSO."""
    readings: dict[str, list[Model]] = {}
    for model in dict.fromkeys((*ranked(result)[:1], Model.ENHANCED_REG)):
        if model in result.gaps and model is not result.reference:
            readings.setdefault(_reading(result.gaps[model]), []).append(model)
    sentences = []
    for reading, alike in readings.items():
        gap = result.gaps[alike[0]]
        figures = f" (a gap of {gap.value:+.3f}, from {gap.low:+.3f} to {gap.high:+.3f})"
        said = reading.format(reference=result.reference, models=listed(alike))
        sentences.append(f"{said}{figures if with_figures and len(alike) == 1 else ''}.")
    return sentences


def _reading(gap: Estimate) -> str:
    if gap.low > 0 and gap.value >= MATTERS:
        return "{reference} is beaten by {models}"
    if gap.high < 0 and gap.value <= -MATTERS:
        return "{reference} beats {models}"
    if abs(gap.value) < MATTERS and gap.high < 2 * MATTERS:
        return "{reference} does practically as well as {models}"
    return "These records cannot tell {models} from {reference}"


def basis(run: PredictionRun, result: OutcomeResult) -> str:
    settings = run.settings
    how = "by patient" if run.by_patient else "by record, as there is no patient ID"
    if settings.split_date:
        splits = f"one split, tested on the latest 30% by ‘{settings.split_date}’"
    else:
        planned = "" if run.repeats == settings.repeats else f" (of {settings.repeats} planned)"
        splits = f"{counted(run.repeats, 'random split')}{planned}, 70/30 {how}"
    intervals = (
        "allow for the overlap between splits"
        if run.repeats >= FEWEST_REPEATS_FOR_SPREAD
        else "are DeLong’s, from the first split"
    )
    return (
        f"{result.prevalence:.1%} of {counted(result.records, 'record')} have the outcome. The "
        f"figures are from {splits}. Intervals {intervals}. Precision is at recall 0.7, and PPV "
        f"at NPV {result.npv}."
    )


def leaks_sentence(left_out: tuple[LeftOut, ...]) -> str:
    leaks = [each.column for each in left_out if each.cause is Cause.LEAK]
    return f"Left out for giving an outcome away: {quoted(leaks, 8)}." if leaks else ""


def ruled_out_sentences(result: OutcomeResult) -> list[str]:
    """They quote values, so they are not for a released report, which has the subgroups' rows."""
    if not (models := ranked(result)):
        return []
    best, found = result.assessments[models[0]], []
    table, tested = best.subgroups, best.curve.positives + best.curve.negatives
    for column, inside, rest in reported(table):
        area = table["AUC"].values[rest]
        effect = (
            f" Without them, the AUC of {models[0]} in the first split is {area:.3f}, against "
            f"{best.auc.value:.3f}."
        )
        found.append(
            f"‘{result.outcome.column}’ all but never occurs where ‘{column}’ is "
            f"{table['Subgroup'].text(inside)} ({table[RECORDS].values[inside] / tested:.1%} of "
            "the test records). If it cannot, as after a death, filter out those records and any "
            f"with a rarer value of that kind.{effect * (not isnan(area))}"
        )
    return found


def lost_filters_sentence(run: PredictionRun, now: Choices) -> str:
    """So that comparing again does not bring excluded records back unawares."""
    lost = [describe_filter(rule) for rule in run.choices.filters if rule not in now.filters]
    return f"This filter is no longer on the Data tab: {'; '.join(lost)}." * bool(lost)


def run_cautions(run: PredictionRun) -> list[str]:
    settings, found = run.settings, list[str]()
    if settings.trusted:
        found.append(
            f"{quoted(settings.trusted)} may give an outcome away but was kept by choice, so the "
            "figures may be inflated."
        )
    if filters := [describe_filter(rule) for rule in run.choices.filters]:
        found.append(f"The records were filtered first. {'. '.join(filters)}.")
    found += [*run.refused, leaks_sentence(run.left_out)]
    found += [sentence for result in run.outcomes for sentence in ruled_out_sentences(result)]
    if settings.afterwards is None:
        found.append(UNANSWERED)
    if run.is_sample:
        found.append(f"A random sample of about {settings.most_rows:,} records was used.")
    return list(filter(None, found))


def cautions(result: OutcomeResult) -> list[str]:
    cards, found = result.scorecards, []
    problems = {model: why for card in cards for model, why in card.problems.items()}
    found += [f"{model} has no result: {why}." for model, why in problems.items()]
    if result.npv_is_trivial:
        found.append(
            f"No PPV is given, since calling everyone negative meets an NPV of {result.npv}."
        )
    elif short := [m for m, each in result.summaries.items() if isnan(each["ppv"].estimate.value)]:
        who = "Every model" if len(short) == len(result.summaries) else listed(short)
        when = " in at least one repeat" if len(cards) > 1 else ""
        found.append(f"{who} missed an NPV of {result.npv}{when}, so the PPV is blank.")
    curves = [assessment.curve for assessment in result.assessments.values()]
    if curves and min(curves[0].positives, curves[0].negatives) < _FEW_TEST_EVENTS:
        found.append(
            f"There are fewer than {_FEW_TEST_EVENTS} test events, so the figures are uncertain "
            "and the order of the models may be luck."
        )
    if cards[0].used_ridge:
        found.append("Events are few, so the Autoencoder model has a ridge penalty.")
    if any(each["auc"].estimate.value >= _SUSPICIOUS_AUC for each in result.summaries.values()):
        found.append("An AUC this high often means that columns together give the outcome away.")
    return found


def interval_note(result: OutcomeResult) -> str:
    if len(result.scorecards) < FEWEST_REPEATS_FOR_SPREAD:
        return "From and to are 95% intervals, as wide as the first split’s."
    return "From and to are 95% intervals that allow for the overlap between repeats."


def threshold_sentence(model: Model, threshold: float, confusion: Confusion) -> str:
    flagged = confusion.true_positives + confusion.false_positives
    everyone = flagged + confusion.false_negatives + confusion.true_negatives
    return (
        f"At a threshold of {threshold:.1%}, {model} flags {flagged / everyone:.0%} of the test "
        f"records and finds {confusion.sensitivity.value:.0%} of the events."
    )


def calibration_sentence(model: Model, assessment: Assessment) -> str:
    slope = assessment.calibration_slope
    reading = (
        "Its probabilities are too extreme. "
        if slope.high < 1 and slope.value < 0.9
        else "Its probabilities are too cautious. "
        if slope.low > 1 and slope.value > 1.1
        else ""
    )
    return (
        f"There were {assessment.observed_over_expected:.2f} events for each that {model} "
        f"expected. {reading}The calibration slope is {slope.describe('.2f')}; 1 is ideal."
    )


def validation_sentence(validation: Validation, later: LaterOutcome, result: OutcomeResult) -> str:
    model = next((m for m in ranked(result) if m in later.assessments), None)
    if model is None:
        return f"There is no model of ‘{result.outcome.column}’ to validate."
    now, before = later.assessments[model].auc, result.assessments[model].auc
    reading = "has fallen" if now.high < before.low else "shows no clear fall"
    return (
        f"On {validation.source}, the AUC of {model} {reading}: it is {now.describe()}, against "
        f"{before.value:.3f} on its own test records."
    )


def validation_cautions(validation: Validation) -> list[str]:
    found = list(validation.refused)
    if validation.repeated:
        found.append(f"Set aside, as used in training: {counted(validation.repeated, 'record')}.")
    if not validation.can_spot_repeats:
        found.append("Too many records look alike to check that none was used in training.")
    if validation.shifted:
        found.append(
            f"Many values of {quoted(validation.shifted)} are new, blank or out of range. Check "
            "that the coding and units are the same."
        )
    return found


def matching_sentence(matching: Matching) -> str:
    matched = len(set(matching.cases.tolist()))
    before, after = (abs(matching.balance[h].values) > BALANCED for h in ("Before", "After"))
    short = " There were too few controls for the rest." if matched < matching.all_cases else ""
    return (
        f"{matched:,} of {counted(matching.all_cases, 'record')} with ‘{matching.outcome.column}’ "
        f"were matched to {counted(len(matching.controls), 'control')}.{short} Variables out of "
        f"balance (a standardised difference over {BALANCED}): {before.sum():,} of {len(before):,} "
        f"before matching, and {after.sum():,} after."
    )
