"""Where files are kept. Apart from an upload in progress, a stored file never changes.

datasets/ID/files/          the originals, under the user's names
datasets/ID/readings/ID/    the stored form, once for each way of reading them
datasets/ID/added/ID        added annotations, once for each change
datasets/ID/tables/ID/      a table of annotations that waits to be read
jobs/ID/                    prepared.npz, blocks/, summaries/, requested/
cache/CELLS[-CELLS_B]/      fits and UMAPs, which can be made again
uploads/ID, tmp/
"""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout


@dataclass(frozen=True)
class Storage:
    root: Path

    def create(self) -> None:
        """Other users of the machine get no access, even where the root folder gives them some."""
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("database", "datasets", "jobs", "cache", "uploads", "tmp"):
            (self.root / name).mkdir(mode=0o700, exist_ok=True)

    @property
    def sqlite(self) -> Path:
        return self.root / "database" / "steadycell.sqlite"

    @property
    def broker(self) -> Path:
        return self.root / "database" / "broker.sqlite"

    @property
    def installation(self) -> Path:
        return self.root / "installation.json"

    def stored_ids(self) -> set[str]:
        """Of the data sets and jobs that have files here."""
        return {path.name for name in ("datasets", "jobs") for path in (self.root / name).iterdir()}

    @property
    def tmp(self) -> Path:
        return self.root / "tmp"

    def upload(self, upload: str) -> Path:
        return self.root / "uploads" / upload

    def dataset(self, dataset: str) -> Path:
        return self.root / "datasets" / dataset

    def originals(self, dataset: str) -> Path:
        return self.dataset(dataset) / "files"

    def reading(self, dataset: str, reading: str) -> Path:
        return self.dataset(dataset) / "readings" / reading

    def added(self, dataset: str, version: str) -> Path:
        return self.dataset(dataset) / "added" / version

    def annotation_table(self, dataset: str, work: str) -> Path:
        return self.dataset(dataset) / "tables" / work

    def cache(self, *datasets: str) -> Path:
        return self.root / "cache" / "-".join(datasets)

    def caches_of(self, dataset: str) -> list[Path]:
        return list((self.root / "cache").glob(f"*{dataset}*"))

    def job(self, job: str) -> Path:
        return self.root / "jobs" / job

    def prepared(self, job: str) -> Path:
        return self.job(job) / "prepared.npz"

    def block(self, job: str, work: str) -> Path:
        return self.job(job) / "blocks" / f"{work}.npz"

    def summary(self, job: str, result: str) -> Path:
        return self.job(job) / "summaries" / result

    def requested(self, job: str, work: str) -> Path:
        """The folder of one view or export."""
        return self.job(job) / "requested" / work

    def lock(self, name: str) -> FileLock:
        return FileLock(self.root / "database" / f"{name}.lock")

    def remove(self, *paths: Path) -> None:
        """Delete what no row points to. During a backup it is left for the next clean-up."""
        try:
            self.lock("backup").acquire(timeout=0.2).lock.release()
        except Timeout:
            return
        for path in paths:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total
