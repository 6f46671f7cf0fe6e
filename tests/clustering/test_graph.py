import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import brentq
from scipy.spatial import KDTree

from steadycell.clustering.graph import fuzzy_graph, shared_neighbour_graph
from steadycell.clustering.neighbourhoods import Neighbourhoods
from steadycell.clustering.neighbours import EXACT_CELLS, approximation_notes, nearest


def dense(graph):
    shape = (len(graph.strength),) * 2
    return sparse.csr_array((graph.weights, graph.indices, graph.indptr), shape).toarray()


def test_neighbours_and_graph_are_seurats(oracle, seurat_pcs):
    found = nearest(seurat_pcs, 20)[0]
    np.testing.assert_array_equal(found, oracle("cluster/knn.csv.gz").filter(regex=r"^n\d"))
    edges, expected = oracle("cluster/snn_edges.csv.gz"), np.zeros((1000, 1000), np.float32)
    expected[edges["i"], edges["j"]] = edges["weight"]
    np.testing.assert_array_equal(dense(shared_neighbour_graph(found)), expected + expected.T)


@given(st.integers(2, 700), st.integers(1, 23), st.integers(2, 50), st.booleans())
def test_distances_match_scipy(n_points, n_dimensions, k, with_queries):
    random = np.random.default_rng(n_points)
    points = random.normal(50, 1, (n_points, n_dimensions))
    queries = random.normal(50, 1, (130, n_dimensions)) if with_queries else points
    found, distances = nearest(points, k, queries if with_queries else None)
    expected = KDTree(points).query(queries, min(k, n_points))[0]
    np.testing.assert_allclose(distances, expected, atol=1e-5)
    apart = np.linalg.norm(points[found] - queries[:, None], axis=2)
    np.testing.assert_allclose(apart, expected, atol=1e-5)


@given(st.integers(20, 600), st.integers(5, 100), st.floats(0.3, 0.95), st.booleans())
def test_a_subsamples_neighbours_match_scipy(n_points, k, fraction, fewer_than_planned):
    random = np.random.default_rng(n_points)
    # Whole numbers make ties and identical cells.
    points = random.normal(0, 2, (n_points, 3)).round()
    drawn = random.permutation(n_points)[: round(n_points * fraction / (1 + fewer_than_planned))]
    cells, found, distances = Neighbourhoods.of(points, k, fraction).among(drawn)
    np.testing.assert_array_equal(np.sort(cells), np.sort(drawn))
    kept = points[cells]
    expected = KDTree(kept).query(kept, min(k, len(kept)))[0]
    np.testing.assert_allclose(distances, expected, atol=1e-5)
    apart = np.linalg.norm(kept[found] - kept[:, None], axis=2)
    np.testing.assert_allclose(apart, expected, atol=1e-5)
    np.testing.assert_array_equal(found[:, 0], np.arange(len(kept)))
    assert (np.diff(np.sort(found)) > 0).all()


def test_identical_cells_head_their_own_rows_and_keep_the_graphs_sparse():
    found, distances = nearest(np.ones((3000, 4)), 15)
    np.testing.assert_array_equal(found[:, 0], np.arange(3000))
    assert len(shared_neighbour_graph(found).indices) < 200 * 3000
    assert np.isfinite(fuzzy_graph(found, distances).strength).all()


def test_past_the_exact_size_most_neighbours_are_found_and_the_result_says_so():
    random = np.random.default_rng(0)
    centres = random.normal(0, 3, (4, 20))
    points = centres[random.integers(4, size=40_000)] + random.normal(size=(40_000, 20))
    found, expected = nearest(points, 20)[0][:200], KDTree(points).query(points[:200], 20)[1]
    assert (found[:, :, None] == expected[:, None]).any(axis=1).mean() > 0.95
    assert "approximate" in approximation_notes(len(points))[0]
    assert not approximation_notes(EXACT_CELLS)


@pytest.mark.parametrize("k", [5, 20, 50])
def test_shared_neighbours_match_brute_force(blobs, k):
    found = nearest(blobs[0][:300], k)[0]
    listed = np.zeros((300, 300))
    np.put_along_axis(listed, found, 1, axis=1)
    shared = listed @ listed.T
    expected = shared / (2 * k - shared)
    expected[(expected < 1 / 15) | np.eye(300, dtype=bool)] = 0
    graph = shared_neighbour_graph(found)
    np.testing.assert_allclose(dense(graph), expected, rtol=1e-6)
    np.testing.assert_allclose(graph.strength, expected.sum(axis=1), rtol=1e-6)


def test_the_fuzzy_graph_follows_umaps_definition(blobs):
    found, distances = nearest(blobs[0][:300], 15)
    one_way = np.zeros((300, 300))
    for cell, beyond in enumerate(distances[:, 1:] - distances[:, 1:2]):
        sigma = brentq(lambda s, d=beyond: np.exp(-d / s).sum() - np.log2(15), 1e-6, 100)
        one_way[cell, found[cell, 1:]] = np.exp(-beyond / sigma)
    expected = one_way + one_way.T - one_way * one_way.T
    np.testing.assert_allclose(dense(fuzzy_graph(found, distances)), expected, atol=1e-5)
