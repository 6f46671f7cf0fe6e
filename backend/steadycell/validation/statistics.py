"""Summaries of genes and cells that a real and a synthetic sample should share (Figure 2C)."""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import ks_2samp

from steadycell.clustering.pca import principal_components
from steadycell.embedding.umap import N_PCS
from steadycell.sample import NORMALISED_TOTAL, Sample

_PAIRED_CELLS = 300


def six_statistics(sample: Sample) -> dict[str, np.ndarray]:
    """A value for each gene, cell or pair of cells, in the same order in any sample of them."""
    n_cells, n_genes = sample.counts.shape
    logs = sample.counts.astype(np.float64)
    logs.data = np.log1p(logs.data / sample.totals[logs.indices] * NORMALISED_TOTAL)
    mean = logs.sum(axis=0) / n_cells
    paired = some_of(n_cells, _PAIRED_CELLS)
    profiles = logs[paired].toarray()
    return {
        "gene_mean": mean,
        "gene_variance": (logs.power(2).sum(axis=0) - n_cells * mean**2) / (n_cells - 1),
        "library_size": np.log10(sample.totals),
        "detection": np.bincount(logs.indices, minlength=n_cells) / n_genes,
        "cell_distance": pdist(principal_components(sample, N_PCS).scores[paired]),
        "cell_correlation": upper_triangle(correlations(profiles.T)),
    }


def some_of(n: int, most: int) -> np.ndarray:
    """At most `most` random positions below `n`, increasing, and always the same ones."""
    return np.sort(np.random.default_rng(0).permutation(n)[:most])


def correlations(values: np.ndarray) -> np.ndarray:
    """Pearson's r between columns; 0 with a constant one."""
    centred = values - values.mean(axis=0, dtype=np.float64)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
    return centred.T @ centred


def correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(correlations(np.column_stack([a, b]))[0, 1])


def upper_triangle(matrix: np.ndarray) -> np.ndarray:
    return matrix[np.triu_indices(len(matrix), 1)]


def ks_statistics(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The largest gap between two samples' cumulative distributions, along the first axis."""
    both = np.concatenate([a, b]).T
    order = np.argsort(both)
    gaps = np.where(order < len(a), len(b), -len(a)).cumsum(axis=-1)[..., :-1]
    gaps[np.diff(np.take_along_axis(both, order, axis=-1)) == 0] = 0
    return np.abs(gaps).max(axis=-1) / (len(a) * len(b))


def ks_tests(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two-sample Kolmogorov-Smirnov statistic and p-value of each column."""
    statistics = ks_statistics(a, b)
    # The p-value depends on the statistic alone, and genes share a few hundred values of it.
    _, examples, example_of = np.unique(statistics, return_index=True, return_inverse=True)
    return statistics, ks_2samp(a[:, examples], b[:, examples]).pvalue[example_of]
