"""Any of the six tests on all genes of one sample, real or synthetic."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from steadycell.differential.blocks import gene_blocks
from steadycell.differential.closed_form import bimod, poisson, welch
from steadycell.differential.logistic import logistic
from steadycell.differential.negative_binomial import negative_binomial
from steadycell.differential.p_values import log_benjamini_hochberg
from steadycell.differential.sides import Block, Sides
from steadycell.differential.wilcoxon import wilcoxon
from steadycell.records import record
from steadycell.sample import Sample

TESTS: dict[str, Callable[[Block], np.ndarray]] = {
    "wilcox": wilcoxon,
    "t": welch,
    "bimod": bimod,
    "lr": logistic,
    "poisson": poisson,
    "negbinom": negative_binomial,
}


@record
class Evidence:
    """Natural logs of p-values as comparison × test × gene, and what does not depend on the test.

    `log2_fold_change` is comparison × gene. `detected`, the share of cells with a count, is
    side × comparison × gene.
    """

    log_p: np.ndarray
    log_p_adjusted: np.ndarray
    log2_fold_change: np.ndarray
    detected: np.ndarray


def compare(sample: Sample | Iterable[Sample], sides: Sides, tests: Sequence[str]) -> Evidence:
    """Test all genes of a sample or its blocks, and adjust over them. Untestable ones get p = 1."""
    log_p, fold_changes, n_detected = [], [], []
    for genes in gene_blocks(sample) if isinstance(sample, Sample) else sample:
        block = Block.of(genes, sides)
        log_p.append(np.stack([TESTS[test](block) for test in tests], axis=1))
        fold_changes.append(block.log2_fold_change())
        n_detected.append(block.n_detected)
    joined = np.concatenate(log_p, axis=-1)
    return Evidence(
        log_p=joined,
        log_p_adjusted=log_benjamini_hochberg(joined),
        log2_fold_change=np.concatenate(fold_changes, axis=-1),
        detected=np.concatenate(n_detected, axis=-1) / sides.total(),
    )
