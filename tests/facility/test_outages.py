"""Whatever is killed in the middle of a job, the job ends as if nothing had happened."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest
import redis

from steadycell.client import ApiError, RefusedError
from steadycell_server.work.leases import MAX_DEATHS
from tests.facility.sites import SITES
from tests.facility.studies import PATIENCE, Lab, Trap, tables
from tests.serving import wait_for

on_both = pytest.mark.parametrize("site", SITES, indirect=True)
on_composed = pytest.mark.parametrize("site", ["composed"], indirect=True)


@pytest.fixture(scope="module")
def site(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    trap = Trap(folder)
    with SITES[request.param](folder, lease_seconds=3, **trap.settings) as site:
        site.trap, site.lab = trap, Lab(site, "ada")
        site.undisturbed = tables_of(site, site.lab.submit())
        yield site


@pytest.fixture(autouse=True)
def _running(site):
    site.revive()


def tables_of(site, job):
    return tables(site.url, site.lab.account.token, job)


def start_and_hold(site):
    """A job that is partly done, and the worker that is in the middle of its next block."""
    job = site.lab.submit()
    worker, state = site.trap.caught(), site.lab.client.job(job)
    assert 0 < state["draws_done"] < state["draws_total"]
    return job, worker


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    return True


def kill(worker):
    worker.kill()
    wait_for(lambda: has_ended(worker))


def readiness(site):
    return httpx.get(f"{site.url}/api/v1/ready", trust_env=False, timeout=30)


@on_both
def test_a_killed_worker(site):
    with site.trap.set():
        job, worker = start_and_hold(site)
        kill(worker)
    site.revive()
    assert tables_of(site, job) == site.undisturbed
    assert f"block job={job}" in next(
        line for line in reversed(site.log.read_text().splitlines()) if "lost its worker" in line
    )


@on_both
def test_a_killed_web_process_while_a_script_follows_the_job(site):
    with ThreadPoolExecutor() as threads:
        with site.trap.set():
            job, _ = start_and_hold(site)
            events = site.lab.client.events(job)
            assert next(events)["status"] == "running"
            rest = threads.submit(list, events)
            site.kill_web()
        site.revive()
        assert tables_of(site, job) == site.undisturbed
        assert rest.result(PATIENCE)[-1]["status"] == "done"


@on_composed
def test_redis_killed_and_started_empty(site):
    with site.trap.set():
        job, _ = start_and_hold(site)
        site.redis.kill()
        assert "broker" in readiness(site).json()["message"]
        asked_meanwhile = site.lab.submit()
    site.revive()
    assert tables_of(site, job) == tables_of(site, asked_meanwhile) == site.undisturbed


@on_composed
def test_redis_emptied_under_its_clients(site):
    address = site.environment["STEADYCELL_BROKER_URL"]
    with site.trap.set(), redis.Redis.from_url(address) as broker:
        job, _ = start_and_hold(site)
        wait_for(lambda: broker.llen("steadycell"))
        broker.flushall()
    assert tables_of(site, job) == site.undisturbed


@on_composed
def test_postgresql_killed_as_a_block_ends(site):
    workers = site.workers()
    with site.trap.set():
        job, _ = start_and_hold(site)
        site.postgres.kill()
    with pytest.raises(ApiError, match="database is not answering") as refusal:
        site.lab.submit()
    assert refusal.value.status == readiness(site).status_code == 503
    site.revive()
    assert tables_of(site, job) == site.undisturbed
    assert site.workers() == workers
    wait_for(lambda: readiness(site).is_success)


@on_composed
def test_a_frozen_worker_ends_itself(site):
    with site.trap.set():
        job, worker = start_and_hold(site)
        site.trap.freeze()
    wait_for(lambda: has_ended(worker), 90)
    site.revive()
    assert tables_of(site, job) == site.undisturbed


@on_both
def test_a_block_that_always_kills_its_worker_fails_its_job_alone(site):
    with site.trap.set():
        job = site.lab.submit()
        for _ in range(MAX_DEATHS):
            kill(site.trap.caught())
            site.revive()
        with pytest.raises(RefusedError, match=r"worker died each of the 3 times.*out of memory"):
            site.lab.client.wait(job, PATIENCE)
    site.lab.client.change_job(job, parameters={"samples": 60})
    assert tables_of(site, job) == site.undisturbed


@on_both
def test_a_short_job_passes_another_labs_long_study(site):
    other = Lab(site, "ben")
    with site.trap.set():
        study = other.submit(samples=10_000)
        site.trap.caught()
        job, seen = site.lab.submit(), len(site.log.read_text())
    assert tables_of(site, job) == site.undisturbed
    assert other.client.cancel(study)["status"] == "cancelled"
    before_it = site.log.read_text()[seen:].partition(f"prepare job={job}")[0]
    assert before_it.count(f"block job={study}") <= 2
