"""The weekly bulletin: a few pages on the chosen conditions, released like any report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.exhibits import Exhibit
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.wording import counted, listed
from cmr_desktop.project.history import AuditEntry
from cmr_desktop.project.project import Project
from cmr_desktop.project.releases import register_of
from cmr_desktop.reports.compose import titled
from cmr_desktop.reports.control.protected import Protected
from cmr_desktop.reports.document import Block, Chart, Document, Note, Section
from cmr_desktop.reports.release import Release
from cmr_desktop.reports.settings import ReportSettings
from cmr_desktop.surveillance import chapter, rate_exhibits, rate_findings
from cmr_desktop.surveillance.calendar import monday_of, week_name
from cmr_desktop.surveillance.exhibits import LEVELS
from cmr_desktop.surveillance.findings import period_name
from cmr_desktop.surveillance.population import Split
from cmr_desktop.surveillance.rate_columns import CASES, WEEK
from cmr_desktop.surveillance.result import Update
from cmr_desktop.surveillance.seasons import Seasons
from cmr_desktop.surveillance.signals import Level, Signal
from cmr_desktop.workflows import bulletin_tables, bulletin_warnings, bulletin_words
from cmr_desktop.workflows.reporting import release_of
from cmr_desktop.workflows.seasons import seasons_of, usual_conditions

TITLE = "Weekly bulletin"
MOST_CONDITIONS, MOST_PAGES = 12, 4
NO_WEEKS = "A bulletin needs dated records. First count the weeks, on the Weekly update tab."
_MOST_DETAILED = 2
_CHARTED_WEEKS = 13
_MOST_HIDDEN = 0.5  # of the weeks in a chart
_MOST_WARNINGS, _WARNINGS_IF_FULL = 8, 3


@dataclass(frozen=True, eq=False)
class Bulletin:
    document: Document
    release: Release
    week: str
    conditions: int

    @property
    def holds(self) -> str:
        """For the audit trail."""
        return f"a protected bulletin of {counted(self.conditions, 'condition')}"


@dataclass(frozen=True, eq=False)
class _Condition:
    """All that may be shown of one."""

    found: Seasons
    seasons: Chart
    everyone: Protected
    groups: Mapping[Split, Protected]
    standing: str  # of its rise in the latest week, if it has one that may be told

    @property
    def name(self) -> str:
        return self.seasons.title.partition(": ")[2]


def chosen_conditions(update: Update, settings: ReportSettings) -> list[int]:
    """Until the user has chosen: their own conditions that have cases, or the commonest codes."""
    assert update.cases
    names = update.cases.conditions.names
    chosen = [names.index(name) for name in settings.bulletin if name in names]
    return (chosen or usual_conditions(update))[:MOST_CONDITIONS]


def with_conditions(
    settings: ReportSettings, project: Project, names: Sequence[str]
) -> ReportSettings:
    """A code that is in no condition is named by itself."""
    if not (names and project.weekly and (cases := project.weekly.cases)):
        return settings
    conditions, known = cases.conditions, cases.conditions.names
    codes = cases.code.labels.take(conditions.lone_codes).to_pylist()
    named = dict(zip(codes, known[len(conditions.members) :], strict=True))
    named |= {name.casefold(): name for name in known}
    chosen = [named.get(name) or named.get(name.casefold()) for name in names]
    if None in chosen:
        raise InputError(f"There is no condition or code ‘{names[chosen.index(None)]}’.")
    if len(set(chosen)) > MOST_CONDITIONS:
        raise InputError(f"A bulletin has room for {MOST_CONDITIONS} conditions.")
    return settings.but(bulletin=tuple(dict.fromkeys(chosen)))


def out_of_date(project: Project) -> list[str]:
    return [chapter.TITLE] if project.weekly and project.is_stale(project.weekly) else []


def make_bulletin(
    project: Project, audit: Sequence[AuditEntry], settings: ReportSettings, progress: Progress
) -> Bulletin:
    if not ((update := project.weekly) and update.cases and project.extract):
        raise InputError(NO_WEEKS)
    release, checking = release_of(project, settings.rule, settings.approved), progress.part(0, 0.2)
    signals = bulletin_words.tellable(release, update)
    alerted = [each.condition for each in signals if each.level is Level.ALERT]
    numbers = chosen_conditions(update, settings)
    # Those that have an alert come first, and are added unless the user has chosen.
    numbers = [*(each for each in alerted if each in numbers or not settings.bulletin), *numbers]
    numbers = list(dict.fromkeys(numbers))[:MOST_CONDITIONS]
    chosen = [seasons_of(project, update, number, checking) for number in numbers]
    warnings = bulletin_warnings.warnings(project, update, chosen, checking)

    def describe() -> tuple[list[_Condition], list[list[Block]], dict[str, str]]:
        progress.report(0.2, "Applying disclosure control")
        conditions: list[_Condition] = []
        shown = [each for each in chosen if rate_exhibits.name_of(release, update, each)]
        # An earlier week's figures would be read as this week's.
        for found in (each for each in shown if each.is_current):
            progress.check()
            conditions += filter(None, [_protected(release, update, found, signals)])
        if not shown:
            raise InputError("No chosen condition has enough patients to be named under this rule.")
        opening = bulletin_words.headlines(release, project, update, shown, settings)
        detailed = [each for each in conditions if each.found.condition in alerted]
        detailed = detailed[:_MOST_DETAILED] or conditions[:1]
        details = [list(_details(release, update, each)) for each in detailed]
        layouts = _layouts(
            opening, conditions, details, partial(bulletin_words.about_data, release, warnings)
        )
        facts = bulletin_words.about(release, project, update, shown, settings)
        return conditions, list(layouts), facts

    register, auditing = register_of(audit), progress.part(0.2, 0.4)
    conditions, layouts, facts = release.audited(describe, register, auditing)
    closing = bulletin_words.closing(facts, release)
    calendar = update.cases.calendar
    latest = int(calendar.weeks[calendar.is_covered][-1])
    week, monday = week_name(latest), monday_of(latest)
    heading = f"Week {int(week[-2:])} of {week[:4]}, from Monday {monday.day} {monday:%B}"
    if update.cases.calendar.is_monthly:
        heading = period_name(update.cases, latest)
    title = release.screen([settings.title])[0].strip() or TITLE
    document = replace(titled(title, release.control, []), is_numbered=False, is_running=True)
    drafts = [replace(document, sections=[Section(heading, [*it, *closing])]) for it in layouts]
    return Bulletin(_fitting(drafts, progress.part(0.4, 1)), release, week, len(conditions))


def _protected(
    release: Release, update: Update, found: Seasons, signals: Sequence[Signal]
) -> _Condition | None:
    def table(exhibit: Exhibit) -> Protected:
        shown = release.show(exhibit)
        assert isinstance(shown, Protected)
        return shown

    if not isinstance(seasons := release.show(rate_exhibits.seasons(update, found)), Chart):
        return None
    splits = rate_exhibits.splits_of(update)
    groups = {by: table(rate_exhibits.by_groups(update, found, (by,))) for by in splits}
    latest = found.condition, seasons.table.texts(WEEK)[-1]
    levels = (each.level for each in signals if (each.condition, week_name(each.week)) == latest)
    everyone = table(rate_exhibits.by_groups(update, found, ()))
    return _Condition(found, seasons, everyone, groups, next(map(LEVELS.__getitem__, levels), ""))


def _details(release: Release, update: Update, condition: _Condition) -> Iterator[Block]:
    for by in (each for each in (Split.AGE, Split.REGION) if each in condition.groups):
        chart = release.show(rate_exhibits.recent(update, condition.found, by, _CHARTED_WEEKS))
        if isinstance(chart, Chart) and chart.is_drawn():
            yield chart
    if groups := list(condition.groups.values()):
        gaps = (rate_findings.lacking(condition.found, by) for by in condition.groups)
        table = bulletin_tables.in_detail(condition.name, condition.everyone, groups)
        yield replace(table, note=" ".join(filter(None, gaps)))


def _layouts(
    opening: Sequence[Block],
    conditions: Sequence[_Condition],
    details: Sequence[Sequence[Block]],
    about_data: Callable[[int], list[Block]],
) -> Iterator[list[Block]]:
    """The fullest first."""
    if not conditions:
        yield [*opening, *about_data(_MOST_WARNINGS)]
        return
    glance = bulletin_tables.at_a_glance(
        {each.name: each.seasons.table for each in conditions},
        {each.name: each.everyone for each in conditions},
        [each.standing for each in conditions],
    )
    first, *others = conditions
    lead: list[Block] = [first.seasons] if _shows_its_season(first.seasons) else []
    charts = {each.name: each.seasons for each in others if _shows_its_season(each.seasons)}
    seasons: list[Block] = [bulletin_tables.side_by_side(charts)] if charts else []
    if rare := [each.name for each in conditions if not _shows_its_season(each.seasons)]:
        why = "too few weeks have a count that can be shown"
        seasons.append(Note(f"There is no chart for {listed(rare, MOST_CONDITIONS)}: {why}."))
    tables: list[Block] = []
    for splits in ((Split.AGE,), (Split.REGION, Split.SEX)):
        if by := [each for each in splits if each in first.groups and len(first.groups[each])]:
            rows = {each.name: [each.groups[split] for split in by] for each in conditions}
            table = bulletin_tables.across(" and ".join(by).lower(), rows)
            gaps = (rate_findings.lacking(first.found, split) for split in by)
            tables.append(replace(table, note=" ".join(filter(None, gaps))))
    only_charts = [block for block in details[0] if isinstance(block, Chart)]
    fullest = [(_MOST_WARNINGS, [*chain(*details)], tables)] if details[1:] else []
    for warnings, detail, across in (
        *fullest,
        (_MOST_WARNINGS, details[0], tables if others else []),
        (_WARNINGS_IF_FULL, only_charts, tables),
        (_WARNINGS_IF_FULL, [], tables),
        (_WARNINGS_IF_FULL, only_charts, tables[:1]),
        (_WARNINGS_IF_FULL, [], tables[:1]),
        (_WARNINGS_IF_FULL, [], []),
    ):
        yield [*opening, glance, *lead, *about_data(warnings), *detail, *seasons, *across]


def _shows_its_season(chart: Chart) -> bool:
    """Where most weeks are hidden, the few that are left are specks, unless the latest is one."""
    cases = chart.table.values(CASES)
    return chart.is_drawn() and bool(cases[-1] > 0 or np.isnan(cases).mean() <= _MOST_HIDDEN)


def _fitting(drafts: Sequence[Document], progress: Progress) -> Document:
    from cmr_desktop.reports.formats.pdf import most_pages  # it is slow to import

    progress.report(0, "Drawing the figures")
    return next((each for each in drafts if most_pages(each, progress) <= MOST_PAGES), drafts[-1])
