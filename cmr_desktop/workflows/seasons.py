"""A condition's seasons and rates, without the practices whose records were faulty at the time."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from cmr_desktop.checks.offers import switch_in
from cmr_desktop.checks.result import Fault, Kind
from cmr_desktop.checks.review import Review
from cmr_desktop.checks.scopes import scope_of
from cmr_desktop.checks.traits import Sign
from cmr_desktop.core.chapters import Chapter, Item
from cmr_desktop.core.progress import Progress
from cmr_desktop.project.project import Project
from cmr_desktop.records.choices import Scope
from cmr_desktop.records.coding import among
from cmr_desktop.records.dataset import Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.surveillance import rate_columns, rate_exhibits, rate_findings
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.coverage import coverage_of
from cmr_desktop.surveillance.population import Population
from cmr_desktop.surveillance.result import Update
from cmr_desktop.surveillance.seasons import Seasons
from cmr_desktop.surveillance.set_aside import outside
from cmr_desktop.workflows import checking
from cmr_desktop.workflows.known_faults import changes_types

_WRONG_NUMBERS = Kind.SILENT, Kind.THIN, Kind.EXCESS, Kind.DOUBLED
_MOST_REPORTED = 3
_WIDESPREAD = 0.8  # of the records, which come from systems that use its codes


@dataclass(frozen=True)
class _Unsound:
    """Where and when the count of cases is wrong, and where only their ages or sexes are."""

    counts: tuple[Scope, ...] = ()
    ages: tuple[Scope, ...] = ()
    sexes: tuple[Scope, ...] = ()


# By the faults left out, which most conditions share. Each has whichever condition came first.
_KNOWN: WeakKeyDictionary[Update, dict[_Unsound, Seasons]] = WeakKeyDictionary()


def seasons_of(project: Project, update: Update, condition: int, progress: Progress) -> Seasons:
    whole, extract = Seasons.of(update, condition), project.extract
    # The faults would be of other records or, in a table of counts, of rows that are not events.
    if not extract or project.is_stale(update) or update.records.with_role(Role.COUNT):
        return whole
    unsound = _unsound(checking.review(extract, progress), update, condition)
    assert update.trends
    is_cut_short = update.trends.is_cut_short
    known = _KNOWN.setdefault(update, {} if is_cut_short.any() else {_Unsound(): whole})
    if unsound not in known:
        known[unsound] = _without(whole, unsound, is_cut_short, extract)
    return replace(known[unsound], condition=condition)


def with_rates(chapter: Chapter, project: Project, update: Update) -> Chapter:
    """For a report: those of the first few conditions, if there are rates."""
    if not (update.population and update.population.has_rates()):
        return chapter
    first = usual_conditions(update)[:_MOST_REPORTED]
    found = [seasons_of(project, update, condition, Progress()) for condition in first]
    splits = rate_exhibits.splits_of(update)
    charts = [rate_exhibits.seasons(update, each) for each in found]
    tables = [rate_exhibits.by_groups(update, each, (by,)) for each in found for by in splits]
    items = [
        Item(name, exhibits, is_printed)
        for name, exhibits, is_printed in (("Seasons", charts, True), ("Rates", tables, False))
        if exhibits
    ]
    return replace(
        chapter,
        items=[*chapter.items, *items],
        method=[*chapter.method, rate_columns.method(found[0])],
        scope=[*chapter.scope, ("Rates", rate_findings.covering_each(update, found))],
    )


def usual_conditions(update: Update, most: int = 6) -> list[int]:
    """The user's own that have records or, with none, the commonest codes and pools of codes."""
    assert update.cases
    conditions = update.cases.conditions
    records = conditions.total(update.cases.code.counts)
    if own := np.flatnonzero(records[: len(update.settings.conditions)]).tolist():
        return list(own)
    records[len(conditions.members) :] *= ~conditions.members[:, conditions.lone_codes].any(axis=0)
    common = [int(at) for at in np.argsort(-records, stable=True)[: 4 * most] if records[at]]
    return ([at for at in common if _is_widespread(update.cases, at)] or common)[:most]


def _is_widespread(cases: Cases, condition: int) -> bool:
    """One supplier's code for an illness has only a part of its cases."""
    system, used = cases.records.or_blank(Role.SYSTEM), cases.systems_by_code
    own = np.unique(used.value[cases.conditions.codes_of(condition)[used.group]])
    return bool(system.counts[own].sum() >= _WIDESPREAD * system.counts.sum())


def _unsound(review: Review, update: Update, condition: int) -> _Unsound:
    """A region's fault is not among them, since a real outbreak could look like one."""
    cases = update.cases
    assert cases
    faults = [
        fault
        for fault in (entry.fault for entry in review.open)
        if fault.source and fault.source.role in (Role.PRACTICE, Role.SYSTEM)
    ]
    ages, sexes = (cases.records.or_blank(role).name for role in (Role.AGE, Role.SEX))
    miscounting = (
        each
        for each in faults
        if each.lead.kind is Kind.DOUBLED
        or (each.run and each.lead.kind in _WRONG_NUMBERS)
        or (each.run and changes_types(each, cases.records, update.episodes))
        or _loses_cases(each, cases, condition)
    )
    kinds = miscounting, *([f for f in faults if _spoils(f, name)] for name in (ages, sexes))
    return _Unsound(*(tuple(scope_of(review.checked, each) for each in kind) for kind in kinds))


def _spoils(fault: Fault, column: str) -> bool:
    """Whether its values went wrong. Blanks are allowed for, and sources may always differ."""
    signs = {each.trait.sign for each in fault.sightings if each.trait.column == column}
    return bool(column and fault.run and signs and Sign.MISSING not in signs)


def _loses_cases(fault: Fault, cases: Cases, condition: int) -> bool:
    """Whether its sources changed from one of the condition's codes to one that it lacks."""
    switch = switch_in(fault)
    if not (switch and fault.run and switch.trait.column == cases.code.name):
        return False
    has, codes = cases.conditions.codes_of(condition), cases.code.labels
    return bool(
        has[among(codes, switch.replaced)].any() and not has[among(codes, switch.replacing)].any()
    )


def _without(
    whole: Seasons, unsound: _Unsound, is_cut_short: np.ndarray, extract: Extract
) -> Seasons:
    cases, sizes = whole.cases, whole.settings.list_sizes
    is_sound, is_aged, is_sexed = (
        outside(scopes, extract, cases.calendar) == 1
        for scopes in (unsound.counts, unsound.ages, unsound.sexes)
    )
    is_sound &= ~is_cut_short
    for merger in cases.mergers:
        # In the week of a merger, one list serves for both practices' records.
        both, is_then = [*merger.codes(cases.practice)], cases.calendar.weeks == merger.week
        if cases.exposure[both[0], is_then].any():
            is_sound[both, is_then.argmax()] = is_sound[both, is_then.argmax()].all()

    def of_records(of_weeks: np.ndarray) -> np.ndarray:
        return np.pad(of_weeks, ((0, 0), (0, 1)))[cases.practice.codes, cases.week]

    sound = replace(
        cases,
        episodes=cases.episodes * of_records(is_sound),
        exposure=cases.exposure * is_sound,
        band=replace(cases.band, codes=cases.band.codes * of_records(is_aged)),
    )
    listed = None
    if sizes and (coverage := coverage_of(extract, sound, sizes)):
        listed = Population(sound, sizes, coverage.without(~is_aged, ~is_sexed))
    had_records = (cases.exposure > 0) & (cases.practice.counts > 0)[:, None]
    return replace(
        whole, cases=sound, listed=listed, left_out=(had_records & ~is_sound).sum(axis=0)
    )
