"""What a reader found, as a bulk: samples × distinct genes, on a linear scale."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from steadycell.errors import InputError
from steadycell.io import limits
from steadycell.io.found import Found, some
from steadycell.io.gene_rows import gene_rows
from steadycell.io.labels import named_once
from steadycell.io.options import ReadOptions
from steadycell.io.scales import USABLE, Scale, odd_ones_out, refusal, scale_of
from steadycell.io.summary import with_reading

_SCALE_SAMPLE = 2_000_000


def as_bulk(found: Found, options: ReadOptions) -> AnnData:
    n_samples, n_features = found.counts.shape
    limits.check_matrix(0, n_features)
    limits.check(n_samples, limits.MAX_SAMPLES, "bulk samples")
    limits.check(n_samples * n_features, limits.MAX_BULK_VALUES, "values in a bulk table")
    genes = gene_rows(found, options.genome)
    _check_finite(found, genes.var.index[genes.targets])
    rows = np.flatnonzero(genes.targets >= 0)
    merge = sparse.csr_matrix(
        (np.ones(len(rows)), (rows, genes.targets[rows])), shape=(n_features, len(genes.var))
    )
    values = (found.counts @ merge).toarray(order="C")
    totals = values.sum(axis=1)
    found.notes += _notes_on_scale(_scale(found, totals), totals)
    samples = named_once(found.observations, "samples", found.notes)
    if found.counts.dtype != np.int32 and (odd := odd_ones_out(row[row > 0] for row in values)):
        raise InputError(
            f"The samples {some(samples.index[odd])} hold log-normalised values while others hold "
            "counts. Give all samples in one unit, with no logarithm taken."
        )
    kept = totals > 0
    if not kept.all():
        found.notes.append(f"Samples with no counts were dropped: {some(samples.index[~kept])}.")
        values, samples = values[kept], samples[kept]
    bulk = AnnData(values, obs=samples, var=genes.var)
    return with_reading(bulk, found, genes.targets, totals.sum())


def _check_finite(found: Found, genes: pd.Index) -> None:
    # The least int32 is R's missing integer.
    is_missing = ~np.isfinite(found.counts.data) | (found.counts.data == np.iinfo(np.int32).min)
    if is_missing.any():
        entries, first = found.counts.tocoo(), is_missing.argmax()
        raise InputError(
            f"The value of {genes[entries.col[first]]} in sample "
            f"{found.observations.index[entries.row[first]]} is missing or infinite, and is not "
            "taken for a zero. Fill it in, or remove that gene or sample."
        )


def _scale(found: Found, totals: np.ndarray) -> Scale:
    data = found.counts.data
    scale = scale_of(data[:: 1 + len(data) // _SCALE_SAMPLE])
    if data.min(initial=0) < 0:
        scale = "negative"
    elif scale == "log" and any(np.allclose(totals, whole, rtol=1e-3) for whole in (1, 100)):
        scale = "normalised"
    if not totals.any() and scale != "negative":
        scale = "empty"
    if scale not in USABLE["bulk"]:
        raise refusal("bulk", {found.layer or "the table": scale})
    return scale


def _notes_on_scale(scale: Scale, totals: np.ndarray) -> list[str]:
    usable = "They are usable, since only the relative variation between samples is learnt."
    if scale != "counts" and np.allclose(totals, 1e6, rtol=0.01):
        return [f"The values are CPM or TPM, not counts. {usable}"]
    if scale == "normalised":
        return [f"The values look normalised (RPKM, FPKM, TPM or the like), not counts. {usable}"]
    if scale == "estimated":
        return ["The counts are estimates with fractions, and were used as they are."]
    return []
