"""Examining every column, for every source and period."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from cmr_desktop.checks.causes import MOST_CAUSES, find_causes
from cmr_desktop.checks.disease import exchange
from cmr_desktop.checks.facets import facets_of, subjects
from cmr_desktop.checks.gathering import Cause
from cmr_desktop.checks.grid import Grid
from cmr_desktop.checks.relations import contradictions, exceptions
from cmr_desktop.checks.repeats import repeats
from cmr_desktop.checks.result import Checked, Fault, Kind, Sighting
from cmr_desktop.checks.runs import Table, within
from cmr_desktop.checks.symptoms import Symptom, scan, scan_volume
from cmr_desktop.checks.traits import VOLUME, Facet, Sign, Trait, flag
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.workers import map_columns
from cmr_desktop.records.dataset import Column, ColumnType, Dataset, Role

_VIEWS_A_COLUMN, _IMPORT = 3, 2.5
_BANDS = (Sign.FAR_BELOW, Sign.BELOW, Sign.ABOVE, Sign.FAR_ABOVE)


def check(
    records: Dataset,
    progress: Progress,
    is_late: np.ndarray | None = None,
    skipped: Collection[str] = (),
    only: Collection[str] | None = None,
) -> Checked:
    """`is_late` marks the records that came in an upload long after their dates.

    Given `only`, the other columns still tell records apart and set the standard of evidence, but
    their own faults are not looked for.
    """
    grid = Grid.of(records)
    columns = [c for c in subjects(grid) if c.name not in skipped] if len(records) else []
    views, _ = _VIEWS_A_COLUMN * len(columns), grid.volume
    own = [column for column in columns if only is None or column.name in only]

    def examined(place: int) -> tuple[int, list[Symptom]]:
        progress.report(0.8 * place / (len(own) + 1), "Checking the records")
        facets = list(
            facets_of(own[place - 1], grid) if place else _of_rows(columns, grid, is_late)
        )
        found = [each for facet in facets for each in scan(facet, grid, views, progress)]
        return sum(len(view.traits) for facet in facets for view in facet.views), found

    results = list(map_columns(examined, range(len(own) + 1), len(records))) if columns else []
    symptoms = [each for _, found in results for each in found]
    symptoms += scan_volume(grid, views) if columns else ()
    progress.report(0.8, "Looking for the causes")
    causes = sorted(find_causes(symptoms, grid, progress), key=lambda cause: -cause.strength)
    faults = sorted((_fault(c, grid) for c in causes[:MOST_CAUSES]), key=lambda f: -f.records)
    names, counted = tuple(column.name for column in own), sum(size for size, _ in results)
    return Checked(grid, tuple(faults), names, counted, len(causes) - len(faults))


def _of_rows(columns: list[Column], grid: Grid, is_late: np.ndarray | None) -> Iterator[Facet]:
    for find in (repeats, contradictions, exceptions):
        yield from find(columns, grid)
    if is_late is not None:
        yield flag(is_late, Trait(Sign.LATE), VOLUME)


def _fault(cause: Cause, grid: Grid) -> Fault:
    is_unit, periods = cause.is_unit, grid.shape[1]
    is_inside = within(*(cause.run or (0, periods)), periods)
    rows = np.sort(grid.rows_of(np.flatnonzero(is_unit)))
    rows = rows[is_inside[grid.period[rows]]]
    parts = [cause, *cause.others]
    seen = [_sighting(each, is_unit, is_inside, rows, grid) for each in parts]
    seen.sort(key=lambda each: (each[0].trait.sign is not Sign.VOLUME, -abs(each[0].table.excess)))
    sightings, shown = [each[0] for each in seen], [each[1] for each in seen]
    names = (each.trait.column for part in parts for each in part.symptoms if part.family != VOLUME)
    return Fault(
        source=cause.level.column,
        codes=tuple(cause.sources) if cause.level.column else (),
        units=np.flatnonzero(is_unit),
        peer_units=np.flatnonzero(_is_peer(cause, is_unit, grid)),
        run=cause.run,
        sightings=tuple(sightings),
        columns=tuple(filter(None, dict.fromkeys([sightings[0].trait.column, *names]))),
        records=max(round(abs(float(each.table.excess))) for each in sightings),
        rows=rows[np.logical_or.reduce(shown)],
        own=seen[0][2],
        peers=seen[0][3],
    )


def _is_peer(cause: Cause, is_unit: np.ndarray, grid: Grid) -> np.ndarray:
    teams = grid.units.team_of
    return ~is_unit & (np.isin(teams, teams[is_unit]) | (cause.level is not grid.units))


def _sighting(
    cause: Cause, is_unit: np.ndarray, is_inside: np.ndarray, rows: np.ndarray, grid: Grid
) -> tuple[Sighting, np.ndarray, np.ndarray, np.ndarray]:
    """With which of the rows show it, and its own and its peers' counts by period."""
    lead, sign, column = cause.lead, cause.lead.trait.sign, cause.lead.facet.column
    counts = np.array(lead.counts(grid), float)
    own, peers = (counts[:, who].sum(axis=1) for who in (is_unit, _is_peer(cause, is_unit, grid)))
    theirs = int(peers[0, is_inside].sum()), int(peers[1, is_inside].sum())
    table = Table.of(own[0], own[1], is_inside)
    shown = (
        lead.has_trait(rows) if lead.rose and sign is not Sign.VOLUME else np.ones(len(rows), bool)
    )
    kind = {Sign.DUPLICATE: Kind.DOUBLED, Sign.LATE: Kind.LATE}.get(sign, Kind.TRAIT)
    details: dict[str, Any] = {}
    if cause.run is None:
        table = Table(
            table.inside, table.trials_inside, lead.table.outside, lead.table.trials_outside
        )
        theirs = int(lead.table.outside), int(lead.table.trials_outside)
    elif sign is Sign.VOLUME:
        pace = _pace(counts[0, _is_peer(cause, is_unit, grid)], grid) * (own[1] > 0)
        table = Table.of(own[0], pace, is_inside)
        peers = np.array([pace * table.outside / max(table.trials_outside, 1), np.zeros(len(pace))])
        kind = Kind.EXCESS if lead.rose else Kind.THIN if table.inside else Kind.SILENT
        if cause.heaped_on is not None:
            dates, details["heaped_on"] = grid.records.or_blank(Role.DATE), cause.heaped_on
            assert dates.values is not None
            shown = dates.values[dates.codes[rows]] == cause.heaped_on
    elif (
        column is not None
        and column.type is ColumnType.TEXT
        and sign is Sign.VALUE
        and lead.trait.text
    ):
        change = cause.exchange or exchange(lead, column, np.flatnonzero(is_unit), grid)
        if change.is_switch and sign is Sign.VALUE:
            kind, shown = Kind.SWITCH, np.isin(column.codes[rows], change.gainers)
            details["replaced"] = tuple(column.named(change.losers))
            details["replacing"] = tuple(column.named(change.gainers))
    if column is not None and sign in _BANDS and not lead.trait.since:
        details["medians"] = _medians(lead, column, rows, is_unit, grid)
    details |= {"has": lead.has_trait, "is_counted": lead.is_counted, "is_abrupt": lead.is_abrupt}
    return Sighting(kind, lead.trait, table, theirs, **details), shown, own, peers


def _pace(peers: np.ndarray, grid: Grid) -> np.ndarray:
    """The peers' records by period, less any import of theirs; with no peers, the days."""
    total = peers.sum(axis=0)
    if not total[:-1].all():
        return np.r_[np.diff(grid.periods.starts), 0]
    usual = np.median(peers[:, :-1], axis=1, keepdims=True) + 1
    typical = usual * np.maximum(np.median(peers / usual, axis=0), 1)
    return np.where(peers > _IMPORT * typical + 10, typical, peers).sum(axis=0)


def _medians(
    lead: Symptom, column: Column, rows: np.ndarray, is_unit: np.ndarray, grid: Grid
) -> tuple[float, float] | None:
    ever = grid.rows_of(np.flatnonzero(is_unit)) if lead.run else np.arange(len(column.codes))
    now, usual = (
        np.bincount(column.codes[each[lead.is_counted(each)]], minlength=len(column.labels))
        for each in (rows, ever)
    )
    usual -= now
    if column.values is None or not (now[1:].any() and usual[1:].any()):
        return None
    middles = (
        np.quantile(column.values[1:], 0.5, weights=each[1:], method="inverted_cdf")
        for each in (now, usual)
    )
    return float(next(middles)), float(next(middles))
