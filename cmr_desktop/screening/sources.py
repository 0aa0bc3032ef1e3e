"""Columns as sources of terms, whether each cell holds one code, a list of them or free text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from cmr_desktop.core.progress import Progress
from cmr_desktop.records.choices import CodeSystem
from cmr_desktop.records.clinical_codes import guess_system
from cmr_desktop.records.coding import relabel, spread
from cmr_desktop.records.dataset import MISSING, Column, ColumnType
from cmr_desktop.records.meaning.headings import Heading
from cmr_desktop.records.shaping.frame import Frame
from cmr_desktop.screening.encounters import age_bands
from cmr_desktop.screening.parts import family, suggest_parts
from cmr_desktop.screening.settings import CODED, Part
from cmr_desktop.screening.words import entries_in, words_in

BAND = r"\S+ to \S+"  # as a band of numbers is written
_MOST_NUMBERS = 20  # more distinct numbers than this are a measurement, and are banded


@dataclass(frozen=True, eq=False)
class Source:
    """`entries` are the codes, values or words of the column's labels, which `owners` index."""

    name: str
    origin: str  # the file's column, which a list or a long table divides between sources
    part: Part
    system: CodeSystem
    column: Column
    owners: np.ndarray
    entries: pa.Array

    @property
    def is_list(self) -> bool:
        return self.part in CODED and _is_listed(self.owners)

    def firsts(self, texts: pa.Array) -> Column:
        """A column of each cell's first entry, given a text for every entry."""
        is_first = np.diff(self.owners, prepend=-1) > 0
        places = np.full(len(self.column.labels), -1)
        places[self.owners[is_first]] = np.flatnonzero(is_first)
        return relabel(self.column, texts.take(pa.array(places, mask=places < 0)).fill_null(""))

    def is_among(self, names: Sequence[str]) -> bool:
        return self.name in names or self.origin in names

    def rows_with(self, wanted: np.ndarray) -> np.ndarray:
        """Which rows have any of the wanted entries."""
        found = np.zeros(len(self.column.labels), bool)
        found[self.owners[wanted]] = True
        return found[self.column.codes]

    def without(self, unwanted: np.ndarray) -> "Source":
        return replace(self, owners=self.owners[~unwanted], entries=self.entries.filter(~unwanted))

    def take(self, rows: np.ndarray) -> "Source":
        return replace(self, column=self.column.take(rows))

    def emptied(self) -> Column:
        """The column, missing wherever a row has no entry."""
        is_filled = self.rows_with(np.ones(len(self.owners), bool))
        return replace(self.column, codes=np.where(is_filled, self.column.codes, MISSING))


def sources_of(
    frame: Frame, chosen: Mapping[str, Part], banded: Mapping[str, bool], progress: Progress
) -> list[Source]:
    """`banded` settles, for the columns of numbers that it names, whether they are banded."""
    dataset, sources = frame.dataset(), []
    for name, part in suggest_parts(frame, chosen, progress).items():
        progress.check()
        column, system = frame[name].column, CodeSystem.OTHER
        if part is Part.AGE:
            column = age_bands(column, dataset)
        elif part is Part.OTHER and column.type is ColumnType.NUMBER:
            is_banded = banded.get(name, column.distinct > _MOST_NUMBERS)
            column = _in_doublings(column) if is_banded else column
        if part in CODED:
            owners, entries = entries_in(column.labels)
            system = frame[name].code_system
            if system is CodeSystem.OTHER or _is_listed(owners):
                sample = entries.take(spread(len(entries), 500))
                system = guess_system(Heading.of(name).words, sample)
        elif part is Part.TEXT:
            owners, entries = words_in(column.labels)
        else:
            owners, entries = np.arange(1, len(column.labels)), column.labels[1:]
        origin = frame[name].spread_from or name
        sources += _divided(Source(name, origin, part, system, column, owners, entries))
    return list(_with_one_system(sources))


def _is_listed(owners: np.ndarray) -> bool:
    return bool((np.diff(owners) == 0).any())


def _divided(source: Source) -> list[Source]:
    """Of a list of diagnoses, the first is the principal one."""
    if source.part is not Part.PRINCIPAL or not source.is_list:
        return [source]
    is_first, column = np.diff(source.owners, prepend=-1) > 0, source.firsts(source.entries)
    first = replace(
        source,
        name=f"{source.name} (first)",
        column=column,
        owners=np.arange(1, len(column.labels)),
        entries=column.labels[1:],
    )
    rest = replace(source.without(is_first), name=f"{source.name} (rest)", part=Part.SECONDARY)
    return [first, rest]


def _with_one_system(sources: list[Source]) -> Iterator[Source]:
    """The last of fifteen diagnoses may hold too few codes to tell its system by."""
    systems: dict[tuple[str, bool], CodeSystem] = {}
    for source in sorted(sources, key=lambda each: len(each.entries)):
        if source.part in CODED:
            systems[family(source.origin), source.part is Part.PROCEDURE] = source.system
    for source in sources:
        shared = systems.get((family(source.origin), source.part is Part.PROCEDURE))
        yield replace(source, system=shared) if shared and source.part in CODED else source


def _in_doublings(column: Column) -> Column:
    """Bands that owe nothing to these rows, so that any fold or later file has the same ones."""
    assert column.values is not None
    known = column.values[MISSING + 1 :]
    with np.errstate(divide="ignore"):
        powers = np.sign(known) * 2.0 ** np.floor(np.log2(np.abs(known)))
    texts = [f"{low:,.6g} to {2 * low:,.6g}" if low else "0" for low in powers.tolist()]
    return replace(relabel(column, pa.array(["", *texts])), type=ColumnType.TEXT)
