"""Do synthetic pseudo-bulks at λ = 1 vary as the bulk does? (Figure 2B and D.)"""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from steadycell.analyses.shape import Draws
from steadycell.analyses.validate.findings import Findings
from steadycell.model import Model
from steadycell.model.bulk import CORRELATED_COHORT
from steadycell.records import record
from steadycell.validation.pseudo_bulk import LogScale, Totals
from steadycell.validation.statistics import correlation, correlations, ks_tests, upper_triangle

CORRELATED_GENES = 100
_SHOWN_GENES = 6
# Apart from the model's own random streams.
_STREAM = 10


@record
class Transfer:
    """`genes` are the positions in the model of those whose variation is their own.

    Pooled donors' shifts would average out, so only the largest, at position `donor`, is summed.
    `log_scale` counts a gene at the level that its shift is applied to, the larger of its CPM in
    the cells and in the bulk.
    """

    genes: np.ndarray
    donor: int
    totals: Totals
    log_scale: LogScale

    @classmethod
    def of(cls, model: Model) -> "Transfer":
        (condition,) = model.conditions
        donor = int(condition.cells.expected.sum(axis=1).argmax())
        bulk, totals = condition.bulk, Totals.of(condition.cells, donor)
        genes = np.flatnonzero(~bulk.borrowed)
        log_scale = LogScale(
            reference=np.maximum(totals.mean[genes], 1),
            levels=bulk.levels[genes],
            pseudo_counts=bulk.pseudo_counts[genes],
            bulk_means=bulk.logs[:, genes].mean(axis=0),
        )
        return cls(genes, donor, totals, log_scale)

    def pseudo_bulk(self, model: Model, index: int, scale: float, seed: int) -> np.ndarray:
        """The counts of all modelled genes, summed over the cells of a synthetic sample."""
        shifts = model.conditions[0].log_shifts(index, scale, seed)[self.donor]
        expected = self.totals.mean * np.exp(shifts)
        return self.totals.draw(expected, np.random.default_rng([seed, index, _STREAM]))

    def measure(self, model: Model, index: int, seed: int) -> dict[str, np.ndarray]:
        return {"pseudo_bulk": self.pseudo_bulk(model, index, 1.0, seed)[self.genes]}

    def report(self, model: Model, draws: Draws, found: Findings) -> None:
        bulk = model.conditions[0].bulk.logs[:, self.genes].astype(np.float64)
        counts = np.array([draw["pseudo_bulk"] for draw in draws.values()])
        synthetic = self.log_scale.profiles(counts)
        ks_statistic, ks_p_value = ks_tests(bulk, synthetic)
        genes = pd.DataFrame(
            {
                "gene": model.gene_names[self.genes],
                "bulk_mean": bulk.mean(axis=0),
                "synthetic_mean": synthetic.mean(axis=0),
                "bulk_sd": bulk.std(axis=0, ddof=1),
                "synthetic_sd": synthetic.std(axis=0, ddof=1),
                "ks_statistic": ks_statistic,
                "ks_p_value": ks_p_value,
                "counts_in_cells": self.log_scale.reference.round(),
            }
        )
        # The better-counted half, since in the rest counting noise can hide the shifts.
        counted = genes[genes["counts_in_cells"] >= genes["counts_in_cells"].median()]
        ratios = counted["synthetic_sd"] / counted["bulk_sd"].clip(lower=1e-9)
        metrics = {"bulk_sd_ratio": ratios.median(), "ks_pass_share": np.mean(ks_p_value >= 0.05)}
        found.add("steadycell", 1.0, metrics)

        by_spread = np.argsort(-genes["bulk_sd"].to_numpy(), kind="stable")
        shown = by_spread[((np.arange(_SHOWN_GENES) + 0.5) / _SHOWN_GENES * len(genes)).astype(int)]
        names = genes["gene"].to_numpy()
        found.tables["genes"] = genes
        found.tables["distributions"] = pd.concat(
            [
                pd.DataFrame({"gene": names[gene], "source": source, "value": values[:, gene]})
                for gene in dict.fromkeys(shown)
                for source, values in (("bulk", bulk), ("synthetic", synthetic))
            ],
            ignore_index=True,
        )
        self._report_correlations(model, bulk, synthetic, by_spread[:CORRELATED_GENES], found)

    def _report_correlations(
        self,
        model: Model,
        bulk: np.ndarray,
        synthetic: np.ndarray,
        top: np.ndarray,
        found: Findings,
    ) -> None:
        distances = (1 - upper_triangle(correlations(bulk[:, top]))).clip(0)
        top = top[leaves_list(linkage(distances, "average"))]
        real, drawn = correlations(bulk[:, top]), correlations(synthetic[:, top])
        names = model.gene_names[self.genes[top]]
        found.tables["correlations"] = pd.DataFrame(
            {
                "gene": np.repeat(names, len(top)),
                "other_gene": np.tile(names, len(top)),
                "bulk": real.ravel(),
                "synthetic": drawn.ravel(),
            }
        )
        # Shrinkage keeps what stands above the bulk's noise, and few samples blur even that.
        factors = model.conditions[0].bulk.factors[:, self.genes[top]]
        signal = upper_triangle(factors.T @ factors).var()
        agreement = correlation(upper_triangle(real), upper_triangle(drawn))
        metrics = {
            "correlation_of_correlations": agreement,
            "correlation_attainable": np.sqrt(signal / (signal + 1 / (len(synthetic) - 1))),
        }
        found.add("steadycell", 1.0, metrics)
        if not len(factors):
            found.notes.append(
                f"With fewer than {CORRELATED_COHORT} bulk samples, genes shift independently, so "
                "the bulk's correlations between genes are not reproduced and are not judged."
            )
