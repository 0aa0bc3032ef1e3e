"""Whether rows that share one column's value share another's."""

import numpy as np

from cmr_desktop.records.coding import spread
from cmr_desktop.records.dataset import MISSING, Column

SAMPLE_ROWS = 20_000


def disagreements(key: Column, other: Column) -> tuple[int, float]:
    """Of a sample of pairs that share a key, how many differ, and how many would by chance."""
    rows = spread(len(key.codes), SAMPLE_ROWS)
    rows = rows[(key.codes[rows] != MISSING) & (other.codes[rows] != MISSING)]
    rows = rows[np.argsort(key.codes[rows], stable=True)]
    keys, values = key.codes[rows], other.codes[rows]
    paired = keys[1:] == keys[:-1]
    shares = np.unique(values, return_counts=True)[1] / max(len(values), 1)
    differing = np.count_nonzero(paired & (values[1:] != values[:-1]))
    return int(differing), float(paired.sum() * (1 - shares @ shares))


def agreement(key: Column, other: Column) -> float:
    """0 as by chance, and 1 always."""
    differing, by_chance = disagreements(key, other)
    return 1 - differing / by_chance if by_chance else 0.0
