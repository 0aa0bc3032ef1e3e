"""Making a report of whichever analyses a project holds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from pathlib import Path

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.files import remove
from cmr_desktop.core.progress import Progress
from cmr_desktop.project.history import AuditEntry, History
from cmr_desktop.project.home import Home
from cmr_desktop.project.project import Project
from cmr_desktop.project.releases import keep_beside, register_of
from cmr_desktop.records.chapter import import_warnings
from cmr_desktop.reports.compose import Background, compose
from cmr_desktop.reports.control.register import Released
from cmr_desktop.reports.document import Document
from cmr_desktop.reports.export import what_is_in, write_report
from cmr_desktop.reports.parts import Part, protect_chapter
from cmr_desktop.reports.release import Release
from cmr_desktop.reports.settings import Format, ReportSettings, Rule
from cmr_desktop.workflows import checking
from cmr_desktop.workflows.analyses import ANALYSES, BY_ID, Analysis
from cmr_desktop.workflows.audit_section import AUDIT, AUDIT_TITLE, audit_section
from cmr_desktop.workflows.fault_warnings import fault_warnings
from cmr_desktop.workflows.faults_beside import told_once, with_faults

NOTHING_TO_REPORT = "There is nothing to report yet. Open an extract first."
# Those that the user can leave out.
SECTIONS = {analysis.id: analysis.title for analysis in ANALYSES} | {AUDIT: AUDIT_TITLE}


@dataclass(frozen=True, eq=False)
class Report:
    """It keeps its parts, so that a change of wording does not count the records again."""

    document: Document
    results: dict[str, Sequence[object]]
    release: Release
    parts: dict[str, list[Part]]  # one for each of an analysis's results

    @property
    def released(self) -> Released | None:
        """For the audit trail's entry, if it is exported."""
        return self.release.released

    def suits(self, wanted: Sequence[Analysis], settings: ReportSettings) -> bool:
        """Whether it has counted just what is wanted."""
        parts = (part for own in self.parts.values() for part in own)
        is_same = list(self.parts) == [analysis.id for analysis in wanted]
        return is_same and all(part.suits(settings) for part in parts)

    def is_of(self, project: Project) -> bool:
        return self.results == results_of(project)


def settings_of(project: Project) -> ReportSettings:
    return project.report or ReportSettings()


def results_of(project: Project) -> dict[str, Sequence[object]]:
    return {each.id: results for each in ANALYSES if (results := each.results(project))}


def release_of(project: Project, rule: Rule | None, approved: Sequence[str] = ()) -> Release:
    others = [project.map.map.dataset] if project.map else []
    definitions = {}
    if project.weekly:
        others += [project.weekly.records, project.weekly.latest]
        definitions = {each.name: each.definition for each in project.weekly.settings.conditions}
    return Release(rule, project.extract, others, approved, definitions)


def out_of_date(
    project: Project, settings: ReportSettings, but_for_uploads: bool = False
) -> list[str]:
    """The titles of such analyses, among those that the report would have."""
    return [
        analysis.title
        for analysis in _wanted(project, settings)
        if any(
            analysis.is_stale(project, result)
            and not (but_for_uploads and project.predates_uploads(result))
            for result in analysis.results(project)
        )
    ]


def make_report(
    project: Project,
    audit: Sequence[AuditEntry],
    settings: ReportSettings,
    progress: Progress,
    internal: bool = False,
    earlier: Report | None = None,
) -> Report:
    """An `internal` report has exact counts."""
    if not (results := results_of(project)):
        raise InputError(NOTHING_TO_REPORT)
    rule = None if internal else settings.rule
    wanted, register, described = _wanted(project, settings), register_of(audit), None
    later = project.extract.later_uploads if project.extract else ()
    warnings = import_warnings(project.extract, later[-1].notes if later else ())
    review = checking.review(project.extract, progress) if project.extract else None
    of_faults = told_once(fault_warnings(project, review) if review else {}, (a.id for a in wanted))
    terms = rule, settings.approved
    if (
        earlier
        and earlier.is_of(project)
        and (earlier.release.control.rule, earlier.release.approved) == terms
    ):
        release = copy(earlier.release)  # with its counting, and leaving its audit as it was
        if earlier.suits(wanted, settings):
            described = earlier.parts
    else:
        release = release_of(project, *terms)

    def describe() -> dict[str, list[Part]]:
        parts = {}
        for done, analysis in enumerate(wanted):
            progress.report(
                done / len(wanted), "Applying disclosure control" if rule else "Counting"
            )
            chapters = (
                with_faults(analysis.chapter(project, r), of_faults[analysis.id])
                for r in results[analysis.id]
            )
            parts[analysis.id] = [
                protect_chapter(release, each, settings, progress) for each in chapters
            ]
        for each in warnings:  # so that their counts are audited
            release.say(each.statement)
        return parts

    parts = release.audited(describe, register, progress, described)
    chosen = [part for own in parts.values() for part in own]
    stale = [
        part
        for analysis in wanted
        for part, result in zip(parts[analysis.id], results[analysis.id], strict=True)
        if analysis.is_stale(project, result)
    ]
    trail = None if AUDIT in settings.left_out else audit_section(release, audit)
    background = Background(project.files, warnings, trail)
    return Report(compose(release, chosen, stale, settings, background), results, release, parts)


def release_pack(report: Report, rule: Rule, home: Home, folder: Path, progress: Progress) -> None:
    what = f"a protected report {what_is_in(report.document, Format.PACK)}"
    with registered(what, report.released, rule, home, folder):
        write_report(report.document, Format.PACK, folder, progress)


@contextmanager
def registered(
    what: str, released: Released | None, rule: Rule, home: Home, folder: Path
) -> Iterator[None]:
    """For a saved project, which is not altered. Nothing leaves unless it is in the register."""
    history = History()
    history.record(
        f"Export {what} as {folder.name}, from the command line",
        rule.describe(),
        f"exported {what}, under the {rule.title} rule",
        released,
    )
    kept = keep_beside(home.path, home.key, history.audit[0])
    try:
        yield
    except Exception:  # a release is written whole or not at all
        remove(kept)
        raise


def _wanted(project: Project, settings: ReportSettings) -> list[Analysis]:
    return [BY_ID[name] for name in results_of(project) if name not in settings.left_out]
