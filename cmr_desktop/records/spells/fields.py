"""Which columns hold the facts that spells are made from, and what their codes mean."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pyarrow.compute as pc

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.resources import resource
from cmr_desktop.records.choices import SpellFact, Spells
from cmr_desktop.records.coding import relabel, row_values
from cmr_desktop.records.dataset import Column, ColumnType, Role, plain_code
from cmr_desktop.records.meaning.headings import PATIENT, Heading, letters_of
from cmr_desktop.records.meaning.values import Understood
from cmr_desktop.records.shaping.frame import Frame

FACTS: Mapping[SpellFact, str] = {
    "spell": "Spell ID",
    "provider": "Provider",
    "admitted": "Admission date",
    "discharged": "Discharge date",
    "method": "Admission method",
    "outcome": "Discharge method",
    "order": "Episode order",
    "start": "Episode start",
    "end": "Episode end",
    "time": "Admission time",
    "origin": "Admission source",
    "destination": "Discharge destination",
}
DATES = ("admitted", "discharged", "start", "end")
OWN = " (in the file)"  # ends the name of a column that gives way to one that spells add
_MEANINGS = {"method": ("emergency", "other_method"), "outcome": ("died", "discharged", "staying")}
_MOST_MEANINGS = 1000  # a column with more holds no methods or destinations


@dataclass(frozen=True, eq=False)
class Fields:
    """Of episodes, or of the spells made from them. A fact that no column holds is blank."""

    frame: Frame
    names: Mapping[str, str]  # by fact, and "patient"

    @classmethod
    def of(cls, frame: Frame, rule: Spells) -> "Fields":
        return cls(frame, find_columns(frame, rule))

    def of_spells(self, spells: Frame) -> "Fields":
        """With no admission date, a spell starts when its first episode does."""
        start = {"admitted": self.names["start"]} if "start" in self.names else {}
        return Fields(spells, {**start, **self.names})

    def __getitem__(self, fact: str) -> Column:
        if fact in self.names:
            return self.frame[self.names[fact]].column
        return Column.blank("", len(self.frame))

    def take(self, rows: np.ndarray) -> "Fields":
        return Fields(self.frame.take(rows), self.names)

    def named(self, *facts: str) -> tuple[str, ...]:
        return tuple(self.names[fact] for fact in facts if fact in self.names)

    def days(self, fact: str) -> np.ndarray:
        column = self[fact]
        return np.full(len(self.frame), np.nan) if column.values is None else row_values(column)

    def says(self, fact: str, meaning: str) -> np.ndarray:
        return means(self[fact], meaning).take(self[fact].codes)

    @property
    def trusts(self) -> Column:
        """A site's code starts with its trust's, and a spell may move between sites."""
        column = self["provider"]
        return relabel(column, pc.replace_substring_regex(column.labels, r"^(R\w\w)\w\w$", r"\1"))


def find_columns(frame: Frame, rule: Spells) -> dict[str, str]:
    """Those that the user named, and the rest by their headings."""
    found: dict[str, str] = {}
    for fact, caption in FACTS.items():
        if name := rule.columns.get(fact):
            chosen = frame[name + OWN if name + OWN in frame.names else name]
            if chosen.column.distinct and not _fits(chosen, fact):
                wanted = "dates" if fact in DATES else "the NHS’s codes, their words, or yes and no"
                raise InputError(f"As the {caption.lower()}, ‘{name}’ must hold {wanted}.")
            found[fact] = chosen.name
        elif name is None:
            usual = _known()["headings"][fact]
            if fact == "time" and "admitted" in found:
                usual = [*usual, f"{found['admitted']} time"]
            alike = (frame[name] for name in _headed_like(frame.names, usual))
            if best := next((each for each in alike if _fits(each, fact)), None):
                found[fact] = best.name
    patients = [each.name for each in frame.columns if each.column.role is Role.PATIENT]
    # Keeping the ID out of an analysis does not unlink the spells.
    ignored = (c for c in frame.columns if c.column.role is Role.IGNORED and not c.is_withheld)
    patients += [each.name for each in ignored if Heading.of(each.name).says(PATIENT)]
    patients = [name for name in patients if name != found.get("spell")]
    return {**found, "patient": patients[0]} if patients else found


def means(column: Column, meaning: str) -> np.ndarray:
    """Which labels have one of the meanings in `resources/spells.toml`."""
    if len(column.labels) > _MOST_MEANINGS:
        return np.zeros(len(column.labels), bool)
    pattern = re.compile(_known()["values"][meaning], re.IGNORECASE)
    return np.array([bool(pattern.match(plain_code(t))) for t in column.written().to_pylist()])


def at_discharge(frame: Frame, names: Mapping[str, str]) -> set[str]:
    """The columns that a spell takes from its last episode."""
    found = {name for name in frame.names if Heading.of(name).says(_known()["last"]["words"])}
    facts = ("discharged", "outcome", "destination", "end", "order")
    return found | {names[fact] for fact in facts if fact in names}


def _fits(each: Understood, fact: str) -> bool:
    """Local codes for a method would otherwise pass for a hospital with no emergencies."""
    column = each.column
    if fact in DATES:
        return column.type is ColumnType.DATE and column.distinct > 0 and not each.is_withheld
    if fact in _MEANINGS:
        return any(means(column, meaning).any() for meaning in _MEANINGS[fact])
    return column.distinct > 0 and not (fact == "time" and column.type is ColumnType.DATE)


def _headed_like(names: Sequence[str], usual: Sequence[str]) -> Iterator[str]:
    """The likeliest first."""
    for form in (letters_of, _words):
        places = {form(heading): at for at, heading in reversed(list(enumerate(usual)))}
        yield from sorted((n for n in names if form(n) in places), key=lambda n: places[form(n)])


@lru_cache(2**14)
def _words(heading: str) -> str:
    words = Heading.of(heading).words
    for spellings, word in _known()["same_words"].items():
        words = re.sub(rf"\b({spellings})\b", word, words)
    return " ".join(sorted(words.split()))


@cache
def _known() -> dict[str, Any]:
    return tomllib.loads(resource("spells.toml").read_text("utf-8"))
