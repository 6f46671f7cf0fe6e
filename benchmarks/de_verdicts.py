"""How many genes are called stable where few or none should be, and where many should.

python -m benchmarks.de_verdicts
"""

import anndata
import numpy as np
import pandas as pd

import steadycell
from benchmarks import harness


def read(name):
    return anndata.read_h5ad(harness.shared("data", f"{name}.h5ad"))


def counted(case, cells, bulk, pairs, **question):
    genes = pd.concat(
        steadycell.de(cells, bulk, groups=pair, pathways="none", workers=1, **question).tables["de"]
        for pair in pairs
    )
    return {
        "case": case,
        "significant": (genes["verdict"] != "not significant").sum(),
        "by_interval": genes["stable_by_interval"].sum(),
        "with_support": (genes["stable_by_interval"] & (genes["support"] >= 0.95)).sum(),
        "stable": (genes["verdict"] == "stable").sum(),
    }


def split(cells, n_first, kept=1.0):
    """Label the first cells "a", and keep a share of their counts."""
    cells = cells[np.random.default_rng(0).permutation(cells.n_obs)].copy()
    cells.obs["part"] = np.where(np.arange(cells.n_obs) < n_first, "a", "b")
    counts = cells.X.data[: cells.X.indptr[n_first]]
    counts[:] = np.random.default_rng(0).binomial(counts, kept)
    return cells


def cases():
    blood = pd.read_csv(harness.shared("data", "pbmc", "bulk.csv.gz"), index_col=0)
    donors = read("donors/kang_8donors")
    for cell_type in ("CD4 T cells", "CD14+ Monocytes"):
        cells = donors[donors.obs["cell_type"] == cell_type].copy()
        pairs = cells.obs["donor"].value_counts().index.to_numpy(object).reshape(4, 2)
        for n in (44, 3):
            case = f"four pairs of donors, {cell_type}, {n} bulk samples"
            yield counted(case, cells, blood.iloc[:, :n], pairs, condition_by="donor")

    pbmc = read("pbmc/sc")
    b_cells, parts = pbmc[pbmc.obs["cell_type"] == "CD19+ B"], [["a", "b"]]
    tiny, shallow = split(b_cells, 30), split(b_cells, 380, kept=1 / 3)
    yield counted(
        "30 B cells against the others, t", tiny, blood, parts, group_by="part", tests=["t"]
    )
    yield counted(
        "half the B cells at a third of the depth", shallow, blood, parts, group_by="part"
    )
    for pair in (["CD19+ B", "CD4+/CD25 T Reg"], ["CD34+", "CD14+ Monocyte"]):
        yield counted(" against ".join(pair), pbmc, blood, [pair], group_by="cell_type")
    cells = read("conditions/kang_ctrl_stim")
    yield counted(
        "stimulated against control", cells, blood, [["stim", "ctrl"]], condition_by="condition"
    )


if __name__ == "__main__":
    harness.report("de_verdicts", list(cases()))
