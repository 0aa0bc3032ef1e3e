"""Whether the risks are right and useful: overall, in subgroups and at each site."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import isnan, nan

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import fewer
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import (
    Amount,
    ColumnName,
    Listed,
    Measure,
    Named,
    Statement,
    Value,
)
from cmr_desktop.core.wording import counted, listed
from cmr_desktop.learning.metrics import Z95, Estimate
from cmr_desktop.learning.presenting import strength_of
from cmr_desktop.prediction.assessment import NEW_PATIENTS, RETURNING
from cmr_desktop.prediction.benefit import useful_range
from cmr_desktop.prediction.exhibits.funnels import unit_names
from cmr_desktop.prediction.exhibits.records import needed_for, roughly
from cmr_desktop.prediction.findings.values import caution_of, measure_of, ratio_of
from cmr_desktop.prediction.funnel import ALARM_Z, FEWEST_FOR_SPREAD, Funnel
from cmr_desktop.prediction.preparation import POOLED
from cmr_desktop.prediction.result import (
    Assessment,
    OutcomeResult,
    PredictionRun,
    SiteValidation,
    Step,
    Tested,
)
from cmr_desktop.prediction.settings import Model, Outcome
from cmr_desktop.prediction.sides import modelled_sides, smaller_tested_side
from cmr_desktop.prediction.sites import pooled_auc

_OFF, _OUT, _FAR_OFF = 1.05, 1.1, 1.2  # times as many events as expected, or as few
_SLOPES = (0.85, 1.15)
_FALSE_ALARMS = 0.02  # the chance of naming any subgroup where all are alike
_FEWEST_EXPECTED = 10
_FEW_UNITS = 10


def calibration_faults(assessment: Assessment) -> list[str]:
    """Each is sure, and large enough to matter."""
    level, slope = assessment.ratio, assessment.calibration_slope
    faults = {
        "too low": level.low > 1 and level.value > _OFF,
        "too high": level.high < 1 and level.value < 1 / _OFF,
        "too extreme": slope.high < 1 and slope.value < _SLOPES[0],
        "too cautious": slope.low > 1 and slope.value > _SLOPES[1],
    }
    return [fault for fault, is_so in faults.items() if is_so]


def calibration(run: PredictionRun, tested: Tested, model: Model) -> Finding:
    assessment, behind = tested.assessments[model], smaller_tested_side(run, tested)
    slope, faults = assessment.calibration_slope, calibration_faults(assessment)
    reading = f" Its risks are {listed(faults)}." if faults else ""
    return Finding.of(
        "There were {ratio} events of {outcome} for each that {model} expected, and the "
        "calibration slope is {slope}; 1 is ideal for both.{reading}",
        Severity.ANSWER,
        ratio=ratio_of(assessment.ratio, behind),
        outcome=ColumnName(tested.outcome.column),
        model=model,
        reading=lambda audience: reading if audience.allows(behind).all() else "",
        slope=Measure(slope.value, behind, 0.01, ".2f", slope.low, slope.high),
    )


def benefit(run: PredictionRun, tested: Tested, model: Model) -> Finding:
    assessment, behind = tested.assessments[model], smaller_tested_side(run, tested)
    span = useful_range(assessment.curve) if strength_of(assessment.auc) else None
    values: dict[str, Value] = {"model": model, "outcome": ColumnName(tested.outcome.column)}
    if span is None:
        template = (
            "At no threshold is flagging by the risks of {outcome} from {model} clearly better "
            "than flagging everyone, or nobody."
        )
        return Finding.of(template, Severity.ANSWER, **values)
    style = ".0%" if span[0] >= 0.02 else ".1%"
    return Finding.of(
        "Flagging by the risks of {outcome} from {model} clearly beats flagging everyone, or "
        "nobody, at thresholds from {low} to {high}.",
        Severity.ANSWER,
        low=Measure(span[0], behind, 0.001, style),
        high=Measure(span[1], behind, 0.001, style),
        **values,
    )


def sample_size(run: PredictionRun, result: OutcomeResult) -> Finding | None:
    if (needed := needed_for(run, result)) is None:
        return None
    size, behind = needed.for_training, fewer(*modelled_sides(run, result))
    return Finding.of(
        "For {outcome}, Riley’s criteria ask for {needed} training records, given {terms}. "
        "There were {trained}.",
        Severity.DETAIL,
        outcome=ColumnName(result.outcome.column),
        needed=Measure(size, behind, float(roughly(np.array(size))), ",.0f"),
        terms=counted(len(run.representation.predictors.owners), "candidate term"),
        trained=Amount.of(result.flow.everyone[[result.steps.index(Step.TRAINED)]], ""),
    )


def unfair(tested: Tested, model: Model) -> Iterator[Finding]:
    """Subgroups in which the risks are out, and further so than in the other records."""
    assessment = tested.assessments[model]
    risks, events = assessment.subgroup_risks, assessment.curve.positives
    expected = risks.tally.records * risks.predicted
    elsewhere = np.maximum(events / max(assessment.observed_over_expected, 1e-9) - expected, 1e-9)
    usual = (events - risks.tally.events) / elsewhere
    for way, places in _far_off(assessment, usual, 1 + expected / elsewhere).items():
        yield caution_of(
            "The risks of {outcome} from {model} are too {way} where {groups}, compared with "
            "other records.",
            outcome=ColumnName(tested.outcome.column),
            model=model,
            way=way,
            groups=Listed.of(partial(_subgroup, assessment, at) for at in places),
        )


def about_sites(run: PredictionRun, found: SiteValidation) -> Finding:
    assessment, tally = found.assessment, found.assessment.subgroup_risks.tally
    events, records = tally.events.sum(keepdims=True), tally.records.sum(keepdims=True)
    behind = run.attendance.at_least(np.minimum(events, records - events))
    pooled, far_off = pooled_auc(assessment.subgroup_aucs), _far_off(assessment)
    before = run.result_for(found.outcome).summaries[found.model]["auc"].estimate
    judged = np.count_nonzero(
        tally.records * assessment.subgroup_risks.predicted >= _FEWEST_EXPECTED
    )
    levels: list[Value] = [
        Statement.of(
            "Its risks were too {way} at {sites}.",
            way=way,
            sites=Listed.of(partial(_value, assessment, at) for at in places),
        )
        for way, places in far_off.items()
    ]
    all_clear = f"Of the {judged:,} with enough events to tell, none had risks clearly 20% out."
    has_fallen = before.value - pooled.value > Z95 * np.hypot(before.error, pooled.error)
    return Finding.of(
        "At {sites} of {column} that it had not seen, {model} predicts {outcome} with an AUC of "
        "{area} {within}, against {before} on its own test records. {levels}",
        Severity.CAUTION if far_off or has_fallen else Severity.ANSWER,
        sites=counted(len(assessment.subgroups), "site"),
        column=ColumnName(found.column),
        model=found.model,
        outcome=ColumnName(found.outcome.column),
        area=measure_of(assessment.auc if isnan(pooled.value) else pooled, behind),
        within="over them all" if isnan(pooled.value) else "within a site",
        before=measure_of(Estimate(before.value, nan, nan), behind),
        levels=Statement.joining(
            levels or [all_clear if judged else "None is large enough to judge alone."]
        ),
    )


def about_funnels(
    outcome: Outcome, funnels: Sequence[Funnel], earlier: Sequence[Funnel] = ()
) -> Iterator[Finding]:
    """Those with nothing outside their limits share a sentence.

    A unit that an `earlier` funnel has raised an alert for does not raise another.
    """
    known = {unit for each in earlier for unit in each.outliers}
    for each in (each for each in funnels if each.has_outliers):
        said = about_funnel(outcome, each)
        yield replace(said, severity=Severity.ANSWER) if each.outliers <= known else said
    if clear := [each for each in funnels if not each.has_outliers]:
        yield Finding.of(
            "Against what the risks of {outcome} predict, nothing is outside the 99.8% limits "
            "among {units}.",
            Severity.DETAIL,
            outcome=ColumnName(outcome.column),
            units=Listed.of(map(_judged, clear), len(clear)),
        )


def _judged(found: Funnel) -> Value:
    count = int(found.is_judged.sum())
    if found.is_by_month:
        return counted(count, "month")
    return Statement.of(
        "{n} of {column}", n=counted(count, "unit"), column=ColumnName(found.column)
    )


def about_funnel(outcome: Outcome, found: Funnel) -> Finding:
    scores, judged = found.scores, int(found.is_judged.sum())

    def unit(at: int, audience: Audience) -> Value:
        return Named(
            unit_names(audience, found)[at],
            found.tally.with_outcome[[at]],
            "a unit with few events",
        )

    outside: list[Value] = [
        Statement.of(
            "{way} the 99.8% limits: {units}.",
            way=way,
            units=Listed.of(partial(unit, at) for at in places),
        )
        for way, far in (("Above", scores), ("Below", -scores))
        if (places := sorted(np.flatnonzero(far > ALARM_Z).tolist(), key=found.units.__getitem__))
    ]
    if outside:
        at = int(np.nanargmax(np.abs(scores)))
        events = found.tally.with_outcome[[at]]
        figures = Statement.of(
            "{who} had {events} for {expected} expected. ",
            who="It" if len(found.outliers) == 1 else partial(unit, at),
            events=Amount.of(events, "event"),
            expected=Measure(float(found.expected[at]), events, 1, ",.0f"),
        )
        outside.append(
            Statement.of(
                "{furthest}Look first at coding, and at differences in patients that the model "
                "lacks.",
                furthest=lambda audience: figures if audience.allows(events).all() else "",
            )
        )
    if judged < FEWEST_FOR_SPREAD:
        outside.append(
            "So few cannot show how units usually differ, so the limits allow only for chance."
        )
    elif judged < _FEW_UNITS and outside:
        outside.append("With so few, their usual spread is only roughly known.")
    # A month may differ by season, and a few units by no more than is usual.
    is_alert = judged >= FEWEST_FOR_SPREAD and not found.is_by_month
    severity = Severity.ALERT if is_alert else Severity.ANSWER
    return Finding.of(
        "By {column}, {outcome} was set against what the risks predict in {units}. {outside}",
        severity if found.has_outliers else Severity.DETAIL,
        column="month" if found.is_by_month else ColumnName(found.column),
        units=counted(judged, "month" if found.is_by_month else "unit"),
        outcome=ColumnName(outcome.column),
        outside=Statement.joining(
            outside if found.has_outliers else ["None is outside the 99.8% limits.", *outside]
        ),
    )


def _far_off(
    assessment: Assessment, usual: np.ndarray | float = 1, doubt: np.ndarray | float = 1
) -> dict[str, list[int]]:
    """The subgroups whose risks are surely too low, and too high, given how many there are.

    Each is set against a `usual` observed over expected, whose `doubt` multiplies the variance.
    """
    from scipy.special import ndtri

    risks = assessment.subgroup_risks
    rates = (risks.predicted * usual).clip(1e-9, 0.999)
    observed, expected = risks.tally.events, risks.tally.records * rates
    variances = assessment.clustering * doubt * (1 - rates) / 4
    scores = (np.sqrt(observed) - np.sqrt(expected)) / np.sqrt(variances)
    own = observed / (risks.tally.records * risks.predicted).clip(1e-9)
    is_judged = (np.maximum(expected, observed) >= _FEWEST_EXPECTED) & (expected >= 1)
    is_judged &= np.array(
        [not (each.rules_out or POOLED in each.values) for each in assessment.subgroups], bool
    )
    sure = -ndtri(_FALSE_ALARMS / 2 / max(is_judged.sum(), 1))
    found = {
        "low": is_judged & (scores > sure) & (observed > expected * _FAR_OFF) & (own > _OUT),
        "high": is_judged & (scores < -sure) & (observed < expected / _FAR_OFF) & (own < 1 / _OUT),
    }
    return {way: np.flatnonzero(each).tolist() for way, each in found.items() if each.any()}


def _subgroup(assessment: Assessment, at: int, audience: Audience) -> Value:
    if (group := assessment.subgroups[at]) in (NEW_PATIENTS, RETURNING):
        return f"the patient is {group.values[0].lower()}"
    column, value = (
        ColumnName(group.column),
        _value(assessment, at, audience, "a value with too few events to name"),
    )
    return Statement.of("{column} is {value}", column=column, value=value)


def _value(
    assessment: Assessment, at: int, audience: Audience, instead: str = "a site with few events"
) -> Value:
    group, behind = assessment.subgroups[at], assessment.subgroup_risks.tally.with_outcome[[at]]
    return Named(audience.values(group.column, group.values)[0], behind, instead)
