"""Adding a later upload to a project's records."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.statements import Statement
from cmr_desktop.core.workers import cancellable
from cmr_desktop.project.project import Project
from cmr_desktop.records import format_1
from cmr_desktop.records.choices import DateOrder, DecimalMark, Layout
from cmr_desktop.records.coding import relabel
from cmr_desktop.records.dataset import Column, ColumnType, Dataset, Role
from cmr_desktop.records.demo_week import following_week
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.meaning.values import Understood, comparable
from cmr_desktop.records.reading.cells import Grid
from cmr_desktop.records.reading.sources import Source
from cmr_desktop.records.sealed import HASHED
from cmr_desktop.records.sealing import seal
from cmr_desktop.records.uploads import conforming, replaying, table
from cmr_desktop.records.uploads.ledger import Overlap
from cmr_desktop.records.uploads.received import Received
from cmr_desktop.workflows import opening

NO_RECORDS = "Open an extract on the Data tab first. Later uploads are added to it."


@dataclass(frozen=True)
class Answers:
    """What the user says of one upload. A `Question` names the field that it needs."""

    layout: Layout | None = None
    dates: DateOrder | None = None
    decimal: DecimalMark | None = None
    overlap: Overlap | None = None


def table_of(project: Project, progress: Progress) -> Extract:
    """The open records, sealed."""
    if not (extract := project.extract):
        raise InputError(NO_RECORDS)
    if extract.inputs.detached:
        earlier = (*extract.earlier, extract.dataset.fingerprint)
        extract = replace(format_1.with_cells(extract, extract.choices, progress), earlier=earlier)
    return cancellable(partial(seal, extract, project.patient_key), progress)


def read_upload(
    paths: Sequence[Path], extract: Extract, answers: Answers, progress: Progress
) -> Source:
    """Several files are one upload."""
    return opening.read_source(paths, answers.layout or extract.choices.layout, progress)


def demo_upload(extract: Extract) -> Source:
    number = len(extract.ledger.deliveries)
    serials = extract.ledger.current_serials(len(extract.inputs.main.cells))
    rows = np.flatnonzero(np.isin(serials, extract.ledger.deliveries[-1].members.serials()))
    latest = Dataset.of(
        *(c.column.take(rows) for c in extract.as_read if c.name in extract.headings)
    )
    records = following_week(latest, np.random.default_rng(number))
    columns = (
        Column(c.name, ColumnType.TEXT, Role.OTHER, c.codes, c.labels) for c in records.columns
    )
    grid = Grid(tuple(columns), "Made-up records")
    return Source.of(grid, f"Synthetic upload {number + 1}", None, records.fingerprint)


def receive(
    extract: Extract,
    source: Source,
    needed: Collection[str],
    answers: Answers,
    patient_key: str,
    progress: Progress,
) -> Received:
    """`extract` is sealed. The upload must have the `needed` columns."""
    sealed = extract.inputs.sealed
    assert sealed
    made = list(dict.fromkeys(sealed.made.values()))
    choices = sealed.shaping or sealed.pinned(extract.choices).but(
        drop_duplicates=False,
        joins=[rule for rule in extract.choices.joins if rule in made],
        titles=[rule for rule in extract.choices.titles if rule in made],
        group_by=(),
        spells=None,
        derived=[rule for rule in extract.choices.derived if rule in made],
        filters=(),
        repairs=(),
        accepted=(),
    )
    choices = choices.but(
        dates=answers.dates or choices.dates, decimal=answers.decimal or choices.decimal
    )
    source, lacking, notes = conforming.with_headings(source, extract, needed)
    dates = extract.dataset.with_role(Role.DATE)
    if dates and not (answers.dates or choices.column(dates.name).dates):
        conforming.require_likely_dates(source, extract, choices.dates)
    source, spellings = cancellable(partial(conforming.with_spellings, source, extract), progress)
    later = opening.open_source(source, choices, progress.part(0, 0.2))
    conforming.require_alike(later, extract)
    if not answers.overlap:
        conforming.require_same_network(later, extract)

    def add() -> Received:
        stored = seal(_with_hashed_patient(later, extract), patient_key, extract)
        if sealed.shaping:
            stored = format_1.as_values(stored, extract, progress.part(0.2, 0.3))
        said: list[Statement | str] = [*notes, *spellings]
        counted = extract
        if extract.ledger.is_of_format_1:
            counted, recounted = replaying.recount(extract, progress.part(0.3, 0.3))
            said += recounted
        return table.add(counted, stored, lacking, said, answers.overlap, progress.part(0.3, 1))

    return cancellable(add, progress)


def _with_hashed_patient(later: Extract, extract: Extract) -> Extract:
    """A few NHS numbers may not be seen for what they are, and must be hashed all the same."""
    kinds = {each.name: each.identifier for each in extract.as_read if each.format == HASHED}

    def marked(each: Understood) -> Understood:
        if each.name not in kinds or each.identifier:
            return each
        column = relabel(each.column, comparable(each.column.labels))
        return replace(each, column=column, identifier=kinds[each.name])

    frame = replace(later.frame, columns=tuple(map(marked, later.frame.columns)))
    return replace(later, as_read=tuple(map(marked, later.as_read)), frame=frame)
