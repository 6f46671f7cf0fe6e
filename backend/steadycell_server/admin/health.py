"""For a proxy, a container's health check or a monitor. Neither route needs a token."""

import tempfile
from importlib.metadata import version

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from steadycell_server.accounts.quotas import require_disk
from steadycell_server.errors import DiskFullError, UnavailableError
from steadycell_server.web.routing import OpenRoute, TheSite, router_for
from steadycell_server.work import broker
from steadycell_server.work.queue import is_alive

_VERSION = version("steadycell")
router = router_for("server", OpenRoute)


class Health(BaseModel):
    status: str = "ok"
    version: str = _VERSION
    local: bool = Field(description="True for a server without accounts.")


class Readiness(BaseModel):
    status: str = "ready"
    workers: int


@router.get("/health")
async def get_health(site: TheSite) -> Health:
    """The web process answers."""
    return Health(local=not site.settings.accounts)


@router.get("/ready")
def get_readiness(site: TheSite) -> Readiness:
    """A job would run now. Otherwise 503 says what is missing: database, broker, disk or worker."""
    with site.db.read() as db:
        workers = db.execute(select(func.count()).where(is_alive(site.settings))).scalar_one()
    if not broker.answers(site):
        raise UnavailableError("The broker is not answering.")
    try:
        require_disk(site)
        tempfile.TemporaryFile(dir=site.storage.tmp).close()
    except (DiskFullError, OSError):
        raise UnavailableError("The data folder is full or cannot be written.") from None
    if not workers:
        raise UnavailableError("No worker is running.")
    return Readiness(workers=workers)
