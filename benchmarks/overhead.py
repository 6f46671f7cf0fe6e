"""What the server adds to the library's time, and how soon the commands answer.

Times are wall-clock seconds with two warm workers, so the machine must be otherwise idle. Each
job is on the PBMCs, and its first question includes the fit on both sides.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import steadycell
from benchmarks.harness import report, shared
from steadycell.warm import warm_up
from tests.serving import STEADYCELL, serving, wait_for

WORKERS = 2
CELLS, BULK = shared("data", "pbmc", "sc.h5ad"), shared("data", "pbmc", "bulk.csv.gz")


def seconds(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def questions(samples):
    common = steadycell.read_cells(CELLS).obs["cell_type"].value_counts().index
    de = {"group_by": "cell_type", "samples": samples}
    return {
        "de": ("de", de | {"groups": [*common[:2]]}),
        "de, second question": ("de", de | {"groups": [*common[2:4]]}),
        "subsample": ("subsample", {"samples": samples}),
    }


def in_library(asked, folder):
    warm_up()
    cells, bulk = steadycell.read_cells(CELLS), steadycell.read_bulk(BULK)
    times = {}
    for name, (analysis, parameters) in asked.items():
        inputs = [cells, bulk] if analysis == "de" else [cells]
        started = time.perf_counter()
        getattr(steadycell, analysis)(*inputs, workers=WORKERS, cache=folder, **parameters)
        times[name] = time.perf_counter() - started
    return times


def on_server(asked, server):
    wait_for(lambda: server.log.read_text().count("kernels are loaded") == WORKERS, seconds=600)
    client, times = server.client, {}
    inputs = {
        "bulk": client.upload("bulk", BULK)["id"],
        "cells": client.upload("cells", CELLS)["id"],
    }
    for name, (analysis, parameters) in asked.items():
        started, first = time.perf_counter(), None
        for state in client.events(client.submit(analysis, parameters=parameters, **inputs)["id"]):
            first = first or (state["result_id"] and time.perf_counter() - started)
        assert state["status"] == "done", state["error"]
        times[name] = time.perf_counter() - started, first
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=100)
    asked = questions(parser.parse_args().samples)

    def ask_for_help():
        subprocess.run([STEADYCELL, "--help"], check=True, capture_output=True)

    with tempfile.TemporaryDirectory() as folder:
        starts = [{"command": "--help", "seconds": min(seconds(ask_for_help) for _ in range(3))}]
        library = in_library(asked, Path(folder, "cache"))
        with serving(Path(folder, "server"), workers=WORKERS, warm=True) as server:
            server.stop()
            starts.append({"command": "serve", "seconds": seconds(server.start)})
            served = on_server(asked, server)
    report("starts", starts)
    report(
        "overhead",
        [
            {
                "job": name,
                "library": library[name],
                "server": total,
                "allowed": 1.2 * library[name] + 2,
                "first_result": first,
            }
            for name, (total, first) in served.items()
        ],
    )


if __name__ == "__main__":
    main()
