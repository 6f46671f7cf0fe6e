"""Results and views, kept in memory between callbacks.

The cache is shared by all users, so nothing is read from it before the server has answered a
request for that job with the caller's own credentials.
"""

import json
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from threading import Lock
from typing import Any

import pandas as pd
from cachetools import LRUCache

from steadycell.result import LazyTables, Result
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

    def table(name: str) -> pd.DataFrame:
        return _cached((summary, name), lambda: fetched.tables[name])

    return replace(fetched, tables=LazyTables(fetched.tables, table), viewer=view)


def gene_values(job: str, gene: str) -> pd.DataFrame:
    """Only after `load_result`, which checks the caller's access."""
    return _cached((job, "gene", gene), lambda: api().job_gene_values(job, gene))


def _cached(key: Hashable, fetch: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    with _lock:
        frame = _frames.get(key)
    if frame is None:
        frame = fetch()
        with _lock, suppress(ValueError):  # too large to keep
            _frames[key] = frame
    return frame.copy(deep=False)
