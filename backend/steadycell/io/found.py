"""What the reader of any format hands on, before the cleaning that all formats share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from steadycell.errors import InputError

Kind = Literal["cells", "bulk"]
Sparse: TypeAlias = sparse.csr_matrix | sparse.csc_matrix


@dataclass
class Found:
    """`counts` is observations × features, int32 or float64, and is ours to change in place.

    `features` has whatever columns the file gives about them; its index is not used.
    """

    format: str
    counts: Sparse
    observations: pd.DataFrame
    features: pd.DataFrame
    embeddings: dict[str, np.ndarray] = field(default_factory=dict)
    layer: str | None = None
    choices: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        named = (len(self.observations), len(self.features))
        if named != self.counts.shape:
            raise InputError(
                f"The matrix is {self.counts.shape[0]:,} × {self.counts.shape[1]:,}, but there "
                f"are {named[0]:,} cell or sample names and {named[1]:,} gene names."
            )

    def offer(self, option: str, used: str, values: Iterable[str]) -> None:
        """Record what a read option could be, if there is more than one value."""
        if len(listed := list(dict.fromkeys([used, *values]))) > 1:
            self.choices[option] = listed


def chosen(option: str, value: str, values: Iterable[str]) -> str:
    """The one of `values` that the user asked for, in any letter case."""
    values = list(values)
    matches = [one for one in values if one.casefold() == value.strip().casefold()]
    if not matches:
        raise InputError(f"There is no {option} '{value}'. Choose from: {some(values, 20)}.")
    return value if value in matches else matches[0]


def some(names: Iterable[object], limit: int = 5) -> str:
    """The first few names, for a note or a message."""
    texts = [str(name)[:80] for name in names]
    more = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + more
