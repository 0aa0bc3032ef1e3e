"""From a map and its uploads to everything that the weekly update shows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import call

import numpy as np

from cmr_desktop.clustermap.episodes import episode_column
from cmr_desktop.clustermap.weekly import alerts, estimation, recording, tables
from cmr_desktop.clustermap.weekly.conditions import Conditions, code_titles, resolve
from cmr_desktop.clustermap.weekly.incidence import Incidence
from cmr_desktop.clustermap.weekly.monitor import Monitor, NewCode, Trends, Update
from cmr_desktop.clustermap.weekly.placing import Assignment, as_mapped, assign
from cmr_desktop.clustermap.weekly.tally import (
    INCIDENT,
    UNKNOWN,
    calendar_of,
    recorded_states,
    tally,
)
from cmr_desktop.clustermap.weekly.uploads import combine, content_keys
from cmr_desktop.core.progress import Progress, Stopwatch
from cmr_desktop.core.threads import thread_team
from cmr_desktop.records.coding import among
from cmr_desktop.records.dataset import Dataset, Role


def analyse(monitor: Monitor, progress: Progress, described: int | None = None) -> Update:
    """`described` is the upload to report on. Weekly counts and alerts always run to the newest."""
    described = len(monitor.uploads) - 1 if described is None else described
    mapped = as_mapped(monitor.uploads[described].dataset, monitor.run, monitor.baseline)
    # Nothing else needs the positions, and the rest keeps only one core busy.
    with thread_team(2) as run_each:
        tasks = (
            partial(monitor.run.map.model.place, mapped, replace(progress, on_report=None), 1),
            partial(_unplaced, monitor, described, progress),
        )
        positions, finish = run_each(call, tasks)
    return finish(positions=positions)


def _unplaced(monitor: Monitor, described: int, progress: Progress) -> Callable[..., Update]:
    watch, run, latest = Stopwatch(), monitor.run, monitor.uploads[described].dataset
    with watch.stage("combine"):
        progress.report(0, "Combining the uploads")
        combined = combine(monitor.uploads, monitor.settings.record_id, progress)
        stacked, kept = combined.stacked, np.flatnonzero(combined.kept)
        records, own = stacked.take(kept), slice(*combined.starts[described : described + 2])
    with watch.stage("place"):
        everyone = assign(stacked, run, monitor.baseline, progress.part(0.2, 0.6))
        assignment = Assignment(everyone.labels[own].copy(), everyone.reasons[own].copy())
    with watch.stage("trends"):
        progress.report(0.6, "Looking for changes")
        code = records.or_blank(Role.CODE)
        titles = code_titles(code, records.with_role(Role.TERM))
        conditions = resolve(monitor.settings.conditions, code, titles, monitor.recipe.code_system)
        chance = np.full(len(stacked), np.nan, np.float16)
        trends, chance[kept] = _trends(monitor, records, conditions, progress)
    with watch.stage("tables"):
        progress.report(0.9, "Making the tables")
        others, here = _elsewhere_and_here(stacked, own, Role.CODE)
        fresh = np.flatnonzero((others[1:] == 0) & (here[1:] > 0) & others.any()) + 1
        fresh = fresh[np.argsort(-here[fresh], stable=True)]
        known, reporting = _elsewhere_and_here(stacked, own, Role.PRACTICE)
        return partial(
            Update,
            monitor=monitor,
            described=described,
            records=len(records),
            replaced=len(replaced := combined.replaced[described]),
            lost=0 if monitor.settings.record_id else _lost(stacked, replaced, own),
            superseded=int(np.count_nonzero(~combined.kept[own])),
            strangers=0 if monitor.settings.record_id else _strangers(stacked, own, known == 0),
            filled_in=_filled_in(monitor, stacked, replaced, own),
            absent_practices=int(np.count_nonzero((known > 0) & (reporting == 0))),
            new_codes=tuple(NewCode(titles[at], int(here[at])) for at in fresh),
            assignment=assignment,
            clusters=tables.clusters_table(monitor, everyone.labels[kept], assignment.labels),
            set_apart=tables.set_apart_table(latest, run.segmentation.drivers, assignment),
            latest_records=tables.records_table(latest, assignment, chance[own].copy()),
            trends=trends,
            seconds=watch.seconds,
        )


def _trends(
    monitor: Monitor, records: Dataset, conditions: Conditions, progress: Progress
) -> tuple[Trends | None, np.ndarray]:
    """Also each record's chance of being incident, which is NaN where its type was recorded."""
    settings, (*earlier, latest) = monitor.settings, (upload.days for upload in monitor.uploads)
    if not len(latest) or not (dates := records.with_role(Role.DATE)):
        return None, np.full(len(records), np.nan, np.float16)
    earlier_days = np.concatenate([latest[:0], *earlier])
    calendar = calendar_of(dates, np.union1d(earlier_days, latest))
    states = recorded_states(records, monitor.run.episode_settings)
    ruled = estimation.look_back(records, calendar.days, conditions.kinds())
    progress.check()
    counted, row_of = tally(records, calendar, settings.region, states, ruled)
    progress.check()
    chances = estimation.chances(counted)
    chance = np.append(chances, np.nan).astype(np.float16).take(row_of)
    chance[ruled != UNKNOWN] = ruled[ruled != UNKNOWN] == INCIDENT
    chance[states != UNKNOWN] = np.nan

    practice, estimated = counted.practice, estimation.estimated_incident(counted, chances)
    sizes = np.array([settings.list_sizes.get(name, 0.0) for name in practice.labels.to_pylist()])
    included, reporting = ~among(practice.labels, settings.excluded), alerts.Reporting.of(counted)
    first_new = alerts.first_new_week(latest, earlier_days)
    # With nothing to estimate from, all records are watched in place of incident ones.
    watched = counted.records if np.isnan(estimated).any() else estimated
    watch = alerts.find_rises(counted, reporting, watched, conditions, included, first_new)
    progress.check()
    silences: tuple[alerts.Silence, ...] = ()
    if practice.name:
        last_days = alerts.last_days_of(records[practice.name], dates, calendar.days)
        silences = tuple(alerts.find_silences(counted, last_days, first_new))
    worsenings = tuple(alerts.find_worsenings(counted, first_new))
    has_types = episode_column(records, monitor.run.episode_settings) is not None
    return Trends(
        incidence=Incidence(counted, conditions, estimated, reporting, included, sizes),
        watch=watch,
        silences=silences,
        worsenings=worsenings,
        alerts=tables.alerts_table(watch, silences, worsenings, conditions, first_new),
        practices=recording.rank(counted, practice, "Practice", settings.excluded)
        if has_types and practice.name
        else None,
        systems=recording.rank(counted, counted.system, "System")
        if has_types and counted.system.name
        else None,
        accuracy=estimation.accuracy_table(counted),
        undated=len(records) - int(counted.records.sum()),
    ), chance


def _elsewhere_and_here(stacked: Dataset, own: slice, role: Role) -> tuple[np.ndarray, np.ndarray]:
    """How many rows have each value, in the other uploads and in this one."""
    column = stacked.or_blank(role)
    here = np.bincount(column.codes[own], minlength=len(column.labels))
    return column.counts - here, here


def _lost(stacked: Dataset, replaced: np.ndarray, own: slice) -> int:
    practice, dates = map(stacked.or_blank, (Role.PRACTICE, Role.DATE))
    overlaps = dates.codes[own] <= dates.codes[replaced].max(initial=0)
    before, now = (
        np.bincount(codes, minlength=len(practice.labels))
        for codes in (practice.codes[replaced], practice.codes[own][overlaps])
    )
    return int((before - now).clip(min=0).sum())


def _strangers(stacked: Dataset, own: slice, is_new_practice: np.ndarray) -> int:
    if not (practice := stacked.with_role(Role.PRACTICE)):
        return 0
    is_stored_day = _elsewhere_and_here(stacked, own, Role.DATE)[0] > 0
    overlaps = is_stored_day[stacked.or_blank(Role.DATE).codes[own]]
    return int(np.count_nonzero(overlaps & is_new_practice[practice.codes[own]]))


def _filled_in(monitor: Monitor, stacked: Dataset, replaced: np.ndarray, own: slice) -> int:
    settings, record_id = monitor.run.episode_settings, monitor.settings.record_id
    if not len(replaced) or not (episode := episode_column(stacked, settings)):
        return 0
    rows = np.r_[replaced, own]
    keys = (
        stacked[record_id].codes[rows] if record_id else content_keys(stacked, rows, episode.name)
    )
    is_missing = recorded_states(stacked, settings)[rows] == UNKNOWN
    return recording.filled_in(keys, rows >= own.start, is_missing)
