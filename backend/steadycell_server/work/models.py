from typing import Literal

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from steadycell_server.accounts.models import Owned
from steadycell_server.database import Json, Row

Kind = Literal[
    "read",
    "prefit",
    "annotate",
    "bulk_check",
    "prepare",
    "block",
    "summary",
    "view",
    "export",
    "clean_up",
]
UNFINISHED = ("waiting", "running")


class Work(Owned, Row):
    """One step for one worker. It goes when its job or either of its data sets is deleted."""

    __tablename__ = "work"

    kind: Mapped[str]
    details: Mapped[Json] = mapped_column(default=dict)
    job_id: Mapped[str | None] = mapped_column(
        ForeignKey("jobs.id", ondelete="CASCADE"), index=True
    )
    dataset_id: Mapped[str | None] = mapped_column(
        ForeignKey("datasets.id", ondelete="CASCADE"), index=True
    )
    other_dataset_id: Mapped[str | None] = mapped_column(
        ForeignKey("datasets.id", ondelete="CASCADE"), index=True
    )
    # A block's place in its job; 0 for all other work.
    position: Mapped[int] = mapped_column(default=0)
    # Work that may take minutes, and so never gets the last worker.
    long: Mapped[bool] = mapped_column(default=False)

    # waiting, running, done or failed
    status: Mapped[str] = mapped_column(default="waiting", index=True)
    attempt: Mapped[int] = mapped_column(default=0)
    deaths: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]
    lease_until: Mapped[float | None]
    finished_at: Mapped[float | None]
    error: Mapped[str | None]

    # For work that someone waits on: what they asked, the answer, and when they first got it.
    key: Mapped[str | None] = mapped_column(unique=True)
    answer: Mapped[Json] = mapped_column(default=dict, deferred=True)
    delivered_at: Mapped[float | None]


class Worker(Row):
    """Its id is its name."""

    __tablename__ = "workers"

    seen_at: Mapped[float]
