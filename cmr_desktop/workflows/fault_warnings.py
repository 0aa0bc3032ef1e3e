"""Where an open fault touches another analysis's result, for its tab and for a report."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from cmr_desktop.checks.exhibits import what
from cmr_desktop.checks.findings import sentence
from cmr_desktop.checks.offers import outlived
from cmr_desktop.checks.result import Fault, Kind
from cmr_desktop.checks.review import Entry, Review
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import Statement
from cmr_desktop.core.wording import counted, describe_day, listed
from cmr_desktop.project.project import Project
from cmr_desktop.records.choices import Repair
from cmr_desktop.records.dataset import Dataset, Role
from cmr_desktop.records.episode_types import episode_column
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.repair_words import repair_made
from cmr_desktop.records.tracing import same_records
from cmr_desktop.surveillance.counting import Alert
from cmr_desktop.surveillance.result import Update
from cmr_desktop.workflows.fault_alerts import explanations

_OUTLIVED = "A repair still applies to records in which no fault is now found."
_COUNTED_BY = (Role.DATE, Role.CODE, Role.AGE, Role.PRACTICE, Role.SYSTEM)


@dataclass(frozen=True, eq=False)
class FaultWarning(Finding):
    entries: tuple[Entry, ...]  # the worst first
    alert: Alert | None = None  # the weekly alert that they may explain
    summary: str = ""  # in one line, for a tab whose room is its result's
    again: str = ""  # for a report that has just told of the same faults


def fault_warnings(project: Project, review: Review) -> dict[str, list[FaultWarning]]:
    """By analysis id. A result that is out of date has none, since it is of other records."""
    found: dict[str, list[FaultWarning]] = {}
    if not (extract := project.extract):
        return found
    if (update := project.weekly) and update.trends and not project.is_stale(update):
        found["weekly"] = _about_update(update, review)
        found["weekly"] += [
            FaultWarning(said.statement, said.severity, (), summary=_OUTLIVED)
            for said in (about_outlived(extract, *it) for it in outlived(review, extract).items())
        ]
    if (run := project.map) and not project.is_stale(run):
        used = [*run.map.inputs, *([run.episodes.column] if run.episodes else [])]
        found["map"] = _warning("the map", _touching(review, extract, run.map.dataset, used))
    if (models := project.prediction) and not project.is_stale(models):
        used = models.representation.predictors.columns
        used += [result.outcome.column for result in models.outcomes]
        entries = _touching(review, extract, extract.dataset, used)
        found["prediction"] = _warning("the prediction models", entries)
    touching = set()
    for screen in (each for each in project.screens if not project.is_stale(each)):
        rules = filter(None, (screen.settings.cases, screen.settings.controls))
        used = [*screen.screen.inputs, *(name for rule in rules for name in rule.columns)]
        scored = Dataset((), screen.scored.source_rows, screen.scored.uploads)
        touching.update(_touching(review, extract, scored, used))
    found["screening"] = _warning("the screen", [e for e in review.open if e in touching])
    return {analysis: warnings for analysis, warnings in found.items() if warnings}


def about_outlived(extract: Extract, rule: Repair, ended: Repair | None) -> Finding:
    why = "No fault is now found where this repair applies"
    if ended and ended.scope.last:
        why = f"This repair goes on, though its fault ended by {describe_day(ended.scope.last)}"
    return Finding.of(f"{why}: {{repair}}", Severity.WARNING, repair=repair_made(extract, rule))


def _touching(
    review: Review, extract: Extract, records: Dataset, used: Collection[str]
) -> list[Entry]:
    """Wrong values in its columns, or surplus records. Absent and late ones mislead no model."""
    used = {*used, *(source for name in used for source in extract.frame.sources(name))}

    def is_used(column: str) -> bool:
        # A list, a long table or a roll-up gives its parts names that begin with the column's.
        return any(name == column or name.startswith(f"{column} (") for name in used)

    return [
        entry
        for entry in review.open
        if entry.fault.lead.kind in (Kind.EXCESS, Kind.DOUBLED)
        or any(map(is_used, entry.fault.columns))
        if len(same_records(review.checked.records, entry.fault.rows, records))
    ]


def _warning(result: str, entries: Sequence[Entry]) -> list[FaultWarning]:
    if not entries:
        return []
    # A source that has always differed may have a reason, so a change is the worse.
    entries = sorted(entries, key=lambda each: each.fault.run is None)
    start, which = f"An open fault touches {result}", ""
    if len(entries) > 1:
        start, which = f"{counted(len(entries), 'open fault')} touch {result}", "The worst: "
    fault = sentence(entries[0].checked, entries[0].fault)
    said = Statement.of(f"{start}. {which}{{fault}}", fault=fault)
    kinds = [*dict.fromkeys(_in_brief(entry.fault) for entry in entries)]
    summary = f"{start}: {'; '.join(kinds[:2])}{'; and others' if kinds[2:] else ''}."
    again = f"The same open {'faults touch' if entries[1:] else 'fault touches'} {result}."
    return [FaultWarning(said, Severity.CAUTION, tuple(entries), summary=summary, again=again)]


def _in_brief(fault: Fault) -> str:
    if fault.columns:
        return f"{what(fault).lower()} in ‘{fault.columns[0]}’"
    return f"{what(fault).lower()} from {listed(fault.sources, 1) or 'all sources'}"


def _about_update(update: Update, review: Review) -> list[FaultWarning]:
    records, types = update.records, episode_column(update.records, update.episodes)
    used = {records.or_blank(role).name for role in _COUNTED_BY}
    used |= {update.cases.region.name if update.cases else "", types.name if types else ""}
    entries = [e for e in review.open if not e.fault.columns or used & set(e.fault.columns)]
    explained = (
        FaultWarning(sentence(causes[0].checked, causes[0].fault), Severity.WARNING, causes, alert)
        for alert, causes in explanations(update, review).items()
    )
    return [*explained, *_warning("the weekly counts", entries)]
