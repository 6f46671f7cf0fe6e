import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.manifold import trustworthiness

from steadycell.embedding import layout
from steadycell.embedding.layout import lay_out, place
from steadycell.validation.mixing import real_synthetic_mlisi


def blobs(seed, n=800):
    centres = 3 * np.random.default_rng(0).normal(size=(4, 8))
    return centres[np.arange(n) % 4] + np.random.default_rng(seed).normal(size=(n, 8))


def test_forces_are_the_gradient_of_umaps_cross_entropy():
    def similarity(distance):
        return 1 / (1 + 1.577 * distance ** (2 * 0.895))

    distances = np.geomspace(0.3, 30, 50)
    ends = distances + np.array([[-1e-6], [1e-6]])
    pull = np.diff(np.log(similarity(ends)), axis=0)[0] / 2e-6
    push = np.diff(np.log1p(-similarity(ends)), axis=0)[0] / 2e-6
    entries = np.float32(distances**2).view(np.int32) >> layout._DROPPED_BITS
    np.testing.assert_allclose(layout._forces()[:, entries] * distances, [pull, push], rtol=0.04)


def test_a_rolled_up_sheet_keeps_its_neighbours():
    random = np.random.default_rng(0)
    turn, width = random.uniform(1.5, 4.5, 1000) * np.pi, random.uniform(0, 40, 1000)
    roll = np.column_stack([turn * np.cos(turn), width, turn * np.sin(turn)])
    sheet = np.column_stack([turn**2 / 2, width])
    assert trustworthiness(sheet, roll[:, :2]) < 0.9
    assert trustworthiness(sheet, lay_out(roll)) > 0.98


def test_real_cells_keep_their_neighbours_better_than_in_two_pcs(shared):
    table = pd.read_csv(shared / "oracles/cluster/pca.csv.gz")
    scores = table.filter(like="PC").to_numpy()[:, :20]
    kept = trustworthiness(scores, lay_out(scores), n_neighbors=15)
    # umap-learn reaches 0.950.
    assert kept > 0.945 > trustworthiness(scores, scores[:, :2], n_neighbors=15)


def test_like_cells_are_placed_among_real_ones_and_unlike_cells_apart():
    real = blobs(1)
    coordinates = lay_out(real)
    before = coordinates.copy()
    like, unlike = (place(blobs(2) + shift, real, coordinates) for shift in (0, 3))
    # umap-learn gives 1.80 to 1.83, and 1.02 to 1.03.
    assert real_synthetic_mlisi(coordinates, like) > 1.75
    assert real_synthetic_mlisi(coordinates, unlike) < 1.1
    np.testing.assert_array_equal(coordinates, before)


def test_cells_along_a_line_are_placed_in_order():
    line = np.linspace(0, 1, 60)[:, None]
    coordinates = np.column_stack([30 * line, 0 * line]).astype(np.float32)
    placed = place(line[::3] + 0.005, line, coordinates)
    assert spearmanr(placed[:, 0], line[::3, 0]).statistic > 0.99


@pytest.mark.parametrize(
    "scores",
    [np.zeros((30, 1)), np.repeat(blobs(1, 4), 20, axis=0), blobs(1, 10), blobs(1, 50)[:, :1]],
    ids=["all alike", "copies", "fewer than the neighbours", "one component"],
)
def test_degenerate_cells_get_finite_places(scores):
    coordinates = lay_out(scores)
    assert coordinates.shape == (len(scores), 2) and np.isfinite(coordinates).all()
    assert np.isfinite(place(scores, scores, coordinates)).all()
