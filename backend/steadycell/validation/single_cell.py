"""How far samples differ cell by cell: mixing in shared PCs, and the ICC (Eq. 12, 30 and 31)."""

import numpy as np

CELLS_PER_SAMPLE = 200
FEWEST_CELLS = 50
MOST_EMBEDDED = 125
_EMBEDDED_GENES = 300
_N_PCS = 10


def rarefy(counts: np.ndarray, depth: int, random: np.random.Generator) -> np.ndarray:
    """log1p of `depth` counts drawn from each cell that has as many."""
    totals = counts.sum(axis=1, keepdims=True, dtype=np.float64)
    deep = totals[:, 0] >= depth
    return np.log1p(random.multinomial(depth, counts[deep] / totals[deep]), dtype=np.float32)


def intraclass_correlations(samples: list[np.ndarray]) -> np.ndarray:
    """Each gene's share of variance that lies between samples (cells × genes); NaN if constant."""
    sizes = np.array([len(sample) for sample in samples])
    n_cells, n_samples = sizes.sum(), len(samples)
    means = np.array([sample.mean(axis=0, dtype=np.float64) for sample in samples])
    between = sizes @ (means - sizes @ means / n_cells) ** 2 / (n_samples - 1)
    within = sum(len(sample) * sample.var(axis=0, dtype=np.float64) for sample in samples)
    within /= n_cells - n_samples
    typical_size = (n_cells - sizes @ sizes / n_cells) / (n_samples - 1)
    total = between + (typical_size - 1) * within
    return np.divide(between - within, total, out=np.full(len(total), np.nan), where=total > 1e-12)


def shared_components(samples: np.ndarray) -> np.ndarray:
    """Scores (samples × cells × PCs) of samples × cells × genes, on PCs of all pooled cells."""
    pooled = samples.reshape(-1, samples.shape[2])
    genes = np.argsort(-pooled.var(axis=0), kind="stable")[:_EMBEDDED_GENES]
    centred = pooled[:, genes] - pooled[:, genes].mean(axis=0, dtype=np.float64)
    loadings = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :_N_PCS]
    return (centred @ loadings).reshape(*samples.shape[:2], -1)
