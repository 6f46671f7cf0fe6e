import numpy as np
import pytest
from scipy import sparse

from steadycell import records
from steadycell.clustering.neighbours import nearest
from steadycell.context import Context
from steadycell.embedding.umap import embed
from steadycell.sample import Sample

TYPES = np.repeat(np.arange(3), 100)


def three_types(seed):
    means = np.exp(np.random.default_rng(0).normal(size=(3, 80)))
    counts = np.random.default_rng(seed).poisson(means[TYPES]).astype(np.int32)
    return Sample(sparse.csc_array(counts), counts.sum(axis=1) + 0.0)


@pytest.fixture(scope="module")
def embedding():
    return embed(three_types(1), Context())


def test_types_lie_apart_and_new_cells_land_on_their_own(embedding):
    closest = nearest(embedding.coordinates, 2)[0][:, 1]
    assert (TYPES[closest] == TYPES).all()
    projected = embedding.project(three_types(2))
    assert (TYPES[nearest(embedding.coordinates, 1, projected)[0][:, 0]] == TYPES).all()


def test_a_second_fit_is_the_same_and_is_stored(embedding, tmp_path):
    embed(three_types(1), Context(tmp_path))
    (path,) = tmp_path.glob("umap-*.npz")
    stored = records.load(path)
    np.testing.assert_array_equal(stored.coordinates, embedding.coordinates)
    other = three_types(2)
    np.testing.assert_array_equal(stored.project(other), embedding.project(other))


def test_the_fewest_cells_that_an_analysis_takes():
    few = three_types(1).select(cells=np.arange(0, 300, 15))
    embedding = embed(few, Context())
    assert np.isfinite(embedding.project(few)).all() and embedding.coordinates.shape == (20, 2)
