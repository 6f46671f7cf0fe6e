"""Checking and setting passwords, with a limit on guesses."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pwdlib import PasswordHash
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from steadycell.errors import InputError
from steadycell_server.accounts import credentials
from steadycell_server.accounts.models import Credential, SignInAttempt, User
from steadycell_server.accounts.users import name_key
from steadycell_server.errors import TooManyError
from steadycell_server.site import Site

MIN_LENGTH = 10
MAX_ATTEMPTS = 10
ATTEMPT_SECONDS = 900
_HASHER = PasswordHash.recommended()
# A hash takes 64 MB and a core, and anyone can ask for one.
_RUNNING, _WAITING = threading.Semaphore(2), threading.Semaphore(16)


def verified_user(site: Site, name: str, password: str) -> User | None:
    """The attempt is counted before it is checked, so that parallel guesses count as well."""
    with _hashing_turn():
        with site.db.write() as db:
            _count_attempt(db, name)
            user = db.scalar(select(User).where(User.name_key == name_key(name), ~User.disabled))
        if user is None or user.password_hash is None:
            # The same delay as for a real name.
            _HASHER.hash(password)
            return None
        if not _HASHER.verify(password, user.password_hash):
            return None
    with site.db.write() as db:
        _forget_attempts(db, name)
    return user


def hash_new(password: str) -> str:
    if len(password) < MIN_LENGTH:
        raise InputError(f"A password needs at least {MIN_LENGTH} characters.")
    with _hashing_turn():
        return _HASHER.hash(password)


def replace(db: Session, user_id: str, password_hash: str, keep_session: str | None = None) -> None:
    """Whoever knew the old password or holds an unused link is signed out."""
    user = db.get_one(User, user_id)
    user.password_hash = password_hash
    credentials.revoke_all(db, user_id, "session", "password", but=keep_session)
    _forget_attempts(db, user.name)


def password_link(db: Session, code: str) -> Credential:
    if credential := credentials.find(db, code, "password"):
        return credential
    raise InputError("This link has been used or has expired. Ask your administrator for another.")


@contextmanager
def _hashing_turn() -> Iterator[None]:
    if not _WAITING.acquire(blocking=False):
        raise TooManyError("Many people are signing in. Try again.", {"Retry-After": "2"})
    try:
        with _RUNNING:
            yield
    finally:
        _WAITING.release()


def _count_attempt(db: Session, name: str) -> None:
    digest, since = credentials.digest_of(name_key(name)), time.time() - ATTEMPT_SECONDS
    recent = db.scalars(
        select(SignInAttempt.created_at).where(
            SignInAttempt.name_digest == digest, SignInAttempt.created_at > since
        )
    ).all()
    if len(recent) >= MAX_ATTEMPTS:
        seconds = math.ceil(min(recent) - since)
        raise TooManyError(
            f"There were too many wrong passwords. Try again in {math.ceil(seconds / 60)} min, "
            "or ask your administrator for a password link.",
            {"Retry-After": str(seconds)},
        )
    db.add(SignInAttempt(name_digest=digest))


def _forget_attempts(db: Session, name: str) -> None:
    digest = credentials.digest_of(name_key(name))
    db.execute(delete(SignInAttempt).where(SignInAttempt.name_digest == digest))
