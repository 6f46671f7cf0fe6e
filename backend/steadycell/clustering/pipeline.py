"""From PCs to labels."""

import numpy as np

from steadycell.clustering.communities import communities
from steadycell.clustering.graph import shared_neighbour_graph
from steadycell.clustering.neighbours import nearest


def default_clusters(scores: np.ndarray) -> np.ndarray:
    """Louvain at resolution 0.8 on 20 neighbours. Labels count from 0, the largest first."""
    graph = shared_neighbour_graph(nearest(scores, 20)[0])
    labels = communities(graph, "louvain", 0.8, np.random.default_rng(0))
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
