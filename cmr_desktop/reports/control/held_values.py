"""Which of a column's values are free text, as opposed to codes, their terms and categories."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from cmr_desktop.records.coding import matching, share_of_labels, some_labels
from cmr_desktop.records.counting import Crosstab
from cmr_desktop.records.dataset import BLANK_VALUE, MISSING, Column, ColumnType, Role
from cmr_desktop.records.meaning import headings
from cmr_desktop.records.meaning.headings import Heading
from cmr_desktop.records.meaning.identifiers import are_bodies
from cmr_desktop.records.vocabulary import has_name, is_usual_heading, words_of
from cmr_desktop.reports.control.known_words import (
    has_number_or_date,
    is_clinical_term,
    is_only_namesakes,
    names_somebody,
    unknown_words,
)

_NOTES = r"\w*notes?|\w*text|\w*comments?|remarks?|narrative|summary|letter|memo|details?|info\w*"
# Their values are proper names, but not of patients.
_BODIES_AND_KINDS = (
    rf"({headings.PLACE}|{headings.SITE}|ethnic\w*|race|language|religion|nationality|"
    r"special[ti]+y|department|system|supplier|vendor)( (name|code|id|group|category|desc\w*))*$"
)
_ANSWERS = (BLANK_VALUE, "", "yes", "none", "nil", "n/a", "unknown", "day case")
_CODE = re.compile(
    r"(?!.*[^\W\d_]{4})\S*[\d*]\S*|(?=.*\d)\w{5}|"  # few letters together, and a digit
    r"(?=.{5}$)\w{1,3}\.+|Xa\w{3}|[XY](?=.*[A-Z])(?=.*[a-z])\w{4}"  # Read codes that have none
)
_MOST_CATEGORIES, _LONGEST_CATEGORY = 50, 8  # values, and words in one
_LONGEST_CODE, _SHARE_CODED = 5, 0.6


def _is_code(text: str) -> bool:
    longer_words = (word for word in words_of(text) if len(word) > 3)
    return bool(_CODE.fullmatch(text)) and not any(map(has_name, longer_words))


class Values:
    """A column's values. With no `column`, as when it is no longer open, only its name is known."""

    def __init__(self, name: str, column: Column | None = None, beside: Sequence[Column] = ()):
        self.column, self._name, self._beside = column, name, beside
        self._says, self._places = Heading.of(name).says, dict[str, int]()

    def is_held(self, text: str) -> bool:
        column = self.column
        if text.lower() in _ANSWERS or (column and column.type is not ColumnType.TEXT):
            return False
        if column and text in column.meanings.values():
            return False
        if column and column.role is Role.IDENTIFIER:
            return True
        if self.is_notes:
            return not is_clinical_term(text)
        if _is_code(text) or self._is_own_kind(text):
            return False
        if not self._says(_NOTES) and self._is_term(text) and not names_somebody(text):
            return False
        if unknown_words(text) or has_number_or_date(text):
            return True
        return is_only_namesakes(text) and not self._is_category

    def records_with(self, text: str) -> int:
        place = self._place(text)
        return int(self.column.counts[place]) if self.column and place >= 0 else 0

    @cached_property
    def has_words(self) -> bool:
        column = self.column
        if not column or column.type is not ColumnType.TEXT or column.role is Role.PATIENT:
            return False
        return bool(matching(some_labels(column.labels), r"(?s)(.*[^\pL\d])?\pL{3}.*").any())

    def _is_own_kind(self, text: str) -> bool:
        """A code in a column of codes, or a place or practice in a column that says it has them."""
        if self.column is None:
            return False
        stem = text.rstrip("%*.")  # a list may have the start of a code, such as Eu%
        is_word = len(stem) > 3 and (stem.istitle() or stem.islower())
        if len(stem) <= _LONGEST_CODE and " " not in stem and not is_word:
            is_code = self.column.role is Role.CODE or (text.isupper() and self._has_codes)
            if is_code and not has_name(text):
                return True
        return self._has_bodies_or_kinds and len(words_of(text)) <= _LONGEST_CATEGORY

    @cached_property
    def _has_codes(self) -> bool:
        assert self.column
        return share_of_labels(self.column.labels, r"[A-Z\d]*\d[A-Z\d]*") >= 0.5

    @cached_property
    def _has_bodies_or_kinds(self) -> bool:
        assert self.column
        return (
            (self.column.role is Role.PRACTICE and self._says(headings.PRACTICE))
            or (self._says(_BODIES_AND_KINDS) and is_usual_heading(self._name))
            or (self.has_words and are_bodies(some_labels(self.column.labels)))
        )

    def _is_term(self, text: str) -> bool:
        if self.column is None:
            return self._says(headings.TERM)
        return self.column.role is Role.TERM and bool(self._coded[self._place(text)])

    def _place(self, text: str) -> int:
        """Among the labels, or else -1."""
        if text not in self._places:
            self._places[text] = pc.index(self.column.labels, text).as_py() if self.column else -1
        return self._places[text]

    @cached_property
    def _coded(self) -> np.ndarray:
        """Whether each label is the usual term of a code. One more is for a text that is none."""
        assert self.column
        term, found = self.column, np.zeros(len(self.column.labels) + 1, bool)
        codes = [each for each in self._beside if each.role is Role.CODE]
        codes.sort(key=lambda code: (term.name != f"{code.name} title", not code.is_main))
        for code in codes:
            usual, counts = Crosstab.of(code.codes, len(code.labels), term.codes).commonest()
            usual, counts = usual[MISSING + 1 :], counts[MISSING + 1 :]
            if counts[usual != MISSING].sum() >= _SHARE_CODED * term.counts[MISSING + 1 :].sum():
                found[usual] = True
                break
        return found

    @cached_property
    def is_notes(self) -> bool:
        column = self.column
        if column and column.role in (Role.CODE, Role.TERM, Role.PRACTICE):
            is_coded = column.role is not Role.TERM or self._coded.any()
            return not is_coded and self._says(_NOTES)
        if self._says(_NOTES) or not column:
            return self._says(_NOTES)
        # Sentences, of which most are written only once.
        is_varied = np.count_nonzero(column.counts == 1) > max(
            _MOST_CATEGORIES, column.distinct / 2
        )
        return bool(is_varied and share_of_labels(column.labels, r"(?s)(.*\pL.* ){3}.*") >= 0.5)

    @cached_property
    def _is_category(self) -> bool:
        """Whether its other values show what White or Down means."""
        if self.column is None or len(self.column.labels) > _MOST_CATEGORIES:
            return False
        texts = self.column.labels[MISSING + 1 :].to_pylist()
        clear = sum(not (unknown_words(text) or is_only_namesakes(text)) for text in texts)
        return clear * 2 > len(texts)
