"""Figures as a sentence gives them."""

from cmr_desktop.core.counts import Counted
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import Measure, Statement, Value
from cmr_desktop.learning.metrics import Estimate
from cmr_desktop.prediction.result import PredictionRun, Tested
from cmr_desktop.prediction.sides import ratio_step, smaller_tested_side


def caution_of(template: str, **values: Value) -> Finding:
    return Finding(Statement(template, values), Severity.CAUTION)


def measure_of(estimate: Estimate, behind: Counted, style: str = ".3f") -> Measure:
    return Measure(estimate.value, behind, 0.001, style, estimate.low, estimate.high)


def of_one_split(run: PredictionRun, tested: Tested, area: Estimate) -> Value:
    """A report rounds it further than a mean, since it rests on fewer records."""
    behind = smaller_tested_side(run, tested)
    return lambda audience: Measure(
        area.value, behind, 0.01, ".3f" if audience.is_exact else ".2f", area.low, area.high
    )


def ratio_of(found: Estimate, behind: Counted) -> Value:
    """Two decimals would pass a report's coarse figure off as exact."""
    ratio = Measure(found.value, behind, ratio_step(behind), ".2f", found.low, found.high)
    coarse = Statement("about {ratio}", {"ratio": ratio})
    return lambda audience: (
        coarse if not audience.is_exact and audience.allows(behind).all() else ratio
    )
