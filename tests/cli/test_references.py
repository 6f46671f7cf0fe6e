import gzip
import json

import pytest
from typer.testing import CliRunner

from steadycell.errors import InputError
from steadycell.genes.sets import load_collection
from steadycell.simulation import simulate
from steadycell_cli.references import app
from tests.genes.conftest import GENE_INFO
from tests.genes.test_sets import KEGG, KEGG_SETS
from tests.outside import gct

EXAMPLE = simulate(n_cells=200, n_genes=150, bulk_samples=10)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("STEADYCELL_REFERENCE_DIR", str(tmp_path / "references"))
    monkeypatch.chdir(tmp_path)
    EXAMPLE.bulk.to_csv("bulk.csv")
    return tmp_path


def run(command):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_reference_is_added_checked_and_removed(folder):
    EXAMPLE.cells.write_h5ad("cells.h5ad")
    rows = (f"{name},{'ab'[number % 2]}" for number, name in enumerate(EXAMPLE.bulk))
    (folder / "sheet.csv").write_text("\n".join(["sample,site", *rows]))
    assert "10 samples" in run("add ours bulk.csv --sample-sheet sheet.csv --suggested-scale 0.8")
    assert "suggested scale 0.8" in run("list").splitlines()[0]
    run("suggest-scale ours 1.25")
    assert "suggested scale 1.25" in run("list").splitlines()[0]

    assert "150 of the cells' 150 genes" in run("check --cells cells.h5ad --bulk bulk.csv")
    check = json.loads(run("check --cells cells.h5ad --tissue ours --bulk-group-by site --json"))
    assert [(one["name"], one["n_used"]) for one in check["groups"]] == [("a", 5), ("b", 5)]
    with pytest.raises(InputError, match="Give --bulk or --tissue"):
        run("check --cells cells.h5ad")

    run("remove ours")
    assert len(run("list").splitlines()) == 54


def test_every_download_can_be_added_by_hand(folder):
    (folder / "lung.gct.gz").write_bytes(gct(EXAMPLE.bulk))
    assert "10 samples" in run("add-gtex Lung lung.gct.gz")
    for name, body in zip("abc", KEGG.values(), strict=True):
        (folder / name).write_bytes(body)
    assert "2 KEGG pathways" in run("add-kegg human a b c")
    assert load_collection("kegg", "human") == KEGG_SETS
    (folder / "genes.gz").write_bytes(gzip.compress(GENE_INFO.encode()))
    run("add-mouse-genes genes.gz")
    assert (folder / "references/genes/mouse_genes.v1.parquet").exists()
    with pytest.raises(InputError, match="Could not add the Gene Ontology's mouse"):
        run("add-mouse-go genes.gz")
