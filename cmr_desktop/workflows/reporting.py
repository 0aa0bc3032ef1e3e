"""Making a report of whichever analyses a project holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.project.history import AuditEntry
from cmr_desktop.project.project import Project
from cmr_desktop.project.report_settings import ReportSettings, Topic
from cmr_desktop.reports.compose import compose
from cmr_desktop.reports.document import Document
from cmr_desktop.reports.sections.cluster_map import map_part
from cmr_desktop.reports.sections.clusters import ListedClusters
from cmr_desktop.reports.sections.cohort import data_part
from cmr_desktop.reports.sections.prediction import prediction_part
from cmr_desktop.reports.sections.release import Part, Release
from cmr_desktop.reports.sections.screening import screening_part
from cmr_desktop.reports.sections.weekly import weekly_part

NOTHING_TO_REPORT = "There is nothing to report yet. Open an extract first."


@dataclass(frozen=True, eq=False)
class Report:
    """It keeps its parts, so that a change of wording does not count the records again."""

    document: Document
    release: Release
    parts: dict[Topic, Part]

    def is_of(self, project: Project) -> bool:
        return results_of(self.release.project) == results_of(project)


def settings_of(project: Project) -> ReportSettings:
    return project.report or ReportSettings()


def results_of(project: Project) -> dict[Topic, object]:
    held = {
        Topic.DATA: project.extract,
        Topic.WEEKLY: project.weekly,  # before the map, since it is the week’s news
        Topic.MAP: project.map,
        Topic.PREDICTION: (project.prediction or project.study)
        and (project.prediction, project.study),
        Topic.SCREENING: project.screening,
    }
    return {topic: result for topic, result in held.items() if result}


def out_of_date(project: Project, settings: ReportSettings) -> list[Topic]:
    """Of the sections that the report would have."""
    run, update = project.map, project.weekly
    stale = {
        Topic.MAP: run and project.is_stale(run),
        Topic.WEEKLY: update
        and (project.current(used := update.monitor.run) is not used or project.is_stale(used)),
        Topic.PREDICTION: project.prediction and project.is_stale(project.prediction),
        Topic.SCREENING: project.screening and project.is_stale(project.screening),
    }
    return [topic for topic, is_so in stale.items() if is_so and topic not in settings.left_out]


def make_report(
    project: Project,
    audit: Sequence[AuditEntry],
    settings: ReportSettings,
    progress: Progress,
    internal: bool = False,
    earlier: Report | None = None,
) -> Report:
    """An `internal` report has exact counts."""
    if not results_of(project):
        raise InputError(NOTHING_TO_REPORT)
    rule = None if internal else settings.rule
    if earlier and earlier.is_of(project) and earlier.release.control.rule == rule:
        release, parts = earlier.release, dict(earlier.parts)
    else:
        release, parts = Release(project, rule), {}
    wanted = [topic for topic in results_of(project) if topic not in settings.left_out]
    clusters = cache(partial(ListedClusters, release))
    for done, topic in enumerate(wanted):
        progress.report(done / len(wanted), "Applying disclosure control" if rule else "Counting")
        if topic in parts:
            continue
        if topic is Topic.DATA and project.extract:
            parts[topic] = data_part(release, project.extract)
        elif topic is Topic.MAP and project.map:
            parts[topic] = map_part(clusters(project.map), progress)
        elif topic is Topic.WEEKLY and (update := project.weekly):
            parts[topic] = weekly_part(clusters(update.monitor.run), update, progress)
        elif topic is Topic.PREDICTION:
            parts[topic] = prediction_part(release, project.prediction, project.study, progress)
        elif topic is Topic.SCREENING and project.screening:
            parts[topic] = screening_part(release, project.screening, progress)
    chosen = [parts[topic] for topic in wanted]
    document = compose(release, chosen, settings, audit, out_of_date(project, settings))
    return Report(document, release, parts)
