"""What a comparison of models found, in sentences."""

from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.prediction.findings.answers import about_matching, basis, leak_check, verdict
from cmr_desktop.prediction.findings.later import LaterVerdict, about_scoring, about_validation
from cmr_desktop.prediction.findings.limits import cautions
from cmr_desktop.prediction.findings.risks import (
    about_funnel,
    about_funnels,
    about_sites,
    benefit,
    calibration,
    sample_size,
)
from cmr_desktop.prediction.result import PredictionRun

__all__ = [
    "about_funnel", "about_matching", "about_scoring", "about_sites", "about_validation",
    "answers_among", "basis", "benefit", "calibration", "cautions", "findings", "leak_check",
    "sample_size", "verdict",
]  # fmt: skip


def findings(run: PredictionRun) -> list[Finding]:
    """Every one. The tab shows the same, for one outcome and one page at a time."""
    found = [*cautions(run, run.outcomes), *(verdict(run, each) for each in run.outcomes)]
    found += [basis(run), leak_check(run)]
    chosen = [(run, result, result.chosen) for result in run.outcomes if result.chosen]
    found += (calibration(*each) for each in chosen)
    if run.validation:  # early, since a report's first page has room for few
        found += about_validation(run, run.validation)
    found += (benefit(*each) for each in chosen)
    for result in run.outcomes:
        found += filter(None, [sample_size(run, result)])
        found += about_funnels(result.outcome, result.funnels)
    found += (about_sites(run, each) for each in run.sites)
    if run.scoring:
        found += about_scoring(run, run.scoring)
    if run.matching:
        found.append(about_matching(run, run.matching))
    return found


def answers_among(found: list[Finding]) -> list[Finding]:
    """The first outcome's verdict, and how it fared on a later file."""
    answers = [each for each in found if each.severity is Severity.ANSWER]
    return answers[:1] + [each for each in answers if isinstance(each, LaterVerdict)][:1]
