import pytest

import steadycell


@pytest.fixture(scope="session")
def made():
    return steadycell.simulate(n_cells=150, n_genes=80, n_types=3)


@pytest.fixture(scope="session")
def model(made):
    return steadycell.fit(made.cells, made.bulk)
