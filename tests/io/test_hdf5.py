import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from steadycell.errors import InputError
from steadycell.io.gene_rows import names_as_read
from steadycell.io.options import ReadOptions
from steadycell.io.read import describe, read_bulk, read_cells
from steadycell.io.write import write_sample
from tests.io.samples import (
    BARCODES,
    BULK,
    CELLS,
    GENES,
    IDS,
    annotated,
    assert_counts,
    notes,
    tenx_hdf5,
)

COUNTS = CELLS.to_numpy(np.float32)
LOGS = np.log1p(COUNTS / COUNTS.sum(axis=1, keepdims=True) * 1e4)


@pytest.fixture
def saved(tmp_path):
    def save(adata, **options):
        with anndata.settings.override(allow_write_nullable_strings=True):
            adata.write_h5ad(tmp_path / "cells.h5ad", **options)
        return tmp_path / "cells.h5ad"

    return save


@pytest.mark.parametrize("version", [2, 3])
def test_cell_ranger(tmp_path, version):
    assert_counts(read_cells(tenx_hdf5(tmp_path / "a.h5", {"matrix": CELLS}, version)), CELLS)


def test_cellbender_keeps_empty_barcodes_and_adds_groups(tmp_path):
    padded = pd.concat([CELLS, pd.DataFrame(0, ["EMPTY"], GENES)])
    path = tenx_hdf5(
        tmp_path / "out.h5",
        {"matrix": padded},
        types=["Gene Expression"] * 9 + ["Antibody Capture"],
    )
    with h5py.File(path, "a") as file:
        file["droplet_latents/cell_probability"] = np.ones(7)
    cells = read_cells(path)
    assert_counts(cells, CELLS.iloc[:, :9])
    assert "no counts were dropped: 1 of 8" in notes(cells)


def test_genomes_that_list_different_barcodes(tmp_path):
    groups = {
        "hg19": CELLS.iloc[:5].add_prefix("hg19_"),
        "mm10": CELLS.iloc[3:, 5:].add_prefix("mm10_"),
    }
    path = tenx_hdf5(tmp_path / "a.h5", groups, version=2)
    both = read_cells(path)
    np.testing.assert_array_equal(both.X.toarray(), pd.concat(groups.values(), axis=1).fillna(0))
    assert describe(both).choices["genome"] == ["all", "hg19", "mm10"]
    assert_counts(read_cells(path, ReadOptions(genome="mm10")), CELLS.iloc[3:, 5:])
    with pytest.raises(InputError, match="Choose from: all, hg19, mm10"):
        read_cells(path, ReadOptions(genome="rn6"))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize(
    ("dtype", "compression"),
    [("f4", None), ("f8", "gzip"), ("i8", "lzf"), ("i4", None), ("u2", "gzip")],
)
def test_h5ad_storage(saved, form, dtype, compression):
    adata = annotated(form(COUNTS.astype(dtype)))
    assert_counts(read_cells(saved(adata, compression=compression)), CELLS)
    assert_counts(read_cells(adata), CELLS)


@pytest.mark.parametrize(
    "main", [LOGS, LOGS - LOGS.mean(axis=0), np.log2(COUNTS + 1), np.expm1(LOGS)]
)
def test_counts_are_found_behind_changed_values(saved, main):
    adata = annotated(main, layers={"ambiguous": COUNTS + 1, "other": COUNTS})
    for source in (adata, saved(adata)):
        cells = read_cells(source)
        assert_counts(cells, CELLS)
        assert describe(cells).layer == "other"
    with pytest.raises(InputError, match=r"No usable counts were found: X holds"):
        read_cells(saved(annotated(main)))


def test_raw_has_its_own_genes(saved):
    adata = annotated(LOGS)
    adata.raw = annotated()
    assert_counts(read_cells(saved(adata[:, :4].copy())), CELLS)


def test_a_layer_can_be_chosen(saved):
    path = saved(annotated(COUNTS + 1, layers={"counts": COUNTS, "logs": LOGS}))
    assert describe(read_cells(path)).choices == {"layer": ["counts", "X"]}
    assert_counts(read_cells(path, ReadOptions(layer="x")), CELLS + 1)
    with pytest.raises(InputError, match="logs holds log-normalised"):
        read_cells(path, ReadOptions(layer="logs"))
    with pytest.raises(InputError, match="no layer 'raw'"):
        read_cells(path, ReadOptions(layer="raw"))


def test_symbols_are_taken_from_a_column(saved):
    var = pd.DataFrame({"feature_type": "protein_coding", "feature_name": [None, *GENES[1:]]}, IDS)
    cells = read_cells(saved(annotated(var=var)))
    assert list(cells.var_names) == list(names_as_read(var)) == [IDS[0], *GENES[1:]]
    assert list(cells.var["gene_id"]) == IDS


def test_annotations_and_embeddings(saved):
    obs = pd.DataFrame(
        {
            "leiden": [10, 2, 2, 1, 1, 1, 1],
            "n_genes": range(7),
            "type": [*"BBTTT", "NA", None],
            "ok": True,
        },
        BARCODES,
    )
    obsm = {"X_umap": COUNTS[:, :2], "gaps": np.full((7, 2), np.nan)}
    cells = read_cells(saved(annotated(obs=obs, obsm=obsm)))
    assert describe(cells).annotations == {
        "leiden": {"1": 4, "2": 2, "10": 1},
        "type": {"B": 2, "NA": 1, "T": 3},
        "ok": {"True": 7},
    }
    assert list(cells.obs["leiden"].cat.categories) == ["1", "2", "10"]
    assert list(cells.obs["n_genes"]) == list(range(7))
    assert list(cells.obsm) == ["X_umap"]
    np.testing.assert_array_equal(cells.obsm["X_umap"], COUNTS[:, :2])


def test_layout_of_anndata_0_6(tmp_path):
    rows = sparse.csr_matrix(COUNTS)
    with h5py.File(tmp_path / "old.h5ad", "w") as file:
        file["X"] = LOGS
        file["obs"] = np.array(
            [(b, n % 2) for n, b in enumerate(BARCODES)], [("index", "S18"), ("phase", "i1")]
        )
        file["var"] = file["raw.var"] = np.array([(gene,) for gene in GENES], [("index", "S8")])
        file["uns/phase_categories"] = np.array([b"G1", b"S"])
        for name in ("data", "indices", "indptr"):
            file[f"raw.X/{name}"] = getattr(rows, name)
        file["raw.X"].attrs.update(h5sparse_format="csr", h5sparse_shape=rows.shape)
    cells = read_cells(tmp_path / "old.h5ad")
    assert_counts(cells, CELLS)
    assert describe(cells).annotations == {"phase": {"G1": 4, "S": 3}}


def test_loom(tmp_path):
    with h5py.File(tmp_path / "a.loom", "w") as file:
        file["matrix"], file["layers/counts"] = LOGS.T, COUNTS.T
        file["row_attrs/Accession"], file["row_attrs/Gene"] = (
            np.array(IDS, "S"),
            np.array(GENES, "S"),
        )
        file["col_attrs/CellID"], file["col_attrs/Clusters"] = (
            np.array(BARCODES, "S"),
            np.arange(7) // 4,
        )
    cells = read_cells(tmp_path / "a.loom")
    assert_counts(cells, CELLS)
    assert list(cells.var["gene_id"]) == IDS
    assert describe(cells).annotations == {"Clusters": {"0": 4, "1": 3}}


def test_a_bulk_can_be_an_h5ad(tmp_path):
    write_sample(read_bulk(BULK), tmp_path / "bulk.h5ad", "h5ad")
    assert_counts(read_bulk(tmp_path / "bulk.h5ad"), BULK.T)


def test_other_hdf5_files_are_named_as_such(tmp_path):
    with h5py.File(tmp_path / "molecule_info.h5", "w") as file:
        file["umi"] = np.arange(3)
    with pytest.raises(InputError, match=r"filtered_feature_bc_matrix\.h5"):
        read_cells(tmp_path / "molecule_info.h5")


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_content_from_another_file_is_refused(tmp_path, saved, way):
    path, other = saved(annotated(COUNTS)), tmp_path / "other.h5"
    with h5py.File(other, "w") as file:
        file["X"] = COUNTS
    with h5py.File(path, "a") as file:
        del file["X"]
        if way == "link":
            file["X"] = h5py.ExternalLink(other, "X")
        elif way == "storage":
            file.create_dataset("X", COUNTS.shape, "u1", external=[(other, 0, COUNTS.size)])
        else:
            layout = h5py.VirtualLayout(COUNTS.shape, COUNTS.dtype)
            layout[:] = h5py.VirtualSource(other, "X", COUNTS.shape)
            file.create_virtual_dataset("X", layout)
    with pytest.raises(InputError, match="'X' points to another file"):
        read_cells(path)


@pytest.mark.parametrize(("part", "value"), [("indices", 10), ("indices", -1), ("indptr", 500)])
def test_indices_outside_the_matrix_are_refused(saved, part, value):
    path = saved(annotated())
    with h5py.File(path, "a") as file:
        file["X"][part][3] = value
    with pytest.raises(InputError, match="sparse matrix is damaged"):
        read_cells(path)


def test_a_file_that_the_user_has_open(saved):
    path = saved(annotated())
    backed = anndata.read_h5ad(path, backed="r")
    assert_counts(read_cells(path), CELLS)
    assert_counts(read_cells(backed), CELLS)
