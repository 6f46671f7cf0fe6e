"""Which genes are modelled, and why the others are not."""

import numpy as np

from steadycell.clustering.features import variable_genes
from steadycell.clustering.pipeline import default_clusters
from steadycell.errors import InputError
from steadycell.sample import Sample

MIN_SHARE = 0.01
MIN_CLUSTER_SHARE = 0.1
_MIN_CELLS = 2
_MIN_CONFINED_CELLS = 10
_MIN_GENES = 10

TOO_RARE = (
    f"It is seen in under {MIN_SHARE:.0%} of the cells and under {MIN_CLUSTER_SHARE:.0%} of "
    "every cluster, and marks no cluster."
)


def expressed_genes(sample: Sample, scores: np.ndarray) -> np.ndarray:
    """Positions of genes that are seen widely enough overall, or within one cluster."""
    counts = sample.counts
    detected = np.diff(counts.indptr)
    kept = detected >= max(MIN_SHARE * counts.shape[0], _MIN_CELLS)
    rare = np.flatnonzero(~kept & (detected >= _MIN_CELLS))
    if len(rare) and scores.shape[1]:
        clusters = default_clusters(scores)
        seen = counts[:, rare].tocoo()
        sizes = np.bincount(clusters)
        in_cluster = np.zeros((len(rare), len(sizes)))
        np.add.at(in_cluster, (seen.col, clusters[seen.row]), 1)
        common = in_cluster >= np.maximum(MIN_CLUSTER_SHARE * sizes, _MIN_CELLS)
        # Markers such as FOXP3 and NCAM1 are seen in only 5% of the cells that they mark.
        confined = in_cluster >= np.maximum(MIN_SHARE * sizes, _MIN_CONFINED_CELLS)
        confined &= 2 * in_cluster > detected[rare, None]
        kept[rare] = (common | confined).any(axis=1)
    if kept.sum() < _MIN_GENES:
        raise InputError(
            f"Only {kept.sum()} genes are seen in enough cells to be modelled; at least "
            f"{_MIN_GENES} are needed."
        )
    return np.flatnonzero(kept)


def most_variable(sample: Sample, genes: np.ndarray, n_genes: int | None) -> np.ndarray:
    if n_genes is None or n_genes >= len(genes):
        return genes
    return np.sort(genes[variable_genes(sample.counts, n_genes, genes)])
