"""What the user should know about an extract before trusting it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.core.progress import Progress
from cmr_desktop.core.statements import Amount, ColumnName, Private, Statement, Value
from cmr_desktop.core.wording import counted, listed, quoted
from cmr_desktop.records.cell_lists import single_codes
from cmr_desktop.records.choices import AgeAt, Choices
from cmr_desktop.records.clinical_codes import SCIENTIFIC, is_snomed, match_keys
from cmr_desktop.records.coding import among, free_name, has_bytes, matching
from cmr_desktop.records.dataset import CodeSystem, Column, ColumnType, Role
from cmr_desktop.records.meaning.age_units import unit_column
from cmr_desktop.records.meaning.dates import as_days
from cmr_desktop.records.meaning.headings import AGE, DATE, Heading
from cmr_desktop.records.meaning.identifiers import BIRTHS, LOCAL_NUMBERS, are_local_numbers
from cmr_desktop.records.meaning.values import Understood
from cmr_desktop.records.reading.sources import Source, Upload

OLDEST_AGE = 120
_SURVEY_CODES = ("-1", "-6", "-7", "-8", "-9", "-99", "-999")
_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE_LIKE = rf"\d\d?-{_MONTH}|{_MONTH}-\d\d|\d\d?/\d\d?/\d{{4}}|\d{{4}}-\d\d-\d\d"


class Level(IntEnum):
    WARNING = 0
    PRIVACY = 1
    NOTE = 2


@dataclass(frozen=True)
class Remedy:
    label: str
    edit: Callable[[Choices], Choices]


@dataclass(frozen=True)
class Finding:
    """Its sentence may quote cells and small counts, so it is as confidential as the records."""

    level: Level
    text: Statement | str  # a warning is a statement, so that a report can carry it
    remedy: Remedy | None = None

    @property
    def sentence(self) -> str:
        return str(self.text)


def warning(template: str, remedy: Remedy | None = None, **values: Value) -> Finding:
    return Finding(Level.WARNING, Statement(template, values), remedy)


def about_files(source: Source, choices: Choices) -> Iterator[Finding]:
    seen: dict[tuple[str, str], str] = {}
    for upload in source.uploads:
        for note in upload.notes:
            rest = note.removeprefix("It ")
            template = "{file}: {note}" if rest == note else "{file} {note}"
            yield warning(template, file=_file(upload), note=_about_reading(rest))
        if upload.skipped:
            skipped = listed(counted(rows, kind) for kind, rows in upload.skipped.items())
            read = counted(upload.rows, "record")
            yield Finding(Level.NOTE, f"{upload.name}: read {read}, and skipped {skipped}.")
        content = (upload.sha256, upload.name.partition("/")[2])
        if content in seen:
            twin = Private(seen[content], "another")
            yield warning("{file} is an exact copy of {twin}.", file=_file(upload), twin=twin)
        seen[content] = upload.name
    if source.duplicates:
        rows = counted(source.duplicates, "duplicate row")
        toggled = partial(Choices.but, drop_duplicates=not choices.drop_duplicates)
        if choices.drop_duplicates:
            yield Finding(Level.NOTE, f"Left out {rows}.", Remedy("Put back", toggled))
        else:
            sentence = (
                f"Found {rows}, the same as an earlier row in every cell. They are kept, since "
                "two events can look alike."
            )
            yield Finding(Level.NOTE, sentence, Remedy("Leave out", toggled))


def about_columns(
    columns: tuple[Understood, ...], choices: Choices, progress: Progress
) -> Iterator[Finding]:
    noted: dict[str, list[str]] = defaultdict(list)
    for understood in columns:
        progress.check()
        column = understood.column
        if understood.identifier:
            yield _about_identifier(understood, _age_from(understood, columns, choices))
        elif are_local_numbers(column.name, column.labels):
            yield _about_local_numbers(column)
        if understood.is_withheld or column.role is Role.IGNORED:
            continue
        for note in understood.notes:
            noted[note].append(column.name)
        yield from (Finding(Level.WARNING, each.about(column.name)) for each in understood.warnings)
        if understood.strays:
            yield warning(
                "{column} has {strays} that cannot be read as a {type}{examples}, counted as "
                "missing.",
                column=ColumnName(column.name),
                strays=Amount(understood.strays, "stray value"),
                type=column.type.value,
                examples=Private(f" ({quoted(understood.stray_examples, last='or')})"),
            )
        if column.role is Role.COUNT and not choices.column(column.name).role:
            yield warning(
                "{column} says how many events each row stands for. The weekly update adds them "
                "up, but other analyses take a row as one record. If each row is one event, give "
                "the column another role.",
                column=ColumnName(column.name),
            )
        if column.role is Role.CODE or (column.type is ColumnType.TEXT and _has_exponents(column)):
            yield from _about_codes(column)
        elif column.type is ColumnType.TEXT:
            yield from _reformatted(column)
        yield from _impossible(column)
    for note, names in noted.items():
        yield Finding(Level.NOTE, f"{'Each of ' if names[1:] else ''}{quoted(names)} {note}.")
    yield from _survey_codes(columns)
    for age in (each.column for each in columns if each.column.role is Role.AGE):
        unit = unit_column(age, [each.column for each in columns])
        if unit and unit.distinct > 1 and not (choices.decode and age.values is not None):
            yield warning(
                "{age} may not be in years for every record. Filter on {unit}.",
                age=ColumnName(age.name),
                unit=ColumnName(unit.name),
            )
    ignored = (c for c in columns if c.column.role is Role.IGNORED and c.original)
    if keys := [c.name for c in ignored if not choices.column(c.name).role]:
        yield Finding(Level.NOTE, f"Ignored, because it only tells the rows apart: {quoted(keys)}.")


def _file(upload: Upload) -> Private:
    return Private(upload.name, "An input file")


def _about_reading(note: str) -> Value:
    """A reader's note is in the program's own words, unless it quotes or counts something."""
    if re.search(r"[‘\d]", note):
        return Private(note, "There is a warning about how it was read, on the Data tab.")
    return note


def _age_from(birth: Understood, columns: Sequence[Understood], choices: Choices) -> Remedy | None:
    by_role = {each.column.role: each.name for each in columns}
    has_age = Role.AGE in by_role or any(isinstance(rule, AgeAt) for rule in choices.derived)
    is_usable = birth.identifier == BIRTHS and birth.column.type is ColumnType.DATE
    if has_age or not is_usable or Role.DATE not in by_role:
        return None
    name = free_name("Age at event", {each.name for each in columns})
    rule = AgeAt(name=name, birth=birth.name, at=by_role[Role.DATE])
    return Remedy("Add an age", lambda now: now.but(derived=(*now.derived, rule)))


def _about_identifier(understood: Understood, age: Remedy | None) -> Finding:
    holds = f"‘{understood.name}’ holds {understood.identifier}"
    if understood.is_withheld and age:
        sentence = (
            "so it is left out as a direct identifier. No analysis has ages until you add one."
        )
        return Finding(Level.PRIVACY, f"{holds}, {sentence}", age)
    if understood.is_withheld:
        return Finding(Level.PRIVACY, f"{holds}, so it is left out as a direct identifier.")
    if understood.column.role is Role.PATIENT:
        sentence = (
            "As the patient ID, it is replaced by serial numbers, and saving needs a passphrase."
        )
        return Finding(Level.PRIVACY, f"{holds}. {sentence}")
    return warning(
        "{column} holds {kind}, it seems, but you have chosen to include it.",
        column=ColumnName(understood.name),
        kind=str(understood.identifier),
    )


def _about_local_numbers(column: Column) -> Finding:
    use = "as the patient ID" if column.role is Role.PATIENT else "as chosen"
    sentence = (
        f"‘{column.name}’ holds {LOCAL_NUMBERS}, which identify patients to anyone who can look "
        f"them up. It is kept {use}, so a saved project holds it."
    )
    withheld = partial(Choices.with_column, name=column.name, role=Role.IDENTIFIER)
    return Finding(Level.PRIVACY, sentence, Remedy("Leave out", withheld))


def _has_exponents(column: Column) -> bool:
    if not has_bytes(column.labels, rb"\+"):
        return False
    short = column.labels.filter(pc.less(pc.binary_length(column.labels), 24))
    return bool(pc.any(pc.match_substring(short, "E+", ignore_case=True)).as_py())


def _about_codes(column: Column) -> Iterator[Finding]:
    system, name = column.code_system, ColumnName(column.name)
    owners, labels = single_codes(column)

    def codes(found: np.ndarray) -> Amount:
        return Amount(int(column.counts[owners[found]].sum()), "code")

    destroyed = codes(matching(labels, f"{SCIENTIFIC}|{_DATE_LIKE}") | _are_rounded(labels, system))
    if destroyed.count:
        yield warning(
            "A spreadsheet or another program has destroyed {codes} in {column}, by rounding or by "
            "reading as dates. The damage cannot be repaired here. Export the file again from its "
            "source, and do not save it in a spreadsheet.",
            codes=destroyed,
            column=name,
        )
    if column.role is not Role.CODE:
        return
    lost = {
        CodeSystem.READ: (r"\d{1,4}", "final dots"),
        CodeSystem.ICD: (r"\d\d?(\.\d+)?", "leading zeros"),
    }
    if system in lost and (damaged := codes(matching(labels, lost[system][0]))).count:
        yield warning(
            "A spreadsheet seems to have damaged {codes} in {column} by dropping {what}. Every "
            "code is kept as written.",
            codes=damaged,
            column=name,
            what=lost[system][1],
        )
    labels = pc.unique(labels)
    if respelt := len(labels) - pc.count_distinct(match_keys(labels, system)).as_py():
        yield Finding(
            Level.NOTE,
            f"{name} has {counted(respelt, 'code')} written in another way too. Each is kept as "
            "written, and filters, titles and joins match them all.",
        )


def _are_rounded(codes: pa.Array, system: CodeSystem) -> np.ndarray:
    """Held as a number, a code keeps about 15 digits. SNOMED's check digit shows the loss."""
    is_long = matching(codes, r"\d{16,18}")
    long = codes.filter(is_long)
    is_wrong = np.array([not is_snomed(text) for text in long.to_pylist()], bool)
    if system not in (CodeSystem.SNOMED, CodeSystem.READ):
        # One serial number in ten ends in 0 by chance.
        is_wrong &= matching(long, r"\d{15}0+").all()
    is_long[is_long] = is_wrong
    return is_long


def _reformatted(column: Column) -> Iterator[Finding]:
    for heading, pattern, what, example in (
        (AGE, _DATE_LIKE, "age band", "5-9 into 05-Sep"),
        (DATE, r"\d\d:\d\d\.\d", "date", "a date and time into 00:00.0"),
    ):
        if Heading.of(column.name).says(heading) and (
            rows := int(column.counts[matching(column.labels, pattern)].sum())
        ):
            yield warning(
                "A spreadsheet has damaged {values} in {column}, as it turns {example}. Export the "
                "file again from its source.",
                values=Amount(rows, what),
                column=ColumnName(column.name),
                example=example,
            )


def _impossible(column: Column) -> Iterator[Finding]:
    if column.values is None:
        return
    if column.type is ColumnType.DATE:
        # Databases write 1 January 1900 and 31 December 9999 for "not known".
        wrong = (column.values <= as_days(date(1900, 1, 1))) | (
            column.values > as_days(date.today())
        )
        what, why = "impossible date", "in the future, or no later than 1 January 1900"
    elif column.role is Role.AGE:
        wrong = (column.values < 0) | (column.values > OLDEST_AGE)
        what, why = "impossible age", f"below 0 or above {OLDEST_AGE}"
    else:
        return
    if rows := int(column.counts[wrong].sum()):
        values = column.labels.filter(wrong).to_pylist()
        yield warning(
            "{column} has {values} ({why}), kept as written.",
            Remedy("Count as missing", partial(_also_missing, {column.name: values})),
            column=ColumnName(column.name),
            values=Amount(rows, what),
            why=why,
        )


def _survey_codes(columns: tuple[Understood, ...]) -> Iterator[Finding]:
    """Small negative numbers in columns that have no others."""
    found = {}
    for understood in columns:
        column = understood.column
        if understood.is_withheld or not understood.original or len(column.labels) > 100_000:
            continue
        if not has_bytes(column.labels, b"-"):
            continue
        coded = among(column.labels, _SURVEY_CODES)
        codes = column.labels.filter(coded).to_pylist()
        negative = np.count_nonzero(pc.starts_with(column.labels, "-")) if codes else 0
        if codes and codes != ["-1"] and negative == len(codes) and column.role is not Role.AGE:
            found[column.name] = codes
    if found:
        yield warning(
            "Negative values such as -9 in {columns} look like a survey’s codes for missing. They "
            "are kept as written.",
            Remedy("Count as missing", partial(_also_missing, found)),
            columns=Private(quoted(found, 3), counted(len(found), "column")),
        )


def _also_missing(values: dict[str, list[str]], choices: Choices) -> Choices:
    for name, more in values.items():
        choices = choices.with_column(name, missing=(*choices.column(name).missing, *more))
    return choices
