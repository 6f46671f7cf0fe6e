"""How long a user waits in the browser: for the first plot, for a result to open, for new colours.

Times are wall-clock medians, so the machine must be otherwise idle. Chromium draws WebGL on the
CPU here, on the same cores as the server; a laptop's graphics card is quicker.
"""

import argparse
import re
import shutil
import statistics
import tempfile
import time

from playwright.sync_api import sync_playwright

from benchmarks.datasets import simulated_files
from benchmarks.harness import report, shared
from tests.browser.visitor import JOB_MILLISECONDS, Visitor, launch
from tests.serving import serving

REPEATS = 5
# Resolves once the condition holds and that frame has been painted.
PAINTED = """async () => {
    const plot = (name) => document.querySelector(`#figure-${name} .js-plotly-plot`);
    const labels = (name) => plot(name)?.querySelector(".infolayer")?.textContent;
    const shows = (name, text) => labels(name)?.includes(text);
    const frame = () => new Promise(requestAnimationFrame);
    while (!(CONDITION)) await frame();
    await frame();
    await frame();
}"""
IDLE = "() => !document.querySelector('[data-dash-is-loading], .mantine-Loader-root')"
FIRST_SCREEN = "shows('intervals', 'Adjusted') && shows('volcano', 'Adjusted')"


def seconds_until(visitor, condition, start):
    started = time.perf_counter()
    start()
    visitor.page.evaluate(PAINTED.replace("CONDITION", condition))
    return time.perf_counter() - started


def rest(visitor):
    """Let the page finish whatever the last step set off."""
    for _ in range(2):
        visitor.page.wait_for_timeout(700)
        visitor.page.wait_for_function(IDLE, polling=200, timeout=JOB_MILLISECONDS)


def first_plot(visitor, inputs, groups, samples):
    visitor.open(f"/new?cells={inputs['cells']}&bulk={inputs['bulk']}&question=groups")
    for label, group in zip(("Compare", "With"), groups, strict=True):
        visitor.choose(label, re.compile(rf"^{re.escape(group).replace('/', '.')} \("))
    visitor.page.get_by_text("Advanced").click()
    visitor.page.get_by_label("Samples", exact=True).fill(str(samples))
    visitor.sees(f"{samples} synthetic samples")
    visitor.sees("See the evidence", timeout=JOB_MILLISECONDS)
    return seconds_until(visitor, "shows('intervals', 'Adjusted')", visitor.start_analysis)


def opening(visitor, job):
    page, address = visitor.page, f"{visitor.url}/jobs/{job}"

    def from_home():
        visitor.open("/")
        rest(visitor)
        link = page.locator(f"a[href$='{job}']")
        return seconds_until(visitor, FIRST_SCREEN, lambda: link.dispatch_event("click"))

    def from_address():
        page.goto("about:blank")
        return seconds_until(visitor, FIRST_SCREEN, lambda: page.goto(address, wait_until="commit"))

    yield "open a result from Home", [from_home() for _ in range(REPEATS)]
    yield "open a result from its address", [from_address() for _ in range(REPEATS)]


def recolouring(visitor, annotations, genes):
    page = visitor.page
    page.locator("#figure-umap").scroll_into_view_if_needed()
    visitor.plot("umap")

    def choose(label, name, typed=False):
        rest(visitor)
        # A map that is off the screen waits for the plots that are on it.
        page.locator("#figure-umap").evaluate("map => map.scrollIntoView()")
        field = visitor.field(label)
        field.fill(name) if typed else field.click()
        option = page.get_by_role("option", name=name, exact=True).element_handle()
        rest(visitor)
        shown = f"shows('umap', {name!r})"
        return seconds_until(visitor, shown, lambda: option.dispatch_event("click"))

    by_annotation = [choose("Colour by", annotations[1 - turn % 2]) for turn in range(REPEATS)]
    yield "recolour by an annotation", by_annotation
    yield "recolour by a gene", [choose("Show a gene", gene, typed=True) for gene in genes]


def measure(browser, server, files, groups, samples):
    client = server.client
    inputs = {kind: client.upload(kind, path)["id"] for kind, path in files.items()}
    cells = client.qc(inputs["cells"])["cell"]
    halves = {cell: f"half {number % 2}" for number, cell in enumerate(cells)}
    client.annotate(inputs["cells"], "halves", labels=halves)
    visitor = Visitor(browser, server.url)
    visitor.context.request.get(server.link)
    yield "first plot after the click", [first_plot(visitor, inputs, groups, samples)]
    visitor.wait_until_done()
    job = visitor.job
    client.view(job, "projection", sample=1, scale=1)
    yield from opening(visitor, job)
    genes = client.result(job).tables["de"]["gene"].head(REPEATS)
    yield from recolouring(visitor, ("cell_type", "halves"), genes)
    assert visitor.problems == []
    visitor.context.close()


def cases(sizes):
    pbmc = {"cells": shared("data/pbmc/sc.h5ad"), "bulk": shared("data/pbmc/bulk.csv.gz")}
    yield "PBMCs", pbmc, ("CD19+ B", "CD4+/CD25 T Reg"), 100
    for size in sizes:
        files = dict(zip(("cells", "bulk"), simulated_files(size), strict=True))
        yield f"{size:,} cells", files, ("type_1", "type_2"), 40


def warm_up(client):
    """A first job loads the kernels, as a worker does by itself when it is idle."""
    example = {
        role: client.wait_until_read(one["id"])["id"] for role, one in client.example().items()
    }
    parameters = {"group_by": "cell_type", "groups": ["type_1", "type_2"]}
    client.wait(client.submit("de", parameters=parameters, **example)["id"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, nargs="*", default=[100_000], help="besides the PBMCs")
    sizes = parser.parse_args().cells
    rows = []
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder, workers=2, warm=True) as server,
        sync_playwright() as playwright,
    ):
        browser = launch(playwright, shutil.which("chromium"))
        warm_up(server.client)
        for data, *case in cases(sizes):
            for step, times in measure(browser, server, *case):
                middle = statistics.median(times)
                rows.append({"data": data, "step": step, "seconds": middle, "slowest": max(times)})
    report("browser", rows)


if __name__ == "__main__":
    main()
