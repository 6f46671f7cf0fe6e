import json
import subprocess
import sys

import anndata
import pandas as pd
import pytest

import steadycell
from tests.commands import steadycell_command

FILES = "--cells example/cells.h5ad --bulk example/bulk.csv"
DE_COLUMNS = (
    "gene test log2_fold_change p_value p_adjusted interval_low interval_high interval_length "
    "support stable_by_interval verdict de_rank stability_rank replication_probability"
)


@pytest.fixture(autouse=True)
def _beside_the_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert steadycell_command("steadycell example example").status == 0


def succeed(arguments):
    outcome = steadycell_command(f"steadycell {arguments}")
    assert outcome.status == 0, outcome
    return outcome.output


def test_de_finds_the_markers_that_the_example_plants():
    output = succeed(f"de {FILES} --group-by cell_type --groups type_1 type_2 --out out")
    genes = pd.read_csv("out/de.csv").merge(pd.read_csv("example/truth.csv"), on="gene")
    assert set(DE_COLUMNS.split()) <= set(genes.columns)
    stable = genes.query("verdict == 'stable'")
    assert f"{len(stable)} of " in output
    assert stable["marker_of"].isin(["type_1", "type_2"]).mean() > 0.9
    strong = genes.query("fold_change == 8 and marker_of in ['type_1', 'type_2']")
    assert (strong["verdict"] == "stable").mean() > 0.9
    assert ((strong["log2_fold_change"] > 0) == (strong["marker_of"] == "type_1")).all()


@pytest.mark.parametrize(
    ("arguments", "columns"),
    [
        (
            f"cluster {FILES}",
            {
                "curves": "method scale metric mean low high",
                "settings": "n_pcs n_neighbors resolution n_clusters ari nmi jaccard fmi "
                "recommended",
                "cells": "cell cluster stability entropy_stability",
            },
        ),
        (
            "subsample --cells example/cells.h5ad --resolution 0.2 --resolution 0.6",
            {
                "resolutions": "resolution n_clusters min_cluster_stability "
                "median_cluster_stability recommended",
                "clusters": "resolution cluster jaccard_mean",
                "cells": "cell cluster stability",
            },
        ),
        (f"validate {FILES}", {"metrics": "generator scale metric value"}),
    ],
)
def test_each_analysis_writes_its_tables_and_report(arguments, columns, tmp_path):
    succeed(f"{arguments} --samples 3 --workers 1 --out out --report")
    for name, expected in columns.items():
        table = pd.read_csv(f"out/{name}.csv")
        assert len(table) and set(expected.split()) <= set(table.columns)
    assert "Plotly.newPlot" in (tmp_path / "out" / "report.html").read_text()


def test_generate_writes_the_samples_that_the_library_draws():
    succeed(f"generate {FILES} --samples 2 --seed 3 --scale 0.5 --genes 100 --out out")
    model = steadycell.fit("example/cells.h5ad", "example/bulk.csv", genes=100)
    written = anndata.read_h5ad("out/sample_002.h5ad")
    assert written.shape == (900, 100)
    assert (written.X != model.sample(2, scale=0.5, seed=3).X).nnz == 0

    succeed(f"generate {FILES} --samples 2 --seed 3 --scale 0.5 --genes 100 --out x --format 10x")
    found = json.loads(succeed("inspect --cells x/sample_002 --json"))
    assert (found["n_observations"], found["n_genes"]) == written.shape
    assert found["total_counts"] == written.X.sum()


def test_inspect_describes_a_file():
    bulk = pd.read_csv("example/bulk.csv", index_col=0)
    found = json.loads(succeed("inspect --bulk example/bulk.csv --json"))
    assert (found["n_genes"], found["n_observations"]) == bulk.shape
    assert found["total_counts"] == bulk.to_numpy().sum()
    assert "annotation cell_type: type_1 (225)" in succeed("inspect --cells example/cells.h5ad")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("generate --cells nowhere.h5ad --bulk example/bulk.csv --out out", "nowhere.h5ad"),
        (f"generate {FILES} --out example/bulk.csv", "bulk.csv"),
        (f"generate {FILES} --out out --samples many", "samples: Input should be a valid integer"),
        (f"de {FILES} --out out --group-by cell_type --groups type_1 T", "Choose from: 'type_1'"),
        (f"de {FILES} --out out --group-by cell_type --test mast", "wilcox"),
        ("inspect", "either --cells or --bulk"),
    ],
)
def test_bad_input_exits_with_one_message(arguments, cause):
    outcome = steadycell_command(f"steadycell {arguments}")
    assert outcome.status.startswith("Error: ") and "\n" not in outcome.status
    assert cause in outcome.status


def test_help_imports_no_heavy_library():
    heavy = ("numpy", "pandas", "numba", "fastapi", "sqlalchemy", "httpx")
    check = f"import sys, steadycell_cli.main; print([n for n in {heavy} if n in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"
