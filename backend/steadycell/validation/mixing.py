"""The local inverse Simpson's index (Korsunsky et al. 2019; Eq. 12)."""

import numpy as np
from scipy import sparse

from steadycell.clustering.neighbours import nearest
from steadycell.clustering.pca import principal_components
from steadycell.context import Context
from steadycell.embedding.umap import N_PCS, embed
from steadycell.sample import Sample
from steadycell.validation.statistics import some_of

PERPLEXITY = 30
_MIXED_CELLS = 2000


def lisi(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The effective number of labels (codes from 0) among each point's neighbours.

    As in the `lisi` package, the 3 × 30 nearest points, less the point itself, are weighted by
    exp(−β × distance), with the β that gives a perplexity of 30.
    """
    neighbours, distances = (part[:, 1:] for part in nearest(points, 3 * PERPLEXITY))
    weights = _weights(distances.astype(np.float64))
    near = labels[neighbours]
    shares = [(weights * (near == label)).sum(axis=1) for label in np.unique(labels)]
    return 1 / np.square(shares).sum(axis=0)


def real_synthetic_mlisi(real: np.ndarray, synthetic: np.ndarray) -> float:
    """2 when synthetic cells cannot be told from real ones, 1 when the two lie apart."""
    labels = np.repeat([0, 1], [len(real), len(synthetic)])
    return float(np.median(lisi(np.vstack([real, synthetic]), labels)))


def mlisi_in_joint_pcs(real: Sample, synthetic: Sample) -> float:
    """Stricter than in the UMAP, which pulls any new cell toward real ones.

    The PCs are fitted to both samples: in the real sample's own, it would stand out by its noise.
    """
    cells = some_of(len(real.totals), _MIXED_CELLS)
    real, synthetic = real.select(cells), synthetic.select(cells)
    counts = sparse.vstack([real.counts, synthetic.counts], format="csc")
    joint = Sample(counts, np.concatenate([real.totals, synthetic.totals]))
    return real_synthetic_mlisi(*np.split(principal_components(joint, N_PCS).scores, 2))


def mlisi_of_held_out_cells(real: Sample, context: Context) -> float:
    """What real cells score when half of them are placed in the UMAP of the other half.

    It is well under 2 where most PCs are noise: the map follows the noise of the cells that it
    was fitted to, and no new cell shares that.
    """
    everyone = np.arange(len(real.totals))
    half = some_of(len(everyone), len(everyone) // 2)
    embedding = embed(real.select(half), context)
    placed = embedding.project(real.select(np.delete(everyone, half)))
    return real_synthetic_mlisi(embedding.coordinates, placed)


def _weights(distances: np.ndarray) -> np.ndarray:
    excess = distances - distances[:, :1]
    excess /= excess[:, -1:] + 1e-300
    low, high = np.full((2, len(excess), 1), [[[1e-3]], [[1e6]]])
    for _ in range(22):
        beta = np.sqrt(low * high)
        weights = np.exp(-beta * excess)
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + beta * (weights * excess).sum(axis=1, keepdims=True) / total
        too_flat = entropy > np.log(PERPLEXITY)
        low, high = np.where(too_flat, beta, low), np.where(too_flat, high, beta)
    return weights / total
