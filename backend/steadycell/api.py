"""The library's functions. Each takes AnnData or paths, and leaves its inputs as they were.

Keywords are the analysis's parameters, named as in REST and on the command line, the other
`Sources`, and `workers`, `cache` and `progress` as `analyses.local.run` describes them.
"""

from pathlib import Path
from typing import Any

from steadycell.analyses import local, shape
from steadycell.analyses.parameters import parse_parameters
from steadycell.analyses.sources import Sources
from steadycell.context import Context
from steadycell.model import Model
from steadycell.result import Result


def fit(cells: Any, bulk: Any = None, *, cache: str | Path | None = None, **options: Any) -> Model:
    """Fit scStable's model of the cells and of the bulk's variation between samples.

    >>> model = steadycell.fit(adata, "bulk.csv")
    >>> model.sample(1, scale=1.0, seed=0)
    """
    sources, settings = Sources.split(cells=cells, bulk=bulk, **options)
    parameters = parse_parameters("generate", settings)
    context = Context(None if cache is None else Path(cache))
    return shape.prepare("generate", sources.read(), parameters, context).prepared.model


def generate(cells: Any, bulk: Any = None, **options: Any) -> Result:
    """Draw synthetic samples and summarise them. With `out`, write them into that folder.

    >>> steadycell.generate(adata, "bulk.csv", samples=10, out="samples")
    """
    return analyse("generate", cells=cells, bulk=bulk, **options)


def de(cells: Any, bulk: Any = None, **options: Any) -> Result:
    """Differential expression with quantile intervals (scStable's Eq. 13 and 14) and verdicts.

    >>> result = steadycell.de(adata, "bulk.csv", group_by="cell_type", groups=["B", "T"])
    >>> result.tables["de"].query("verdict == 'stable'")
    """
    return analyse("de", cells=cells, bulk=bulk, **options)


def cluster(cells: Any, bulk: Any = None, **options: Any) -> Result:
    """Stability of clusters, cells, methods and settings (scStable's Eq. 15 to 20).

    >>> steadycell.cluster(adata, "bulk.csv").to_adata(adata)
    """
    return analyse("cluster", cells=cells, bulk=bulk, **options)


def subsample(cells: Any, **options: Any) -> Result:
    """Cluster-wise Jaccard stability under subsampling (Hennig 2007). Needs no bulk.

    >>> steadycell.subsample(adata, resolutions=[0.2, 0.4, 0.8]).tables["resolutions"]
    """
    return analyse("subsample", cells=cells, **options)


def validate(cells: Any, bulk: Any = None, **options: Any) -> Result:
    """How like the real cells, the bulk and any held-out donors the synthetic samples are.

    >>> steadycell.validate(adata, "bulk.csv", sample_by="donor").headline
    """
    return analyse("validate", cells=cells, bulk=bulk, **options)


def analyse(
    analysis: str,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    cache: str | Path | None = None,
    progress: local.Progress | None = None,
    **options: Any,
) -> Result:
    """Run an analysis by name. With `out`, also write its tables into that folder."""
    sources, settings = Sources.split(**options)
    parameters = parse_parameters(analysis, settings)
    return local.run(
        analysis,
        sources.read(),
        parameters,
        workers=workers,
        out=None if out is None else Path(out),
        cache=None if cache is None else Path(cache),
        progress=progress,
        sources=sources.names(),
    )
