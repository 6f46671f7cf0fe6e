"""Bulk samples with a known spread, and their model."""

import numpy as np
import pandas as pd

from steadycell.model.bulk import fit_bulk
from steadycell.references.groups import choose_samples


def simulated_bulk(n_samples, n_genes=600, seed=0):
    """Samples × genes, and each gene's true sd on the log scale."""
    random = np.random.default_rng(seed)
    sd = np.exp(random.normal(np.log(0.3), 0.2, n_genes))
    means = np.exp(random.normal(8, 1, n_genes) + sd * random.normal(size=(n_samples, n_genes)))
    return random.poisson(means * random.uniform(0.5, 2, (n_samples, 1))).astype(float), sd


def fit_one_group(values, pseudo_bulk=None, genes=None):
    pseudo_bulk = values.mean(axis=0) if pseudo_bulk is None else pseudo_bulk
    sheet = pd.DataFrame({"group": "all"}, index=np.arange(len(values)).astype(str))
    groups = choose_samples(values, sheet, pseudo_bulk, group_by="group", group=None)
    genes = np.arange(values.shape[1]) if genes is None else genes
    return fit_bulk(values, groups, pseudo_bulk, genes)
