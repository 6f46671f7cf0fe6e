"""What a reader found, as cells: whole counts of distinct genes, with no empty barcodes."""

import numba
import numpy as np
from anndata import AnnData

from steadycell.errors import InputError
from steadycell.io import limits
from steadycell.io.droplets import empty_droplet_threshold
from steadycell.io.found import Found, Sparse
from steadycell.io.gene_rows import gene_rows
from steadycell.io.labels import clean_embeddings, named_once
from steadycell.io.options import ReadOptions
from steadycell.io.scales import USABLE, Scale, odd_ones_out, peek, refusal, scale_of
from steadycell.io.summary import with_reading

_LARGEST_TOTAL = np.iinfo(np.int32).max
_CELLS_CHECKED = 500
_PANEL_GENES = 500
_READ_COUNT_DEPTH = 100_000


def as_cells(found: Found, options: ReadOptions) -> AnnData:
    limits.check_matrix(*found.counts.shape)
    genes = gene_rows(found, options.genome)
    exact_total = _round(found, genes.targets >= 0)
    totals = _merge_genes(found, genes.targets, len(genes.var))
    kept, threshold = _cells_among(totals, options.min_counts, found.notes)
    limits.check(int(kept.sum()), limits.MAX_CELLS, "cells")
    found.notes += _notes_on_protocol(len(genes.var), float(np.median(totals[kept])))
    cells = AnnData(
        found.counts if kept.all() else found.counts[kept],
        obs=named_once(found.observations[kept], "cells", found.notes),
        var=genes.var,
        obsm=clean_embeddings(found.embeddings, kept, found.notes),
    )
    total = totals.sum() if exact_total is None else exact_total
    return with_reading(cells, found, genes.targets, total, threshold)


def _round(found: Found, is_gene: np.ndarray) -> float | None:
    """Make the counts whole. If they were not, the genes' total as the file has it."""
    counts = found.counts
    if counts.dtype == np.int32:
        return None
    total = (counts @ is_gene).sum()
    scale = scale_of(peek(counts.data)) if np.isfinite(total) else "missing"
    if scale not in USABLE["cells"]:
        raise refusal("cells", {found.layer or "the matrix": scale})
    if counts.data.min() < 0:
        raise refusal("cells", {found.layer or "the matrix": "negative"})
    _check_total(counts.data.max())
    _check_one_scale(found)
    found.notes.append("The counts have fractions, as estimates do, and were rounded.")
    counts.data = np.rint(counts.data, out=counts.data).astype(np.int32)
    return float(total)


def _check_one_scale(found: Found) -> None:
    step = 1 + len(found.observations) // _CELLS_CHECKED
    sample = found.counts[::step].tocsr()
    if odd := odd_ones_out(np.split(sample.data, sample.indptr[1:-1])):
        raise InputError(
            f"Some cells, such as {found.observations.index[odd[0] * step]}, hold log-normalised "
            "values while others hold counts. Give raw counts for all of them."
        )


def _check_total(largest: float) -> None:
    if largest > _LARGEST_TOTAL:
        raise InputError("A cell has over two billion counts. These are not single-cell counts.")


def _merge_genes(found: Found, targets: np.ndarray, n_genes: int) -> np.ndarray:
    """Sum and drop columns of the counts as `targets` says, and return each cell's total."""
    counts = found.counts
    if counts.format == "csc" and n_genes == len(targets):
        every_cell = np.arange(counts.shape[0], dtype=np.int32)
        by_gene, _ = _compacted(counts.T, every_cell, len(every_cell), found)
        found.counts = by_gene.T
        found.counts.sort_indices()
        totals = np.zeros(len(every_cell), np.int64)
        _add_by_index(by_gene.indices, by_gene.data, totals)
    else:
        found.counts, totals = _compacted(counts.tocsr(), targets, n_genes, found)
    _check_total(totals.max(initial=0))
    return totals


def _compacted(
    rows: Sparse, targets: np.ndarray, width: int, found: Found
) -> tuple[Sparse, np.ndarray]:
    totals, least = _compact(rows.indptr, rows.indices, rows.data, targets, width)
    if least < 0:
        scale: Scale = "missing" if least == np.iinfo(np.int32).min else "negative"
        raise refusal("cells", {found.layer or "the matrix": scale})
    parts = (rows.data[: rows.indptr[-1]], rows.indices[: rows.indptr[-1]], rows.indptr)
    return type(rows)(parts, shape=(rows.shape[0], width)), totals


@numba.njit(cache=True, nogil=True)
def _compact(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, targets: np.ndarray, width: int
) -> tuple[np.ndarray, int]:
    """In place: move entries to their target columns, sum those that meet, and drop zeros.

    Returns the row totals and the least value. SciPy would copy the matrix and sort every row.
    """
    totals = np.zeros(len(indptr) - 1, np.int64)
    last_place = np.full(width, -1, np.int32)
    columns_stay = width == len(targets)
    # Unsigned positions spare the checks for negative indices, which double the time.
    stop, filled, least = np.uint64(0), np.uint64(0), 0
    for row in range(len(totals)):
        start, stop, row_start = stop, np.uint64(indptr[row + 1]), np.int64(filled)
        if columns_stay and filled == start:
            totals[row] = _total_if_tidy(indices[start:stop], data[start:stop])
            if totals[row] >= 0:
                filled = stop
                continue
        total = 0
        for place in range(start, stop):
            value, target = data[place], targets[np.uint32(indices[place])]
            if target < 0:
                continue
            if value <= 0:
                least = min(least, value)
                continue
            total += value
            column = np.uint32(target)
            if last_place[column] >= row_start:
                data[last_place[column]] += value
            else:
                last_place[column] = filled
                indices[filled], data[filled] = target, value
                filled += np.uint64(1)
        totals[row], indptr[row + 1] = total, filled
    return totals, least


@numba.njit(cache=True, nogil=True)
def _total_if_tidy(indices: np.ndarray, data: np.ndarray) -> int:
    """A row's total, or -1 unless its columns rise and its values are positive."""
    total, n_faults = 0, 0
    for place in range(len(data)):
        total += data[place]
        n_faults += data[place] <= 0
    for place in range(len(indices) - 1):
        n_faults += indices[place + 1] <= indices[place]
    return -1 if n_faults else total


@numba.njit(cache=True, nogil=True)
def _add_by_index(indices: np.ndarray, data: np.ndarray, totals: np.ndarray) -> None:
    for place in range(len(data)):
        totals[np.uint32(indices[place])] += data[place]


def _cells_among(
    totals: np.ndarray, min_counts: int | None, notes: list[str]
) -> tuple[np.ndarray, int | None]:
    if not totals.any():
        raise refusal("cells", {"the matrix": "empty"})
    threshold = min_counts or empty_droplet_threshold(totals)
    kept = totals >= (threshold or 1)
    if not kept.any():
        raise InputError(
            f"No barcode has {threshold:,} counts; the most is {totals.max():,}. Lower min_counts."
        )
    n_dropped = len(kept) - kept.sum()
    if threshold and not min_counts:
        notes.append(
            f"The matrix is unfiltered. Of {len(kept):,} barcodes, {n_dropped:,} have fewer than "
            f"{threshold:,} counts and were dropped as empty droplets. The option min_counts "
            "changes that threshold."
        )
    elif n_dropped:
        reason = f"fewer than {threshold:,}" if threshold else "no"
        notes.append(f"Cells with {reason} counts were dropped: {n_dropped:,} of {len(kept):,}.")
    return kept, threshold


def _notes_on_protocol(n_genes: int, depth: float) -> list[str]:
    notes = []
    if n_genes < _PANEL_GENES:
        notes.append(
            f"With only {n_genes:,} genes, as in a targeted panel, each cell is normalised by "
            "its total over those genes."
        )
    if depth > _READ_COUNT_DEPTH:
        notes.append(
            f"A typical cell has {depth:,.0f} counts, which suggests reads (Smart-seq) and not "
            "UMIs. They are modelled in the same way, with no correction for gene length."
        )
    return notes
