"""Whether numbers are counts, and which of a file's matrices holds them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from steadycell.errors import InputError
from steadycell.io.found import Found, Kind, chosen, some

Scale = Literal["counts", "estimated", "normalised", "log", "negative", "missing", "empty"]

USABLE: dict[Kind, tuple[Scale, ...]] = {
    "cells": ("counts", "estimated"),
    "bulk": ("counts", "estimated", "normalised"),
}
_DESCRIBED = {
    "normalised": "normalised values",
    "log": "log-normalised values",
    "negative": "negative values, as scaled, z-scored or log data have",
    "missing": "missing or infinite values",
    "empty": "no value above zero",
}
_WAY_OUT = {
    "cells": "The model needs raw counts: save the data again with them, as a layer if need be.",
    "bulk": "Use raw counts, or CPM, TPM or FPKM with no logarithm taken.",
}
# 2^30 is more reads than any gene has, and no whole sample on a linear scale stays under 30.
_LARGEST_LOG = 30
# Where reads are shared out between genes, many genes still get whole numbers.
_LEAST_WHOLE_SHARE = 0.3
_ENOUGH_VALUES = 20
_PEEKS, _PEEK_SIZE = 8, 1 << 14
_COUNT_WORDS = ("count", "raw", "umi")


def scale_of(values: np.ndarray) -> Scale:
    if not np.isfinite(values).all():
        return "missing"
    if (values < 0).any():
        return "negative"
    positive = values[values > 0].astype(np.float64)
    if not len(positive):
        return "empty"
    is_whole = _is_whole(positive)
    if is_whole.all():
        return "counts"
    is_small = positive.max() <= _LARGEST_LOG
    # log2(count + 1) turns the commonest counts, 1 and 3, into whole numbers.
    if is_small and np.allclose(positive, np.log2(np.rint(np.exp2(positive))), rtol=0, atol=0.006):
        return "log"
    if is_whole.mean() >= _LEAST_WHOLE_SHARE:
        return "estimated"
    return "log" if is_small else "normalised"


def odd_ones_out(rows: Iterable[np.ndarray]) -> list[int]:
    """Which cells or samples have fractions alone, where others have counts.

    Merged data sets sometimes hold one part's logarithms beside another's counts.
    """
    scales = [scale_of(values) if len(values) >= _ENOUGH_VALUES else "empty" for values in rows]
    return [row for row, scale in enumerate(scales) if scale == "log"] if "counts" in scales else []


def _is_whole(values: np.ndarray) -> np.ndarray:
    nearest = np.rint(values)
    return np.abs(values - nearest) <= np.minimum(1e-6 * nearest, 1e-4)


def refusal(kind: Kind, scales: dict[str, Scale]) -> InputError:
    holds = "; ".join(
        f"{name} holds {_DESCRIBED.get(scale, 'counts, but perhaps not of genes')}"
        for name, scale in list(scales.items())[:8]
    )
    return InputError(f"No usable counts were found: {holds}. {_WAY_OUT[kind]}")


def peek(array: Any) -> np.ndarray:
    """Values from evenly spread places of a vector or matrix, which may be on disk."""
    n_rows, width = array.shape[0], int(np.prod(array.shape[1:]))
    step = max(1, _PEEK_SIZE // max(1, width))
    starts = range(0, n_rows, max(step, n_rows // _PEEKS))
    return np.concatenate([[], *(np.ravel(array[start : start + step]) for start in starts)])


@dataclass(frozen=True)
class Layer:
    """One of a file's matrices. One that is not `automatic` is read only when asked for."""

    name: str
    sample: np.ndarray
    load: Callable[[], Found]
    automatic: bool = True


def counts_first(name: str) -> int:
    """A sort key: matrices named for counts, then the main one, then the rest."""
    name = name.lower()
    if name in ("x", "matrix", "raw"):
        return 2 + (name == "raw")
    if name == "counts":
        return 0
    is_changed = any(word in name for word in ("norm", "log", "sct", "correct", "spliced"))
    return 1 if any(word in name for word in _COUNT_WORDS) and not is_changed else 4


def is_partial(name: str) -> bool:
    """Layers for RNA velocity that hold a small part of each gene's counts."""
    return name.lower() in ("unspliced", "ambiguous", "nascent", "spanning")


def read_layer(layers: Sequence[Layer], kind: Kind, wanted: str | None) -> Found:
    """Read the wanted layer, or else the first that holds counts."""
    if not layers:
        raise InputError("It holds no matrix of counts.")
    by_name = {layer.name: layer for layer in layers}
    scales = {layer.name: scale_of(layer.sample) for layer in layers}
    usable = [name for name, scale in scales.items() if scale in USABLE[kind]]
    if wanted is not None:
        name = chosen("layer", wanted, by_name)
    else:
        # A sample of a very sparse matrix can be all zeros, so those come last but are tried.
        order = (*USABLE[kind], "empty")
        candidates = [one for one in by_name if by_name[one].automatic and scales[one] in order]
        if not candidates:
            raise refusal(kind, scales)
        name = min(candidates, key=lambda one: max(1, order.index(scales[one])))
    found = by_name[name].load()
    found.layer = name
    found.offer("layer", name, usable)
    if len(layers) > 1:
        others = [one for one in usable if one != name and by_name[one].automatic]
        also = f" The layer option can choose {some(others)} instead." if others else ""
        found.notes.insert(0, f"The counts were taken from {name}.{also}")
    return found
