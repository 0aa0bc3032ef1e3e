"""The tables and charts of a comparison of models, in a file for each question."""

from cmr_desktop.prediction.exhibits.accuracy import assessed, models, outcomes, roc, threshold
from cmr_desktop.prediction.exhibits.contrasts import baseline, differences, sides
from cmr_desktop.prediction.exhibits.controls import balance
from cmr_desktop.prediction.exhibits.funnels import expected, funnel
from cmr_desktop.prediction.exhibits.insides import effects, equation, odds_ratios, variables
from cmr_desktop.prediction.exhibits.records import (
    description,
    flow,
    left_out,
    missing,
    sample_size,
)
from cmr_desktop.prediction.exhibits.risks import (
    benefit,
    calibration,
    sites,
    subgroup_accuracy,
    subgroup_slopes,
    subgroups,
)

__all__ = [
    "assessed", "balance", "baseline", "benefit", "calibration", "description", "differences",
    "effects", "equation", "expected", "flow", "funnel", "left_out", "missing", "models",
    "odds_ratios", "outcomes", "roc", "sample_size", "sides", "sites", "subgroup_accuracy",
    "subgroup_slopes", "subgroups", "threshold", "variables",
]  # fmt: skip
