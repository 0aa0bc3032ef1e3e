"""Screening text that somebody typed, such as a cluster's name, for all that must not leave."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.core.wording import HIDDEN
from cmr_desktop.records.census import Census
from cmr_desktop.records.coding import among, flags
from cmr_desktop.records.dataset import Column, ColumnType, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.meaning.identifiers import scrub
from cmr_desktop.reports.control.disclosure import Control
from cmr_desktop.reports.control.free_text import FreeText
from cmr_desktop.reports.control.known_words import (
    full_names,
    is_clinical_term,
    is_like_a_name,
    unknown_words,
)

_TOKEN = re.compile(r"\w+|[^\w\s]")
_CODE = re.compile(r"[\w.%*-]+")
_TEN_DIGITS = re.compile(r"\b\d{10}\b")
_MARKS = re.compile(r"\[(hidden|removed|text \d+)\]|SHA-256 \w+")
# With a digit among its letters, which are then no words, as Qz in XE0Qz is not. Tom12 is none.
_READ_CODE = re.compile(r"(?a)\b(?=\w*\d)(?!\w*[A-Z][a-z]{2})\w{5}\b")
_MANY_VALUES, _OPENING = 1000, 4
_LONGEST_VALUE = 50  # in tokens
_SHORTEST_WORD, _LONG_NUMBER = 3, 5
_PERSONAL = (Role.PATIENT, Role.IDENTIFIER)
_NAMED_NUMBERS = (Role.AGE, Role.PRACTICE, Role.CODE, *_PERSONAL)
_BEFORE_NUMBER = re.compile(r"(?i)\b(aged?|practice|patient|id|code)\W{1,3}$")
_AFTER_NUMBER = re.compile(r"(?i)\W?(years?|yrs?|y/?o)\b")
_COUNT = re.compile(
    r"(?i)(?<![\d.,])\b(\d+)(?= (?:patient|record|case|encounter|episode|people|person|child|"
    r"adult|men\b|women|man\b|woman|death|stay|visit|were\b|was\b|had\b|"
    r"of th(?:em|ese|ose)\b))|(?<=\bn=)(\d+)|(?<=\bn = )(\d+)"
)


class TextScreen:
    """A value may stand if enough people have it in any of the given sets of records."""

    def __init__(
        self,
        control: Control,
        sources: Sequence[tuple[Census, Sequence[Column]]],
        extract: Extract | None = None,
        approved: Sequence[str] = (),
    ):
        self._control, self._extract, self._sources = control, extract, sources
        tables = [columns for _, columns in sources]
        self._free = FreeText(tables, extract, approved, control.smallest)
        self._column_of: dict[str, str] = {}  # for each text that `values` has let stand
        self._names: dict[str, str] = {}
        self._openings: dict[Column, set[str] | None] = {}
        self._columns: list[tuple[Census, Column, pa.Array]] = []
        for census, columns in sources if control.rule else ():
            for column in columns:
                is_repeat = column.role in _PERSONAL and any(
                    column.labels.equals(known.labels) and known.role in _PERSONAL
                    for _, known, _ in self._columns
                )
                if not is_repeat and (
                    column.type is ColumnType.TEXT or column.role in _NAMED_NUMBERS
                ):
                    self._columns.append((census, column, pc.utf8_lower(column.labels)))

    @property
    def asked(self) -> dict[str, str]:
        """The free text that has needed approval so far, with where each piece is from."""
        return dict(self._free.asked)

    def __call__(self, texts: Sequence[str], any_number: bool = False) -> list[str]:
        """In prose, a short number is taken for a value only beside a word such as "aged"."""
        if self._control.rule is None or not any(texts):
            return list(texts)
        lists = {text: shown for text in texts if (shown := self._as_values(text)) is not None}
        prose = [text for text in texts if text not in lists]
        screened = self._without_rare(
            [self._without_file_names(text) for text in prose], any_number
        )
        shown_as = lists | dict(zip(prose, map(self._without_noted_words, screened), strict=True))
        return [shown_as[text] for text in texts]

    def name(self, column: str) -> str:
        if self._control.rule is None:
            return column
        if column not in self._names:
            known = self._extract.frame.names if self._extract else ()
            names = [name for name in dict.fromkeys([column, *known]) if name not in self._names]
            shown = [self._free.heading(name) for name in names]
            # A stand-in has nothing to screen, but a heading may quote a rare value.
            own = [name for name, text in zip(names, shown, strict=True) if name == text]
            self._names.update(zip(names, shown, strict=True))
            for name, text in zip(own, self._without_rare(own), strict=True):
                self._names[name] = name if text == name or self._is_in_wide_use(name) else text
        return self._names[column]

    def values(self, column: str, texts: Sequence[str]) -> list[str]:
        if self._control.rule is None:
            return list(texts)
        shown = {text: self._free.value(column, text) for text in dict.fromkeys(texts)}
        self._column_of |= {text: column for text in shown if shown[text] == text}
        return [shown[text] for text in texts]

    def file(self, name: str, sha256: str = "") -> str:
        if self._control.rule is None:
            return name
        shown = self._free.file(name, sha256)
        return self._without_rare([name])[0] if shown == name else shown

    def _as_values(self, text: str) -> str | None:
        """A list of one column's codes is judged there: a flag of 1 is not patient 1."""
        items = text.split(", ")
        name = self._column_of.get(items[0])
        if not all(self._column_of.get(item) == name and _CODE.fullmatch(item) for item in items):
            return None
        own = [(census, c) for census, columns in self._sources for c in columns if c.name == name]
        if not own or any(column.role in _PERSONAL for _, column in own):
            return None
        common, rare = set[str](), set[str]()
        for census, column in own:
            found = np.flatnonzero(among(column.labels, items))
            allowed = self._control.allows(census.values(column)[found])
            for label, is_common in zip(
                column.labels.take(found).to_pylist(), allowed, strict=True
            ):
                (common if is_common else rare).add(label)
        kept = ", ".join(HIDDEN if item in rare - common else item for item in items)
        are_codes = own[0][1].role is Role.CODE
        return str(scrub(pa.array([kept]), keep_codes=are_codes)[0][0])

    def _is_in_wide_use(self, name: str) -> bool:
        """A file's flag ASTHMA tells nothing of the few who have the term, if many are flagged."""
        if not (self._extract and name in self._extract.headings and is_clinical_term(name)):
            return False
        census, columns = self._sources[0]
        values = (census.values(column) for column in columns if column.name == name)
        return any(self._control.allows(each).sum() > 1 for each in values)

    def _without_file_names(self, text: str) -> str:
        for name in self._free.file_names:
            if name == text or ("." in name and name in text):
                text = text.replace(name, self._free.file(name))
        return text

    def _without_noted_words(self, text: str) -> str:
        unmarked = _READ_CODE.sub(" ", _MARKS.sub(" ", text))
        names = {word for pair in full_names(unmarked) for word in pair}
        for word in dict.fromkeys(unknown_words(unmarked)):
            if (shown := self._free.word(word, word in names or is_like_a_name(word))) != word:
                text = re.sub(rf"(?<![^\W\d_]){re.escape(word)}(?![^\W\d_])", shown, text)
        return text

    def _without_rare(self, texts: Sequence[str], any_number: bool = False) -> list[str]:
        numbers = pa.array(_TEN_DIGITS.findall(" ".join(texts)), pa.string())
        codes = {
            code
            for _, column, labels in (self._columns if len(numbers) else ())
            if column.role is Role.CODE
            for code in numbers.filter(pc.is_in(numbers, labels)).to_pylist()
        }
        texts = scrub(pa.array(texts, pa.string()), keep_codes=codes)[0].to_pylist()
        spans = [list(_spans(text)) for text in texts]
        phrases = {t[a:b].lower() for t, own in zip(texts, spans, strict=True) for a, b in own}
        common, rare = self._judge(pa.array(phrases, pa.string()))
        return [
            _COUNT.sub(self._small_count, _without(text, own, common, rare, any_number))
            for text, own in zip(texts, spans, strict=True)
        ]

    def _judge(self, phrases: pa.Array) -> tuple[set[str], set[str]]:
        """Those that are common values, and those that are rare ones."""
        common, rare = set[tuple[str, str]](), set[tuple[str, str]]()
        openings = _openings(phrases)
        for census, column, labels in self._columns:
            # Searching millions of IDs for each sentence is slow, and few start as any word does.
            if column not in self._openings:
                self._openings[column] = _openings(labels) if len(labels) > _MANY_VALUES else None
            if (known := self._openings[column]) is not None and known.isdisjoint(openings):
                continue
            if len(found := np.flatnonzero(flags(pc.is_in(labels, phrases)))):
                allowed = (
                    np.zeros(len(found), bool)
                    if column.role in _PERSONAL
                    else self._control.allows(census.values(column)[found])
                )
                for text, is_common in zip(labels.take(found).to_pylist(), allowed, strict=True):
                    # Practice 103 may be common where the age 103 is not.
                    (common if is_common else rare).add(
                        (text, column.name if text.isdecimal() else "")
                    )
        rare_texts = {text for text, _ in rare - common}
        return {text for text, _ in common} - rare_texts, rare_texts

    def _small_count(self, match: re.Match[str]) -> str:
        return HIDDEN if 0 < int(match[0][:9]) < self._control.smallest else match[0]


def _openings(texts: pa.Array) -> set[str]:
    return set(pc.utf8_slice_codeunits(texts, 0, _OPENING).unique().to_pylist())


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Every run of whole words, from left to right and the longest first."""
    unmarked = _MARKS.sub(lambda mark: " " * len(mark[0]), text)
    tokens = [token.span() for token in _TOKEN.finditer(unmarked)]
    for at, (start, _) in enumerate(tokens):
        yield from ((start, end) for _, end in reversed(tokens[at : at + _LONGEST_VALUE]))


def _without(
    text: str, spans: list[tuple[int, int]], common: set[str], rare: set[str], any_number: bool
) -> str:
    pieces, copied, judged = [], 0, 0
    for start, end in spans:
        phrase = text[start:end].lower()
        if end <= judged:
            continue
        if phrase in common:  # "acute asthma" may stand although "asthma" alone is rare
            judged = end
        elif phrase in rare and _is_telling(text, start, end, any_number):
            pieces += [text[copied:start], HIDDEN]
            copied = judged = end
    return "".join([*pieces, text[copied:]])


def _is_telling(text: str, start: int, end: int, any_number: bool) -> bool:
    if not text[start:end].isdecimal():
        return end - start >= _SHORTEST_WORD
    return bool(
        any_number
        or end - start >= _LONG_NUMBER
        or _BEFORE_NUMBER.search(text, 0, start)
        or _AFTER_NUMBER.match(text, end)
    )
