"""The settings of `subsample`."""

from typing import ClassVar, Self

from pydantic import Field, field_validator, model_validator

from steadycell.analyses.parameters import MAX_SAMPLES, BaseParameters
from steadycell.clustering.parameters import (
    SUBSAMPLE_FRACTION,
    NeighbourCount,
    Resolution,
    ScoringParameters,
)

DEFAULT_PCS = 20
# As `embedding`, it asks for PCs of the counts even if the file has its own.
COUNTS = "counts"


class Parameters(ScoringParameters, BaseParameters):
    """Which clusters would be found again in other cells of the same sample? Needs no bulk."""

    summary_only: ClassVar[frozenset[str]] = frozenset({"threshold", "show_resolution"})

    samples: int = Field(
        100, ge=1, le=MAX_SAMPLES, title="Subsamples", description="How many subsamples to draw."
    )
    resolutions: list[Resolution] = Field(
        [0.1, 0.2, 0.4, 0.8, 1.2, 1.6],
        min_length=1,
        max_length=30,
        title="Resolutions",
        description="The Leiden resolutions to try; they mean what they do in scanpy.",
    )
    fraction: float = Field(
        SUBSAMPLE_FRACTION,
        ge=0.3,
        le=0.95,
        title="Share of cells",
        description="The share of the cells in each subsample.",
    )
    n_neighbors: NeighbourCount = Field(
        15, title="Neighbours", description="The nearest neighbours of each cell in the graph."
    )
    embedding: str | None = Field(
        None,
        title="Embedding",
        description=f"An embedding in the file, such as an integrated one, or '{COUNTS}' for PCs "
        "of the counts. Without it: the file's PCA or integrated embedding, else the counts.",
    )
    n_pcs: int | None = Field(
        None,
        ge=2,
        le=100,
        title="PCs",
        description="How many dimensions to use. Without it, all of the file's embedding, or "
        f"{DEFAULT_PCS} computed PCs.",
    )
    show_resolution: float | None = Field(
        None,
        gt=0,
        le=10,
        title="Resolution to show",
        description="Give the clusters of this resolution, not of the recommended one.",
    )

    @field_validator("resolutions")
    @classmethod
    def _increasing(cls, resolutions: list[float]) -> list[float]:
        return sorted(set(resolutions))

    @model_validator(mode="after")
    def _shown_was_tried(self) -> Self:
        if self.show_resolution not in (None, *self.resolutions):
            raise ValueError(f"show_resolution must be one of {self.resolutions}")
        return self
