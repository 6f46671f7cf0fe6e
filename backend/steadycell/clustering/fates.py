"""What becomes of a cluster that does not hold: what it merges with, or splits into."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

# A piece of a cluster is a new cluster that takes at least this share of its cells.
_PIECE = 0.2
_WORTH_TELLING = 0.2
_PIECES_NAMED = 3


def together(tables: Sequence[np.ndarray]) -> np.ndarray:
    """Clusters × clusters: how often a cell of one and a cell of the other share a new cluster.

    These are the means of blocks of the consensus matrix (Eq. 16), from tables of overlaps.
    """
    met = sum(shared @ shared.T - np.diag(shared.sum(axis=1)) for shared in tables)
    sizes = np.array([shared.sum(axis=1) for shared in tables], float)
    pairs = sizes.T @ sizes - np.diag(sizes.sum(axis=0))
    return np.divide(met, pairs, out=np.full_like(pairs, np.nan), where=pairs > 0)


def fates(tables: Sequence[np.ndarray], names: Sequence[str], stable: np.ndarray) -> pd.DataFrame:
    """A row for each cluster, from its overlaps in each draw. Only unstable ones get a `fate`."""
    n_clusters = len(names)
    merges = np.zeros((n_clusters, n_clusters))
    splits: list[Counter[tuple[int, ...]]] = [Counter() for _ in names]
    times_drawn = np.zeros(n_clusters)
    for shared in tables:
        sizes, home = shared.sum(axis=1), shared.argmax(axis=1)
        drawn = sizes > 0
        whole = 2 * shared.max(axis=1) > sizes
        merges += (home[:, None] == home) & whole[:, None] & whole
        pieces, owners = shared >= _PIECE * sizes[:, None], shared.argmax(axis=0)
        for cluster in np.flatnonzero(drawn & ((pieces.sum(axis=1) > 1) | ~whole)).tolist():
            largest = np.argsort(-shared[cluster], kind="stable")[: max(pieces[cluster].sum(), 2)]
            splits[cluster][tuple(np.sort(owners[largest]).tolist())] += 1
        times_drawn += drawn
    np.fill_diagonal(merges, 0)

    rows = []
    for cluster, draws in enumerate(np.maximum(times_drawn, 1)):
        partner, split = merges[cluster].argmax(), splits[cluster]
        row: dict[str, Any] = {
            "merges_with": names[partner] if merges[cluster, partner] else None,
            "merge_share": merges[cluster, partner] / draws,
            "splits_into": _pieces(split.most_common(1)[0][0], cluster, names) if split else None,
            "split_share": split.total() / draws,
        }
        told = times_drawn[cluster] and not stable[cluster]
        rows.append({"fate": _sentence(**row) if told else None, **row})
    return pd.DataFrame(rows)


def _pieces(owners: tuple[int, ...], cluster: int, names: Sequence[str]) -> str:
    """A piece is the cluster's own if it gives most of the new cluster's cells."""
    n_own = owners.count(cluster)
    joined = list(dict.fromkeys(names[owner] for owner in owners if owner != cluster))
    own = {0: [], 1: ["a part of its own"]}.get(n_own, [f"{n_own} parts of its own"])
    others = [f"a part that joins {name}" for name in joined[:_PIECES_NAMED]]
    return " and ".join(own + others)


def _sentence(merges_with: str, merge_share: float, splits_into: str, split_share: float) -> str:
    events = [
        (merge_share, f"Merges with {merges_with} in {merge_share:.0%} of draws."),
        (split_share, f"Splits in {split_share:.0%} of draws, most often into {splits_into}."),
    ]
    told = [text for share, text in sorted(events, reverse=True) if share >= _WORTH_TELLING]
    return " ".join(told) or "Trades cells with the clusters around it."
