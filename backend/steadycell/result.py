"""The result of any analysis, whether it ran here or on a server."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from steadycell.analyses import ALGORITHM_VERSION
from steadycell.errors import InputError
from steadycell.files import write_file
from steadycell.spreadsheets import csv_bytes

if TYPE_CHECKING:
    from anndata import AnnData
    from plotly.graph_objects import Figure

FORMAT_VERSION = 1
CAVEAT = (
    "Stability is robustness to the modelled variation. Synthetic samples are not biological "
    "replicates, cell-type proportions are fixed, and a sensitive finding is not a false one."
)


class LazyTables(Mapping[str, pd.DataFrame]):
    """Tables that are each fetched on their first use."""

    def __init__(self, names: Iterable[str], fetch: Callable[[str], pd.DataFrame]) -> None:
        self._tables: dict[str, pd.DataFrame | None] = dict.fromkeys(names)
        self._fetch = fetch

    def __getitem__(self, name: str) -> pd.DataFrame:
        table = self._tables[name]
        if table is None:
            table = self._tables[name] = self._fetch(name)
        return table

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)


def _versions() -> dict[str, str]:
    packages = ("steadycell", "numpy", "scipy", "numba", "scikit-learn", "anndata")
    return {name: version(name) for name in packages} | {"algorithm": str(ALGORITHM_VERSION)}


@dataclass(repr=False)
class Result:
    """Tables, figures and the answer in a sentence.

    `facts` holds single values (JSON), such as the recommended setting. `notes` say what was
    dropped, merged or assumed. `methods` is prose written from the settings really used.
    A table named `cells` has a row for each cell, named in its `cell` column.
    """

    analysis: str
    parameters: dict[str, Any]
    draws_done: int
    draws_total: int
    headline: str
    tables: Mapping[str, pd.DataFrame]
    methods: str
    facts: dict[str, Any]
    notes: list[str]
    versions: dict[str, str] = field(default_factory=_versions)
    viewer: Callable[[str, dict[str, Any]], pd.DataFrame] | None = None
    exporter: Callable[[str, dict[str, Any], "Result", Path], object] | None = None

    def __repr__(self) -> str:
        answer = f"{self.partial_notice} {self.headline}".strip()
        return f"<{self.analysis} result: {answer} Tables: {', '.join(self.tables)}>"

    @property
    def partial(self) -> bool:
        return self.draws_done < self.draws_total

    @property
    def partial_notice(self) -> str:
        if not self.partial:
            return ""
        return f"Partial result: {self.draws_done:,} of {self.draws_total:,} draws."

    @property
    def figures(self) -> dict[str, "Figure"]:
        """Plotly figures by name. The first call that needs the UMAP computes it."""
        return import_module(f"steadycell.plots.{self.analysis}").figures(self)

    def view(self, name: str, **query: Any) -> pd.DataFrame:
        """A table that is computed on request; `steadycell.views.queries` lists them."""
        if self.viewer is None:
            raise InputError(f"The view '{name}' needs the data that this result came from.")
        return self.viewer(name, query)

    def export(self, name: str, path: str | Path, **query: Any) -> None:
        """Write a file: `report`, `xlsx`, `h5ad`, `labels` or `samples`."""
        if self.exporter is None:
            raise InputError(f"The export '{name}' needs the data that this result came from.")
        self.exporter(name, query, self, Path(path))

    def to_adata(self, adata: "AnnData") -> "AnnData":
        """A copy of `adata` with per-cell results in `obs` and all other tables in `uns`."""
        annotated = adata.copy()
        import_module("steadycell.views.write_back").write_back(self, annotated)
        return annotated

    def save(self, folder: str | Path) -> None:
        """Write each table as CSV, and the answer, settings and notes as `result.json`."""
        folder = Path(folder)
        for name, table in self.tables.items():
            write_file(folder / f"{name}.csv", csv_bytes(table))
        write_file(folder / "result.json", json.dumps(self.to_json(), indent=2).encode())

    def to_json(self) -> dict[str, Any]:
        """Everything but the content of the tables."""
        values = {name: getattr(self, name) for name in _JSON_FIELDS}
        return {
            "format": FORMAT_VERSION,
            "partial": self.partial,
            **values,
            "tables": [*self.tables],
        }

    @classmethod
    def from_json(cls, values: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> "Result":
        return cls(**{name: values[name] for name in _JSON_FIELDS}, tables=tables)


_NOT_JSON = ("tables", "viewer", "exporter")
_JSON_FIELDS = [item.name for item in fields(Result) if item.name not in _NOT_JSON]
