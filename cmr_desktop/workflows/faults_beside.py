"""Putting an open fault beside the finding that it touches, in a report."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from cmr_desktop.checks.findings import sentence
from cmr_desktop.core.chapters import Chapter
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import Statement
from cmr_desktop.surveillance.findings import Alerted
from cmr_desktop.surveillance.signals import Signal
from cmr_desktop.workflows.fault_warnings import FaultWarning


def told_once(
    warnings: Mapping[str, Sequence[FaultWarning]], analyses: Iterable[str]
) -> dict[str, list[FaultWarning]]:
    """For these analyses, in the report's order."""
    found, told = {name: list(warnings.get(name, ())) for name in analyses}, set()
    for own in found.values():
        for at, each in enumerate(own):
            if each.again and each.entries in told:
                own[at] = replace(each, statement=Statement.of(each.again))
            elif each.again:
                told.add(each.entries)
    return found


def with_faults(chapter: Chapter, warnings: Sequence[FaultWarning]) -> Chapter:
    """Alerts about recording give way to the fault behind them, which is then said only once."""
    causes = {each.alert: each.entries[0] for each in warnings if each.alert}
    findings, faults = [], []
    for each in chapter.findings:
        alert = each.alert if isinstance(each, Alerted) else None
        entry = causes.get(alert) if alert and not isinstance(alert, Signal) else None
        findings.append(replace(each, severity=Severity.DETAIL) if entry else each)
        if entry:
            faults.append(Finding(sentence(entry.checked, entry.fault), each.severity))
    general = (each for each in warnings if each.alert is None)
    return replace(chapter, findings=[*findings, *faults, *general])
