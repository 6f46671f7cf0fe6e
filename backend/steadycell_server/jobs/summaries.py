"""Stored summaries: a folder with result.json and a Parquet file for each table."""

import json
from pathlib import Path

import pandas as pd
from pydantic_core import to_json

from steadycell.analyses.outline import list_choices
from steadycell.files import atomic_path, write_file
from steadycell.result import Result
from steadycell.spreadsheets import csv_bytes
from steadycell_server.database import Json
from steadycell_server.errors import ConflictError, NotFoundError
from steadycell_server.jobs.models import Job
from steadycell_server.site import Site


def store(result: Result, folder: Path) -> None:
    for name, table in result.tables.items():
        with atomic_path(folder / f"{name}.parquet") as path:
            table.to_parquet(path, index=False)
    values = result.to_json() | {"result_id": folder.name}
    write_file(folder / "result.json", to_json(values, inf_nan_mode="null", fallback=_plain))


def folder_of(site: Site, job: Job, result_id: str | None = None) -> Path:
    """The latest summary, or an earlier one, which is kept for some minutes."""
    if job.result_id is None:
        why = job.error or f"The job is {job.status}."
        raise ConflictError(f"There is no result{'' if job.finished_at else ' yet'}. {why}")
    folder = site.storage.summary(job.id, result_id or job.result_id)
    if not (folder / "result.json").exists():
        raise ConflictError("A newer summary has replaced this one. Fetch the result again.")
    return folder


def describe(folder: Path) -> Json:
    return json.loads((folder / "result.json").read_bytes())


def load(folder: Path) -> Result:
    values = describe(folder)
    return Result.from_json(values, {name: load_table(folder, name) for name in values["tables"]})


def load_table(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_parquet(parquet_path(folder, name))


def parquet_path(folder: Path, name: str) -> Path:
    if name not in (names := describe(folder)["tables"]):
        raise NotFoundError(f"There is no table '{name}'. Choose from: {list_choices(names)}.")
    return folder / f"{name}.parquet"


def csv_path(folder: Path, name: str) -> Path:
    """Made on first use. For a final summary a worker has usually been first."""
    path = parquet_path(folder, name).with_suffix(".csv")
    if not path.exists():
        write_file(path, csv_bytes(load_table(folder, name)))
    return path


def _plain(number: object) -> object:
    return number.tolist()  # type: ignore[attr-defined]
