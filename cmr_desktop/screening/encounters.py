"""The records as encounters: one to a row, with an age in years."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.learning.people import linked
from cmr_desktop.records.agreement import agreement
from cmr_desktop.records.choices import Spells
from cmr_desktop.records.coding import matching, row_values
from cmr_desktop.records.dataset import MISSING, Column, ColumnType, Dataset, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.meaning.columns import with_ages_in_years
from cmr_desktop.records.meaning.findings import OLDEST_AGE
from cmr_desktop.records.meaning.headings import Heading, family
from cmr_desktop.records.shaping.frame import Frame
from cmr_desktop.records.shaping.grouping import LARGEST_GROUP, group
from cmr_desktop.records.spells.fields import find_columns
from cmr_desktop.screening.settings import ScreenSettings

# The lowest age of each band. The paper names one of them: 4 to 8.
_BANDS = {
    0: "Under 1", 1: "1 to 3", 4: "4 to 8", 9: "9 to 12", 13: "13 to 17",
    18: "18 to 39", 40: "40 to 64", 65: "65 to 79", 80: "80 and over",
}  # fmt: skip
_ID = (
    r"(encounter|enc|spell|visit|admission|hadm|stay|attendance|episode|consultation)"
    r" ?(id|key|no|nbr|num|number|ref|identifier)$"
)
_ENCOUNTER = rf"^(\w+ )?{_ID}"
_BARE_ENCOUNTER = r"^(encounter|spell|visit|admission|stay|attendance|episode|consultation)$"
_POSITION = r"seq|sequence|position|pos|order|rank|priority"
_LEADING = r"(?i)(principal|primary|main)( .*)?"
_FEWEST_KEYS, _SAME_PERSON = 40, 0.98
_MOST_NUMBERED = 2  # with more such columns a table is wide, and its key marks a longer spell


def encounter_key(extract: Extract, settings: ScreenSettings) -> str:
    """The column that gathers a long table's rows into encounters, if there is one."""
    if settings.encounter is not None:
        return settings.encounter
    dataset = extract.dataset
    columns = dataset.columns
    codes = Counter(family(column.name) for column in columns if column.role is Role.CODE)
    if not 0 < max(codes.values(), default=0) <= _MOST_NUMBERED:
        return ""
    for column in columns:
        sizes = column.counts[MISSING + 1 :]
        repeats = 0 < column.distinct <= 0.9 * sizes.sum() and sizes.max() <= LARGEST_GROUP
        says = Heading.of(column.name).says
        if repeats and (says(_ENCOUNTER) or (says(_BARE_ENCOUNTER) and _is_key(column, dataset))):
            return column.name
    return ""


def id_columns(frame: Frame) -> list[Column]:
    """Those that are headed as an encounter's ID. An episode's number within a spell is none."""
    spell = find_columns(frame, Spells()).get("spell")
    headed = (c.column for c in frame.columns if c.name == spell or Heading.of(c.name).says(_ID))
    return [column for column in headed if column.distinct > min(len(frame) / 2, _FEWEST_KEYS)]


def _is_key(column: Column, dataset: Dataset) -> bool:
    """A bare "Stay" or "Visit" may be a length, a date or a kind, which unlike people share."""
    fixed = [c for c in dataset.columns if c.role in (Role.PATIENT, Role.SEX, Role.AGE)]
    return (
        column.type is not ColumnType.DATE
        and column.distinct >= _FEWEST_KEYS
        and bool(fixed)
        and all(agreement(column, each) > _SAME_PERSON for each in fixed if each.distinct > 1)
    )


def encounters_of(extract: Extract, key: str, progress: Progress) -> Frame:
    dataset = linked(extract)
    if not len(dataset):
        raise InputError("No records are left. Remove a filter on the Data tab.")
    columns = (replace(extract.frame[c.name], column=c, identifier=None) for c in dataset.columns)
    frame = Frame(tuple(columns), dataset.source_rows, dataset.uploads)
    if not extract.choices.decode:  # children cannot be chosen by ages as they were written
        frame = replace(frame, columns=with_ages_in_years(frame.columns))
    if not key:
        return frame
    codes = frame[key].column.codes
    first_rows = np.zeros(len(frame[key].column.labels), np.int64)
    first_rows[codes[::-1]] = np.arange(len(codes))[::-1]
    starts = np.where(codes == MISSING, np.arange(len(codes)), first_rows[codes])
    return group(frame.take(np.lexsort([_places(dataset), starts])), [key], progress)


def known_years(age: Column) -> np.ndarray:
    """NaN where it is missing or impossible."""
    years = row_values(age)
    return np.where((years >= 0) & (years <= OLDEST_AGE), years, np.nan)


def age_bands(column: Column) -> Column:
    """Ages that are not numbers are taken to be bands already."""
    if column.type is not ColumnType.NUMBER:
        return column
    years = known_years(column)
    codes = np.where(np.isnan(years), MISSING, np.searchsorted(list(_BANDS), years, "right"))
    labels = pa.array(["", *_BANDS.values()])
    return Column(column.name, ColumnType.TEXT, column.role, codes.astype(np.uint8), labels)


def _places(dataset: Dataset) -> np.ndarray:
    """What puts an encounter's principal diagnosis first, where the file's order may not."""
    for column in dataset.columns:
        if column.type is ColumnType.NUMBER and Heading.of(column.name).says(_POSITION):
            return row_values(column)
    for column in dataset.columns:
        if column.distinct <= 10 and (leading := matching(column.labels, _LEADING)).any():
            return ~leading[column.codes]
    return np.zeros(len(dataset))
