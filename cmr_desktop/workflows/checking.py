"""Checking a project's records for faults in their recording.

The records are checked as they were before any repair. So a repair can never raise a fault, and a
fault that outgrows its repair is open again.
"""

from dataclasses import replace
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from cmr_desktop.checks.checking import check
from cmr_desktop.checks.result import Checked
from cmr_desktop.checks.review import Comparison, Review, compare
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.workers import cancellable
from cmr_desktop.records.coding import row_values
from cmr_desktop.records.dataset import Role
from cmr_desktop.records.extract import Extract, build_extract
from cmr_desktop.records.scores import published_scores
from cmr_desktop.records.spells.making import STAY
from cmr_desktop.records.uploads import replaying

# The faults follow from the records alone, so they are remembered but never stored.
_KNOWN: WeakKeyDictionary[Extract, Review] = WeakKeyDictionary()
_LOCK = Lock()


def review(extract: Extract, progress: Progress) -> Review:
    """The faults, with what has been done about each and what the last upload did to it."""
    if not (known := already_reviewed(extract)):
        known = cancellable(lambda: _review(extract, progress), progress)
        with _LOCK:
            known = _KNOWN.setdefault(extract, known)
    return known


def checked(extract: Extract, progress: Progress) -> Checked:
    return review(extract, progress).checked


def already_reviewed(extract: Extract | None) -> Review | None:
    return _KNOWN.get(extract) if extract else None


def _review(extract: Extract, progress: Progress) -> Review:
    with _LOCK:
        known = list(_KNOWN.items())
    for other, found in known:
        if _differ_only_in_decisions(extract, other):
            return Review.of(found.checked, found.comparison, extract.choices)
    sent = extract
    if extract.choices.repairs:
        choices = extract.choices.without_decisions()
        sent = build_extract(extract.inputs, choices, progress.part(0, 0.1), extract)
    is_late, middle = _late_records(sent), 0.55 if sent.later_uploads else 1
    now = check(sent.dataset, progress.part(0.1, middle), is_late, _unchecked(sent))
    comparison: Comparison | None = None
    if sent.later_uploads:
        before = _before_last_upload(sent, now, is_late, progress.part(middle, 1))
        comparison = compare(before, now)
    return Review.of(now, comparison, extract.choices)


def _differ_only_in_decisions(one: Extract, other: Extract) -> bool:
    return (
        one.inputs.main is other.inputs.main
        and one.inputs.ledger is other.inputs.ledger
        and one.inputs.hashes == other.inputs.hashes
        and one.choices.without_decisions() == other.choices.without_decisions()
    )


def _before_last_upload(
    table: Extract, now: Checked, is_late: np.ndarray | None, progress: Progress
) -> Checked:
    *earlier, last = table.ledger.deliveries
    if last.account.corrected or last.account.retired:
        record_id, quiet = table.ledger.record_id, replace(progress, on_report=None)
        before = replaying.replay(table, earlier, record_id, quiet)
        return check(before.dataset, progress, _late_records(before), _unchecked(before))
    rows = np.flatnonzero(table.dataset.uploads < len(table.uploads) - len(last.files))
    is_late = None if is_late is None else is_late[rows]
    # An upload that changed no record put no column right, so only those now at fault matter.
    faulty = {name for fault in now.faults for name in fault.columns}
    return check(table.dataset.take(rows), progress, is_late, _unchecked(table), faulty)


def _unchecked(extract: Extract) -> list[str]:
    """Columns that look at a patient's other records, and so differ near the extract's ends.

    So does a spell's length, since the long ones among the last admissions have not ended. Its
    scores were recorded by nobody, and any fault in them is found in the codes.
    """
    patient = extract.dataset.or_blank(Role.PATIENT).name
    found = [name for name in extract.frame.names if patient in extract.frame.sources(name)]
    of_spells = STAY, *(score.name for score in published_scores())
    return [*found, *of_spells] if extract.choices.spells else found


def _late_records(extract: Extract) -> np.ndarray | None:
    """Those that an upload added to days and sources that were stored already."""
    records, dates = extract.dataset, extract.dataset.with_role(Role.DATE)
    # A corrected record is stored anew too, and cannot be told from a late one.
    deliveries = [d for d in extract.later_uploads if d.account.late > d.account.corrected]
    if not deliveries or dates is None or dates.values is None:
        return None
    until = {id(file): each.stored_until for each in deliveries for file in each.files}
    stored_until = np.array([until.get(id(file)) or np.nan for file in extract.uploads], float)
    sources = records.or_blank(Role.PRACTICE)
    joined = np.full(len(sources.labels), len(extract.uploads))
    np.minimum.at(joined, sources.codes, records.uploads)
    is_known = records.uploads > joined[sources.codes]
    return is_known & (row_values(dates) <= stored_until[records.uploads])
