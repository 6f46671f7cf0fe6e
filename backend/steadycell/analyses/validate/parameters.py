"""The settings of `validate`."""

from pydantic import Field

from steadycell.analyses.parameters import SyntheticParameters

FEWEST_SAMPLES = 20


class Parameters(SyntheticParameters):
    """Check that synthetic samples look like your cells and vary like the bulk or real donors."""

    samples: int = Field(
        100,
        ge=1,
        le=1000,
        title="Samples",
        description=f"How many samples to draw. A variance needs {FEWEST_SAMPLES}, so at least "
        "that many are drawn.",
    )
    sample_by: str | None = Field(
        None,
        title="Donor column",
        description="With three or more donors, the model learns from one, and its variation is "
        "compared with that of the others.",
    )
    reference_donor: str | None = Field(
        None,
        title="Reference donor",
        description="The donor that the model learns from. By default, one of typical size.",
    )

    @property
    def judged_scale(self) -> float:
        """The λ that is set beside λ = 0 and judged against held-out donors."""
        return self.scale or 1.0

    @property
    def n_draws(self) -> int:
        return max(self.samples, FEWEST_SAMPLES)
