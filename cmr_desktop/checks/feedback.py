"""What each practice is told: its own faults, and its records beside its peers'.

A page names no other practice. The peers' figures are worked out from protected counts.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cmr_desktop.checks import exhibits
from cmr_desktop.checks.evidence import Share, evidence, percentage, shares
from cmr_desktop.checks.findings import Telling, advice, is_judged
from cmr_desktop.checks.phrases import source_noun, titled
from cmr_desktop.checks.result import Checked
from cmr_desktop.checks.review import Entry, Handling, Review
from cmr_desktop.checks.traits import Sign
from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import Counted
from cmr_desktop.core.drafts import Count, Draft, Plot, Words
from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.wording import counted, listed
from cmr_desktop.records.census import census_of
from cmr_desktop.records.dataset import MISSING, Column, Role
from cmr_desktop.records.definitions import busy_months

NO_SOURCES = (
    "Feedback needs a column of practices, hospitals or other sources. Give one the Practice role."
)
_KEY_ROLES = Role.PATIENT, Role.DATE, Role.CODE, Role.EPISODE, Role.AGE, Role.SEX
_MOST_COLUMNS, _LONGEST_NAME, _RECENT = 5, 50, 4
# With fewer, a median or a range would be one other practice's own figure.
_FEWEST_PEERS, _FEWEST_FOR_WIDE_RANGE = 5, 20
_HIDDEN = "hidden"
_WITHHELD = "A fault concerns too few patients to be described here. The sender can tell you more."


@dataclass(frozen=True, eq=False)
class Page:
    name: str  # as it may be released
    answer: str
    own_faults: int
    faults: Sequence[tuple[str, str]]  # whose each is, and its words
    chart: Callable[[], Plot[Draft]] | None  # of the first, to be counted only if there is room
    comparison: Draft


@dataclass(frozen=True, eq=False)
class Pages:
    noun: str
    pages: Sequence[Page]
    too_small: int  # sources with too few patients to have one
    examined: str


@dataclass(frozen=True, eq=False)
class _Told:
    entry: Entry
    whose: str
    words: str
    own: Telling | None = None


def pages(audience: Audience, review: Review, progress: Progress) -> Pages:
    checked, column = review.checked, review.checked.grid.units.column
    if column is None:
        raise InputError(NO_SOURCES)
    noun, is_named = (
        source_noun(column),
        audience.allows(census_of(audience, checked.records).values(column)),
    )
    is_named[MISSING] = False
    labels = dict(
        zip(column.named(np.flatnonzero(is_named)), np.flatnonzero(is_named), strict=True)
    )
    in_order = sorted(labels, key=lambda label: (len(label) * label.isdecimal(), label))
    units = np.array([labels[label] for label in in_order], int)
    told: dict[int, list[_Told]] = {unit: [] for unit in range(len(column.labels))}
    for entry in (each for each in review.entries if not each.fault.is_spreadsheets):
        progress.check()
        for unit, each in _tellings(audience, entry, noun):
            told[unit].append(each)
    comparisons = _comparisons(audience, checked, units, in_order, noun)
    names, judged = audience.values(column.name, in_order), is_judged(checked)
    made = [
        _page(titled(noun, name), noun, told[unit], comparison, judged[unit])
        for name, unit, comparison in zip(names, units.tolist(), comparisons, strict=True)
    ]
    return Pages(noun, made, column.distinct - len(units), _examined(audience, checked, noun))


def _tellings(audience: Audience, entry: Entry, noun: str) -> Iterator[tuple[int, _Told]]:
    """For each unit that the fault touches. That of a wider group is told of the whole group."""
    checked, fault = entry.checked, entry.fault
    is_own = fault.source is checked.grid.units.column
    seen = evidence(audience, checked, fault, is_apart=is_own, is_anonymous=True)
    to_do = f"What to do: {advice(fault)}"
    if entry.handling is Handling.ACCEPTED:
        to_do = "The sender has looked into this and accepted it, so you need do nothing."
    if is_own:
        has_peers = checked.grid.volume[fault.peer_units].any(axis=1).sum() >= _FEWEST_PEERS
        for at, unit in enumerate(fault.codes):
            telling = Telling(seen, f"Your {_own(noun)}", "its", at, has_peers)
            if seen[0].is_told[at]:
                yield (
                    unit,
                    _Told(entry, f"At your {_own(noun)}", f"{telling.said()}\n{to_do}", telling),
                )
            else:
                yield unit, _Told(entry, f"At your {_own(noun)}", _WITHHELD)
    elif seen[0].is_told[0]:
        whose, who = f"Across all {noun}s", f"The {noun}s as a whole"
        if group := fault.source:
            kind = source_noun(group).replace("source", f"‘{audience.name(group.name)}’")
            whose = "Across your system" if group.role is Role.SYSTEM else "Across your group"
            others = f" or {counted(len(fault.codes) - 1, 'other')}" * (len(fault.codes) > 1)
            who = f"{noun.capitalize()}s with your {kind}{others}, taken together,"
            if group.role is Role.SYSTEM and entry.handling is not Handling.ACCEPTED:
                to_do = "What to do: Ask your system’s supplier, since others share this."
        words = f"{Telling(seen, who, 'their').said()}\n{to_do}"
        was_sending = checked.grid.volume[fault.units, slice(*(fault.run or (None,)))].any(axis=1)
        units = fault.units if seen[0].is_volume else fault.units[was_sending]
        yield from ((unit, _Told(entry, whose, words)) for unit in units.tolist())


def _page(name: str, noun: str, told: list[_Told], comparison: Draft, has_enough: bool) -> Page:
    """Its own faults come first."""
    own = sum(each.entry.fault.source is each.entry.checked.grid.units.column for each in told)
    told = sorted(told, key=lambda e: (e.entry.handling is Handling.ACCEPTED, e.own is None))
    alone = f"that is your {_own(noun)}’s alone" if told else f"in your {_own(noun)}’s records"
    answer = f"No fault was found {alone}."
    if not has_enough:
        answer = f"Your {_own(noun)} has too few records for a fault of its own to show."
    if own:
        answer = (
            f"{counted(own, 'fault')} {'was' if own == 1 else 'were'} found at your {_own(noun)}."
        )
    if shared := len(told) - own:
        answer += f" It shares {counted(shared, 'other fault' if own else 'fault')} with others."
    chart, first = None, told[0].own if told else None
    if first and len(first.seen[0].checked.grid.periods) > 1:
        chart = partial(_chart, first, name)
    return Page(name, answer, own, [(each.whose, each.words) for each in told], chart, comparison)


def _chart(own: Telling, name: str) -> Plot[Draft]:
    plot = exhibits.by_period(own.seen[0], own.at, name, own.has_peers)
    noun = own.seen[0].checked.grid.periods.noun
    return replace(plot, title=f"{exhibits.what(own.seen[0].fault)}, {noun} by {noun}")


def _comparisons(
    audience: Audience, checked: Checked, units: np.ndarray, labels: Sequence[str], noun: str
) -> Iterator[Draft]:
    """A table for each of these units. The rest are counted as one, for a report's audit."""
    grid, census, size = checked.grid, census_of(audience, checked.records), len(units) + 1
    group_of = np.full(len(grid.units), len(units))
    group_of[units] = np.arange(len(units))
    groups, rows = group_of.take(grid.unit), [*labels, "Others"]

    def split(title: str, has: np.ndarray, is_of_id: bool = False) -> list[Share]:
        found = census.cross(groups, has, (size, 2))
        lacking = Counted.of(found.records[:, 0]) if is_of_id else found[:, 0]
        return shares(audience, f"Feedback: {title}", rows, found[:, 1], lacking)[:-1]

    volume = Draft("Feedback", [Words("Of", rows), Count("Records", census.count(groups, size))])
    counts = {"Records": audience.table(volume)["Records"].values[:-1]}
    if (periods := len(grid.periods)) >= 3 * _RECENT:
        recent = split("recent", (grid.period >= periods - _RECENT) & (grid.period < periods))
        name = f"Records in the latest {_RECENT} {grid.periods.noun}s"
        counts[name] = np.array([each.having for each in recent])
    measures = [(name, list(map(_count, own)), own, _count) for name, own in counts.items()]
    for column in _shown_columns(audience, checked):
        filled = split(column.name, column.codes != MISSING, column.role is Role.PATIENT)
        texts = [_in_a_table(str(each)) for each in filled]
        name = f"‘{audience.name(column.name)[:_LONGEST_NAME]}’ filled in"
        values = np.array([each.value for each in filled])
        is_guesswork = 2 * sum(each.is_vague for each in filled) > len(filled)
        measures.append((name, texts, values * (np.nan if is_guesswork else 1), _share))

    reach = 0.4 if len(units) >= _FEWEST_FOR_WIDE_RANGE else 0.25
    medians, ranges = [], []
    for _, _, values, spell in measures:
        known = values[~np.isnan(values)]
        ends = [np.nan] * 3
        if len(known) >= max(_FEWEST_PEERS, len(values) / 2):
            ends = np.quantile(known, [0.5, 0.5 - reach, 0.5 + reach], method="nearest").tolist()
        medians.append(spell(ends[0]))
        ranges.append(" to ".join(dict.fromkeys(map(spell, ends[1:]))))
    peers = [Words(f"Median {noun}", medians), Words(f"Middle {2 * reach:.0%} of them", ranges)]
    note = f"Of {counted(len(units), noun)}. They differ in size, and in what they have to record."
    if len(units) < _FEWEST_PEERS:
        peers, note = [], f"There are too few {noun}s to compare without singling one out."
    names = Words("Measure", [name for name, *_ in measures])
    for at in range(len(units)):
        own = Words(f"Your {_own(noun)}", [texts[at] for _, texts, *_ in measures])
        yield Draft("Volume and completeness", [names, own, *peers], note)


def _shown_columns(audience: Audience, checked: Checked) -> list[Column]:
    """Those that a fault left blank, and then those that are often blank, the key ones first."""
    records, units = checked.records, checked.grid.units.column
    seen = (each.trait for fault in checked.faults for each in fault.sightings)
    at_fault = {trait.column for trait in seen if trait.sign is Sign.MISSING}
    key = [records.with_role(role) for role in _KEY_ROLES]

    def rank(column: Column) -> tuple[bool, ...]:
        # One that is nearly always blank, such as a tenth diagnosis, is seldom meant to be filled.
        blanks = column.counts[MISSING]
        is_patchy = max(audience.smallest, 0.01 * len(records)) <= blanks <= 0.75 * len(records)
        return column.name not in at_fault, not is_patchy, column not in key

    columns = [records[name] for name in checked.examined if records[name] is not units]
    return sorted(columns, key=rank)[:_MOST_COLUMNS]


def _examined(audience: Audience, checked: Checked, noun: str) -> str:
    periods, months = checked.grid.periods, audience.once(busy_months, checked.records)
    columns = listed((f"‘{audience.name(name)[:_LONGEST_NAME]}’" for name in checked.examined), 4)
    against = f"against other {noun}s"
    if len(periods) > 2:
        against = f"{periods.noun} by {periods.noun}, against its usual pattern and other {noun}s"
    return (
        f"Your {_own(noun)}’s records{f', {months},' if months else ''} were checked {against}, "
        f"for copies, blanks, defaults and other odd values in {columns}"
        f"{', and for gaps and surges' if len(periods) > 2 else ''}. A fault is a prompt to look, "
        "and says nothing of the care given. Small ones can be missed."
    )


def _own(noun: str) -> str:
    """What a source would call itself."""
    return {"provider": "organisation", "source": "service"}.get(noun, noun)


def _count(value: float) -> str:
    return _HIDDEN if np.isnan(value) else f"{value:,.0f}"


def _share(value: float) -> str:
    return _in_a_table("" if np.isnan(value) else percentage(value))


def _in_a_table(share: str) -> str:
    return {"all": "100%", "none": "0%", "": _HIDDEN}.get(share, share)
