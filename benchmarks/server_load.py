"""A facility's server: 30 users, turns, two workers against one, its overhead and its start.

Times are wall-clock, so the machine must be otherwise idle. `composed` is the services of
docker-compose.yml on real Redis and PostgreSQL, and `embedded` is `steadycell serve`.
"""

import argparse
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pandas as pd

import steadycell
from benchmarks.datasets import simulated_files
from benchmarks.harness import report
from steadycell.warm import warm_up
from tests.facility.sites import SITES
from tests.facility.studies import QUESTION, Lab
from tests.serving import Server, wait_for

STUDY_SIZE = (4000, 10_000)
# A user does one of these about once a second, by these weights, and also holds an event stream.
HABITS = {
    "poll": 60,
    "list": 15,
    "result": 8,
    "table": 5,
    "home page": 5,
    "job page": 5,
    "submit": 2,
}


@contextmanager
def warm_site(kind, workers):
    with (
        tempfile.TemporaryDirectory() as folder,
        SITES[kind](Path(folder), workers=workers, warm=True) as site,
    ):
        wait_for(lambda: site.log.read_text().count("kernels are loaded") == workers, 900)
        yield site


def upload_study(client):
    files = zip(("cells", "bulk"), simulated_files(*STUDY_SIZE), strict=True)
    return {kind: client.upload(kind, path)["id"] for kind, path in files}


def seconds(function, *arguments, **keywords):
    started = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - started


def run_job(client, inputs, analysis, parameters):
    job = client.submit(analysis, parameters=parameters, **inputs)["id"]
    *_, last = client.events(job)
    assert last["status"] == "done", last["error"]
    return dict(client.result(job).tables)


class User(Lab):
    def __init__(self, site, number):
        super().__init__(site, f"user {number}")
        self.random, self.job = random.Random(number), self.submit(samples=40)
        cookie = self.client.sign_in(self.account.name, self.account.password).split(";")[0]
        self.http = httpx.Client(
            base_url=site.url, headers={"Cookie": cookie}, timeout=60, trust_env=False
        )
        self.client.wait(self.job)

    def act(self, habit):
        if habit == "submit":
            body = {"analysis": "de", "parameters": QUESTION, **self.inputs}
            return self.http.post("/api/v1/jobs", json=body).is_success
        if habit.endswith("page"):
            return self.open_page("/" if habit == "home page" else f"/jobs/{self.job}")
        path = {
            "poll": f"/jobs/{self.job}",
            "list": self.random.choice(["/jobs", "/datasets"]),
            "result": f"/jobs/{self.job}/result",
            "table": f"/jobs/{self.job}/tables/de.csv",
        }[habit]
        return self.http.get(f"/api/v1{path}").is_success

    def open_page(self, path):
        """The dashboard's callback that draws a page. It answers 200 with an error page too."""
        outputs = {"page": "children", "navigation": "children", "title": "data"}
        body = {
            "output": f"..{'...'.join(map('.'.join, outputs.items()))}..",
            "outputs": [{"id": id_, "property": name} for id_, name in outputs.items()],
            "inputs": [{"id": "route", "property": "data", "value": {"path": path, "query": {}}}],
            "changedPropIds": ["route.data"],
        }
        page = self.http.post("/_dash-update-component", json=body).text
        return ("home-jobs" if path == "/" else "job-body") in page

    def browse(self, until):
        requests = []
        while time.sleep(self.random.uniform(0, 2)) or time.monotonic() < until:
            (habit,) = self.random.choices(list(HABITS), list(HABITS.values()))
            started = time.perf_counter()
            try:
                failed = not self.act(habit)
            except httpx.TransportError:
                failed = True
            milliseconds = 1000 * (time.perf_counter() - started)
            requests.append({"request": habit, "ms": milliseconds, "failed": failed})
        return requests

    def follow(self, job):
        with self.http.stream("GET", f"/api/v1/jobs/{job}/events") as events:
            for _ in events.raise_for_status().iter_lines():
                pass


def load(kind, options):
    """Everyone follows one study that keeps both workers busy, and browses meanwhile."""
    with warm_site(kind, 2) as site, ThreadPoolExecutor(2 * options.users) as threads:
        users = [User(site, number) for number in range(options.users)]
        parameters = QUESTION | {"samples": 10_000}
        study = site.client.submit("de", parameters=parameters, **upload_study(site.client))["id"]
        for user in users:
            site.client.share("jobs", study, user.account.name)
        wait_for(lambda: site.client.job(study)["draws_done"])
        streams = [threads.submit(user.follow, study) for user in users]
        cpu, until = sum(site.web.cpu_times()[:2]), time.monotonic() + options.seconds
        done = list(threads.map(lambda user: user.browse(until), users))
        cpu = sum(site.web.cpu_times()[:2]) - cpu
        assert site.client.cancel(study)["status"] == "cancelled", "the workers ran out of work"
        for stream in streams:
            stream.result()
    requests = pd.DataFrame([request for own in done for request in own])
    for name, group in [*requests.groupby("request"), ("all", requests)]:
        yield {
            "request": name,
            "count": len(group),
            "failed": group["failed"].sum(),
            **{f"p{share}, ms": group["ms"].quantile(share / 100) for share in (50, 95, 100)},
            "web process, cores": cpu / options.seconds if name == "all" else None,
        }


def turns(kind, options):
    """From submitting a short job to its first result, behind another user's long study."""
    with warm_site(kind, 2) as site:
        lab, parameters = Lab(site, "ada"), {"samples": 1000}
        study = site.client.submit("cluster", parameters=parameters, **upload_study(site.client))
        wait_for(lambda: site.client.job(study["id"])["draws_done"], 900)
        for _ in range(5):
            started, row = time.perf_counter(), {}
            for state in lab.client.events(lab.submit()):
                reached = {
                    "started, s": state["status"] != "queued",
                    "first result, s": state["result_id"],
                    "done, s": state["status"] == "done",
                }
                for name in filter(reached.get, reached):
                    row.setdefault(name, time.perf_counter() - started)
            yield row


def scaling(kind, options):
    """Each study on the library and on a server, from stored counts, with one worker and two.

    The fit that studies share is cached on both sides. Each time is the median of three seeds.
    """
    cells, bulk = simulated_files(*STUDY_SIZE)
    data = steadycell.read_cells(cells), steadycell.read_bulk(bulk)
    studies = {
        "de, 100 samples": ("de", QUESTION | {"samples": 100}),
        "de, long": ("de", QUESTION | {"samples": 15 * options.samples}),
        "cluster": ("cluster", {"samples": options.samples // 4}),
    }
    rows = {name: {"study": name} for name in studies}
    warm_up()
    for workers in (1, 2):
        with warm_site(kind, workers) as site:
            inputs = upload_study(site.client)
            for name, (analysis, settings) in studies.items():
                library = getattr(steadycell, analysis)
                library(*data, **settings | {"samples": 1})
                run_job(site.client, inputs, analysis, settings | {"samples": 1})
                seeded = [settings | {"seed": seed} for seed in range(1, options.repeat + 1)]
                own = statistics.median(
                    seconds(library, *data, workers=workers, **one) for one in seeded
                )
                served = statistics.median(
                    seconds(run_job, site.client, inputs, analysis, one) for one in seeded
                )
                rows[name] |= {
                    f"library {workers}, s": own,
                    f"server {workers}, s": served,
                    f"within 1.2 × + 2 s, {workers}": served <= 1.2 * own + 2,
                }
    for row in rows.values():
        yield row | {"two against one": row["server 1, s"] / row["server 2, s"]}


def start():
    """From the command to its link, for a new data folder and then the same one again."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder, workers=2, warm=True)
        for number in range(1, 5):
            try:
                ready = seconds(server.start)
                server.client.health()
                yield {"start": number, "ready, s": ready}
            finally:
                server.stop()


PARTS = {"load": load, "turns": turns, "scaling": scaling}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=["start", *PARTS], default=["start", *PARTS])
    parser.add_argument("--sites", nargs="+", choices=SITES, default=list(SITES))
    parser.add_argument("--users", type=int, default=30)
    parser.add_argument("--seconds", type=int, default=45, help="How long the users browse.")
    parser.add_argument("--samples", type=int, default=40, help="Sets the length of the studies.")
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    for name in options.parts:
        if name == "start":
            rows = list(start())
        else:
            part = PARTS[name]
            rows = [{"site": kind, **row} for kind in options.sites for row in part(kind, options)]
        report(f"server_{name}", rows)


if __name__ == "__main__":
    main()
