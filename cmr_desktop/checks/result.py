"""The faults that were found, and what was examined."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from cmr_desktop.checks.grid import Grid
from cmr_desktop.checks.runs import Table
from cmr_desktop.checks.traits import Trait
from cmr_desktop.records.clinical_codes import SCIENTIFIC
from cmr_desktop.records.dataset import Column, Dataset


class Kind(Enum):
    """A name for what a fault looks like, which decides its sentence and its remedies."""

    SILENT = auto()
    THIN = auto()
    EXCESS = auto()
    DOUBLED = auto()
    LATE = auto()
    SWITCH = auto()  # some values took the place of others
    TRAIT = auto()  # any other rise or fall in a trait


@dataclass(frozen=True, eq=False)
class Sighting:
    """One column's part in a fault."""

    kind: Kind
    trait: Trait
    table: (
        Table  # inside and outside the fault's periods; for a lasting fault, its peers are outside
    )
    peers: tuple[int, int]  # their events and trials meanwhile
    has: Callable[[np.ndarray | slice], np.ndarray]  # whether each of these rows has the trait
    is_counted: Callable[[np.ndarray | slice], np.ndarray]  # and whether it is a trial
    is_abrupt: bool = True
    replaced: tuple[str, ...] = ()  # the values that gave way, in a switch
    replacing: tuple[str, ...] = ()
    heaped_on: int | None = None  # the day that has most of an excess
    medians: tuple[float, float] | None = None  # of a number, meanwhile and usually

    @property
    def rose(self) -> bool:
        return bool(self.table.excess > 0)


@dataclass(frozen=True, eq=False)
class Fault:
    source: Column | None  # with none, it is of all the records
    codes: tuple[int, ...]  # of the sources at fault, in that column
    units: np.ndarray  # that they are or hold
    peer_units: np.ndarray  # that they are held against
    run: (
        tuple[int, int] | None
    )  # its first period and the one after its last; None if it is lasting
    sightings: tuple[Sighting, ...]  # the first leads
    columns: tuple[str, ...]  # every one that it touches
    records: int  # that are wrong, extra or absent
    rows: np.ndarray  # that show it
    own: np.ndarray  # events and trials of the leading trait, by period
    peers: np.ndarray  # likewise; for a volume, the records expected, and no trials

    @property
    def lead(self) -> Sighting:
        return self.sightings[0]

    @property
    def is_spreadsheets(self) -> bool:
        """Codes were rounded after the extract left its sources, which are not to blame."""
        gained = self.lead.replacing or (self.lead.trait.text,)
        return all(re.fullmatch(SCIENTIFIC, code) for code in gained)

    @property
    def sources(self) -> list[str]:
        return self.source.named(np.array(self.codes, int)) if self.source else []


@dataclass(frozen=True, eq=False)
class Checked:
    grid: Grid
    faults: tuple[Fault, ...]  # the worst first
    examined: tuple[str, ...]  # columns
    traits: int
    unlisted: int = 0  # further faults, beyond the most that are listed

    @property
    def records(self) -> Dataset:
        return self.grid.records

    @property
    def fingerprint(self) -> str:
        return self.records.fingerprint

    def days(self, fault: Fault) -> tuple[int, int] | None:
        """Its first and last. A lasting fault has those of all the records."""
        starts = self.grid.periods.starts
        if not len(self.grid.periods):
            return None
        first, end = fault.run or (0, len(self.grid.periods))
        return int(starts[first]), int(starts[end]) - 1

    @cached_property
    def fault_of(self) -> np.ndarray:
        """By record, the place of its worst fault from 1, or 0."""
        places = np.zeros(len(self.records), np.uint16)
        for place, fault in reversed(list(enumerate(self.faults, 1))):
            places[fault.rows] = place
        return places
