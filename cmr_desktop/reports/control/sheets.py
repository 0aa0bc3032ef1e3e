"""A table's counts as the audit takes them: what a reader knows of each, and how they relate."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import permutations

import numpy as np

from cmr_desktop.core.drafts import Count, Draft, Label, Relation, Words
from cmr_desktop.reports.control.register import CELL, UNBOUNDED, Flag, joined, mixed, terms_of
from cmr_desktop.reports.settings import Rule

# Counts under this, and hidden ones, are matched only under one heading. Many are equal by chance.
_OFTEN_EQUAL = 8


@dataclass(frozen=True, eq=False)
class Sheet:
    cells: np.ndarray  # a column for each count; a row for each of the table's, then for each whole
    terms: np.ndarray  # their quantities are places among the cells


def wholes_of(draft: Draft, size: int) -> list[np.ndarray]:
    """The sets of rows whose total a reader is given, in this table or another, then subtotals."""
    blocks = () if draft.blocks is None else np.unique(draft.blocks)
    given = (
        [np.arange(size)] if draft.total else [np.flatnonzero(draft.blocks == b) for b in blocks]
    )
    return [*given, *(rows for count in draft.counts for rows in count.subtotals)]


def sheet_of(
    draft: Draft, rule: Rule, true: np.ndarray, shown: np.ndarray, first_names: Mapping[str, str]
) -> Sheet:
    """`true` has the counts side by side over their wholes, and `shown` has NaN where hidden."""
    counts, row = draft.counts, np.arange(len(true))[:, None]
    size = len(counts[0].counted.records)
    wholes, is_whole = wholes_of(draft, size), row >= size
    owners = [at for at, count in enumerate(counts) for _ in count.subtotals]
    given = len(true) - len(owners)
    is_known = ~np.isnan(true) & (row < given) & (~is_whole | [count.adds_up for count in counts])
    is_printed = is_known & (row < size + draft.total) & [count.is_listed for count in counts]
    exists = is_known.copy()
    exists[np.arange(given, len(true)), owners] = True
    exists &= ~np.isnan(true)
    values = np.where(exists, true, 0).round().astype(np.int64)

    labels = _row_labels(draft, size, first_names)
    # A whole of every row is the same whole when rows are added.
    names = ("" if len(rows) == size else "".join(labels[at] for at in rows) for rows in wholes)
    named = [f"|{'|'.join(texts)}#0" for texts in draft.whole_labels]
    rows = hashed([*labels, *(named or (f"whole{name}" for name in names))])[:, None]
    headings = hashed([count.same_as or count.heading for count in counts])
    rows = mixed(rows, hashed([first_names.get(c.subject, c.subject) for c in counts]))
    is_small = (values < _OFTEN_EQUAL) | np.isnan(shown)
    # The rows of a table with one count are the totals of other tables.
    is_part = ~is_whole & ~is_small & (draft.total and len(counts) == 1)
    is_total = is_whole & (not named) | is_part | draft.has_totals

    kind, _, subject = draft.title.partition(": ")
    cells = np.zeros(true.shape, CELL)
    cells["key"] = (
        mixed(hashed([f"{kind}: {first_names.get(subject, subject)}"]), rows, headings) * exists
    )
    cells["name"] = mixed(
        np.where(is_total, 0, rows),
        np.where(is_small | _has_twin(counts, values, rule), headings, 0),
        values,
    )
    cells["value"] = values
    cells["low"], cells["high"] = np.where(
        is_known, bounds(rule, values, shown), np.reshape([0, UNBOUNDED], (2, 1, 1))
    )
    cells["flags"] = Flag.KNOWN * is_known + Flag.PRINTED * is_printed + Flag.IS_PART * is_part
    cells["flags"][:, [count.is_estimate for count in counts]] += np.uint8(Flag.ESTIMATE)
    cells["flags"][is_printed & np.isnan(shown)] += np.uint8(Flag.SECRET)

    stated = (terms for each in draft.relations for terms in _stated(each, counts, values))
    terms = joined([*_sums(counts, wholes, values), *_orders(counts, values[:size]), *stated])
    lacking = terms["relation"][~exists.ravel()[terms["quantity"]]]
    return Sheet(cells, terms[~np.isin(terms["relation"], lacking)])


def sheet_of_sentences(rule: Rule, values: np.ndarray, shown: np.ndarray) -> Sheet:
    is_given = shown > 0
    flags = Flag.KNOWN | Flag.PRINTED
    return Sheet(lone_cells(rule, values[is_given], shown[is_given], flags), joined([]))


def lone_cells(rule: Rule, values: np.ndarray, shown: np.ndarray, flags: int) -> np.ndarray:
    """Counts that are in no table. Each is taken to be any total that has its value."""
    cells = np.zeros(len(values), CELL)
    cells["name"], cells["value"], cells["flags"] = mixed(0, 0, values), values, flags
    cells["low"], cells["high"] = bounds(rule, values, shown)
    return cells


def bounds(rule: Rule, values: np.ndarray, shown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the most that each count could be, for a reader who knows the rule."""
    is_hidden, is_zero = np.isnan(shown), shown == 0
    low = np.where(is_zero, 0, np.maximum(shown - rule.base // 2, rule.smallest))
    high = np.where(is_zero, 0, shown + (rule.base - 1) // 2)
    most_hidden = np.where(values < rule.smallest, rule.smallest - 1, UNBOUNDED)
    return np.where(is_hidden, not rule.hides_zero, low), np.where(is_hidden, most_hidden, high)


def rounded_to(base: int, values: np.ndarray) -> np.ndarray:
    return np.floor(values / base + 0.5) * base


def hashed(texts: Sequence[str]) -> np.ndarray:
    """Projects store these, so they must never change."""
    digests = (blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def _row_labels(draft: Draft, size: int, first_names: Mapping[str, str]) -> list[str]:
    """As little of each row's text as tells it apart, since a later column may be a note."""
    labels, is_open = [""] * size, [True] * size
    for column in (each for each in draft.columns if isinstance(each, Words | Label)):
        rows = zip(labels, map(first_names.get, column.texts, column.texts), is_open, strict=True)
        labels = [f"{label}|{text}" if grows else label for label, text, grows in rows]
        uses = Counter(labels)
        is_open = [uses[label] > 1 for label in labels]
    seen: Counter[str] = Counter()
    for at, label in enumerate(labels):
        labels[at] = f"{label}#{seen[label]}"
        seen[label] += 1
    return labels


def _has_twin(counts: list[Count], values: np.ndarray, rule: Rule) -> np.ndarray:
    """Two parts of one row are different counts, even if they are equal.

    So are a part and its whole where zero is hidden, or the other parts would be taken as known.
    """
    found, headings = np.zeros(values.shape, bool), [count.heading for count in counts]
    for whole, count in enumerate(counts):
        for one, other in permutations(map(headings.index, count.parts), 2):
            found[:, one] |= values[:, one] == values[:, other]
            found[:, one] |= rule.hides_zero & (values[:, one] == values[:, whole])
    return found


def _sums(
    counts: list[Count], wholes: list[np.ndarray], values: np.ndarray
) -> Iterator[np.ndarray]:
    places, headings = np.arange(values.size).reshape(values.shape), [c.heading for c in counts]
    lines = [
        places[:, [*map(headings.index, count.parts), at]]
        for at, count in enumerate(counts)
        if count.parts
    ]
    lines += [places[[*rows, at]].T for at, rows in enumerate(wholes, len(values) - len(wholes))]
    for line in lines:
        weights = [1] * (line.shape[1] - 1) + [-1]
        yield terms_of(line[values.ravel()[line] @ weights == 0], weights)


def _orders(counts: list[Count], values: np.ndarray) -> Iterator[np.ndarray]:
    """A column that is never above another may be known to be part of it."""
    places, flat = np.arange(values.size).reshape(values.shape), values.ravel()
    families = [{count.heading, *count.parts} for count in counts]
    pairs = [
        places[:, [less, more]]
        for less, more in permutations(range(len(counts)), 2)
        if (values[:, less] <= values[:, more]).all()
        and not any({counts[less].heading, counts[more].heading} <= each for each in families)
    ]
    for at in (at for at, count in enumerate(counts) if count.falls):
        pairs.append(np.c_[places[1:, at], places[:-1, at]])
    for pair in pairs:
        gaps = flat[pair] @ [-1, 1]
        is_close = (gaps == 0) | (gaps == 1)  # the audit moves no count by more than 1
        yield terms_of(pair[is_close], [-1, 1], gaps[is_close])


def _stated(relation: Relation, counts: list[Count], values: np.ndarray) -> Iterator[np.ndarray]:
    headings, weights = [count.heading for count in counts], np.array([*relation.weights.values()])
    places = np.array(
        [[row * len(counts) + headings.index(name) for row, name in relation.weights]]
    )
    total = int(values.ravel()[places[0]] @ weights)
    if relation.least == relation.most == total == 0:
        yield terms_of(places, weights)
        return
    for sign, slack in ((1, total - relation.least), (-1, relation.most - total)):
        if 0 <= slack < np.abs(weights).sum():
            yield terms_of(places, sign * weights, slack)
