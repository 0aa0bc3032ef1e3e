"""The synthetic demo's next upload: one week on, with an outbreak and a silent practice."""

import numpy as np

from cmr_desktop.core.errors import InputError
from cmr_desktop.records.coding import among, number_column, row_values, with_values
from cmr_desktop.records.dataset import ColumnType, Dataset, Role

_OUTBREAK_CODE, _OUTBREAK_SHARE = "H27z.", 0.08


def following_week(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """The first week goes, and a new one is drawn from the records of all the weeks."""
    dates, code, age, practice = map(
        dataset.with_role, (Role.DATE, Role.CODE, Role.AGE, Role.PRACTICE)
    )
    if not (dates and code and age and practice and age.values is not None):
        raise InputError(
            "The next synthetic upload needs the demo’s columns, with their usual roles."
        )
    days, ages = row_values(dates), row_values(age)
    week = int(7 * len(dataset) / (np.ptp(days) + 1))
    ill = np.flatnonzero(
        among(code.labels, [_OUTBREAK_CODE])[code.codes] & (ages >= 5) & (ages < 15)
    )
    new = np.r_[
        rng.choice(len(dataset), week),
        rng.choice(ill, int(week * _OUTBREAK_SHARE) * bool(len(ill))),
    ]
    new = new[practice.codes[new] != practice.counts.argmax()]
    kept = np.flatnonzero(days >= days.min() + 7)
    moved = number_column(
        dates.name, np.r_[days[kept], days.max() + 1 + (days[new] - days.max() - 1) % 7], Role.DATE
    )
    assert moved.values is not None
    later = with_values(moved, moved.values, ColumnType.DATE)
    rows = np.r_[kept, new]
    return Dataset.of(
        *(later if column is dates else column.take(rows) for column in dataset.columns)
    )
