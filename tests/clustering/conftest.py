import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from steadycell.sample import Sample


@pytest.fixture(scope="session")
def oracle(shared):
    return lambda name, **options: pd.read_csv(shared / "oracles" / name, **options)


@pytest.fixture(scope="session")
def seurat_sample(oracle):
    counts = oracle("cluster/counts.csv.gz", index_col=0).to_numpy(np.int32).T
    return Sample(sparse.csc_array(counts), counts.sum(axis=1, dtype=float))


@pytest.fixture(scope="session")
def seurat_pcs(oracle):
    return oracle("cluster/pca.csv.gz", index_col=0).to_numpy()


@pytest.fixture(scope="session")
def blobs():
    """Points in six overlapping clouds, and their cloud."""
    random = np.random.default_rng(0)
    labels = random.integers(6, size=900)
    return random.normal(0, 1.6, (6, 10))[labels] + random.normal(size=(900, 10)), labels
