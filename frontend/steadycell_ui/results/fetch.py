"""Results and views, kept in memory between callbacks.

The cache is shared by all users, so nothing is read from it before the server has answered a
request for that job with the caller's own credentials.
"""

import json
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from threading import Lock
from typing import Any

import pandas as pd
from cachetools import LRUCache

from steadycell.result import Result
from steadycell_ui.browser import api

_CACHE_BYTES = 256 * 2**20
_BYTES_PER_VALUE = 32
_frames: LRUCache = LRUCache(_CACHE_BYTES, lambda frame: _BYTES_PER_VALUE * (frame.size + 100))
_lock = Lock()


def load_result(job: str) -> Result:
    """The latest summary. A view that a worker has yet to make raises `PendingError`."""
    fetched = api().result(job, wait=0)
    summary = (job, fetched.draws_done, json.dumps(fetched.parameters))

    def view(name: str, query: dict[str, Any]) -> pd.DataFrame:
        key = (job, name, json.dumps(query, sort_keys=True))
        return _cached(key, lambda: fetched.view(name, **query))

    return replace(fetched, tables=_CachedTables(summary, fetched.tables), viewer=view)


def _cached(key: Hashable, fetch: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    with _lock:
        frame = _frames.get(key)
    if frame is None:
        frame = fetch()
        with _lock, suppress(ValueError):  # too large to keep
            _frames[key] = frame
    return frame.copy(deep=False)


class _CachedTables(Mapping[str, pd.DataFrame]):
    def __init__(self, summary: Hashable, tables: Mapping[str, pd.DataFrame]) -> None:
        self._summary, self._tables = summary, tables

    def __getitem__(self, name: str) -> pd.DataFrame:
        return _cached((self._summary, name), lambda: self._tables[name])

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)
