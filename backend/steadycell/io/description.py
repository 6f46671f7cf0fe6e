"""What was found in a file: the page of an upload, and the output of `steadycell inspect`."""

from typing import Literal

from pydantic import BaseModel, Field


class Description(BaseModel):
    kind: Literal["cells", "bulk"]
    format: str
    n_genes: int = Field(description="Gene-expression features in the file, before any merging.")
    n_observations: int = Field(description="Barcodes or samples in the file, before any filter.")
    total_counts: float = Field(description="The sum of the file's counts, before any rounding.")
    n_kept: int = Field(description="Cells or samples that were kept.")
    n_genes_kept: int = Field(0, description="Genes after repeated names were summed.")
    n_nonzero: int = Field(description="Values above zero in what was kept.")
    species: str = "other"
    layer: str | None = Field(None, description="The layer or assay that held the counts.")
    min_counts: int | None = Field(None, description="The threshold for empty droplets, if any.")
    annotations: dict[str, dict[str, int]] = Field(
        default_factory=dict, description="For each annotation that names groups, their sizes."
    )
    embeddings: list[str] = Field(default_factory=list)
    choices: dict[str, list[str]] = Field(
        default_factory=dict,
        description="For each read option that this file allows, its values; the one used first.",
    )
    notes: list[str] = Field(default_factory=list)
