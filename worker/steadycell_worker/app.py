"""The Celery application, with its one task."""

import os
import sys
import warnings

from celery import signals
from celery.exceptions import SecurityWarning

from steadycell_server.logs import start_logging
from steadycell_server.settings import Settings
from steadycell_server.site import Site
from steadycell_server.work.broker import WAKE_UP, celery_app

_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "NUMBA")
_NICENESS = 10


def run_worker(settings: Settings) -> None:
    """One process for one core. Nothing is forked: that hangs once numba or BLAS has threads."""
    if sys.platform != "win32":
        # Where the cores are shared, requests come before computing.
        os.nice(_NICENESS)
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in _THREAD_LIMITS})
    # NumPy reads those limits when it is first imported.
    from steadycell_worker.runner import Runner

    start_logging(settings.log_level)
    # With a receiver for this signal, Celery leaves logging alone.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # That warning is about pickle, which this worker does not accept.
    warnings.simplefilter("ignore", SecurityWarning)

    site = Site(settings)
    site.keep_temporary_files()
    app = celery_app(site)
    app.set_current()
    runner = Runner(site, app)

    @app.task(name=WAKE_UP)
    def wake_up() -> None:
        runner.run_next()

    runner.start()
    try:
        app.Worker(
            hostname=runner.name,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
    finally:
        runner.leave()
