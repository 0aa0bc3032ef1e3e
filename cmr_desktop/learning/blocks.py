"""Standardised inputs in blocks of rows, with the columns that are mostly zero kept sparse."""

from dataclasses import dataclass
from typing import Any

import numpy as np

Matrix = Any  # a numpy array or a scipy.sparse matrix, with a row for each record

_SPARSE_BELOW = 0.12  # the share of a column that is not zero
_FEWEST_SPARSE_CELLS = 500_000  # with fewer, a second product costs more than it saves
_CACHED_CELLS = 400_000  # a dense block of this size stays in the cache between its two products
_BLOCK_ROWS = (256, 8192)
SPARSE_CELLS_AT_ONCE = 500_000  # that are not zero
_SAMPLED_ROWS = 2000


def rows_at_once(sparse: Matrix) -> int:
    """Few enough to bound the memory and the wait for Cancel, however full the rows are."""
    rows = sparse.shape[0]
    return max(min(SPARSE_CELLS_AT_ONCE * rows // max(sparse.nnz, 1), rows), 1)


@dataclass(frozen=True, eq=False)
class Layout:
    """Blocks hold the columns in this `order`, of which the first `dense` are dense."""

    order: np.ndarray
    dense: int
    block_rows: int

    @classmethod
    def of(cls, inputs: Matrix) -> "Layout":
        rows, width = inputs.shape
        if not isinstance(inputs, np.ndarray):
            return cls(np.arange(width), 0, rows_at_once(inputs))
        is_sparse = (inputs[:: rows // _SAMPLED_ROWS + 1] != 0).mean(axis=0) < _SPARSE_BELOW
        is_sparse &= is_sparse.sum() * rows >= _FEWEST_SPARSE_CELLS
        dense = int((~is_sparse).sum())
        block_rows = int(np.clip(_CACHED_CELLS // max(dense, 1), *_BLOCK_ROWS))
        return cls(np.argsort(is_sparse, stable=True), dense, block_rows)

    def split(self, rows: Matrix) -> "Inputs":
        from scipy.sparse import csr_array

        if not isinstance(rows, np.ndarray):
            return Inputs(np.zeros((rows.shape[0], 0)), csr_array(rows, dtype=float))
        dense, rest = np.split(self.order, [self.dense])
        if not len(rest):
            return Inputs(rows, None)
        columns, places = np.divmod(np.flatnonzero((rows.T != 0)[rest]), len(rows))
        cells = rows[places, rest[columns]], (places, columns)
        return Inputs(rows[:, dense], csr_array(cells, (len(rows), len(rest)), dtype=float))


class Inputs:
    """Some rows of a matrix: its dense columns, followed by its sparse ones if it has any."""

    def __init__(self, dense: np.ndarray, sparse: Matrix | None) -> None:
        self.dense, self.sparse = dense, sparse
        self._turned = None if sparse is None else sparse.T

    def times(self, columns: np.ndarray) -> np.ndarray:
        split = self.dense.shape[1]
        if self.sparse is None:
            return self.dense @ columns
        product = self.sparse @ columns[split:]
        if split:
            product += self.dense @ columns[:split]
        return product

    def transposed_times(self, columns: np.ndarray) -> np.ndarray:
        if self._turned is None:
            return self.dense.T @ columns
        product = self._turned @ columns
        return np.vstack([self.dense.T @ columns, product]) if self.dense.shape[1] else product

    def take(self, kept: np.ndarray) -> "Inputs":
        """The columns in this mask."""
        if kept.all():
            return self
        dense, sparse = map(np.flatnonzero, np.split(kept, [self.dense.shape[1]]))
        return Inputs(self.dense[:, dense], None if self.sparse is None else self.sparse[:, sparse])

    def squared(self) -> "Inputs":
        if (sparse := self.sparse) is not None:
            sparse = type(sparse)((sparse.data**2, sparse.indices, sparse.indptr), sparse.shape)
        return Inputs(self.dense**2, sparse)

    def gram(self, weights: np.ndarray) -> np.ndarray:
        roots = np.sqrt(weights)
        dense = self.dense * roots
        if self.sparse is None:
            return dense.T @ dense
        sparse = self.sparse.multiply(roots).tocsr()
        across = sparse.T @ dense
        return np.block([[dense.T @ dense, across.T], [across, (sparse.T @ sparse).toarray()]])

    def rescaled(self, centre: np.ndarray, scale: np.ndarray, precision: type) -> "Inputs":
        """Sparse columns are not centred, since that would fill their zeros in."""
        split, sparse = self.dense.shape[1], self.sparse
        dense = np.subtract(self.dense, centre[:split], dtype=float)
        dense *= scale[:split]
        if sparse is not None:
            sparse = sparse.astype(precision)
            sparse.data *= scale[split:][sparse.indices]
        return Inputs(dense.astype(precision, copy=False), sparse)
