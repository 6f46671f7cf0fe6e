from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from steadycell_server.accounts.models import User
from steadycell_server.database import Row


class Share(Row):
    """A data set or a job, for a user or for whoever has the link with this digest."""

    __tablename__ = "shares"

    dataset_id: Mapped[str | None] = mapped_column(
        ForeignKey("datasets.id", ondelete="CASCADE"), index=True
    )
    job_id: Mapped[str | None] = mapped_column(
        ForeignKey("jobs.id", ondelete="CASCADE"), index=True
    )
    user_id: Mapped[str | None] = mapped_column(
        ForeignKey("users.id", ondelete="CASCADE"), index=True
    )
    digest: Mapped[str | None] = mapped_column(unique=True)
    user: Mapped[User | None] = relationship(lazy="joined")
