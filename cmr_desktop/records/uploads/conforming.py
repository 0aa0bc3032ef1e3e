"""Giving a later upload the first one's columns and spellings, with a note of each difference."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.core.errors import InputError, Question
from cmr_desktop.core.wording import counted, describe_day, quoted
from cmr_desktop.records.choices import DateOrder
from cmr_desktop.records.clinical_codes import match_keys
from cmr_desktop.records.coding import flags, relabel
from cmr_desktop.records.dataset import Column, ColumnType, Dataset, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.later_file import matched_headings, renamed
from cmr_desktop.records.meaning.dates import ORDER_WORDS, as_date, read_dates
from cmr_desktop.records.meaning.values import Understood, spelling_key
from cmr_desktop.records.periods import busy_period
from cmr_desktop.records.reading.sources import Source
from cmr_desktop.records.sealed import HASHED

_VITAL_ROLES = (Role.DATE, Role.PRACTICE)
_COUNTED_BY = (*_VITAL_ROLES, Role.EPISODE, Role.PATIENT, Role.COUNT)
_RESPELT_ROLES = (
    Role.CODE,
    Role.SEX,
    Role.EPISODE,
    Role.SYSTEM,
    Role.TERM,
    Role.PRACTICE,
    Role.PATIENT,
)
_SAME_WEEK, _FEWEST_IN_A_NETWORK = 3, 3  # days, and practices
_MOST_STRAYS = 0.5
_NEAR = 14  # days from the last stored one, within which a reading of the dates needs no defence


def with_headings(
    source: Source, table: Extract, needed: Collection[str]
) -> tuple[Source, tuple[str, ...], list[str]]:
    """The source with the table's headings in its order, those that it lacks, and notes."""
    assert table.inputs.sealed
    headings = table.inputs.sealed.headings
    names = matched_headings(source, headings, Dataset.of(*(c.column for c in table.as_read)))
    spare = [name for name in source.cells.names if name not in names]
    notes = [f"The column ‘{new}’ is read as ‘{old}’." for new, old in names.items() if new != old]
    found = {column.name: column for column in renamed(source, names).cells.columns}
    lacking = tuple(name for name in headings if name not in found)
    needed = {
        *needed,
        *_main_columns(table),
        *(c.name for c in table.as_read if c.column.role in _COUNTED_BY),
    }
    if vital := [name for name in lacking if name in needed]:
        instead = f" It has {quoted(spare)} instead; rename the one that is meant." if spare else ""
        raise InputError(
            f"{source.uploads[0].name} lacks {quoted(vital)}, which this project needs.{instead}"
        )
    if lacking:
        notes.append(f"This upload lacks {quoted(lacking)}, left blank here.")
    if spare:
        notes.append(f"This upload adds {quoted(spare)}, left out here.")
    columns = (found.get(name) or Column.blank(name, len(source.cells)) for name in headings)
    return replace(source, cells=replace(source.cells, columns=tuple(columns))), lacking, notes


def with_spellings(source: Source, table: Extract) -> tuple[Source, list[str]]:
    """A value that is new only in its spelling, such as "Female" for "F", is not new."""
    known, stored = {each.name: each for each in table.as_read}, table.inputs.main.cells
    columns, notes = [], list[str]()
    for column in source.cells.columns:
        old = known.get(column.name)
        if old and old.column.role in _RESPELT_ROLES and old.format != HASHED:
            column, note = _respelt(column, old.column, stored[column.name].labels)
            notes += filter(None, [note])
        columns.append(column)
    return replace(source, cells=replace(source.cells, columns=tuple(columns))), notes


def require_likely_dates(source: Source, table: Extract, order: DateOrder | None) -> None:
    """Dates that could be either way round are read as before, unless that is far less likely."""
    dates = next((c.column for c in table.as_read if c.column.role is Role.DATE), None)
    if not dates or dates.name not in source.cells.names or not (period := busy_period(dates)):
        return
    written = source.cells[dates.name]
    if not read_dates(written).ambiguous:
        return
    readings = {each: read_dates(written, each).values for each in ORDER_WORDS}
    far = {
        each: np.average(np.nan_to_num(np.abs(days - period[1])), weights=written.counts)
        for each, days in readings.items()
    }
    if order is None or far[order] > max(2 * min(far.values()), _NEAR):
        spans = {
            each: " to ".join(describe_day(as_date(end(days))) for end in (np.nanmin, np.nanmax))
            for each, days in readings.items()
        }
        raise Question(
            f"In {source.uploads[0].name}, ‘{dates.name}’ could be day first ({spans['dmy']}) or "
            f"month first ({spans['mdy']}). The stored records end on "
            f"{describe_day(as_date(period[1]))}.",
            "dates",
            {ORDER_WORDS[each]: each for each in sorted(far, key=far.__getitem__)},
        )


def require_alike(later: Extract, table: Extract) -> None:
    """It must be readable in the same way, and bring no new identifier."""
    known, main = {each.name: each for each in table.as_read}, _main_columns(table)
    for each in later.as_read:
        if not (old := known.get(each.name)) or old.is_withheld:
            continue
        where = f"In {later.name}, ‘{each.name}’"
        if each.identifier and not old.identifier:
            raise InputError(
                f"{where} seems to hold identifiers, which it did not before. Remove them."
            )
        if (
            each.strays > _MOST_STRAYS * len(each.column.codes)
            and old.column.role is not Role.IGNORED
        ):
            raise InputError(f"{where} does not hold {each.column.type}s, as it did before.")
        if each in later.undecided:
            raise InputError(
                f"{where} could be read in two ways, and the first upload does not say which. "
                "With cmr-batch, add --dates or --decimal."
            )
        is_vital = old.column.role in _VITAL_ROLES or main == (each.name,)
        if is_vital and old.column.distinct and not each.column.distinct:
            raise InputError(f"{where} is empty, and this project needs it.")


def require_same_network(later: Extract, table: Extract) -> None:
    """Another network's week would make every practice fall silent, and every disease with them."""
    old, new = (each.dataset.with_role(Role.PRACTICE) for each in (table, later))
    before, now = (busy_period(each.dataset.with_role(Role.DATE)) for each in (table, later))
    if not (old and new and before and now) or now[1] <= before[1] + _SAME_WEEK:
        return
    known, sent = (set(c.labels.filter(c.counts > 0).to_pylist()) - {""} for c in (old, new))
    if known.isdisjoint(sent) and len(sent) >= max(len(known) / 2, _FEWEST_IN_A_NETWORK):
        raise Question(
            f"None of the {len(sent):,} values of ‘{new.name}’ in {later.name} is in your records. "
            "It may be the wrong file.",
            "overlap",
            {"Add it all the same": "add"},
        )


def in_stored_style(
    written: Column, read: Understood, old: Understood, times: Column | None
) -> Column:
    """A column is read in one way, so dates and decimals that are written otherwise are respelt."""
    if read.column.type is ColumnType.TEXT or _style(read) in (None, _style(old)):
        return written
    example = np.zeros(len(written.labels), np.int64)
    example[written.codes] = np.arange(len(written.codes))
    texts = read.column.labels.take(read.column.codes[example])
    is_read = flags(pc.not_equal(texts, "")) & (written.counts > 0)
    if times:
        joined = pc.binary_join_element_wise(texts, times.labels.take(times.codes[example]), " ")
        texts = pc.utf8_rtrim_whitespace(joined)
    elif _style(old) == "comma":
        texts = pc.replace_substring(texts, ".", ",")
    return relabel(written, pc.if_else(is_read, texts, written.labels))


def _style(each: Understood) -> str | None:
    styles = ("day first", "month first", "comma", "point")
    return next((style for style in styles if style in each.format.lower()), None)


def _main_columns(table: Extract) -> tuple[str, ...]:
    return table.main_code.columns if table.main_code else ()


def _respelt(column: Column, old: Column, known: pa.Array) -> tuple[Column, str]:
    role = old.role

    def keys(labels: pa.Array) -> pa.Array:
        if role is Role.CODE:
            return match_keys(labels, old.code_system)
        if role in (Role.PRACTICE, Role.PATIENT):  # a spreadsheet drops leading zeros
            bare = pc.if_else(pc.utf8_is_decimal(labels), pc.utf8_lpad(labels, 20, "0"), labels)
            return pc.utf8_upper(bare) if role is Role.PRACTICE else bare
        return pa.array([spelling_key(text, role) for text in labels.to_pylist()])

    if role is Role.PATIENT and not _may_have_lost_zeros(column.labels, known):
        return column, ""
    usual = known.take(pc.index_in(keys(column.labels), keys(known)))
    is_changed = flags(usual.is_valid()) & ~flags(pc.is_in(column.labels, known))
    if not len(changed := np.flatnonzero(is_changed & (column.counts > 0))):
        return column, ""
    note = f"‘{column.name}’ spells {counted(len(changed), 'value')} in a new way, read as before"
    if role is not Role.PATIENT:
        note += f": ‘{column.label(changed[0])}’ as ‘{usual[changed[0]].as_py()}’"
    return relabel(column, pc.if_else(is_changed, usual, column.labels)), f"{note}."


def _may_have_lost_zeros(*labels: pa.Array) -> bool:
    """Quicker to ask than to match millions of IDs."""
    padded = (each.filter(pc.starts_with(each, "0")) for each in labels)
    return any(pc.any(pc.utf8_is_decimal(each)).as_py() for each in padded)
