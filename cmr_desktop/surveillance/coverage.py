"""Which of the registered patients the records can speak for, once they have been filtered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cmr_desktop.core.counts import ratio
from cmr_desktop.records.choices import CodeFilter, Filter, RangeFilter, ValuesFilter
from cmr_desktop.records.dataset import MISSING, Column, Dataset, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.shaping.filters import kept_by
from cmr_desktop.surveillance.age_spans import END, spans_by_label
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.list_sizes import OTHER_SEX, SEXES, ListSizes, sex_of
from cmr_desktop.surveillance.mergers import joined

_OF_THE_EVENT = Role.DATE, Role.CODE, Role.TERM, Role.EPISODE, Role.COUNT
_STRAYS = 0.02  # of a practice's records, which may lack or differ in its region or system
_MOSTLY_KNOWN = 0.9
_HEAP, _FEWEST_HEAPED = 0.5, 8  # of a practice's week at age 0, as a share and as records
_ENOUGH_RECORDS = 500  # to tell that an extract is of one sex
_EDGE, _FEWEST_AT_EDGE = 5, 20  # years of age, and their records, beside a limit on age
_ODD_AGES = 0.0025  # of the records, which may lie beyond each limit
_MANY_PEOPLE = 0.04  # of the lists. Fewer beyond a limit are no reason to leave anyone out.
_HIGHEST_LIMIT = 75  # records that stop at a greater age have merely run out
_LOWEST_CAP = 60  # from which one age may stand for all that are older


@dataclass(frozen=True, eq=False)
class Coverage:
    """Places are the labels of the column that the list sizes are by."""

    observed: np.ndarray  # places by weeks: the share of each that counts
    aged: np.ndarray  # likewise, the share of its records that have a believable age
    sexed: np.ndarray
    years: np.ndarray  # whether each year of age is among the records
    sexes: np.ndarray
    served: np.ndarray | None = None  # places by practices, unless they are the same
    unmatched: str = ""  # a filter's column, if the list sizes cannot be filtered to match

    def without(self, ages: np.ndarray, sexes: np.ndarray) -> "Coverage":
        """Each is practices by weeks: whether they are wrong."""
        if self.served is not None:
            ages, sexes = self.served @ ages > 0, self.served @ sexes > 0
        return replace(self, aged=self.aged * ~ages, sexed=self.sexed * ~sexes)


def coverage_of(extract: Extract, cases: Cases, sizes: ListSizes | None) -> Coverage | None:
    """Judged from the records as they were before any filter."""
    everything = extract.frame.dataset()
    if not sizes or (sizes.column and sizes.column not in everything.names):
        return None
    place = everything.or_blank(Role.PRACTICE if sizes.column is None else sizes.column)
    age, sex = map(everything.or_blank, (Role.AGE, Role.SEX))
    grid, spans = _Grid(everything, place, cases), spans_by_label(age)
    sex_of_label = np.array([sex_of(text) for text in sex.labels.to_pylist()])
    observed, served = cases.exposure, None
    if sizes.column is not None:
        # An area's people cannot be shared among its practices, so all of those must have reported.
        served = _served(everything, place)
        within = [
            it for it in cases.mergers if not np.diff(served[:, it.codes(cases.practice)]).any()
        ]
        observed = joined(observed, within, cases.practice, cases.calendar.weeks)
        observed = (served @ (observed < 1) == 0) * served.max(axis=1, keepdims=True)
    years, sexes, unmatched = _years_seen(age, spans, sizes), _sexes_seen(sex, sex_of_label), ""
    sexes |= not sizes.has_sexes
    for rule in extract.choices.filters:
        name = rule.codes.columns[0] if isinstance(rule, CodeFilter) else rule.column
        role, kept = everything[name].role, kept_by(rule, extract.frame)
        if role in _OF_THE_EVENT or (name != age.name and kept.all()):
            continue
        is_personal = role in (Role.AGE, Role.SEX)
        if not is_personal and (places := grid.kept(kept, role is Role.SYSTEM)) is not None:
            observed = observed * places
        elif (labels := _kept_labels(kept, sex)) is not None and role is not Role.AGE:
            sexes &= np.isin(np.arange(len(SEXES)), sex_of_label[labels])
        elif (labels := _kept_labels(kept, age)) is not None and (
            own := _kept_years(labels, age, spans, rule)
        ) is not None:
            years &= own
        elif is_personal or _kept_labels(kept, everything.or_blank(Role.CODE)) is None:
            unmatched = name
    aged = grid.known((spans[:, 1] > 0).take(age.codes))
    aged[grid.heaped((spans == (0, 1)).all(axis=1).take(age.codes))] = 0
    sexed = grid.known((sex_of_label != OTHER_SEX).take(sex.codes))
    return Coverage(observed, aged, sexed, years, sexes, served, unmatched)


class _Grid:
    """Counts of records by place and week."""

    def __init__(self, records: Dataset, place: Column, cases: Cases) -> None:
        dates = records.or_blank(Role.DATE)
        self._shape = len(place.labels), len(cases.calendar.weeks) + 1
        self._cells = place.codes.astype(np.int64) * self._shape[1]
        self._cells += cases.calendar.places(dates).take(dates.codes)
        self._all = self._count(slice(None))

    def known(self, is_known: np.ndarray) -> np.ndarray:
        """A few blanks are overlooked, so that a rate is as it would be worked out by hand."""
        found = self._all - self._count(~is_known)
        usual = np.nan_to_num(ratio(found.sum(axis=1), self._all.sum(axis=1)), nan=1)
        shares = np.where(self._all > 0, ratio(found, self._all), usual[:, None])
        # In tenths, or a report's list size would give the numbers of records away.
        tenths = shares.round(1).clip(0.1) * (shares > 0)
        return np.where(shares < _MOSTLY_KNOWN, tenths, 1).astype(np.float32)

    def heaped(self, is_infant: np.ndarray) -> np.ndarray:
        """Where ages that were lost have been written as 0."""
        infants = self._count(is_infant)
        shares = infants / self._all.clip(1)
        usual = np.median(shares[self._all > 0]) if self._all.any() else 0
        return (infants >= _FEWEST_HEAPED) & (shares > max(_HEAP, 3 * usual))

    def kept(self, is_kept: np.ndarray, may_change: bool) -> np.ndarray | None:
        """None unless it keeps or drops whole places or, if it `may_change`, their weeks."""
        found = self._count(is_kept)
        shares = (found.sum(axis=1) / self._all.sum(axis=1).clip(1))[:, None]
        if may_change:
            shares = np.where(self._all > 0, ratio(found, self._all), shares.round())
        is_whole = np.broadcast_to(shares >= 1 - _STRAYS, found.shape)
        return is_whole if found[~is_whole].sum() <= _STRAYS * found.sum() else None

    def _count(self, rows: np.ndarray | slice) -> np.ndarray:
        counts = np.bincount(self._cells[rows], minlength=self._shape[0] * self._shape[1])
        return counts.reshape(self._shape)[:, :-1]


def _served(records: Dataset, area: Column) -> np.ndarray:
    practice = records.or_blank(Role.PRACTICE)
    served = np.zeros((len(area.labels), len(practice.labels)))
    served[area.codes, practice.codes] = 1
    served[:, MISSING] *= not practice.distinct
    return served


def _kept_labels(kept: np.ndarray, column: Column) -> np.ndarray | None:
    """None unless this column alone decides which records are kept."""
    counts = np.bincount(column.codes[kept], minlength=len(column.labels))
    is_decided = (counts == 0) | (counts == column.counts)
    return counts > 0 if column.name and is_decided.all() else None


def _kept_years(
    labels: np.ndarray, age: Column, spans: np.ndarray, rule: Filter
) -> np.ndarray | None:
    """None if it divides a year of age. Years that no record has go as the rule says."""
    kept, dropped = (_years_in(spans[(age.counts > 0) & each]) for each in (labels, ~labels))
    if (kept & dropped).any():
        return None
    years, is_seen = np.arange(END), kept | dropped
    others = kept[np.maximum.accumulate(np.where(is_seen, years, is_seen.argmax()))]
    if isinstance(rule, RangeFilter) and rule.column == age.name:
        high = np.inf if rule.high is None else rule.high
        others = (years >= (rule.low or 0)) & (
            years <= high if rule.high_included else years < high
        )
    elif isinstance(rule, ValuesFilter) and rule.column == age.name and age.values is not None:
        others = np.isin(years.astype(str), rule.values) == rule.keep
    return np.where(is_seen, kept, others)


def _years_in(spans: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    years = np.zeros(END, bool)
    for low, high in np.unique(spans, axis=0):
        years[low:high] = True
    return years


def _years_seen(age: Column, spans: np.ndarray, sizes: ListSizes) -> np.ndarray:
    """An extract of children alone says nothing of the adults on their practices' lists."""
    records, years = np.zeros(END), np.ones(END, bool)
    for (low, high), count in zip(spans.tolist(), age.counts.tolist(), strict=True):
        records[low:high] += count / max(high - low, 1)
    band = np.searchsorted(sizes.edges, np.arange(END), "right") - 1
    people, beyond = np.nansum(sizes.people, axis=(0, 1, 2)), []
    # Ages that were lost are often written as 0.
    if youngest := _limit(records[1:]):
        beyond.append(band < band[1 + youngest])
    if (oldest := END - 1 - _limit(records[::-1])) <= _HIGHEST_LIMIT:
        is_cap = records[oldest] >= 3 * records[max(oldest - _EDGE, 0) : oldest].sum() / _EDGE
        if oldest < _LOWEST_CAP or not is_cap:
            beyond.append(band > band[oldest])
    for each in beyond:
        if people[np.unique(band[each])].sum() >= _MANY_PEOPLE * people.sum():
            years[each] = False
    return years


def _limit(records: np.ndarray) -> int:
    """The place where they start all at once, or 0 if they rise by degrees, as a disease does."""
    for odd in (_ODD_AGES, 0):
        first = int(np.argmax(records.cumsum() > odd * records.sum()))
        inside, outside = records[first:][:_EDGE].sum(), records[:first][-_EDGE:].sum()
        if inside >= _FEWEST_AT_EDGE and outside <= _STRAYS * inside:
            return first
    return 0


def _sexes_seen(sex: Column, sex_of_label: np.ndarray) -> np.ndarray:
    """Likewise for an extract of one sex."""
    records = np.bincount(sex_of_label, sex.counts, len(SEXES))
    is_of_one = records[:OTHER_SEX].max() == records.sum() >= _ENOUGH_RECORDS
    return records > 0 if is_of_one else np.ones(len(SEXES), bool)
