"""Jobs and their results.

A job is a dict:

| key | |
|---|---|
| `id`, `name`, `analysis`, `parameters` | `parameters` has every default filled in |
| `status`, `error` | `queued`, `running`, `done`, `cancelled`, or `failed` with the cause |
| `owner`, `access` | a user name; `owner`, or `read` for what is shared with the caller |
| `cells`, `bulk`, `cells_b`, `bulk_b`, `gene_sets`, `tissue` | data set ids, a name, or None |
| `input_names` | the name of each input, by the keys above |
| `annotation_files` | the inputs that had added annotations; see `download_annotations` |
| `draws_done`, `draws_total` | progress |
| `queue_position`, `seconds_left` | 1 is next; None when it does not apply or is unknown |
| `headline`, `result_id` | None before the first summary; `result_id` changes with each one |
| `revision` | grows with every change |
| `created_at`, `finished_at` | |
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import httpx
import pandas as pd

from steadycell.client.connection import (
    ApiError,
    Connection,
    Json,
    failure,
    given,
    is_passing,
    polls,
    streamed,
)
from steadycell.result import LazyTables, Result

_ACTIVE = ("queued", "running")


class JobCalls(Connection):
    def schemas(self) -> Json:
        """For forms: `{analyses: {name: {schema, needs_bulk, summary_only}}, read_options}`."""
        return self._get("/schemas")

    def submit(
        self, analysis: str, *, parameters: Mapping[str, Any] | None = None, **inputs: str | None
    ) -> Json:
        """Queue a job. `inputs` are `cells`, `bulk` or `tissue`, `cells_b`, `bulk_b`,
        `gene_sets`, and a `name` for the job."""
        return self._call("POST", "/jobs", analysis=analysis, parameters=parameters or {}, **inputs)

    def check_job(
        self, analysis: str, *, parameters: Mapping[str, Any] | None = None, **inputs: str | None
    ) -> Json:
        """Raise what `submit` would, and queue nothing.

        Returns `{parameters, n_cells, draws_total, peak_bytes}`; `n_cells` is after the filters.
        """
        body = {"analysis": analysis, "parameters": parameters or {}, **inputs}
        return self._call("POST", "/job-check", **body)

    def jobs(
        self, *, search: str | None = None, dataset: str | None = None, limit: int | None = None
    ) -> list[Json]:
        """The caller's jobs and those shared with them, newest first (200 unless `limit`)."""
        return self._get("/jobs", search=search, dataset=dataset, limit=limit)

    def job(self, job: str) -> Json:
        return self._get(f"/jobs/{job}")

    def wait(
        self, job: str, wait: float | None = None, progress: Callable[[Json], None] | None = None
    ) -> Json:
        """The job once it is done or cancelled. If it fails, `RefusedError` says why."""
        for state in self._follow(f"/jobs/{job}", wait):
            if progress:
                progress(state)
            if state["status"] not in _ACTIVE:
                break
        if state["status"] == "failed":
            raise failure(422, state["error"])
        return state

    def events(self, job: str) -> Iterator[Json]:
        """The job after each change, until it ends. A stream that is cut is picked up again."""
        headers: dict[str, str] = {}
        path, answered = f"/jobs/{job}/events", time.monotonic()
        for _ in polls(None):
            try:
                with streamed(self._send("GET", path, stream=True, headers=headers)) as response:
                    for line in response.iter_lines():
                        answered = time.monotonic()
                        if line.startswith("data:"):
                            yield (state := json.loads(line.removeprefix("data:")))
                            if state["status"] not in _ACTIVE:
                                return
                            headers["Last-Event-ID"] = str(state["revision"])
            except ApiError as error:
                if not is_passing(error, answered):
                    raise

    def change_job(
        self, job: str, *, name: str | None = None, parameters: Mapping[str, Any] | None = None
    ) -> Json:
        """Rename a job, raise its `samples`, or change its `summary_only` parameters.

        Nothing is drawn twice, and the job is active again until its new summary is stored.
        Giving `samples` also resumes a job that was cancelled or has failed.
        """
        return self._call("PATCH", f"/jobs/{job}", name=name, parameters=parameters or {})

    def rerun(
        self, job: str, *, parameters: Mapping[str, Any] | None = None, **inputs: str | None
    ) -> Json:
        """A new job like this one, with these parameters, inputs or `name` changed."""
        return self._call("POST", f"/jobs/{job}/rerun", parameters=parameters or {}, **inputs)

    def cancel(self, job: str) -> Json:
        """A partial result stays, and says that it is partial."""
        return self._call("POST", f"/jobs/{job}/cancel")

    def delete_job(self, job: str) -> None:
        self._call("DELETE", f"/jobs/{job}")

    def result(self, job: str, *, wait: float | None = None) -> Result:
        """The latest summary, perhaps partial; refused (409) while there is none.

        Tables are fetched on first use. Views wait `wait` seconds, as in `view`.
        """
        values = self._get(f"/jobs/{job}/result")
        query = {"result_id": values["result_id"]}
        tables = LazyTables(
            values["tables"], lambda name: self._frame(f"/jobs/{job}/tables/{name}.parquet", query)
        )
        result = Result.from_json(values, tables)
        result.viewer = lambda name, query: self.view(job, name, wait=wait, **query)
        result.exporter = lambda name, query, _, path: self.export(job, name, path, **query)
        return result

    def view(self, job: str, name: str, *, wait: float | None = None, **query: Any) -> pd.DataFrame:
        """One of `views.queries.VIEWS`, computed once on a worker.

        Raises `PendingError` if it is not there within `wait` seconds (0: do not wait).
        """
        return self._frame(f"/jobs/{job}/views/{name}.parquet", query, wait)

    def export(
        self, job: str, name: str, path: str | Path, *, wait: float | None = None, **query: Any
    ) -> Path:
        """Download one of `views.queries.EXPORTS` to the file `path`."""
        return self._download(f"/jobs/{job}/exports/{name}", query, path, wait)

    def export_address(
        self, job: str, name: str, *, wait: float | None = None, **query: Any
    ) -> str:
        """Have an export made, and return its address below the home page, for a browser."""
        path = f"/jobs/{job}/exports/{name}"
        self._when_ready(path, query, wait, stream=True).close()
        return str(httpx.URL(f"/api/v1{path}", params=given(**query)))

    def download_annotations(self, job: str, role: str, path: str | Path) -> Path:
        """The columns that had been added to an input (`cells`, `bulk`, ...), as CSV."""
        return self._download(f"/jobs/{job}/annotations/{role}.csv", {}, path, None)

    def job_genes(self, job: str, search: str = "", limit: int | None = None) -> list[str]:
        """As `genes`, for whoever can see the job."""
        return self._get(f"/jobs/{job}/genes", search=search, limit=limit)

    def job_gene_values(self, job: str, gene: str) -> pd.DataFrame:
        """cell, value: a gene in the analysed cells of `cells`, at once and with no worker.

        For a job with `cells_b`, the view `expression` covers both sets of cells.
        """
        return self._frame(f"/jobs/{job}/gene.parquet", {"gene": gene})
