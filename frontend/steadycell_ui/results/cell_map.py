"""What the UMAP shows for one choice of colour and synthetic sample."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import pandas as pd
from plotly.graph_objects import Figure

from steadycell.client import ApiError, PendingError
from steadycell.plots.umap import umap_figure, umap_pair
from steadycell.result import Result
from steadycell_ui.results import colouring


class MapView(NamedTuple):
    colour: str | None
    gene: str | None
    cluster: str | None
    sample: int
    scale: float


@dataclass
class CellMap:
    """The real cells never wait for the synthetic ones, which may be `pending` or refused."""

    view: MapView
    paired: bool
    real: pd.DataFrame
    values: pd.Series | None
    synthetic: pd.DataFrame | None = None
    synthetic_values: pd.Series | None = None
    pending: bool = False
    refusal: str | None = None

    @classmethod
    def fetch(
        cls, job: Mapping[str, Any], result: Result, view: MapView, *, new_gene: bool
    ) -> Self:
        """A new gene's synthetic values stay pending, as drawing them slows the recolouring."""
        real = result.view("embedding")
        cells = cls(view, "scale" in result.parameters, real, _values(job, result, view, real))
        if cells.paired:
            cells._fetch_synthetic(result, new_gene)
        return cells

    def _fetch_synthetic(self, result: Result, new_gene: bool) -> None:
        view, by_gene = self.view, self.view.colour == "gene"
        self.synthetic_values = pd.Series(float("nan"), self.real.index) if by_gene else self.values
        try:
            self.synthetic = result.view("projection", sample=view.sample, scale=view.scale)
            self.pending = by_gene and new_gene
            if by_gene and not new_gene:
                query = {"gene": view.gene, "first": view.sample, "scale": view.scale}
                self.synthetic_values = result.view("expression", samples=1, **query).iloc[:, -1]
        except PendingError:
            self.pending = True
        except ApiError as error:
            self.refusal = str(error)

    def figure(self, title: str) -> Figure:
        if not self.paired:
            return umap_figure(self.real, self.values, title=title)
        names = ("Real sample", f"Synthetic sample {self.view.sample}, λ = {self.view.scale:g}")
        return umap_pair(
            self.real, self.synthetic, self.values, self.synthetic_values, names=names, title=title
        )


def _values(
    job: Mapping[str, Any], result: Result, view: MapView, embedding: pd.DataFrame
) -> pd.Series | None:
    """In the map's order. With a cluster picked, the other cells have no value."""
    if view.colour is None:
        return None
    if view.colour == "gene" and view.gene:
        values = colouring.real_expression(job, result, view.gene)
    else:
        values = colouring.labels_or_scores(job, result, view.colour)
    if view.cluster is not None and "cells" in result.tables:
        clusters = colouring.labels_or_scores(job, result, "result:cluster")
        values = values[values.index.isin(clusters.index[clusters == view.cluster])]
    return values.reindex(embedding["cell"]).reset_index(drop=True)
