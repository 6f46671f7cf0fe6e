"""The workers of `steadycell serve`: started fresh, restarted if they die, and stopped with it."""

import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
from sqlalchemy.exc import DBAPIError

from steadycell_server.site import Site
from steadycell_server.work import leases

_FEWEST, _MOST = 2, 8
_PAUSE_SECONDS = 5
_BYTES_A_WORKER = 2 * 10**9
_log = logging.getLogger(__name__)


class Supervisor(threading.Thread):
    def __init__(self, site: Site) -> None:
        super().__init__(name="supervisor", daemon=True)
        self._site = site

    def run(self) -> None:
        site, count = self._site, self._site.settings.workers
        workers = [self._launch() for _ in range(_default_count() if count is None else count)]
        while not site.stopping.wait(0.5):
            for place, worker in enumerate(workers):
                if worker.poll() is not None:
                    _log.warning("A worker ended with code %d; starting another", worker.returncode)
                    self._end(worker)
                    with suppress(DBAPIError), site.db.write() as db:
                        leases.recover_worker(db, leases.worker_name(worker.pid))
                    # Not killed but failed by itself, as it may well do again.
                    site.stopping.wait(_PAUSE_SECONDS if worker.returncode > 0 else 0)
                    workers[place] = self._launch()
        for worker in workers:
            self._end(worker)

    def stop(self) -> None:
        """Work under way is done again after the next start."""
        self._site.stopping.set()
        if self.is_alive():
            self.join()

    def _launch(self) -> subprocess.Popen[bytes]:
        settings = self._site.settings
        environment = {
            **os.environ,
            "STEADYCELL_DATA_DIR": str(settings.data_dir),
            "STEADYCELL_LOG_LEVEL": settings.log_level,
            "STEADYCELL_TOKEN": "",
        }
        return subprocess.Popen(
            # -P keeps the user's own files from being imported in place of a library.
            [sys.executable, "-P", "-m", "steadycell_worker"],
            env=environment,
            stdin=subprocess.PIPE,
            # Ctrl-C reaches this process alone. In a new session, Linux would ignore its niceness.
            process_group=0,
        )

    @staticmethod
    def _end(worker: subprocess.Popen[bytes]) -> None:
        with worker:
            worker.kill()


def _default_count() -> int:
    # joblib counts the cores that a container or a batch system really grants.
    from joblib import cpu_count

    fitting = psutil.virtual_memory().total // _BYTES_A_WORKER
    return max(_FEWEST, min(cpu_count(), fitting, _MOST))
