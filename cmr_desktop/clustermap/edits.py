"""Merging, splitting and naming clusters by hand.

An edit points at records, never at cluster numbers, so it can be replayed on another mesh.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cmr_desktop.clustermap.segmentation import UNCLUSTERED
from cmr_desktop.records.coding import narrow


@dataclass(frozen=True)
class Anchor:
    """A cluster, known by a typical record and by its size at the time."""

    row: int
    size: int


@dataclass(frozen=True)
class Rename:
    cluster: Anchor
    name: str  # empty brings the automatic name back


@dataclass(frozen=True)
class Merge:
    clusters: tuple[Anchor, ...]


@dataclass(frozen=True, eq=False)
class Split:
    parts: tuple[np.ndarray, ...]  # the rows of each new cluster
    by: str | None = None  # the column whose values they differ in, if there is one
    number: int | None = None  # that its one part had on an earlier map


Edit = Rename | Merge | Split


@dataclass(frozen=True, eq=False)
class Edited:
    labels: np.ndarray
    names: dict[int, str]
    dormant: int  # edits whose clusters this mesh does not have


def apply_edits(labels: np.ndarray, edits: Sequence[Edit]) -> Edited:
    """A merged cluster keeps its lowest number, a split takes a new one, and none is reused."""
    if not edits:
        return Edited(labels, {}, 0)
    labels, sizes = labels.astype(np.int32), np.bincount(labels).tolist()
    names: dict[int, str] = {}
    dormant = 0

    def find(anchor: Anchor) -> int | None:
        # Under a very different mesh, the record's cluster is no longer the one that was meant.
        number = int(labels[anchor.row])
        alike = anchor.size / 2 <= sizes[number] <= anchor.size * 2
        return number if alike and number != UNCLUSTERED else None

    for edit in edits:
        match edit:
            case Split(parts):
                for rows in parts:
                    for number, lost in zip(*np.unique_counts(labels[rows]), strict=True):
                        sizes[number] -= int(lost)
                    number = edit.number or len(sizes)
                    sizes += [0] * (number + 1 - len(sizes))
                    if sizes[number]:  # another mesh has numbered its clusters afresh
                        number, sizes = len(sizes), [*sizes, 0]
                    labels[rows], sizes[number] = number, len(rows)
            case Rename(anchor, name) if number := find(anchor):
                names[number] = name
            case Merge(anchors) if (
                len(numbers := sorted(set(filter(None, map(find, anchors))))) > 1
            ):
                kept, *absorbed = numbers
                labels[np.isin(labels, absorbed, kind="table")] = kept
                names[kept] = next(filter(None, map(names.get, numbers)), "")
                for number in absorbed:
                    sizes[kept], sizes[number] = sizes[kept] + sizes[number], 0
            case _:
                dormant += 1
    given = {number: name for number, name in names.items() if name and sizes[number]}
    return Edited(narrow(labels, len(sizes)), given, dormant)
