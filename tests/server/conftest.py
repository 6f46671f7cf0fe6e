from types import SimpleNamespace

import pytest

from steadycell.simulation import simulate
from tests.server.bench import Bench


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    data = simulate(n_cells=240, n_genes=150, n_types=3, bulk_samples=12, treated=True)
    data.cells.write_h5ad(folder / "cells.h5ad")
    data.bulk.to_csv(folder / "bulk.csv")
    return SimpleNamespace(cells=folder / "cells.h5ad", bulk=folder / "bulk.csv", data=data)


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path / "data") as running:
        yield running


@pytest.fixture
def lab(bench, files):
    """A user of `bench` whose cells and bulk have been read."""
    return bench.lab("ada", files)
