"""The settings of `generate`."""

from typing import Literal

from pydantic import Field

from steadycell.analyses.parameters import SyntheticParameters


class Parameters(SyntheticParameters):
    """Draw synthetic samples: your own cells, as if from other donors."""

    format: Literal["h5ad", "10x"] = Field(
        "h5ad", title="File format", description="AnnData files, or Cell Ranger's matrix folders."
    )
