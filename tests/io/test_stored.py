import json

import anndata
import numpy as np
import pandas as pd
import pytest

from steadycell.errors import InputError
from steadycell.io import stored
from steadycell.io.read import describe, read_bulk, read_cells
from steadycell.io.write import write_sample
from tests.io.samples import BARCODES, BULK, CELLS, GENES, IDS, annotated, assert_counts


@pytest.fixture(scope="module")
def cells():
    obs = pd.DataFrame({"type": [*"BBTTT", "NA", None], "a/b": np.arange(7) / 2}, BARCODES)
    var = pd.DataFrame({"gene_ids": IDS}, GENES)
    return read_cells(annotated(obs=obs, var=var, obsm={"X_umap": np.ones((7, 2))}))


def test_cells_come_back_as_they_were(tmp_path, cells):
    stored.write_dataset(cells, tmp_path)
    loaded = stored.load_dataset(tmp_path)
    assert_counts(loaded, CELLS)
    assert loaded.X.format == "csc"
    assert loaded.obs.astype(str).equals(cells.obs.astype(str))
    assert list(loaded.var["gene_id"]) == IDS
    assert describe(loaded) == stored.load_description(tmp_path) == describe(cells)


def test_a_bulk_comes_back(tmp_path):
    stored.write_dataset(read_bulk(BULK / 7), tmp_path)
    assert_counts(stored.load_dataset(tmp_path), BULK.T / 7)
    assert stored.load_description(tmp_path).kind == "bulk"


def test_one_gene_loads_normalised(tmp_path, cells):
    stored.write_dataset(cells, tmp_path)
    expected = np.log1p(CELLS["LYZ"] / CELLS.sum(axis=1) * 1e4)
    np.testing.assert_allclose(stored.load_gene(tmp_path, "LYZ"), expected)
    with pytest.raises(InputError, match="no gene 'XYZ'"):
        stored.load_gene(tmp_path, "XYZ")


def test_a_later_version_is_not_misread(tmp_path, cells):
    stored.write_dataset(cells, tmp_path)
    (tmp_path / "description.json").write_text(json.dumps({"version": 99}))
    with pytest.raises(InputError, match="another version"):
        stored.load_dataset(tmp_path)


@pytest.mark.parametrize(("name", "format"), [("a.h5ad", "h5ad"), ("a.zip", "10x"), ("a", "10x")])
def test_written_samples_are_read_back_with_their_labels(tmp_path, cells, name, format):
    write_sample(cells, tmp_path / name, format)
    again = read_cells(tmp_path / name)
    assert_counts(again, CELLS)
    assert describe(again).annotations == describe(cells).annotations


def test_scanpy_opens_written_samples(tmp_path, cells):
    import scanpy

    write_sample(cells, tmp_path / "tenx", "10x")
    write_sample(cells, tmp_path / "a.h5ad", "h5ad")
    assert_counts(scanpy.read_10x_mtx(tmp_path / "tenx"), CELLS)
    assert_counts(anndata.read_h5ad(tmp_path / "a.h5ad"), CELLS)
