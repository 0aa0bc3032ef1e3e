"""Cases and the people at risk of them, always of the same places, weeks, ages and sexes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from math import prod

import numpy as np
import pyarrow as pa

from cmr_desktop.records.dataset import Column, Role, plain_code
from cmr_desktop.surveillance import rates
from cmr_desktop.surveillance.age_bands import uncut
from cmr_desktop.surveillance.age_spans import END, spans_by_label
from cmr_desktop.surveillance.calendar import Calendar
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.coverage import Coverage
from cmr_desktop.surveillance.list_sizes import OTHER_SEX, SEXES, ListSizes, sex_of
from cmr_desktop.surveillance.merged_lists import as_recorded

_STRAYS = 0.02  # of the records, which may give another region than their practice's
_WHOLE_WEEK = 0.95  # of its usual records, so that a quiet weekend need not be in the extract
_MOST_CELLS = 8_000_000  # in one table of conditions, groups, ages and weeks


class Split(StrEnum):
    AGE = "Age band"
    REGION = "Region"
    SEX = "Sex"
    PRACTICE = "Practice"


Splits = tuple[Split, ...]
OF_PLACES = Split.REGION, Split.PRACTICE  # a table has at most one of these


@dataclass(frozen=True, eq=False)
class Population:
    """Tables have an axis for each split, by the labels of its `column`, and then one of weeks.

    People are NaN wherever the list sizes cannot match the cases.
    """

    cases: Cases
    sizes: ListSizes
    coverage: Coverage
    _made: dict[Splits, np.ndarray] = field(default_factory=dict)
    _believed: dict[Split, Column] = field(default_factory=dict)

    @cached_property
    def place(self) -> Column:
        by = self.sizes.column
        return self.cases.records.or_blank(Role.PRACTICE if by is None else by)

    def column(self, split: Split) -> Column:
        """A record's region is its place's, even if it lacks one."""
        column = column_of(self.cases, split)
        if split not in OF_PLACES or (own := self.group_of_place(split)) is None:
            return column
        return replace(column, codes=own.astype(column.codes.dtype).take(self.place.codes))

    def believed(self, split: Split) -> Column:
        """Its column, but blank where rates by it leave a place out, so that its groups add up."""
        if split not in self._believed:
            column = self.column(split)
            is_lost = (self.observed((split,)) == 0) & (self.observed() > 0)
            if is_lost.any():
                is_lost = np.pad(is_lost, ((0, 0), (0, 1)))[self.place.codes, self.cases.week]
                column = replace(column, codes=column.codes * ~is_lost)
            self._believed[split] = column
        return self._believed[split]

    def rows(self, condition: int | None, by: Splits, needs_ages: bool = False) -> np.ndarray:
        """The records behind the cases that `people` matches."""
        rows = self.cases.rows(condition)
        counts = self.observed(by, needs_ages) > 0
        return rows[counts[self.place.codes[rows], self.cases.week[rows]]]

    def observed(self, by: Splits = (), needs_ages: bool = False) -> np.ndarray:
        """Places by weeks: the share of each place's list that counts."""
        coverage, shares = self.coverage, self.coverage.observed * self.is_listed[:, None]
        if needs_ages or Split.AGE in by or not coverage.years.all():
            shares = shares * coverage.aged
        if Split.SEX in by or not coverage.sexes[:OTHER_SEX].all():
            shares = shares * coverage.sexed
        return shares * week_shares(self.cases.calendar)

    def people(self, by: Splits) -> np.ndarray:
        if by not in self._made:
            ages = self._in_bands if Split.AGE in by else self._in_all
            self._made[by] = self._people(by, ages, False)
        return self._made[by]

    def has_rates(self, by: Splits = ()) -> bool:
        return bool((self.people(by) > 0).any())

    def people_by_age(self, by: Splits) -> np.ndarray:
        """With a last axis for the labels of `strata`."""
        return np.moveaxis(self._people((*by, Split.AGE), self._in_strata, True), -2, -1)

    def weekly_rates(self, conditions: Sequence[int], by: Splits) -> np.ndarray:
        """The rate, its two limits and the standardised rate, each by condition first."""
        columns = [self.column(split) for split in by]
        cases = self.cases.by_condition(conditions, self.rows(None, by), *columns)
        people, found = self.people(by), np.full((4, *cases.shape), np.nan)
        for at, figure in enumerate((rates.crude, rates.lower_limit, rates.upper_limit)):
            found[at] = figure(cases, people)
        if Split.AGE not in by and self.can_standardise:
            weights = rates.case_weights(self.people_by_age(by), self.standard_shares)
            rows, step = self.rows(None, by, True), max(_MOST_CELLS // weights.size, 1)
            for some in (slice(at, at + step) for at in range(0, len(conditions), step)):
                by_age = self.cases.by_condition(conditions[some], rows, *columns, self.strata)
                found[3, some] = rates.standardised(np.moveaxis(by_age, -2, -1), weights)
        return found

    @cached_property
    def is_listed(self) -> np.ndarray:
        """By place."""
        return ~np.isnan(self._in_force[0]).all(axis=(2, 3)).any(axis=0)

    @cached_property
    def strata(self) -> Column:
        """The narrowest ages that the records, the list sizes and the standard all have."""
        age = self.cases.records.or_blank(Role.AGE)
        low, high = spans_by_label(age).T
        codes = np.where(high > 0, np.searchsorted(self._strata_edges, low, "right"), 0)
        labels = pa.nulls(len(self._strata_edges) + 1)
        return replace(age, codes=codes.astype(np.uint8).take(age.codes), labels=labels)

    @cached_property
    def standard_shares(self) -> np.ndarray:
        """By stratum, among the ages that the records are of."""
        weights = rates.standard_population().by_year * self.coverage.years
        shares = np.r_[0, np.add.reduceat(weights, self._strata_edges)]
        return shares / max(shares.sum(), 1)

    @property
    def can_standardise(self) -> bool:
        return bool(self.cases.band.distinct and np.count_nonzero(self.standard_shares) > 1)

    def group_of_place(self, split: Split) -> np.ndarray | None:
        """None if a place's patients are in several groups, which its list does not tell."""
        column, places = column_of(self.cases, split), len(self.place.labels)
        if column.name == self.place.name:
            return np.arange(places)
        pairs = self.place.codes.astype(np.int64) * len(column.labels) + column.codes
        counts = np.bincount(pairs, minlength=places * len(column.labels)).reshape(places, -1)
        counts[:, 0] = 0
        counts[~self.is_listed] = 0
        is_whole = counts.max(axis=1).sum() >= (1 - _STRAYS) * counts.sum()
        return counts.argmax(axis=1) if is_whole else None

    @cached_property
    def _in_force(self) -> tuple[np.ndarray, np.ndarray]:
        """Sets of lists, each by the records' place, sex and age, and which set each week has.

        It is the latest that was counted by the week's Thursday, or else the first.
        """
        (lists, dated), weeks = self._by_day(), self.cases.calendar.weeks
        day = (np.searchsorted(self.sizes.days, 7 * weeks, "right") - 1).clip(0)
        if self.sizes.column is not None or not self.cases.mergers:
            return lists, day
        merged = np.sum([weeks >= each.week for each in self.cases.mergers], axis=0)
        pairs, of_week = np.unique(np.c_[day, merged], axis=0, return_inverse=True)
        sets = [as_recorded(lists[at], dated[at], self.cases, done) for at, done in pairs]
        return np.array(sets), of_week.ravel()

    def _by_day(self) -> tuple[np.ndarray, np.ndarray]:
        """A place that one date lacks has its last list. Also the date that each is from, or -1."""
        known = {plain_code(place): at for at, place in enumerate(self.sizes.places)}
        own = np.array([known.get(plain_code(text), -1) for text in self.place.labels.to_pylist()])
        lists = self.sizes.people[:, own].astype(float)
        lists[:, own < 0] = np.nan
        # A gap that other places do not have spoils only this place's list.
        is_gap = np.isnan(lists) & ~np.isnan(lists).all(axis=1, keepdims=True)
        is_known = ~is_gap.any(axis=(2, 3)) & ~np.isnan(lists).all(axis=(2, 3))
        days = np.arange(len(lists))[:, None]
        latest = np.maximum.accumulate(np.where(is_known, days, is_known.argmax(axis=0)))
        lists = lists[latest, np.arange(len(own))]
        lists[:, ~is_known.any(axis=0)] = np.nan
        return lists, np.where(np.nansum(lists, axis=(2, 3)) > 0, latest, -1)

    @cached_property
    def _strata_edges(self) -> np.ndarray:
        age = self.cases.records.or_blank(Role.AGE)
        edges = uncut(self.sizes.edges, *spans_by_label(age)[age.counts > 0].T)
        groups = np.searchsorted(rates.standard_population().edges, edges, "right")
        return edges[np.unique(groups, return_index=True)[1]]

    @cached_property
    def _in_all(self) -> np.ndarray:
        return self._members(np.array([[0, END]]))

    @cached_property
    def _in_bands(self) -> np.ndarray:
        return self._members(spans_by_label(self.cases.band))

    @cached_property
    def _in_strata(self) -> np.ndarray:
        edges = self._strata_edges
        return self._members(np.c_[np.r_[0, edges], np.r_[0, edges[1:], END]])

    def _members(self, spans: np.ndarray) -> np.ndarray:
        """Spans by the lists' bands: 1 for a band within it, and NaN for one that it cuts."""
        years, edges = np.arange(END), self.sizes.edges
        inside = (spans[:, :1] <= years) & (years < spans[:, 1:]) & self.coverage.years
        shares = np.add.reduceat(inside.astype(int), edges, axis=1) / np.diff(edges, append=END)
        return np.where(shares % 1 == 0, shares, np.nan)

    def _people(self, by: Splits, ages: np.ndarray, needs_ages: bool) -> np.ndarray:
        regions, sexes = self._regions(by), self._sexes(Split.SEX in by)
        lists, list_of_week = self._in_force
        lists, observed = lists[:, self.is_listed], self.observed(by, needs_ages)
        people = np.zeros((len(regions), len(sexes), len(ages), observed.shape[1]))
        for day in np.unique(list_of_week):
            weeks = np.flatnonzero(list_of_week == day)
            counts = _gathered(_gathered(lists[day], ages).swapaxes(1, 2), sexes).T
            shares = observed[self.is_listed][:, weeks]
            for region, own in enumerate(regions[:, self.is_listed]):
                people[region][..., weeks] = counts[..., own] @ shares[own]
        if self.coverage.unmatched:
            people[:] = np.nan
        order = [{Split.SEX: 1, Split.AGE: 2}.get(split, 0) for split in by]
        shape = [people.shape[axis] for axis in order]
        people = people.transpose(*order, *(axis for axis in range(4) if axis not in order))
        return people.reshape(*shape, people.size // prod(shape))

    def _regions(self, by: Splits) -> np.ndarray:
        """Whether each has each place."""
        if not (split := next((each for each in by if each in OF_PLACES), None)):
            return np.ones((1, len(self.place.labels)), bool)
        own = self.group_of_place(split)
        own = np.full(len(self.place.labels), -1) if own is None else own
        return np.arange(len(column_of(self.cases, split).labels))[:, None] == own

    def _sexes(self, is_split: bool) -> np.ndarray:
        """Likewise, with the lists' sexes."""
        wanted = np.eye(len(SEXES))[[OTHER_SEX, 0, 1]] if is_split else np.ones((1, len(SEXES)))
        wanted = wanted * self.coverage.sexes
        if is_split:
            wanted[0] = 0  # a blank sex in the records is not the lists' other sex
        if self.sizes.has_sexes:
            return wanted
        return np.where(wanted[:, :OTHER_SEX].all(axis=1, keepdims=True), 1, np.nan)


def column_of(cases: Cases, split: Split) -> Column:
    """Sexes have one spelling, and any but female and male counts as blank."""
    if split is not Split.SEX:
        return {Split.AGE: cases.band, Split.REGION: cases.region}.get(split, cases.practice)
    sex = cases.sex
    codes = np.array([(sex_of(text) + 1) % len(SEXES) for text in sex.labels.to_pylist()])
    labels = pa.array(["", *SEXES[:OTHER_SEX]])
    return replace(sex, codes=codes.astype(np.uint8).take(sex.codes), labels=labels)


def week_shares(calendar: Calendar) -> np.ndarray:
    """How much of each week the records cover, by its days' usual records."""
    if calendar.step > 1:  # a date stands for its whole week or month
        return calendar.is_covered.astype(float)
    shares = calendar.by_week(calendar.weights)
    return np.where((calendar.days_in_week == 7) | (shares >= _WHOLE_WEEK), 1, shares)


def _gathered(counts: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Sums over the last axis. An unknown count spoils only the sums that it belongs in."""
    sums = np.nan_to_num(counts) @ members.T
    return np.where(np.isnan(counts) @ (members != 0).T, np.nan, sums)
