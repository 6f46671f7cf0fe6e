"""Work that a GET asks for and waits on: done once, and answered with 202 until then."""

import hashlib
import json
import time
from collections.abc import Callable
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session, undefer

from steadycell.errors import InputError
from steadycell_server.errors import TooManyError
from steadycell_server.site import Site
from steadycell_server.work.models import UNFINISHED, Kind, Work
from steadycell_server.work.queue import enqueue

_MAX_WAITING = 50
# The cause may pass, as a cut download does, so a failure that has been seen is tried again.
_RETRY_SECONDS = 10


def request(
    site: Site,
    kind: Kind,
    owner_id: str,
    depends_on: object,
    *,
    keep_seconds: float = float("inf"),
    admit: Callable[[Session], object] | None = None,
    **columns: Any,
) -> Work | None:
    """The finished row, or None while it is under way. Raises `InputError` if it failed.

    An answer is made again once it has been out for `keep_seconds`. `admit` may refuse new work.
    """
    key = hashlib.sha256(json.dumps([kind, owner_id, depends_on]).encode()).hexdigest()

    def find(db: Session) -> Work | None:
        work = db.scalar(select(Work).where(Work.key == key).options(undefer(Work.answer)))
        if work is None or work.delivered_at is None:
            return work
        kept = _RETRY_SECONDS if work.status == "failed" else keep_seconds
        return work if time.time() - work.delivered_at < kept else None

    with site.db.read() as db:
        work = find(db)
    if work is None or (work.status not in UNFINISHED and work.delivered_at is None):
        with site.db.write() as db:
            if (work := find(db)) is None:
                require_turn(db, owner_id)
                if admit:
                    admit(db)
                db.query(Work).filter_by(key=key).update({"key": None})
                work = enqueue(db, kind, owner_id, key=key, **columns)
            elif work.status not in UNFINISHED:
                work.delivered_at = work.delivered_at or time.time()
    return finished(work)


def finished(work: Work) -> Work | None:
    if work.status == "failed":
        raise InputError(work.error)
    return work if work.status == "done" else None


def require_turn(db: Session, owner_id: str) -> None:
    waiting = select(func.count()).where(
        Work.owner_id == owner_id,
        Work.status == "waiting",
        Work.kind.in_(("view", "export", "bulk_check", "annotate")),
    )
    if db.execute(waiting).scalar_one() >= _MAX_WAITING:
        raise TooManyError(
            f"{_MAX_WAITING} views and downloads are already waiting. Try again when they are done."
        )
