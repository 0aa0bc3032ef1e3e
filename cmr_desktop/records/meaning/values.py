"""One column's values, once its role is known, with an account of what was done to them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.core.statements import Amount, Statement
from cmr_desktop.core.wording import counted, listed
from cmr_desktop.records.choices import USUAL_MISSING, OutsideRule
from cmr_desktop.records.clinical_codes import is_snomed
from cmr_desktop.records.code_systems import kind_of, system_of
from cmr_desktop.records.coding import (
    BLANK,
    among,
    flags,
    has_bytes,
    matching,
    relabel,
    spell_numbers,
    with_values,
)
from cmr_desktop.records.dataset import (
    CodeKind,
    CodeSystem,
    Column,
    ColumnType,
    Role,
    plain_code,
)
from cmr_desktop.records.meaning import headings, identifiers
from cmr_desktop.records.meaning.age_units import with_special_ages
from cmr_desktop.records.meaning.column_types import SAMPLE_LABELS, Candidate
from cmr_desktop.records.meaning.times import time_column

_TEXT_ROLES = (
    Role.SEX,
    Role.PRACTICE,
    Role.SYSTEM,
    Role.CODE,
    Role.TERM,
    Role.EPISODE,
    Role.PATIENT,
)
_KEY_ROLES = (Role.PATIENT, Role.PRACTICE, Role.CODE, Role.IGNORED)
_UNUSED_ROLES = (Role.IGNORED, Role.IDENTIFIER)
_MOST_LABELLED, _SHARE_KNOWN, _SHARE_OF_SLIPS = 2000, 0.8, 0.01
_MANY_HASHES = 100
_HAS_PARTS = r"(?s).*([ @]|[-_/]\d{10}\b|\b\d{10}[-_/]).*"
_SAME_SEX = {"female": "f", "woman": "f", "male": "m", "man": "m"}


@dataclass(frozen=True, eq=False)
class Understood:
    """A column with what the user should know about how it was read."""

    column: Column
    format: str = "Text"
    identifier: str | None = None  # the kind of direct identifier that it seems to hold
    ambiguous: bool = False
    missing_written: tuple[str, ...] = ()
    strays: int = 0
    stray_examples: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # each ends a sentence that starts with the column's name
    warnings: tuple[Statement, ...] = ()  # likewise
    original: bool = True  # as opposed to derived, or made by grouping
    spread_from: str = ""  # the column whose values grouping has put side by side
    made_by: OutsideRule | None = None
    made_from: tuple[str, ...] = ()  # the columns that it is worked out from

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_withheld(self) -> bool:
        role = self.column.role
        return role is Role.IDENTIFIER or (role is Role.IGNORED and self.identifier is not None)

    def for_analysis(self) -> Column:
        """An identifier that serves as the patient ID gives way to serial numbers."""
        if not (self.identifier and self.column.role is Role.PATIENT):
            return self.column
        serials = pa.array(np.arange(1, len(self.column.labels))).cast(pa.string())
        # All of one length, or the checks would find that the IDs had grown.
        serials = pc.ascii_lpad(serials, len(str(len(serials))), "0")
        labels = pa.concat_arrays([BLANK, pc.binary_join_element_wise("Patient", serials, " ")])
        return replace(self.column, labels=labels, values=None, type=ColumnType.TEXT)


def settle(
    candidate: Candidate, role: Role, identifier: str | None, decode: bool
) -> tuple[Understood, Column | None]:
    """The column, and its times of day if it has any."""
    is_text = role in _TEXT_ROLES or (identifier and identifier != identifiers.BIRTHS)
    column_type = candidate.choice.type or (ColumnType.TEXT if is_text else candidate.type)
    if role is Role.DATE and not candidate.choice.type:
        column_type = ColumnType.DATE
    text, known = candidate.text.with_role(role), candidate.known
    if known and known.code_kind:
        text = replace(text, code_kind=known.code_kind).counted(text.counts)
    understood = Understood(text, identifier=identifier, missing_written=candidate.missing_written)
    if candidate.was_wrapped:
        understood = replace(
            understood, notes=("has marks that protect it from Excel, which are left off",)
        )
    if column_type is ColumnType.TEXT:
        return _settle_text(candidate, understood, decode), None
    reading = candidate.read(column_type, role=role)
    if column_type is ColumnType.NUMBER and not (identifier or candidate.is_plain_number):
        reading.values[identifiers.stray_health_numbers(text.labels)] = np.nan
    stray = np.isnan(reading.values)
    stray[0] = False
    examples = []
    if stray.any() and not identifier:
        commonest = np.flatnonzero(stray)[np.argsort(-text.counts[stray], kind="stable")[:5]]
        examples = identifiers.scrub(text.labels.take(commonest))[0].to_pylist()
    values, notes = reading.values, reading.notes
    if known and decode and column_type is ColumnType.NUMBER:
        add, below = known.offset
        if add and (values < below).any():
            values = np.where(values < below, values + add, values)
            notes += (f"counts from {add}, as its layout says, so {add} is added",)
    column = with_values(text, values, column_type)
    if known and decode and known.special and column_type is ColumnType.NUMBER:
        column, said = with_special_ages(column, known.special)
        notes += tuple(said)
    placeholders, warnings = candidate.placeholders, reading.warnings
    # The list of missing values also applies as understood, so -9 takes in -9.0.
    if (
        candidate.missing != USUAL_MISSING
        and (absent := among(column.labels, candidate.missing))[1:].any()
    ):
        assert column.values is not None
        for label, rows in zip(column.labels.filter(absent), column.counts[absent], strict=True):
            if known and label.as_py() in known.missing:
                placeholders = placeholders + Counter({label.as_py(): int(rows)})
        column = with_values(column, np.where(absent, np.nan, column.values), column_type)
    if placeholders:
        which = listed(sorted(placeholders), last="or")
        meaning = "which its layout uses for ‘not known’, counted as missing"
        if role is Role.DATE:  # such records are in no week
            template, records = "has {which} in {records}, " + meaning, Amount(placeholders.total())
            warnings += (Statement.of(template, which=which, records=records),)
        else:
            notes += (f"has {which}, {meaning}",)
    times = None
    if decode and reading.seconds is not None and not identifier and role not in _UNUSED_ROLES:
        times = time_column(text, reading.seconds)
    return replace(
        understood,
        column=column,
        format=reading.format or "No dates",
        ambiguous=reading.ambiguous,
        strays=int(text.counts[stray].sum()),
        stray_examples=tuple(example[:40] for example in examples),
        notes=understood.notes + notes,
        warnings=warnings,
    ), times


def _settle_text(candidate: Candidate, understood: Understood, decode: bool) -> Understood:
    column, role = understood.column, understood.column.role
    if understood.identifier or role is Role.IDENTIFIER:
        # 999 000 0115 and 9990000115 are one patient.
        if role is Role.PATIENT:
            column = relabel(column, comparable(column.labels))
        return replace(understood, column=column)
    notes = list(understood.notes)
    if not candidate.choice.type and _were_stored_as_floats(candidate, role):
        column = relabel(column, pc.replace_substring_regex(column.labels, r"\.0$", ""))
        notes.append("has ‘.0’ after every whole number, which is left off")
    if role in _KEY_ROLES or (role is Role.OTHER and candidate.heading.is_key):
        column, rows = _without_exponents(column)
        if rows:
            notes.append(f"has {counted(rows, 'ID')} as R writes 100000, as 1e+05, read in full")
    if decode and candidate.known and candidate.choice.labelled is not False:
        meanings = candidate.known.labels
        if meanings and column.distinct < _MOST_LABELLED:
            if candidate.choice.labelled or not column.distinct or _fits(column, meanings):
                column = _labelled(column, meanings)
            elif candidate.share(r"\d+") > 0.5:
                notes.append("does not hold its layout’s codes, so it is kept as written")
    if role in (Role.SEX, Role.EPISODE, Role.SYSTEM) or _is_yes_or_no(candidate):
        column, merged = _one_spelling(column)
        if merged:
            notes.append(f"spells a value in more than one way, so {merged}")

    # Single words and numbers were judged as a whole column. This looks inside longer text.
    if column.distinct < 100_000 or candidate.share(_HAS_PARTS) > 0:
        is_practice = role is Role.PRACTICE or candidate.heading.says(headings.PRACTICE)
        has_snomed = candidate.code_system is CodeSystem.SNOMED or (
            role is Role.CODE and matching(column.labels, r"\d{8,9}|\d{11,18}|\d{3,4}00\d").any()
        )
        scrubbed, changed = identifiers.scrub(column.labels, is_practice, bool(has_snomed))
        if changed.any() and _are_serial_numbers(column.labels, changed):
            changed &= ~flags(pc.ascii_is_decimal(column.labels))
        if changed.any() and (form := _form_of_hashes(candidate)):
            changed &= ~matching(column.labels, form)
        if changed.any() and role in (Role.CODE, Role.PRACTICE):
            changed &= ~matching(column.labels, identifiers.SHORT_CODE)
        if changed.any() and role is Role.PATIENT:
            # Blanking part of an ID would make several patients one.
            column = relabel(column, comparable(column.labels))
            return replace(understood, column=column, identifier=identifiers.IN_IDS)
        if changed.any() and role is Role.OTHER and not candidate.choice.role:
            withheld = column.with_role(Role.IDENTIFIER)
            return replace(understood, column=withheld, identifier=identifiers.IN_FREE_TEXT)
        if changed.any():
            rows = int(column.counts[changed].sum())
            column = relabel(column, pc.if_else(changed, scrubbed, column.labels))
            notes.append(
                f"has an identifier in {counted(rows, 'row')}, which is replaced by "
                f"{identifiers.REMOVED}"
            )

    words = "Labelled codes" if column.meanings else "Text"
    system, kind = candidate.choice.code_system, column.code_kind
    if role is Role.CODE or (role is Role.IGNORED and candidate.code_system):
        kind = kind or kind_of(candidate.heading)
        stated = candidate.known.code_system if candidate.known else None
        system = system or system_of(candidate.heading, kind, candidate.single_codes, stated)
        kind = CodeKind.PROCEDURE if system is CodeSystem.PROCEDURES else kind
        words = f"Lists of codes ({system})" if candidate.is_list else f"{system}, as written"
    if system:
        column = replace(column, code_system=system, code_kind=kind).counted(column.counts)
    return replace(understood, column=column, format=words, notes=tuple(notes))


def _are_serial_numbers(labels: pa.Array, suspect: np.ndarray) -> bool:
    """One in eleven of these passes for an NHS number, so among them that is no evidence."""
    is_long = matching(labels, r"\d{9,}")
    innocent = labels.filter(is_long & ~suspect).to_pylist()
    return sum(not is_snomed(text) for text in innocent) > int((is_long & suspect).sum())


def _form_of_hashes(candidate: Candidate) -> str | None:
    """For hashes or UUIDs of one length, a few of which hold a postcode or number by chance."""
    if len(candidate.sample) < _MANY_HASHES:
        return None
    usual = np.median(pc.binary_length(candidate.sample))
    form = rf"(?i)[\da-f-]{{{min(int(usual), 128)}}}"
    # Random digits are letters six times in sixteen, wherever in the text they are.
    is_random = all(
        0.25 < matching(candidate.sample, f"(?i){place}").mean() < 0.5
        for place in ("[a-f].*", ".*[a-f]")
    )
    return form if is_random and candidate.share(form) > 0.98 else None


def _fits(column: Column, meanings: dict[str, str]) -> bool:
    """Whether the values are the layout's own, and not an analyst's numbering of them."""
    shares: dict[str, float] = defaultdict(float)
    rows = column.counts[1:]
    for text, share in zip(column.labels[1:].to_pylist(), rows / rows.sum(), strict=True):
        shares[plain_code(text)] += share
    labels = {code: meanings.get(code, code.capitalize()) for code in shares}
    known = ("Male", "Female") if column.role is Role.SEX else set(meanings.values())
    if sum(shares[code] for code, label in labels.items() if label in known) < _SHARE_KNOWN:
        return False
    is_flag = {"0", "1"} <= shares.keys() and "2" in meanings and "2" not in shares
    is_from_zero = "0" not in meanings and shares.get("0", 0) > _SHARE_OF_SLIPS
    # Ethnic groups numbered 1 to 5 are far likelier than a file from before 2001.
    stated = [label for label in labels.values() if not label.startswith("Not ")]
    is_outdated = stated and all(label.endswith("(older code)") for label in stated)
    return not (is_flag or is_from_zero or is_outdated)


def _labelled(column: Column, meanings: dict[str, str]) -> Column:
    labels = [meanings.get(plain_code(text), text) for text in column.labels.to_pylist()]
    labelled = relabel(column, pa.array(labels, pa.string()))
    return replace(labelled, meanings=meanings).counted(labelled.counts)


def _without_exponents(column: Column) -> tuple[Column, int]:
    """R writes a round number so where that is shorter, and loses nothing. Excel writes E."""
    if not has_bytes(column.labels, rb"e\+"):
        return column, 0
    is_round = matching(column.labels, r"[1-9](\.\d{1,4})?e\+(0[5-9]|1[0-4])")
    full = spell_numbers(column.labels.filter(is_round).cast(pa.float64()).to_numpy())
    texts = pc.replace_with_mask(column.labels, pa.array(is_round), full)
    return relabel(column, texts), int(column.counts[is_round].sum())


def comparable(identifying: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_upper(identifying), r"\.0$|[ -]", "")


def _were_stored_as_floats(candidate: Candidate, role: Role) -> bool:
    """Practice 119.0 is practice 119, but 250.0 is an ICD-9 code."""
    pattern = r"\d{6,}\.0" if role is Role.CODE else r"\d+\.0"
    if not has_bytes(candidate.sample[:1], rb"\.0$") or candidate.share(pattern) < 1:
        return False
    return bool(matching(candidate.text.labels[1:], pattern).all())


def _is_yes_or_no(candidate: Candidate) -> bool:
    answers = {"y", "n", "yes", "no", "true", "false"}
    return 0 < len(candidate.sample) <= 12 and answers >= set(
        map(str.lower, candidate.sample.to_pylist())
    )


def spelling_key(text: str, role: Role) -> str:
    key = text.casefold()
    return _SAME_SEX.get(key, key) if role is Role.SEX else key


def _one_spelling(column: Column) -> tuple[Column, str]:
    """Give values that differ only in case, or are the same sex, their commonest spelling."""
    if len(column.labels) > SAMPLE_LABELS:
        return column, ""
    texts = column.labels.to_pylist()
    keys = [spelling_key(text, column.role) for text in texts]
    spellings: dict[str, str] = {}
    for place in sorted(range(len(texts)), key=lambda place: (-column.counts[place], texts[place])):
        spellings.setdefault(keys[place], texts[place])
    merged = [
        f"‘{t}’ is read as ‘{spellings[k]}’"
        for t, k in zip(texts, keys, strict=True)
        if t != spellings[k]
    ]
    return relabel(column, pa.array([spellings[key] for key in keys])), listed(merged)
