"""From PCs to labels, with the work that methods and settings share done once."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from steadycell.clustering.communities import ranked_starts
from steadycell.clustering.graph import Graph, shared_neighbour_graph
from steadycell.clustering.neighbours import nearby_order, nearest
from steadycell.clustering.parameters import SEURAT_SETTING, Setting
from steadycell.clustering.partitions import PARTITIONERS


class Recipe(NamedTuple):
    method: str
    setting: Setting


def cluster_all(
    scores: np.ndarray,
    recipes: Iterable[Recipe],
    seed: Sequence[int],
    n_clusters: int = 1,
    n_starts: int = 1,
) -> dict[Recipe, np.ndarray]:
    """Labels for each recipe, which do not depend on what other recipes are asked for.

    `n_clusters` is for the methods that need no graph, and `n_starts` for those that do.
    """
    ordered = sorted(set(recipes), key=lambda recipe: recipe.setting)
    order = nearby_order(scores[:, : SEURAT_SETTING.n_pcs])
    scores, positions = scores[order], np.argsort(order)
    most_neighbours = max(recipe.setting.n_neighbors for recipe in ordered)

    @lru_cache(maxsize=1)
    def neighbours(n_pcs: int) -> np.ndarray:
        return nearest(scores[:, :n_pcs], most_neighbours)[0]

    @lru_cache(maxsize=1)
    def graph(n_pcs: int, k: int) -> Graph:
        return shared_neighbour_graph(neighbours(n_pcs)[:, :k])

    def labels(method: str, setting: Setting) -> np.ndarray:
        n_pcs, k, resolution = setting
        random = np.random.default_rng(seed)
        if method in PARTITIONERS:
            return PARTITIONERS[method](scores[:, :n_pcs], n_clusters, random)
        found = ranked_starts(graph(n_pcs, k), method, resolution, random, n_starts)[0]
        return _adopt_lone_cells(found, neighbours(n_pcs)[:, :k])

    return {recipe: by_size(labels(*recipe)[positions]) for recipe in ordered}


def default_clusters(scores: np.ndarray) -> np.ndarray:
    """Seurat's default clustering."""
    recipe = Recipe("louvain", SEURAT_SETTING)
    return cluster_all(scores, [recipe], [0])[recipe]


def by_size(labels: np.ndarray) -> np.ndarray:
    """The same clusters, numbered from 0 with the largest first."""
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def _adopt_lone_cells(labels: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """As in Seurat, one cell is no cluster. It joins its nearest neighbour that has company.

    Cells with no such neighbour go together; with hardly more cells than neighbours, that is all.
    """
    has_company = np.bincount(labels)[labels] > 1
    lone = np.flatnonzero(~has_company)
    hosts = neighbours[lone, has_company[neighbours[lone]].argmax(axis=1)]
    labels[lone] = np.where(has_company[hosts], labels[hosts], labels.max() + 1)
    return labels
