"""How one upload differs from the others: what it replaces, drops, corrects and brings in."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.clustermap.counting import distinct
from cmr_desktop.clustermap.episodes import episode_column
from cmr_desktop.clustermap.weekly.monitor import Monitor, NewCode
from cmr_desktop.clustermap.weekly.tally import UNKNOWN, recorded_states
from cmr_desktop.clustermap.weekly.uploads import Combined, content_keys
from cmr_desktop.records.dataset import Dataset, Role


def differences(
    monitor: Monitor, combined: Combined, place: int, titles: list[str]
) -> dict[str, Any]:
    """These fields of an `Update`, for the upload in this place. `titles` are the codes'."""
    stacked, replaced = combined.stacked, combined.replaced[place]
    own, has_ids = slice(*combined.starts[place : place + 2]), bool(monitor.settings.record_id)
    others, here = _elsewhere_and_here(stacked, own, Role.CODE)
    fresh = np.flatnonzero((others[1:] == 0) & (here[1:] > 0) & others.any()) + 1
    fresh = fresh[np.argsort(-here[fresh], stable=True)]
    known, reporting = _elsewhere_and_here(stacked, own, Role.PRACTICE)
    return {
        "replaced": len(replaced),
        "lost": 0 if has_ids else _lost(stacked, replaced, own),
        "superseded": int(np.count_nonzero(~combined.kept[own])),
        "strangers": 0 if has_ids else _strangers(stacked, own, known == 0),
        "filled_in": _filled_in(monitor, stacked, replaced, own),
        "absent_practices": int(np.count_nonzero((known > 0) & (reporting == 0))),
        "new_codes": tuple(NewCode(titles[at], int(here[at])) for at in fresh),
    }


def _elsewhere_and_here(stacked: Dataset, own: slice, role: Role) -> tuple[np.ndarray, np.ndarray]:
    """How many rows have each value, in the other uploads and in this one."""
    column = stacked.or_blank(role)
    here = np.bincount(column.codes[own], minlength=len(column.labels))
    return column.counts - here, here


def _lost(stacked: Dataset, replaced: np.ndarray, own: slice) -> int:
    practice, dates = map(stacked.or_blank, (Role.PRACTICE, Role.DATE))
    overlaps = dates.codes[own] <= dates.codes[replaced].max(initial=0)
    before, now = (
        np.bincount(codes, minlength=len(practice.labels))
        for codes in (practice.codes[replaced], practice.codes[own][overlaps])
    )
    return int((before - now).clip(min=0).sum())


def _strangers(stacked: Dataset, own: slice, is_new_practice: np.ndarray) -> int:
    practice = stacked.with_role(Role.PRACTICE)
    if not practice or not is_new_practice[practice.counts > 0].any():
        return 0
    is_stored_day = _elsewhere_and_here(stacked, own, Role.DATE)[0] > 0
    overlaps = is_stored_day[stacked.or_blank(Role.DATE).codes[own]]
    return int(np.count_nonzero(overlaps & is_new_practice[practice.codes[own]]))


def _filled_in(monitor: Monitor, stacked: Dataset, replaced: np.ndarray, own: slice) -> int:
    settings, record_id = monitor.run.episode_settings, monitor.settings.record_id
    if not len(replaced) or not (episode := episode_column(stacked, settings)):
        return 0
    rows = np.r_[replaced, own]
    keys = (
        stacked[record_id].codes[rows] if record_id else content_keys(stacked, rows, episode.name)
    )
    is_missing = recorded_states(stacked, settings)[rows] == UNKNOWN
    return _count_filled_in(keys, rows >= own.start, is_missing)


def _count_filled_in(keys: np.ndarray, is_new: np.ndarray, is_missing: np.ndarray) -> int:
    """How many records that had no type now have one, given keys to the rest of each record."""
    blanks, before = np.unique(keys[is_missing & ~is_new], return_counts=True)
    still = np.sort(keys[is_missing & is_new])
    suspects = blanks[before > still.searchsorted(blanks, "right") - still.searchsorted(blanks)]
    rows = np.flatnonzero(pc.is_in(keys, pa.array(suspects)).to_numpy(zero_copy_only=False))
    found, record = distinct(keys[rows])
    cells = record.astype(np.int64) * 4 + 2 * is_new[rows] + is_missing[rows]
    was_typed, was_missing, now_typed, now_missing = (
        np.bincount(cells, minlength=4 * len(found)).reshape(-1, 4).T
    )
    return int(np.minimum(was_missing - now_missing, now_typed - was_typed).clip(min=0).sum())
