import bz2
import gzip
import lzma
import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from steadycell.errors import InputError
from steadycell.io.formats import r_parser
from steadycell.io.options import ReadOptions
from steadycell.io.read import describe, read_bulk, read_cells
from tests.io.samples import (
    BARCODES,
    BULK,
    CELLS,
    GENES,
    R,
    assert_counts,
    notes,
    one_file,
    r_dense,
    r_frame,
    r_sparse,
    rds,
)

COUNTS, LOGS = CELLS.T, np.log1p(CELLS.T / 0.007)
UMAP = pd.DataFrame(np.arange(14.0).reshape(7, 2), BARCODES, ["u1", "u2"])
CLUSTERS = R(np.array([1, 1, 2, 2, 2, -(2**31), 1]), {"levels": ["0", "1"], "class": ["factor"]})
EXPECTED = {"cluster": {"0": 3, "1": 3}, "type": {"Müller": 5, "NA": 1}}
COLUMNS = {"cluster": CLUSTERS, "type": [*["Müller"] * 5, "NA", None]}


@pytest.fixture(params=[1, 1024], ids=["from disk", "in memory"])
def saved(request, tmp_path, monkeypatch):
    monkeypatch.setattr(r_parser, "_LONG_VECTOR", max(3, request.param))
    return lambda value: one_file(tmp_path, gzip.compress(rds(value)), "object.rds")


def seurat(assays, active="RNA"):
    reductions = {"umap": R(None, {"cell.embeddings": r_dense(UMAP.iloc[::-1])})}
    slots = {"assays": assays, "active.assay": [active], "reductions": reductions}
    return R(None, {**slots, "meta.data": r_frame(COLUMNS, BARCODES), "class": ["Seurat"]})


def assay(counts, data=LOGS):
    return R(None, {"counts": r_sparse(counts), "data": r_sparse(data)})


def assay5(layers):
    def membership(names, axis):
        table = {name: np.isin(names, layer.axes[axis]) for name, layer in layers.items()}
        return r_dense(pd.DataFrame(table, names))

    matrices = {name: r_sparse(layer, named=False) for name, layer in layers.items()}
    return R(
        None,
        {"layers": matrices, "features": membership(GENES, 0), "cells": membership(BARCODES, 1)},
    )


def assert_whole_object(cells):
    assert_counts(cells, CELLS)
    assert describe(cells).annotations == EXPECTED
    np.testing.assert_array_equal(cells.obsm["X_umap"], UMAP)


def test_seurat_reads_rna_beside_an_active_sct(saved):
    path = saved(seurat({"SCT": assay(COUNTS + 1), "RNA": assay(COUNTS)}, active="SCT"))
    assert_whole_object(read_cells(path))
    corrected = read_cells(path, ReadOptions(layer="SCT/counts"))
    assert_counts(corrected, CELLS + 1)
    assert "SCTransform" in notes(corrected)


def test_seurat_5_joins_split_layers_in_the_order_of_the_cells(saved):
    layers = {"counts.a": COUNTS.iloc[:, 1::2], "counts.b": COUNTS.iloc[:, ::2], "data.a": LOGS}
    assert_whole_object(read_cells(saved(seurat({"RNA": assay5(layers)}))))
    layers["counts.a"] = layers["counts.a"].drop("LYZ")
    expected = CELLS.copy()
    expected.iloc[1::2, GENES.index("LYZ")] = 0
    assert_counts(read_cells(saved(seurat({"RNA": assay5(layers)}))), expected)


def test_antibody_counts_do_not_stand_in_for_missing_rna_counts(saved):
    assays = {"RNA": assay(COUNTS.iloc[:0, :0]), "ADT": assay(COUNTS)}
    with pytest.raises(InputError, match="RNA/data holds log-normalised"):
        read_cells(saved(seurat(assays)))


def test_single_cell_experiment(saved):
    def listed(members, **slots):
        return R(None, {"listData": members, **slots})

    experiment = {
        "assays": R(
            None, {"data": listed({"logcounts": r_dense(LOGS), "counts": r_sparse(COUNTS, False)})}
        ),
        "colData": listed(COLUMNS, rownames=BARCODES),
        "int_colData": listed({"reducedDims": listed({"UMAP": r_dense(UMAP)})}),
        "NAMES": GENES,
        "elementMetadata": listed({}),
        "class": ["SingleCellExperiment"],
    }
    assert_whole_object(read_cells(saved(R(None, experiment))))


@pytest.mark.parametrize(
    "value",
    [
        r_sparse(COUNTS),
        r_sparse(CELLS),
        r_dense(COUNTS),
        r_dense(COUNTS.astype(float)),
        r_frame({name: column.to_numpy() for name, column in COUNTS.items()}, GENES),
        {"Antibody Capture": r_sparse(COUNTS.iloc[:2]), "Gene Expression": r_sparse(COUNTS)},
    ],
)
def test_bare_matrices_and_lists(saved, value):
    assert_counts(read_cells(saved(value)), CELLS)


@pytest.mark.parametrize("compress", [bytes, bz2.compress, lzma.compress])
def test_a_dgelist_in_any_compression(tmp_path, compress):
    dgelist = {"samples": r_frame({"lib.size": np.ones(4)}, BULK.columns), "counts": r_dense(BULK)}
    assert_counts(read_bulk(one_file(tmp_path, compress(rds(dgelist)), "y.rds")), BULK.T)


def test_r_missing_integer_is_not_a_count(saved):
    broken = BULK.copy()
    broken.loc["LYZ", "S2"] = -(2**31)
    with pytest.raises(InputError, match="No usable counts"):
        read_bulk(saved(r_dense(broken)))


def test_objects_without_counts(saved):
    with pytest.raises(InputError, match=r"\(ggplot\) holds no matrix"):
        read_cells(saved(R((["a"],), {"class": ["ggplot"]})))
    with pytest.raises(InputError, match="no gene names"):
        read_cells(saved(r_sparse(COUNTS, named=False)))


def test_endless_nesting_is_refused(tmp_path):
    nested = rds(None)[:-4] + bytes.fromhex("0000001300000001") * 20_000
    with pytest.raises(InputError, match="nested too deeply"):
        read_cells(one_file(tmp_path, nested, "deep.rds"))


def test_what_r_itself_writes_around_the_counts(tmp_path):
    """Compiled functions, raw vectors and compact sequences, as analysed objects carry them."""
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        pytest.skip("R is optional")
    CELLS.T.to_csv(tmp_path / "m.csv")
    script = """
        counts <- as.matrix(read.csv('m.csv', row.names = 1, check.names = FALSE))
        extras <- list(stats::glm, base::lapply, as.raw(1:9), 1:5000, as.character(1:9), y ~ x, sum,
                       compiler::cmpfun(function(x) for (i in x) lm(y ~ x)), methods::new)
        save(extras, counts, file = 'saved.RData')
    """
    subprocess.run([rscript, "-e", script.replace(",\n", ",")], cwd=tmp_path, check=True)
    assert_counts(read_cells(tmp_path / "saved.RData"), CELLS)
