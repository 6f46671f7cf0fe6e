"""The queue: turns, leases, and what a failure leaves behind."""

import errno
import logging
import time

import pytest

from steadycell.client import ApiError, RefusedError
from steadycell_server import logs
from steadycell_server.work import dispatcher, leases
from steadycell_server.work.models import Work
from steadycell_worker import jobs as job_steps


def expire_leases(bench):
    with bench.site.db.write() as db:
        db.query(Work).filter_by(status="running").update({"lease_until": time.time() - 1})
    dispatcher.Dispatcher(bench.site).dispatch()


def test_a_short_job_gets_the_next_turn_behind_another_labs_study(bench, lab, files):
    grace = bench.lab("grace", files)
    study = lab.ask(samples=5000)
    for _ in range(4):
        bench.step()
    short = grace.ask()
    bench.step()
    assert grace.client.job(short)["status"] == "running"
    grace.client.wait(short)
    assert lab.client.job(study)["draws_done"] < 100


def test_a_users_new_job_does_not_wait_for_their_old_one(bench, lab):
    study = lab.ask(samples=5000)
    for _ in range(4):
        bench.step()
    before = lab.client.job(study)["draws_done"]
    lab.run()
    assert lab.client.job(study)["draws_done"] == before


def test_jobs_past_the_limits_wait_or_are_refused(bench, lab, files):
    bench.settings.max_running_jobs, bench.settings.max_queued_jobs = 1, 2
    grace = bench.lab("grace", files)
    first = lab.ask()
    assert bench.claim().job_id == first
    second, third, hers = lab.ask(), lab.ask(), grace.ask()
    with pytest.raises(ApiError, match="2 jobs waiting"):
        lab.ask()
    places = [grace.client.job(hers), lab.client.job(second), lab.client.job(third)]
    assert [job["queue_position"] for job in places] == [1, 2, 3]

    assert bench.claim().job_id == hers
    assert bench.claim() is None
    lab.client.cancel(first)
    assert bench.claim().job_id == second


def test_long_fits_leave_a_worker_for_short_work(bench, lab):
    jobs = [lab.ask(seed=seed) for seed in range(3)]
    with bench.site.db.write() as db:
        db.query(Work).filter(Work.job_id.in_(jobs[:2])).update({"long": True})
    assert bench.claim("one").job_id == jobs[0]
    assert bench.claim("two").job_id == jobs[2]
    assert bench.claim("two") is None
    assert bench.claim("three").job_id == jobs[1]


def test_only_the_current_attempt_commits(bench, lab, monkeypatch):
    job = lab.ask()
    bench.step()
    run_block = job_steps.shape.run_block

    def stall_until_another_worker_has_it(*arguments):
        monkeypatch.undo()
        expire_leases(bench)
        assert bench.claim().attempt == 2
        return run_block(*arguments)

    monkeypatch.setattr(job_steps.shape, "run_block", stall_until_another_worker_has_it)
    bench.step()
    assert lab.client.job(job)["draws_done"] == 0
    expire_leases(bench)
    assert lab.client.wait(job)["draws_done"] == 4


def test_work_that_always_kills_its_worker_fails_its_job(bench, lab):
    job = lab.ask(samples=30)
    bench.step()
    for _ in range(leases.MAX_DEATHS):
        assert lab.client.job(job)["status"] == "running"
        assert bench.claim().position == 1
        expire_leases(bench)
    with pytest.raises(RefusedError, match=r"died each of the 3 times.*out of memory"):
        lab.client.wait(job)
    assert bench.claim() is None


def test_an_orderly_restart_is_not_held_against_the_work(bench, lab):
    job = lab.ask()
    for _ in range(leases.MAX_DEATHS + 1):
        bench.claim()
        with bench.site.db.write() as db:
            leases.release_all(db)
    assert lab.client.wait(job)["status"] == "done"


def test_the_dispatcher_wakes_workers_only_while_work_waits(bench, lab, monkeypatch):
    bench.drain()
    sent = []
    monkeypatch.setattr(dispatcher, "wake_up", sent.append)
    thread = dispatcher.Dispatcher(bench.site)
    thread.dispatch()
    assert not sent
    lab.ask()
    thread.dispatch()
    thread.dispatch()
    assert len(sent) == 2


def test_finished_blocks_share_one_waiting_summary(bench, lab):
    job = lab.ask(samples=100)
    bench.step()
    for work in [bench.claim() for _ in range(3)]:
        bench.runner._run(work)
    assert len(bench.work(job_id=job, kind="summary")) == 1


def test_deleting_a_job_in_the_middle_of_a_step_leaves_no_file(bench, lab, monkeypatch):
    job = lab.ask()
    prepare = job_steps.shape.prepare

    def delete_meanwhile(*arguments):
        lab.client.delete_dataset(lab.cells, with_results=True)
        return prepare(*arguments)

    monkeypatch.setattr(job_steps.shape, "prepare", delete_meanwhile)
    bench.step()
    assert not [path for path in bench.stored_files() if {job, lab.cells} & {*path.parts}]


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
        (MemoryError(), "ran out of memory"),
        (KeyError("patient-4711"), "went wrong in steadycell itself"),
    ],
)
def test_a_failed_block_names_its_cause_and_logs_no_data(
    bench, lab, monkeypatch, caplog, error, message
):
    def fail(*_):
        raise error

    job = lab.ask()
    monkeypatch.setattr(job_steps.shape, "run_block", fail)
    with caplog.at_level(logging.INFO), pytest.raises(RefusedError, match=message):
        lab.client.wait(job)
    written = "\n".join(logs._Formatter().format(record) for record in caplog.records)
    assert f"block job={job}" in written
    assert "4711" not in written

    monkeypatch.undo()
    lab.client.change_job(job, parameters={"samples": 4})
    assert lab.client.wait(job)["error"] is None
