from sqlalchemy.orm import Mapped, mapped_column, relationship

from steadycell_server.accounts.models import Owned, User
from steadycell_server.database import Json, Row, new_id


class Dataset(Owned, Row):
    __tablename__ = "datasets"

    kind: Mapped[str]
    name: Mapped[str]
    status: Mapped[str] = mapped_column(default="reading")
    error: Mapped[str | None]
    example: Mapped[bool] = mapped_column(default=False)
    files: Mapped[list[Json]]
    bytes: Mapped[int] = mapped_column(default=0)

    # The current stored form, the options that made it, and what was found.
    reading: Mapped[str] = mapped_column(default=new_id)
    options: Mapped[Json] = mapped_column(default=dict)
    description: Mapped[Json] = mapped_column(default=dict, deferred=True)
    n_genes: Mapped[int | None]
    n_observations: Mapped[int | None]
    n_nonzero: Mapped[int] = mapped_column(default=0)
    species: Mapped[str | None]

    # The current file of added annotations, and the sizes of each column's groups.
    added: Mapped[str | None]
    added_groups: Mapped[Json] = mapped_column(default=dict)

    reference_name: Mapped[str | None]
    suggested_scale: Mapped[float | None]
    published: Mapped[bool] = mapped_column(default=False)

    owner: Mapped[User] = relationship(lazy="joined", innerjoin=True)
