"""Making and finding accounts."""

import unicodedata

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from steadycell.errors import InputError
from steadycell_server.accounts import credentials
from steadycell_server.accounts.models import Credential, User
from steadycell_server.errors import ConflictError
from steadycell_server.settings import Settings

_LOCAL_NAME = "local"


def name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def named(db: Session, name: str) -> User:
    if user := db.scalar(select(User).where(User.name_key == name_key(name))):
        return user
    raise InputError(f"There is no user '{name}'.")


def create(db: Session, name: str, *, admin: bool) -> User:
    if not name_key(name):
        raise InputError("Give the user a name.")
    if db.scalar(select(User.id).where(User.name_key == name_key(name))):
        raise ConflictError(f"There already is a user '{name}'.")
    user = User(name=name.strip(), name_key=name_key(name), admin=admin)
    db.add(user)
    db.flush()
    return user


def new_password_link(db: Session, settings: Settings, user: User) -> str:
    """The address at which the user chooses a password. Earlier ones stop working."""
    credentials.revoke_all(db, user.id, "password")
    return f"{settings.url}/password?code={credentials.issue(db, user.id, 'password')[1]}"


def set_start_token(db: Session, token: str | None) -> None:
    """Let `token` in as the local user, an ordinary account. With None, let no such token in.

    Browsers that came in by another token are signed out.
    """
    digest = token and credentials.digest_of(token)
    for old in db.scalars(select(Credential).where(Credential.kind == "start")).all():
        if old.digest == digest:
            return
        credentials.revoke_all(db, old.owner_id, "start", "session")
    if digest:
        user = db.scalar(select(User).where(User.name_key == _LOCAL_NAME))
        user = user or create(db, _LOCAL_NAME, admin=True)
        # One of the user's own API tokens may be in the environment under the same name.
        db.execute(delete(Credential).where(Credential.digest == digest))
        db.add(Credential(owner_id=user.id, kind="start", digest=digest))
