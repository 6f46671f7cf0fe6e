import numpy as np
import pytest
from scipy import sparse, stats

from steadycell.differential.blocks import gene_blocks
from steadycell.differential.pseudo_bulk import moderated_t, pseudo_bulk_tests
from steadycell.differential.sides import Sides
from steadycell.sample import Sample


def replicates(rng, n, donor_sd=0.0, n_genes=3000):
    """Two sides of n samples, where the first 5% of the genes are four times as high in one."""
    base = np.exp(rng.uniform(3, 8, n_genes) + rng.normal(0, donor_sd, (n, n_genes)))
    sd = 0.2 * np.sqrt(8 / rng.chisquare(8, n_genes))
    changed = np.arange(n_genes) < n_genes // 20
    means = base * np.exp(rng.normal(0, sd, (2, n, n_genes))) * rng.uniform(0.5, 2, (2, n, 1))
    means[0] *= np.where(changed, 4, 1)
    return *rng.poisson(means), changed


@pytest.mark.parametrize(("paired", "donor_sd"), [(False, 0), (True, 0.7)])
def test_three_replicates_find_planted_genes_at_the_stated_false_rate(paired, donor_sd):
    false_rates = []
    for seed in range(30):
        a, b, changed = replicates(np.random.default_rng(seed), 3, donor_sd)
        test = moderated_t(a, b, paired)
        found = test.p_adjusted < 0.05
        assert found[changed].mean() > 0.8
        assert np.nanmedian(test.log2_fold_change[changed]) == pytest.approx(2, abs=0.15)
        false_rates.append((~changed[found]).mean())
    assert np.mean(false_rates) < 0.05 + 2 * stats.sem(false_rates)


def test_many_replicates_agree_with_the_plain_t_test():
    a, b, _ = replicates(np.random.default_rng(1), 80, n_genes=400)
    logs = np.log2(np.vstack([a, b]) + 0.5)
    logs -= np.median(logs - logs.mean(axis=0), axis=1, keepdims=True)
    plain = stats.false_discovery_control(stats.ttest_ind(logs[:80], logs[80:]).pvalue)
    assert stats.spearmanr(moderated_t(a, b, False).p_adjusted, plain).statistic > 0.99


@pytest.mark.parametrize(
    ("pools", "expected"),
    [
        ([(side, donor, 12) for side in (0, 1) for donor in range(4)], ((4, 4), True)),
        ([(donor // 3, donor, 12) for donor in range(6)], ((3, 3), False)),
        ([(donor // 3, donor, 12 if donor else 9) for donor in range(6)], None),
    ],
    ids=["paired", "unpaired", "a sample too small to count"],
)
def test_cells_are_summed_by_sample_and_side(pools, expected):
    *labels, sizes = np.array(pools).T
    codes, donors = (np.repeat(label, sizes) for label in labels)
    counts = np.random.default_rng(2).poisson(5, (len(codes), 50)).astype(np.int32)
    sample = Sample(sparse.csc_array(counts), counts.sum(axis=1) + 0.0)
    (test,) = pseudo_bulk_tests(gene_blocks(sample), Sides(codes.astype(np.uint8), 1), donors)
    assert (test and (test.n_samples, test.paired)) == expected
    if test:
        sums = np.add.reduceat(counts, np.cumsum(sizes) - sizes)
        by_hand = moderated_t(*np.split(sums, 2), test.paired)
        np.testing.assert_allclose(test.p_adjusted, by_hand.p_adjusted)
