"""What long work needs from whoever runs it: a cache, and a way to be stopped."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from filelock import FileLock
from scipy import sparse

from steadycell import records
from steadycell.analyses import ALGORITHM_VERSION

T = TypeVar("T")
_KEPT_IN_MEMORY = 12
_recent: dict[str, Any] = {}


@dataclass(frozen=True)
class Context:
    """`checkpoint` is called between steps of long work, and raises `CancelledError` to stop it.

    With no `cache` folder, the last few values stay in this process's memory. What comes from
    a bulk goes to `bulk_cache` if there is one, so that it can be deleted with that bulk.
    """

    cache: Path | None = None
    checkpoint: Callable[[], None] = field(default=lambda: None)
    bulk_cache: Path | None = None

    def of_bulk(self) -> "Context":
        return replace(self, cache=self.bulk_cache or self.cache)

    def cached(self, kind: str, depends_on: tuple[Any, ...], compute: Callable[[], T]) -> T:
        """The value of `compute`, which must be a function of `depends_on` alone."""
        name = f"{kind}-{fingerprint(ALGORITHM_VERSION, *depends_on)}"
        if self.cache is None:
            value = _recent.pop(name) if name in _recent else compute()
            _recent[name] = value
            if len(_recent) > _KEPT_IN_MEMORY:
                del _recent[next(iter(_recent))]
            return value
        path = self.cache / f"{name}.npz"
        self.cache.mkdir(parents=True, exist_ok=True)
        # A second worker waits for the first one's fit and does not repeat it.
        with FileLock(path.with_suffix(".lock")):
            if path.exists():
                path.touch()
                return records.load(path)
            value = compute()
            records.save(value, path)
            return value


def fingerprint(*values: Any) -> str:
    """A digest of the content of arrays, sparse matrices and plain values."""
    digest = hashlib.sha256()
    for value in values:
        if sparse.issparse(value):
            value = fingerprint(value.format, value.shape, value.data, value.indices, value.indptr)
        if isinstance(value, np.ndarray) and value.dtype != object:
            digest.update(f"{value.dtype}{value.shape}".encode())
            digest.update(np.ascontiguousarray(value).data)
        else:
            digest.update(repr(value.tolist() if hasattr(value, "tolist") else value).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:32]
