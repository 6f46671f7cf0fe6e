import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from steadycell import records
from steadycell.clustering.neighbours import nearest
from steadycell.context import Context
from steadycell.embedding import placement
from steadycell.embedding.umap import embed
from steadycell.sample import Sample
from steadycell.validation.mixing import real_synthetic_mlisi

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


def test_projecting_does_not_import_umap_learn():
    code = (
        "import sys, numpy as np, steadycell.embedding.umap as module\n"
        "points = np.random.default_rng(0).normal(size=(30, 4))\n"
        "module.place(points, points, points[:, :2].astype(np.float32))\n"
        "assert 'umap' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture(scope="module")
def umap_learn():
    """A fit on distances, whose transform needs none of umap-learn's neighbour search."""
    from scipy.spatial.distance import cdist
    from umap import UMAP

    rng = np.random.default_rng(0)
    centres = 3 * rng.normal(size=(4, 8))[np.arange(800) % 4]
    real, new = centres + rng.normal(size=(2, 800, 8))
    model = UMAP(
        metric="precomputed",
        n_epochs=placement.FIT_EPOCHS,
        init=real[:, :2].copy(),
        compatibility_layout=True,
        random_state=0,
        n_jobs=1,
    )
    with pytest.warns(UserWarning):
        model.fit(cdist(real, real))

    def transform(points, seed):
        with pytest.warns(UserWarning):
            return model.set_params(transform_seed=seed).transform(cdist(points, real))

    return real, new, model.embedding_, transform


@pytest.mark.parametrize("shift", [0, 0.7, 3])
def test_placement_is_umap_learns_transform_up_to_its_own_noise(umap_learn, shift):
    real, new, coordinates, transform = umap_learn
    ours = placement.place(new + shift, real, coordinates)
    theirs, again = transform(new + shift, 1), transform(new + shift, 2)

    def gap(a, b):
        return np.median(np.linalg.norm(a - b, axis=1))

    assert gap(ours, theirs) < 1.2 * gap(again, theirs)
    assert real_synthetic_mlisi(coordinates, ours) == pytest.approx(
        real_synthetic_mlisi(coordinates, theirs), abs=0.04
    )
