"""Which single-cell findings would hold in the next donor?

Names load on first use, so that the command line and the web process start quickly.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    **dict.fromkeys(("fit", "generate", "de", "cluster", "subsample", "validate"), "api"),
    **dict.fromkeys(("intervals", "stability_curves"), "custom"),
    **dict.fromkeys(("read_cells", "read_bulk"), "io.read"),
    "ReadOptions": "io.options",
    "simulate": "simulation",
    "Client": "client",
    "InputError": "errors",
    "Model": "model",
    "Result": "result",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'steadycell' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
