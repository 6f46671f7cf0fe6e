"""HDF5 files that can be trusted to stay within themselves, and their matrices."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
from isal import isal_zlib
from scipy import sparse

from steadycell.errors import InputError
from steadycell.io import limits
from steadycell.io.formats.hdf5_damage import HeapCheckingFile, check_types
from steadycell.io.matrices import compressed_rows, from_dense, gather, narrowed, row_blocks

_DEFLATE, _SHUFFLE = h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    """HDF5 has three ways to take content from another file; a file that uses one is refused."""
    with HeapCheckingFile(path) as file, h5py.File(file, "r", rdcc_nbytes=0) as root:
        links: list[tuple[bytes, int]] = []
        root.id.links.visit(lambda name, link: links.append((name, link.type)), info=True)
        check_types(root)
        declared = 0
        for name, link_type in links:
            item = root[name] if link_type == h5py.h5l.TYPE_HARD else None
            is_outside = link_type not in (h5py.h5l.TYPE_HARD, h5py.h5l.TYPE_SOFT)
            if is_outside or (
                isinstance(item, h5py.Dataset) and (item.is_virtual or item.external)
            ):
                raise InputError(
                    f"Its part '{name.decode(errors='replace')}' points to another file, which is "
                    "not followed. Save the data as one self-contained file."
                )
            if item is not None:
                check_types(item)
            if isinstance(item, h5py.Dataset):
                declared += (item.size or 0) * item.id.get_type().get_size()
        limits.check_unpacked(declared, path.stat().st_size)
        yield root


def read_compressed(group: h5py.Group, shape: tuple[int, int]) -> sparse.csr_matrix:
    """The group's data, indices and indptr, as the rows of a matrix of this shape."""
    data, indices, indptr = (_read_vector(group[name]) for name in ("data", "indices", "indptr"))
    return compressed_rows(data, indices, indptr, shape)


def read_dense(dataset: h5py.Dataset) -> sparse.csr_matrix:
    chunk_rows = dataset.chunks[0] if dataset.chunks else 1
    return from_dense(row_blocks(dataset, chunk_rows), dataset.shape[1])


def _read_vector(dataset: h5py.Dataset) -> np.ndarray:
    limits.check_matrix(0, 0, len(dataset))
    settings = dataset.id.get_create_plist()
    filters = [settings.get_filter(place)[0] for place in range(settings.get_nfilters())]
    if filters in ([_DEFLATE], [_SHUFFLE, _DEFLATE]):
        starts = range(0, len(dataset), dataset.chunks[0])
        if dataset.id.get_num_chunks() == len(starts):
            return gather((_inflated(dataset, start, filters) for start in starts), len(dataset))
    if dataset.dtype == np.int32:
        return dataset[:]
    return narrowed(dataset, dataset.chunks[0] if dataset.chunks else 1)


def _inflated(dataset: h5py.Dataset, start: int, filters: list[int]) -> np.ndarray:
    """One chunk. ISA-L inflates it in under half the time of the zlib inside HDF5."""
    (size,), dtype = dataset.chunks, dataset.dtype
    skipped_filters, packed = dataset.id.read_direct_chunk((start,))
    if skipped_filters:
        return dataset[start : start + size]
    inflater = isal_zlib.decompressobj()
    raw = np.frombuffer(inflater.decompress(packed, size * dtype.itemsize + 1), np.uint8)
    if not inflater.eof or len(raw) != size * dtype.itemsize:
        raise ValueError("a chunk has the wrong length")
    if _SHUFFLE in filters:
        planes = raw.reshape(dtype.itemsize, size)
        raw = np.zeros((size, dtype.itemsize), np.uint8)
        for place in np.flatnonzero(planes.max(axis=1)):
            raw[:, place] = planes[place]
    return raw.reshape(-1).view(dtype)[: len(dataset) - start]
