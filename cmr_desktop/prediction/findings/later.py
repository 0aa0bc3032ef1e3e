"""What a later file shows: whether the models hold up, and how it differs from training."""

from collections.abc import Iterator
from functools import partial
from math import nan

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import (
    Amount,
    ColumnName,
    Listed,
    Measure,
    Private,
    Value,
)
from cmr_desktop.core.wording import counted, listed
from cmr_desktop.learning.metrics import Z95, Estimate
from cmr_desktop.learning.presenting import strength_of
from cmr_desktop.prediction.description import moments
from cmr_desktop.prediction.exhibits.columns import input_name
from cmr_desktop.prediction.findings.risks import about_funnels, calibration_faults, unfair
from cmr_desktop.prediction.findings.values import caution_of, of_one_split, ratio_of
from cmr_desktop.prediction.later import differing
from cmr_desktop.prediction.result import (
    MATTERS,
    Assessment,
    LaterOutcome,
    PredictionRun,
    Scored,
    Scoring,
    Validation,
)
from cmr_desktop.prediction.sides import among_tested, smaller_tested_side

# Figures beyond these are never said to hold up, even where they may be chance.
_FALL, _RATIOS, _SLOPES, _FEWEST_EVENTS = 0.03, (0.9, 1.1), (0.8, 1.25), 100
_MOST_DIFFERENCES = 5


class LaterVerdict(Finding):
    """Whether a model holds up."""


def about_validation(run: PredictionRun, validation: Validation) -> list[Finding]:
    found = list(later_cautions(run, validation))
    for later in validation.outcomes:
        found.append(later_verdict(run, validation, later))
        if model := run.result_for(later.outcome).chosen:
            found += (_in_file(validation, each) for each in unfair(later, model))
        found += _about_units(run, validation, later)
    return [*found, *differences(run, validation)]


def later_verdict(run: PredictionRun, validation: Validation, later: LaterOutcome) -> Finding:
    result, outcome = run.result_for(later.outcome), ColumnName(later.outcome.column)
    if (model := result.chosen) is None:
        template = "There is no model of {outcome} to validate."
        return Finding.of(template, Severity.ANSWER, outcome=outcome)
    now, before = later.assessments[model], result.assessments[model].auc
    slope, behind = now.calibration_slope, smaller_tested_side(run, later)
    reading, severity = _reading(now, before)
    events = among_tested(run, later, True, [now.curve.positives])
    others = among_tested(run, later, False, [now.curve.negatives])
    return LaterVerdict.of(
        "On {source}, the {model} model of {outcome} {reading}. Its AUC is {now}, against {before} "
        "on its own test records. There were {ratio} events for each that it expected, and the "
        "calibration slope is {slope}. That is from {records}, {events} with the outcome."
        "{completed}",
        severity,
        source=_name_of(validation),
        records=Amount.of(events + others),
        events=Amount.of(events, ""),
        completed=_completed(validation.completed, now.curve.positives + now.curve.negatives),
        model=model,
        outcome=outcome,
        reading=reading,
        now=of_one_split(run, later, now.auc),
        before=of_one_split(run, result, Estimate(before.value, nan, nan)),
        ratio=ratio_of(now.ratio, behind),
        slope=Measure(slope.value, behind, 0.01, ".2f"),
    )


def later_cautions(run: PredictionRun, validation: Validation) -> Iterator[Finding]:
    if validation.refused:
        instead = f"{counted(len(validation.refused), 'outcome')} could not be validated."
        yield caution_of("{why}", why=Private(" ".join(map(str, validation.refused)), instead))
    if validation.repeated:
        some = Amount.of(validation.attendance.at_least([validation.repeated]))
        yield caution_of("Set aside from the later file, as used in training: {some}.", some=some)
    if not validation.can_spot_repeats:
        yield caution_of(
            "Too many later records look alike to check that none was used in training."
        )
    yield from _shifted(run, validation)


def about_scoring(run: PredictionRun, scoring: Scoring) -> list[Finding]:
    found = [scored_verdict(run, scoring, each) for each in scoring.outcomes]
    found += [*scoring_cautions(run, scoring), *differences(run, scoring)]
    return found + [said for each in scoring.outcomes for said in _about_units(run, scoring, each)]


def _about_units(
    run: PredictionRun, file: Validation | Scoring, own: LaterOutcome | Scored
) -> list[Finding]:
    said = about_funnels(own.outcome, own.funnels, run.result_for(own.outcome).funnels)
    return [_in_file(file, each) for each in said]


def scored_verdict(run: PredictionRun, scoring: Scoring, scored: Scored) -> Finding:
    result, risks = run.result_for(scored.outcome), scored.risks[~np.isnan(scored.risks)]
    everyone, died = scoring.attendance.at_least([len(risks)]), len(scored.risks) - len(risks)
    deaths = " Spells that ended in death{} have no risk."
    bands = result.assessments[scored.model].calibration
    before = float(np.average(bands.predicted, weights=bands.tally.records))
    return Finding.of(
        "{model} scored {records} of {source} for {outcome}. Their mean risk is {mean}, against "
        "{before} in its own test records.{deaths}",
        Severity.ANSWER,
        model=scored.model,
        records=Amount.of(everyone),
        source=_name_of(scoring),
        outcome=ColumnName(scored.outcome.column),
        mean=Measure(float(risks.mean()), everyone, 0.005, ".1%"),
        before=Measure(before, smaller_tested_side(run, result), 0.005, ".1%"),
        deaths=Private(deaths.format(f" ({died:,})"), deaths.format("")) if died else "",
    )


def scoring_cautions(run: PredictionRun, scoring: Scoring) -> Iterator[Finding]:
    yield from _shifted(run, scoring)
    for count in dict.fromkeys(scoring.unseen.values()):
        yield caution_of(
            "For {some} of the scored file, no training record had their value of {columns}. If "
            "that rules the outcome out, as a death does readmission, ignore their risks.",
            some=Amount.of(scoring.attendance.at_least([count])),
            columns=Listed.of(
                (ColumnName(n) for n, own in scoring.unseen.items() if own == count), 3, "or"
            ),
        )
    if scoring.repeated:
        yield caution_of(
            "The models learnt from {some} of the scored file, whose risks will look too accurate.",
            some=Amount.of(scoring.attendance.at_least([scoring.repeated])),
        )


def differences(run: PredictionRun, later: Validation | Scoring) -> Iterator[Finding]:
    if (contrast := later.contrast) is None:
        return
    now, before = moments(contrast.second)[0], moments(contrast.first)[0]
    leading: dict[str, int] = {}
    for at in differing(contrast):
        leading.setdefault(contrast.terms[at].column, at)

    def difference(at: int, audience: Audience) -> Value:
        term = contrast.terms[at]
        name = f"‘{input_name(audience, run, term.column)}’"
        what, style = ("mean", ".3g") if term.level is None else (f"{term.level} in", ".0%")
        return Private(f"{name} ({what} {now[at]:{style}}, against {before[at]:{style}})", name)

    inputs = counted(len(run.representation.predictors.inputs), "input")
    template = "None of the {inputs} differs clearly between {source} and the training records."
    if leading:
        template = "Of the {inputs}, {source} differs clearly from the training records in {which}."
    yield Finding.of(
        template,
        Severity.ANSWER,
        inputs=inputs,
        source=_name_of(later),
        which=Listed.of((partial(difference, at) for at in leading.values()), _MOST_DIFFERENCES),
    )


def _completed(count: int, tested: int) -> Value:
    words = " {} are the first file’s last records, whose follow-up it completes."
    if count >= tested:
        return Private(words.format("All"), words.format("Most"))
    share = "Most" if count > tested / 2 else "Some"
    return Private(words.format(f"Of those, {count:,}"), words.format(share)) if count else ""


def _reading(now: Assessment, before: Estimate) -> tuple[str, Severity]:
    fall, faults = before.value - now.auc.value, []
    if fall > max(Z95 * np.hypot(before.error, now.auc.error), MATTERS):
        faults.append("its AUC has fallen")
    if wrong := calibration_faults(now):
        faults.append(f"its risks are {listed(wrong)}")
    if faults:
        return f"does not hold up: {', and '.join(faults)}", Severity.WARNING
    if not strength_of(now.auc):
        return "does no better than guessing", Severity.WARNING
    if (
        fall < _FALL
        and _RATIOS[0] <= now.observed_over_expected <= _RATIOS[1]
        and _SLOPES[0] <= now.calibration_slope.value <= _SLOPES[1]
        and min(now.curve.positives, now.curve.negatives) >= _FEWEST_EVENTS
    ):
        return "holds up, in both its AUC and its calibration", Severity.ANSWER
    return "may not hold up, but there are too few events to tell", Severity.CAUTION


def _shifted(run: PredictionRun, later: Validation | Scoring) -> Iterator[Finding]:
    def name_of(name: str, audience: Audience) -> Value:
        return f"‘{input_name(audience, run, name)}’"

    if later.shifted:
        yield Finding.of(
            "In the {which} file, many values of {columns} are new, blank or out of range. Check "
            "that the coding and units are the same.",
            Severity.WARNING,
            which="scored" if isinstance(later, Scoring) else "later",
            columns=Listed.of(partial(name_of, name) for name in later.shifted),
        )


def _in_file(later: Validation | Scoring, finding: Finding) -> Finding:
    return Finding.of(
        "In {source}: {said}", finding.severity, source=_name_of(later), said=finding.statement
    )


def _name_of(later: Validation | Scoring) -> Private:
    kind = "scored" if isinstance(later, Scoring) else "later"
    return Private(later.source, f"the {kind} file")
