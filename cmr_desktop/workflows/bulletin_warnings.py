"""What a bulletin says about the data: only what bears on its figures, as they now stand."""

from collections.abc import Iterator, Sequence

import numpy as np

from cmr_desktop.checks.findings import sentence
from cmr_desktop.checks.result import Fault
from cmr_desktop.checks.scopes import is_running
from cmr_desktop.checks.traits import Sign
from cmr_desktop.core.findings import Finding, Severity, warnings_in
from cmr_desktop.core.progress import Progress
from cmr_desktop.project.project import Project
from cmr_desktop.records.clinical_codes import SCIENTIFIC
from cmr_desktop.records.coding import among, matching
from cmr_desktop.records.dataset import MISSING, Role
from cmr_desktop.records.episode_types import episode_column
from cmr_desktop.surveillance import rate_findings
from cmr_desktop.surveillance.data_findings import about_counts
from cmr_desktop.surveillance.findings import Alerted
from cmr_desktop.surveillance.result import Update
from cmr_desktop.surveillance.seasons import Seasons
from cmr_desktop.surveillance.signals import Signal
from cmr_desktop.workflows import checking
from cmr_desktop.workflows.fault_warnings import fault_warnings
from cmr_desktop.workflows.known_faults import changes_types
from cmr_desktop.workflows.list_checks import condition_doubts

_NOTABLE = 0.005  # of the latest upload's records


def warnings(
    project: Project, update: Update, chosen: Sequence[Seasons], progress: Progress
) -> list[Finding]:
    """An upload's own notes are not among them: they are of the file, before any repair."""
    assert project.extract
    review = checking.review(project.extract, progress)
    touching = fault_warnings(project, review).get("weekly", [])
    entries = {entry for each in touching for entry in each.entries}
    running = [
        each for each in review.open
        if each in entries and is_running(each.checked, each.fault)
        and _bears_on(each.fault, update, chosen)
    ]  # fmt: skip
    running.sort(key=lambda entry: -(entry.fault.run or (-1,))[0])  # the newest first
    faults = [Finding(sentence(e.checked, e.fault), Severity.WARNING) for e in running]
    explained = {each.alert for each in touching if set(each.entries) & set(running)}

    def is_wanted(finding: Finding) -> bool:
        if not isinstance(finding, Alerted):
            return True
        if isinstance(finding.alert, Signal):
            return any(each.condition == finding.alert.condition for each in chosen)
        return finding.alert not in explained

    names = {each.name for each in chosen}
    doubts = (
        finding
        for doubt in condition_doubts(project, progress)
        if getattr(doubt.owner, "name", "") in names
        for finding in doubt.findings
    )
    others = *filter(is_wanted, about_counts(update)), *rate_findings.findings(update)
    outlived = (each for each in touching if not each.entries)
    return [*warnings_in(doubts), *faults, *warnings_in([*others, *_uncounted(update), *outlived])]


def _bears_on(fault: Fault, update: Update, chosen: Sequence[Seasons]) -> bool:
    """All do but a switch among other conditions' codes, and another word for an Episode type."""
    cases, types = chosen[0].cases, episode_column(update.records, update.episodes)
    own = np.any([cases.conditions.codes_of(each.condition) for each in chosen], axis=0)
    for seen in fault.sightings:
        if seen.replacing and seen.trait.column == cases.code.name:
            if own[among(cases.code.labels, seen.replaced + seen.replacing)].any():
                return True
        elif types and seen.trait.column == types.name and seen.trait.sign is not Sign.MISSING:
            if changes_types(fault, update.records, update.episodes):
                return True
        elif seen.trait.column != update.records.or_blank(Role.TERM).name or not seen.replacing:
            return True
    return False


def _uncounted(update: Update) -> Iterator[Finding]:
    """The latest upload's records that no figure can have, where they are enough to matter."""
    code, dates = map(update.latest.or_blank, (Role.CODE, Role.DATE))
    lost = {
        "a code that a spreadsheet has damaged": code.counts[
            matching(code.labels, SCIENTIFIC)
        ].sum(),
        "no date that can be read": dates.counts[MISSING],
    }
    for what, records in lost.items():
        if records > _NOTABLE * len(update.latest):
            said = f"Some of the latest records have {what}, so counts may be too low."
            yield Finding.of(said, Severity.CAUTION)
