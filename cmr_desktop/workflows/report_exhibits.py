"""The releasable form of a table on the screen, for copying it or saving it with its figure."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.files import refuse_input
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.tables import Table
from cmr_desktop.core.wording import listed
from cmr_desktop.project.project import Project
from cmr_desktop.project.report_settings import ReportSettings
from cmr_desktop.reports import export
from cmr_desktop.reports.compose import titled
from cmr_desktop.reports.control.disclosure import Unclassified
from cmr_desktop.reports.document import Chart, Section, shown_table, table_of
from cmr_desktop.reports.sections.release import Release
from cmr_desktop.reports.text import protected_csv
from cmr_desktop.workflows.report_offers import MAP_PICTURE, Exhibit, offers_of
from cmr_desktop.workflows.reporting import out_of_date, settings_of


@dataclass(frozen=True)
class Releasable:
    exhibit: Exhibit
    is_stale: bool


def releasable(project: Project, table: Table, rows: np.ndarray | None = None) -> Releasable:
    """It is counted afresh under the project's rule. Given `rows`, only those are kept."""
    if not table.fields and table is not MAP_PICTURE:
        raise InputError("There is no table here yet.")
    release = Release(project, settings_of(project).rule)
    found = (
        (topic, make)
        for topic, offers in offers_of(release, table)
        for shown, make in offers
        if _is_same(shown, table)
    )
    if (match := next(found, None)) is None:
        raise Unclassified(table.title)
    topic, make = match
    if (exhibit := make()) is None:
        raise InputError("That concerns too few patients to be released.")
    protected = table_of(exhibit)
    if rows is not None and table.keys is not None and protected.keys is not None:
        chosen = protected.take(np.flatnonzero(np.isin(protected.keys, table.keys[rows])))
        exhibit = replace(exhibit, table=chosen) if isinstance(exhibit, Chart) else chosen
    return Releasable(exhibit, topic in out_of_date(project, ReportSettings()))


def save_exhibit(project: Project, exhibit: Exhibit, path: Path, progress: Progress) -> Path:
    """The format follows the suffix. A picture has its table saved beside it."""
    refuse_input(path, project.files_read)
    suffix = path.suffix.lower()
    kinds = {ending: kind for kind, ending in export.SUFFIXES.items()}
    if suffix == ".csv":
        export.write_files({path: protected_csv(shown_table(exhibit))}, progress)
    elif suffix == ".png" and isinstance(exhibit, Chart):
        beside = path.with_name(f"{path.name}.csv")
        export.write_files({path: exhibit.png, beside: protected_csv(exhibit.table)}, progress)
    elif suffix in kinds:
        rule, whole = settings_of(project).rule, shown_table(exhibit)
        figure = [exhibit] if isinstance(exhibit, Chart) else []
        section = Section("Result", [rule.describe(), *figure, replace(whole, printed=len(whole))])
        document = titled(exhibit.title, Release(project, rule).control, [section])
        export.write_report(document, kinds[suffix], path, progress)
    else:
        offered = [".csv", *[".png"] * isinstance(exhibit, Chart), *kinds]
        raise InputError(f"End the file’s name with {listed(offered, 9, 'or')}.")
    return path


def _is_same(offered: Table | None, table: Table) -> bool:
    """Some tabs make a table afresh each time that they show it."""
    if offered is table or offered is None:
        return offered is table
    return (offered.title, len(offered.fields)) == (table.title, len(table.fields)) and all(
        a.heading == b.heading and np.array_equal(a.values, b.values, equal_nan=True)
        for a, b in zip(offered.fields, table.fields, strict=True)
    )
