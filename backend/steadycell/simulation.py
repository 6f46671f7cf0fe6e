"""Simulated cells and bulk with known truth: the example, and data for tests and benchmarks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from steadycell.files import atomic_path

_THETA = 5.0
_BLOCK_VALUES = 2**22
_BULK_DEPTH = 2e7
# The share of genes, and their fold change, for each kind of planted effect.
_STRONG_MARKERS, _WEAK_MARKERS, _RESPONDERS = (0.02, 8.0), (0.03, 1.5), (0.02, 10.0)


@dataclass(frozen=True)
class Simulation:
    """`truth` has a row for each gene: what it marks or responds to, and its sd between donors."""

    cells: AnnData
    bulk: pd.DataFrame
    truth: pd.DataFrame


def simulate(
    *,
    n_cells: int = 900,
    n_genes: int = 800,
    n_types: int = 4,
    n_donors: int = 1,
    bulk_samples: int = 40,
    depth: float = 2000,
    treated: bool = False,
    seed: int = 0,
) -> Simulation:
    """Negative-binomial cells of several types, and a bulk whose samples vary as the donors do.

    With `treated`, half of the cells have a few genes switched on, and a `condition` column.
    """
    random = np.random.default_rng(seed)
    genes = pd.Index([f"SIM{number:05d}" for number in range(1, n_genes + 1)])
    type_names = np.array([f"type_{number}" for number in range(1, n_types + 1)])
    base = np.exp(random.normal(0, 1.3, n_genes))
    truth = _plant_effects(genes, type_names, treated, random)
    marks = truth["marker_of"].to_numpy() == type_names[:, None]
    profiles = base * np.where(marks, truth["fold_change"].to_numpy(), 1)
    response = np.where(truth["responds"], truth["fold_change"], 1)

    # Donors differ along a few shared programmes, and gene by gene.
    programmes = random.normal(size=(3, n_genes))
    programmes *= np.sqrt(0.5) / np.linalg.norm(programmes, axis=0)

    def donor_folds(n: int) -> np.ndarray:
        shared = random.normal(size=(n, len(programmes))) @ programmes
        own = random.normal(0, np.sqrt(0.5), (n, n_genes))
        return np.exp((shared + own) * truth["donor_sd"].to_numpy())

    bulk = profiles.mean(axis=0) * donor_folds(bulk_samples)
    bulk = random.poisson(bulk * _BULK_DEPTH / bulk.sum(axis=1, keepdims=True))
    sample_names = [f"simulated_{number}" for number in range(1, bulk_samples + 1)]

    types = random.permutation(np.arange(n_cells) % n_types)
    donors = random.permutation(np.arange(n_cells) % n_donors)
    is_treated = treated & (random.random(n_cells) < 0.5)
    depths = depth * np.exp(random.normal(0, 0.3, n_cells))
    folds = donor_folds(n_donors)
    blocks = []
    for rows in np.array_split(np.arange(n_cells), n_cells * n_genes // _BLOCK_VALUES + 1):
        means = profiles[types[rows]] * folds[donors[rows]]
        means[is_treated[rows]] *= response
        means *= (depths[rows] / means.sum(axis=1))[:, None]
        counts = random.poisson(means * random.gamma(_THETA, 1 / _THETA, means.shape))
        blocks.append(sparse.csr_matrix(counts, dtype=np.int32))

    labels = {"cell_type": type_names[types]}
    if treated:
        labels["condition"] = np.where(is_treated, "treated", "control")
    if n_donors > 1:
        labels["donor"] = np.char.add("donor_", (donors + 1).astype(str))
    cell_names = [f"cell_{number}" for number in range(1, n_cells + 1)]
    cells = AnnData(
        sparse.vstack(blocks, format="csr"),
        obs=pd.DataFrame(labels, index=cell_names, dtype="category"),
        var=pd.DataFrame(index=genes),
        uns={"notes": ["These data are simulated."]},
    )
    return Simulation(cells, pd.DataFrame(bulk.T, genes.rename("gene"), sample_names), truth)


def write_example(folder: Path) -> None:
    """Write `cells.h5ad`, `bulk.csv` and `truth.csv`."""
    example = simulate(treated=True)
    with atomic_path(folder / "cells.h5ad") as path:
        example.cells.write_h5ad(path, compression="gzip")
    with atomic_path(folder / "bulk.csv") as path:
        example.bulk.to_csv(path)
    with atomic_path(folder / "truth.csv") as path:
        example.truth.to_csv(path, index=False)


def _plant_effects(
    genes: pd.Index, type_names: np.ndarray, treated: bool, random: np.random.Generator
) -> pd.DataFrame:
    marker_of = np.full(len(genes), "", object)
    responds, folds = np.zeros(len(genes), bool), np.ones(len(genes))
    free = random.permutation(len(genes))

    def take(share: float, fold: float) -> np.ndarray:
        nonlocal free
        chosen, free = np.split(free, [max(int(share * len(genes)), 1)])
        folds[chosen] = fold
        return chosen

    crowding = max(len(type_names) / 10, 1)
    for name in type_names if len(type_names) > 1 else ():
        for share, fold in (_STRONG_MARKERS, _WEAK_MARKERS):
            marker_of[take(share / crowding, fold)] = name
    if treated:
        responds[take(*_RESPONDERS)] = True
    return pd.DataFrame(
        {
            "gene": genes,
            "marker_of": marker_of,
            "responds": responds,
            "fold_change": folds,
            "donor_sd": np.exp(random.normal(np.log(0.3), 0.35, len(genes))),
        }
    )
