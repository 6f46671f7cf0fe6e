import pytest

import steadycell


@pytest.fixture(scope="session")
def one_donor():
    return steadycell.simulate(n_cells=300, n_genes=200)


@pytest.fixture(scope="session")
def cohort():
    """As many donors as the paper has, who vary just as the bulk's samples do."""
    return steadycell.simulate(n_cells=21 * 150, n_genes=200, n_donors=21, bulk_samples=100)


@pytest.fixture(scope="session")
def fit_result(one_donor):
    return steadycell.validate(one_donor.cells, one_donor.bulk, workers=1)


@pytest.fixture(scope="session")
def donor_result(cohort):
    return steadycell.validate(cohort.cells, cohort.bulk, sample_by="donor", workers=1)
