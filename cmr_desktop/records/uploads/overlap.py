"""Which of an upload's records are new, and which stored ones it corrects or retires."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from cmr_desktop.core.progress import Progress
from cmr_desktop.records.coding import count_distinct, flags, matching
from cmr_desktop.records.dataset import MISSING, Column, Dataset, Role
from cmr_desktop.records.reading.sources import Upload
from cmr_desktop.records.uploads.ledger import Account, Delivery, Overlap, Qualm
from cmr_desktop.records.uploads.matching import Matches, by_content, by_id
from cmr_desktop.records.uploads.pairing import UNPAIRED
from cmr_desktop.records.uploads.timeline import Timeline


@dataclass(frozen=True, eq=False)
class Outcome:
    copy_of: np.ndarray  # for each sent record, the stored one that stands for it, if any
    is_retired: np.ndarray  # for each stored record, whether corrected or no longer sent
    is_overruled: np.ndarray  # for each sent record, whether it differs from that one
    account: Account
    unsteady: tuple[str, ...]  # ignored columns that were not compared


@dataclass(frozen=True)
class Terms:
    """What is known of an upload, apart from its records."""

    overlap: Overlap | None
    record_id: str | None
    earlier: Sequence[Delivery]
    files: Sequence[Upload]
    overruled: Sequence[Qualm] = ()

    def heeds(self, qualm: Qualm) -> bool:
        return self.overlap != "replace" and qualm not in self.overruled

    @property
    def copied(self) -> list[Delivery]:
        """The earlier uploads that were the very same files."""
        hashes = [file.sha256 for file in self.files]
        return [old for old in self.earlier if [file.sha256 for file in old.files] == hashes]


def settle(stored: Dataset, sent: Dataset, terms: Terms, progress: Progress) -> Outcome:
    """Both have the same columns. Raises `Question` if only the user can say."""
    line = Timeline.of(stored, sent)
    if terms.record_id and len(stored):
        found = by_id(stored, sent, line, terms.record_id)
    else:
        overlap = terms.overlap if terms.heeds("lacking") else "replace"
        found = by_content(stored, sent, line, overlap, bool(terms.copied), progress)
    differs = np.zeros(len(sent), bool)
    for rows in found.differs_in.values():
        differs[rows] = True

    is_older = terms.heeds("older") and _is_older(line.sent_period, terms.earlier)
    outdated = _drop_changes(found) if is_older else 0
    damaged = _drop_damage(found, stored, sent) if terms.heeds("damaged") else {}

    copy_of, is_retired, filled_in, changed = found.partner.copy(), found.is_deleted.copy(), {}, {}
    for name, rows in found.differs_in.items():
        copy_of[rows], is_retired[found.partner[rows]] = UNPAIRED, True
        blanks = int(np.count_nonzero(stored[name].codes[found.partner[rows]] == MISSING))
        filled_in[name], changed[name] = blanks, len(rows) - blanks
    is_added, is_repeated = found.partner == UNPAIRED, copy_of != UNPAIRED
    first, last = line.stored_period or (np.inf, -np.inf)
    is_stored_day = (line.days >= first) & (line.days <= last)
    if line.is_monthly:  # the last month is still being sent
        is_stored_day[line.stored.day.max(initial=0)] = False
    patient = stored.with_role(Role.PATIENT)
    account = Account(
        added=int(is_added.sum()),
        late=int(np.count_nonzero(is_added & is_stored_day.take(line.sent.day))),
        repeated=int(is_repeated.sum()),
        corrected=sum(map(len, found.differs_in.values())),
        retired=int(found.is_deleted.sum()),
        in_doubt=found.in_doubt,
        filled_in={name: count for name, count in filled_in.items() if count},
        changed={name: count for name, count in changed.items() if count},
        damaged=damaged,
        outdated=outdated,
        retired_patients=count_distinct(patient.codes[found.is_deleted]) if patient else None,
    )
    return Outcome(copy_of, is_retired, differs & is_repeated, account, found.unsteady)


def _is_older(period: tuple[int, int] | None, earlier: Sequence[Delivery]) -> bool:
    """Whether it is an earlier issue of a stored upload, and knows nothing of later changes."""
    if not period:
        return False
    start, end = period
    for first, last in filter(None, (each.period for each in earlier)):
        is_most_of_it = 2 * (end - first) > last - first  # as a cumulative extract would be
        if first <= end < last and (start < first or (start == first and is_most_of_it)):
            return True
    return False


def _drop_changes(found: Matches) -> int:
    """Leave every stored record as it is, and say how many would have changed."""
    changes = sum(map(len, found.differs_in.values())) + int(found.is_deleted.sum())
    found.differs_in, found.in_doubt = {}, 0
    found.is_deleted[:] = False
    return changes


def _drop_damage(found: Matches, stored: Dataset, sent: Dataset) -> dict[str, int]:
    """Leave the stored values that the upload has only lost, and say how many in each column."""
    damaged = {}
    for name, rows in found.differs_in.items():
        old, new = stored[name].take(found.partner[rows]), sent[name].take(rows)
        if (is_lost := _is_damaged(old, new) & found.is_only_change[rows]).any():
            found.differs_in[name], damaged[name] = rows[~is_lost], int(is_lost.sum())
    return damaged


def _is_damaged(old: Column, new: Column) -> np.ndarray:
    """Which rows have lost their value, or the digits or seconds that a spreadsheet drops."""
    was, now = (column.labels.take(column.codes) for column in (old, new))
    is_cut = matching(now, r"\d(\.\d+)?E\+\d+") | (new.codes == MISSING)
    if (is_time := matching(was, r"\d\d:\d\d:\d\d")).any():
        minutes = [pc.utf8_slice_codeunits(each, 0, 5) for each in (was, now)]
        is_cut |= is_time & matching(now, r"\d\d:\d\d(:00)?") & flags(pc.equal(*minutes))
    return is_cut & (old.codes != MISSING)
