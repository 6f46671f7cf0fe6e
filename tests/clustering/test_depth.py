import numpy as np
import pytest
from scipy import sparse

from steadycell.clustering.depth import split_by_depth
from steadycell.sample import Sample


@pytest.mark.parametrize(("n_cells", "n_genes"), [(200, 1500), (2000, 200)])
def test_only_a_cut_by_depth_between_like_cells_is_marked(n_cells, n_genes):
    random = np.random.default_rng(0)
    kind = np.arange(n_cells) % 2
    # The second kind is also the deeper one, with no overlap.
    depths = np.exp(random.uniform(0, 1.5, n_cells) + 1.5 * kind)
    markers = np.where((kind[:, None] == 1) & (np.arange(n_genes) < n_genes // 20), 6, 1)
    means = np.outer(depths, np.exp(random.normal(-1.5, 1.3, n_genes))) * markers
    counts = random.poisson(means * random.gamma(3, 1 / 3, means.shape)).astype(np.int32)
    sample = Sample(sparse.csc_array(counts), counts.sum(axis=1, dtype=float))
    by_depth = np.where(depths < np.exp(0.75), 2, kind)
    at_random = np.where((kind == 0) & (random.random(n_cells) < 0.5), 2, kind)
    clusterings = np.array([kind, by_depth, at_random, np.zeros_like(kind)])
    assert split_by_depth(sample, clusterings).tolist() == [False, True, False, False]
