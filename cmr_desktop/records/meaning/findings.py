"""What the user should know about an extract before trusting it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from functools import partial

import numpy as np
import pyarrow.compute as pc

from cmr_desktop.core.progress import Progress
from cmr_desktop.core.wording import counted, listed, quoted
from cmr_desktop.records.choices import Choices, CodeSystem
from cmr_desktop.records.clinical_codes import SCIENTIFIC, is_snomed, match_keys
from cmr_desktop.records.coding import among, matching
from cmr_desktop.records.dataset import Column, ColumnType, Role
from cmr_desktop.records.meaning.columns import Understood
from cmr_desktop.records.meaning.dates import as_days
from cmr_desktop.records.meaning.headings import AGE, AGE_IN_YEARS, DATE, Heading
from cmr_desktop.records.meaning.identifiers import LOCAL_NUMBERS, are_local_numbers
from cmr_desktop.records.reading.sources import Source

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
    sentence: str
    remedy: Remedy | None = None


def about_files(source: Source, choices: Choices) -> Iterator[Finding]:
    seen: dict[tuple[str, str], str] = {}
    for upload in source.uploads:
        for note in upload.notes:
            yield Finding(Level.WARNING, f"{upload.name}: {note}")
        if upload.skipped:
            skipped = listed(counted(rows, kind) for kind, rows in upload.skipped.items())
            read = counted(upload.rows, "record")
            yield Finding(Level.NOTE, f"{upload.name}: read {read}, and skipped {skipped}.")
        content = (upload.sha256, upload.name.partition("/")[2])
        if content in seen:
            yield Finding(Level.WARNING, f"{upload.name} is an exact copy of {seen[content]}.")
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
    for understood in columns:
        progress.check()
        column, name = understood.column, f"‘{understood.name}’"
        if understood.identifier:
            yield _about_identifier(understood)
        elif are_local_numbers(column.name, column.labels):
            yield _about_local_numbers(column)
        if understood.is_withheld or column.role is Role.IGNORED:
            continue
        yield from (Finding(Level.NOTE, f"{name} {note}.") for note in understood.notes)
        yield from (Finding(Level.WARNING, f"{name} {note}.") for note in understood.warnings)
        if understood.strays:
            strays = counted(understood.strays, "stray value")
            examples = quoted(understood.stray_examples, last="or")
            sentence = f"{name} has {strays} that cannot be read as a {column.type} ({examples})"
            yield Finding(Level.WARNING, f"{sentence}, counted as missing.")
        if column.role is Role.CODE or (column.type is ColumnType.TEXT and _has_exponents(column)):
            yield from _about_codes(understood)
        elif column.type is ColumnType.TEXT:
            yield from _reformatted(column)
        yield from _impossible(column)
    yield from _survey_codes(columns)
    units = [
        c.name for c in columns if Heading.of(c.name).says("age units?") and c.column.distinct > 1
    ]
    for age in (c.name for c in columns if units and c.column.role is Role.AGE):
        if not Heading.of(age).says(AGE_IN_YEARS):
            sentence = f"‘{age}’ may not be in years for every record. Filter on ‘{units[0]}’."
            yield Finding(Level.WARNING, sentence)
    if row_keys := [
        c.name for c in columns if c.column.role is Role.IGNORED and not choices.column(c.name).role
    ]:
        sentence = f"Ignored, because every row has a different value: {quoted(row_keys)}."
        yield Finding(Level.NOTE, sentence)


def _about_identifier(understood: Understood) -> Finding:
    holds = f"‘{understood.name}’ holds {understood.identifier}"
    if understood.is_withheld:
        return Finding(Level.PRIVACY, f"{holds}, so it is left out as a direct identifier.")
    if understood.column.role is Role.PATIENT:
        return Finding(
            Level.PRIVACY, f"{holds}. As the patient ID, it is replaced by serial numbers."
        )
    return Finding(Level.WARNING, f"{holds}, it seems, but you have chosen to include it.")


def _about_local_numbers(column: Column) -> Finding:
    use = "as the patient ID" if column.role is Role.PATIENT else "as chosen"
    sentence = (
        f"‘{column.name}’ holds {LOCAL_NUMBERS}, which identify patients to anyone who can look "
        f"them up. It is kept {use}, so a saved project holds it."
    )
    withheld = partial(Choices.with_column, name=column.name, role=Role.IDENTIFIER)
    return Finding(Level.PRIVACY, sentence, Remedy("Leave out", withheld))


def _has_exponents(column: Column) -> bool:
    short = column.labels.filter(pc.less(pc.binary_length(column.labels), 24))
    return bool(pc.any(pc.match_substring(short, "E+")).as_py())


def _about_codes(understood: Understood) -> Iterator[Finding]:
    column, system = understood.column, understood.code_system
    labels, name = column.labels, f"‘{column.name}’"
    rounded = matching(labels, r"\d{15}0{1,3}")
    rounded[rounded] = [not is_snomed(text) for text in labels.filter(rounded).to_pylist()]
    destroyed = matching(labels, f"{SCIENTIFIC}|{_DATE_LIKE}") | rounded
    if rows := int(column.counts[destroyed].sum()):
        yield Finding(
            Level.WARNING,
            f"A spreadsheet has destroyed {counted(rows, 'code')} in {name}, by rounding or by "
            "reading as dates. The damage cannot be repaired here. Export the file again from its "
            "source, and do not save it in a spreadsheet.",
        )
    if column.role is not Role.CODE:
        return
    lost = {
        CodeSystem.READ: (r"\d{1,4}", "final dots"),
        CodeSystem.ICD: (r"\d\d?", "leading zeros"),
    }
    if system in lost and (rows := int(column.counts[matching(labels, lost[system][0])].sum())):
        yield Finding(
            Level.WARNING,
            f"A spreadsheet seems to have damaged {counted(rows, 'code')} in {name} by dropping "
            f"{lost[system][1]}. Every code is kept as written.",
        )
    if respelt := len(labels) - pc.count_distinct(match_keys(labels, system)).as_py():
        yield Finding(
            Level.NOTE,
            f"{name} has {counted(respelt, 'code')} written in another way too. Each is kept as "
            "written, and filters, titles and joins match them all.",
        )


def _reformatted(column: Column) -> Iterator[Finding]:
    for heading, pattern, what, example in (
        (AGE, _DATE_LIKE, "age band", "5-9 into 05-Sep"),
        (DATE, r"\d\d:\d\d\.\d", "date", "a date and time into 00:00.0"),
    ):
        if Heading.of(column.name).says(heading) and (
            rows := int(column.counts[matching(column.labels, pattern)].sum())
        ):
            yield Finding(
                Level.WARNING,
                f"A spreadsheet has damaged {counted(rows, what)} in ‘{column.name}’, as it turns "
                f"{example}. Export the file again from its source.",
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
        yield Finding(
            Level.WARNING,
            f"‘{column.name}’ has {counted(rows, what)} ({why}), kept as written.",
            Remedy("Count as missing", partial(_also_missing, {column.name: values})),
        )


def _survey_codes(columns: tuple[Understood, ...]) -> Iterator[Finding]:
    """Small negative numbers in columns that have no others."""
    found = {}
    for understood in columns:
        column = understood.column
        if understood.is_withheld or not understood.original or len(column.labels) > 100_000:
            continue
        coded = among(column.labels, _SURVEY_CODES)
        codes = column.labels.filter(coded).to_pylist()
        negative = np.count_nonzero(pc.starts_with(column.labels, "-")) if codes else 0
        if codes and codes != ["-1"] and negative == len(codes) and column.role is not Role.AGE:
            found[column.name] = codes
    if found:
        sentence = (
            f"Negative values such as -9 in {quoted(found, 3)} look like a survey’s codes for "
            "missing. They are kept as written."
        )
        yield Finding(
            Level.WARNING, sentence, Remedy("Count as missing", partial(_also_missing, found))
        )


def _also_missing(values: dict[str, list[str]], choices: Choices) -> Choices:
    for name, more in values.items():
        choices = choices.with_column(name, missing=(*choices.column(name).missing, *more))
    return choices
