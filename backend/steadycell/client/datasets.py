"""Data sets, their annotations, and bulk references.

A data set is a dict:

| key | |
|---|---|
| `id`, `name`, `created_at`, `bytes`, `owner` | `owner` is a user name |
| `kind` | `cells`, `bulk` or `gene_sets` |
| `status`, `error` | `reading`, `ready`, or `failed` with the cause |
| `access` | `owner`, or `read` for what is shared with the caller |
| `example` | true for the simulated example |
| `files` | `[{name, bytes, sha256}]` |
| `options` | the `ReadOptions` that were given |
| `description` | `io.description.Description`, with added columns among its `annotations`; for gene sets `{kind, n_sets, n_genes, notes}`; None until it is read, and in lists |
| `n_genes`, `n_observations`, `species` | from the description, in lists too |
| `added_annotations` | the names of the columns that were added, which can be removed |
| `reference` | `{name, suggested_scale, published}` if it is saved as one, else None |
"""  # noqa: E501

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from steadycell.client.connection import Json, failure, given
from steadycell.client.uploads import Progress, Source, UploadCalls


class DatasetCalls(UploadCalls):
    def upload(
        self,
        kind: str,
        source: Source,
        *,
        name: str | None = None,
        options: Mapping[str, Any] | None = None,
        progress: Progress | None = None,
    ) -> Json:
        """Send a file, a folder or several files as one data set, and wait until it is read.

        `progress(bytes_sent, bytes_total)` is called after each chunk. An exception that it
        raises, or Ctrl-C, cancels the upload.
        """
        with self._uploaded(source, progress) as uploads:
            dataset = self.create_dataset(kind, uploads, name=name, options=options)
        return self.wait_until_read(dataset["id"])

    def create_dataset(
        self,
        kind: str,
        uploads: Sequence[str],
        *,
        name: str | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Json:
        """Make a data set, still `reading`, from the ids of finished tus uploads."""
        form = given(kind=kind, upload=[*uploads], name=name, options=json.dumps(options or {}))
        return self._send("POST", "/datasets", data=form).json()

    def example(self) -> Json:
        """`{cells, bulk}`: the caller's copy of the simulated example, `reading` the first time."""
        return self._call("POST", "/example")

    def wait_until_read(self, dataset: str, wait: float | None = None) -> Json:
        """The data set once it is ready. If it cannot be read, `RefusedError` says why."""
        states = self._follow(f"/datasets/{dataset}", wait)
        state = next(state for state in states if state["status"] != "reading")
        if state["status"] == "failed":
            raise failure(422, state["error"])
        return state

    def datasets(self, *, kind: str | None = None, search: str | None = None) -> list[Json]:
        """The caller's data sets and those shared with them, newest first."""
        return self._get("/datasets", kind=kind, search=search)

    def dataset(self, dataset: str) -> Json:
        return self._get(f"/datasets/{dataset}")

    def rename_dataset(self, dataset: str, name: str) -> Json:
        return self._call("PATCH", f"/datasets/{dataset}", name=name)

    def read_again(self, dataset: str, options: Mapping[str, Any]) -> Json:
        """Read the original files with other options. Earlier jobs keep what they were given."""
        return self._call("POST", f"/datasets/{dataset}/read", options=options)

    def dependents(self, dataset: str) -> Json:
        """What deleting would take with it: `{jobs: [job], other_users_jobs: count}`."""
        return self._get(f"/datasets/{dataset}/dependents")

    def delete_dataset(self, dataset: str, *, with_results: bool = False) -> None:
        """Refused (409, naming the results) if results depend on it, unless `with_results`."""
        self._send("DELETE", f"/datasets/{dataset}", params={"with_results": with_results})

    def qc(self, dataset: str) -> pd.DataFrame:
        """cell, total_counts, n_genes, mito_share."""
        return self._frame(f"/datasets/{dataset}/qc.parquet", {})

    def annotations(self, dataset: str) -> pd.DataFrame:
        """cell (for a bulk: sample), then a column for each annotation."""
        return self._frame(f"/datasets/{dataset}/annotations.parquet", {})

    def genes(self, dataset: str, search: str = "", limit: int | None = None) -> list[str]:
        """Gene names that hold `search`, in any letter case; the best matches come first."""
        return self._get(f"/datasets/{dataset}/genes", search=search, limit=limit)

    def gene_values(self, dataset: str, gene: str) -> pd.DataFrame:
        """cell, value: one gene's normalised expression."""
        return self._frame(f"/datasets/{dataset}/gene.parquet", {"gene": gene})

    def annotate(
        self,
        dataset: str,
        name: str,
        *,
        labels: Mapping[str, str | None] | None = None,
        column: str | None = None,
        job: str | None = None,
        table: str = "cells",
        rename: Mapping[str, str] | None = None,
    ) -> Json:
        """Add or change the annotation `name`, and return the data set.

        It starts as a copy of `column`: an annotation, or with `job` a column of that job's
        `table`. Without `column` it starts from its own values, if it has any. `rename` then
        maps old levels to new, and `labels` maps cells (or samples) to their label.
        """
        body = given(labels=labels, column=column, job=job, table=table, rename=rename)
        return self._call("POST", f"/datasets/{dataset}/annotations", name=name, **body)

    def annotate_from_table(
        self,
        dataset: str,
        path: str | Path | None = None,
        *,
        upload: str | None = None,
        wait: float | None = None,
    ) -> Json:
        """Add the columns of a table of cell annotations, or of a bulk's sample sheet.

        The table is a file here, or a finished tus `upload`. Returns `{columns, notes}`.
        """
        if path is not None:
            with self._uploaded(path) as uploads:
                return self.annotate_from_table(dataset, upload=uploads[0], wait=wait)
        address = f"/datasets/{dataset}/annotation-tables"
        started = self._send("POST", address, data=given(upload=upload)).json()
        return self._when_ready(f"{address}/{started['id']}", {}, wait).json()

    def remove_annotation(self, dataset: str, name: str) -> Json:
        """Remove an added column; one of that name in the original file shows again."""
        return self._send(
            "DELETE", f"/datasets/{dataset}/annotations", params={"name": name}
        ).json()

    def check_bulk(
        self,
        *,
        bulk: str | None = None,
        tissue: str | None = None,
        cells: str | None = None,
        group_by: str | None = None,
        group: str | None = None,
        wait: float | None = None,
    ) -> Json:
        """Is this bulk a fair reference for these cells? A `BulkCheck`, as JSON.

        Raises `PendingError` if it is not there within `wait` seconds (0: do not wait).
        """
        query = given(bulk=bulk, tissue=tissue, cells=cells, group_by=group_by, group=group)
        return self._when_ready("/bulk-check", query, wait).json()

    def references(self) -> list[Json]:
        """What a job's `tissue` can name.

        Each is `{name, title, source, n_samples, suggested_scale, downloaded, dataset,
        published}`. `source` is `gtex`, `facility` (added from a file on the server) or `saved`
        (a bulk data set, whose id is `dataset`).
        """
        return self._get("/references")

    def save_reference(
        self,
        dataset: str,
        name: str,
        *,
        suggested_scale: float | None = None,
        published: bool = False,
    ) -> Json:
        """Name a bulk as a reference. An administrator may publish it for every user."""
        return self._call(
            "PUT",
            f"/datasets/{dataset}/reference",
            name=name,
            suggested_scale=suggested_scale,
            published=published,
        )

    def remove_reference(self, dataset: str) -> None:
        """The data set itself stays."""
        self._call("DELETE", f"/datasets/{dataset}/reference")
