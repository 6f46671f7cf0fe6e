"""The settings of `cluster`, and the draws that they ask for."""

from itertools import pairwise, product
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, get_args

from pydantic import Field, model_validator

from steadycell.analyses.parameters import MAX_SAMPLES, MAX_SCALE, SyntheticParameters
from steadycell.clustering.parameters import (
    SEURAT_SETTING,
    GraphMethod,
    Method,
    NeighbourCount,
    PcCount,
    Resolution,
    ScoringParameters,
    Setting,
)

PAPER_SCALES = (0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.5, 2.0)
STUDIES: dict[str, dict[str, Any]] = {
    "quick": {
        "methods": ("louvain", "louvain_refined", "slm", "leiden", "kmeans"),
        "curve_samples": 10,
        "pc_counts": (10, 20),
        "neighbor_counts": (10, 20),
        "resolutions": (0.1, 0.2, 0.4, 0.8, 1.2),
    },
    "paper": {
        "methods": get_args(Method),
        "curve_samples": MAX_SAMPLES,
        "pc_counts": (10, 20, 50),
        "neighbor_counts": (10, 20, 50),
        "resolutions": (0.4, 0.8, 1.2),
    },
}
# The seed, sequencing and other cells only give the donor's figure a context.
SOURCE_SAMPLES = 20
MAX_SETTINGS = 200


class Draw(NamedTuple):
    """One unit of work. With no `scale` it reclusters real cells, not a synthetic sample.

    The grid is run if it stands for any of the `sources`, and the methods if it is `on_curve`.
    """

    sample: int
    scale: float | None
    sources: tuple[str, ...]
    on_curve: bool = False


class Parameters(ScoringParameters, SyntheticParameters):
    """Which clusters, cells, methods and settings would hold in another donor?"""

    summary_only: ClassVar[frozenset[str]] = frozenset({"threshold", "show_setting"})

    study: Literal["quick", "paper"] = Field(
        "quick",
        title="Study",
        description="quick: five methods on 10 samples at each scale, and 20 settings on all "
        "samples. paper: seven methods on all samples at each scale, and the paper's 27 settings.",
    )
    genes: int | None = Field(
        2000,
        ge=10,
        le=100_000,
        title="Genes",
        description="Keep only this many of the most variable genes.",
    )
    methods: list[Method] = Field(
        [], max_length=7, title="Methods", description="The methods to compare, if not the study's."
    )
    scales: list[Annotated[float, Field(ge=0, le=MAX_SCALE)]] = Field(
        list(PAPER_SCALES),
        min_length=1,
        max_length=20,
        title="Scales of the curves",
        description="The values of λ at which the methods are compared.",
    )
    curve_samples: int | None = Field(
        None,
        ge=1,
        le=MAX_SAMPLES,
        title="Samples at each scale",
        description="How many of the samples the curves use, if not the study's number.",
    )
    n_pcs: PcCount = Field(
        SEURAT_SETTING.n_pcs,
        title="PCs",
        description="The default setting's PCs, which all methods use.",
    )
    n_neighbors: NeighbourCount = Field(
        SEURAT_SETTING.n_neighbors,
        title="Neighbours",
        description="The default setting's nearest neighbours.",
    )
    default_resolution: Resolution = Field(
        SEURAT_SETTING.resolution,
        title="Resolution",
        description="The default setting's resolution.",
    )
    n_clusters: int | None = Field(
        None,
        ge=2,
        le=200,
        title="Number of clusters (K)",
        description="For k-means, Ward and the Gaussian mixture. Without it, as many as Louvain "
        "finds in the real sample.",
    )
    pc_counts: list[PcCount] = Field(
        [],
        max_length=10,
        title="PCs to try",
        description="The grid's numbers of PCs, if not the study's. The default's is added.",
    )
    neighbor_counts: list[NeighbourCount] = Field(
        [],
        max_length=10,
        title="Neighbours to try",
        description="The grid's numbers of neighbours, if not the study's. The default's is added.",
    )
    resolutions: list[Resolution] = Field(
        [],
        max_length=30,
        title="Resolutions to try",
        description="The grid's resolutions, if not the study's. The default's is added.",
    )
    grid_method: GraphMethod = Field(
        "louvain", title="Method of the grid", description="The method whose settings are tried."
    )
    show_setting: int | None = Field(
        None,
        ge=1,
        le=MAX_SETTINGS,
        title="Setting to show",
        description="Give the clusters of this row of the settings table, not the recommended one.",
    )

    @model_validator(mode="after")
    def _grid_fits(self) -> Self:
        n_settings = len(self.grid)
        if n_settings > MAX_SETTINGS:
            raise ValueError(f"The grid has {n_settings} settings; the limit is {MAX_SETTINGS}")
        if (self.show_setting or 0) > n_settings:
            raise ValueError(f"show_setting must be a row of the grid, from 1 to {n_settings}")
        return self

    @property
    def default(self) -> Setting:
        return Setting(self.n_pcs, self.n_neighbors, self.default_resolution)

    @property
    def grid(self) -> list[Setting]:
        axes = zip(("pc_counts", "neighbor_counts", "resolutions"), self.default, strict=True)
        values = (sorted({*self._chosen(name), default}) for name, default in axes)
        return [Setting._make(setting) for setting in product(*values)]

    @property
    def compared_methods(self) -> list[str]:
        return [method for method in get_args(Method) if method in self._chosen("methods")]

    @property
    def n_draws(self) -> int:
        return sum(len(samples) * len(self._draws_of(samples[0])) for samples in self._stages())

    def draw(self, index: int) -> Draw:
        """Draws go sample by sample, so that every λ comes once before any comes twice."""
        for samples in self._stages():
            size = len(self._draws_of(samples[0]))
            if index < size * len(samples):
                return self._draws_of(samples[index // size])[index % size]
            index -= size * len(samples)
        raise IndexError(index)

    def _stages(self) -> list[range]:
        """Runs of samples that each have the same draws."""
        ends = (0, SOURCE_SAMPLES, self._chosen("curve_samples"), self.samples)
        return [range(*pair) for pair in pairwise(sorted({min(e, self.samples) for e in ends}))]

    def _draws_of(self, sample: int) -> list[Draw]:
        curve = self.scales if sample < self._chosen("curve_samples") else []
        sources = {"donor": self.scale} | ({"sequencing": 0.0} if sample < SOURCE_SAMPLES else {})
        draws = [
            Draw(sample, scale, tuple(s for s in sources if sources[s] == scale), scale in curve)
            for scale in dict.fromkeys([*sources.values(), *sorted(curve, reverse=True)])
        ]
        if sample < SOURCE_SAMPLES:
            draws += [Draw(sample, None, ("seed",)), Draw(sample, None, ("cells",))]
        return draws

    def _chosen(self, name: str) -> Any:
        return getattr(self, name) or STUDIES[self.study][name]
