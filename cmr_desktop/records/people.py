"""Telling people apart by a withheld identifier, where there is no patient ID.

Thresholds need only know that several records are not all a few people's. So two people may be
taken for one, which hides more, and nothing here says how many patients there are.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.records.agreement import agreement
from cmr_desktop.records.coding import (
    BLANK,
    encode,
    has_bytes,
    keep_labels,
    matching,
    narrow,
    recode,
    relabel,
    share_of_labels,
)
from cmr_desktop.records.counting import combinations
from cmr_desktop.records.dataset import MISSING, Column, ColumnType, Role
from cmr_desktop.records.hashing import hashes
from cmr_desktop.records.meaning import headings, identifiers
from cmr_desktop.records.meaning.headings import Heading
from cmr_desktop.records.meaning.values import Understood, comparable

_TAGS, _SHORT_TAGS = 256, 16
_OWN = (
    identifiers.HEALTH_NUMBERS,
    identifiers.LOCAL_NUMBERS,
    "National Insurance numbers",
    identifiers.DOCUMENTS,
    None,
)
_ROUNDED = r"(?i)\d([.,]\d{1,5})?E\+\d+|\d{3}0{7}"  # by a spreadsheet, as 9.99E+09 is
_LASTING = ("names", identifiers.BIRTHS)
_SHARED = (*_LASTING, "full postcodes", "addresses", "phone numbers", "e-mail addresses")
_OF_STAFF = r"gp|doctor|consultant|clinician|nurse|staff|user|author|by|" + headings.SITE
_OF_PATIENTS = r"surname|forename|(first|last|given|family) ?name|patient"
_MOST_EACH = 200  # records, on average; a value with more is a doctor's or a building's
_MANY_EACH, _MOST_TO_A_PRACTICE = 20, 50  # or one with so many, if a practice has so few values
_DIVIDED = 0.05  # of the people with several records; fewer are namesakes, or have registered twice


def identifying(columns: Sequence[Understood]) -> tuple[Understood, ...]:
    """One column that is each person's own, or else those that people may share.

    None are needed beside a patient ID, unless it is mostly blank.
    """
    patient = _with_role(columns, Role.PATIENT)
    if patient and _filled(patient) >= 0.5:
        return ()
    found = [each for each in columns if _is_personal(each, columns)]
    if holder := next((each for each in found if is_tagged(each.column)), None):
        return (holder,)
    own = [each for each in found if each.identifier in _OWN]
    # Where every value differs, it numbers the records, unless it is known to number people.
    own = [each for each in own if each.identifier or each.column.counts[1:].max() > 1]
    filled = {each: _filled(_intact(each.column)) for each in own}
    own = [each for each in own if filled[each]]
    own.sort(key=lambda each: (-round(filled[each], 1), _OWN.index(each.identifier)))
    shared = [each for each in found if each.identifier in _SHARED and _filled(each.column) >= 0.5]
    lasting = [each for each in shared if each.identifier in _LASTING]
    if {each.identifier for each in lasting} == set(_LASTING):  # or a move would make two people
        shared = lasting
    elif len(shared) == 1 and _is_common(shared[0].column, _MOST_EACH):
        shared = []
    return tuple(own[:1] if own and (filled[own[0]] >= 0.5 or not shared) else shared)


def are_decisive(chosen: Sequence[Understood]) -> bool:
    """Many people share a date of birth or a surname, but few share two such things."""
    if len(chosen) != 1:
        return bool(chosen)
    kind, column = chosen[0].identifier, chosen[0].column
    if is_tagged(column):
        return not has_short_tags(column)
    has_full_names = kind == "names" and share_of_labels(column.labels, r".*\S,? \S.*") > 0.5
    return kind in _OWN or has_full_names


def divides_people(key: Column, others: Sequence[Understood]) -> bool:
    """Whether the identifiers among the other columns show many people to have several keys."""
    if not are_decisive(chosen := identifying(others)) or is_tagged(chosen[0].column):
        return False
    return share_divided(chosen, key) > _DIVIDED


def share_divided(chosen: Sequence[Understood], key: Column) -> float:
    """Of the people who have several records, the share who have several keys."""
    person = person_column(chosen)
    rows = np.flatnonzero((person.codes != MISSING) & (key.codes != MISSING))
    people, keys = person.codes[rows], key.codes[rows]
    one_key = np.zeros(len(person.labels), keys.dtype)
    one_key[people] = keys
    divided = np.count_nonzero(np.bincount(people[one_key[people] != keys]))
    return float(divided / max(int((np.bincount(people) > 1).sum()), 1))


def person_column(chosen: Sequence[Understood]) -> Column:
    """With a code for each person, and no values."""
    first, *others = columns = [_plain(each.column) for each in chosen]
    if not others:
        return _numbered(first, first.codes)
    is_known = np.logical_or.reduce([column.codes != MISSING for column in columns])
    return _numbered(first, np.where(is_known, combinations(columns).astype(np.int64) + 1, MISSING))


def tagged(chosen: Sequence[Understood], short: bool = False) -> Column:
    """Each person is labelled with one of a few tags, which is theirs in every upload.

    A `short` one is for a value with few possibilities, which a longer one would give back.
    Projects store the tags, so how they are worked out must never change.
    """
    person = person_column(chosen)
    example = _examples(person)
    parts = (c.labels.take(c.codes[example]) for c in (_plain(each.column) for each in chosen))
    mark, size = ("~", _SHORT_TAGS) if short else ("#", _TAGS)
    numbers = hashes(pc.binary_join_element_wise(*parts, "|")) // (2**64 // size)
    tags = pa.array([f"{mark}{number}" for number in range(size)]).take(numbers[1:])
    return replace(person, labels=pa.concat_arrays([BLANK, tags]))


def is_tagged(column: Column) -> bool:
    return has_bytes(column.labels[1:2], rb"^[#~]\d{1,3}$")


def has_short_tags(column: Column) -> bool:
    return has_bytes(column.labels[1:2], rb"^~\d{1,2}$")


def by_tags(column: Column) -> Column:
    """With a code for each tag."""
    return recode(column, *encode(column.labels))


def people_of(columns: Sequence[Understood], has_later_uploads: bool) -> np.ndarray | None:
    """A number for each record, unless a patient ID serves. One that is mostly blank does not."""
    patient, chosen = _with_role(columns, Role.PATIENT), identifying(columns)
    found = followed(chosen, columns, has_later_uploads) if chosen else None
    person = max(filter(None, (patient, found)), key=_filled, default=None)
    if person is None or (person is patient and _filled(person) >= 0.5):
        return None
    if _filled(person) >= 0.5:  # the few blanks count as one person, as for a patient ID
        return person.codes
    others = len(person.labels) + np.arange(len(person.codes), dtype=np.int32)
    return np.where(person.codes == MISSING, others, person.codes)


def followed(
    chosen: Sequence[Understood], columns: Sequence[Understood], has_later_uploads: bool
) -> Column:
    """With a code for each person. Only tags are the same from one upload to the next."""
    column = chosen[0].column
    if not (has_later_uploads and is_tagged(column)):
        return person_column(chosen)
    tags = by_tags(column)
    if not has_short_tags(column):
        return tags
    # So few tags would hide too much, and a person's sex and practice seldom change.
    example = _examples(column).take(column.codes)
    details = (_with_role(columns, role) for role in (Role.SEX, Role.PRACTICE))
    codes = combinations([tags, *(each.take(example) for each in details if each)])
    return _numbered(column, np.where(tags.codes == MISSING, MISSING, codes.astype(np.int64) + 1))


def _is_personal(each: Understood, columns: Sequence[Understood]) -> bool:
    column, heading = each.column, Heading.of(each.name)
    is_set_aside = column.role is Role.IGNORED and heading.says(headings.PATIENT)
    if not (each.is_withheld or is_set_aside) or not column.distinct:
        return False
    if each.identifier == identifiers.HEALTH_NUMBERS or is_tagged(column):
        return True
    if heading.says(_OF_STAFF):
        return False
    if each.identifier == "names" and heading.says(_OF_PATIENTS):
        return True
    return not (_is_common(column, _MOST_EACH) or _is_a_practices(column, columns))


def _is_a_practices(column: Column, columns: Sequence[Understood]) -> bool:
    """Whatever its heading: each practice has a few values, and all sorts of people have each."""
    practice = _with_role(columns, Role.PRACTICE)
    sort = _with_role(columns, Role.SEX) or _with_role(columns, Role.AGE)
    practices = max(practice.distinct, 1) if practice else 1
    return (
        _is_common(column, _MANY_EACH)
        and column.distinct <= _MOST_TO_A_PRACTICE * practices
        and sort is not None
        and sort.distinct > 1
        and agreement(column, sort) < 0.2
        and (not practice or practices == 1 or agreement(column, practice) > 0.8)
    )


def _is_common(column: Column, records_each: int) -> bool:
    return bool(column.counts[1:].sum() > records_each * column.distinct)


def _with_role(columns: Sequence[Understood], role: Role) -> Column | None:
    return next((each.column for each in columns if each.column.role is role), None)


def _examples(column: Column) -> np.ndarray:
    """A row that has each code."""
    rows = np.zeros(len(column.labels), np.int64)
    rows[column.codes] = np.arange(len(column.codes))
    return rows


def _numbered(like: Column, codes: np.ndarray) -> Column:
    size = int(codes.max(initial=0)) + 1
    return Column(like.name, ColumnType.TEXT, like.role, narrow(codes, size), pa.repeat("", size))


def _filled(column: Column) -> float:
    return float(1 - column.counts[MISSING] / max(len(column.codes), 1))


def _intact(column: Column) -> Column:
    """A number that has lost its last digits is nobody's."""
    if not (has_bytes(column.labels, rb"\+") or has_bytes(column.labels, b"0000000")):
        return column
    return keep_labels(column, ~matching(column.labels, _ROUNDED))


def _plain(column: Column) -> Column:
    """999 000 0115 and 9990000115 are one person."""
    column = _intact(column)
    is_varied = has_bytes(column.labels, rb"[ a-z.-]")
    return relabel(column, comparable(column.labels)) if is_varied else column
