"""Finding, among an upload's records, the copies and the corrected versions of stored ones."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from statistics import NormalDist

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.core.progress import Progress
from cmr_desktop.core.threads import thread_team
from cmr_desktop.records.coding import spread
from cmr_desktop.records.dataset import Column, Dataset, Role
from cmr_desktop.records.hashing import hashes

UNPAIRED = -1
_TOGETHER = ((Role.CODE, Role.TERM), (Role.PRACTICE, Role.SYSTEM))
_FIRST_TRIED = (Role.EPISODE, Role.CODE, Role.PRACTICE)
_SAMPLE_ROWS, _SHUFFLED_ROWS, _MOST_SHUFFLES = 50_000, 20_000, 10
_SELDOM, _SELDOM_ALL = 0.05, 3  # a chance, and the misses to expect if none is to be so unlikely
_TOO_FEW_TO_SHUFFLE = 10
STEADY = 0.8  # the share of copies that agree in an ignored column, if it is to be compared


@dataclass(frozen=True, eq=False)
class Keyed:
    """Records, each with a 64-bit key that is the sum of a hash for each of its values.

    Taking one column's hash away gives a key to the rest, whatever the number of columns.
    """

    records: Dataset

    @cached_property
    def _of_labels(self) -> dict[str, np.ndarray]:
        return {column.name: _label_hashes(column) for column in self.records.columns}

    @cached_property
    def keys(self) -> np.ndarray:
        return self.part(self.records.names, slice(None))

    def part(self, names: Sequence[str], rows: np.ndarray | slice) -> np.ndarray:
        total = np.zeros(len(self.records.source_rows[rows]), np.uint64)
        for name in names:
            total += self._of_labels[name].take(self.records[name].codes[rows])
        return total

    def shuffles(self, rows: np.ndarray, apart_from: Sequence[str] = ()) -> Iterator[np.ndarray]:
        """What to add to these rows' keys to make others like them, which match only by chance.

        There are several where the rows are few, since one would then say little.
        """
        own, rng = self.part(self._to_shuffle(rows, apart_from), rows), np.random.default_rng(0)
        for _ in range(np.clip(_SHUFFLED_ROWS // max(len(rows), 1), 1, _MOST_SHUFFLES)):
            yield rng.permutation(own) - own

    def _to_shuffle(self, rows: np.ndarray, apart_from: Sequence[str]) -> tuple[str, ...]:
        """The dates or else the codes, if they vary, so that a person's details stay whole."""
        records, sample = self.records, rows[spread(len(rows), _SAMPLE_ROWS // 10)]
        groups = [names for names in _groups(records) if set(names).isdisjoint(apart_from)]
        whole = sorted(groups, key=len, reverse=True)  # a code goes with its term
        for role in (Role.DATE, Role.CODE):
            column = records.with_role(role)
            if column and column.name not in apart_from and _is_varied(column.codes[sample]):
                return next(names for names in whole if column.name in names)
        return max(whole, key=lambda names: max(len(records[n].labels) for n in names), default=())

    @cached_property
    def twin_rate(self) -> float:
        """The chance that a new record agrees in everything with one of these."""
        rows = np.arange(len(self.records))
        if len(rows) > _SAMPLE_ROWS:  # whole practices, since twins share one
            sources = self.records.with_role(Role.PRACTICE) or self.records.with_role(Role.CODE)
            step = len(rows) // _SAMPLE_ROWS + 1
            chosen = np.flatnonzero(sources.codes % step == 1) if sources else rows
            rows = chosen if len(chosen) >= _SAMPLE_ROWS / 10 else rows
        keys = self.keys[rows]
        return float(np.mean([_share_with_twins(keys + each) for each in self.shuffles(rows)]))

    @property
    def repeat_rate(self) -> float:
        """The share of these that do agree in everything with another."""
        return _share_with_twins(self.keys)

    def chance_duplicates(self) -> float:
        """How many of these would repeat an earlier one, were each a separate event."""
        others = (np.sort(self.keys + each) for each in self.shuffles(np.arange(len(self.keys))))
        return float(np.mean([np.count_nonzero(keys[1:] == keys[:-1]) for keys in others]))


def is_beyond_chance(found: int, expected: float, unlikely: float) -> bool:
    """Whether a Poisson count would so seldom be as high, by Wilson and Hilferty's formula."""
    if not found:
        return False
    deviate = 3 * np.sqrt(found) * (np.cbrt(expected / found) - 1 + 1 / (9 * found))
    return not expected or NormalDist().cdf(deviate) < unlikely


def keyed_alike(stored: Dataset, sent: Dataset) -> tuple[Keyed, Keyed]:
    """Without any ignored column that is new in every upload, as a row number is."""
    ignored = [column.name for column in sent.columns if column.role is Role.IGNORED]

    def without(names: Collection[str]) -> tuple[Keyed, Keyed]:
        old, new = (
            Keyed(replace(each, columns=tuple(c for c in each.columns if c.name not in names)))
            for each in (stored, sent)
        )
        with thread_team(2) as run_each:
            list(run_each(attrgetter("keys"), (old, new)))
        return old, new

    old, new = without(ignored)
    if not ignored:
        return old, new
    new_rows = spread(len(sent), _SAMPLE_ROWS // 10)
    old_rows = np.flatnonzero(is_among(old.keys, new.keys[new_rows]))
    new_rows = new_rows[is_among(new.keys[new_rows], old.keys[old_rows])]

    def is_steady(name: str) -> bool:
        was, now = (
            keyed.keys[rows] + hashes(column.labels.take(column.codes[rows]))
            for keyed, column, rows in ((old, stored[name], old_rows), (new, sent[name], new_rows))
        )
        return bool(is_among(now, was).mean() >= STEADY)

    unsteady = [name for name in ignored if not (len(new_rows) and is_steady(name))]
    return (old, new) if unsteady == ignored else without(unsteady)


def _is_varied(codes: np.ndarray) -> bool:
    return bool(2 * np.bincount(codes).max(initial=0) < len(codes))


def _share_with_twins(keys: np.ndarray) -> float:
    keys = np.sort(keys)
    is_repeat = keys[1:] == keys[:-1]
    return float((np.r_[is_repeat, False] | np.r_[False, is_repeat]).mean()) if len(keys) else 0.0


def pair(stored: np.ndarray, sent: np.ndarray) -> np.ndarray:
    """For each sent key, the place of a stored one that is equal and is its alone."""
    places = np.arange(len(stored))
    if len(sent) * 8 < len(stored):
        places = np.flatnonzero(is_among(stored, sent))
        stored = stored[places]
    partners = np.full(len(sent), UNPAIRED)
    if not len(stored) or not len(sent):
        return partners
    with thread_team(2) as run_each:
        (old, old_order), (new, new_order) = run_each(_in_order, (stored, sent))
    steps = np.arange(len(sent))
    copy = steps - np.maximum.accumulate(np.where(np.r_[True, new[1:] != new[:-1]], steps, 0))
    at = np.searchsorted(old, new) + copy
    is_found = (at < len(old)) & (old.take(at, mode="clip") == new)
    partners[new_order[is_found]] = places[old_order[at[is_found]]]
    return partners


def _in_order(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted, with their places. Sorting those in the keys' low bits beats `argsort`."""
    low = np.uint64(2 ** len(keys).bit_length() - 1)
    packed = keys & ~low | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    order = (packed & low).view(np.int64)
    nearly = keys.take(order)
    if (nearly[1:] < nearly[:-1]).any():  # a few differ only in their low bits
        mended = np.argsort(nearly, stable=True)
        return nearly.take(mended), order.take(mended)
    return nearly, order


def is_among(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    return pc.is_in(keys, pa.array(others)).to_numpy(zero_copy_only=False)


def near_copies(
    stored: Keyed, sent: Keyed, old_rows: np.ndarray, new_rows: np.ndarray, progress: Progress
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each column in which alone some of these rows differ, with those stored and sent rows.

    A column is passed over if, without it, records that have nothing to do with each other would
    match nearly as often.
    """
    for names in _correctable(sent.records):
        if not len(old_rows) or not len(new_rows):
            return
        progress.check()
        old = stored.keys[old_rows] - stored.part(names, old_rows)
        new = sent.keys[new_rows] - sent.part(names, new_rows)
        partners = pair(old, new)
        if not (found := int(np.count_nonzero(partners != UNPAIRED))):
            continue
        others = (pair(old, new + each) for each in sent.shuffles(new_rows, names))
        by_chance = float(np.mean([np.count_nonzero(each != UNPAIRED) for each in others]))
        most = min(len(old), len(new))
        are_many = found > 3 * by_chance and is_beyond_chance(found, by_chance, _SELDOM)
        missed_by_chance = most - by_chance
        are_nearly_all = most == 1 or 5 * (most - found) < missed_by_chance
        # Among many new records, each of a few stored ones has some near match.
        is_telling = missed_by_chance >= _SELDOM_ALL or len(new) <= _TOO_FEW_TO_SHUFFLE
        if are_many or (are_nearly_all and is_telling):
            is_paired = partners != UNPAIRED
            yield names[0], old_rows[partners[is_paired]], new_rows[is_paired]
            old_rows, new_rows = np.delete(old_rows, partners[is_paired]), new_rows[~is_paired]


def _groups(records: Dataset) -> list[tuple[str, ...]]:
    """Each column alone, and then those that change together."""
    groups: list[tuple[str, ...]] = [(name,) for name in records.names]
    for role, other in _TOGETHER:
        if first := records.with_role(role):
            groups += [(first.name, each.name) for each in records.columns if each.role is other]
    # A practice that changes its supplier sends its records again in the new one's codes.
    recoded = map(records.with_role, (Role.CODE, Role.TERM, Role.SYSTEM))
    if records.with_role(Role.CODE) and records.with_role(Role.SYSTEM):
        groups.append(tuple(each.name for each in recoded if each))
    return groups


def _correctable(records: Dataset) -> list[tuple[str, ...]]:
    """The columns that might be put right at once. A record of another date is another record."""
    groups = [names for names in _groups(records) if records[names[0]].role is not Role.DATE]

    def turn(names: tuple[str, ...]) -> int:
        role = records[names[0]].role
        return _FIRST_TRIED.index(role) if role in _FIRST_TRIED else len(_FIRST_TRIED)

    return sorted(groups, key=turn)


def _label_hashes(column: Column) -> np.ndarray:
    """Different for each column, or two that swapped their values would give the same sum."""
    salt = np.uint64(zlib.crc32(column.name.encode()))
    if len(column.labels) > len(column.codes):  # some weeks of a table that has years of patients
        used, plain = np.union1d(column.codes, [0]), np.zeros(len(column.labels), np.uint64)
        plain[used] = hashes(column.labels.take(used))
    else:
        plain = hashes(column.labels)
    mixed = (plain ^ salt) * np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(31)
    mixed *= np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(29))
