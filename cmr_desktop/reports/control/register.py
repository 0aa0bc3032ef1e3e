"""What a release told its readers, kept so that later ones can be audited with it.

It holds true counts, so it is as confidential as the project. Labels from the records are kept only
as hashes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

UNBOUNDED = np.iinfo(np.int32).max
EQUATION = -1

# One count in one place. Cells that hold the same count of the same records share a `quantity`.
CELL = np.dtype([
    ("key", "u8"),  # its table, row and column; 0 if it is in no table
    ("name", "u8"),  # what tells that a cell in another table is the same count
    ("quantity", "u8"),
    ("value", "i4"),
    ("low", "i4"),  # the least and the most that a reader knows it could be
    ("high", "i4"),
    ("flags", "u1"),
])  # fmt: skip
# The weighted sum of a relation's quantities can fall by its `slack`, and rise freely. If the
# slack is EQUATION the sum is zero, and the whole has a negative weight.
TERM = np.dtype([("relation", "u8"), ("quantity", "u8"), ("weight", "i2"), ("slack", "i2")])
# A hidden count was shown to be free by moving this quantity so. A later step replaces an earlier.
RELIANCE = np.dtype([("secret", "u8"), ("quantity", "u8"), ("step", "i1")])


class Flag(IntEnum):
    KNOWN = 1  # printed, or taken to be printed somewhere
    PRINTED = 2
    SECRET = 4  # hidden by the rule
    WITHHELD = 8  # by the audit
    TIGHT = 16  # a sum with a hidden count in it has narrowed its bounds
    IS_PART = 32  # a row of a table that shares out one whole, so no other row is the same count
    ESTIMATE = 64  # it may change though no record has, so its change counts nobody


@dataclass(frozen=True, eq=False)
class Released:
    """One release. Its arrays have only what the releases before it had not already told."""

    id: str
    rule: str
    fingerprint: str  # of the project's records at the time
    examined: int  # counts printed
    hidden: int  # of them, by the rule
    withheld: int  # and by the audit
    cells: np.ndarray
    terms: np.ndarray
    reliances: np.ndarray
    # By a condition's name and by its definition, the name that its cells' keys were made from.
    first_names: dict[str, str] = field(default_factory=dict)


def first_names(register: Sequence[Released], definitions: Mapping[str, str]) -> dict[str, str]:
    """A condition is known again if either its definition or its name is unchanged."""
    known = {key: name for each in register for key, name in each.first_names.items()}
    found = {}
    for name, definition in definitions.items():
        found[name] = found[definition] = known.get(definition, known.get(name, name))
    return found


def has(cells: np.ndarray, flag: Flag) -> np.ndarray:
    return cells["flags"] & int(flag) > 0


def marks(cells: np.ndarray) -> np.ndarray:
    """The same for the same value in the same place."""
    return mixed(cells["key"], cells["value"])


def mixed(*parts: np.ndarray | int) -> np.ndarray:
    """One hash of several whole numbers, by the finishing step of SplitMix64."""
    found = np.ones(1, np.uint64)
    for part in parts:
        found = found * np.uint64(3) + np.asarray(part).astype(np.uint64)
        found = (found ^ (found >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        found = (found ^ (found >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        found ^= found >> np.uint64(31)
    return found


def terms_of(
    quantities: np.ndarray, weights: np.ndarray | list[int], slack: np.ndarray | int = EQUATION
) -> np.ndarray:
    """A relation for each row of `quantities`, numbered from 0."""
    terms = np.zeros(quantities.shape, TERM)
    terms["relation"], terms["quantity"] = np.arange(len(quantities))[:, None], quantities
    terms["weight"], terms["slack"] = weights, np.reshape(slack, (-1, 1))
    return terms.ravel()


def joined(groups: list[np.ndarray]) -> np.ndarray:
    """Groups of terms, each numbered from 0, as one."""
    terms = np.concatenate([np.zeros(0, TERM), *groups])
    sizes = [int(each["relation"].max()) + 1 if len(each) else 0 for each in groups]
    starts = np.cumsum([0, *sizes])[:-1].astype(np.uint64)
    terms["relation"] += np.repeat(starts, [len(each) for each in groups])
    return terms
