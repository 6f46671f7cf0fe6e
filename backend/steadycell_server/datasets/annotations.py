"""Columns that users add to a data set. Each change makes a new file, and a job keeps its own."""

from collections.abc import Callable

import pandas as pd
from filelock import FileLock

from steadycell.analyses.outline import MAX_LEVELS, label_column, list_choices
from steadycell.errors import InputError
from steadycell.files import atomic_path
from steadycell.io.labels import clean_annotations
from steadycell.io.stored import load_annotations
from steadycell_server.accounts.quotas import require_room
from steadycell_server.database import Json, new_id
from steadycell_server.datasets.models import Dataset
from steadycell_server.datasets.schemas import NewAnnotation
from steadycell_server.datasets.service import require_ready
from steadycell_server.errors import ConflictError, NotFoundError
from steadycell_server.jobs.models import JobInput
from steadycell_server.site import Site

# The library's keyword for the table that holds an input's added columns.
OPTION_OF_ROLE = {
    "cells": "annotations",
    "cells_b": "annotations_b",
    "bulk": "sample_sheet",
    "bulk_b": "sample_sheet_b",
}
_MAX_COLUMNS = 500


def load_added(site: Site, item: JobInput, names: pd.Index) -> pd.DataFrame:
    """The added columns for these cells or samples, which another reading may have changed."""
    if item.added is None:
        return pd.DataFrame(index=names)
    return pd.read_parquet(site.storage.added(item.dataset_id, item.added)).reindex(names)


def load_all(site: Site, item: JobInput) -> pd.DataFrame:
    """The file's own annotations, under any added ones of the same name."""
    own = load_annotations(site.storage.reading(item.dataset_id, item.reading))
    added = load_added(site, item, own.index)
    return pd.concat([own.drop(columns=added.columns, errors="ignore"), added], axis=1)


def with_names(table: pd.DataFrame, kind: str) -> pd.DataFrame:
    """The index as the first column: `cell`, or for a bulk `sample`."""
    first = "cell" if kind == "cells" else "sample"
    return table.rename(columns={first: f"{first} (annotation)"}).rename_axis(first).reset_index()


def group_sizes(added: pd.DataFrame) -> Json:
    """For each column, the size of each group; none for a column that does not name groups."""
    sizes: Json = {name: {} for name in added}
    for name, labels in added.select_dtypes("category").items():
        counts = labels.value_counts(sort=False)
        if len(used := counts[counts > 0]) <= MAX_LEVELS:
            sizes[name] = {str(level): int(count) for level, count in used.items()}
    return sizes


def change(
    site: Site, dataset_id: str, edit: Callable[[pd.DataFrame], dict[str, pd.Series | None]]
) -> None:
    """`edit` gets all present annotations, and returns columns to set or (with None) remove."""
    with FileLock(site.storage.dataset(dataset_id) / "added.lock"):
        with site.db.read() as db:
            dataset = _ready(db.get(Dataset, dataset_id))
        before = JobInput.of(dataset.kind, dataset)
        present = load_all(site, before)
        # Cells that this reading leaves out keep their labels for the next.
        added = present[[]]
        if before.added:
            added = pd.read_parquet(site.storage.added(dataset_id, before.added))
            added = added.reindex(present.index.union(added.index, sort=False))
        for name, column in edit(present).items():
            added = added.drop(columns=name, errors="ignore")
            if column is not None:
                added[name] = column
        if len(added.columns) > _MAX_COLUMNS:
            raise InputError(f"A data set can have {_MAX_COLUMNS} added annotations. Remove some.")

        version, size = (new_id() if len(added.columns) else None), 0
        if version:
            with atomic_path(site.storage.added(dataset_id, version)) as path:
                added.to_parquet(path, index=True)
                size = path.stat().st_size
        groups = group_sizes(added.reindex(present.index))
        with site.db.write() as db:
            dataset = _ready(db.get(Dataset, dataset_id))
            if dataset.reading != before.reading:
                raise ConflictError("The data set has just been read again. Try once more.")
            if len(groups) >= len(dataset.added_groups):
                require_room(db, site, dataset.owner, size)
            dataset.added, dataset.added_groups = version, groups
            dataset.bytes += size


def labelled(
    present: pd.DataFrame, request: NewAnnotation, job_table: pd.DataFrame | None
) -> pd.Series:
    """The column that a request describes."""
    source, column = present, request.column
    if job_table is not None:
        if "cell" not in job_table or column is None:
            raise InputError(
                "Name a 'column' of a table with a row for each cell, such as 'cells'."
            )
        source = job_table.drop_duplicates("cell").set_index("cell").reindex(present.index)
    elif column is None and request.name in present:
        column = request.name
    elif column is None and not request.labels:
        raise InputError("Give 'labels', or a 'column' to start from.")

    labels = pd.Series(None, present.index, object)
    if column is not None:
        labels = label_column(source, column).astype(object)
    if unknown := request.rename.keys() - set(labels.dropna()):
        raise InputError(f"There is no level {list_choices(sorted(unknown))} to rename.")
    labels = labels.map(lambda label: _label(request.rename.get(label, label))).astype(object)

    rows = present.index.get_indexer(pd.Index(list(request.labels), dtype=object))
    if (rows < 0).any():
        missing = [name for name, row in zip(request.labels, rows, strict=True) if row < 0]
        raise InputError(f"These names are not in the data set: {list_choices(missing)[:500]}.")
    labels.iloc[rows] = [_label(label) for label in request.labels.values()]
    if labels.isna().all():
        raise InputError("No cell or sample would have a label. Is this the right data set?")
    # As if read from a table, so that the levels come in the order that a file would give them.
    return clean_annotations(labels.to_frame("labels"))["labels"]


def remove(site: Site, dataset: Dataset, name: str) -> None:
    if name not in dataset.added_groups:
        raise NotFoundError(f"No annotation '{name}' was added. Those of the file itself stay.")
    change(site, dataset.id, lambda _: {name: None})


def _ready(dataset: Dataset | None) -> Dataset:
    if dataset is None:
        raise NotFoundError("This data set has been deleted.")
    return require_ready(dataset, "cells", "bulk")


def _label(text: object) -> str | None:
    return (text.strip() or None) if isinstance(text, str) else None
