from typing import Annotated

from fastapi import File, Form, Query, UploadFile
from pydantic import BaseModel, ValidationError

from steadycell.analyses.parameters import describe_faults
from steadycell.errors import InputError
from steadycell.io.options import ReadOptions
from steadycell_server.accounts.schemas import Named
from steadycell_server.datasets import service
from steadycell_server.datasets.models import Dataset
from steadycell_server.datasets.schemas import DatasetOut, ExampleOut, Kind, ReadAgain
from steadycell_server.jobs.schemas import JobOut, describe_jobs
from steadycell_server.sharing.access import newest_first, owned, readable
from steadycell_server.uploads.routes import FormRoute
from steadycell_server.uploads.service import as_uploads
from steadycell_server.web.routing import AnyVisitor, Name, SignedIn, TheSite, router_for

upload_router = router_for("datasets", FormRoute)
router = router_for("datasets")


class Dependents(BaseModel):
    jobs: list[JobOut]
    other_users_jobs: int


@upload_router.post("/datasets", status_code=201)
def create_dataset(
    site: TheSite,
    user: SignedIn,
    visitor: AnyVisitor,
    kind: Annotated[Kind, Form()],
    file: Annotated[list[UploadFile], File(default_factory=list, description="One or several.")],
    upload: Annotated[list[str], Form(default_factory=list, description="Ids from /uploads.")],
    name: Annotated[Name | None, Form()] = None,
    options: Annotated[str, Form(description="Read options, as JSON.")] = "{}",
) -> DatasetOut:
    """Make one data set of these files. It is `reading` until a worker has been through it."""
    try:
        parsed = ReadOptions.model_validate_json(options).model_dump(exclude_none=True)
    except ValidationError as error:
        raise InputError(f"options: {describe_faults(error, ReadOptions)}") from None
    with as_uploads(site, user, file) as sent, site.db.write() as db:
        dataset = service.create(db, site, user, kind, [*sent, *upload], name, parsed)
        return DatasetOut.of(dataset, visitor)


@router.post("/example")
def create_example(site: TheSite, user: SignedIn, visitor: AnyVisitor) -> ExampleOut:
    """The caller's copy of a small simulated data set with known truth."""
    with site.db.write() as db:
        cells, bulk = (service.example(db, site, user, kind) for kind in ("cells", "bulk"))
        return ExampleOut(cells=DatasetOut.of(cells, visitor), bulk=DatasetOut.of(bulk, visitor))


@router.get("/datasets")
def list_datasets(
    site: TheSite,
    _: SignedIn,
    visitor: AnyVisitor,
    kind: Kind | None = None,
    search: Annotated[str, Query(max_length=200)] = "",
) -> list[DatasetOut]:
    """The caller's data sets and those shared with them, newest first."""
    query = newest_first(Dataset, visitor, search)
    with site.db.read() as db:
        datasets = db.scalars(query.where(Dataset.kind == kind) if kind else query)
        return [DatasetOut.of(dataset, visitor, brief=True) for dataset in datasets]


@router.get("/datasets/{dataset_id}")
def get_dataset(site: TheSite, visitor: AnyVisitor, dataset_id: str) -> DatasetOut:
    with site.db.read() as db:
        return DatasetOut.of(readable(db, Dataset, dataset_id, visitor), visitor)


@router.patch("/datasets/{dataset_id}")
def rename_dataset(site: TheSite, visitor: AnyVisitor, dataset_id: str, body: Named) -> DatasetOut:
    with site.db.write() as db:
        dataset = owned(db, Dataset, dataset_id, visitor)
        dataset.name = body.name
        return DatasetOut.of(dataset, visitor)


@router.post("/datasets/{dataset_id}/read")
def read_again(site: TheSite, visitor: AnyVisitor, dataset_id: str, body: ReadAgain) -> DatasetOut:
    """Read the original files with other options. Earlier jobs keep what they were given."""
    with site.db.write() as db:
        dataset = owned(db, Dataset, dataset_id, visitor)
        service.read_again(db, site, dataset, body.options.model_dump(exclude_none=True))
        return DatasetOut.of(dataset, visitor)


@router.get("/datasets/{dataset_id}/dependents")
def get_dependents(site: TheSite, visitor: AnyVisitor, dataset_id: str) -> Dependents:
    """The results that deleting this data set would take with it."""
    with site.db.read() as db:
        dataset = owned(db, Dataset, dataset_id, visitor)
        jobs = service.dependent_jobs(db, dataset)
        own = [job for job in jobs if job.owner_id == dataset.owner_id]
        return Dependents(
            jobs=describe_jobs(db, own, visitor), other_users_jobs=len(jobs) - len(own)
        )


@router.delete("/datasets/{dataset_id}", status_code=204)
def delete_dataset(
    site: TheSite, visitor: AnyVisitor, dataset_id: str, with_results: bool = False
) -> None:
    """Refused with 409, naming the results, if any depend on it and `with_results` is not set."""
    with site.db.write() as db:
        dataset = owned(db, Dataset, dataset_id, visitor)
        if not with_results:
            service.require_no_results(db, dataset)
        service.remove(db, site, dataset)
