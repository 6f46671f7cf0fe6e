"""The main job on real data: two uploads, two groups, and stable genes streaming in."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import JOB_MILLISECONDS


def test_b_cells_against_regulatory_t_cells(visitor, shared):
    visitor.open("/")
    visitor.click("New analysis", role="link")
    visitor.sees("Your question")
    visitor.upload("cells", shared / "data/pbmc/sc.h5ad")
    visitor.upload("bulk", shared / "data/pbmc/bulk.csv.gz")
    visitor.sees("3,774 cells × 16,791 genes, human", timeout=JOB_MILLISECONDS)
    visitor.sees(re.compile(r"14,\d{3} of your 16,791 genes"), timeout=JOB_MILLISECONDS)
    visitor.click(re.compile("between two cell types"), role="radio")
    visitor.choose("Compare", "CD19+ B")
    visitor.choose("With", "T Reg")
    visitor.start_analysis()

    visitor.plot("intervals", timeout=JOB_MILLISECONDS)
    assert "Partial result" in visitor.page.locator("#job-answer").inner_text()
    visitor.wait_until_done()
    expect(visitor.legend("intervals")).to_have_text(["stable", "sensitive"])
    expect(visitor.page.locator("#headline")).to_contain_text("significant genes are stable")

    b_marker, t_marker = visitor.row("CD79A"), visitor.row("CD3D")
    assert b_marker["Verdict"] == t_marker["Verdict"] == "stable"
    assert float(b_marker["log2 fold change"]) > 1
    assert float(t_marker["log2 fold change"]) < -1
    assert visitor.faults() == []


@pytest.fixture
def conditions(client, shared):
    cells = client.upload("cells", shared / "data/conditions/kang_ctrl_stim_labelled.h5ad")
    bulk = client.upload("bulk", shared / "data/pbmc/bulk.csv.gz")
    return f"cells={cells['id']}&bulk={bulk['id']}"


def test_conditions_within_a_cell_type_and_their_pathways(visitor, conditions):
    visitor.open(f"/new?{conditions}")
    visitor.click(re.compile("between my conditions"), role="radio")
    # The condition, which of its levels is the control, and the donors are all recognised.
    expect(visitor.field("Compare")).to_have_value("stim (806)")
    expect(visitor.field("With")).to_have_value("ctrl (750)")
    expect(visitor.field("Donor or batch")).to_have_value("donor")
    visitor.choose("Only some cells", "cell_type")
    visitor.choose("Keep", "CD14+ Monocytes")
    visitor.page.keyboard.press("Escape")
    visitor.start_analysis()
    visitor.wait_until_done()

    induced = visitor.row("ISG15")
    assert induced["Verdict"] == "stable"
    assert float(induced["log2 fold change"]) > 1
    visitor.click("See their pathways")
    expect(visitor.plot("pathways")).to_contain_text("virus")
    assert visitor.faults() == []
