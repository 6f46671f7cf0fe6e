import numpy as np
import pytest

import steadycell
from steadycell.analyses.validate.transfer import Transfer
from steadycell.validation.pseudo_bulk import LogScale


@pytest.mark.parametrize("n_donors", [1, 2])
def test_pseudo_bulks_drawn_directly_are_distributed_as_sums_of_drawn_cells(n_donors):
    made = steadycell.simulate(n_cells=200, n_genes=120, n_donors=n_donors)
    model = steadycell.fit(made.cells, made.bulk, sample_by="donor" if n_donors > 1 else None)
    transfer = Transfer.of(model)
    cells = None
    if n_donors > 1:
        cells = np.flatnonzero(made.cells.obs["donor"].cat.codes == transfer.donor)

    def both_ways(scale):
        return np.array(
            [
                (
                    transfer.pseudo_bulk(model, index, scale, 0),
                    model.draw(index, scale=scale, seed=0, cells=cells).gene_totals(),
                )
                for index in range(200)
            ]
        ).transpose(1, 0, 2)

    direct, summed = both_ways(0)
    np.testing.assert_allclose(direct.mean(axis=0), summed.mean(axis=0), rtol=0.05, atol=1)
    assert np.mean(direct.var(axis=0) / summed.var(axis=0)) == pytest.approx(1, abs=0.07)
    direct, summed = np.log1p(both_ways(1))
    assert np.median(direct.std(axis=0) / summed.std(axis=0)) == pytest.approx(1, abs=0.02)
    assert np.median(np.diag(np.corrcoef(direct.T, summed.T), direct.shape[1])) > 0.9


def test_profiles_are_equation_25_whatever_the_depth():
    random = np.random.default_rng(0)
    reference, pseudo_counts, means = random.uniform([1e4, 0.1, 2], [1e5, 200, 9], (41, 3)).T
    cpm = 1e6 * reference / reference.sum()
    folds = np.ones(41)
    folds[:4] = [0, 0.5, 2, 30]
    offsets = means - np.log(cpm + pseudo_counts)
    expected = np.log(cpm * folds + pseudo_counts) + offsets
    counts = np.outer([0.5, 1, 7], reference * folds)
    found = LogScale(reference, cpm, pseudo_counts, means).profiles(counts)
    np.testing.assert_allclose(found, np.tile(expected, (3, 1)), atol=1e-4)
