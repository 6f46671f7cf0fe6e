"""One BLAS thread: products and eigenvectors differ in their last bits with the thread count."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache

import scipy.linalg  # noqa: F401  SciPy's own BLAS must be loaded before it can be limited.
from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[object]:
    return _controller(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _controller(_n_modules: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, so look again only after an import."""
    return ThreadpoolController()
