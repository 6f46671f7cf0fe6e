"""What a `tissue` can name: a bulk data set saved under a name, or an entry of the library."""

from collections.abc import Sequence

import h5py
import pandas as pd
from sqlalchemy import select
from sqlalchemy.orm import Session

from steadycell.analyses.outline import MIN_BULK_SAMPLES
from steadycell.errors import InputError
from steadycell.references.catalogue import (
    ReferenceEntry,
    find_reference,
    list_references,
    name_key,
)
from steadycell.references.sources import cache_folder
from steadycell_server.accounts.visitors import Visitor
from steadycell_server.datasets.models import Dataset
from steadycell_server.datasets.service import require_ready
from steadycell_server.errors import ConflictError
from steadycell_server.sharing.access import may_read


def saved(db: Session, visitor: Visitor) -> list[Dataset]:
    """One for each name: the user's own, else the published one, else the first one shared.

    So nobody can replace another's reference by sharing one of the same name.
    """
    user = visitor.signed_in()
    visible = select(Dataset).where(
        Dataset.reference_name.is_not(None), may_read(Dataset, visitor) | Dataset.published
    )
    ranked = visible.order_by(Dataset.owner_id != user.id, ~Dataset.published, Dataset.created_at)
    by_name: dict[str, Dataset] = {}
    for dataset in db.scalars(ranked):
        by_name.setdefault(_key(dataset), dataset)
    return [by_name[key] for key in sorted(by_name)]


def resolve(db: Session, visitor: Visitor, name: str) -> Dataset | ReferenceEntry:
    match = [dataset for dataset in saved(db, visitor) if _key(dataset) == name_key(name)]
    return match[0] if match else find_reference(name)


def save(
    db: Session, dataset: Dataset, name: str, suggested_scale: float | None, published: bool
) -> None:
    require_ready(dataset, "bulk")
    if not name_key(name):
        raise InputError("A reference's name needs a letter or a digit.")
    if (dataset.n_observations or 0) < MIN_BULK_SAMPLES:
        raise InputError(f"A reference needs {MIN_BULK_SAMPLES} samples or more.")
    rivals = select(Dataset.reference_name).where(
        Dataset.id != dataset.id, (Dataset.owner_id == dataset.owner_id) | Dataset.published
    )
    taken: Sequence[str | None] = [*db.scalars(rivals), *(one.name for one in list_references())]
    if any(name_key(other or "") == name_key(name) for other in taken):
        raise ConflictError(
            f"There already is a reference or tissue '{name}'. Choose another name."
        )
    dataset.reference_name, dataset.suggested_scale = name, suggested_scale
    dataset.published = published


def sample_sheet(entry: ReferenceEntry) -> pd.DataFrame:
    """A tissue has no annotations, and enough samples even before they have been counted."""
    if entry.source == "gtex":
        return pd.DataFrame(index=range(entry.n_samples or MIN_BULK_SAMPLES))
    from anndata.io import read_elem  # A slow import, which few servers ever need.

    with h5py.File(entry.path(cache_folder()), locking=False) as file:
        return read_elem(file["obs"])


def _key(dataset: Dataset) -> str:
    return name_key(dataset.reference_name or "")
