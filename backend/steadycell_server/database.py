"""Transactions that behave alike on SQLite and PostgreSQL: many readers, one writer at a time.

A write can therefore check and then act with no lock of its own. In return it must be brief:
hashing, reading and computing happen before it.
"""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    URL,
    BigInteger,
    Double,
    MetaData,
    Text,
    TypeDecorator,
    create_engine,
    event,
    make_url,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

Json = dict[str, Any]
_WRITERS_LOCK = 0x57EAD1CE11


class CleanText(TypeDecorator[str]):
    """Text without the NUL characters and stray surrogates that the databases refuse."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


def new_id() -> str:
    return secrets.token_hex(12)


class Row(DeclarativeBase):
    """Times are seconds since 1970."""

    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "ix": "ix_%(column_0_label)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: CleanText,
        int: BigInteger,
        float: Double,
        Json: JSON,
        list[Json]: JSON,
    }

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id, sort_order=-2)
    created_at: Mapped[float] = mapped_column(default=time.time, sort_order=-1)


class Database:
    def __init__(self, url: str | Path) -> None:
        """`url` is PostgreSQL's address, or the path of a SQLite file."""
        address = sqlite_url(url) if isinstance(url, Path) else make_url(url)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        # Errors must not quote what users stored.
        options: Json = {"hide_parameters": True, "pool_size": 10, "max_overflow": 10}
        if self.is_sqlite:
            self.engine = create_engine(address, connect_args={"timeout": 30}, **options)
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            self.engine = create_engine(
                address.set(drivername="postgresql+psycopg"),
                connect_args={
                    "connect_timeout": 5,
                    # In milliseconds. A database that vanishes without a word is then noticed.
                    "tcp_user_timeout": 30_000,
                    # A writer that has frozen must not hold up the others for ever.
                    "options": "-c idle_in_transaction_session_timeout=60s",
                },
                pool_pre_ping=True,
                # A read then costs no BEGIN and no ROLLBACK. A write begins for itself.
                isolation_level="AUTOCOMMIT",
                **options,
            )
        self.new_work = threading.Event()
        # Threads queue here, since SQLite makes them sleep and try again.
        self._writing = threading.Lock()

    def read(self) -> Session:
        """Rows stay usable after the `with` block, as far as they were loaded in it."""
        return Session(self.engine)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Commit if the block succeeds, then do what `after_commit` was given."""
        afterwards: list[Callable[[], object]] = []
        info = {"afterwards": afterwards, "new_work": self.new_work}
        with self._writing, Session(self.engine, expire_on_commit=False, info=info) as db:
            lock = f"BEGIN; SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
            db.execute(text("BEGIN IMMEDIATE" if self.is_sqlite else lock))
            yield db
            db.commit()
        for action in afterwards:
            action()


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def after_commit(db: Session, action: Callable[[], object]) -> None:
    db.info["afterwards"].append(action)


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
    # SQLite's own knows only ASCII, and searches should ignore case in any script.
    connection.create_function(
        "lower", 1, lambda value: value and value.lower(), deterministic=True
    )
