from typing import Literal

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from steadycell_server.database import Row

# `start` is the token that `serve` prints, and `password` the code of an invitation or a reset.
CredentialKind = Literal["session", "token", "start", "password"]


class User(Row):
    __tablename__ = "users"

    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str | None]
    admin: Mapped[bool] = mapped_column(default=False)
    disabled: Mapped[bool] = mapped_column(default=False)
    quota_bytes: Mapped[int | None]
    served_at: Mapped[float] = mapped_column(default=0.0)


class Owned:
    owner_id: Mapped[str] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)


class Credential(Owned, Row):
    __tablename__ = "credentials"

    kind: Mapped[str]
    name: Mapped[str] = mapped_column(default="")
    digest: Mapped[str] = mapped_column(unique=True)
    expires_at: Mapped[float | None]
    owner: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class SignInAttempt(Row):
    """The name is kept as a digest, since people type their password into that field."""

    __tablename__ = "sign_in_attempts"

    name_digest: Mapped[str] = mapped_column(index=True)
