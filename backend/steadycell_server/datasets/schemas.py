from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from steadycell.io.options import ReadOptions
from steadycell_server.accounts.visitors import Visitor
from steadycell_server.datasets.models import Dataset
from steadycell_server.sharing.access import Access, access_to
from steadycell_server.web.routing import Body, Name

Kind = Literal["cells", "bulk", "gene_sets"]
Label = Annotated[str, Field(max_length=500)]


class FileOut(BaseModel):
    name: str
    bytes: int
    sha256: str | None = Field(None, description="Null until a worker has started on the file.")


class SavedReference(BaseModel):
    name: str
    suggested_scale: float | None
    published: bool


class DatasetOut(BaseModel):
    id: str
    kind: Kind
    name: str
    status: Literal["reading", "ready", "failed"]
    error: str | None
    owner: str
    access: Access
    example: bool
    created_at: datetime
    bytes: int
    files: list[FileOut]
    options: dict[str, Any]
    description: dict[str, Any] | None = Field(description="What was found. Null in lists.")
    n_genes: int | None
    n_observations: int | None
    species: str | None
    added_annotations: list[str]
    reference: SavedReference | None

    @classmethod
    def of(cls, dataset: Dataset, visitor: Visitor, *, brief: bool = False) -> "DatasetOut":
        reference = dataset.reference_name and {
            "name": dataset.reference_name,
            "suggested_scale": dataset.suggested_scale,
            "published": dataset.published,
        }
        derived = {
            "owner": dataset.owner.name,
            "access": access_to(dataset, visitor),
            "description": None if brief or dataset.status != "ready" else _description(dataset),
            "added_annotations": list(dataset.added_groups),
            "reference": reference,
        }
        stored = {name: getattr(dataset, name) for name in cls.model_fields.keys() - derived.keys()}
        return cls.model_validate(stored | derived)


def _description(dataset: Dataset) -> dict[str, Any]:
    if not dataset.added_groups:
        return dataset.description
    groups = dataset.description["annotations"] | dataset.added_groups
    return dataset.description | {
        "annotations": {name: sizes for name, sizes in groups.items() if sizes}
    }


class ExampleOut(BaseModel):
    cells: DatasetOut
    bulk: DatasetOut


class ReadAgain(Body):
    options: ReadOptions = Field(default_factory=ReadOptions.model_construct)


class NewAnnotation(Body):
    """Starts as a copy of `column`, or else from its own values. `rename`, then `labels` follow."""

    name: Name
    column: Label | None = Field(None, description="An annotation, or a column of a job's table.")
    job: str | None = None
    table: str = "cells"
    rename: dict[Label, Label] = Field({}, max_length=10_000, description="Old levels to new.")
    labels: dict[str, Label | None] = Field({}, description="Cells or samples to their label.")


class AddedColumns(BaseModel):
    columns: list[str]
    notes: list[str]


class Started(BaseModel):
    id: str
