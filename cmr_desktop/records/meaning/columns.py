"""From a file's cells to typed columns with roles, and an account of what was done to each."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.wording import counted, listed
from cmr_desktop.core.workers import map_columns
from cmr_desktop.records.choices import Choices, CodeSystem, DecimalMark
from cmr_desktop.records.clinical_codes import guess_system
from cmr_desktop.records.coding import (
    BLANK,
    among,
    flags,
    keep_labels,
    matching,
    relabel,
    some_labels,
    with_values,
)
from cmr_desktop.records.dataset import Column, ColumnType, Dataset, Role
from cmr_desktop.records.meaning import headings, identifiers
from cmr_desktop.records.meaning.column_types import SAMPLE_LABELS, Candidate
from cmr_desktop.records.meaning.numbers import shown_decimal_mark
from cmr_desktop.records.meaning.roles import suggest_roles
from cmr_desktop.records.reading.sources import Source

_TEXT_ROLES = (
    Role.SEX,
    Role.PRACTICE,
    Role.SYSTEM,
    Role.CODE,
    Role.TERM,
    Role.EPISODE,
    Role.PATIENT,
)
_HAS_PARTS = r"(?s).*([ @]|[-_/]\d{10}\b|\b\d{10}[-_/]).*"
_SAME_SEX = {"female": "f", "woman": "f", "male": "m", "man": "m"}


@dataclass(frozen=True, eq=False)
class Understood:
    """A column with what the user should know about how it was read."""

    column: Column
    format: str = "Text"
    identifier: str | None = None  # the kind of direct identifier that it seems to hold
    code_system: CodeSystem = CodeSystem.OTHER
    ambiguous: bool = False
    missing_written: tuple[str, ...] = ()
    strays: int = 0
    stray_examples: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # each ends a sentence that starts with the column's name
    warnings: tuple[str, ...] = ()  # likewise
    original: bool = True  # as opposed to derived, or made by grouping
    spread_from: str = ""  # the column whose values grouping has put side by side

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
        labels = pa.concat_arrays([BLANK, pc.binary_join_element_wise("Patient", serials, " ")])
        return replace(self.column, labels=labels, values=None, type=ColumnType.TEXT)


def understand(source: Source, choices: Choices, progress: Progress) -> tuple[Understood, ...]:
    cells, places = source.cells, range(len(source.cells.columns))
    decimal = choices.decimal or _usual_decimal_mark(cells, source.decimal)

    def examined(place: int) -> tuple[Candidate, str | None]:
        progress.report(0.6 * place / len(cells.columns), "Working out the columns")
        column = cells.columns[place]
        found = Candidate(column, choices.column(column.name), choices.dates, decimal)
        return found, identifiers.identifier_kind(found.heading, found.sample, found.text.labels)

    kinds = dict(map_columns(examined, places, len(cells)))
    candidates = list(kinds)
    for candidate in _unlabelled_births(candidates):
        kinds[candidate] = identifiers.BIRTHS
    settled = {candidate: Role.IDENTIFIER for candidate, kind in kinds.items() if kind}
    settled |= {c: c.choice.role for c in candidates if c.choice.role}
    roles = suggest_roles(candidates, settled)

    def understood(place: int) -> Understood:
        progress.report(0.6 + 0.4 * place / len(candidates), "Checking the values")
        candidate, role, kind = candidates[place], roles[place], kinds[candidates[place]]
        if _is_spare_local_number(candidate, role):
            role, kind = Role.IDENTIFIER, kind or identifiers.LOCAL_NUMBERS
        found = _settle(candidate, role, kind)
        if found.strays and len(source.uploads) > 1 and role not in (Role.IGNORED, Role.IDENTIFIER):
            _check_uploads_agree(candidate, found.column.type, source)
        return found

    return tuple(map_columns(understood, places, len(cells)))


def _is_spare_local_number(candidate: Candidate, role: Role) -> bool:
    """One that is the patient ID stays, or thresholds and folds could not be by patient."""
    is_wanted = role is Role.PATIENT or candidate.choice.role not in (None, Role.IDENTIFIER)
    text = candidate.text
    return not is_wanted and identifiers.are_local_numbers(text.name, text.labels)


def _check_uploads_agree(candidate: Candidate, column_type: ColumnType, source: Source) -> None:
    """One convention for stacked files that have two would misread one of them in silence."""
    shown: dict[str, str] = {}
    for number, upload in enumerate(source.uploads):
        part = candidate.text.take(source.cells.uploads == number)
        if proven := candidate.read(column_type, keep_labels(part, part.counts > 0)).proven:
            shown.setdefault(proven, upload.name)
    if len(shown) > 1:
        ways = listed(f"{way} in {name}" for way, name in shown.items())
        raise InputError(f"‘{candidate.text.name}’ is {ways}. Export the files in the same way.")


def _usual_decimal_mark(cells: Dataset, implied: DecimalMark | None) -> DecimalMark | None:
    """None where the columns and the file's format disagree, or neither gives a lead."""
    shown = {shown_decimal_mark(some_labels(column.labels)) for column in cells.columns} - {None}
    if shown == {"comma"}:
        return None if implied == "point" else "comma"
    return implied or ("point" if shown == {"point"} else None)


def _unlabelled_births(candidates: list[Candidate]) -> list[Candidate]:
    """Date columns that lie a lifetime's spread of years before the file's latest dates."""
    dated = [c for c in candidates if c.type is ColumnType.DATE and c.text.distinct >= 10]
    if len(dated) < 2 and not any(not c.heading.says("date") for c in dated):
        return []
    quartiles = {}
    for column in dated:
        days = column.read(ColumnType.DATE, column.sampled).values
        if not np.isnan(days).all():
            quartiles[column] = np.nanquantile(days, [0.25, 0.5, 0.75]) / 365.25
    latest = max((middle for _, middle, _ in quartiles.values()), default=0)
    said = r"event|diagnos\w+|onset|regist\w+|admission|start|first|visit|death"
    return [
        column
        for column, (low, middle, high) in quartiles.items()
        if not column.heading.says(said)
        and high - low > 8
        and (latest - middle > 20 or (high - low > 15 and low < 10))
    ]


def _settle(candidate: Candidate, role: Role, identifier: str | None) -> Understood:
    is_text = role in _TEXT_ROLES or (identifier and identifier != identifiers.BIRTHS)
    column_type = candidate.choice.type or (ColumnType.TEXT if is_text else candidate.type)
    if role is Role.DATE and not candidate.choice.type:
        column_type = ColumnType.DATE
    text = candidate.text.with_role(role)
    understood = Understood(text, identifier=identifier, missing_written=candidate.missing_written)
    if candidate.was_wrapped:
        understood = replace(
            understood, notes=("has marks that protect it from Excel, which are left off",)
        )
    if column_type is ColumnType.TEXT:
        return _settle_text(candidate, understood)
    reading = candidate.read(column_type, role=role)
    if column_type is ColumnType.NUMBER and not identifier:
        reading.values[identifiers.stray_health_numbers(text.labels)] = np.nan
    stray = np.isnan(reading.values)
    stray[0] = False
    examples = []
    if stray.any() and not identifier:
        commonest = np.flatnonzero(stray)[np.argsort(-text.counts[stray], kind="stable")[:5]]
        examples = identifiers.scrub(text.labels.take(commonest))[0].to_pylist()
    column = with_values(text, reading.values, column_type)
    # The list of missing values also applies as understood, so -9 takes in -9.0.
    if (absent := among(column.labels, candidate.choice.missing))[1:].any():
        assert column.values is not None
        column = with_values(column, np.where(absent, np.nan, column.values), column_type)
    return replace(
        understood,
        column=column,
        format=reading.format or "No dates",
        ambiguous=reading.ambiguous,
        strays=int(text.counts[stray].sum()),
        stray_examples=tuple(example[:40] for example in examples),
        notes=understood.notes + reading.notes,
        warnings=reading.warnings,
    )


def _settle_text(candidate: Candidate, understood: Understood) -> Understood:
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
    if role in (Role.SEX, Role.EPISODE, Role.SYSTEM) or _is_yes_or_no(candidate):
        column, merged = _one_spelling(column)
        if merged:
            notes.append(f"spells a value in more than one way, so {merged}")

    # Single words and numbers were judged as a whole column. This looks inside longer text.
    if column.distinct < 100_000 or candidate.share(_HAS_PARTS) > 0:
        is_practice = role is Role.PRACTICE or candidate.heading.says(headings.PRACTICE)
        scrubbed, changed = identifiers.scrub(column.labels, keep_doctors=is_practice)
        if changed.any() and (role is Role.CODE or candidate.share(r"\d+") > 0.5):
            changed &= ~flags(pc.ascii_is_decimal(column.labels))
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
            rows = counted(int(column.counts[changed].sum()), "row")
            column = relabel(column, pc.if_else(changed, scrubbed, column.labels))
            notes.append(f"has an identifier in {rows}, which is replaced by {identifiers.REMOVED}")

    system = candidate.choice.code_system
    if role is Role.CODE and not system:
        system = guess_system(candidate.heading.words, candidate.sample)
    words = "Codes, exactly as written" if role is Role.CODE else "Text"
    return replace(
        understood,
        column=column,
        format=words,
        code_system=system or CodeSystem.OTHER,
        notes=tuple(notes),
    )


def comparable(identifying: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_upper(identifying), r"\.0$|[ -]", "")


def _were_stored_as_floats(candidate: Candidate, role: Role) -> bool:
    """Practice 119.0 is practice 119, but 250.0 is an ICD-9 code."""
    pattern = r"\d{6,}\.0" if role is Role.CODE else r"\d+\.0"
    if not candidate.rows or candidate.share(pattern) < 1:
        return False
    return bool(matching(candidate.text.labels[1:], pattern).all())


def _is_yes_or_no(candidate: Candidate) -> bool:
    answers = r"(?i)y|n|yes|no|true|false"
    return 0 < candidate.text.distinct <= 12 and candidate.share(answers) == 1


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
