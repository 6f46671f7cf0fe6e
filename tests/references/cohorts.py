"""Simulated bulks whose groups are known."""

import numpy as np

SPREADS = {
    "normal": lambda random, shape: random.normal(size=shape),
    "even": lambda random, shape: random.uniform(-np.sqrt(3), np.sqrt(3), shape),
    "skewed": lambda random, shape: random.exponential(size=shape) - 1,
    "heavy-tailed": lambda random, shape: random.standard_t(4, shape) / np.sqrt(2),
}


def cohort(n, random, *, spread="normal", sd=0.3, n_genes=1000):
    """Samples × genes of one population. As in real cohorts, one programme is half the variance."""
    shares = np.sqrt([0.5, 0.12, 0.06, 0.03])
    shared = (SPREADS[spread](random, (n, 4)) * shares) @ random.normal(size=(4, n_genes))
    own = random.normal(0, np.sqrt(1 - (shares**2).sum()), (n, n_genes))
    means = np.exp(random.normal(7, 1.2, n_genes) + sd * (shared + own))
    return random.poisson(means * random.uniform(0.5, 2, (n, 1))).astype(float)


def with_groups(counts, sizes, difference, random):
    """Change a fifth of the genes in each group, so that groups lie `difference` apart."""
    truth = np.repeat(np.arange(len(sizes)), sizes)
    shape = (len(sizes), counts.shape[1])
    effects = random.normal(0, difference / np.sqrt(2 * 0.2), shape) * (random.random(shape) < 0.2)
    return counts * np.exp(effects[truth]), truth
