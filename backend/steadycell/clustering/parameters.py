"""The settings that both analyses of clusters share."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

GraphMethod = Literal["louvain", "louvain_refined", "slm", "leiden"]
Method = Literal[GraphMethod, "kmeans", "ward", "gmm"]
METHOD_TITLES = {
    "louvain": "Louvain",
    "louvain_refined": "Louvain with refinement",
    "slm": "SLM",
    "leiden": "Leiden",
    "kmeans": "k-means",
    "ward": "Ward",
    "gmm": "Gaussian mixture",
}
# Ward holds all pairs of cells in memory, and a mixture's rounds of EM grow with the cells.
MAX_CELLS = {"ward": 15_000, "gmm": 50_000}
METRIC_TITLES = {"ari": "ARI", "nmi": "NMI", "jaccard": "Jaccard index", "fmi": "FMI"}
# Hennig's bands of mean Jaccard, each with its lower end.
BANDS = {"highly stable": 0.85, "stable": 0.75, "uncertain": 0.6, "not trustworthy": 0.0}
SOURCE_TITLES = {
    "seed": "Another seed",
    "sequencing": "Sequencing again",
    "donor": "Another donor",
    "cells": "Other cells",
}
SUBSAMPLE_FRACTION = 0.8

PcCount = Annotated[int, Field(ge=2, le=100)]
NeighbourCount = Annotated[int, Field(ge=5, le=100)]
Resolution = Annotated[float, Field(gt=0, le=10)]


class Setting(NamedTuple):
    n_pcs: int
    n_neighbors: int
    resolution: float

    def __str__(self) -> str:
        return f"{self.n_pcs} PCs, {self.n_neighbors} neighbours, resolution {self.resolution:g}"


SEURAT_SETTING = Setting(10, 20, 0.8)


class ScoringParameters(BaseModel):
    group_by: str | None = Field(
        None,
        title="Your own clusters",
        description="An annotation with your clusters or cell types: would each be found again?",
    )
    threshold: float = Field(
        BANDS["stable"],
        ge=0.5,
        le=1,
        title="Stability needed",
        description="The mean Jaccard index from which a cluster counts as stable.",
    )
