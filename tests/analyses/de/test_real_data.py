"""Verdicts on real cells: what must hold, and what must not."""

from functools import partial

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import steadycell

INTERFERON_GENES = ["ISG15", "IFI6", "IFIT1", "IFIT3", "MX1"]
B, T_REG, T_MEMORY = "CD19+ B", "CD4+/CD25 T Reg", "CD4+/CD45RO+ Memory"
de = partial(steadycell.de, samples=40, workers=1, pathways="none")


@pytest.fixture(scope="module")
def blood(shared):
    return pd.read_csv(shared / "data/pbmc/bulk.csv.gz", index_col=0)


@pytest.fixture(scope="module")
def pbmc(shared):
    return anndata.read_h5ad(shared / "data/pbmc/sc.h5ad")


@pytest.fixture(scope="module")
def t_cells(shared):
    cells = anndata.read_h5ad(shared / "data/donors/kang_8donors.h5ad")
    return cells[cells.obs["cell_type"] == "CD4 T cells"].copy()


def verdicts(result, genes):
    return result.tables["de"].set_index("gene").loc[genes]


@pytest.mark.parametrize("groups", [[B, T_REG], [T_REG, T_MEMORY]], ids=["far", "near"])
def test_without_a_shift_synthetic_fold_changes_follow_the_real_ones(pbmc, blood, groups):
    genes = de(pbmc, blood, group_by="cell_type", groups=groups, scale=0, alpha=0.5).tables["de"]
    middle = (genes["fold_change_low"] + genes["fold_change_high"]) / 2
    for rows in (genes.index, genes.index[genes["verdict"] != "not significant"]):
        assert 0.9 < np.polyfit(genes["log2_fold_change"][rows], middle[rows], 1)[0] < 1.1


def test_lineage_markers_are_stable_in_opposite_directions(pbmc, blood):
    result = de(pbmc, blood, group_by="cell_type", groups=[B, T_REG], pathways="go")
    genes = verdicts(result, ["CD79A", "CD3D"])
    assert (genes["verdict"] == "stable").all()
    assert np.sign(genes["log2_fold_change"]).tolist() == [1, -1]
    enriched = result.tables["pathways"].query("verdict == 'stable' and p_adjusted < 0.001")
    assert enriched["gene_set"].str.startswith("regulation of T cell activation").any()


def test_a_knockdown_that_the_principal_components_miss_is_stable(pbmc, blood):
    cells, rng = pbmc[pbmc.obs["cell_type"] == B].copy(), np.random.default_rng(0)
    knocked, counts = rng.permutation(cells.n_obs) < 150, cells.X.toarray()
    columns = np.argsort(-counts.mean(axis=0))[[60, 70, 80, 90, 100]]
    counts[np.ix_(knocked, columns)] = rng.binomial(counts[np.ix_(knocked, columns)], 0.1)
    cells.X, cells.obs["guide"] = sparse.csr_matrix(counts), np.where(knocked, "knocked", "intact")
    result = de(cells, blood, group_by="guide", groups=["knocked", "intact"], samples=100)
    stable = result.tables["de"].query("verdict == 'stable'")
    assert set(stable["gene"]) == set(cells.var_names[columns])
    assert (stable["fold_change_high"] < -1.5).all()


@pytest.mark.parametrize(("n_bulk", "most"), [(44, 0.04), (3, 0.06)])
def test_differences_between_donors_are_seldom_stable(t_cells, blood, n_bulk, most):
    donors = t_cells.obs["donor"].value_counts().index.to_numpy(object)
    facts = pd.DataFrame(
        de(t_cells, blood.iloc[:, :n_bulk], condition_by="donor", groups=pair, samples=100).facts
        for pair in donors.reshape(4, 2)
    )
    assert facts["n_significant"].sum() > 300
    assert facts["n_stable"].sum() <= most * facts["n_significant"].sum()


@pytest.mark.parametrize("n_bulk", [44, 3])
def test_the_interferon_response_is_stable_and_a_sex_difference_is_not(shared, blood, n_bulk):
    cells = anndata.read_h5ad(shared / "data/conditions/kang_ctrl_stim_labelled.h5ad")
    sex_genes = ["XIST", "RPS4Y1", "DDX3Y"]
    cells = cells[:, ~cells.var_names.isin(sex_genes)]
    female = (cells.obs["condition"] == "stim").to_numpy()
    sex = np.random.default_rng(0).poisson(2 * np.column_stack([female, ~female, ~female]))
    cells = anndata.AnnData(
        sparse.hstack([cells.X, sex], format="csr"),
        obs=cells.obs[["condition"]],
        var=pd.DataFrame(index=[*cells.var_names, *sex_genes]),
    )
    result = de(cells, blood.iloc[:, :n_bulk], condition_by="condition", groups=["stim", "ctrl"])
    assert (verdicts(result, INTERFERON_GENES)["verdict"] == "stable").all()
    assert (verdicts(result, sex_genes)["reason"] == "off in some donors and on in others").all()
