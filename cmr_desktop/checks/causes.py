"""From many symptoms to their few causes, each at the level that it belongs to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cmr_desktop.checks.disease import exchange, leading_cases
from cmr_desktop.checks.gathering import Cause, gathered, is_diluted
from cmr_desktop.checks.grid import Grid
from cmr_desktop.checks.repeats import is_chance
from cmr_desktop.checks.runs import Table, within
from cmr_desktop.checks.sharing import is_shared
from cmr_desktop.checks.symptoms import Symptom
from cmr_desktop.checks.traits import CLINICAL, FLAWS, VOLUME, Sign
from cmr_desktop.core.progress import Progress
from cmr_desktop.records.dataset import MISSING, Role

MOST_CAUSES = 200
_MOST_TRIED = 3000  # of the surest changes; most are seasons
_MOST_SOUGHT = 30  # causes for which other sources with the same trouble are sought
_ONE_DAY, _BULK, _GROWTH = 0.6, np.log(4), np.log(2)  # of an excess; and two ratios of volume
_NO_DISEASE = np.log(16)  # an odds ratio, in the results of one test
_LEAST_RECORDS, _FEW_PEOPLE, _MOST_OF, _LEFT = 10, 3, 0.7, 0.6


def find_causes(symptoms: Sequence[Symptom], grid: Grid, progress: Progress) -> list[Cause]:
    """Groups are tried before their members, and what is accepted explains what follows."""

    def turn(cause: Cause) -> tuple[bool, ...]:
        is_fewer_flaws = cause.sign in FLAWS and not cause.lead.rose
        is_mismatch = cause.sign is Sign.MISMATCH  # which a fault in either column brings
        return is_mismatch, is_fewer_flaws, cause.family != VOLUME, cause.level is grid.units

    symptoms = [each for each in symptoms if not is_diluted(each, len(grid.periods))]
    symptoms = [each for each in symptoms if not is_chance(each, grid)]
    causes = sorted(gathered(symptoms), key=lambda cause: -cause.strength)
    causes = [cause for cause in causes if abs(cause.lead.table.excess) >= _LEAST_RECORDS]
    causes = [cause for cause in causes if cause.level.column is None or cause.sources != [MISSING]]
    changes = [cause for cause in causes if cause.run][:_MOST_TRIED]
    bulk = [cause for cause in changes if cause.level is grid.units and _is_bulk(cause, grid)]
    accepted: list[Cause] = []
    for cause in sorted(changes, key=turn):
        progress.check()
        if _is_explained(cause, accepted) or _is_honest(cause, bulk, grid):
            continue
        if _is_few_people(cause, grid):
            continue
        if cause.level is not grid.units:
            if not _is_shared(cause, accepted + bulk, grid):
                continue
        elif len(accepted) < _MOST_SOUGHT or cause.family == VOLUME:
            cause.sources += _fellows(cause, changes, accepted, grid)
            _promote(cause, grid)
        if not _is_echo(cause, accepted):
            accepted.append(cause)
    lasting: dict[object, Cause] = {}
    for cause in sorted((cause for cause in causes if not cause.run), key=turn):
        if not _is_explained(cause, list(lasting.values())) and _lasts(cause, accepted, grid):
            first = lasting.setdefault((cause.level, cause.lead.trait), cause)
            first.sources += [] if first is cause else cause.sources
    return _joined([*accepted, *lasting.values()])


def _is_explained(cause: Cause, accepted: Sequence[Cause]) -> bool:
    def holds(other: Cause) -> bool:
        if other.level is cause.level:
            return set(cause.sources) <= set(other.sources)
        return bool(other.is_unit[cause.is_unit].all())

    return any(other.explains(cause) and holds(other) for other in accepted)


def _is_echo(cause: Cause, accepted: Sequence[Cause]) -> bool:
    """The weeks before a flaw began, or its early ones, stand out only against that flaw."""
    if cause.sign not in FLAWS or cause.lead.rose:
        return False
    same = (other for other in accepted if other.lead.trait == cause.lead.trait)
    return any((other.is_unit & cause.is_unit).any() for other in same)


def _is_bulk(cause: Cause, grid: Grid) -> bool:
    """Whether it adds records in a way that no disease would."""
    if not cause.adds_records or cause.run is None:
        return False
    if cause.sign is not Sign.VOLUME:
        return cause.sign is not Sign.REUSED
    table, dates = cause.lead.table, grid.records.or_blank(Role.DATE)
    rows = grid.rows_of(np.flatnonzero(cause.is_unit))
    by_day = np.bincount(dates.codes[rows[within(*cause.run, grid.shape[1])[grid.period[rows]]]])
    usual_day = (table.inside - table.excess) / max(np.count_nonzero(by_day) - 1, 1)
    assert dates.values is not None
    if np.count_nonzero(by_day) > 1 and by_day.max() >= _ONE_DAY * table.excess + usual_day:
        cause.heaped_on = int(dates.values[by_day.argmax()])
    is_one_source = cause.level is grid.units and cause.level.column is not None
    return cause.heaped_on is not None or bool(is_one_source and table.change >= _BULK)


def _is_honest(cause: Cause, bulk: Sequence[Cause], grid: Grid) -> bool:
    """Whether it is disease, a season, or a list that grew or shrank."""
    lead, column, units = cause.lead, cause.level.column, np.flatnonzero(cause.is_unit)
    if cause.family == CLINICAL and lead.facet.column is not None:
        imports = [unit for other in bulk if other.overlaps(cause) for unit in other.sources]
        units = np.setdiff1d(units, imports) if len(units) > len(imports) else units
        found = cause.exchange = exchange(lead, lead.facet.column, units, grid)
        if min(each.wanting for each in cause.symptoms) > 0:
            return not (found.is_switch and 2 * found.suddenness >= lead.strength + lead.wanting)
        if not found.is_switch and _switched_earlier(cause, units, grid):
            return False
        # For everyone at once, a disease may simply have come or gone.
        return not (found.is_switch if column is None else found.is_recording)
    is_case_mix = cause.sign is Sign.MISMATCH and lead.facet.is_of_source
    if (cause.sign in FLAWS and not is_case_mix) or _is_bulk(cause, grid):
        return False
    if cause.sign is Sign.VOLUME:
        is_area = cause.level is not grid.units and not (column and column.role is Role.SYSTEM)
        if (is_area and lead.rose) or not (lead.is_abrupt or abs(lead.table.change) > _GROWTH):
            return True
        if not lead.rose and _keeps_pace(cause, bulk, grid):
            return True
    if lead.trait.among and abs(lead.table.change) > _NO_DISEASE:
        return False
    # An outbreak changes the volume and the mix of patients too, but not once it is left out.
    assert lead.run
    rows = grid.rows_of(units)
    rows = rows[~leading_cases(rows, lead.run, grid)]
    events, trials = (each[units, :-1].sum(axis=0) for each in lead.counts(grid, rows))
    rest = Table.of(events, trials, within(*lead.run, len(events)))
    season = np.median([0, lead.peers, lead.table.change / 2])
    left = (rest.change - season) / (lead.table.change - season)
    is_gone = rest.excess / lead.table.excess < _LEFT / 4
    return bool(is_gone or (left < _LEFT and abs(rest.change) < _BULK))


def _switched_earlier(cause: Cause, units: np.ndarray, grid: Grid) -> bool:
    """A code that came in out of season is strongest in its season, far from where it began.

    If its whole run shows a switch, that run leads.
    """
    lead = cause.lead
    if cause.run is None or cause.run == lead.run or lead.facet.column is None:
        return False
    whole = replace(lead, run=cause.run)
    if not (found := exchange(whole, lead.facet.column, units, grid)).is_switch:
        return False
    events, trials = (each[units, :-1].sum(axis=0) for each in lead.counts(grid))
    table = Table.of(events, trials, within(*cause.run, len(events)))
    cause.symptoms[0], cause.exchange = replace(whole, table=table), found
    return True


def _keeps_pace(cause: Cause, bulk: Sequence[Cause], grid: Grid) -> bool:
    """Another source's import can hide from the peers' total that it was a quiet week for all."""
    imports = [other.is_unit for other in bulk if other.overlaps(cause)]
    is_peer = ~np.logical_or.reduce([cause.is_unit, *imports])
    if not (imports and cause.run and is_peer.any()):
        return False
    own, peers = (grid.volume[who, :-1].sum(axis=0) for who in (cause.is_unit, is_peer))
    table = Table.of(own, peers, within(*cause.run, len(own)))
    return bool(table.inside * np.exp(cause.lead.tolerance()) >= table.inside - table.excess)


def _is_few_people(cause: Cause, grid: Grid) -> bool:
    """One long stay's episodes are one piece of evidence, and not fourteen."""
    lead, patients = cause.lead, grid.records.patient_codes
    if patients is None or not lead.rose or not lead.run or cause.sign is Sign.DUPLICATE:
        return False
    if lead.facet.column is not None and lead.facet.column.role is Role.PATIENT:
        return False
    rows = grid.rows_of(np.flatnonzero(cause.is_unit))
    rows = rows[within(*lead.run, grid.shape[1])[grid.period[rows]] & lead.has_trait(rows)]
    known = patients[rows][patients[rows] != MISSING]
    sizes = np.sort(np.unique(known, return_counts=True)[1])
    if (sizes[-_FEW_PEOPLE:] - 1).sum() >= _MOST_OF * lead.table.excess:
        return True
    people = len(sizes) + len(rows) - len(known)
    if cause.family == VOLUME or people > _MOST_OF * len(rows):
        return False
    return all(s.strength * people / len(rows) < s.strength + s.wanting for s in cause.symptoms)


def _by_unit(cause: Cause, grid: Grid) -> Table:
    assert cause.lead.run
    events, trials = (each[:, :-1] for each in cause.lead.counts(grid))
    return Table.of(events, trials, within(*cause.lead.run, len(grid.periods)))


def _is_shared(cause: Cause, known: Sequence[Cause], grid: Grid) -> bool:
    """Among the members that no known cause accounts for."""
    if cause.lead.facet.column is grid.units.column is not None:
        return True
    table = _by_unit(cause, grid)
    is_member = cause.is_unit & (table.trials_inside > 0) & (table.trials_outside > 0)
    is_free = is_member.copy()
    for other in known:
        is_alike = other.family in (cause.family, VOLUME) and not other.switches_apart(cause)
        if is_alike and other.overlaps(cause):
            is_free &= ~other.is_unit
    if int(is_free.sum()) < max(min(2, int(cause.is_unit.sum())), 1):
        return False
    free, whole = table[is_free].pooled(), table[is_member].pooled()
    if 3 * abs(free.excess) / free.trials_inside <= abs(whole.excess) / whole.trials_inside:
        return False
    return is_shared(table[is_free], cause.lead.rose, cause.sign is Sign.VOLUME)


def _fellows(
    cause: Cause, changes: Sequence[Cause], accepted: Sequence[Cause], grid: Grid
) -> list[int]:
    """Once the trait and the weeks are known, far less evidence shows it at another source."""
    lead = cause.lead
    alike = [c for c in changes if c.level is cause.level and c.lead.trait == lead.trait]
    alike = [c for c in alike if c is not cause and c.overlaps(cause)]
    if cause.family == VOLUME or cause.sign is Sign.NEW_PATIENT:  # as any that joins late has
        if cause.sign is Sign.VOLUME and lead.rose:  # each import has its own size and day
            return []
        return [
            other.sources[0]
            for other in alike
            if (other.run, other.lead.rose) == (cause.run, lead.rose)
            and (other.lead.table.inside == 0) == (lead.table.inside == 0)
            and not _is_explained(other, accepted)
        ]
    table, direction = _by_unit(cause, grid), 1 if lead.rose else -1
    gain = direction * table.excess / np.maximum(table.trials_inside, 1)
    is_peer = (table.trials_inside > 0) & (gain < np.quantile(gain, 0.8))
    peers = float(table[is_peer].pooled().change) if table[is_peer].pooled().inside else 0
    is_fellow = table.beyond(peers, lead.tolerance()) >= np.log(len(grid.units) / 0.01)
    is_fellow &= gain >= 0.4 * abs(lead.table.excess) / lead.table.trials_inside
    is_fellow[cause.sources] = False
    for other in alike:
        is_fellow[other.sources[0]] &= other.coincides(cause)
    for other in accepted:
        is_fellow &= ~(other.is_unit & other.explains(cause))
    fellows: list[int] = np.flatnonzero(is_fellow).tolist()
    if cause.exchange and (column := lead.facet.column) is not None:  # or it is their season
        found = (exchange(lead, column, np.array([unit]), grid) for unit in fellows)
        fellows = [unit for unit, each in zip(fellows, found, strict=True) if each.suddenness > 1]
    return fellows


def _promote(cause: Cause, grid: Grid) -> None:
    """Most of one group's members, and nobody else, are that group."""
    sizes = grid.volume.sum(axis=1)
    for level in grid.levels[1:-1] if len(cause.sources) > 2 else ():
        group, *others = np.unique(level.source_of[cause.sources]).tolist()
        members = np.count_nonzero(sizes[level.source_of == group])
        if not others and len(cause.sources) >= _MOST_OF * members and cause.family != VOLUME:
            cause.level, cause.sources = level, [group]
            return


def _lasts(cause: Cause, accepted: Sequence[Cause], grid: Grid) -> bool:
    """In most of its members, and apart from the periods of any passing fault."""
    events, trials = (each[cause.is_unit] for each in cause.lead.counts(grid))
    for other in accepted:
        if other.run and other.family in (cause.family, VOLUME):
            is_apart = ~np.outer(other.is_unit[cause.is_unit], within(*other.run, grid.shape[1]))
            events, trials = events * is_apart, trials * is_apart
    events, trials, table = events.sum(axis=1), trials.sum(axis=1), cause.lead.table
    own, usual = table.inside / table.trials_inside, table.outside / table.trials_outside
    is_high = (events >= (0.6 * own + 0.4 * usual) * trials) & (trials > 0)
    return bool(trials[is_high].sum() >= _MOST_OF * trials.sum() > 0)


def _joined(causes: list[Cause]) -> list[Cause]:
    """Several columns that go wrong at one source and time are one fault."""
    faults: list[Cause] = []
    for cause in sorted(causes, key=lambda each: (-len(each.sources), -each.strength)):
        hosts = (
            fault
            for fault in faults
            if fault.level is cause.level
            and fault.coincides(cause)
            and set(cause.sources) <= set(fault.sources)
            and (cause.run is not None or 2 * len(cause.sources) >= len(fault.sources))
        )
        if host := next(hosts, None):
            if all(cause.family != each.family for each in (host, *host.others)):
                host.others.append(cause)
        else:
            faults.append(cause)
    return faults
