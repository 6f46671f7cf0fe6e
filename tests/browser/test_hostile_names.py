"""Names that hold HTML stay text on every page and in every plot."""

import pytest
from playwright.sync_api import expect

from steadycell.simulation import simulate
from tests.browser.visitor import JOB_MILLISECONDS

GENE = "<a href='/x'>gene</a>%{x}"
GROUP = "<b>B</b> & <img src=x onerror=alert(1)>"
COLUMN = "<i>kind"
NAME = "<script>alert(1)</script>../=1+1"
MARKUP = "#page :is(img, script, i, a[href='/x']), #page svg a"


@pytest.fixture
def inputs(client, tmp_path):
    made = simulate(n_cells=200, n_genes=200, n_types=2)
    strongest = made.truth.sort_values("fold_change")["gene"].iloc[-1]
    cells = made.cells
    cells.var = cells.var.rename(index={strongest: GENE})
    cells.obs[COLUMN] = cells.obs.pop("cell_type").cat.rename_categories([GROUP, "T"])
    cells.write_h5ad(tmp_path / "cells.h5ad")
    bulk = made.bulk.rename(index={strongest: GENE}, columns={"simulated_1": "<b>first</b>"})
    bulk.to_csv(tmp_path / "bulk.csv")
    return {
        "cells": client.upload("cells", tmp_path / "cells.h5ad", name=NAME)["id"],
        "bulk": client.upload("bulk", tmp_path / "bulk.csv")["id"],
    }


def test_names_stay_text(visitor, client, inputs):
    page = visitor.page
    page.on("dialog", lambda dialog: visitor.problems.append(f"A script ran: {dialog.message}"))
    parameters = {"group_by": COLUMN, "groups": [GROUP, "T"], "samples": 5}
    job = client.submit("de", parameters=parameters, name=NAME, **inputs)

    visitor.open(f"/datasets/{inputs['cells']}")
    expect(page.get_by_role("heading", level=1)).to_have_text(NAME)
    visitor.sees(f"{GROUP} (100)")
    expect(page.locator(MARKUP)).to_have_count(0)
    visitor.open(f"/datasets/{inputs['bulk']}")
    expect(visitor.plot("library_sizes")).to_contain_text("<b>first</b>")

    visitor.open(f"/jobs/{job['id']}")
    visitor.wait_until_done()
    expect(page).to_have_title(f"{NAME} · steadycell")
    expect(page.locator("#headline")).to_contain_text(GROUP)
    expect(visitor.plot("volcano")).to_contain_text(GROUP)
    expect(visitor.plot("umap", timeout=JOB_MILLISECONDS)).to_contain_text(COLUMN)
    assert visitor.row(GENE)["Gene"] == GENE
    page.locator("#table .ag-body [row-index='0'] .ag-cell").first.click()
    expect(visitor.plot("violins")).to_contain_text(GENE)
    expect(visitor.plot("volcano")).to_contain_text(GENE)
    expect(visitor.plot("umap")).to_contain_text(GENE)
    expect(page.locator(MARKUP)).to_have_count(0)
