"""The settings that both analyses of clusters share."""

from typing import Annotated, Literal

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
METRIC_TITLES = {"ari": "ARI", "nmi": "NMI", "jaccard": "Jaccard index", "fmi": "FMI"}
# Hennig's bands of mean Jaccard, each with its lower end.
BANDS = {"highly stable": 0.85, "stable": 0.75, "uncertain": 0.6, "not trustworthy": 0.0}

PcCount = Annotated[int, Field(ge=2, le=100)]
NeighbourCount = Annotated[int, Field(ge=5, le=100)]
Resolution = Annotated[float, Field(gt=0, le=10)]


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
        description="The mean Jaccard index that each cluster of a recommended setting needs.",
    )
