"""Random secrets, of which only a digest is stored."""

import hashlib
import secrets
import time

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from steadycell_server.accounts.models import Credential, CredentialKind

DAY = 86_400
LIFETIMES = {"session": 14 * DAY, "password": 7 * DAY}


def new_secret() -> str:
    return secrets.token_hex(24)


def digest_of(secret: str) -> str:
    """A fast hash is enough: these secrets are too long to guess."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(
    db: Session, user_id: str, kind: CredentialKind, name: str = ""
) -> tuple[Credential, str]:
    secret = new_secret()
    expires_at = time.time() + LIFETIMES[kind] if kind in LIFETIMES else None
    credential = Credential(
        owner_id=user_id, kind=kind, name=name, digest=digest_of(secret), expires_at=expires_at
    )
    db.add(credential)
    db.flush()
    return credential, secret


def find(db: Session, secret: str, *kinds: CredentialKind) -> Credential | None:
    """The credential, if it is still good and its user is not disabled."""
    credential = db.scalar(
        select(Credential).where(
            Credential.digest == digest_of(secret),
            Credential.kind.in_(kinds),
            or_(Credential.expires_at.is_(None), Credential.expires_at > time.time()),
        )
    )
    return credential if credential and not credential.owner.disabled else None


def revoke_all(db: Session, user_id: str, *kinds: CredentialKind, but: str | None = None) -> None:
    db.execute(
        delete(Credential).where(
            Credential.owner_id == user_id, Credential.kind.in_(kinds), Credential.id != but
        )
    )
