import html
import re
import weakref
import zipfile

import anndata
import numpy as np
import pandas as pd
import pytest

import steadycell
from tests.commands import steadycell_command

HOSTILE = "</script><img src=x onerror=alert(1)> it's $HOME"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my data")
    made = steadycell.simulate(n_cells=240, n_genes=150, n_types=3)
    kinds = made.cells.obs["cell_type"].cat.rename_categories({"type_1": HOSTILE})
    made.cells.obs["cell_type"] = kinds
    made.cells.write_h5ad(folder / "cells.h5ad")
    made.bulk.to_csv(folder / "bulk.csv")
    return folder


@pytest.fixture(scope="module")
def genes(folder):
    return steadycell.de(
        folder / "cells.h5ad",
        folder / "bulk.csv",
        group_by="cell_type",
        groups=[HOSTILE, "type_2"],
        tests=["t"],
        genes=100,
        samples=40,
        seed=5,
        out=folder / "first",
    )


@pytest.fixture(scope="module")
def clusters(folder):
    return steadycell.subsample(
        folder / "cells.h5ad", samples=5, subset_by="cell_type", subset_levels=["type_2", "type_3"]
    )


def test_the_reports_command_and_code_give_the_same_tables(genes, folder, tmp_path, monkeypatch):
    genes.export("report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    command, code = map(html.unescape, re.findall(r"<pre[^>]*>(.*?)</pre>", page, re.DOTALL)[-2:])
    for name, repeat in (("shell", steadycell_command), ("python", lambda text: exec(text, {}))):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        repeat(command if name == "shell" else code)
        for table in genes.tables:
            again = tmp_path / name / "results" / f"{table}.csv"
            assert again.read_bytes() == (folder / "first" / f"{table}.csv").read_bytes()


def test_the_report_stands_alone_and_keeps_names_as_text(genes, tmp_path):
    genes.export("report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<img src=x" not in page
    assert not re.search(r"<(script|link)[^>]* (src|href)=\"http", page)
    for fact in ("with seed 5", f"steadycell {steadycell.__version__}", "Benjamini Y"):
        assert fact in page


def test_a_workbook_holds_every_row(genes, tmp_path):
    genes.export("xlsx", tmp_path / "tables.xlsx")
    sheets = pd.read_excel(tmp_path / "tables.xlsx", None, engine="calamine")
    assert sheets["de"]["gene"].tolist() == genes.tables["de"]["gene"].tolist()
    np.testing.assert_allclose(sheets["de"]["p_value"], genes.tables["de"]["p_value"])
    assert genes.headline in sheets["about"].iloc[:, 0].tolist()


def test_gene_results_are_written_back(genes, tmp_path):
    genes.export("h5ad", tmp_path / "results.h5ad")
    written, table = anndata.read_h5ad(tmp_path / "results.h5ad"), genes.tables["de"]
    verdicts = written.var["steadycell_verdict"]
    assert verdicts[table["gene"]].tolist() == table["verdict"].tolist()
    assert verdicts.isna().sum() == 50
    assert len(written.uns["steadycell_de"]["de"]) == len(table)


def test_gene_results_find_rows_that_are_named_by_id(genes, folder):
    cells = anndata.read_h5ad(folder / "cells.h5ad")
    ids = [f"ENSG{number:011d}" for number in range(cells.n_vars)]
    cells.var = pd.DataFrame({"gene_symbols": cells.var_names}, index=ids)
    written = genes.to_adata(cells).var.set_index("gene_symbols")["steadycell_p_adjusted"]
    assert written[genes.tables["de"]["gene"]].tolist() == genes.tables["de"]["p_adjusted"].tolist()


def test_cell_results_go_into_a_copy_by_name(clusters, folder, tmp_path):
    cells = anndata.read_h5ad(folder / "cells.h5ad")[::-1].copy()
    annotated, table = clusters.to_adata(cells), clusters.tables["cells"]
    assert list(cells.obs) == ["cell_type"]
    labels = annotated.obs["subsample_cluster"]
    assert labels[table["cell"]].tolist() == table["cluster"].tolist()
    assert labels.isna().equals(cells.obs["cell_type"] == HOSTILE)
    annotated.write_h5ad(tmp_path / "annotated.h5ad")


@pytest.mark.parametrize(("kind", "first"), [("seurat", "barcode"), ("loupe", "Barcode")])
def test_labels_have_the_form_that_other_tools_import(clusters, tmp_path, kind, first):
    clusters.export("labels", tmp_path / "labels.csv", format=kind)
    labels = pd.read_csv(tmp_path / "labels.csv")
    assert labels.columns[0] == first and "subsample_cluster" in labels
    assert labels[first].tolist() == clusters.tables["cells"]["cell"].tolist()
    assert ("subsample_stability" in labels) == (kind == "seurat")


def test_downloaded_samples_are_the_ones_that_views_show(genes, tmp_path):
    genes.export("samples", tmp_path / "samples.zip", first=2, count=2)
    zipfile.ZipFile(tmp_path / "samples.zip").extractall(tmp_path)
    sample = anndata.read_h5ad(tmp_path / "sample_003.h5ad")
    gene = genes.tables["de"]["gene"].iloc[0]
    shown = genes.view("expression", gene=gene.lower(), first=3, samples=1)["sample_003"]
    counts = sample[:, gene].X.toarray().ravel()
    np.testing.assert_allclose(shown, np.log1p(counts / sample.obs["total_counts"] * 1e4), 1e-5)


def test_one_gene_after_another_is_that_of_the_whole_sample(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("steadycell.model.cells._TILE_VALUES", 1)
    result = steadycell.generate(folder / "cells.h5ad", folder / "bulk.csv", samples=1, workers=1)
    for number, scale in [(1, 1), (1, 2), (2, 1)]:
        result.export("samples", tmp_path / "sample.h5ad", first=number, scale=scale)
        sample = anndata.read_h5ad(tmp_path / "sample.h5ad")
        expected = np.log1p(sample.to_df().div(sample.obs["total_counts"], axis=0) * 1e4)
        for gene in sample.var_names[::20]:
            shown = result.view("expression", gene=gene, first=number, scale=scale, samples=1)
            np.testing.assert_allclose(shown.iloc[:, -1], expected[gene], 1e-5)


def test_a_synthetic_cell_lands_near_its_real_self(genes):
    real, moved = (genes.view(name)[["x", "y"]].to_numpy() for name in ("embedding", "projection"))
    own, other = (np.linalg.norm(real - points, axis=1) for points in (moved, moved[::-1]))
    assert np.median(own) < 0.5 * np.median(other)


def test_a_gene_that_was_left_out_says_why(genes):
    with pytest.raises(steadycell.InputError, match="not among the 100 most variable"):
        genes.view("expression", gene=genes.tables["left_out"]["gene"].iloc[0])
    with pytest.raises(steadycell.InputError, match="no gene named 'CD4'"):
        genes.view("expression", gene="CD4")


def test_a_dropped_result_lets_go_of_its_data_at_once(folder):
    result = steadycell.generate(folder / "cells.h5ad", folder / "bulk.csv", samples=1, workers=1)
    held = weakref.ref(result)
    del result
    assert held() is None
