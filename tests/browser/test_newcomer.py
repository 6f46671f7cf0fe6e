"""From a 10x folder with no labels to a figure, a table and a report, knowing nothing."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.io import mmwrite

from steadycell.genes.sets import load_collection
from steadycell.simulation import simulate
from tests.browser.visitor import JOB_MILLISECONDS

PATHWAY = "defense response to virus"
SVG = "{http://www.w3.org/2000/svg}"
CURVES = """() => JSON.stringify(
    document.querySelector("#figure-curves .js-plotly-plot")._fullData.map(({ y }) => [...y])
)"""


@pytest.fixture
def files(tmp_path):
    """Three simulated cell types under real gene names. One pathway's genes mark the first."""
    made = simulate(n_cells=600, n_types=3)
    sets = load_collection("go", "human")
    members = next(genes for name, genes in sets.items() if name.startswith(PATHWAY))
    others = sorted(set().union(*sets.values()) - set(members))
    names = np.random.default_rng(0).choice(others, made.cells.n_vars, replace=False).astype(object)
    marks = (made.truth["marker_of"] == "type_1").to_numpy()
    names[marks] = sorted(members)[: marks.sum()]

    folder = tmp_path / "filtered_feature_bc_matrix"
    folder.mkdir()
    mmwrite(folder / "matrix.mtx", made.cells.X.T)
    (folder / "barcodes.tsv").write_text("\n".join(made.cells.obs_names))
    (folder / "features.tsv").write_text("\n".join(f"{n}\t{n}\tGene Expression" for n in names))
    made.bulk.set_axis(names).to_excel(tmp_path / "from the core.xlsx", index_label="gene")
    return folder, tmp_path / "from the core.xlsx", made.cells.obs["cell_type"]


def test_from_raw_counts_to_a_figure_for_the_paper(visitor, client, files):
    folder, spreadsheet, types = files
    page = visitor.page
    visitor.open("/")
    visitor.upload("cells", folder)
    visitor.sees("These cells have no labels yet", timeout=JOB_MILLISECONDS)
    visitor.plot("total_counts")
    assert visitor.faults() == []

    visitor.click("Ask a question of these cells", role="link")
    visitor.sees("600 cells × 800 genes")
    visitor.upload("bulk", spreadsheet)
    visitor.sees("Nothing speaks against this bulk")
    expect(page.get_by_role("radio", name="Which clusters would hold")).to_be_checked()
    assert visitor.faults() == []
    visitor.start_analysis()

    visitor.plot("curves", timeout=JOB_MILLISECONDS)
    early = page.evaluate(CURVES)
    assert "Partial result" in page.locator("#job-answer").inner_text()
    visitor.wait_until_done()
    page.wait_for_function(f"(early) => ({CURVES})() !== early", arg=early)
    expect(visitor.legend("umap")).to_have_text(["0", "1", "2"], timeout=JOB_MILLISECONDS)
    assert visitor.faults() == []

    clusters = client.result(visitor.job).tables["cells"].set_index("cell")["cluster"]
    infected = clusters[types.index[types == "type_1"]].mode()[0]
    visitor.click("Name the clusters and find markers")
    expect(page.get_by_role("dialog")).to_be_visible()
    visitor.field(f"Cluster {infected}").fill("Infected cells")
    visitor.click("Save and find markers")
    expect(page.locator("#headline")).to_contain_text("markers", timeout=JOB_MILLISECONDS)
    visitor.wait_until_done()
    visitor.choose("Markers of", "Infected cells")
    expect(visitor.plot("volcano")).to_contain_text("higher in Infected cells")
    visitor.click("See their pathways")
    expect(visitor.plot("pathways")).to_contain_text(PATHWAY)

    visitor.plot("umap")
    figure = visitor.download(lambda: visitor.click("Save as SVG: Your cells"))
    drawing = ElementTree.fromstring(figure)
    assert not drawing.findall(f".//{SVG}image")
    assert len(drawing.findall(f".//{SVG}g[@class='points']/{SVG}path")) >= 600
    assert "Infected cells" in [text.text for text in drawing.iter(f"{SVG}text")]
    picture = visitor.download(lambda: visitor.click(re.compile("Save as PNG: Pathways")))
    assert picture.startswith(b"\x89PNG")

    visitor.choose("Table", "Genes")
    table = visitor.download(lambda: visitor.click("Download the whole table as CSV"))
    genes = pd.read_csv(io.BytesIO(table))
    assert len(genes) == len(client.result(visitor.job).tables["de"])
    workbook = visitor.download(lambda: visitor.click("Download the whole table as Excel"))
    assert pd.read_excel(io.BytesIO(workbook), engine="calamine").shape == genes.shape
    report = visitor.download(lambda: visitor.click_in_menu("Download", "Report")).decode()
    assert "Infected cells" in report
    assert "steadycell de" in report
