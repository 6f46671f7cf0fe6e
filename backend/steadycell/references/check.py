"""The answer to "is this bulk a fair reference?", as pages and scripts get it."""

from typing import Literal

from pydantic import BaseModel, Field

Verdict = Literal["fair", "doubtful", "poor"]


class MatchCheck(BaseModel):
    n_cell_genes: int
    n_bulk_genes: int
    n_matched: int
    counts: dict[str, int] = Field(description="Cell genes by how they matched, unmatched last.")
    share_of_counts: float = Field(description="The share of the cells' counts in matched genes.")
    unmatched: list[str] = Field(description="The most expressed genes that the bulk lacks.")


class SampleCheck(BaseModel):
    name: str
    library_size: float
    pc1: float | None = Field(description="None for a sample that was not compared.")
    pc2: float | None
    group: str
    left_out: str = Field(description="Why the sample is not used; empty if it is.")
    unusual: bool = Field(description="Far from the others, but kept.")


class GroupCheck(BaseModel):
    name: str = Field(description="What bulk_group takes to keep this group alone.")
    n_samples: int
    n_used: int
    correlation: float | None = Field(description="With the cells, on log CPM.")
    closest: bool = Field(description="Of the groups used, the one most like the cells.")


class AgreementCheck(BaseModel):
    """The closest group against the cells. The lists hold the markers and a spread of the rest."""

    correlation: float
    n_markers: int = Field(description="Well-expressed genes that best tell the cells apart.")
    n_scarce_markers: int = Field(description="Those over 10 times scarcer in the bulk.")
    genes: list[str]
    cells_cpm: list[float]
    bulk_cpm: list[float]
    kind: list[Literal["gene", "marker", "scarce marker"]]


class BulkCheck(BaseModel):
    verdict: Verdict
    summary: str = Field(description="The answer in a sentence.")
    warnings: list[str] = Field(description="Why the verdict is not 'fair'.")
    notes: list[str] = Field(description="What was matched, grouped and left out.")
    samples: list[SampleCheck]
    explained: tuple[float, float] = Field(description="The share of variance on PC 1 and PC 2.")
    groups: list[GroupCheck]
    group_by: str | None
    group_columns: dict[str, list[str]] = Field(
        description="The sample sheet's columns that can be bulk_group_by, with their levels."
    )
    match: MatchCheck | None = Field(description="None without cells.")
    agreement: AgreementCheck | None = Field(description="None without cells.")
