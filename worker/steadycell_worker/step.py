"""What a kind of work is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import TypeVar

from sqlalchemy.orm import Session

from steadycell.context import Context
from steadycell.errors import CancelledError
from steadycell_server.database import Row
from steadycell_server.site import Site
from steadycell_server.work.models import Work

RowType = TypeVar("RowType", bound=Row)
Commit = Callable[[Session, Work], None]
"""Records what a step did. It runs in one transaction, and only if the claim still stands."""


@dataclass(frozen=True)
class Step:
    site: Site
    work: Work
    lost: Event = field(default_factory=Event)
    # The data sets in whose caches this step may have written.
    cached: set[str] = field(default_factory=set)
    # What to do after the commit, which nobody need wait for.
    afterwards: list[Callable[[], object]] = field(default_factory=list)

    def checkpoint(self) -> None:
        if self.lost.is_set():
            raise CancelledError

    def context(self, *cells: str, bulks: Sequence[str] = ()) -> Context:
        """Fits are cached beside the data sets they come from, and are deleted with them."""
        self.cached.update(cells, bulks)
        cache = self.site.storage.cache
        return Context(cache(*cells), self.checkpoint, cache(*cells, *bulks))

    def load(self, model: type[RowType], row_id: str | None) -> RowType:
        with self.site.db.read() as db:
            if (row := db.get(model, row_id)) is None:
                raise CancelledError
            return row
