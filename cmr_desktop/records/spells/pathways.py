"""What a patient's other spells say of each: earlier emergencies, transfers and readmission."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from cmr_desktop.records.dataset import MISSING, Column
from cmr_desktop.records.meaning.dates import as_days
from cmr_desktop.records.periods import covered_days
from cmr_desktop.records.shaping.groups import ranks
from cmr_desktop.records.spells.fields import Fields

READMISSION_DAYS = 30
_TRANSFER_DAYS = 1  # a journey may pass midnight
_DAYS_PER_PATIENT = 2**24
_MANY_SPELLS, _BUSY_DAY = 200, 2  # with fewer, a gap in the admissions says nothing
_QUIET_DAYS, _MISSED = 7, 20  # a provider has stopped if so long a silence should have held so many


@dataclass(frozen=True, eq=False)
class Stays:
    """For each spell, with NaN where it is not known."""

    admitted: np.ndarray
    discharged: np.ndarray
    died: np.ndarray
    emergency: np.ndarray
    backwards: int  # discharged before they were admitted, so with no known discharge

    @classmethod
    def of(cls, fields: Fields) -> "Stays":
        admitted, discharged = fields.days("admitted"), fields.days("discharged")
        died = fields.says("outcome", "died")
        if "outcome" not in fields.names:
            died = fields.says("destination", "destination_died")
        has_left = fields.says("outcome", "discharged") | died
        is_told = {"outcome", "discharged"} & set(fields.names)
        ends = np.where(has_left, fields.days("end"), np.nan) if is_told else fields.days("end")
        discharged = np.where(np.isnan(discharged), ends, discharged)
        is_known = (has_left | ~np.isnan(discharged)) & bool(fields.named("outcome", "destination"))
        is_backwards = discharged < admitted
        return cls(
            admitted,
            np.where(is_backwards, np.nan, discharged),
            np.where(is_known, died, np.nan),
            np.where(fields["method"].codes == MISSING, np.nan, fields.says("method", "emergency")),
            int(is_backwards.sum()),
        )


@dataclass(frozen=True, eq=False)
class Pathways:
    earlier_emergencies: np.ndarray
    readmitted: np.ndarray
    transfers: int  # spells that go on from another
    overlapping: int  # others that start before the patient's last has ended
    unfollowed: int  # whose 30 days are not all in the data
    last_day: float
    is_unlinked: bool = False  # nobody has a second spell, so the ID cannot be a patient's


def follow_patients(fields: Fields, stays: Stays, complete_until: date | None) -> Pathways:
    """Spells joined by transfers are one stay: one admission, and one final discharge."""
    earlier, readmitted = np.full((2, len(stays.admitted)), np.nan)
    rows = _in_order(fields, stays)
    if not len(rows) or "method" not in fields.names:
        return Pathways(earlier, readmitted, 0, 0, 0, np.nan)
    patients = fields["patient"].codes[rows].astype(np.int64)
    came, left = stays.admitted[rows], stays.discharged[rows]
    is_returning = np.diff(patients, prepend=-1) == 0
    if len(rows) >= _MANY_SPELLS and not is_returning.any():
        return Pathways(earlier, readmitted, 0, 0, 0, np.nan, is_unlinked=True)
    gaps = came - np.roll(left, 1)
    is_transfer = is_returning & (gaps <= _TRANSFER_DAYS) & _marked_as_transfer(fields, rows)
    firsts, stay_of = np.flatnonzero(~is_transfer), np.cumsum(~is_transfer) - 1
    is_emergency = np.maximum.reduceat(stays.emergency[rows] == 1, firsts)
    home = np.maximum.reduceat(left, firsts)
    has_died = np.maximum.reduceat(stays.died[rows] == 1, firsts)

    before = np.cumsum(is_emergency) - is_emergency
    before -= np.maximum.accumulate(np.where(is_returning[firsts], 0, before))
    earlier[rows] = before[stay_of]

    # Every patient's admissions lie on one line, so a binary search finds those in any period.
    origins = patients[firsts] * _DAYS_PER_PATIENT + _DAYS_PER_PATIENT // 2
    admissions, ends = origins + came[firsts], origins + np.nan_to_num(home)
    low = np.maximum(admissions.searchsorted(ends), np.arange(len(firsts)) + 1)
    high = admissions.searchsorted(ends + READMISSION_DAYS, "right")
    running = np.r_[0, np.cumsum(stays.emergency[rows[firsts]] == 1)]
    is_followed, last_day = _followed(home, fields["admitted"], complete_until)
    if not complete_until:
        ends_early = _early_ends(fields.trusts.codes[rows], came, last_day)
        is_followed &= home + READMISSION_DAYS <= np.minimum.reduceat(ends_early, firsts)
    # Even a known readmission is left out when its days are cut short, or the rate would be high.
    is_counted = is_followed & ~has_died
    readmitted[rows] = np.where(is_counted, running[high] > running[low], np.nan)[stay_of]
    return Pathways(
        earlier,
        readmitted,
        int(is_transfer.sum()),
        int((is_returning & (gaps < 0) & ~is_transfer).sum()),
        int((~is_followed & ~has_died)[stay_of].sum()),
        last_day if fields.named("discharged", "end") else np.nan,
    )


def _in_order(fields: Fields, stays: Stays) -> np.ndarray:
    """Patient by patient. Of two on one day, the first to end comes first, and a death last."""
    patients = fields["patient"].codes
    rows = np.flatnonzero((patients != MISSING) & ~np.isnan(stays.admitted))
    days = patients[rows].astype(np.int64) * _DAYS_PER_PATIENT + stays.admitted[rows]
    order = np.argsort(days)
    rows, days = rows[order], days[order]
    is_tied = np.diff(days) == 0
    if is_tied.any():
        places = np.flatnonzero(np.r_[is_tied, False] | np.r_[False, is_tied])
        tied = rows[places]
        rows[places] = tied[
            np.lexsort(
                [
                    tied,
                    stays.emergency[tied],
                    fields.says("method", "transferred")[tied],
                    ranks(fields["time"].take(tied)),
                    stays.died[tied] == 1,
                    stays.discharged[tied],
                    days[places],
                ]
            )
        ]
    return rows


def _marked_as_transfer(fields: Fields, rows: np.ndarray) -> np.ndarray:
    """By its own admission, or by the discharge from the spell before."""
    trusts = fields.trusts.codes[rows]
    has_moved = (trusts != np.roll(trusts, 1)) | (trusts == MISSING)
    came_from, sent_to = (fields.says(fact, "hospital")[rows] for fact in ("origin", "destination"))
    is_between_hospitals = has_moved & (came_from | np.roll(sent_to, 1))
    return fields.says("method", "transferred")[rows] | is_between_hospitals


def _early_ends(trusts: np.ndarray, came: np.ndarray, last_day: float) -> np.ndarray:
    """For each spell, the day on which its provider's data stop, if they surely stop early."""
    counts = np.bincount(trusts)
    first, last = np.full(len(counts), np.inf), np.full(len(counts), -np.inf)
    np.minimum.at(first, trusts, came)
    np.maximum.at(last, trusts, np.where(came <= last_day, came, -np.inf))
    is_seen = np.isfinite(last)
    silence, span = last_day - last[is_seen], last[is_seen] - first[is_seen] + 1
    has_stopped = np.zeros(len(counts), bool)
    has_stopped[is_seen] = (silence > _QUIET_DAYS) & (silence * counts[is_seen] / span > _MISSED)
    return np.where(has_stopped & (counts >= _MANY_SPELLS), last, np.inf).take(trusts)


def _followed(
    home: np.ndarray, admitted: Column, complete_until: date | None
) -> tuple[np.ndarray, float]:
    """Whether the data have admissions for all the days after each discharge, and their end."""
    if complete_until:
        return home + READMISSION_DAYS <= as_days(complete_until), as_days(complete_until)
    assert admitted.values is not None
    # A slip such as the year 2061 must not pass for the end of follow-up.
    is_used = admitted.counts > 0
    is_past = is_used & (admitted.values <= as_days(date.today()))
    counts = admitted.counts * (is_past if is_past.any() else is_used)
    dates = admitted.values[1:][counts[1:] > 0]
    if counts.sum() < max(_MANY_SPELLS, _BUSY_DAY * len(dates)):
        return home + READMISSION_DAYS <= dates.max(), dates.max()
    days = covered_days(replace(admitted).counted(counts))
    days = days[days <= dates.max()]
    is_unbroken = (
        days[READMISSION_DAYS - 1 :] - days[: 1 - READMISSION_DAYS] == READMISSION_DAYS - 1
    )
    day_after = np.nan_to_num(home + 1, nan=days[-1] + 1).astype(np.int64)
    return np.isin(day_after, days[: 1 - READMISSION_DAYS][is_unbroken], kind="table"), days[-1]
