"""Uploads that are cut, cancelled or unreadable, and the pages of data sets."""

import hashlib

import numpy as np
import pytest
from playwright.sync_api import expect

from steadycell.simulation import simulate


@pytest.fixture(scope="module")
def made():
    return simulate(n_cells=200, n_genes=300)


@pytest.fixture
def three_chunks(made, tmp_path):
    cells = made.cells.copy()
    cells.uns["ballast"] = np.random.default_rng(0).random(2_200_000)
    cells.write_h5ad(tmp_path / "large.h5ad")
    return tmp_path / "large.h5ad"


def intercept_chunks(visitor, passes):
    """Cut each chunk for which `passes(its number)` is false. Returns the offsets asked for."""
    offsets = []

    def handle(route):
        if route.request.method != "PATCH":
            return route.continue_()
        offsets.append(int(route.request.headers["upload-offset"]))
        return route.continue_() if passes(len(offsets)) else route.abort()

    visitor.page.route("**/api/v1/uploads/*", handle)
    return offsets


def forget_cuts(visitor):
    visitor.problems[:] = [one for one in visitor.problems if "net::ERR_FAILED" not in one]


def test_a_cut_upload_carries_on_where_it_stopped(visitor, client, three_chunks):
    visitor.open("/")
    offsets = intercept_chunks(visitor, lambda number: number != 2)
    visitor.upload("cells", three_chunks)
    visitor.sees("The connection is lost")
    visitor.sees("What was found")
    assert offsets == [0, 2**23, 2**23, 2**24]
    (file,) = client.dataset(visitor.page.url.rpartition("/")[2])["files"]
    assert file["sha256"] == hashlib.sha256(three_chunks.read_bytes()).hexdigest()
    forget_cuts(visitor)


def test_a_cancelled_upload_leaves_nothing(visitor, client, three_chunks):
    before = client.datasets()
    visitor.open("/")
    intercept_chunks(visitor, lambda number: number == 1)
    visitor.upload("cells", three_chunks)
    progress = visitor.page.get_by_role("progressbar", name="large.h5ad")
    expect(progress).to_have_js_property("value", 2**23)
    with visitor.page.expect_response(lambda response: response.request.method == "DELETE") as gone:
        visitor.click("Cancel")
    assert gone.value.ok
    expect(progress).to_have_count(0)
    assert client.datasets() == before
    forget_cuts(visitor)


def test_a_bad_file_says_why_and_can_be_deleted(visitor, client, made, tmp_path):
    np.log2(made.bulk + 1).to_csv(tmp_path / "logs.csv")
    visitor.open("/")
    visitor.upload("bulk", tmp_path / "logs.csv")
    visitor.sees("This file could not be read")
    (dataset,) = client.datasets(search="logs")
    assert "log" in dataset["error"]
    visitor.sees(dataset["error"])
    assert visitor.faults() == []
    visitor.click_in_menu("More", "Delete")
    visitor.click("Delete")
    visitor.sees("Which of your findings")
    assert client.datasets(search="logs") == []


def test_a_bulk_with_a_sample_sheet_becomes_a_reference(visitor, made, tmp_path):
    made.bulk.to_csv(tmp_path / "cohort.csv")
    rows = [f"{name},{'ill' if number < 15 else 'well'}" for number, name in enumerate(made.bulk)]
    (tmp_path / "sheet.csv").write_text("\n".join(["sample,health", *rows]))
    visitor.open("/")
    visitor.upload("bulk", tmp_path / "cohort.csv")
    visitor.sees("variation is learnt from all 40 samples")
    visitor.upload("annotations", tmp_path / "sheet.csv")
    visitor.sees("ill (15), well (25)")
    visitor.choose("Groups in the bulk", "health")
    expect(visitor.legend("pca")).to_have_text(["ill", "well"])
    visitor.choose("Use only one group", "well")
    visitor.sees("learnt from 25 of its 40 samples")
    assert visitor.faults() == []

    visitor.click_in_menu("More", "Save as a reference")
    visitor.field("Name").fill("Our cohort")
    visitor.click("Save")
    visitor.sees("is now among the references")
    visitor.click("References", role="link")
    visitor.sees("Whole Blood")
    assert visitor.faults() == []
    visitor.click("Our cohort", role="link")
    expect(visitor.field("Choose a bulk")).to_have_value("Our cohort")
