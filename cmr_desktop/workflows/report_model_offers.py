"""Which of the Prediction and Asthma screening tabs' tables can be released, and how."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from cmr_desktop.core.tables import Table
from cmr_desktop.prediction import study, tables
from cmr_desktop.prediction.results import LaterOutcome, OutcomeResult, PredictionRun, Study
from cmr_desktop.reports.control.protected import Protected
from cmr_desktop.reports.document import Chart
from cmr_desktop.reports.sections.prediction_tables import PredictionTables, synthetic_table
from cmr_desktop.reports.sections.release import Release
from cmr_desktop.reports.sections.screening import ScreenTables
from cmr_desktop.screening import tables as screening
from cmr_desktop.screening.run import ScreenRun
from cmr_desktop.screening.settings import Score

Exhibit = Protected | Chart
# A table on the screen, and how its releasable form is made. Any other table is refused.
Offer = tuple[Table | None, Callable[[], Exhibit | None]]


def prediction_offers(release: Release, run: PredictionRun, table: Table) -> Iterator[Offer]:
    made = PredictionTables(release, run)
    yield run.missing, made.missing
    yield tables.left_out_table(run), made.left_out
    yield tables.outcomes_table(run), made.outcomes
    if run.matching:
        yield run.matching.balance, partial(made.balance, run.matching)
    later = run.validation.outcomes if run.validation else ()
    for each in later:
        yield each.table, partial(made.assessed, each.assessments, "The later file")
    for result in run.outcomes:
        name = release.name(result.outcome.column)
        yield result.flow, partial(made.flow, result.flow, name)
        yield result.description, partial(made.description, result, name)
        yield tables.models_table(result), partial(made.models, result, name)
        yield tables.variables_table(result), partial(made.variables, result, name)
    everything: list[OutcomeResult | LaterOutcome] = [*run.outcomes, *later]
    for tested in everything:
        name = release.name(tested.outcome.column)
        for assessment in tested.assessments.values():
            yield assessment.calibration, partial(made.calibration, assessment.calibration)
            yield assessment.subgroups, partial(made.subgroups, assessment.subgroups)
            if table.title == "the threshold":
                # The threshold is the user's, so the table is known by its numbers of each side.
                curve, sides = assessment.curve, table["Out of records"].values[:2].tolist()
                if sides == [curve.positives, curve.negatives]:
                    roc = made.roc(tested.assessments, name)
                    yield (
                        table,
                        partial(replace, roc, beside=made.threshold(table, tested.assessments)),
                    )


def study_offers(release: Release, simulated: Study) -> Iterator[Offer]:
    for table in (study.study_table(simulated), study.anchors_table(simulated)):
        yield table, partial(synthetic_table, release, table)


def screening_offers(release: Release, run: ScreenRun) -> Iterator[Offer]:
    made = ScreenTables(release, run)
    yield screening.flow_table(run.cohort), made.flow
    yield screening.patterns_table(run), made.patterns
    yield screening.scores_table(run), lambda: replace(made.roc(), beside=made.scores())
    yield screening.inputs_table(run), made.inputs
    yield screening.convergence_figure(run).table, made.convergence
    yield screening.cohort_table(run.cohort), made.cohort
    for score in Score:
        cutoffs = partial(lambda s: replace(made.roc(), beside=made.cutoffs(s)), score)
        yield screening.cutoffs_table(run, score), cutoffs
    for score in Score:
        yield screening.subgroups_table(run, score), partial(made.subgroups, score)
