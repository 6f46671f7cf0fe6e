"""The views and exports that a job offers, and what each can be asked."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from steadycell.analyses.parameters import MAX_SAMPLES, MAX_SCALE, parse
from steadycell.errors import InputError


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # True when the answer changes with each new summary, and not only with the prepared job.
    uses_result: ClassVar[bool] = False


class Embedding(Query):
    """The UMAP of the analysed cells: cell, x, y."""


class Annotations(Query):
    """The annotations of the analysed cells: cell, then a column for each."""


class Projection(Query):
    """A synthetic sample in the real cells' UMAP: cell, x, y."""

    sample: int = Field(1, ge=1, le=MAX_SAMPLES)
    scale: float | None = Field(None, ge=0, le=MAX_SCALE, description="The job's, if not given.")


class Expression(Query):
    """One gene's normalised values: cell, real, sample_001, sample_002, ..."""

    gene: str = Field(max_length=200)
    first: int = Field(1, ge=1, le=MAX_SAMPLES)
    samples: int = Field(3, ge=0, le=10)
    scale: float | None = Field(None, ge=0, le=MAX_SCALE, description="The job's, if not given.")


class Export(Query):
    @property
    def file_name(self) -> str:
        raise NotImplementedError


class Samples(Export):
    """Synthetic samples: one as an h5ad, several or 10x matrices as a zip."""

    first: int = Field(1, ge=1, le=MAX_SAMPLES)
    count: int = Field(1, ge=1, le=100)
    scale: float | None = Field(None, ge=0, le=MAX_SCALE, description="The job's, if not given.")
    format: Literal["h5ad", "10x"] = "h5ad"

    @property
    def file_name(self) -> str:
        if self.count == 1 and self.format == "h5ad":
            return f"sample_{self.first:03d}.h5ad"
        return f"samples_{self.format}.zip"


class Workbook(Export):
    """One table, or all, as an Excel workbook."""

    uses_result: ClassVar[bool] = True
    table: str | None = Field(None, pattern=r"^[a-z_]{1,40}$")

    @property
    def file_name(self) -> str:
        return f"{self.table or 'tables'}.xlsx"


class AnnotatedCells(Export):
    """The analysed cells as an h5ad, with the results written into it."""

    uses_result: ClassVar[bool] = True

    @property
    def file_name(self) -> str:
        return "results.h5ad"


class Labels(Export):
    """Cell labels as the CSV that Seurat's AddMetaData or the Loupe Browser imports."""

    uses_result: ClassVar[bool] = True
    format: Literal["seurat", "loupe"] = "seurat"

    @property
    def file_name(self) -> str:
        return f"labels_{self.format}.csv"


class Report(Export):
    """The whole result as one HTML file that opens offline."""

    uses_result: ClassVar[bool] = True

    @property
    def file_name(self) -> str:
        return "report.html"


VIEWS: dict[str, type[Query]] = {
    "embedding": Embedding,
    "annotations": Annotations,
    "projection": Projection,
    "expression": Expression,
}
EXPORTS: dict[str, type[Export]] = {
    "samples": Samples,
    "xlsx": Workbook,
    "h5ad": AnnotatedCells,
    "labels": Labels,
    "report": Report,
}


def parse_query(kinds: Mapping[str, type[Query]], name: str, values: Mapping[str, Any]) -> Query:
    """Check a request for one of `VIEWS` or `EXPORTS`."""
    if name not in kinds:
        raise InputError(f"There is no '{name}'. Choose from: {', '.join(kinds)}.")
    return parse(kinds[name], values)
