"""Time every analysis, reader and export through the library, the CLI, REST and the browser.

Times are wall-clock seconds with two workers, so the machine must be otherwise idle. Within an
interface the steps share their cached fits, as a user's questions about one data set do.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.datasets import simulated_files, tenx_folder
from benchmarks.harness import in_fresh_process, report
from tests.serving import STEADYCELL, serving

WORKERS = 2
# Cells: cell types, counts in a cell, bulk samples, and synthetic samples. All have 20,000 genes.
CASES = {
    500: (2, 20_000, 3, 20),
    5_000: (40, 1_500, 800, 20),
    50_000: (2, 1_500, 3, 2),
    100_000: (10, 2_500, 44, 2),
}
QUESTIONS = {
    "de": ("de", {"group_by": "cell_type", "groups": ["type_1", "type_2"]}),
    "markers": ("de", {"group_by": "cell_type"}),
    "cluster": ("cluster", {}),
    "subsample": ("subsample", {}),
    "validate": ("validate", {}),
    "generate": ("generate", {}),
}
EXPORTS = ("report", "xlsx", "h5ad", "labels", "samples")


class Case:
    def __init__(self, n_cells, samples, steps):
        n_types, depth, bulk_samples, usual_samples = CASES[n_cells]
        self.n_cells, self.samples, self.rows = n_cells, samples or usual_samples, []
        self.cells, self.bulk = simulated_files(n_cells, 20_000, n_types, depth, bulk_samples)
        self.steps = steps

    def wanted(self, step):
        return not self.steps or step in self.steps

    def files(self):
        if self.wanted("read"):
            yield "read h5ad", "cells", self.cells
            yield "read 10x", "cells", tenx_folder(self.cells)
            yield "read bulk", "bulk", self.bulk

    def questions(self):
        for step, (analysis, settings) in QUESTIONS.items():
            if self.wanted(step):
                roles = ["cells"] if analysis == "subsample" else ["cells", "bulk"]
                yield step, analysis, roles, settings | {"samples": self.samples}

    def exports(self, step):
        return EXPORTS if step == "de" and self.wanted("export") else ()

    @contextmanager
    def timed(self, interface, step):
        """Yields a function to call when a plot could first be drawn."""
        row = {"cells": self.n_cells, "interface": interface, "step": step, "peak MB": 0}
        finished, started = threading.Event(), time.perf_counter()
        watcher = threading.Thread(target=watch_memory, args=(row, finished))
        watcher.start()
        try:
            yield lambda *_: row.setdefault("first plot, s", time.perf_counter() - started)
        finally:
            row["seconds"] = time.perf_counter() - started
            finished.set()
            watcher.join()
        self.rows.append(row)
        print(json.dumps(row), flush=True)


def watch_memory(row, finished):
    """The largest resident size of any one process at work."""
    own = psutil.Process()
    while True:
        for process in [own] * (row["interface"] == "library") + own.children(recursive=True):
            with suppress(psutil.Error):
                row["peak MB"] = max(row["peak MB"], process.memory_info().rss >> 20)
        if finished.wait(0.1):
            return


def library(case, folder):
    import steadycell
    from steadycell.warm import warm_up

    warm_up()
    for step, kind, path in case.files():
        with case.timed("library", step):
            getattr(steadycell, f"read_{kind}")(path)
    for step, analysis, roles, settings in case.questions():
        inputs = [getattr(case, role) for role in roles]
        with case.timed("library", step) as first_plot:
            result = getattr(steadycell, analysis)(
                *inputs, workers=WORKERS, cache=folder, progress=first_plot, **settings
            )
        for name in case.exports(step):
            with case.timed("library", f"export {name}"):
                result.export(name, folder / name)
        del result


def cli(case, folder):
    for step, kind, path in case.files():
        with case.timed("cli", step):
            subprocess.check_output([STEADYCELL, "inspect", f"--{kind}", path])
    for step, analysis, roles, settings in case.questions():
        options = {role: getattr(case, role) for role in roles} | settings
        options |= {"workers": WORKERS, "cache": folder, "out": folder / "out"}
        command = [STEADYCELL, analysis]
        for name, value in options.items():
            values = value if isinstance(value, list) else [value]
            command += ["--" + name.replace("_", "-"), *map(str, values)]
        with case.timed("cli", step):
            subprocess.run(command, check=True, capture_output=True)
        shutil.rmtree(folder / "out")
        if case.exports(step):
            with case.timed("cli", f"{step} --report"):
                subprocess.run([*command, "--report"], check=True, capture_output=True)


@contextmanager
def warm_server(case, folder):
    """A server whose workers have loaded their kernels, and the ids of the case's data sets."""
    with serving(folder, workers=WORKERS, warm=True) as server:
        while sum(worker.cpu_percent(1) for worker in server.workers()) > 20:
            pass
        client = server.client
        ids = {kind: client.upload(kind, getattr(case, kind))["id"] for kind in ("bulk", "cells")}
        yield server, ids


def rest(case, folder):
    with warm_server(case, folder) as (server, ids):
        client = server.client
        for step, analysis, roles, settings in case.questions():
            with case.timed("rest", step) as first_plot:
                inputs = {role: ids[role] for role in roles}
                job = client.submit(analysis, parameters=settings, **inputs)["id"]
                for state in client.events(job):
                    if state["result_id"]:
                        first_plot()
                dict(client.result(client.wait(job)["id"]).tables)
            for name in case.exports(step):
                with case.timed("rest", f"export {name}"):
                    client.export(job, name, folder / name)
        for step, kind, path in case.files():
            with case.timed("rest", step):
                dataset = client.upload(kind, path)["id"]
            client.delete_dataset(dataset, with_results=True)


def browser(case, folder):
    """From queueing a job, with its page open, to its first plot and to its end."""
    with warm_server(case, folder) as (server, ids), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(0)
        page.goto(server.link)
        for step, analysis, roles, settings in case.questions():
            with case.timed("browser", step) as first_plot:
                inputs = {role: ids[role] for role in roles}
                job = server.client.submit(analysis, parameters=settings, **inputs)["id"]
                page.goto(f"{server.url}/jobs/{job}")
                page.locator(".js-plotly-plot .main-svg").first.wait_for()
                first_plot()
                page.get_by_text(server.client.wait(job)["headline"]).first.wait_for()


INTERFACES = {"library": library, "cli": cli, "rest": rest, "browser": browser}


def run(interface, case):
    with tempfile.TemporaryDirectory() as folder:
        INTERFACES[interface](case, Path(folder))
    return case.rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--steps", nargs="+", choices=[*QUESTIONS, "read", "export"])
    parser.add_argument("--samples", type=int)
    chosen, rows = parser.parse_args(), []
    for n_cells in chosen.cells:
        case = Case(n_cells, chosen.samples, chosen.steps)
        for name in chosen.interfaces:
            rows += in_fresh_process(run, name, case)
    report("interfaces", rows)


if __name__ == "__main__":
    main()
