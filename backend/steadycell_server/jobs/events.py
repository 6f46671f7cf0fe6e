"""A job's progress as server-sent events. No database session is held between two looks."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated

import anyio
from cachetools.func import ttl_cache
from fastapi import Depends, Header, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from steadycell_server.accounts.visitors import identify
from steadycell_server.errors import RefusalError
from steadycell_server.jobs.models import ACTIVE, Job
from steadycell_server.jobs.routes import get_job
from steadycell_server.jobs.schemas import JobOut
from steadycell_server.site import Site
from steadycell_server.web.routing import TheSite, router_for

_LOOK_SECONDS = 0.2
# The place in the queue moves, and access can end, without any change to the job itself.
_FULL_LOOK_SECONDS = 2
router = router_for("jobs")


@router.get("/jobs/{job_id}/events", response_class=EventSourceResponse)
async def follow_job(
    site: TheSite,
    request: Request,
    job: Annotated[JobOut, Depends(get_job)],
    last_event_id: Annotated[str | None, Header()] = None,
) -> AsyncIterator[ServerSentEvent]:
    """The whole job after each change, with its revision as the event's id.

    A stream that resumes with `Last-Event-ID` skips what it has seen. The last event is always
    the job as it ended, and the stream then closes.
    """
    sent: tuple[str | None, int | None] = (last_event_id, None)
    while True:
        if sent != (now := (str(job.revision), job.queue_position)) or job.status not in ACTIVE:
            yield ServerSentEvent(data=job, id=str(job.revision))
            sent = now
        if job.status not in ACTIVE or site.stopping.is_set():
            return
        try:
            await _change(site, job)
            job = await run_in_threadpool(_look, site, request, job.id)
        except OperationalError:
            await anyio.sleep(_FULL_LOOK_SECONDS)
        except RefusalError:
            return


async def _change(site: Site, job: JobOut) -> None:
    deadline = time.monotonic() + _FULL_LOOK_SECONDS
    while time.monotonic() < deadline and not site.stopping.is_set():
        await anyio.sleep(_LOOK_SECONDS)
        revision = (await asyncio.shield(_active_revisions(site))).get(job.id)
        if revision is None or revision > job.revision:
            return


@ttl_cache(maxsize=1, ttl=_LOOK_SECONDS / 2)
def _active_revisions(site: Site) -> asyncio.Task[dict[str, int]]:
    """All streams share one query: thirty, each with its own, took half a core."""

    def query() -> dict[str, int]:
        active = select(Job.id, Job.revision).where(Job.status.in_(ACTIVE))
        with site.db.engine.connect() as connection:
            return {row.id: row.revision for row in connection.execute(active)}

    return asyncio.create_task(run_in_threadpool(query))


def _look(site: Site, request: Request, job_id: str) -> JobOut:
    return get_job(site, identify(site, request), job_id)
