"""`steadycell serve` itself, with real workers and the embedded broker."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

import steadycell
from tests.commands import steadycell_command
from tests.server.bench import QUESTION, Bench, bearer
from tests.serving import serving, wait_for
from tests.support import program

ANALYSES = {
    "de": QUESTION | {"samples": 60, "seed": 7, "tests": ["wilcox", "t"]},
    "cluster": {"samples": 3, "seed": 7, "resolutions": [0.5, 1.0], "scales": [1.0]},
    "subsample": {"samples": 16, "seed": 7, "resolutions": [0.5, 1.0]},
    "validate": {"samples": 6, "seed": 7},
    "generate": {"samples": 6, "seed": 7},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("serve") / "My data é", workers=2) as running:
        yield running


@pytest.fixture(scope="module")
def inputs(server, files):
    return {
        kind: server.client.upload(kind, getattr(files, kind))["id"] for kind in ("cells", "bulk")
    }


def saved_tables(folder):
    return {path.stem: path.read_bytes() for path in folder.glob("*.csv")}


def library_tables(analysis, files, folder, workers=1):
    bulk = {} if analysis == "subsample" else {"bulk": files.bulk}
    run = getattr(steadycell, analysis)
    run(files.cells, out=folder, workers=workers, **bulk, **ANALYSES[analysis])
    return saved_tables(folder)


def served_tables(server, job):
    assert server.client.wait(job, wait=300)["status"] == "done"
    with httpx.Client(headers=bearer(server.token), trust_env=False, timeout=60) as http:
        address = f"{server.url}/api/v1/jobs/{job}/tables"
        names = server.client.result(job).tables
        return {name: http.get(f"{address}/{name}.csv").content for name in names}


def submit(server, inputs, analysis="de", **changes):
    return server.client.submit(analysis, parameters=ANALYSES[analysis] | changes, **inputs)["id"]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_curl_alone_uploads_submits_follows_and_fetches(server, files, tmp_path):
    def curl(path, *options):
        command = [program("curl"), "-sS", "--noproxy", "*", "--max-time", "300", *options]
        command += ["-H", f"Authorization: Bearer {server.token}", f"{server.url}/api/v1{path}"]
        return subprocess.run(command, capture_output=True, check=True).stdout

    ids = {
        kind: json.loads(curl("/datasets", "-F", f"kind={kind}", "-F", f"file=@{path}"))["id"]
        for kind, path in (("cells", files.cells), ("bulk", files.bulk))
    }
    body = json.dumps({"analysis": "de", "parameters": ANALYSES["de"], **ids})
    job = json.loads(curl("/jobs", "-H", "Content-Type: application/json", "-d", body))["id"]

    def events(*options):
        lines = curl(f"/jobs/{job}/events", *options).decode().splitlines()
        return [json.loads(line[5:]) for line in lines if line.startswith("data:")]

    seen = events()
    assert (seen[0]["status"] != "done", seen[-1]["status"]) == (True, "done")
    revisions = [event["revision"] for event in seen]
    assert revisions == sorted(revisions)
    assert events("-H", f"Last-Event-ID: {revisions[0]}") == seen[-1:]
    assert curl(f"/jobs/{job}/tables/de.csv") == library_tables("de", files, tmp_path)["de"]
    assert server.token not in server.log.read_text().split("\n", 1)[1]


@pytest.mark.parametrize("analysis", ANALYSES)
def test_rest_gives_the_librarys_tables_with_one_worker_or_two(
    server, inputs, files, tmp_path, analysis
):
    expected = library_tables(analysis, files, tmp_path / "library")
    assert len(expected) >= 3
    assert served_tables(server, submit(server, inputs, analysis)) == expected
    with Bench(tmp_path / "one worker") as bench:
        lab = bench.lab("ada", files)
        job = lab.run(analysis, **ANALYSES[analysis])
        alone = {name: lab.http.get(f"/jobs/{job}/tables/{name}.csv").content for name in expected}
    assert alone == expected


def test_the_command_line_gives_the_same_tables(server, inputs, files, tmp_path):
    options = "--group-by cell_type --groups type_1 type_2 --pathways none --samples 60 --seed 7"
    paths = f"--cells {files.cells} --bulk {files.bulk} --out {tmp_path}"
    ended = steadycell_command(
        f"steadycell de {paths} {options} --test wilcox --test t --workers 2"
    )
    assert ended.status == 0
    assert served_tables(server, submit(server, inputs)) == saved_tables(tmp_path)


def test_open_streams_do_not_hold_up_other_requests(server, inputs):
    job = submit(server, inputs, samples=10_000)
    with ThreadPoolExecutor(45) as pool:
        streams = [server.client.events(job) for _ in range(45)]
        list(pool.map(next, streams))
        assert server.client.cancel(job)["status"] == "cancelled"
        assert {states[-1]["status"] for states in pool.map(list, streams)} == {"cancelled"}
    server.client.delete_job(job)


def test_a_second_server_on_the_same_data_or_port_says_so(server, tmp_path):
    for folder, message in [(server.data_dir, "Another steadycell"), (tmp_path, "Cannot listen")]:
        command = f"steadycell serve --port {server.port} --data-dir '{folder}'"
        assert message in steadycell_command(command).status


def test_only_workers_load_the_numerical_compiler(server, inputs):
    def has_numba(process):
        return any("llvmlite" in part.path for part in process.memory_maps())

    assert any(map(has_numba, server.workers()))
    assert not has_numba(psutil.Process(server.process.pid))


def test_workers_give_way_to_the_web_process(server, inputs):
    web = psutil.Process(server.process.pid)
    wait_for(lambda: min(worker.nice() for worker in server.workers()) > web.nice(), seconds=30)
    # Linux compares niceness only within a session.
    assert {os.getsid(worker.pid) for worker in server.workers()} == {os.getsid(web.pid)}


def test_a_job_survives_the_death_of_a_worker_and_of_the_server(server, inputs, files, tmp_path):
    job = submit(server, inputs, samples=300)
    stream = server.client.events(job)
    next(state for state in stream if state["draws_done"])
    victim = server.workers()[0]
    victim.kill()
    workers = wait_for(lambda: victim not in (now := server.workers()) and len(now) == 2 and now)
    server.process.kill()
    server.process.wait()
    wait_for(lambda: all(map(is_gone, workers)), seconds=30)

    server.settings["workers"] = 1
    server.start()
    assert list(stream)[-1]["status"] == "done"
    settings = ANALYSES["de"] | {"samples": 300}
    steadycell.de(files.cells, files.bulk, out=tmp_path, workers=1, **settings)
    assert served_tables(server, job) == saved_tables(tmp_path)


def test_ctrl_c_stops_everything_even_with_a_stream_open(server, inputs):
    stream = server.client.events(submit(server, inputs, samples=10_000))
    next(stream)
    workers = server.workers()
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) == 0
    assert workers and all(map(is_gone, workers))
    assert "Traceback" not in server.log.read_text()
