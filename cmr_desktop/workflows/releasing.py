"""Copying or saving one table or figure of a tab, under the project's rule."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from cmr_desktop.checks.exhibits import what
from cmr_desktop.clustermap.placing import Placement
from cmr_desktop.core.errors import InputError
from cmr_desktop.core.exhibits import Exhibit
from cmr_desktop.core.files import refuse_input
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.tables import Table
from cmr_desktop.core.wording import listed
from cmr_desktop.prediction.result import Study
from cmr_desktop.project.history import AuditEntry
from cmr_desktop.project.project import Project
from cmr_desktop.project.releases import register_of
from cmr_desktop.records import chapter as records
from cmr_desktop.reports import export
from cmr_desktop.reports.compose import titled
from cmr_desktop.reports.control.disclosure import Control, Unclassified
from cmr_desktop.reports.control.protected import Protected
from cmr_desktop.reports.control.register import Released
from cmr_desktop.reports.document import (
    CONFIDENTIAL,
    Chart,
    Facts,
    Section,
    Shown,
    footnote,
    shown_table,
    table_of,
)
from cmr_desktop.reports.parts import said_pairs
from cmr_desktop.reports.release import Release
from cmr_desktop.reports.text import protected_csv
from cmr_desktop.workflows import checking
from cmr_desktop.workflows.analyses import BY_ID, Analysis
from cmr_desktop.workflows.fault_warnings import fault_warnings
from cmr_desktop.workflows.reporting import release_of, settings_of

_SOME_ROWS = "Rows", "Only those that were chosen on the screen."
_OUT_OF_DATE = "Out of date", "The data or their filters have changed since it was made."


@dataclass(frozen=True)
class Releasable:
    exhibit: Shown
    is_stale: bool
    about: Sequence[tuple[str, str]]  # what it is of, and what was excluded
    released: Released | None  # for the audit trail's entry, if it leaves

    @property
    def notes(self) -> list[str]:
        """For the foot of its table."""
        return _notes(shown_table(self.exhibit), self.about)

    def picture(self) -> bytes:
        if not isinstance(self.exhibit, Chart):
            raise InputError("This table has no figure.")
        return _picture(self.exhibit, self.about)


def releasable(
    project: Project,
    table: Table,
    rows: np.ndarray | None = None,
    audit: Sequence[AuditEntry] = (),
    progress: Progress | None = None,
) -> Releasable:
    """Its exhibit is counted afresh under the project's rule. Given `rows`, only those are kept."""
    if not (exhibit := table.exhibit):
        raise (
            Unclassified(table.title) if table.fields else InputError("There is no table here yet.")
        )
    settings = settings_of(project)
    release = release_of(project, settings.rule, settings.approved)
    describe = partial(release.show, exhibit, with_figure=True)
    shown = release.audited(describe, register_of(audit), progress or Progress())
    if shown is None:
        raise InputError("That concerns too few patients to be released.")
    about = _about(project, release, exhibit, shown.title)
    protected = table_of(shown)
    if rows is not None and table.keys is not None and protected.keys is not None:
        chosen = protected.take(np.flatnonzero(np.isin(protected.keys, table.keys[rows])))
        shown = replace(shown, table=chosen) if isinstance(shown, Chart) else chosen
        about.append(_SOME_ROWS)
    about.append(("Rule", f"{settings.rule.title}. {settings.rule.describe()}"))
    return Releasable(shown, _is_stale(project, exhibit), about, release.released)


def exact_notes(project: Project, table: Table, rows: np.ndarray) -> list[str]:
    """What a table of exact values is of, if it is a result."""
    if not table.exhibit:
        return []
    about = _about(project, release_of(project, None), table.exhibit, table.title)
    about += [_SOME_ROWS] if len(rows) < len(table) else []
    return _lines([("Table", table.title), *about, ("Rule", f"None. {CONFIDENTIAL}")])


def save_exhibit(
    project: Project,
    exhibit: Shown,
    path: Path,
    progress: Progress,
    about: Sequence[tuple[str, str]] = (),
) -> Path:
    """The format follows the suffix. A picture has its table saved beside it."""
    refuse_input(path, project.files_read)
    suffix, whole = path.suffix.lower(), shown_table(exhibit)
    kinds = {ending: kind for kind, ending in export.SUFFIXES.items()}
    if suffix == ".csv":
        export.write_files({path: protected_csv(whole, _notes(whole, about))}, progress)
    elif suffix == ".png" and isinstance(exhibit, Chart):
        numbers = protected_csv(exhibit.table, _notes(exhibit.table, about))
        beside = path.with_name(f"{path.name}.csv")
        export.write_files({path: _picture(exhibit, about), beside: numbers}, progress)
    elif suffix in kinds:
        figure = [exhibit] if isinstance(exhibit, Chart) else []
        facts = [Facts(about)] if about else []
        section = Section("Result", [*facts, *figure, replace(whole, printed=len(whole))])
        document = titled(exhibit.title, Control(settings_of(project).rule), [section])
        export.write_report(document, kinds[suffix], path, progress)
    else:
        endings = [".csv", ".png", *kinds] if isinstance(exhibit, Chart) else [".csv", *kinds]
        raise InputError(f"End the file’s name with {listed(endings, 9, 'or')}.")
    return path


def _analysis_of(exhibit: Exhibit) -> Analysis:
    return BY_ID[exhibit.id.partition(".")[0]]


def _is_stale(project: Project, exhibit: Exhibit) -> bool:
    return _analysis_of(exhibit).is_stale(project, exhibit.result)


def _about(
    project: Project, release: Release, exhibit: Exhibit, title: str
) -> list[tuple[str, str]]:
    analysis, result = _analysis_of(exhibit), exhibit.result
    if isinstance(result, Placement):  # it is described with its update
        result = project.weekly if result is project.placement else None
    if result is None:
        return [("Analysis", analysis.title), _OUT_OF_DATE]
    chapter = analysis.chapter(project, result)
    about = {"Analysis": release.say(chapter.title)}
    if _is_stale(project, exhibit):
        about.update([_OUT_OF_DATE])
    elif project.extract and not isinstance(result, Study):
        about.update(said_pairs(release, list(records.scope(project.extract))))
    about.update(said_pairs(release, chapter.scope))
    for name, definition in chapter.definitions:
        said = release.say(name)
        if re.search(rf"(?<!\w){re.escape(said.strip('‘’'))}(?!\w)", title):
            about[said] = release.say(definition)
    if faults := _open_faults(project, analysis):
        about["Warning"] = f"Open faults in the records touch this result: {listed(faults, 4)}."
    if project.extract and project.extract.synthetic:
        about["Data"] = "Synthetic. No real patient is in them."
    return list(about.items())


def _open_faults(project: Project, analysis: Analysis) -> list[str]:
    """Only their kinds, which name and count nobody."""
    if not project.extract:
        return []
    warnings = fault_warnings(project, checking.review(project.extract, Progress()))
    entries = (entry for each in warnings.get(analysis.id, ()) for entry in each.entries)
    return list(dict.fromkeys(what(entry.fault).lower() for entry in entries))


def _lines(about: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{name}: {text}" for name, text in about if text]


def _notes(table: Protected, about: Sequence[tuple[str, str]]) -> list[str]:
    return _lines([("Table", table.title), *about, ("Note", footnote(table, printed=False))])


def _picture(chart: Chart, about: Sequence[tuple[str, str]]) -> bytes:
    from cmr_desktop.reports.formats.charts import with_caption  # matplotlib is slow to import

    return with_caption(chart, _lines(about))
