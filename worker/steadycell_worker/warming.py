"""Compiling or loading the kernels in a worker's idle moments, ahead of the first click."""

import logging
import threading
import time
from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from steadycell.warm import warm_up
from steadycell_server.site import Site
from steadycell_server.work.models import Work
from steadycell_server.work.queue import anything_claimable

_PAUSE_SECONDS = 0.2
_log = logging.getLogger(__name__)


def warm_when_idle(site: Site, busy: threading.Lock) -> None:
    """`busy` keeps this thread and real work apart: sharing the interpreter would slow both.

    One worker warms at a time. The others stay free, and then load what it has compiled.
    """

    def step_aside() -> None:
        busy.release()
        time.sleep(_PAUSE_SECONDS)
        while not (_is_quiet(site) and busy.acquire(blocking=False)):
            time.sleep(_PAUSE_SECONDS)

    with site.storage.lock("warm"), busy:
        try:
            warm_up(step_aside)
        except Exception:
            _log.exception("Warming up failed")
        else:
            _log.info("The kernels are loaded")


def _is_quiet(site: Site) -> bool:
    """A fit that is under way is about to need every worker for its blocks."""
    fitting = select(Work.id).filter_by(kind="prepare", status="running", long=False)
    with suppress(DBAPIError), site.db.read() as db:
        return not anything_claimable(db, site.settings) and db.scalar(fitting) is None
    return False
