from sqlalchemy.orm import Mapped

from steadycell_server.accounts.models import Owned
from steadycell_server.database import Row


class Upload(Owned, Row):
    """How much has arrived is the size of its file, so that a crash cannot make the two differ."""

    __tablename__ = "uploads"

    name: Mapped[str]
    length: Mapped[int]
