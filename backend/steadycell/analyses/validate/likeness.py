"""Do synthetic cells look like the real ones? (Figure 2A and C.)"""

import numpy as np
import pandas as pd
from anndata import AnnData

from steadycell.analyses.shape import Draws
from steadycell.analyses.validate.findings import Findings
from steadycell.analyses.validate.parameters import FEWEST_SAMPLES, Parameters
from steadycell.clustering.pipeline import default_clusters
from steadycell.context import Context
from steadycell.embedding.umap import Embedding, embed
from steadycell.model import Model
from steadycell.records import record
from steadycell.sample import Sample
from steadycell.validation.mixing import (
    mlisi_in_joint_pcs,
    mlisi_of_held_out_cells,
    real_synthetic_mlisi,
)
from steadycell.validation.statistics import correlation, ks_statistics, six_statistics, some_of

MOST_CELLS = 5000
_QUANTILES = (np.arange(200) + 0.5) / 200
_CLUSTERED_PCS = 10


@record
class Likeness:
    """`real` holds the cells at `rows` of the model. Its `clusters` only colour the UMAP."""

    rows: np.ndarray
    real: Sample
    statistics: dict[str, np.ndarray]
    embedding: Embedding
    clusters: np.ndarray
    held_out_mlisi: float

    @classmethod
    def of(cls, model: Model, cells: AnnData, context: Context) -> "Likeness":
        rows = some_of(cells.n_obs, MOST_CELLS)
        real = Sample.of(cells).select(rows).select(genes=model.gene_columns)
        embedding = embed(real, context)
        clusters = default_clusters(embedding.components.scores[:, :_CLUSTERED_PCS])
        held_out_mlisi = mlisi_of_held_out_cells(real, context)
        return cls(rows, real, six_statistics(real), embedding, clusters, held_out_mlisi)

    def measure(self, model: Model, parameters: Parameters, index: int) -> dict[str, np.ndarray]:
        """This draw's arrays; most draws have none."""
        if index not in _panels(parameters):
            return {}
        number, scale = _panels(parameters)[index]
        sample = model.draw(number, scale=scale, seed=parameters.seed, cells=self.rows)
        pairs = list(zip(self.statistics.values(), six_statistics(sample).values(), strict=True))
        placed = self.embedding.project(sample)
        return {
            "quantiles": np.array([np.quantile(own, _QUANTILES) for _, own in pairs]),
            "correlation": np.array([correlation(real, own) for real, own in pairs]),
            "ks": np.array([ks_statistics(real, own) for real, own in pairs]),
            "map": placed,
            "mlisi": np.array(real_synthetic_mlisi(self.embedding.coordinates, placed)),
            "mlisi_pcs": np.array(mlisi_in_joint_pcs(self.real, sample)),
        }

    def report(self, model: Model, parameters: Parameters, draws: Draws, found: Findings) -> None:
        real = {
            "quantiles": np.array(
                [np.quantile(own, _QUANTILES) for own in self.statistics.values()]
            ),
            "map": self.embedding.coordinates,
            "mlisi": np.array(self.held_out_mlisi),
        }
        shown = {(0, np.nan): real}
        found.add("real", None, {"mlisi": self.held_out_mlisi})
        for index, (number, scale) in _panels(parameters).items():
            if index in draws:
                draw = shown[number + 1, scale] = dict(draws[index])
                metrics = {name: draw[name] for name in ("mlisi", "mlisi_pcs")}
                for measure in ("correlation", "ks"):
                    names = [f"{name}_{measure}" for name in self.statistics]
                    metrics.update(zip(names, draw[measure], strict=True))
                found.add("steadycell", scale, metrics)

        cells = {"cell": model.cell_names[self.rows], "cluster": self.clusters}
        levels = {
            "statistic": np.repeat(list(self.statistics), len(_QUANTILES)),
            "quantile": np.tile(_QUANTILES, len(self.statistics)),
        }
        maps, statistics = [], []
        for (number, scale), draw in shown.items():
            which, (x, y) = {"sample": number, "scale": scale}, draw["map"].T
            maps.append(pd.DataFrame(which | cells).assign(x=x, y=y, mlisi=float(draw["mlisi"])))
            statistics.append(pd.DataFrame(which | levels).assign(value=draw["quantiles"].ravel()))
        found.tables["umap"] = pd.concat(maps, ignore_index=True)
        found.tables["statistics"] = pd.concat(statistics, ignore_index=True)
        if len(self.rows) < len(model.cell_names):
            found.notes.append(
                f"The UMAP and the cell and gene statistics use {len(self.rows):,} random cells."
            )


def _panels(parameters: Parameters) -> dict[int, tuple[int, float]]:
    """The sample and λ that a draw examines cell by cell, spread so that no block is long."""
    panels = [(number, scale) for number in (0, 1) for scale in (0.0, parameters.judged_scale)]
    return dict(zip(range(0, FEWEST_SAMPLES, FEWEST_SAMPLES // 4), panels, strict=True))
