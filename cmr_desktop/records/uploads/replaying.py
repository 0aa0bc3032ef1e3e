"""Withdrawing an upload, and settling the others again in their turn."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from cmr_desktop.core.errors import InputError, Question
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.statements import Amount, Statement
from cmr_desktop.records.coding import narrow
from cmr_desktop.records.dataset import Dataset, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.periods import busy_period
from cmr_desktop.records.reading.sources import Source
from cmr_desktop.records.uploads.compared import compared
from cmr_desktop.records.uploads.ledger import (
    Delivery,
    Ledger,
    Members,
    Overlap,
    compact,
    stack,
)
from cmr_desktop.records.uploads.overlap import Outcome, Terms, settle
from cmr_desktop.records.uploads.pairing import UNPAIRED
from cmr_desktop.records.uploads.table import rebuilt


def withdraw(table: Extract, place: int, overlap: Overlap | None, progress: Progress) -> Extract:
    """The table as it would be had that upload never come. What it retired comes back.

    `overlap` answers any question that the later uploads then raise.
    """
    ledger = table.ledger
    if len(ledger.deliveries) == 1:
        raise InputError("The only upload cannot be withdrawn.")
    others = list(ledger.deliveries)
    ended = others.pop(place).ended
    if place < len(others):
        others[place] = replace(others[place], ended=(*ended, *others[place].ended))
    else:
        was = {rule.but(last=date.max): rule for rule in ended}
        filters = tuple(was.get(rule, rule) for rule in table.choices.filters)  # type: ignore[arg-type]
        table = replace(table, choices=table.choices.but(filters=filters))
    later = len(ledger.deliveries) - place
    earlier = table.earlier[: max(len(table.earlier) - later + 1, 0)]
    return replace(replay(table, others, ledger.record_id, progress, overlap), earlier=earlier)


def recount(table: Extract, progress: Progress) -> tuple[Extract, list[Statement]]:
    """Format 1's uploads by the present rule, and a note if that changes how many there are."""
    ledger = table.ledger
    # In doubt, an upload replaces what it overlaps, as it did then.
    again = replay(table, ledger.deliveries, ledger.record_id, progress, "replace")
    gained = len(again.dataset) - len(table.dataset)
    note = Statement.of(
        "The uploads from version 0.1.0 were counted again, which {changes} {records}.",
        changes="brings back" if gained > 0 else "retires",
        records=Amount(abs(gained)),
    )
    return replace(again, earlier=table.earlier), [note] if gained else []


def replay(
    table: Extract,
    deliveries: Sequence[Delivery],
    record_id: str | None,
    progress: Progress,
    answer: Overlap | None = None,
) -> Extract:
    """The table that these of its uploads make, each settled again in its turn."""
    ledger, source, sealed = table.ledger, table.inputs.main, table.inputs.sealed
    assert sealed
    # Every version of every record, in the row that is its serial number.
    serials = np.r_[ledger.current_serials(len(source.cells)), ledger.retired_serials]
    versions = replace(
        source, cells=stack([source.cells, ledger.retired]).take(np.argsort(serials))
    )
    as_read = sealed.understand(versions, table.choices, table.layout, progress.part(0, 0.2))
    is_current, is_used = np.zeros((2, len(serials)), bool)
    settled, memberships = list[Delivery](), []
    for number, delivery in enumerate(deliveries):
        progress.report(0.2 + 0.5 * number / len(deliveries), "Settling the other uploads again")
        every = compared(as_read, table, delivery.lacking, record_id)
        rows, members = np.flatnonzero(is_current), delivery.members.serials()
        terms = Terms(delivery.overlap, record_id, settled, delivery.files, delivery.overruled)
        delivery, outcome = _settled(
            delivery, every.take(rows), every.take(members), terms, answer, progress
        )
        is_current[rows[outcome.is_retired]] = False
        is_copy = (outcome.copy_of != UNPAIRED) & ~outcome.is_overruled
        members[is_copy] = rows[outcome.copy_of[is_copy]]
        is_current[members[~outcome.is_overruled]] = is_used[members] = True
        settled.append(delivery)
        memberships.append(members)

    renumbered = np.cumsum(is_used) - 1
    settled = [
        replace(delivery, members=Members.of(renumbered[members]))
        for delivery, members in zip(settled, memberships, strict=True)
    ]
    versions = _without_unused_files(versions, is_used, deliveries)
    cells, retired = versions.cells, np.flatnonzero(is_used & ~is_current)
    ledger = Ledger(tuple(settled), compact(cells.take(retired)), renumbered[retired], record_id)
    source = replace(versions, cells=compact(cells.take(np.flatnonzero(is_current))))
    return rebuilt(table, source, ledger, table.choices, progress.part(0.7, 1))


def _settled(
    delivery: Delivery,
    stored: Dataset,
    sent: Dataset,
    terms: Terms,
    answer: Overlap | None,
    progress: Progress,
) -> tuple[Delivery, Outcome]:
    try:
        outcome = settle(stored, sent, terms, progress)
    except Question as asked:
        if not answer:
            about = f"{delivery.name} must now be settled again. {asked}"
            raise Question(about, asked.option, asked.answers) from None
        delivery = replace(delivery, overlap=answer)
        outcome = settle(stored, sent, replace(terms, overlap=answer), progress)
    before = busy_period(stored.with_role(Role.DATE))
    return replace(delivery, account=outcome.account, stored_until=before and before[1]), outcome


def _without_unused_files(
    source: Source, is_used: np.ndarray, deliveries: Sequence[Delivery]
) -> Source:
    """A withdrawn file stays on the list while records that it first brought are in others."""
    cells, listed = source.cells, {id(file) for each in deliveries for file in each.files}
    has_rows = np.bincount(cells.uploads[is_used], minlength=len(source.uploads)) > 0
    is_kept = has_rows | [id(file) in listed for file in source.uploads]
    cells = replace(cells, uploads=narrow(np.cumsum(is_kept) - 1, len(is_kept))[cells.uploads])
    files = tuple(file for file, wanted in zip(source.uploads, is_kept, strict=True) if wanted)
    return replace(source, uploads=files, cells=cells)
