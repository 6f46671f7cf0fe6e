"""One package per kind of job, all of one shape.

| module | holds | may import |
|---|---|---|
| `parameters` | `Parameters`: defaults, limits and help for every interface | pydantic |
| `checks` | `check(parameters, outline)`: refusals before any work starts | pandas |
| `steps` | the functions of `shape.Steps` | anything |
"""

from importlib import import_module
from typing import Any

# Raise it with any change to what a fit or a block computes, so that old and new never mix.
ALGORITHM_VERSION = 1

NAMES = ("de", "cluster", "subsample", "validate", "generate")


def module_of(analysis: str, part: str) -> Any:
    """Import one module of an analysis on first use, which keeps numba out of the web process."""
    return import_module(f"{__name__}.{analysis}.{part}")
