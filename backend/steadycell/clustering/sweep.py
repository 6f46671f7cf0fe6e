"""Several clusterings of the real cells, and how each draw's clusterings stand to them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from steadycell.clustering.agreement import best_matches, overlaps
from steadycell.records import record

Scored = Mapping[str, np.ndarray]


@record
class Sweep:
    """`labels` is candidates × cells, a candidate being a setting or a resolution.

    `by_depth` marks the candidates that split some cells by depth alone. `annotations` is indexed
    by cell. It may hold the user's own clusters as `group`, and the biological samples as `sample`.
    """

    labels: np.ndarray
    by_depth: np.ndarray
    annotations: pd.DataFrame

    @property
    def n_clusters(self) -> np.ndarray:
        return self.labels.max(axis=1).astype(np.int64) + 1

    @property
    def eligible(self) -> np.ndarray:
        """One cluster, or a cut by depth, is stable for free and is never recommended."""
        return (self.n_clusters > 1) & ~self.by_depth

    def jaccard(self, labels: np.ndarray) -> np.ndarray:
        """Candidates × clusters, for one draw's labels. NaN past a candidate's last cluster."""
        jaccard = np.full((len(labels), self.n_clusters.max()), np.nan)
        for row, real, found in zip(jaccard, self.labels, labels, strict=True):
            shared = overlaps(real, found)
            row[: len(shared)] = best_matches(shared)[0]
        return jaccard

    def score(self, labels: np.ndarray) -> dict[str, np.ndarray]:
        """Compare one draw's candidates × cells labels with the real clusters and the user's."""
        scored = {"jaccard": self.jaccard(labels)}
        if "group" in self.annotations:
            groups = self.annotations["group"].cat.codes.to_numpy()
            scored["groups"] = np.array([best_matches(overlaps(groups, row))[0] for row in labels])
        return scored

    def mean_jaccard(self, draws: Sequence[Scored]) -> np.ndarray:
        """Candidates × clusters."""
        shape = (len(self.labels), self.n_clusters.max())
        return known_mean(stacked(draws, "jaccard", shape))


def compact(labels: Sequence[np.ndarray]) -> np.ndarray:
    """Rows of labels in the smallest type that holds them and −1."""
    return np.array(labels, np.min_scalar_type(-max(int(row.max()) for row in labels) - 2))


def labels_of(draws: Sequence[Scored], candidate: int) -> list[np.ndarray]:
    return [draw["labels"][candidate] for draw in draws]


def stacked(draws: Sequence[Scored], name: str, shape: tuple[int, ...]) -> np.ndarray:
    """One array of each draw; `shape` gives the result its axes when no draw has come yet."""
    return np.array([draw[name] for draw in draws], float).reshape(len(draws), *shape)


def known_mean(values: np.ndarray) -> np.ndarray:
    """The mean along the first axis of what is not NaN; NaN, with no warning, where all is."""
    known = np.isfinite(values).sum(axis=0)
    return np.where(known, np.nansum(values, axis=0) / np.maximum(known, 1), np.nan)


def weakest(mean_jaccard: np.ndarray) -> np.ndarray:
    """The least of each candidate's clusters that have been drawn."""
    return np.fmin.reduce(mean_jaccard, axis=-1)


def subsample(n_cells: int, fraction: float, seed: Sequence[int]) -> np.ndarray:
    """round(fraction × n) positions, drawn without replacement."""
    return np.random.default_rng(seed).permutation(n_cells)[: round(fraction * n_cells)]


def among_all(labels: np.ndarray, drawn: np.ndarray, n_cells: int) -> np.ndarray:
    """A subsample's rows of labels, with −1 for the cells that were not drawn."""
    spread = np.full((len(labels), n_cells), -1, labels.dtype)
    spread[:, drawn] = labels
    return spread
