"""The paper's three other ways to make samples from one: none of them sees a bulk."""

import numpy as np

from steadycell.context import Context
from steadycell.records import record
from steadycell.validation.pseudo_bulk import Totals
from steadycell.validation.zinb import ZinbWave, fit_zinb_wave

NAMES = ("zinb_wave", "gaussian_noise", "subsampling")
_SUBSAMPLED = 0.8


@record
class Comparators:
    """`counts` is the reference donor's, as dense cells × genes."""

    counts: np.ndarray
    noise_sd: np.ndarray
    zinb: ZinbWave
    zinb_totals: Totals

    @classmethod
    def fit(cls, counts: np.ndarray, context: Context) -> "Comparators":
        counts = np.ascontiguousarray(counts, np.float32)
        sd = np.log1p(counts, dtype=np.float64).std(axis=0, ddof=1)
        zinb = context.cached("zinb", (counts,), lambda: fit_zinb_wave(counts, context))
        return cls(counts, np.minimum(sd, np.quantile(sd, 0.95)), zinb, zinb.totals())

    def pseudo_bulk(self, name: str, random: np.random.Generator) -> np.ndarray:
        if name == "zinb_wave":
            return self.zinb_totals.draw(self.zinb_totals.mean, random)
        totals = self.cells(name, len(self.counts), random).sum(axis=0, dtype=np.float64)
        return totals / _SUBSAMPLED if name == "subsampling" else totals

    def cells(self, name: str, most: int, random: np.random.Generator) -> np.ndarray:
        """The counts of up to `most` random cells of a new sample."""
        rows = random.permutation(len(self.counts))[:most]
        if name == "zinb_wave":
            return self.zinb.draw(rows, random)
        if name == "subsampling":
            return self.counts[rows[: round(_SUBSAMPLED * len(self.counts))]]
        # Eq. 22: one offset for each gene, added to log(1 + count) in every cell.
        folds = np.exp(random.normal(0, self.noise_sd), dtype=np.float32)
        return np.rint((1 + self.counts[rows]) * folds - 1).clip(0)
