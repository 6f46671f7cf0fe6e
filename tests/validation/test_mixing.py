import numpy as np
import pytest
from scipy import optimize, sparse, special, stats
from scipy.spatial.distance import cdist

from steadycell.context import Context
from steadycell.sample import Sample
from steadycell.validation import mixing


def lisi_by_definition(points, labels):
    values = []
    for distances in cdist(points, points):
        near = np.argsort(distances)[1:90]

        def weights(beta, near=near, distances=distances):
            return special.softmax(-beta * distances[near])

        beta = optimize.brentq(lambda beta: stats.entropy(weights(beta)) - np.log(30), 1e-6, 1e5)
        values.append(1 / (np.bincount(labels[near], weights(beta)) ** 2).sum())
    return values


@pytest.mark.parametrize(("dimensions", "n_labels", "unit"), [(2, 2, 1), (10, 7, 50), (20, 3, 0.1)])
def test_lisi_is_equation_12(dimensions, n_labels, unit):
    random = np.random.default_rng(dimensions)
    labels = random.integers(n_labels, size=130)
    points = unit * (random.normal(size=(130, dimensions)) + 0.4 * labels[:, None])
    np.testing.assert_allclose(
        mixing.lisi(points, labels), lisi_by_definition(points, labels), 1e-3
    )


def test_mlisi_runs_from_one_apart_to_two_alike():
    real, other = np.random.default_rng(0).normal(size=(2, 500, 2))
    assert mixing.real_synthetic_mlisi(real, other + 20) == pytest.approx(1)
    assert 1.9 < mixing.real_synthetic_mlisi(real, other) <= 2


def poisson_cells(means, seed):
    counts = np.random.default_rng(seed).poisson(means).astype(np.int32)
    return Sample(sparse.csc_array(counts), counts.sum(axis=1) + 0.0)


def test_joint_pcs_pass_a_true_replicate_and_expose_a_shifted_one():
    means = np.tile(np.random.default_rng(0).lognormal(size=150), (300, 1))
    shifted = means * np.random.default_rng(1).lognormal(0, 0.5, 150)
    real = poisson_cells(means, 2)
    assert mixing.mlisi_in_joint_pcs(real, poisson_cells(means, 3)) > 1.85
    assert mixing.mlisi_in_joint_pcs(real, poisson_cells(shifted, 3)) < 1.1


def test_held_out_real_cells_score_low_only_in_a_map_of_noise():
    random = np.random.default_rng(0)
    one_type = np.tile(random.lognormal(size=400), (600, 1))
    gradients = one_type * np.exp(
        0.25 * random.normal(size=(600, 2)) @ random.normal(size=(2, 400))
    )
    assert mixing.mlisi_of_held_out_cells(poisson_cells(one_type, 1), Context()) < 1.5
    assert mixing.mlisi_of_held_out_cells(poisson_cells(10 * gradients, 1), Context()) > 1.8
