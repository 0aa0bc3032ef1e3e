"""Which open faults are behind the weekly update's alerts about the data."""

import numpy as np

from cmr_desktop.checks.result import Kind
from cmr_desktop.checks.review import Entry, Review
from cmr_desktop.records.episode_types import episode_column
from cmr_desktop.surveillance.calendar import week_of
from cmr_desktop.surveillance.counting import Alert
from cmr_desktop.surveillance.lapses import Silence, Worsening, stopped_systems
from cmr_desktop.surveillance.result import Update
from cmr_desktop.workflows.known_faults import cause_of

_EXPLAINS = 0.4  # the share of the new blanks that a fault must have


def explanations(update: Update, review: Review) -> dict[Alert, tuple[Entry, ...]]:
    assert update.trends
    trends = update.trends
    entries = [entry for entry in review.open if entry.fault.run]
    recent = [entry for entry in entries if _last_week(entry) >= trends.first_new]
    found: dict[Alert, tuple[Entry, ...]] = {}
    for signal in trends.watch.latest:
        found[signal] = tuple(entry for entry in entries if cause_of(entry.fault) == signal.cause)
    systems = stopped_systems(trends.cases, trends.silences, trends.first_new)
    for silence in trends.silences:
        # A system's practices are told as one, so one practice's fault cannot stand for them.
        own = next((it.silences for it in systems if silence in it.silences), (silence,))
        found[silence] = tuple(e for e in recent if all(_is_silence(each, e) for each in own))
    for worse in trends.worsenings:
        found[worse] = tuple(entry for entry in recent if _is_worsening(worse, entry, update))
    return {alert: causes for alert, causes in found.items() if causes}


def _last_week(entry: Entry) -> int:
    days = entry.checked.days(entry.fault)
    return week_of(days[1]) if days else 0


def _is_silence(silence: Silence, entry: Entry) -> bool:
    units = entry.checked.grid.units.column
    if units is None or entry.fault.lead.kind not in (Kind.SILENT, Kind.THIN):
        return False
    return units.labels.index(silence.practice).as_py() in entry.fault.units


def _is_worsening(worse: Worsening, entry: Entry, update: Update) -> bool:
    types = episode_column(update.records, update.episodes)
    if not types or types.name not in entry.fault.columns:
        return False
    column = entry.checked.records.or_blank(worse.role)
    theirs = column.codes[entry.fault.rows] == column.labels.index(worse.label).as_py()
    usual = worse.now[1] * worse.before[0] / worse.before[1]
    return bool(np.count_nonzero(theirs) >= _EXPLAINS * (worse.now[0] - usual))
