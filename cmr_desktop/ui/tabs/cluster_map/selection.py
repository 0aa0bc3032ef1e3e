"""The one selection that the scatter, the tables and the card share."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cmr_desktop.clustermap.clusters import Clusters


@dataclass(frozen=True, eq=False)
class Selection:
    rows: np.ndarray
    clusters: tuple[int, ...]  # those that the rows belong to, with the most rows first
    whole: bool  # clusters were chosen, rather than single records

    @classmethod
    def of_clusters(cls, clusters: Clusters, numbers: Iterable[int]) -> "Selection | None":
        known = {n for n in numbers if n < len(clusters.sizes) and clusters.sizes[n]}
        chosen = sorted(known, key=lambda number: (-clusters.sizes[number], number))
        wanted = np.zeros(len(clusters.sizes), bool)
        wanted[chosen] = True
        return (
            cls(np.flatnonzero(wanted.take(clusters.labels)), tuple(chosen), True)
            if chosen
            else None
        )

    @classmethod
    def of_records(cls, clusters: Clusters, rows: np.ndarray) -> "Selection | None":
        counts = np.bincount(clusters.labels[rows])
        touched = np.argsort(-counts, stable=True)[: np.count_nonzero(counts)]
        return cls(rows, tuple(touched.tolist()), False) if len(rows) else None
