"""Exploring and looking after a result, on the simulated example."""

import io
import re

import anndata
from playwright.sync_api import expect

from tests.browser.visitor import JOB_MILLISECONDS

X_RANGE = "(plot) => plot._fullLayout.xaxis.range"


def drag(visitor, plot, *corners):
    """Move the pressed mouse through places given as shares of the first panel."""
    plot.scroll_into_view_if_needed()
    box, mouse = plot.locator(".nsewdrag").first.bounding_box(), visitor.page.mouse
    for number, (x, y) in enumerate(corners):
        mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
        if number == 0:
            mouse.down()
    mouse.up()


def test_the_example_is_one_click_and_its_view_lives_in_the_address(visitor):
    page = visitor.page
    visitor.open("/")
    visitor.click("Try the example")
    visitor.wait_until_done()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Simulated")

    first = page.locator("#table .ag-body [row-index='0'] .ag-cell").first
    expect(first).to_contain_text("SIM")
    gene = first.inner_text()
    first.focus()
    page.keyboard.press("Enter")
    expect(visitor.plot("violins", timeout=JOB_MILLISECONDS)).to_contain_text(gene)
    expect(visitor.plot("umap", timeout=JOB_MILLISECONDS)).to_contain_text(gene)
    visitor.field("Synthetic sample").fill("7")
    page.locator("#umap-scale").get_by_text("2", exact=True).click()
    expect(visitor.plot("umap")).to_contain_text("Synthetic sample 7, λ = 2")
    visitor.click("Fold changes", role="tab")
    visitor.plot("fold_changes")

    page.reload()
    expect(visitor.plot("fold_changes")).to_contain_text(gene)
    expect(visitor.plot("umap")).to_contain_text("Synthetic sample 7, λ = 2")
    expect(visitor.plot("umap")).to_contain_text(gene)
    assert visitor.faults() == []


def test_lassoed_cells_become_a_group(visitor, client, example_job):
    visitor.open(f"/jobs/{example_job['id']}")
    umap = visitor.plot("umap", timeout=JOB_MILLISECONDS)
    umap.hover()
    umap.get_by_role("button", name="Lasso").click()
    drag(visitor, umap, (0.01, 0.01), (0.5, 0.01), (0.5, 0.99), (0.01, 0.99), (0.01, 0.02))
    middle = sum(umap.evaluate(X_RANGE)) / 2
    visitor.click(re.compile(r"Save \d+ cells as a group"))
    expect(visitor.page.get_by_role("dialog")).to_be_visible()
    visitor.field("Name of the group").fill("Left half")
    visitor.page.keyboard.press("Enter")
    expect(visitor.legend("umap")).to_have_text(["Left half", "No label"])

    saved = client.annotations(example_job["cells"]).set_index("cell")["my groups"]
    x = client.view(example_job["id"], "embedding").set_index("cell")["x"]
    assert saved.notna().any()
    assert (saved.notna() == (x < middle)).mean() > 0.99


def test_more_samples_keep_the_zoom_and_thresholds_need_no_rerun(visitor, client, example_job):
    page, job = visitor.page, client.rerun(example_job["id"], parameters={"samples": 10})
    visitor.open(f"/jobs/{job['id']}")
    visitor.wait_until_done()
    volcano = visitor.plot("volcano")
    expect(visitor.legend("volcano").first).to_have_text("undecided")
    whole = volcano.evaluate(X_RANGE)
    drag(visitor, volcano, (0.3, 0.1), (0.9, 0.9))
    zoomed = volcano.evaluate(X_RANGE)
    assert zoomed != whole

    visitor.click_in_menu("More", "Add samples")
    visitor.field("Samples in all").fill("40")
    visitor.click("Add")
    expect(visitor.legend("volcano").first).to_have_text("stable")
    visitor.wait_until_done()
    assert volcano.evaluate(X_RANGE) == zoomed

    before = page.locator("#headline").inner_text()
    visitor.click_in_menu("More", "Change thresholds")
    visitor.field("Significance threshold").fill("7")
    visitor.click("Apply")
    visitor.sees("“Significance threshold”: Input should be less than 1")
    visitor.field("Significance threshold").fill("0.0001")
    visitor.click("Apply")
    expect(page.locator("#headline")).not_to_have_text(before)
    assert client.job(job["id"])["parameters"]["max_p"] == 0.0001


def test_rerun_cancel_rename_search_and_delete(visitor, client, example_job):
    page = visitor.page
    visitor.open(f"/jobs/{example_job['id']}")
    visitor.click_in_menu("More", "Run again with changes")
    expect(visitor.field("Compare")).to_have_value(re.compile("type_1"))
    visitor.choose("With", "type_1")
    visitor.sees("so they overlap")
    expect(page.get_by_role("button", name="Start the analysis")).to_be_disabled()
    visitor.choose("With", "type_3")
    page.get_by_text("Advanced").click()
    page.get_by_label("Samples", exact=True).fill("10000")
    visitor.sees("10,000 synthetic samples")
    assert visitor.faults() == []
    visitor.start_analysis()
    visitor.click("Cancel")
    visitor.sees("This analysis was cancelled")
    job = visitor.job
    assert client.job(job)["parameters"]["groups"] == ["type_1", "type_3"]

    visitor.click_in_menu("More", "Rename")
    visitor.field("Name").fill("Second thoughts")
    visitor.click("Rename")
    expect(page).to_have_title("Second thoughts · steadycell")
    visitor.click("Home", role="link")
    visitor.field("Search analyses").fill("second thou")
    expect(page.locator("#home-jobs tbody tr")).to_have_count(1)
    assert visitor.faults() == []
    visitor.click_in_menu("Actions for Second thoughts", "Delete")
    visitor.click("Delete")
    expect(page.get_by_role("link", name="Second thoughts")).to_have_count(0)
    visitor.open(f"/jobs/{job}")
    visitor.sees("This is not here")


def test_synthetic_samples_download(visitor, client, example):
    job = client.submit("generate", parameters={"samples": 3}, **example)
    visitor.open(f"/jobs/{job['id']}")
    visitor.wait_until_done()
    visitor.plot("spread")
    assert visitor.faults() == []
    visitor.click("Download samples")
    expect(visitor.page.get_by_role("dialog")).to_be_visible()
    sample = anndata.read_h5ad(io.BytesIO(visitor.download(lambda: visitor.click("Download"))))
    assert list(sample.obs_names) == list(client.qc(example["cells"])["cell"])


def test_the_check_of_the_model(visitor, client, example):
    job = client.submit("validate", parameters={"samples": 20}, **example)
    visitor.open(f"/jobs/{job['id']}")
    visitor.wait_until_done()
    checks = client.result(job["id"]).tables["checks"]
    expect(visitor.page.get_by_text("✓ Passed")).to_have_count(int(checks["passed"].sum()))
    visitor.plot("correlations")
    assert visitor.faults() == []


def test_another_resolution_can_be_shown(visitor, client, example):
    parameters = {"samples": 10, "resolutions": [0.2, 5]}
    job = client.submit("subsample", cells=example["cells"], parameters=parameters)
    visitor.open(f"/jobs/{job['id']}")
    visitor.wait_until_done()
    coarse, fine = client.result(job["id"]).tables["resolutions"]["n_clusters"].tolist()
    assert coarse < fine
    expect(visitor.legend("umap")).to_have_count(coarse, timeout=JOB_MILLISECONDS)
    assert visitor.faults() == []
    visitor.choose("Clusters shown", "resolution 5")
    expect(visitor.legend("umap")).to_have_count(fine)
