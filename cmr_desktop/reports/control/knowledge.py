"""All that a reader of every release knows, once a new one is added: quantities and relations.

Whatever holds in the true counts may safely be taken as known. So cells that look like one count
are one quantity, and the change in a cell since its last release is a quantity too, known as well
as if it had been printed. A running total is then covered without anyone saying that it is one.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from cmr_desktop.reports.control.register import (
    CELL,
    EQUATION,
    RELIANCE,
    TERM,
    UNBOUNDED,
    Flag,
    Released,
    has,
    joined,
    marks,
    mixed,
    terms_of,
)
from cmr_desktop.reports.control.sheets import Sheet, lone_cells, rounded_to
from cmr_desktop.reports.settings import Rule

Withheld = Mapping[int, tuple[int, int]]  # a cell's mark, to what its absence lets a reader know
# A sum whose total is not printed anywhere is kept in case it is later, if it is this short.
_LONGEST_OPEN_SUM = 60
# In thresholds. A count that changes by more is not growing by a few cases at a time.
_LONGEST_STEP = 3


class Earlier:
    """The register as one. A cell is current until a later release has the same key."""

    def __init__(self, register: Sequence[Released], fingerprint: str) -> None:
        self.cells = np.concatenate([np.zeros(0, CELL), *(each.cells for each in register)])
        self.terms = np.concatenate([np.zeros(0, TERM), *(each.terms for each in register)])
        moves = np.concatenate([np.zeros(0, RELIANCE), *(each.reliances for each in register)])
        pairs = mixed(moves["secret"], moves["quantity"])
        moves = moves[(_last(pairs, pairs) == np.arange(len(pairs))) & (moves["step"] != 0)]
        self.reliances = moves[np.argsort(moves["secret"])]
        self._secrets = self.reliances["secret"].copy()
        release = np.repeat(np.arange(len(register)), [len(each.cells) for each in register])
        keys = self.cells["key"]
        is_current = (keys != 0) & (release == release[_last(keys, keys)])
        is_of_these = np.array([each.fingerprint == fingerprint for each in register], bool)
        self.current = self.cells[is_current]
        # Those that a new cell may be another sight of.
        is_comparable = is_current | is_of_these[release]
        self.comparable = self.cells[is_comparable]
        self.is_of_these = is_of_these[release][is_comparable]

    def witness(self, secret: int) -> dict[int, int]:
        """The step of each quantity that it last moved with."""
        secrets, wanted = self._secrets, np.uint64(secret)
        own = self.reliances[secrets.searchsorted(wanted) : secrets.searchsorted(wanted, "right")]
        return dict(zip(own["quantity"].tolist(), own["step"].tolist(), strict=True))


class Knowledge:
    """`cells` and `terms` are the new release's. The other arrays are by quantity."""

    def __init__(
        self,
        sheets: Sequence[Sheet],
        earlier: Earlier,
        withheld: Withheld,
        rule: Rule,
        serial: int,
    ) -> None:
        self._earlier, self.rule = earlier, rule
        cells, terms = _flattened(sheets)
        shown = earlier.comparable[~has(earlier.comparable, Flag.WITHHELD)]
        before = np.r_[shown, np.zeros(1, CELL)][_last(marks(shown), marks(cells))]
        # Under another rule, the same count in the same place may tell a reader more.
        self._was_out = (before["low"] >= cells["low"]) & (before["high"] <= cells["high"])
        self._was_out &= before["key"] != 0
        self._withhold(cells, withheld)
        cells["quantity"] = self._quantities(
            cells, self._are_new_sums(sheets, cells, terms), serial
        )
        known = np.concatenate([e["quantity"][has(e, Flag.KNOWN)] for e in (earlier.cells, cells)])
        terms, is_kept = self._without_long_open_sums(cells, terms, known)
        terms = self._since_last_time(cells, terms, known)
        steps, of_steps = self._steps(cells, known)
        self._was_out = np.r_[self._was_out[is_kept], np.ones(len(steps), bool)]
        self.cells, terms = np.r_[cells[is_kept], steps], _tidied(joined([terms, of_steps]))
        self.terms = terms[~np.isin(terms["relation"], earlier.terms["relation"])]

        every = np.r_[earlier.cells, self.cells]
        self.ids, self._of_every = np.unique(every["quantity"], return_inverse=True)
        self._of_old, self.of_cell = np.split(self._of_every, [len(earlier.cells)])
        self.value = np.zeros(len(self.ids), np.int64)
        self.value[self._of_every] = every["value"]
        self.low, self.high = self._bounds(every, self._of_every)
        self.is_known, self.is_tight, self.is_withheld = (
            self._any(has(every, flag)) for flag in (Flag.KNOWN, Flag.TIGHT, Flag.WITHHELD)
        )
        # A zero that another rule has shown is no secret.
        self.is_secret = self._any(has(every, Flag.SECRET)) & ~self._any(every["high"] == 0)
        self.is_new = ~self._any(np.arange(len(every)) < len(earlier.cells))
        is_unseen = np.r_[np.zeros(len(earlier.cells), bool), ~self._was_out]
        self.can_withhold = self._any(is_unseen & has(every, Flag.PRINTED))
        self.can_withhold &= ~self.is_withheld & (self.value > 0)

    def places(self, ids: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.ids, ids)

    def marks_of(self, place: int) -> list[int]:
        """Of a quantity's cells that no reader has seen yet."""
        found: list[int] = marks(self.cells[(self.of_cell == place) & ~self._was_out]).tolist()
        return found

    @cached_property
    def binding_terms(self) -> np.ndarray:
        """Of every release, less the sums whose total nobody has been given."""
        terms = np.r_[self._earlier.terms, self.terms]
        is_open = ~self.is_known[self.places(terms["quantity"])]
        return terms[~np.isin(terms["relation"], terms["relation"][is_open])]

    def secrets_at_risk(self) -> np.ndarray:
        """Those that the release tells more of, or whose witness moved something that it does."""
        old, terms = self._earlier, self.binding_terms
        low, high = self._bounds(old.cells, self._of_old)
        is_told = self.is_new | (self.low > low) | (self.high < high)
        is_told[self.of_cell[has(self.cells, Flag.SECRET) & ~self._was_out]] = True
        # An open sum starts to bind when its total is first given.
        was_known = np.isin(self.ids, old.cells["quantity"][has(old.cells, Flag.KNOWN)])
        opened = terms["relation"][~was_known[self.places(terms["quantity"])]]
        is_fresh = np.isin(terms["relation"], np.r_[opened, self.terms["relation"]])
        is_told[self.places(terms["quantity"][is_fresh])] = True
        relies = is_told[self.places(old.reliances["quantity"])]
        is_told[self.places(old.reliances["secret"][relies])] = True
        # A total that has not moved is taken to be known so, which leaves zeros that add up to 0.
        sums = terms[terms["slack"] == EQUATION]
        is_nil = ~np.isin(sums["relation"], sums["relation"][sums["weight"] < 0])
        is_told[self.places(sums["quantity"][is_nil])] = False
        return np.flatnonzero(is_told & self.is_secret)

    def to_keep(self, low: np.ndarray, high: np.ndarray, is_tight: np.ndarray) -> np.ndarray:
        """The cells that the register lacks, with each quantity's bounds as narrowed."""
        cells, at, old = self.cells.copy(), self.of_cell, self._earlier
        cells["low"], cells["high"] = low[at], high[at]
        cells["flags"][is_tight[at]] |= np.uint8(Flag.TIGHT)
        fields = "key", "quantity", "low", "high", "flags"
        whole, before = (
            mixed(*(each[name] for name in fields)) for each in (cells, old.comparable)
        )
        # A key's cells are current together, so all are kept if any has changed.
        pairs, current = (mixed(each["key"], each["quantity"]) for each in (cells, old.current))
        is_changed = ~np.isin(whole, before) | (~np.isin(pairs, current) & (cells["key"] != 0))
        is_changed |= np.isin(cells["key"], cells["key"][is_changed]) & (cells["key"] != 0)
        return cells[is_changed][np.unique(whole[is_changed], return_index=True)[1]]

    def _withhold(self, cells: np.ndarray, withheld: Withheld) -> None:
        """With any that were withheld before. They are kept apart from like counts that are out."""
        old, apart = self._earlier.comparable, mixed(cells["name"], Flag.WITHHELD)
        was_withheld, at = (
            has(old, Flag.WITHHELD),
            _last(np.fromiter(withheld, np.uint64), marks(cells)),
        )
        is_again = np.isin(marks(cells), marks(old[was_withheld])) & (cells["key"] != 0)
        names = np.r_[apart[is_again], old["name"][was_withheld & self._earlier.is_of_these]]
        is_withheld = ((at >= 0) | np.isin(apart, names)) & ~self._was_out
        limits = np.array([*withheld.values(), (0, UNBOUNDED)])[at[is_withheld]]
        cells["low"][is_withheld], cells["high"][is_withheld] = limits.T
        cells["name"][is_withheld] = apart[is_withheld]
        cells["flags"][is_withheld] |= np.uint8(Flag.WITHHELD)

    def _are_new_sums(
        self, sheets: Sequence[Sheet], cells: np.ndarray, terms: np.ndarray
    ) -> np.ndarray:
        """Subtotals over a row that their table has gained, such as the latest weeks'."""
        has_past = np.isin(cells["key"], self._earlier.current["key"])
        table = np.repeat(np.arange(len(sheets)), [sheet.cells.size for sheet in sheets])
        is_gained = ~has_past & (cells["value"] > 0) & np.isin(table, table[has_past])
        sums = terms[terms["slack"] == EQUATION]
        gaining = sums["relation"][is_gained[sums["quantity"]] & (sums["weight"] > 0)]
        wholes = sums["quantity"][np.isin(sums["relation"], gaining) & (sums["weight"] < 0)]
        return is_gained & np.isin(np.arange(len(cells)), wholes) & ~has(cells, Flag.KNOWN)

    def _quantities(self, cells: np.ndarray, is_new_sum: np.ndarray, serial: int) -> np.ndarray:
        """Cells with one name are one quantity, unless their past shows that to be chance."""
        old, names = self._earlier.comparable, cells["name"]
        before = _picked(self._earlier.current, "key", cells["key"])["quantity"]
        at = _last(mixed(old["key"], old["name"]), mixed(cells["key"], names))
        is_unchanged = (at >= 0) & (cells["key"] != 0)
        # A running total passes counts that stand still. One with no past goes with it.
        has_changed = np.isin(names, names[(before != 0) & ~is_unchanged | is_new_sum])
        has_changed &= ~is_unchanged
        # Two diseases may reach one total, each from its own.
        parts = cells[has(cells, Flag.IS_PART)]
        parts = parts[np.unique(marks(parts), return_index=True)[1]]
        shared, rows = np.unique(parts["name"], return_counts=True)
        is_shared = np.isin(names, shared[rows > 1])
        is_shared &= ~np.isin(names, names[(before == 0) & (cells["key"] != 0)])
        groups = mixed(names, has_changed, before * is_shared)

        found = _picked(old[self._earlier.is_of_these], "name", names)["quantity"]
        fellow = _last(groups[is_unchanged], groups)
        found[fellow >= 0] = old["quantity"][at[is_unchanged]][fellow[fellow >= 0]]
        found[is_unchanged] = old["quantity"][at[is_unchanged]]
        return np.where(found != 0, found, mixed(groups, serial))

    def _without_long_open_sums(
        self, cells: np.ndarray, terms: np.ndarray, known: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The terms that are left, and which cells are."""
        own, is_kept = cells[terms["quantity"]], np.isin(cells["quantity"], known)
        relation = terms["relation"].astype(np.int64)
        sizes = np.bincount(relation, own["high"] > 0)[relation]
        secrets = np.bincount(relation, has(own, Flag.SECRET))[relation]
        is_kept[terms["quantity"][(sizes <= _LONGEST_OPEN_SUM) & (secrets > 0)]] = True
        is_lost = np.isin(relation, relation[~is_kept[terms["quantity"]]])
        return terms[~is_lost & (own["high"] > 0)], is_kept

    def _since_last_time(
        self, cells: np.ndarray, terms: np.ndarray, known: np.ndarray
    ) -> np.ndarray:
        """Name the terms' quantities. From a sum that has mostly not changed, take the old one.

        A total over every week so far is then last week's total and this week's count.
        """
        own, relation = cells[terms["quantity"]], terms["relation"].astype(np.int64)
        old = _picked(self._earlier.current, "key", own["key"])
        terms["quantity"] = own["quantity"]
        is_usable = (terms["weight"] > 0) | np.isin(old["quantity"], known)
        is_taken = (terms["slack"] == EQUATION) & (np.bincount(relation, ~is_usable) == 0)[relation]
        is_taken &= (np.bincount(relation, terms["weight"] * old["value"]) == 0)[relation]
        unchanged = np.bincount(relation, own["quantity"] == old["quantity"])
        is_taken &= (2 * unchanged > np.bincount(relation))[relation] & (old["high"] > 0)
        taken = terms[is_taken]
        taken["quantity"], taken["weight"] = old["quantity"][is_taken], -taken["weight"]
        return np.r_[terms, taken]

    def _steps(self, cells: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The differences between cells with one key, such as last week's and this week's."""
        both = np.r_[self._earlier.current, cells]
        is_new = np.arange(len(both)) >= len(self._earlier.current)
        rows = np.flatnonzero((both["key"] != 0) & np.isin(both["quantity"], known))
        rows = rows[np.lexsort((both["value"][rows], both["key"][rows]))]
        less, more = both[rows[:-1]], both[rows[1:]]
        is_step = (less["key"] == more["key"]) & (less["quantity"] != more["quantity"])
        is_step &= (is_new[rows[:-1]] | is_new[rows[1:]]) & (less["high"] > 0)
        is_step &= more["value"] - less["value"] < _LONGEST_STEP * self.rule.smallest
        less, more, rule = less[is_step], more[is_step], self.rule
        values = more["value"] - less["value"]
        is_small = (values > 0) & (values < rule.smallest)
        steps = lone_cells(
            rule, values, np.where(is_small, np.nan, rounded_to(rule.base, values)), Flag.KNOWN
        )
        steps["name"], steps["quantity"] = 0, mixed(less["quantity"], more["quantity"])
        steps["flags"][is_small & ~has(more, Flag.ESTIMATE)] |= np.uint8(Flag.SECRET)
        linked = np.c_[less["quantity"], steps["quantity"], more["quantity"]]
        return steps, terms_of(linked, [1, 1, -1])

    def _bounds(self, cells: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.zeros(len(self.ids), np.int64), np.full(len(self.ids), UNBOUNDED, np.int64)
        np.maximum.at(low, places, cells["low"].astype(np.int64))
        np.minimum.at(high, places, cells["high"].astype(np.int64))
        return low, high

    def _any(self, of_cells: np.ndarray) -> np.ndarray:
        return np.bincount(self._of_every[of_cells], minlength=len(self.ids)) > 0


def _flattened(sheets: Sequence[Sheet]) -> tuple[np.ndarray, np.ndarray]:
    cells = np.concatenate([np.zeros(0, CELL), *(sheet.cells.ravel() for sheet in sheets)])
    terms = joined([sheet.terms for sheet in sheets])
    starts = np.cumsum([0, *(sheet.cells.size for sheet in sheets)])[:-1].astype(np.uint64)
    terms["quantity"] += np.repeat(starts, [len(sheet.terms) for sheet in sheets])
    return cells, terms


def _tidied(terms: np.ndarray) -> np.ndarray:
    """Each quantity once in a relation, and each relation once, under a hash of its terms."""
    pairs = mixed(terms["relation"], terms["quantity"])
    _, first, pair = np.unique(pairs, return_index=True, return_inverse=True)
    weights, terms = np.bincount(pair, terms["weight"]), terms[first]
    terms["weight"] = weights
    terms = terms[weights != 0]
    numbers, relation = np.unique(terms["relation"], return_inverse=True)
    hashes = np.zeros(len(numbers), np.uint64)
    np.add.at(hashes, relation, mixed(terms["quantity"], terms["weight"], terms["slack"]))
    terms["relation"] = hashes[relation]
    return terms[np.isin(relation, np.unique(hashes, return_index=True)[1])]


def _picked(cells: np.ndarray, field: str, wanted: np.ndarray) -> np.ndarray:
    """The last cell that has each, or one that is all zeros."""
    return np.r_[cells, np.zeros(1, CELL)][_last(cells[field], wanted)]


def _last(among: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each last occurs, or -1."""
    if not len(among):
        return np.full(len(wanted), -1)
    order = np.argsort(among, stable=True)
    at = order[np.searchsorted(among[order], wanted, "right") - 1]
    return np.where(among[at] == wanted, at, -1)
