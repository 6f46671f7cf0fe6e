import gzip
import io
import zipfile

import numpy as np
import pytest
from anndata import AnnData
from scipy import sparse
from scipy.io import mmread

from steadycell.io.write import write_sample


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_scipy_reads_a_10x_matrix_of_several_blocks(tmp_path, dtype):
    counts = np.random.default_rng(0).poisson(0.3, (3500, 7)).astype(dtype)
    counts[1000:2000], counts[-1, -1] = 0, 2_000_000_000
    cells = AnnData(sparse.csc_matrix(counts))
    write_sample(cells, tmp_path / "folder", "10x")
    write_sample(cells, tmp_path / "packed.zip", "10x")
    packed = zipfile.Path(tmp_path / "packed.zip", "matrix.mtx.gz").read_bytes()
    assert packed == (tmp_path / "folder" / "matrix.mtx.gz").read_bytes()
    np.testing.assert_array_equal(mmread(io.BytesIO(gzip.decompress(packed))).T.toarray(), counts)
