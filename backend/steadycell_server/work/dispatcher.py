"""The web process's thread that wakes workers, so that no request waits for the broker."""

import logging
import threading
import time

from sqlalchemy import exists, select
from sqlalchemy.exc import OperationalError

from steadycell_server.accounts.models import User
from steadycell_server.site import Site
from steadycell_server.work import leases, queue
from steadycell_server.work.broker import celery_app, wake_up
from steadycell_server.work.models import Work

_REPEAT_SECONDS = 2
_CLEAN_UP_SECONDS = 3600
_log = logging.getLogger(__name__)


class Dispatcher(threading.Thread):
    def __init__(self, site: Site) -> None:
        super().__init__(name="dispatcher", daemon=True)
        self._site = site
        self._celery = celery_app(site)

    def run(self) -> None:
        new_work = self._site.db.new_work
        while not self._site.stopping.is_set():
            new_work.clear()
            try:
                self.dispatch()
            except OperationalError:
                _log.warning("The database cannot be reached")
            except Exception:
                _log.exception("Dispatching failed")
            new_work.wait(_REPEAT_SECONDS)

    def dispatch(self) -> None:
        site = self._site
        cleaned = exists().where(
            Work.key == "clean_up", Work.created_at > time.time() - _CLEAN_UP_SECONDS
        )
        with site.db.read() as db:
            expired, clean = db.execute(select(exists().where(leases.has_expired()), cleaned)).one()
        if expired or not clean:
            with site.db.write() as db:
                leases.recover_expired(db)
                admin = db.scalar(select(User.id).where(User.admin).order_by(User.created_at))
                if admin and not db.scalar(select(cleaned)):
                    db.query(Work).filter_by(key="clean_up").delete()
                    queue.enqueue(db, "clean_up", admin, key="clean_up")
        with site.db.read() as db:
            waiting = queue.anything_claimable(db, site.settings)
        if waiting:
            wake_up(self._celery)
