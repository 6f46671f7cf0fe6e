"""Do synthetic cells look like the real ones? (Figure 2A and C.)"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from anndata import AnnData

from steadycell.analyses.shape import Draws
from steadycell.analyses.validate.findings import Findings
from steadycell.analyses.validate.parameters import FEWEST_SAMPLES, Parameters
from steadycell.context import Context
from steadycell.embedding.umap import embed
from steadycell.model import Model
from steadycell.records import record
from steadycell.sample import Sample
from steadycell.validation.mixing import real_synthetic_mlisi
from steadycell.validation.statistics import (
    correlation,
    ks_statistics,
    mlisi_in_joint_pcs,
    six_statistics,
    some_of,
)

MOST_CELLS = 5000
# The UMAP takes seconds, so it comes with the last draw that every job has.
MAP_DRAW = FEWEST_SAMPLES - 1
_QUANTILES = (np.arange(200) + 0.5) / 200


@record
class Likeness:
    """`real` holds the cells at `rows` of the model, and `statistics` describes them."""

    rows: np.ndarray
    real: Sample
    statistics: dict[str, np.ndarray]

    @classmethod
    def of(cls, model: Model, cells: AnnData) -> "Likeness":
        rows = some_of(cells.n_obs, MOST_CELLS)
        real = model.real(cells[rows].copy() if len(rows) < cells.n_obs else cells)
        return cls(rows, real, six_statistics(real))

    def measure(self, model: Model, parameters: Parameters, index: int) -> dict[str, np.ndarray]:
        """This draw's arrays; most draws have none."""
        if index == MAP_DRAW:
            return self._map(model, parameters)
        panels = _panels(parameters)
        if index >= len(panels):
            return {}
        number, scale = panels[index]
        sample = model.draw(number, scale=scale, seed=parameters.seed, cells=self.rows)
        pairs = list(zip(self.statistics.values(), six_statistics(sample).values(), strict=True))
        return {
            "quantiles": np.array([np.quantile(own, _QUANTILES) for _, own in pairs]),
            "correlations": np.array([correlation(real, own) for real, own in pairs]),
            "distances": np.array([ks_statistics(real, own) for real, own in pairs]),
            "mlisi_pcs": np.array(mlisi_in_joint_pcs(self.real, sample)),
        }

    def _map(self, model: Model, parameters: Parameters) -> dict[str, np.ndarray]:
        embedding = embed(self.real, Context())
        projected = [
            embedding.project(model.draw(number, scale=scale, seed=parameters.seed, cells=self.rows))
            for number, scale in _panels(parameters)
        ]
        return {
            "map": np.array([embedding.coordinates, *projected]),
            "mlisi": np.array([real_synthetic_mlisi(embedding.coordinates, xy) for xy in projected]),
        }

    def report(self, model: Model, parameters: Parameters, draws: Draws, found: Findings) -> None:
        real = [np.quantile(values, _QUANTILES) for values in self.statistics.values()]
        shown = [self._quantile_table(np.array(real), 0, np.nan)]
        for index, (number, scale) in enumerate(_panels(parameters)):
            if index in draws:
                draw = draws[index]
                shown.append(self._quantile_table(draw["quantiles"], number + 1, scale))
                found.add("steadycell", scale, {"mlisi_pcs": draw["mlisi_pcs"]})
                for suffix, values in ("correlation", "correlations"), ("ks", "distances"):
                    names = [f"{name}_{suffix}" for name in self.statistics]
                    found.add("steadycell", scale, dict(zip(names, draw[values], strict=True)))
        found.tables["statistics"] = pd.concat(shown, ignore_index=True)
        if MAP_DRAW in draws:
            self._report_map(model, parameters, draws[MAP_DRAW], found)
        if len(self.rows) < len(model.cell_names):
            found.notes.append(
                f"The UMAP and the cell and gene statistics use {len(self.rows):,} random cells."
            )

    def _quantile_table(self, quantiles: np.ndarray, number: int, scale: float) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "sample": number,
                "scale": scale,
                "statistic": np.repeat(list(self.statistics), len(_QUANTILES)),
                "quantile": np.tile(_QUANTILES, len(quantiles)),
                "value": quantiles.ravel(),
            }
        )

    def _report_map(
        self, model: Model, parameters: Parameters, draw: Mapping[str, np.ndarray], found: Findings
    ) -> None:
        cells = model.cell_names[self.rows]
        panels = [(0, np.nan, np.nan)]
        for (number, scale), mlisi in zip(_panels(parameters), draw["mlisi"], strict=True):
            found.add("steadycell", scale, {"mlisi": mlisi})
            panels.append((number + 1, scale, mlisi))
        found.tables["umap"] = pd.concat(
            [
                pd.DataFrame(
                    {"sample": number, "scale": scale, "mlisi": mlisi, "cell": cells, "x": x, "y": y}
                )
                for (number, scale, mlisi), (x, y) in zip(panels, draw["map"].mT, strict=True)
            ],
            ignore_index=True,
        )


def _panels(parameters: Parameters) -> list[tuple[int, float]]:
    """The index and λ of the samples drawn cell by cell: two at 0, and two at the job's, or 1."""
    return [(number, scale) for number in (0, 1) for scale in (0.0, parameters.scale or 1.0)]
