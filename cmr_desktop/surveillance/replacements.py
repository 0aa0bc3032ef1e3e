"""Which of the records that came for days already stored are late, and which replace others."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from cmr_desktop.core.progress import Progress
from cmr_desktop.records.dataset import Dataset, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.surveillance.calendar import Calendar


def late_shares(extract: Extract, calendar: Calendar) -> np.ndarray:
    """By record, the chance that it was late.

    One that takes the place of a record retired from the same practice and week was not.
    """
    shares = np.zeros(len(extract.dataset), np.float32)
    if not any(each.account.late for each in extract.later_uploads):
        return shares
    records, uploads = extract.dataset, extract.ledger.deliveries
    upload_of = np.repeat(np.arange(len(uploads)), [len(each.files) for each in uploads])
    until = np.array([each.stored_until or -np.inf for each in uploads])[upload_of]
    size = len(records.or_blank(Role.PRACTICE).labels) * (len(calendar.weeks) + 1)

    def for_stored_days(some: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Their rows, their cells and their uploads."""
        dates = some[records.or_blank(Role.DATE).name]
        assert dates.values is not None
        rows = np.flatnonzero(dates.values.take(dates.codes) <= until.take(some.uploads))
        return rows, _cells(some, rows, records, calendar), upload_of[some.uploads[rows]]

    # Before filters, since the retired records have passed none.
    _, came_to, came_in = for_stored_days(extract.frame.dataset())
    gone_from, last_sent = np.zeros(0, int), np.zeros(0, int)
    if (retired := _retired(extract)) is not None:
        _, cells, came = for_stored_days(retired)
        came_to, came_in = np.r_[came_to, cells], np.r_[came_in, came]
        gone_from = _cells(retired, np.arange(len(retired)), records, calendar)
        last_sent = np.zeros(len(retired), int)
        for at, upload in enumerate(uploads):
            last_sent[np.isin(extract.ledger.retired_serials, upload.members.serials())] = at

    rows, cells, came = for_stored_days(records)
    vacant = np.zeros(size, int)
    for at, upload in enumerate(uploads[1:], 1):
        vacant += np.bincount(gone_from[last_sent == at - 1], minlength=size)
        arrived = np.bincount(came_to[came_in == at], minlength=size)
        late = (arrived - vacant).clip(0)
        vacant[arrived > 0] = 0
        # A correction to a record's practice or date brings it to another cell.
        uncorrected = min(upload.account.late / max(late.sum(), 1), 1)
        own = cells[came == at]
        shares[rows[came == at]] = uncorrected * late[own] / arrived[own].clip(1)
    return shares


def _cells(some: Dataset, rows: np.ndarray, records: Dataset, calendar: Calendar) -> np.ndarray:
    """Each row's flat place in a table of the `records`' practices by weeks, and one with none."""
    practice, dates = map(records.or_blank, (Role.PRACTICE, Role.DATE))
    cells = calendar.places(some[dates.name]).take(some[dates.name].codes[rows]).astype(np.int64)
    if practice.name:
        own = some[practice.name]
        codes = pc.index_in(own.labels, practice.labels).fill_null(0).to_numpy()
        cells += codes.take(own.codes[rows]) * np.int64(len(calendar.weeks) + 1)
    return cells


def _retired(extract: Extract) -> Dataset | None:
    """None if there are none, or if their practices or dates are not among their own cells."""
    cells, sealed = extract.ledger.retired, extract.inputs.sealed
    if not (sealed and len(cells)):
        return None
    source = replace(extract.inputs.main, cells=cells)
    read = sealed.understand(source, extract.choices, extract.layout, Progress())
    found = replace(cells, columns=tuple(each.column for each in read))
    practice, dates = (extract.dataset.or_blank(role).name for role in (Role.PRACTICE, Role.DATE))
    is_read = {practice, dates} <= {"", *found.names} and found[dates].values is not None
    return found if is_read else None
