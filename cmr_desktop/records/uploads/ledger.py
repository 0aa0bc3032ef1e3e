"""What each upload sent, and the records that have been retired, so that it can be withdrawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.statements import Statement
from cmr_desktop.records.choices import DateFilter
from cmr_desktop.records.coding import encode, narrow
from cmr_desktop.records.dataset import Column, Dataset, Role
from cmr_desktop.records.reading.limits import MAX_ROWS
from cmr_desktop.records.reading.sources import Upload

_FAR_LONGER = 10  # times
Overlap = Literal["add", "replace"]
# Why stored records were kept: the upload may be cut short, or older, or have damaged values.
Qualm = Literal["lacking", "older", "damaged"]


@dataclass(frozen=True)
class Account:
    """What an upload did to the table, which grew by `added` less `retired`."""

    added: int = 0
    late: int = 0  # of those added, the ones for days that were stored already
    repeated: int = 0
    corrected: int = 0
    retired: int = 0
    in_doubt: int = 0  # stored records that were kept, though missing from a period sent again
    filled_in: dict[str, int] = field(default_factory=dict)  # of the corrections, by column
    changed: dict[str, int] = field(default_factory=dict)  # likewise
    damaged: dict[str, int] = field(default_factory=dict)  # values that were not taken, likewise
    outdated: int = 0  # stored records that were left alone, since the upload is an older extract
    retired_patients: int | None = None  # who may have no other record, so are counted here


@dataclass(frozen=True, eq=False)
class Members:
    """A set of serial numbers, at a bit each. Every version of a record has one, as it arrives."""

    first: int
    bits: np.ndarray

    @classmethod
    def of(cls, serials: np.ndarray) -> "Members":
        first = int(serials.min()) if len(serials) else 0
        is_member = np.zeros(int(serials.max(initial=first)) - first + 1, bool)
        is_member[serials - first] = True
        return cls(first, np.packbits(is_member))

    def serials(self) -> np.ndarray:
        return np.flatnonzero(np.unpackbits(self.bits)) + self.first


@dataclass(frozen=True, eq=False)
class Delivery:
    """One upload, which may be several files."""

    name: str
    files: tuple[Upload, ...]
    members: Members
    account: Account
    period: tuple[int, int] | None = None  # its first and last busy days
    stored_until: int | None = None  # the table's last busy day before it came
    notes: tuple[Statement | str, ...] = ()  # its warnings, and how it differed from the first
    lacking: tuple[str, ...] = ()  # columns that it has no values to compare by
    overlap: Overlap | None = None  # what the user said of its stored days, if asked
    ended: tuple[DateFilter, ...] = ()  # the filters whose end date it removed
    overruled: tuple[Qualm, ...] = ()  # by the user


@dataclass(frozen=True, eq=False)
class Ledger:
    """The table's rows are the other serial numbers, in order."""

    deliveries: tuple[Delivery, ...]
    retired: Dataset  # their cells
    retired_serials: np.ndarray
    record_id: str | None = None  # a column that names the same record in every upload
    is_of_format_1: bool = False  # whose uploads replaced all that they overlapped

    def current_serials(self, rows: int) -> np.ndarray:
        is_current = np.ones(rows + len(self.retired_serials), bool)
        is_current[self.retired_serials] = False
        return np.flatnonzero(is_current)


def stack(parts: Sequence[Dataset]) -> Dataset:
    """Of cells, with the first's columns. One that another part lacks is blank there."""
    if sum(map(len, parts)) > MAX_ROWS:
        raise InputError(
            f"Together the uploads have more than {MAX_ROWS:,} records, which is the limit. "
            "Withdraw some of the oldest."
        )
    columns = (
        stack_column([p[name] if name in p.names else Column.blank(name, len(p)) for p in parts])
        for name in parts[0].names
    )
    files = np.concatenate([part.uploads for part in parts])
    rows = np.concatenate([part.source_rows for part in parts])
    return Dataset(tuple(columns), rows, narrow(files, int(files.max(initial=0)) + 1))


def compact(cells: Dataset) -> Dataset:
    """Without the labels that no row has, which would otherwise be saved too."""

    def compacted(column: Column) -> Column:
        is_used = column.counts > 0
        is_used[0] = True
        if is_used.all():
            return column
        codes = narrow(np.cumsum(is_used) - 1, int(is_used.sum())).take(column.codes)
        smaller = replace(column, codes=codes, labels=column.labels.filter(is_used))
        return smaller.counted(column.counts[is_used])

    return replace(cells, columns=tuple(map(compacted, cells.columns)))


def stack_column(parts: Sequence[Column]) -> Column:
    ends = np.cumsum([len(part.labels) for part in parts])
    if parts[0].role is Role.IDENTIFIER:  # only its codes are kept, and they are each file's own
        new_codes, labels = (
            narrow(np.arange(ends[-1]), ends[-1]),
            pa.concat_arrays([part.labels for part in parts]),
        )
        new_codes[ends[:-1]] = 0
        is_kept = new_codes == np.arange(ends[-1])
        new_codes, labels = (
            narrow(np.cumsum(is_kept) - 1, ends[-1])[new_codes],
            labels.filter(is_kept),
        )
    elif len(parts) == 2 and len(parts[0].codes) > _FAR_LONGER * len(parts[1].codes):
        return _extended(*parts)
    else:
        new_codes, labels = encode(*(part.labels for part in parts))
    recodings = np.split(new_codes, ends[:-1])
    codes = np.concatenate([new.take(p.codes) for new, p in zip(recodings, parts, strict=True)])
    counts = np.bincount(new_codes, np.concatenate([part.counts for part in parts]), len(labels))
    return replace(parts[0], codes=codes, labels=labels).counted(counts.astype(np.int64))


def _extended(stored: Column, more: Column) -> Column:
    """The stored codes stand, and only the few new labels are hashed."""
    place = pc.index_in(stored.labels, more.labels).fill_null(-1).to_numpy()
    known, new_codes = np.flatnonzero(place >= 0), np.full(len(more.labels), -1)
    new_codes[place[known]] = known
    is_new = new_codes < 0
    new_codes[is_new] = len(stored.labels) + np.arange(is_new.sum())
    labels = pa.concat_arrays([stored.labels, more.labels.filter(is_new)])
    codes = np.concatenate([stored.codes, narrow(new_codes, len(labels)).take(more.codes)])
    counts = np.pad(stored.counts, (0, is_new.sum()))
    counts[new_codes] += more.counts
    return replace(stored, codes=narrow(codes, len(labels)), labels=labels).counted(counts)
