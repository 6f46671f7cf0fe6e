from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from steadycell_server.accounts.models import User
from steadycell_server.accounts.quotas import quota_of, used_bytes
from steadycell_server.site import Site
from steadycell_server.web.routing import Body, Name

Secret = Annotated[str, Field(max_length=1000)]


class UserOut(BaseModel):
    id: str
    name: str
    admin: bool
    disabled: bool
    has_password: bool
    used_bytes: int
    quota_bytes: int | None = Field(description="Null is no limit.")

    @classmethod
    def of(cls, db: Session, site: Site, user: User) -> "UserOut":
        return cls(
            id=user.id,
            name=user.name,
            admin=user.admin,
            disabled=user.disabled,
            has_password=user.password_hash is not None,
            used_bytes=used_bytes(db, user.id),
            quota_bytes=quota_of(site, user),
        )


class SignIn(Body):
    name: Secret
    password: Secret


class PasswordCode(Body):
    code: Secret


class FirstPassword(PasswordCode):
    password: Secret


class NextPassword(Body):
    current: Secret
    password: Secret


class Named(Body):
    name: Name


class TokenOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str
    created_at: datetime


class NewTokenOut(TokenOut):
    token: str = Field(description="Shown only this once.")
