"""The weekly update: adding an upload, counting the weeks, and placing it on a map."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

from cmr_desktop.clustermap.placing import Placement, can_place, place
from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress, Stopwatch
from cmr_desktop.core.threads import thread_team
from cmr_desktop.core.workers import cancellable
from cmr_desktop.project.project import Change, Project
from cmr_desktop.project.setup import Setup
from cmr_desktop.records.episode_types import EpisodeSettings
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.reading.sources import Source
from cmr_desktop.records.uploads import replaying
from cmr_desktop.records.uploads.ledger import Overlap, Qualm
from cmr_desktop.records.uploads.received import Received, last_received
from cmr_desktop.surveillance.analysis import Request, analyse
from cmr_desktop.surveillance.columns import code_column, require_events
from cmr_desktop.surveillance.published import choices_to_count
from cmr_desktop.surveillance.settings import WeeklySettings
from cmr_desktop.surveillance.signals import Note
from cmr_desktop.workflows import mapping, opening, uploads
from cmr_desktop.workflows.known_faults import known_faults
from cmr_desktop.workflows.uploads import Answers

_UNASKED = Answers()


def settings_of(project: Project) -> WeeklySettings:
    return project.weekly.settings if project.weekly else (project.setup or Setup()).weekly


def add_upload(
    project: Project, paths: Sequence[Path], progress: Progress, answers: Answers = _UNASKED
) -> Project:
    """Raises `Question` where only the user can say how the upload is to be taken."""
    read = partial(uploads.read_upload, paths, answers=answers, progress=progress.part(0, 0.3))
    return add_source(project, read, progress, answers)


def add_demo_upload(project: Project, progress: Progress) -> Project:
    return add_source(project, uploads.demo_upload, progress)


def add_source(
    project: Project,
    read: Callable[[Extract], Source],
    progress: Progress,
    answers: Answers = _UNASKED,
) -> Project:
    if project.extract and not project.map:  # a map would not know the new columns
        project = replace(project, extract=countable(project.extract, progress.part(0, 0)))
    watch, needed = Stopwatch(), {settings_of(project).region, episodes_of(project).column}
    with watch.stage("read"):
        extract = uploads.table_of(project, progress)
        source = read(extract)
    if project.map and can_place(extract.dataset, project.map):
        needed.update(project.map.map.inputs)
    with watch.stage("combine"):
        needed.update((extract.ledger.record_id, code_column(extract.dataset).name))
        names = set(filter(None, needed))
        received = uploads.receive(
            extract, source, names, answers, project.patient_key, progress.part(0.3, 0.7)
        )
    if not len(received.records) and not extract.choices.set_aside:
        raise InputError(
            f"The saved filters leave none of the records in {source.uploads[0].name}."
        )
    earlier = project.weekly if project.weekly and not project.is_stale(project.weekly) else None
    request = Request(settings_of(project), episodes_of(project), earlier=earlier)
    return _counted(project, received, request, watch, progress.part(0.7, 1))


def withdraw(
    project: Project, place: int, progress: Progress, overlap: Overlap | None = None
) -> Project:
    """The records that it had corrected or retired come back."""
    work = partial(
        replaying.withdraw,
        uploads.table_of(project, progress),
        place,
        overlap,
        progress.part(0, 0.7),
    )
    return count(replace(project, extract=cancellable(work, progress)), progress.part(0.7, 1))


def overrule(project: Project, progress: Progress, qualm: Qualm) -> Project:
    """Let the last upload replace the stored records that were kept for this reason alone."""
    *others, last = uploads.table_of(project, progress).ledger.deliveries
    deliveries = *others, replace(last, overruled=(*last.overruled, qualm))
    return _settled_again(project, progress, deliveries=deliveries)


def use_record_id(project: Project, name: str | None, progress: Progress) -> Project:
    """For every upload, including those already added."""
    extract = uploads.table_of(project, progress)
    if name == extract.ledger.record_id:
        return project
    if extract.later_uploads:
        return _settled_again(project, progress, record_id=name)
    if name and name not in extract.dataset.names:
        raise InputError(f"There is no column ‘{name}’ to use as the record ID.")
    inputs = replace(extract.inputs, ledger=replace(extract.ledger, record_id=name))
    return replace(project, extract=replace(extract, inputs=inputs))


def count(
    project: Project,
    progress: Progress,
    settings: WeeklySettings | None = None,
    weeks: int | None = None,
    watch: Stopwatch | None = None,
) -> Project:
    """Of the records as they stand. So many `weeks` are tested, or else the last upload's."""
    if not project.extract:
        raise InputError(uploads.NO_RECORDS)
    if not len(project.extract.dataset):
        raise InputError("The filters leave no records. Remove one on the Data tab.")
    request = Request(settings or settings_of(project), episodes_of(project), weeks)
    received = last_received(countable(project.extract, progress.part(0, 0)))
    return _counted(project, received, request, watch or Stopwatch(), progress)


def countable(extract: Extract, progress: Progress) -> Extract:
    """With a published table's dates in one column, and its counts in one."""
    choices = choices_to_count(extract)
    return extract if choices is extract.choices else opening.rearrange(extract, choices, progress)


def annotate(note: Note, description: str) -> Change:
    """It takes the place of any note on the same alert, and lasts through later uploads."""

    def apply(project: Project) -> Project:
        assert project.weekly
        others = [each for each in project.weekly.notes if each.subject != note.subject]
        notes = (*others, note) if note.text or note.is_dismissed else tuple(others)
        return replace(project, weekly=replace(project.weekly, notes=notes))

    return Change(description, apply, details=f"{note.condition}, {note.monday}: {note.text}")


def retrain(project: Project, progress: Progress) -> Project:
    assert project.placement
    run = mapping.retrained(project, project.current(project.placement.run), progress.part(0, 0.7))
    return count(project.with_map(run), progress.part(0.7, 1))


def change_to(done: Project, description: str, details: str = "") -> Change:
    """Other work may have been done meanwhile, so only what an update changes is taken."""

    def apply(now: Project) -> Project:
        is_new = done.map and not any(each.map is done.map.map for each in now.maps)
        now = now.with_map(done.map) if done.map and is_new else now
        return replace(now, extract=done.extract, weekly=done.weekly, placement=done.placement)

    return Change(description, apply, details=details)


def episodes_of(project: Project) -> EpisodeSettings:
    """What the Episode types mean is chosen beside the map, where there is one."""
    if project.map:
        return project.map.episode_settings
    return project.weekly.episodes if project.weekly else (project.setup or Setup()).episodes


def _settled_again(project: Project, progress: Progress, **changes: Any) -> Project:
    extract = uploads.table_of(project, progress)
    ledger = replace(extract.ledger, **changes)
    work = partial(
        replaying.replay,
        extract,
        ledger.deliveries,
        ledger.record_id,
        progress.part(0, 0.7),
    )
    settled = replace(cancellable(work, progress), earlier=extract.earlier)
    return count(replace(project, extract=settled), progress.part(0.7, 1))


def _counted(
    project: Project,
    received: Received,
    request: Request,
    watch: Stopwatch,
    progress: Progress,
) -> Project:
    extract, latest, run = received.table, received.records, project.map
    require_events(extract.dataset)
    progress.report(0, "Counting the weeks and looking for changes")
    quiet, names = replace(progress, on_report=None), (None, "", *extract.dataset.names)
    settings, episodes = request.settings, request.episodes
    settings = settings if settings.region in names else settings.but(region=None)
    episodes = episodes if episodes.column in names else EpisodeSettings()
    request = replace(
        request,
        settings=settings,
        episodes=episodes,
        find_faults=partial(known_faults, extract, settings.region, episodes, quiet),
    )

    def placed() -> Placement | None:
        is_placeable = run and len(latest) and can_place(extract.dataset, run)
        return (
            place(extract.dataset, received.rows, latest, run, quiet, project.placement)
            if run and is_placeable
            else None
        )

    with watch.stage("analyse"), thread_team(2) as run_each:
        tasks = partial(analyse, extract, received.rows, latest, request, quiet), placed
        update, placement = run_each(call, tasks)
    notes = project.weekly.notes if project.weekly else ()
    update = replace(update, seconds=watch.seconds, notes=notes)
    return replace(project, extract=extract, weekly=update, placement=placement)
