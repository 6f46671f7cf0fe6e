"""Claiming a row, keeping its lease, and recording how it ended."""

import faulthandler
import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from celery import Celery
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.orm import Session

from steadycell.errors import InputError
from steadycell_server.accounts.quotas import require_disk
from steadycell_server.admin.clean_up import clean_up
from steadycell_server.datasets.models import Dataset
from steadycell_server.datasets.service import remove_files
from steadycell_server.installation import require_paired
from steadycell_server.jobs.models import Job
from steadycell_server.site import Site
from steadycell_server.work import leases, queue
from steadycell_server.work.broker import wake_up
from steadycell_server.work.models import Work
from steadycell_worker import datasets, jobs, views
from steadycell_worker.failures import cause_of
from steadycell_worker.step import Commit, Step
from steadycell_worker.warming import warm_when_idle

T = TypeVar("T")
_STEPS: dict[str, Callable[[Step], Commit | None]] = {
    "read": datasets.read,
    "prefit": datasets.prefit,
    "annotate": datasets.annotate_from_table,
    "bulk_check": datasets.check_bulk,
    "prepare": jobs.prepare,
    "block": jobs.run_block,
    "summary": jobs.summarise,
    "view": views.make_view,
    "export": views.make_export,
    "clean_up": lambda step: clean_up(step.site),
}
_BEAT_SECONDS = 2
_LEASES_UNTIL_FROZEN = 10
_log = logging.getLogger(__name__)


class Runner:
    def __init__(self, site: Site, celery: Celery) -> None:
        self.name = leases.worker_name(os.getpid())
        self._site, self._celery = site, celery
        self._step: Step | None = None
        self._busy = threading.Lock()

    def start(self) -> None:
        # In a container, a restarted worker has the name of the one that died.
        while True:
            try:
                self._write(lambda db: require_paired(db, self._site.storage))
                self._write(lambda db: leases.recover_worker(db, self.name))
                break
            except DBAPIError:
                _log.warning("Waiting for the database")
            except InputError as error:
                _log.warning("%s", error)
            time.sleep(_BEAT_SECONDS)
        threading.Thread(target=self._beat, daemon=True).start()
        if self._site.settings.warm:
            threading.Thread(
                target=warm_when_idle, args=(self._site, self._busy), daemon=True
            ).start()
        _log.info("Worker %s has started", self.name)

    def leave(self) -> None:
        self._site.stopping.set()
        with suppress(DBAPIError), self._site.db.write() as db:
            leases.recover_worker(db, self.name)

    def run_next(self) -> None:
        """While anything can be claimed, one wake-up is on its way to the next free worker."""
        if self._busy.locked():
            wake_up(self._celery)
        with self._busy:
            try:
                work, more = self._write(self._claim)
                if more:
                    wake_up(self._celery)
                if work is not None:
                    self._run(work)
            except OperationalError:
                _log.warning("The database cannot be reached")
            except Exception:
                _log.exception("Recording a step failed")
            finally:
                self._step = None

    def _claim(self, db: Session) -> tuple[Work | None, bool]:
        work = queue.claim(db, self._site.settings, self.name)
        return work, work is not None and queue.anything_claimable(db, self._site.settings)

    def _run(self, work: Work) -> None:
        step = self._step = Step(self._site, work)
        started = time.monotonic()
        if work.job_id is None:
            jobs.forget_prepared()
        if work.kind != "view":
            views.forget_viewed()
        try:
            if work.kind != "clean_up":
                require_disk(self._site)
            outcome = self._finish(work, partial(_succeed, _STEPS[work.kind](step)))
        except OperationalError:
            outcome = self._finish(work, leases.release)
        except Exception as error:
            outcome = self._finish(work, partial(leases.fail, cause=cause_of(step, error)))
        _log.info("%s %s after %.2f s", leases.label(work), outcome, time.monotonic() - started)
        if outcome == "dropped":
            self._remove_if_deleted(step)
        elif outcome == "done":
            for action in step.afterwards:
                with suppress(OSError):
                    action()

    def _finish(self, work: Work, commit: Commit) -> str:
        settings = self._site.settings

        def finish(db: Session) -> tuple[str, bool]:
            if (held := leases.still_held(db, work)) is None:
                return "dropped", queue.anything_claimable(db, settings)
            # What could be claimed before has its wake-up already.
            woken = queue.anything_claimable(db, settings)
            commit(db, held)
            return held.status, not woken and queue.anything_claimable(db, settings)

        outcome, more = self._write(finish)
        if more:
            wake_up(self._celery)
        return outcome

    def _remove_if_deleted(self, step: Step) -> None:
        """A step that ran while its job or data set was deleted may have written files since."""
        site, work = self._site, step.work
        with site.db.read() as db:
            if work.job_id and db.get(Job, work.job_id) is None:
                site.storage.remove(site.storage.job(work.job_id))
            for dataset_id in {work.dataset_id, *step.cached}:
                if dataset_id and db.get(Dataset, dataset_id) is None:
                    remove_files(site, dataset_id)

    def _write(self, action: Callable[[Session], T]) -> T:
        """One transaction, tried again through a restart of the database."""
        deadline = time.monotonic() + self._site.settings.lease_seconds
        while True:
            try:
                with self._site.db.write() as db:
                    return action(db)
            except OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.5)

    def _beat(self) -> None:
        site = self._site
        while not site.stopping.is_set():
            # A library stuck in C code stops this thread too. The worker then ends, to be replaced.
            frozen_after = _LEASES_UNTIL_FROZEN * site.settings.lease_seconds
            faulthandler.dump_traceback_later(frozen_after, exit=True)
            step = self._step
            try:
                with site.db.write() as db:
                    held = leases.renew(db, site.settings, self.name, step.work if step else None)
                if step and not held:
                    step.lost.set()
            except DBAPIError:
                _log.warning("The lease could not be renewed")
            time.sleep(min(_BEAT_SECONDS, site.settings.lease_seconds / 4))


def _succeed(commit: Commit | None, db: Session, work: Work) -> None:
    work.status, work.finished_at = "done", time.time()
    if commit:
        commit(db, work)
