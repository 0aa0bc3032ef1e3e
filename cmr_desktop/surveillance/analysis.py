"""From a project's records to everything that the weekly update shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cmr_desktop.core.progress import Progress
from cmr_desktop.records.choices import CountAsMissing, DateFilter
from cmr_desktop.records.coding import among
from cmr_desktop.records.dataset import Dataset, Role
from cmr_desktop.records.episode_types import EpisodeSettings, episode_column
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.meaning.dates import as_days
from cmr_desktop.records.periods import covered_days, spacing
from cmr_desktop.records.sealing import first_ledger
from cmr_desktop.records.uploads.ledger import Delivery
from cmr_desktop.surveillance import lapses, watching
from cmr_desktop.surveillance.age_bands import age_bands
from cmr_desktop.surveillance.calendar import Calendar
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.columns import code_column, events_of, region_column, titles_of
from cmr_desktop.surveillance.conditions import Conditions, resolve
from cmr_desktop.surveillance.coverage import coverage_of
from cmr_desktop.surveillance.estimation import UNKNOWN, estimate, recorded_states
from cmr_desktop.surveillance.exposure import by_week, reported
from cmr_desktop.surveillance.faults import KnownFault
from cmr_desktop.surveillance.lateness import Lateness, lateness_of
from cmr_desktop.surveillance.mergers import Merger, find_mergers, joined
from cmr_desktop.surveillance.part_weeks import shares_sent
from cmr_desktop.surveillance.pooling import with_pools
from cmr_desktop.surveillance.replacements import late_shares
from cmr_desktop.surveillance.result import NewCode, Trends, Update
from cmr_desktop.surveillance.set_aside import outside
from cmr_desktop.surveillance.settings import WeeklySettings


def _no_faults(first: int, last: int) -> Sequence[KnownFault]:
    return ()


@dataclass(frozen=True, eq=False)
class Request:
    settings: WeeklySettings
    episodes: EpisodeSettings
    weeks: int | None = None  # how many to test, if not those that the latest upload adds
    earlier: Update | None = None  # of the records before that upload, whose alerts stand
    find_faults: watching.FaultFinder = _no_faults


def analyse(
    extract: Extract, rows: np.ndarray, latest: Dataset, request: Request, progress: Progress
) -> Update:
    """`latest` has the last upload's records, which are these `rows` of the table."""
    records, uploads = extract.dataset, (extract.inputs.ledger or first_ledger(extract)).deliveries
    code, practice = code_column(records), records.or_blank(Role.PRACTICE)
    titles = titles_of(records)
    conditions = resolve(request.settings.conditions, code, titles, code.code_system)
    conditions = with_pools(conditions, code, titles)
    trends, chance = None, np.full(len(rows), np.nan, np.float16)
    if calendar := _calendar(extract, request.settings):
        trends, chance = _trends(extract, uploads, calendar, conditions, request, progress)
        chance = chance[rows].astype(np.float16)

    is_earlier = records.uploads < len(extract.uploads) - len(uploads[-1].files)
    before = code.counts - np.bincount(code.codes[~is_earlier], minlength=len(code.labels))
    fresh = np.flatnonzero((before[1:] == 0) & (code.counts[1:] > 0) & before.any()) + 1
    fresh = fresh[np.argsort(-code.counts[fresh], stable=True)]
    reporting = np.bincount(practice.codes[rows], minlength=len(practice.labels))
    is_expected = practice.counts > 0
    if trends and trends.in_use is not None:
        is_expected &= trends.in_use[:, trends.cases.calendar.is_covered][:, -1] > 0
    sizes = request.settings.rates.list_sizes
    return Update(
        records=records,
        settings=request.settings,
        episodes=request.episodes,
        uploads=uploads,
        latest=latest,
        chance=chance,
        new_codes=tuple(NewCode(titles[at], int(code.counts[at])) for at in fresh),
        absent_practices=int(np.count_nonzero(is_expected & (reporting == 0))),
        trends=trends,
        set_aside=extract.choices.set_aside,
        coverage=coverage_of(extract, trends.cases, sizes) if trends and sizes else None,
        accepted=extract.choices.accepted,
    )


def _calendar(extract: Extract, settings: WeeklySettings) -> Calendar | None:
    """From the dates before filters, since a week with none of a rare condition is still a week."""
    if not (dates := extract.dataset.with_role(Role.DATE)) or not dates.distinct:
        return None
    unfiltered = extract.frame[dates.name].column
    days = covered_days(unfiltered)
    for rule in extract.choices.filters:
        if isinstance(rule, DateFilter) and rule.column == dates.name:
            days = days[(days >= as_days(rule.first)) & (days <= as_days(rule.last))]
    if dates.values is None or not len(days := days if len(days) else covered_days(dates)):
        return None
    events = events_of(extract.dataset)
    daily = dates.counts if events is None else np.bincount(dates.codes, events, len(dates.labels))
    calendar = Calendar.of(days, dates, daily, spacing(unfiltered), settings.nation)
    return calendar if len(calendar.days) else None


def _trends(
    extract: Extract,
    uploads: Sequence[Delivery],
    calendar: Calendar,
    conditions: Conditions,
    request: Request,
    progress: Progress,
) -> tuple[Trends, np.ndarray]:
    """Also each record's chance of being incident, which is NaN where its type was recorded."""
    records, settings, aside = extract.dataset, request.settings, extract.choices.set_aside
    band, states = age_bands(records, settings.rates), recorded_states(records, request.episodes)
    chance, accuracy = np.ones(len(records), np.float32), None
    if (states != UNKNOWN).any():
        chance, accuracy = estimate(records, states, calendar.days, conditions.kinds(), band)
    progress.check()

    practice, dates = map(records.or_blank, (Role.PRACTICE, Role.DATE))
    is_dated = calendar.places(dates) < len(calendar.weeks)
    included, events = ~among(practice.labels, settings.excluded), events_of(records)
    episodes = chance * (is_dated.take(dates.codes) & included.take(practice.codes))
    in_use = outside(aside, extract, calendar)
    has_reported, mergers = _reporting(extract, calendar)
    exposure = (has_reported * included[:, None] * in_use).astype(np.float32)
    episodes, region = episodes if events is None else episodes * events, settings.region
    regions = region_column(records, region)
    cases = Cases(records, calendar, conditions, episodes, exposure, band, regions, mergers)
    first_new = watching.first_new_week(calendar, uploads[-1].stored_until)
    recent, types = lapses.recent_rows(cases, first_new), episode_column(records, request.episodes)
    can_fall_silent = practice.name and not calendar.is_monthly
    silences = [*lapses.find_silences(cases, recent, first_new, in_use)] if can_fall_silent else []
    if practice.name and calendar.step == 1:
        senders, days = (extract.frame[each.name].column for each in (practice, dates))
        sent = shares_sent(senders, days, calendar, silences)
        cases = replace(cases, exposure=np.minimum(exposure, sent).astype(np.float32))
    rules = (rule for rule in extract.choices.repairs if isinstance(rule, CountAsMissing))
    blanked = [rule.scope for rule in rules if types and rule.column == types.name]
    is_as_sent = (
        outside(blanked, extract, calendar)[practice.codes[recent], cases.week[recent]] == 1
    )
    lateness = lateness_of(cases, uploads, late_shares(extract, calendar))
    trends = Trends(
        cases=cases,
        watch=_watch(cases, lateness, first_new, request, progress),
        silences=tuple(silences),
        worsenings=tuple(lapses.find_worsenings(cases, recent[is_as_sent], first_new, states)),
        undated=int(dates.counts[~is_dated].sum()),
        first_new=first_new,
        in_use=in_use if aside else None,
        accuracy=accuracy,
        lateness=lateness,
        has_types=types is not None,
    )
    return trends, np.where((states == UNKNOWN) & bool(accuracy), chance, np.nan)


def _watch(
    cases: Cases, lateness: Lateness | None, first_new: int, request: Request, progress: Progress
) -> watching.Watch:
    calendar, covered = cases.calendar, np.flatnonzero(cases.calendar.is_covered)
    new = covered[calendar.weeks[covered] >= first_new][-watching.MOST_NEW_WEEKS :]
    tested = covered[-request.weeks :] if request.weeks else new
    earlier, old = None, request.earlier.trends if request.earlier else None
    # Past alerts stay as they were raised, unless the upload brings weeks that were never judged.
    if (
        old
        and np.isin(calendar.weeks[covered[covered < tested[0]]], old.cases.calendar.weeks).all()
    ):
        names = old.cases.conditions.names, cases.conditions.names
        earlier = watching.carried_over(old.watch.signals, *names)
    cases = replace(
        cases, exposure=joined(cases.exposure, cases.mergers, cases.practice, calendar.weeks)
    )
    return watching.watch(
        cases, lateness, request.settings, tested, earlier, request.find_faults, progress
    )


def _reporting(extract: Extract, calendar: Calendar) -> tuple[np.ndarray, tuple[Merger, ...]]:
    """From the records before filters, since a practice with no case of a rare code did report."""
    names = (extract.dataset.or_blank(role).name for role in (Role.PRACTICE, Role.DATE))
    practice, dates = (extract.frame[name].column if name else None for name in names)
    if not (practice and dates):
        return np.ones((1, len(calendar.weeks)), bool), ()
    records = by_week(practice, calendar.place_of_each(dates), len(calendar.weeks))
    has_reported, covered = reported(records), calendar.is_covered
    if extract.dataset.with_role(Role.COUNT):  # its rows say nothing of a practice's size
        return has_reported, ()
    weeks = calendar.weeks[covered]
    return has_reported, find_mergers(
        practice, records[:, covered], has_reported[:, covered], weeks
    )
