"""Whether one model's risks are right and useful: overall, by subgroup and by site."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import NOBODY, Counted, fewer
from cmr_desktop.core.drafts import (
    Count,
    Derived,
    Draft,
    DraftColumn,
    Label,
    Plot,
    Shape,
    Statistic,
    Words,
    share,
    share_of_whole,
)
from cmr_desktop.core.exhibits import exhibit
from cmr_desktop.learning.exhibits import AUC, estimate_columns, interval_columns
from cmr_desktop.prediction.assessment import NEW_PATIENTS, RETURNING
from cmr_desktop.prediction.benefit import flagged_at, net_benefit, thresholds_for
from cmr_desktop.prediction.exhibits.columns import (
    EVENTS,
    RECORDS,
    count_columns,
    on_screen,
    percent_style,
    rate_columns,
    ratio_columns,
    subgroup_name,
    title_of,
)
from cmr_desktop.prediction.measures import RECALL
from cmr_desktop.prediction.result import (
    Assessment,
    PredictionRun,
    SiteValidation,
    Subgroup,
    Tested,
)
from cmr_desktop.prediction.settings import Model
from cmr_desktop.prediction.sides import among_tested
from cmr_desktop.records.coding import count_distinct

BENEFIT, EVERYONE, THRESHOLD = "Net benefit", "Flag everyone", "Threshold"
_FOUND, _FLAGGED, _WRONG = "Events found", "Records flagged", "Others flagged"
SITE, _ENDS = "Site", "From and to are 95% intervals."
_ROUNDED = " Ratios come from the rounded counts, so an interval that ends near 1 settles nothing."
_MOST_THRESHOLDS = 20  # in a report


@exhibit("prediction.calibration")
def calibration(
    audience: Audience, run: PredictionRun, tested: Tested, model: Model
) -> Plot[Draft]:
    risks = tested.assessments[model].calibration
    columns = (
        Words("Group", [f"{at + 1:2}" for at in range(len(risks.predicted))]),
        *rate_columns(risks),
        *interval_columns(EVENTS, RECORDS, percent_style(audience)),
        *count_columns(run, risks.tally),
    )
    table = Draft(title_of(audience, "Calibration", tested, model), columns, total=True)
    words = (
        "The share of records with the outcome against the mean prediction, by group. The "
        "diagonal is ideal. A group with a hidden count is not drawn."
    )
    return Plot(
        table.title, Shape.LINES, table, "Predicted", ("Observed", "From", "To"), words,
        "Predicted", "Observed", diagonal=True, prints_table=True,
    )  # fmt: skip


@exhibit("prediction.benefit")
def benefit(audience: Audience, run: PredictionRun, tested: Tested, model: Model) -> Plot[Draft]:
    curve, count = tested.assessments[model].curve, partial(among_tested, run, tested)
    thresholds = thresholds_for(curve)
    if not audience.is_exact:
        thresholds = thresholds[:: -(-len(thresholds) // _MOST_THRESHOLDS)]
    found, wrong = map(count, (True, False), flagged_at(curve, thresholds))
    rows = np.flatnonzero(~np.isnan(audience.counts(found) + audience.counts(wrong)))
    events = count(True, np.full(len(rows), curve.positives))
    others = count(False, np.full(len(rows), curve.negatives))

    def of_flagging(*figures: np.ndarray) -> np.ndarray:
        found, wrong, events, others, threshold = figures
        return net_benefit(found, wrong, events + others, threshold)

    sides, about = (EVENTS, "Records without"), "Events found per record, less the others flagged"
    columns = (
        Statistic(THRESHOLD, thresholds[rows], NOBODY, 0.001, ".1%"),
        Derived(
            BENEFIT, (_FOUND, _WRONG, *sides, THRESHOLD), of_flagging, ".3f", explanation=about
        ),
        Derived(EVERYONE, (*sides, *sides, THRESHOLD), of_flagging, ".3f"),
        Count(_FOUND, found[rows], adds_up=False, falls=True),
        Count(_WRONG, wrong[rows], adds_up=False, falls=True),
        Count(sides[0], events, adds_up=False),
        Count(sides[1], others, adds_up=False),
    )
    table = Draft(title_of(audience, BENEFIT, tested, model), columns, has_totals=True)
    words = (
        "The decision curve: events found per record, less the others flagged, each weighted by "
        "the odds of the threshold. The model helps where it is above both flagging everyone and "
        "flagging nobody, which is 0."
    )
    across = "Threshold: the risk at which one would act"
    return Plot(
        table.title, Shape.CURVES, table, THRESHOLD, (BENEFIT, EVERYONE), words, across, BENEFIT
    )


@exhibit("prediction.subgroups")
def subgroups(audience: Audience, run: PredictionRun, tested: Tested, model: Model) -> Draft:
    assessment = tested.assessments[model]
    columns = (
        *_subgroup_labels(audience, assessment),
        *_performance(audience, assessment),
        *count_columns(run, assessment.subgroup_risks.tally),
    )
    title = title_of(audience, "Subgroups", tested, model)
    note = f"The ratio is ideally 1. {_ENDS}{'' if audience.is_exact else _ROUNDED}"
    return Draft(title, columns, note, blocks=_blocks(assessment))


@exhibit("prediction.subgroup_slopes")
def subgroup_slopes(
    audience: Audience, run: PredictionRun, tested: Tested, model: Model
) -> Draft | None:
    if not (assessment := tested.assessments[model]).subgroup_slopes:
        return None
    columns = *_subgroup_labels(audience, assessment), *_slopes(assessment)
    title = title_of(audience, "Calibration slopes of subgroups", tested, model)
    return Draft(title, columns, f"The slope is ideally 1. {_ENDS}")


@exhibit("prediction.sites")
def sites(audience: Audience, run: PredictionRun, found: SiteValidation) -> Draft:
    title = f"Leaving out each site: {found.model}, {audience.name(found.outcome.column)}"
    assessment = found.assessment
    columns = (
        replace(_subgroup_labels(audience, assessment)[1], heading=SITE),
        *_performance(audience, assessment),
        *_slopes(assessment),
        *count_columns(run, assessment.subgroup_risks.tally),
    )
    note = f"The ratio and the calibration slope are ideally 1. {_ENDS}"
    note += "" if audience.is_exact else _ROUNDED
    return Draft(title, columns, note, blocks=_blocks(assessment), has_totals=True)


@exhibit("prediction.subgroup_accuracy")
def subgroup_accuracy(
    audience: Audience, run: PredictionRun, tested: Tested, model: Model
) -> Draft | None:
    assessment = tested.assessments[model]
    if (flagged := assessment.subgroup_flagged) is None:
        return None
    tally, style = assessment.subgroup_risks.tally, percent_style(audience)
    columns: list[DraftColumn] = [*_subgroup_labels(audience, assessment)]
    for heading, bottom in (("Sensitivity", EVENTS), ("PPV", _FLAGGED)):
        ends = interval_columns(_FOUND, bottom, style)
        columns.append(share(heading, _FOUND, bottom, style))
        columns += [replace(end, heading=f"{heading} {end.heading.lower()}") for end in ends]
    columns += [
        Count(_FOUND, flagged.with_outcome),
        Count(EVENTS, tally.with_outcome),
        Count(_FLAGGED, flagged.everyone),
    ]
    note = (
        f"Every subgroup is flagged at one risk, {assessment.threshold:.1%}, which found "
        f"{RECALL:.0%} of the events in the test records. {_ENDS}"
    )
    title = title_of(audience, "Subgroups at the threshold", tested, model)
    blocks = _blocks(assessment)
    # The wholes follow the rows. The threshold's own table cannot say this if it misses few.
    wholes = range(len(blocks), len(blocks) + count_distinct(blocks))
    stated = [share_of_whole((at, _FOUND), (at, EVENTS), RECALL) for at in wholes]
    return Draft(title, columns, note, blocks=blocks, relations=stated)


def _subgroup_words(audience: Audience, subgroup: Subgroup) -> tuple[str, str]:
    """Its column and its values. New and returning patients are the program's own words."""
    if subgroup in (NEW_PATIENTS, RETURNING):
        return subgroup.column, subgroup_name(subgroup)
    values = tuple(audience.values(subgroup.column, subgroup.values))
    column = audience.name(subgroup.column) + " (rules the outcome out)" * subgroup.rules_out
    return column, subgroup_name(replace(subgroup, values=values))


def _subgroup_labels(audience: Audience, assessment: Assessment) -> tuple[Words, Label]:
    words = [_subgroup_words(audience, each) for each in assessment.subgroups]
    return (
        Words("Column", [column for column, _ in words]),
        Label("Subgroup", [group for _, group in words], assessment.subgroup_risks.tally.everyone),
    )


def _performance(audience: Audience, assessment: Assessment) -> Iterator[DraftColumn]:
    """A page has no room for the observed share, which follows from the counts."""
    risks, places = assessment.subgroup_risks, 3 if audience.is_exact else 2
    yield from estimate_columns(AUC, assessment.subgroup_aucs, _rarer(assessment), places)
    yield next(rate_columns(risks))
    yield on_screen("Observed", risks.tally.events / risks.tally.records, ".1%", "")
    yield from ratio_columns(assessment.clustering)


def _slopes(assessment: Assessment) -> Iterator[Statistic]:
    return estimate_columns("Slope", assessment.subgroup_slopes, _rarer(assessment), 2)


def _rarer(assessment: Assessment) -> Counted:
    tally = assessment.subgroup_risks.tally
    return fewer(tally.with_outcome, tally.everyone.part(tally.records - tally.events))


def _blocks(assessment: Assessment) -> np.ndarray:
    wholes = [(each.column, each.rules_out) for each in assessment.subgroups]
    return np.array([wholes.index(each) for each in wholes], int)
