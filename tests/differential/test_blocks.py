from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from steadycell.differential import blocks
from steadycell.sample import Sample


@given(st.integers(0, 10**6), st.integers(1, 300), st.sampled_from([0.0, 0.02, 1.0]))
def test_blocks_of_any_size_add_up_to_the_counts(seed, size, mean):
    rng = np.random.default_rng(seed)
    counts, totals = rng.poisson(mean, (20, 30)).astype(np.int32), rng.uniform(1, 9, 20)
    cells, genes = np.flatnonzero(rng.random(20) < 0.7), np.flatnonzero(rng.random(30) < 0.7)

    def part(rows):
        return Sample(sparse.csc_array(counts[rows]), totals[rows])

    with patch.multiple(blocks, _BLOCK_COUNTS=size, _BLOCK_COUNTS_PER_CELL=0):
        stacked = list(blocks.gene_blocks(part(slice(0, 8)), part(slice(8, 20))))
        selected = list(blocks.selected_blocks(part(slice(None)), cells, genes))
    for found, rows, columns in ((stacked, range(20), range(30)), (selected, cells, genes)):
        joined = np.hstack([block.counts.toarray() for block in found])
        np.testing.assert_array_equal(joined, counts[np.ix_(rows, columns)])
        np.testing.assert_array_equal(found[-1].totals, totals[rows])
        assert {block.counts.indices.dtype for block in found} == {np.dtype(np.int32)}
