"""The releasable form of a table on the screen, for copying it or saving it with its figure."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from cmr_desktop.clustermap.run import MapRun
from cmr_desktop.clustermap.weekly.incidence import Breakdown
from cmr_desktop.clustermap.weekly.monitor import Update
from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.tables import Table
from cmr_desktop.project.project import Project
from cmr_desktop.project.report_settings import ReportSettings, Topic
from cmr_desktop.records.wording import listed
from cmr_desktop.reports import export
from cmr_desktop.reports.compose import titled
from cmr_desktop.reports.control.disclosure import Unclassified
from cmr_desktop.reports.document import Chart, Section, shown_table, table_of
from cmr_desktop.reports.sections import clusters, weekly
from cmr_desktop.reports.sections.entropy import Entropy
from cmr_desktop.reports.sections.episodes import EpisodeTables
from cmr_desktop.reports.sections.release import Release
from cmr_desktop.reports.sections.weeks import Weeks
from cmr_desktop.reports.text import protected_csv
from cmr_desktop.workflows.report_model_offers import (
    Exhibit,
    Offer,
    prediction_offers,
    screening_offers,
    study_offers,
)
from cmr_desktop.workflows.reporting import out_of_date, settings_of

MAP_PICTURE = Table("The cluster map", ())  # stands for the scatter, which has no table
_INCIDENCE = "Weekly incidence: "
_MOST_TRENDS = 5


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
        for topic, offers in _offers(release, table)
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
    suffix, inputs = path.suffix.lower(), project.extract.files_read if project.extract else ()
    if path.exists() and any(read.exists() and path.samefile(read) for read in inputs):
        raise InputError(f"{path.name} is one of the files that were opened. Choose another name.")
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


def _offers(release: Release, table: Table) -> Iterator[tuple[Topic | None, Iterator[Offer]]]:
    project = release.project
    if project.map:
        yield Topic.MAP, _map_offers(release, project.map)
    if project.weekly:
        yield Topic.WEEKLY, _weekly_offers(release, project.weekly, table)
    if project.prediction:
        yield Topic.PREDICTION, prediction_offers(release, project.prediction, table)
    if project.study:
        yield None, study_offers(release, project.study)
    if project.screening:
        yield Topic.SCREENING, screening_offers(release, project.screening)


def _is_same(offered: Table | None, table: Table) -> bool:
    """Some tabs make a table afresh each time that they show it."""
    if offered is table or offered is None:
        return offered is table
    return (offered.title, len(offered.fields)) == (table.title, len(table.fields)) and all(
        a.heading == b.heading and np.array_equal(a.values, b.values, equal_nan=True)
        for a, b in zip(offered.fields, table.fields, strict=True)
    )


def _map_offers(release: Release, run: MapRun) -> Iterator[Offer]:
    shown = cache(partial(clusters.ListedClusters, release, run, None))

    yield run.clusters_table, lambda: clusters.clusters_table(shown())
    yield MAP_PICTURE, lambda: clusters.bubble_map(shown()) if len(shown().numbers) else None
    yield run.quality_table, lambda: clusters.quality_table(shown())
    yield run.entropies.table, lambda: Entropy(shown()).table()
    yield run.entropies.drivers, lambda: Entropy(shown()).drivers()
    for binning, comparison in run.entropies.comparisons.items():
        yield comparison.figure.table, partial(lambda b: Entropy(shown()).comparison(b), binning)
    if episodes := run.episodes:
        yield episodes.by_cluster, lambda: EpisodeTables(shown(), episodes).by_cluster
        yield episodes.by_system, lambda: EpisodeTables(shown(), episodes).by_system
        yield episodes.archetypes.table, lambda: EpisodeTables(shown(), episodes).archetypes()


def _weekly_offers(release: Release, update: Update, table: Table) -> Iterator[Offer]:
    shown = partial(clusters.ListedClusters, release, update.monitor.run, None)
    yield update.clusters, lambda: weekly.updated_clusters(shown(), update)
    yield update.set_apart, lambda: weekly.set_apart_table(release, update)
    if not (trends := update.trends):
        return
    weeks = partial(Weeks, release, update, trends)
    yield trends.alerts, lambda: weekly.alerts_table(weeks())
    if accuracy := trends.accuracy:
        yield accuracy, lambda: weekly.accuracy_table(weeks(), accuracy)
    for noun, ranking in (("Practice", trends.practices), ("System", trends.systems)):
        if ranking and (keys := ranking.table.keys) is not None:
            funnel = partial(lambda who: weeks().funnel(who), noun)
            yield from ((ranking.table, funnel), (ranking.funnel.table, funnel))
            trend = partial(lambda *who: weeks().trend(*who), noun, keys[:_MOST_TRENDS])
            yield ranking.trend.table, trend
    if table.title.startswith(_INCIDENCE):
        name, names = table.title.removeprefix(_INCIDENCE), trends.incidence.conditions.names
        by = next((b for b in Breakdown if b == table.fields[1].heading), Breakdown.NONE)
        yield table, lambda: weeks().incidence(names.index(name) if name in names else None, by)
