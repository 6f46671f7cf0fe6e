"""Where the inputs of a local run come from: files, or objects in memory."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from anndata import AnnData

from steadycell.analyses.parameters import parse
from steadycell.analyses.shape import Inputs
from steadycell.errors import InputError
from steadycell.genes.sets import read_gmt
from steadycell.io.annotations import annotate
from steadycell.io.options import ReadOptions
from steadycell.io.read import read_bulk, read_cells
from steadycell.references.library import ReferenceLibrary

_BULK_PREFIX = "bulk_"


@dataclass(frozen=True)
class Sources:
    """Each is a path, or an object that the reader takes. The `_b` ones are a second condition's.

    `annotations` and `sample_sheet` are tables that describe the cells and the bulk samples.
    """

    cells: Any
    cell_options: ReadOptions
    bulk_options: ReadOptions
    bulk: Any = None
    tissue: str | None = None
    cells_b: Any = None
    bulk_b: Any = None
    annotations: Any = None
    annotations_b: Any = None
    sample_sheet: Any = None
    sample_sheet_b: Any = None
    gene_sets: Any = None

    @classmethod
    def split(cls, **options: Any) -> tuple["Sources", dict[str, Any]]:
        """Take the sources and read options (`layer`, `bulk_strand`, ...) out of the keywords."""

        def read_options(prefix: str) -> ReadOptions:
            given = [name for name in ReadOptions.model_fields if prefix + name in options]
            return parse(ReadOptions, {name: options.pop(prefix + name) for name in given})

        given = {name: options.pop(name) for name in _INPUT_NAMES if name in options}
        cell_options, bulk_options = read_options(""), read_options(_BULK_PREFIX)
        return cls(cell_options=cell_options, bulk_options=bulk_options, **given), options

    def read(self) -> Inputs:
        if self.bulk is not None and self.tissue is not None:
            raise InputError("Give a bulk or a tissue, not both.")
        bulk = self.bulk if self.tissue is None else ReferenceLibrary().load(self.tissue)
        gene_sets = self.gene_sets
        return Inputs(
            cells=self._cells(self.cells, self.annotations),
            bulk=None if bulk is None else self._bulk(bulk, self.sample_sheet),
            cells_b=None if self.cells_b is None else self._cells(self.cells_b, self.annotations_b),
            bulk_b=None if self.bulk_b is None else self._bulk(self.bulk_b, self.sample_sheet_b),
            gene_sets=read_gmt(Path(gene_sets)) if isinstance(gene_sets, str | Path) else gene_sets,
        )

    def names(self) -> dict[str, Any]:
        """The keywords that give these sources again. An object in memory gets a file's name."""
        given = {name: getattr(self, name) for name in _INPUT_NAMES}
        names = {name: _name(name, value) for name, value in given.items() if value is not None}
        for prefix, options in (("", self.cell_options), (_BULK_PREFIX, self.bulk_options)):
            names |= {prefix + name: value for name, value in options if value is not None}
        return names

    def _cells(self, source: Any, annotations: Any) -> AnnData:
        cells = read_cells(source, self.cell_options)
        # Analyses work gene by gene; converting here lets the reader's copy be freed.
        cells = AnnData(
            cells.X.tocsc(), obs=cells.obs, var=cells.var, obsm=dict(cells.obsm), uns=cells.uns
        )
        return cells if annotations is None else annotate(cells, annotations)

    def _bulk(self, source: Any, sheet: Any) -> AnnData:
        bulk = read_bulk(source, self.bulk_options)
        return bulk if sheet is None else annotate(bulk, sheet)


_INPUT_NAMES = [item.name for item in fields(Sources) if item.type is not ReadOptions]


def _name(role: str, source: Any) -> str | list[str]:
    if isinstance(source, list | tuple):
        return [str(path) for path in source]
    if isinstance(source, str | Path):
        return str(source)
    suffix = "gmt" if role == "gene_sets" else "h5ad" if isinstance(source, AnnData) else "csv"
    return f"{role}.{suffix}"
