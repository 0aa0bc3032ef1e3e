"""Estimating whether a record with no Episode type was incident. Nothing recorded is changed."""

from dataclasses import dataclass
from math import prod

import numpy as np

from cmr_desktop.records.counting import distinct
from cmr_desktop.records.dataset import MISSING, Column, Dataset, Role
from cmr_desktop.records.episode_types import (
    TYPES,
    EpisodeSettings,
    EpisodeType,
    episode_column,
    types_of,
)
from cmr_desktop.surveillance.columns import code_column

INCIDENT, NOT_INCIDENT, UNKNOWN = range(3)  # what was recorded, or what the 28-day rule says
LOOK_BACK = 28
SIMILAR, RULE, BOTH = range(3)
WAYS = "Similar records", f"The {LOOK_BACK}-day rule", "Both together"
ASSUMPTION = (
    "Estimates assume that records with no Episode type are incident as often as "
    "similar records with one."
)
_PRIOR_RECORDS = 10  # how many records' worth of weight the broader group has
_FOLDS = 5
_MOST_MEASURED = 300_000  # records, of whole patients
_FEWEST_MEASURED, _CLEARLY_BETTER = 100, 0.02  # before a way other than the first is chosen


@dataclass(frozen=True, eq=False)
class Accuracy:
    """By kind of code, with recorded types hidden. The last two have a row for each way."""

    kinds: np.ndarray  # by code
    tested: np.ndarray
    recorded: np.ndarray  # as incident
    estimated: np.ndarray
    error: np.ndarray  # Brier's score, summed over the records

    @property
    def chosen(self) -> np.ndarray:
        best = self.error.argmin(axis=0)
        is_better = self.error.min(axis=0) < (1 - _CLEARLY_BETTER) * self.error[SIMILAR]
        return np.where(is_better & (self.tested >= _FEWEST_MEASURED), best, SIMILAR)


def recorded_states(dataset: Dataset, settings: EpisodeSettings) -> np.ndarray:
    """Incident means first or new. With no Episode column, nothing is known."""
    if not (column := episode_column(dataset, settings)):
        return np.full(len(dataset), UNKNOWN, np.uint8)
    states = np.array([state_of(kind) for kind in TYPES], np.uint8)
    return states[types_of(column, settings)].take(column.codes)


def state_of(kind: EpisodeType) -> int:
    if kind is EpisodeType.MISSING:
        return UNKNOWN
    return INCIDENT if kind in (EpisodeType.FIRST, EpisodeType.NEW) else NOT_INCIDENT


def estimate(
    records: Dataset, states: np.ndarray, days: np.ndarray, kinds: np.ndarray, band: Column
) -> tuple[np.ndarray, Accuracy]:
    """Each record's chance of being incident, by the way that is most accurate for its kind.

    Codes of one of the `kinds` are of one condition. Some of the `states` must be known.
    """
    code, kinds = code_column(records), distinct(kinds)[1].astype(np.int64)
    shape = len(code.labels), len(band.labels), 3, 3  # the last two: the rule, and the record
    cells = code.codes * np.int64(prod(shape[1:]))
    cells += band.codes * np.int32(9)
    cells += states

    sample = _measured(records)
    ruled = np.full(len(records), UNKNOWN, np.uint8)
    ruled[sample] = look_back(records, sample, days, kinds)
    practice = records.or_blank(Role.PRACTICE)
    groups = practice.codes[sample] if practice.distinct > 1 else np.arange(len(sample))
    folds = distinct(groups)[1] % _FOLDS * np.int64(prod(shape))
    by_fold = np.bincount(folds + cells[sample] + 3 * ruled[sample], None, _FOLDS * prod(shape))
    accuracy = _accuracy(by_fold.reshape(_FOLDS, *shape), kinds)

    way_of_code = accuracy.chosen[kinds]
    if len(sample) < len(records) and way_of_code.any():
        rows = np.flatnonzero((way_of_code != SIMILAR).take(code.codes))
        ruled[rows] = look_back(records, rows, days, kinds)
    cells += 3 * ruled
    counts = np.bincount(cells, minlength=prod(shape)).reshape(shape)
    chances = np.zeros(shape, np.float32)
    chances[..., INCIDENT] = 1
    chances[..., UNKNOWN] = _chances(counts, kinds)[way_of_code, np.arange(shape[0])]
    return chances.take(cells), accuracy


def look_back(
    dataset: Dataset, rows: np.ndarray, days: np.ndarray, kinds: np.ndarray
) -> np.ndarray:
    """The 28-day rule: incident unless the patient had the same condition in the 28 days before.

    It is unknown without a patient ID, or unless all those days are covered, for that practice.
    The `rows` must have all of a patient's records of a condition, or none.
    """
    ruled = np.full(len(rows), UNKNOWN, np.uint8)
    patient, dates = dataset.with_role(Role.PATIENT), dataset.or_blank(Role.DATE)
    if not patient or dates.values is None:
        return ruled
    is_covered = np.isin(dates.values, days)
    day_of_date = np.where(is_covered, dates.values - days[0], -1).astype(np.int32)
    before = np.searchsorted(days, dates.values) - np.searchsorted(days, dates.values - LOOK_BACK)
    used = np.flatnonzero(is_covered[dates.codes[rows]] & (patient.codes[rows] != MISSING))
    rows, practice = rows[used], dataset.or_blank(Role.PRACTICE)
    day, own = day_of_date[dates.codes[rows]], practice.codes[rows]
    joined = np.full(len(practice.labels), days[-1] - days[0], np.int32)
    np.minimum.at(joined, own, day)
    # A small practice has empty days, so one that appears in the first week was there all along.
    joined[joined < 7] = 0
    is_seen = (before == LOOK_BACK)[dates.codes[rows]] & (day - joined[own] >= LOOK_BACK)

    span = int(days[-1] - days[0]) + LOOK_BACK + 1  # so that two histories never look adjacent
    kind = kinds[code_column(dataset).codes[rows]]
    keys = (patient.codes[rows] * np.int64(kinds.max() + 1) + kind) * span + day
    order = np.argsort(keys)
    gaps = np.diff(keys[order], prepend=-span)
    # Records of one day are all judged against the day before them.
    gaps = gaps[np.maximum.accumulate(np.where(gaps > 0, np.arange(len(gaps)), 0))]
    ruled[used[order]] = np.where(gaps > LOOK_BACK, INCIDENT, NOT_INCIDENT)
    ruled[used[~is_seen]] = UNKNOWN
    return ruled


def _measured(records: Dataset) -> np.ndarray:
    every, patient = -(-len(records) // _MOST_MEASURED), records.with_role(Role.PATIENT)
    if every == 1 or not patient:
        return np.arange(0, len(records), every)
    return np.flatnonzero((np.arange(len(patient.labels)) % every == 1).take(patient.codes))


def _chances(counts: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Ways by code, age band and what the rule says."""
    incident = counts[..., INCIDENT]
    typed = incident + counts[..., NOT_INCIDENT]
    similar = _shares(incident.sum(2, keepdims=True), typed.sum(2, keepdims=True), kinds)
    similar = np.broadcast_to(similar, incident.shape)
    rule, both = similar.copy(), _shares(incident, typed, kinds)
    rule[..., INCIDENT], rule[..., NOT_INCIDENT] = 1, 0
    both[..., UNKNOWN] = similar[..., UNKNOWN]
    return np.array([similar, rule, both])


def _shares(incident: np.ndarray, typed: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """An age band is drawn towards its code's share, that to its kind's, and that to the whole."""
    by_code = np.array([incident, typed]).sum(axis=2).swapaxes(0, 1)
    by_kind = np.zeros((kinds.max() + 1, *by_code.shape[1:]))
    np.add.at(by_kind, kinds, by_code)
    whole = by_code.sum(axis=0)
    chance = (whole[0] + 0.5) / (whole[1] + 1)
    for others in (by_kind[kinds] - by_code, by_code):
        chance = (others[:, 0] + _PRIOR_RECORDS * chance) / (others[:, 1] + _PRIOR_RECORDS)
    return np.asarray((incident + _PRIOR_RECORDS * chance[:, None]) / (typed + _PRIOR_RECORDS))


def _accuracy(by_fold: np.ndarray, kinds: np.ndarray) -> Accuracy:
    """Hide a fifth of the practices at a time, and estimate the types that they did record."""
    whole = by_fold.sum(axis=0)
    estimated, error = np.zeros((2, len(WAYS), len(kinds)))
    for hidden in by_fold:
        yes, no = hidden[..., INCIDENT], hidden[..., NOT_INCIDENT]
        chance = _chances(whole - hidden, kinds)
        estimated += (chance * (yes + no)).sum(axis=(2, 3))
        error += (yes * (1 - chance) ** 2 + no * chance**2).sum(axis=(2, 3))
    yes, no = (whole[..., state].sum(axis=(1, 2)) for state in (INCIDENT, NOT_INCIDENT))
    sums = np.array([np.bincount(kinds, each) for each in (yes + no, yes, *estimated, *error)])
    return Accuracy(kinds, sums[0], sums[1], *np.split(sums[2:], 2))
