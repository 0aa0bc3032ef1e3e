"""The patients behind an outcome's counts. Whose records were tested is not kept, only bounded."""

import numpy as np
from numpy.typing import ArrayLike

from cmr_desktop.core.counts import Counted, fewer
from cmr_desktop.prediction.result import LaterOutcome, OutcomeResult, PredictionRun, Step, Tested

_MANY_EVENTS = 500


def ratio_step(events: Counted) -> float:
    """A finer observed over expected could give the count of events back."""
    return 0.01 if events.records.min() >= _MANY_EVENTS else 0.05


def modelled_sides(run: PredictionRun, result: OutcomeResult) -> tuple[Counted, Counted]:
    """The records that were modelled, with the outcome and without."""
    row = [result.steps.index(Step.DRAWN if run.is_sample else Step.KNOWN)]
    everyone, events = result.flow.everyone[row], result.flow.with_outcome[row]
    others = run.attendance.at_least(everyone.records - events.records)
    people = np.maximum(others.people, everyone.people - events.people)
    return events, Counted(others.records, people)


def among_tested(run: PredictionRun, tested: Tested, is_event: bool, records: ArrayLike) -> Counted:
    if isinstance(tested, LaterOutcome):
        assert run.validation is not None
        return run.validation.attendance.at_least(records)
    found = run.attendance.at_least(records)
    if not is_event:
        return found
    # A closer bound, since few of the test records with the outcome are repeat visits.
    events = tested.flow.with_outcome[tested.steps.index(Step.TESTED)]
    closer = found.records - (events.records - events.people)
    return Counted(found.records, np.maximum(found.people, closer))


def smaller_tested_side(run: PredictionRun, tested: Tested) -> Counted:
    curve = next((each.curve for each in tested.assessments.values()), None)
    events, others = (curve.positives, curve.negatives) if curve else (0, 0)
    return fewer(
        among_tested(run, tested, True, [events]), among_tested(run, tested, False, [others])
    )
