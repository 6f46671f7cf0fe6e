"""The parameters that analyses share, and how any analysis's parameters are parsed."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from steadycell.analyses import NAMES, module_of
from steadycell.errors import InputError

MAX_SAMPLES = 10_000
MAX_SCALE = 5.0
# Lists whose two items follow one option on the command line.
PAIRS = ("groups",)
Settings = TypeVar("Settings", bound=BaseModel)


class BaseParameters(BaseModel):
    """A subclass's docstring is the analysis's help; a field's title is its label in forms."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    needs_bulk: ClassVar[bool] = False
    # Only `summarise` reads these, so a finished job can change them without a rerun.
    summary_only: ClassVar[frozenset[str]] = frozenset()

    samples: int = Field(
        100, ge=1, le=MAX_SAMPLES, title="Samples", description="How many samples to draw."
    )
    seed: int = Field(
        0, ge=0, lt=2**32, title="Seed", description="The same seed gives the same result."
    )
    sample_by: str | None = Field(
        None,
        title="Donor or batch column",
        description="The annotation that tells pooled donors or batches apart.",
    )
    subset_by: str | None = Field(
        None, title="Subset column", description="Analyse only some levels of this annotation."
    )
    subset_levels: list[str] = Field(
        [], max_length=1000, title="Subset levels", description="The levels of subset_by to keep."
    )
    min_genes: int = Field(
        0,
        ge=0,
        le=100_000,
        title="Fewest genes in a cell",
        description="Leave out cells with fewer genes detected.",
    )
    max_mito: float = Field(
        1.0,
        ge=0,
        le=1,
        title="Largest mitochondrial share",
        description="Leave out cells with a larger share (0 to 1) of mitochondrial counts.",
    )

    @property
    def n_draws(self) -> int:
        """The units of work. Raising `samples` must append draws and keep the earlier ones."""
        return self.samples


class SyntheticParameters(BaseParameters):
    """For analyses that draw synthetic samples."""

    needs_bulk: ClassVar[bool] = True

    scale: float = Field(
        1.0,
        ge=0,
        le=MAX_SCALE,
        title="Scale of variation (λ)",
        description="0 sequences the same donor again, 1 adds the bulk's variation, 2 is a "
        "stress test.",
    )
    genes: int | None = Field(
        None,
        ge=10,
        le=100_000,
        title="Genes",
        description="Keep only this many of the most variable genes.",
    )
    bulk_group_by: str | None = Field(
        None,
        title="Bulk group column",
        description="The sample sheet's column whose group differences are not donor variation. "
        "Without it, clearly separate groups are found and their difference is removed.",
    )
    bulk_group: str | None = Field(
        None,
        title="Bulk group",
        description="Use only this group of bulk samples. 'all' counts all variation between them "
        "as donor variation.",
    )


def parameters_class(analysis: str) -> type[BaseParameters]:
    if analysis not in NAMES:
        raise InputError(f"There is no analysis '{analysis}'. Choose from: {', '.join(NAMES)}.")
    return module_of(analysis, "parameters").Parameters


def parse_parameters(analysis: str, values: Mapping[str, Any]) -> BaseParameters:
    return parse(parameters_class(analysis), values)


def parse(cls: type[Settings], values: Mapping[str, Any]) -> Settings:
    """Validate a user's settings; a refusal is one sentence for each faulty setting."""
    try:
        return cls.model_validate(values)
    except ValidationError as error:
        raise InputError(describe_faults(error, cls)) from None


def option_name(cls: type[BaseModel], name: str) -> str:
    """A parameter on the command line: with dashes, and a list's in the singular."""
    singular = name.removesuffix("s")
    repeats = get_origin(cls.model_fields[name].annotation) is list and name not in PAIRS
    chosen = singular if repeats and singular not in cls.model_fields else name
    return "--" + chosen.replace("_", "-")


def describe_faults(error: ValidationError, cls: type[BaseModel]) -> str:
    sentences = []
    for fault in error.errors()[:5]:
        name = str(fault["loc"][0]) if fault["loc"] else ""
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if fault["type"] == "extra_forbidden":
            message = f"there is no such setting. Choose from: {', '.join(cls.model_fields)}"
        sentences.append(f"{name}: {message}." if name else f"{message}.")
    return " ".join(sentences)
