"""The methods that are told how many clusters to find.

scikit-learn is imported on first use: it takes a second, and the model's fit does not need it.
"""

import warnings
from typing import Any

import numpy as np
from scipy.cluster import hierarchy

from steadycell.threads import one_thread

_KMEANS_STARTS = 10


def kmeans(scores: np.ndarray, n_clusters: int, random: np.random.Generator) -> np.ndarray:
    return _best_kmeans(scores, n_clusters, random).labels_


def ward(scores: np.ndarray, n_clusters: int, random: np.random.Generator) -> np.ndarray:
    """R's `ward.D2`."""
    return hierarchy.fcluster(hierarchy.ward(scores), n_clusters, "maxclust") - 1


def gaussian_mixture(
    scores: np.ndarray, n_clusters: int, random: np.random.Generator
) -> np.ndarray:
    """Each component has a full covariance of its own: mclust's VVV.

    It starts from the best of the k-means runs; from a single one it often misses clear clusters.
    """
    from sklearn.mixture import GaussianMixture

    centres = _best_kmeans(scores, n_clusters, random).cluster_centers_
    mixture = GaussianMixture(n_clusters, means_init=centres, init_params="random_from_data")
    return _fitted(mixture, scores, random).predict(scores)


PARTITIONERS = {"kmeans": kmeans, "ward": ward, "gmm": gaussian_mixture}


def _best_kmeans(scores: np.ndarray, n_clusters: int, random: np.random.Generator) -> Any:
    from sklearn.cluster import KMeans

    return _fitted(KMeans(n_clusters, n_init=_KMEANS_STARTS), scores, random)


def _fitted(estimator: Any, scores: np.ndarray, random: np.random.Generator) -> Any:
    from sklearn.exceptions import ConvergenceWarning

    estimator.set_params(random_state=random.integers(2**32))
    # The caller's limit on threads misses an OpenMP library that has only just been loaded.
    with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return estimator.fit(scores)
