import re
from typing import get_args

import igraph
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score

from steadycell.clustering.communities import REAL_STARTS, communities, modularity, ranked_starts
from steadycell.clustering.graph import fuzzy_graph, shared_neighbour_graph
from steadycell.clustering.neighbours import nearest
from steadycell.clustering.parameters import GraphMethod, Method, Setting
from steadycell.clustering.partitions import gaussian_mixture, kmeans, ward
from steadycell.clustering.pipeline import Recipe, cluster_all

GRAPH_METHODS = get_args(GraphMethod)


def graph_of(points):
    return shared_neighbour_graph(nearest(points, 20)[0])


def matrix_of(graph):
    return sparse.csr_matrix((graph.weights, graph.indices, graph.indptr))


def test_modularity_is_seurats(oracle, seurat_pcs):
    graph, labels = graph_of(seurat_pcs), oracle("cluster/louvain_labels.csv.gz")
    for run in oracle("cluster/louvain_modularity.csv")[::7].itertuples():
        found = modularity(graph, labels[run.column].to_numpy(), run.resolution)
        assert found == pytest.approx(run.modularity, abs=1e-7)


@pytest.mark.parametrize("method", GRAPH_METHODS)
@pytest.mark.parametrize("resolution", [0.4, 0.8, 1.2, 3])
def test_each_method_reaches_seurats_best_modularity(oracle, seurat_pcs, method, resolution):
    runs, graph = oracle("cluster/louvain_modularity.csv"), graph_of(seurat_pcs)
    best = runs["modularity"][np.isclose(runs["resolution"], resolution)].max()
    for seed in range(5):
        starts = ranked_starts(graph, method, resolution, np.random.default_rng(seed), REAL_STARTS)
        reached = [modularity(graph, labels, resolution) for labels in starts]
        # The first is a real sample's. A draw has one start, so the median stands for it.
        assert reached[0] >= np.median(reached) >= best - 0.002


def test_leiden_on_the_fuzzy_graph_does_as_well_as_scanpys(oracle, seurat_pcs):
    graph = fuzzy_graph(*nearest(seurat_pcs, 15))
    for name, theirs in oracle("subsample/sweep_reference_labels.csv.gz", index_col=0).items():
        resolution = float(re.search(r"\d\.\d", name)[0])
        # Single starts spread over 0.005, scanpy's among them, so the median is compared.
        ours = ranked_starts(graph, "leiden", resolution, np.random.default_rng(0), 21)[10]
        reached = [modularity(graph, labels, resolution) for labels in (ours, theirs.to_numpy())]
        assert -0.001 <= reached[0] - reached[1] <= 0.003


@pytest.mark.parametrize("method", GRAPH_METHODS)
def test_each_method_reaches_igraphs_modularity(blobs, method):
    graph = graph_of(blobs[0])
    peer = igraph.Graph.Weighted_Adjacency(matrix_of(graph), mode="undirected")
    theirs = peer.community_leiden("modularity", "weight", resolution=0.8).membership
    ours = communities(graph, method, 0.8, np.random.default_rng(0))
    reached = [peer.modularity(list(labels), "weight", 0.8) for labels in (ours, theirs)]
    assert reached[0] >= reached[1] - 0.002


def test_leidens_clusters_are_connected():
    graph = graph_of(np.random.default_rng(0).normal(size=(1500, 3)))
    labels = communities(graph, "leiden", 3, np.random.default_rng(0))
    for cluster in np.unique(labels):
        inside = labels == cluster
        assert connected_components(matrix_of(graph)[inside][:, inside])[0] == 1


@pytest.mark.parametrize(("k", "allowance"), [(5, 1.001), (10, 1.02)])
def test_ward_and_kmeans_match_r(oracle, seurat_pcs, k, allowance):
    random = np.random.default_rng(0)
    expected = oracle("cluster/other_labels.csv")[f"ward_k{k}"]
    assert adjusted_rand_score(ward(seurat_pcs, k, random), expected) == 1
    labels = kmeans(seurat_pcs, k, random)
    within = sum(seurat_pcs[labels == c].var(axis=0).sum() * (labels == c).sum() for c in range(k))
    best = oracle("cluster/kmeans.csv").query("k == @k")["tot_withinss"].min()
    assert within <= allowance * best


def test_the_mixture_fits_as_well_as_mclusts_choice(oracle, seurat_pcs):
    labels = gaussian_mixture(seurat_pcs, 5, np.random.default_rng(0))
    density = 0
    for part in (seurat_pcs[labels == cluster] for cluster in range(5)):
        normal = multivariate_normal(part.mean(axis=0), np.cov(part.T) + 1e-6 * np.eye(20))
        density += len(part) / len(labels) * normal.pdf(seurat_pcs)
    assert np.log(density).sum() >= oracle("cluster/mclust.csv")["loglik"].max()


@pytest.mark.parametrize("method", get_args(Method))
def test_each_method_finds_planted_clusters_largest_first(blobs, method):
    recipe = Recipe(method, Setting(10, 20, 0.8))
    labels = cluster_all(blobs[0], [recipe], [0], n_clusters=6)[recipe]
    assert adjusted_rand_score(labels, blobs[1]) > 0.9
    assert (np.diff(np.bincount(labels)) <= 0).all()


def test_sharing_work_changes_no_labels(blobs):
    settings = [Setting(p, k, r) for p in (4, 10) for k in (8, 20) for r in (0.5, 3)]
    recipes = [Recipe("leiden", setting) for setting in settings]
    for recipe, labels in cluster_all(blobs[0], recipes, [3]).items():
        np.testing.assert_array_equal(labels, cluster_all(blobs[0], [recipe], [3])[recipe])


def test_a_cell_left_alone_joins_its_nearest_neighbour(blobs):
    # Few enough cells that the pipeline keeps their order.
    points, recipe = blobs[0][:128], Recipe("louvain", Setting(10, 10, 7))
    neighbours = nearest(points, 10)[0]
    raw = communities(shared_neighbour_graph(neighbours), "louvain", 7, np.random.default_rng([0]))
    alone = np.bincount(raw)[raw] == 1
    labels = cluster_all(points, [recipe], [0])[recipe]
    assert alone.any()
    assert np.bincount(labels).min() > 1
    for cell in np.flatnonzero(alone):
        assert labels[cell] == labels[next(n for n in neighbours[cell] if not alone[n])]
