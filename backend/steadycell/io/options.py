"""What a user can choose where a file is ambiguous. Left unset, each is worked out."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    orientation: Literal["genes_in_rows", "genes_in_columns"] | None = Field(
        default=None, title="Orientation", description="Which way round a table or bare matrix is."
    )
    layer: str | None = Field(
        default=None,
        title="Layer",
        description="The layer, assay or matrix that holds the counts, such as X, raw or counts.",
    )
    strand: Literal["unstranded", "forward", "reverse"] | None = Field(
        default=None, title="Strand", description="Which column of STAR's gene counts to use."
    )
    genome: str | None = Field(
        default=None, title="Genome", description="Keep one genome of a 10x file that has several."
    )
    sheet: str | None = Field(
        default=None, title="Sheet", description="The sheet of a workbook that holds the counts."
    )
    decimal: Literal["point", "comma"] | None = Field(
        default=None,
        title="Decimal mark",
        description="Whether a table writes one and a half as 1.5 (point) or 1,5 (comma).",
    )
    min_counts: int | None = Field(
        default=None,
        ge=1,
        title="Fewest counts in a cell",
        description="Barcodes with fewer counts are dropped as empty droplets.",
    )
