"""What a reader must know before trusting the figures."""

from collections.abc import Iterator, Sequence
from math import isnan

import numpy as np

from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import ColumnName, Listed, Private, Value
from cmr_desktop.core.wording import counted, listed
from cmr_desktop.learning.metrics import Z95
from cmr_desktop.learning.presenting import strength_of
from cmr_desktop.prediction.assessment import NEW_PATIENTS, RETURNING
from cmr_desktop.prediction.exhibits.columns import subgroup_name
from cmr_desktop.prediction.exhibits.records import needed_for
from cmr_desktop.prediction.findings.risks import calibration_faults, unfair
from cmr_desktop.prediction.findings.values import caution_of, of_one_split
from cmr_desktop.prediction.inputs import Cause
from cmr_desktop.prediction.result import OutcomeResult, PredictionRun, Step
from cmr_desktop.records.shaping.filters import describe_filter

UNANSWERED = (
    "Nobody has said which columns are known only after the moment of prediction. Any such "
    "column makes the models look better than they would be in use."
)
NO_SIGNAL = "No model does better than chance, so their order and their variables may be noise."
TOO_SMALL = (
    "By Riley’s criteria there are too few training records for so many variables, so another "
    "sample could give a rather different model."
)
_FEW_TEST_EVENTS = 100
_SUSPICIOUS_AUC = 0.97
_RECOGNISED = 0.05  # in the AUC


def cautions(run: PredictionRun, results: Sequence[OutcomeResult]) -> list[Finding]:
    """Those of the whole run, and of these outcomes. One that several share is said once."""
    found = list(_of_run(run))
    sharing: dict[tuple[Severity, str], list[Value]] = {}
    for result in results:
        found += [*_ruled_out(result), *_recognised(run, result)]
        found += unfair(result, result.chosen) if result.chosen else ()
        for caution in _of_outcome(run, result):
            sharing.setdefault(caution, []).append(ColumnName(result.outcome.column))
    template = "{names}: {sentence}" if len(run.outcomes) > 1 else "{sentence}"
    return found + [
        Finding.of(template, severity, names=Listed.of(names, len(names)), sentence=sentence)
        for (severity, sentence), names in sharing.items()
    ]


def _of_run(run: PredictionRun) -> Iterator[Finding]:
    settings = run.settings
    if settings.trusted:
        yield Finding.of(
            "{columns} may give an outcome away but was kept by choice, so the figures may be "
            "inflated.",
            Severity.WARNING,
            columns=Listed.of(map(ColumnName, settings.trusted), 20),
        )
    if filters := "".join(f" {describe_filter(rule)}." for rule in run.choices.filters):
        yield caution_of(
            "The records were filtered first.{filters}",
            filters=Private(filters, " Its definitions list the filters."),
        )
    if run.refused:
        instead = f"{counted(len(run.refused), 'outcome')} could not be modelled."
        yield caution_of("{why}", why=Private(" ".join(map(str, run.refused)), instead))
    if leaks := [ColumnName(each.column) for each in run.left_out if each.cause is Cause.LEAK]:
        yield caution_of("Left out for giving an outcome away: {leaks}.", leaks=Listed.of(leaks, 8))
    if days := [ColumnName(each.column) for each in run.left_out if each.cause is Cause.DAY_NUMBER]:
        yield caution_of(
            "Left out as dates held as day numbers, whose gaps can give an outcome away: {days}.",
            days=Listed.of(days, 8),
        )
    if settings.afterwards is None:
        yield caution_of(UNANSWERED)
    if run.is_sample:
        size = f"{settings.most_rows:,}"
        yield caution_of("A random sample of about {size} records was used.", size=size)


def _ruled_out(result: OutcomeResult) -> Iterator[Finding]:
    if result.best is None:
        return
    best = result.assessments[result.best]
    shares = best.subgroup_risks.tally.records / (best.curve.positives + best.curve.negatives)
    for at, subgroup in enumerate(best.subgroups):
        if subgroup.rules_out and subgroup.values:
            values = f"is {subgroup_name(subgroup)} ({shares[at]:.1%} of the test records)"
            area = best.subgroup_aucs[at + 1].value  # the other side follows it
            effect = (
                f" Without them, the AUC of {result.best} in the first split is {area:.3f}, "
                f"against {best.auc.value:.3f}."
            )
            instead = " They flatter the AUC, which the subgroups give without them."
            yield caution_of(
                "{outcome} all but never occurs where {column} {values}. If it cannot, as after a "
                "death, filter out those records and any with a rarer value of that kind.{effect}",
                outcome=ColumnName(result.outcome.column),
                column=ColumnName(subgroup.column),
                values=Private(values, "has certain values"),
                effect="" if isnan(area) else Private(effect, instead),
            )


def _recognised(run: PredictionRun, result: OutcomeResult) -> Iterator[Finding]:
    """A split by time tests returning patients, whom a model may simply remember."""
    if result.best is None or RETURNING not in (best := result.assessments[result.best]).subgroups:
        return
    new, returning = (
        best.subgroup_aucs[best.subgroups.index(s)] for s in (NEW_PATIENTS, RETURNING)
    )
    if returning.value - new.value > max(_RECOGNISED, Z95 * np.hypot(new.error, returning.error)):
        yield caution_of(
            "{model} predicts {outcome} better in patients whom it met in training, so it may "
            "partly be recognising them. Among new patients its AUC is {area}.",
            model=result.best,
            outcome=ColumnName(result.outcome.column),
            area=of_one_split(run, result, new),
        )


def _of_outcome(run: PredictionRun, result: OutcomeResult) -> Iterator[tuple[Severity, str]]:
    cards, caution = result.scorecards, Severity.CAUTION
    if result.best:
        area = result.summaries[result.best]["auc"].estimate
        if not strength_of(area):
            yield Severity.WARNING, NO_SIGNAL
        if area.value >= _SUSPICIOUS_AUC:
            sentence = "An AUC this high often means that columns together give the outcome away."
            yield Severity.WARNING, sentence
    for model, why in {m: why for card in cards for m, why in card.problems.items()}.items():
        yield caution, f"{model} has no result: {why}."
    if result.npv_is_trivial:
        trivial = f"calling everyone negative meets an NPV of {result.npv}"
        yield caution, f"No PPV at a fixed NPV is given, since {trivial}."
    elif short := [m for m, each in result.summaries.items() if isnan(each["ppv"].estimate.value)]:
        who = "Every model" if len(short) == len(result.summaries) else listed(short)
        when = " in at least one repeat" if len(cards) > 1 else ""
        yield (
            caution,
            f"{who} missed an NPV of {result.npv}{when}, so the PPV at that NPV is blank.",
        )
    curves = [assessment.curve for assessment in result.assessments.values()]
    if curves and min(curves[0].positives, curves[0].negatives) < _FEW_TEST_EVENTS:
        sentence = (
            f"There are fewer than {_FEW_TEST_EVENTS} test events, so the figures are uncertain "
            "and the order of the models may be luck."
        )
        yield caution, sentence
    needed, trained = needed_for(run, result), result.flow.records[result.steps.index(Step.TRAINED)]
    if needed and trained < needed.for_training:
        yield caution, TOO_SMALL
    if run.settings.split_date and result.chosen:
        for fault in calibration_faults(result.assessments[result.chosen]):
            yield (
                Severity.WARNING,
                f"On this file’s latest records, {result.chosen}’s risks are {fault}.",
            )
    if cards[0].used_ridge:
        yield caution, "Events are few, so the Autoencoder model has a ridge penalty."
