"""Every public matrix as the reference of a whole analysis."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import steadycell
from steadycell.errors import InputError

QUESTION = {"group_by": "cell_type", "samples": 40, "pathways": "none", "workers": 1}
TYPES = ["CD4 T cells", "B cells"]


@pytest.fixture(scope="module")
def blood_cells(shared):
    cells = steadycell.read_cells(shared / "data/donors/kang_8donors.h5ad")
    cells = cells[cells.obs["donor"] == cells.obs["donor"].mode()[0]]
    of_type = (np.flatnonzero(cells.obs["cell_type"] == name)[:100] for name in TYPES)
    return cells[np.concatenate(list(of_type))].copy()


def cells_like(bulk):
    """Two types of cell around a bulk's mean profile; the first 20 genes mark one."""
    random = np.random.default_rng(0)
    profile = bulk.mean(axis=1).nlargest(400)
    means = np.tile(2000 * profile / profile.sum(), (160, 1))
    means[:80, :20] *= 4
    counts = random.poisson(means * random.gamma(5, 0.2, means.shape))
    obs = pd.DataFrame({"cell_type": np.repeat(["a", "b"], 80)}).rename(index=str)
    return AnnData(counts, obs=obs, var=pd.DataFrame(index=profile.index.rename(None)))


@pytest.mark.parametrize(
    "name", ["blood_tb_hiv", "gtex_frontal_cortex", "gtex_heart_muscle", "lymphoblastoid_129"]
)
def test_each_human_matrix_works_with_blood_cells(shared, blood_cells, name):
    bulk = shared / f"data/bulk/{name}.csv.gz"
    table = steadycell.de(blood_cells, bulk, groups=TYPES, **QUESTION).tables["de"]
    assert np.isfinite(table["interval_length"]).all()
    assert {"stable", "sensitive"} <= set(table["verdict"])
    assert table.set_index("gene").loc["CD74", "verdict"] == "stable"


@pytest.mark.parametrize("name", ["mouse_cerebellum", "mouse_liver_6"])
def test_each_mouse_matrix_works_with_mouse_cells_alone(shared, blood_cells, name):
    bulk = pd.read_csv(shared / f"data/bulk/{name}.csv.gz", index_col=0)
    cells = cells_like(bulk)
    table = steadycell.de(cells, bulk, groups=["a", "b"], **QUESTION).tables["de"]
    assert set(table.set_index("gene").loc[cells.var_names[:20], "verdict"]) == {"stable"}
    with pytest.raises(InputError, match="cells are human and the bulk is mouse"):
        steadycell.fit(blood_cells, bulk)


def test_ensembl_ids_and_symbols_give_the_same_result(shared, blood_cells):
    by_symbol = pd.read_csv(shared / "data/bulk/blood_tb_hiv.csv.gz", index_col=0)
    by_id = by_symbol.rename(index=blood_cells.var["gene_id"].add(".7").to_dict())
    one, other = (
        steadycell.de(blood_cells, bulk, groups=TYPES, **QUESTION) for bulk in (by_symbol, by_id)
    )
    assert any("by Ensembl id" in note for note in other.notes)
    pd.testing.assert_frame_equal(one.tables["de"], other.tables["de"])
