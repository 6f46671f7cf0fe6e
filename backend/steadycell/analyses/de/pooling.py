"""Recognising, from annotations alone, that an upload pools several biological samples."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from steadycell.analyses.outline import MAX_LEVELS

_DONOR = r"donor|patient|subject|individual|indiv|ind|participant|mouse|animal"
_SAMPLE = r"(bio)?sample|specimen"
_RUN = r"orig_?ident|replicate|rep|batch|library|hash_?id|hto"
_CONDITION = (
    r"condition|treatment|stim|stimulation|genotype|strain|disease|diagnosis|infection"
    r"|time_?point|day|age|sex"
)
_SUFFIX = r"s?(_?(id|ids|name|label|no|number|uuid|status|state|group))?"
# A few misplaced cells, such as doublets, do not make two donors' clusters one sample.
NO_OVERLAP = 0.05
# Below this, differences between the samples weigh on a comparison.
UNEVEN_OVERLAP = 2 / 3


@dataclass(frozen=True)
class SampleProposal:
    """`column` is the `sample_by` to fill in. With `candidates` but no `column`, ask the user."""

    column: str | None
    candidates: list[str]


def propose_sample_by(n_levels: dict[str, int]) -> SampleProposal:
    """Propose `sample_by`, given each annotation's number of levels.

    Only a single donor column is certain. A batch may hold several donors or part of one.
    """
    usable = [name for name, count in n_levels.items() if 2 <= count <= MAX_LEVELS]
    donors = [name for name in usable if names_donors(name)]
    others = [name for name in usable if _is_named(name, f"{_SAMPLE}|{_RUN}")]
    return SampleProposal(donors[0] if len(donors) == 1 else None, donors + others)


def sample_columns(annotations: pd.DataFrame) -> list[str]:
    """The annotations that seem to tell several donors or sequencing samples apart."""
    named = [name for name in annotations if _is_named(name, f"{_DONOR}|{_SAMPLE}|{_RUN}")]
    return propose_sample_by({name: annotations[name].nunique() for name in named}).candidates


def names_donors(column: str) -> bool:
    return _is_named(column, _DONOR)


def names_runs(column: str) -> bool:
    """Whether a label can recur without being the same donor, as "replicate 1" does."""
    return _is_named(column, _RUN)


def names_conditions(column: str) -> bool:
    return _is_named(column, _CONDITION)


def sample_overlap(samples: pd.Series, side_a: np.ndarray, side_b: np.ndarray) -> float:
    """1 if two sets of cells (masks) have the same mix of samples, and 0 if they share none."""
    codes = samples.astype("category").cat.codes.to_numpy(int) + 1
    sizes = [np.bincount(codes[side], minlength=codes.max() + 1)[1:] for side in (side_a, side_b)]
    if not all(size.any() for size in sizes):
        return 1.0
    return float(np.minimum(*(size / size.sum() for size in sizes)).sum())


def _is_named(column: str, stems: str) -> bool:
    words = re.sub(r"[\W_]+", "_", str(column).lower())
    return re.fullmatch(rf"(\w+_)?({stems}){_SUFFIX}", words) is not None
