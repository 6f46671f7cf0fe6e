"""Sparse matrices built in parts, so that a file's wider numbers are never all in memory."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from steadycell.errors import InputError
from steadycell.io import limits
from steadycell.io.found import Sparse

_PART = 1 << 17
_DENSE_BLOCK = 1 << 22


class Gathered:
    """Numbers kept as int32 while they are whole, and as float64 from the first that is not."""

    def __init__(self, size: int) -> None:
        self._values: np.ndarray = np.empty(size, np.int32)
        self.filled = 0

    def add(self, part: np.ndarray) -> None:
        if part.dtype.kind not in "biuf":
            raise InputError("The matrix holds text or other values that are not numbers.")
        place = slice(self.filled, self.filled + len(part))
        with np.errstate(invalid="ignore"):
            self._values[place] = part
        is_safe = np.can_cast(part.dtype, self._values.dtype)
        if not is_safe and not np.array_equal(self._values[place].astype(part.dtype), part):
            wider = np.empty(len(self._values))
            wider[: self.filled] = self._values[: self.filled]
            wider[place] = part
            self._values = wider
        self.filled = place.stop

    @property
    def values(self) -> np.ndarray:
        return self._values[: self.filled]


def gather(parts: Iterable[np.ndarray], size: int) -> np.ndarray:
    limits.check_matrix(0, 0, size)
    gathered = Gathered(size)
    for part in parts:
        gathered.add(part)
    return gathered.values


def narrowed(vector: Any, multiple_of: int = 1) -> np.ndarray:
    """A copy, as `Gathered` keeps it, of anything that can be sliced."""
    step = _PART + -_PART % multiple_of
    parts = (vector[start : start + step] for start in range(0, len(vector), step))
    return gather(parts, len(vector))


def compressed_rows(
    data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_matrix:
    """A checked matrix: SciPy trusts its indices, and would write outside an array."""
    is_sound = (
        indices.dtype == indptr.dtype == np.int32
        and len(indptr) == shape[0] + 1
        and indptr[0] == 0
        and indptr[-1] == len(indices) == len(data)
        and indptr.min() >= 0
        and (np.diff(indptr) >= 0).all()
        and (not len(indices) or indices.view(np.uint32).max() < shape[1])
    )
    if not is_sound:
        raise InputError("The sparse matrix is damaged: its parts do not fit. Save it again.")
    return sparse.csr_matrix((data, indices, indptr), shape=shape)


def from_entries(
    data: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> Sparse:
    """Entries that are sorted by row or by column, as nearly all are, are not copied."""
    entries = sparse.coo_matrix((data, (rows, columns)), shape=shape)
    for major, minor, is_by_row in ((columns, rows, False), (rows, columns, True)):
        if (major[1:] >= major[:-1]).all():
            size = shape if is_by_row else shape[::-1]
            indptr = np.searchsorted(major, np.arange(size[0] + 1, dtype=major.dtype))
            matrix = sparse.csr_matrix((data, minor, indptr.astype(np.int32)), shape=size)
            return matrix if is_by_row else matrix.T
    return entries.tocsr()


def from_dense(blocks: Iterable[np.ndarray], n_columns: int) -> sparse.csr_matrix:
    """Blocks of rows, one under the other."""
    parts, n_values = [sparse.csr_matrix((0, n_columns), dtype=np.int32)], 0
    for block in blocks:
        places = np.flatnonzero(block != 0)
        n_values += len(places)
        limits.check_matrix(0, 0, n_values)
        indptr = np.searchsorted(places, np.arange(len(block) + 1) * n_columns)
        values = narrowed(block.ravel()[places])
        parts.append(sparse.csr_matrix((values, places % n_columns, indptr), shape=block.shape))
    return sparse.vstack(parts, format="csr")


def row_blocks(array: Any, multiple_of: int = 1) -> Iterator[np.ndarray]:
    """An array, in memory or on disk, a few million values at a time."""
    step = max(1, _DENSE_BLOCK // max(1, array.shape[1]))
    if multiple_of <= 16 * step:
        step += -step % multiple_of
    return (np.asarray(array[start : start + step]) for start in range(0, array.shape[0], step))


def from_memory(matrix: Any) -> Sparse:
    """A copy of a user's matrix, which must stay as it is."""
    if not sparse.issparse(matrix):
        return from_dense(row_blocks(matrix), matrix.shape[1])
    if matrix.format == "csc":
        return from_memory(matrix.T).T
    rows = matrix.tocsr()
    parts = (rows.data[: rows.nnz], rows.indices[: rows.nnz], rows.indptr)
    data, indices, indptr = map(narrowed, parts)
    return compressed_rows(data, indices, indptr, rows.shape)
