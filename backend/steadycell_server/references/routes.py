from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import BaseModel, Field

from steadycell.analyses.parameters import MAX_SCALE
from steadycell.errors import InputError
from steadycell.references.catalogue import list_references, name_key
from steadycell.references.check import BulkCheck
from steadycell_server.datasets.models import Dataset
from steadycell_server.datasets.schemas import DatasetOut
from steadycell_server.datasets.service import StillReadingError, require_ready
from steadycell_server.errors import ForbiddenError
from steadycell_server.jobs.checks import choose_inputs
from steadycell_server.references import service
from steadycell_server.sharing.access import owned
from steadycell_server.web.answers import NOT_YET, pending
from steadycell_server.web.routing import AnyVisitor, Body, Name, SignedIn, TheSite, router_for
from steadycell_server.work import requested

router = router_for("references")
Text = Annotated[str | None, Query(max_length=500)]


class ReferenceOut(BaseModel):
    name: str = Field(description="What a job's `tissue` takes.")
    title: str
    source: Literal["gtex", "facility", "saved"]
    downloaded: bool = True
    n_samples: int | None
    species: str | None
    suggested_scale: float | None
    dataset: str | None = Field(None, description="The data set behind a saved reference.")
    published: bool = True


class NewReference(Body):
    name: Name
    suggested_scale: float | None = Field(None, ge=0, le=MAX_SCALE)
    published: bool = Field(False, description="For every user. Only an administrator may.")


@router.get("/references")
def list_all_references(site: TheSite, visitor: AnyVisitor) -> list[ReferenceOut]:
    """What a job's `tissue` can name."""
    with site.db.read() as db:
        saved = [
            ReferenceOut(
                name=name,
                title=name,
                source="saved",
                n_samples=dataset.n_observations,
                species=dataset.species,
                suggested_scale=dataset.suggested_scale,
                dataset=dataset.id,
                published=dataset.published,
            )
            for dataset in service.saved(db, visitor)
            if (name := dataset.reference_name)
        ]
    taken = {name_key(reference.name) for reference in saved}
    library = (entry for entry in list_references() if name_key(entry.name) not in taken)
    return [*saved, *(ReferenceOut(**dict(entry)) for entry in library)]


@router.put("/datasets/{dataset_id}/reference")
def save_reference(
    site: TheSite, user: SignedIn, visitor: AnyVisitor, dataset_id: str, body: NewReference
) -> DatasetOut:
    """Name a bulk as a reference."""
    with site.db.write() as db:
        dataset = owned(db, Dataset, dataset_id, visitor)
        if body.published and not user.admin:
            raise ForbiddenError("Only an administrator can publish a reference for every user.")
        service.save(db, dataset, body.name, body.suggested_scale, body.published)
        return DatasetOut.of(dataset, visitor)


@router.delete("/datasets/{dataset_id}/reference", status_code=204)
def remove_reference(site: TheSite, visitor: AnyVisitor, dataset_id: str) -> None:
    """The data set itself stays."""
    with site.db.write() as db:
        dataset = owned(db, Dataset, dataset_id, visitor)
        dataset.reference_name, dataset.suggested_scale, dataset.published = None, None, False


@router.get("/bulk-check", response_model=BulkCheck, responses=NOT_YET)
def check_bulk(
    site: TheSite,
    user: SignedIn,
    visitor: AnyVisitor,
    bulk: Text = None,
    tissue: Text = None,
    cells: Text = None,
    group_by: Text = None,
    group: Text = None,
) -> Any:
    """Is this bulk or tissue a fair reference, and how do its genes match those of the cells?"""
    if bulk is None and tissue is None:
        raise InputError("Name a 'bulk' or a 'tissue' to check.")
    with site.db.read() as db:
        chosen = choose_inputs(db, visitor, {"bulk": bulk, "cells": cells}, tissue)
    try:
        for role, dataset in chosen.datasets.items():
            require_ready(dataset, role)
    except StillReadingError:
        return pending()
    inputs = {
        role: {"dataset_id": dataset.id, "reading": dataset.reading, "added": dataset.added}
        for role, dataset in chosen.datasets.items()
    }
    details = {"inputs": inputs, "tissue": chosen.tissue, "group_by": group_by, "group": group}
    ids = {role: dataset.id for role, dataset in chosen.datasets.items()}
    work = requested.request(
        site,
        "bulk_check",
        user.id,
        details,
        # The administrator can replace a reference in the library.
        keep_seconds=float("inf") if chosen.entry is None else 600,
        details=details,
        dataset_id=ids.get("bulk"),
        other_dataset_id=ids.get("cells"),
    )
    return work.answer if work else pending()
