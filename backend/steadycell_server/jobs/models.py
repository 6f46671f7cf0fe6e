from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from steadycell_server.accounts.models import Owned, User
from steadycell_server.database import Json, Row
from steadycell_server.datasets.models import Dataset

ACTIVE = ("queued", "running")
KIND_OF_ROLE = {
    "cells": "cells",
    "bulk": "bulk",
    "cells_b": "cells",
    "bulk_b": "bulk",
    "gene_sets": "gene_sets",
}


class JobInput(Row):
    """A data set as it was when the job was asked for: later changes to it do not reach the job."""

    __tablename__ = "job_inputs"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    role: Mapped[str]
    dataset_id: Mapped[str] = mapped_column(ForeignKey("datasets.id"), index=True)
    reading: Mapped[str]
    options: Mapped[Json]
    added: Mapped[str | None]
    dataset: Mapped[Dataset] = relationship(lazy="joined", innerjoin=True)

    @classmethod
    def of(cls, role: str, dataset: Dataset) -> "JobInput":
        return cls(
            role=role,
            dataset_id=dataset.id,
            reading=dataset.reading,
            options=dataset.options,
            added=dataset.added,
        )


class Job(Owned, Row):
    __tablename__ = "jobs"

    name: Mapped[str]
    analysis: Mapped[str]
    parameters: Mapped[Json]
    # A saved reference is also among the inputs, as the bulk.
    tissue: Mapped[str | None]
    status: Mapped[str] = mapped_column(default="queued", index=True)
    error: Mapped[str | None]
    revision: Mapped[int] = mapped_column(default=1)
    finished_at: Mapped[float | None]
    bytes: Mapped[int] = mapped_column(default=0)

    # Set once the job is prepared.
    algorithm: Mapped[int | None]
    draws_done: Mapped[int] = mapped_column(default=0)
    draws_total: Mapped[int]
    # When the present run of blocks began, the draws done by then, and its expected end.
    paced_from: Mapped[float] = mapped_column(default=0.0)
    paced_draws: Mapped[int] = mapped_column(default=0)
    expected_at: Mapped[float | None]

    # The latest summary, the revision that it was made from, and when the next one is due.
    result_id: Mapped[str | None]
    result_revision: Mapped[int] = mapped_column(default=0)
    headline: Mapped[str | None]
    summary_due_at: Mapped[float] = mapped_column(default=0.0)

    owner: Mapped[User] = relationship(lazy="joined", innerjoin=True)
    inputs: Mapped[list[JobInput]] = relationship(lazy="selectin", passive_deletes="all")

    @property
    def by_role(self) -> dict[str, JobInput]:
        return {item.role: item for item in self.inputs}

    @property
    def as_files(self) -> dict[str, JobInput]:
        """Without someone else's saved reference, which its users know only by name."""
        return {
            role: item
            for role, item in self.by_role.items()
            if role != "bulk" or not self.tissue or item.dataset.owner_id == self.owner_id
        }
