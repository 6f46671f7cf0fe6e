"""Public files in the forms that users bring, against their known shapes and totals."""

import csv

import pytest

from steadycell.errors import InputError
from steadycell.io.options import ReadOptions
from steadycell.io.read import describe, read_bulk, read_cells
from tests.support import ROOT

TRUTH = ROOT.parent / "shared" / "formats" / "TRUTH.tsv"
ROWS = (
    list(csv.DictReader(TRUTH.read_text().splitlines(), delimiter="\t"))
    if TRUTH.exists()
    else [{"path": "none"}]
)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["path"])
def test_shape_and_total(shared, row):
    read = read_cells if row["kind"] == "cells" else read_bulk
    path = shared / "formats" / row["path"]
    if row["expect"] == "refuse":
        with pytest.raises(InputError, match=r"No usable counts.*(log-normalised|negative)"):
            read(path)
        return
    data = read(path)
    found = describe(data)
    assert (found.n_genes, found.n_observations) == (
        int(row["n_genes"]),
        int(row["n_observations"]),
    )
    assert found.total_counts == pytest.approx(float(row["total_counts"]), abs=0.006)
    assert data.X.sum() == pytest.approx(found.total_counts)


@pytest.mark.parametrize(("strand", "total"), [("forward", 928287), ("reverse", 2288047)])
def test_other_strands(shared, strand, total):
    path = shared / "formats" / "star_ReadsPerGene.out.tab"
    assert read_bulk(path, ReadOptions(strand=strand)).X.sum() == total


@pytest.mark.parametrize(("genome", "total"), [("hg19_chr21", 12), ("another_genome", 13)])
def test_one_genome(shared, genome, total):
    path = shared / "formats" / "10x_v2_multiple_genomes.h5"
    found = describe(read_cells(path, ReadOptions(genome=genome)))
    assert (found.n_genes, found.total_counts) == (343, total)


def test_r_containers_agree_and_keep_clusters_and_embeddings(shared):
    text = read_cells(shared / "formats" / "genes_by_cells_write_table.txt").to_df()
    for name in ("seurat_v3", "seurat_v5_assay5", "single_cell_experiment"):
        cells = read_cells(shared / "formats" / f"{name}.rds")
        assert cells.to_df().loc[text.index, text.columns].equals(text)
        assert cells.obsm["X_umap"].shape == (80, 2)
        assert {"seurat_clusters", "cluster"} & set(describe(cells).annotations)
