"""Recognising, from annotations alone, that an upload pools several biological samples."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from steadycell.analyses.outline import MAX_LEVELS

_DONOR = r"donor|patient|subject|individual|indiv|ind|participant|mouse|animal"
_RUN = r"orig_?ident|(bio)?sample|specimen|replicate|batch|library|hash_?id|hto"
_CONDITION = r"condition|treatment|stim|stimulation|genotype|disease|diagnosis|time_?point|sex"
_SUFFIX = r"s?(_?(id|ids|name|label|no|number|uuid|status))?"
# A few misplaced cells, such as doublets, do not make two donors' clusters one sample.
_LEAST_SHARED = 0.05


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
    donors = [name for name in usable if _is_named(name, _DONOR)]
    runs = [name for name in usable if _is_named(name, _RUN)]
    return SampleProposal(donors[0] if len(donors) == 1 else None, donors + runs)


def sample_columns(annotations: pd.DataFrame) -> list[str]:
    """The annotations that seem to tell several donors or sequencing samples apart."""
    named = [name for name in annotations if _is_named(name, f"{_DONOR}|{_RUN}")]
    return propose_sample_by({name: annotations[name].nunique() for name in named}).candidates


def names_conditions(column: str) -> bool:
    return _is_named(column, _CONDITION)


def share_no_sample(samples: pd.Series, side_a: np.ndarray, side_b: np.ndarray) -> bool:
    """Whether two sets of cells (masks) come from different samples, all but a few cells."""
    share_a, share_b = (samples[side].value_counts(normalize=True) for side in (side_a, side_b))
    if not (share_a.sum() > 0 and share_b.sum() > 0):
        return False
    return bool(share_a.combine(share_b, min, fill_value=0).sum() < _LEAST_SHARED)


def _is_named(column: str, stems: str) -> bool:
    words = re.sub(r"[\W_]+", "_", str(column).lower())
    return re.fullmatch(rf"(\w+_)?({stems}){_SUFFIX}", words) is not None
