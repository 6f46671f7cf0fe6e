import numpy as np
import pytest
from scipy import sparse

from steadycell.clustering.features import gene_variances, variable_genes
from steadycell.clustering.pca import principal_components
from steadycell.sample import Sample


def sample_of(counts):
    return Sample(sparse.csc_array(counts.astype(np.int32)), counts.sum(axis=1, dtype=float))


def dense_scores(counts, n_pcs):
    values = np.log1p(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1) * 1e4)
    sd = values.std(axis=0, ddof=1)
    scaled = np.minimum((values - values.mean(axis=0))[:, sd > 0] / sd[sd > 0], 10)
    left, sizes, _ = np.linalg.svd(scaled - scaled.mean(axis=0), full_matrices=False)
    return (left * sizes)[:, :n_pcs]


def assert_same_up_to_sign(found, expected):
    signs = np.sign((found * expected).sum(axis=0))
    np.testing.assert_allclose(found * signs, expected, atol=1e-6, rtol=0)


def test_variable_genes_are_seurats(oracle, seurat_sample):
    expected, found = oracle("cluster/vst.csv.gz"), gene_variances(seurat_sample.counts)
    np.testing.assert_allclose(found.mean, expected["mean"], rtol=1e-10)
    np.testing.assert_allclose(found.variance, expected["variance"], rtol=1e-10)
    # R's loess interpolates between other vertices.
    np.testing.assert_allclose(found.expected, expected["variance_expected"], rtol=0.01)
    np.testing.assert_allclose(found.standardised, expected["variance_standardized"], rtol=0.01)
    assert expected["rank"][variable_genes(seurat_sample.counts, 500)].count() >= 495


def test_planted_variable_genes_come_first_and_constant_ones_last():
    random = np.random.default_rng(0)
    counts = random.poisson(np.exp(random.normal(size=300)), (400, 300))
    counts[:200, :5] = counts[:200, :5] * 4 + 3
    counts[:, 5] = 0
    order = variable_genes(sample_of(counts).counts, 300)
    assert set(order[:5]) == set(range(5))
    assert order[-1] == 5


def test_pcs_are_seurats(oracle, seurat_sample, seurat_pcs):
    genes = np.flatnonzero(oracle("cluster/vst.csv.gz")["rank"].notna())
    found = principal_components(seurat_sample.select(genes=genes), 20)
    assert_same_up_to_sign(found.scores, seurat_pcs)


@pytest.mark.parametrize("shape", [(300, 80), (25, 200), (200, 12)])
def test_pcs_match_a_dense_svd(shape):
    random = np.random.default_rng(1)
    counts = random.poisson(np.exp(random.normal(-0.5, 1.5, shape[1])), shape)
    counts[0] = counts[:, 0] = 0
    found = principal_components(sample_of(counts), 10)
    assert_same_up_to_sign(found.scores, dense_scores(counts, 10))
    np.testing.assert_allclose(found.project(sample_of(counts)), found.scores, atol=1e-9)


def test_there_are_no_more_pcs_than_the_data_have():
    counts = np.random.default_rng(2).poisson(3, (20, 100))
    assert principal_components(sample_of(counts), 50).scores.shape == (20, 19)
