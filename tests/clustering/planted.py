"""Cells of known types, or of one, whose depths vary as much as wanted."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse


def planted(n_cells, n_types, depth_sd=0.3, n_genes=600, depth=2000, seed=0):
    """The cells, with their `type`, and a bulk."""
    random = np.random.default_rng(seed)
    base = np.exp(random.normal(0, 1.5, n_genes))
    profiles = base * np.where(random.random((n_types, n_genes)) < 0.08, 6, 1)
    profiles /= profiles.sum(axis=1, keepdims=True)
    types = random.permutation(n_cells) % n_types
    means = profiles[types] * depth * np.exp(random.normal(0, depth_sd, (n_cells, 1)))
    counts = random.poisson(means * random.gamma(5, 0.2, means.shape))
    genes = pd.Index([f"SIM{number}" for number in range(n_genes)])
    obs = pd.DataFrame({"type": [f"type {t}" for t in types]}, [f"c{n}" for n in range(n_cells)])
    donors = profiles.mean(axis=0)[:, None] * np.exp(random.normal(0, 0.3, (n_genes, 20)))
    bulk = pd.DataFrame(random.poisson(2e7 * donors), genes).add_prefix("donor_")
    return AnnData(sparse.csr_matrix(counts), obs=obs, var=pd.DataFrame(index=genes)), bulk
