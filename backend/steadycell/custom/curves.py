"""How well each of several analyses agrees with itself as variation grows (Eq. 19 and 20)."""

from collections.abc import Callable, Mapping
from functools import partial
from numbers import Real
from typing import Annotated, Any

import numpy as np
import pandas as pd
from anndata import AnnData
from pydantic import Field
from scipy.special import stdtrit

from steadycell.analyses.cluster.parameters import PAPER_SCALES
from steadycell.analyses.parameters import MAX_SCALE
from steadycell.custom import reruns
from steadycell.errors import InputError
from steadycell.result import Result

Similarity = Callable[[Any, Any], float]


class Parameters(reruns.Parameters):
    scales: list[Annotated[float, Field(ge=0, le=MAX_SCALE)]] = Field(
        list(PAPER_SCALES), min_length=1
    )


def stability_curves(
    cells: Any,
    bulk: Any = None,
    *,
    functions: Mapping[str, reruns.Analysis],
    similarity: Similarity | Mapping[str, Similarity],
    **options: Any,
) -> Result:
    """Each function's mean `similarity(real output, synthetic output)` at each of `scales`.

    This is scStable's Eq. 19 and 20. A function takes an AnnData of counts, which it may change,
    and returns anything. Other keywords are the shared ones, `scales` and `group_by`.

    >>> steadycell.stability_curves(
    ...     adata, "bulk.csv", functions={"Leiden": leiden, "k-means": k_means},
    ...     similarity=sklearn.metrics.adjusted_rand_score,
    ... ).tables["methods"]
    """
    similarities = similarity if isinstance(similarity, Mapping) else {"similarity": similarity}
    if not isinstance(functions, Mapping) or not functions or not similarities:
        raise InputError("Give functions as a dict from names to functions, and a similarity.")
    if "scale" in options:
        raise InputError("scale: a curve is drawn at several. Give them as a list, in scales.")
    run = reruns.Reruns.fit(Parameters, cells=cells, bulk=bulk, **options)
    scales, samples = sorted(set(run.parameters.scales)), run.parameters.samples
    real = run.on_real(partial(_outputs, functions))
    scored = run.on_synthetic(partial(_scores, functions, similarities, real), scales)
    values = pd.DataFrame(
        [
            (method, scale, metric, number, scores[method, metric])
            for method in functions
            for metric in similarities
            for scale in scales
            for number, scores in enumerate(scored[scale], 1)
        ],
        columns=["method", "scale", "metric", "sample", "value"],
    )
    groups = values.groupby(["method", "scale", "metric"], sort=False)["value"]
    reach = stdtrit(groups.count() - 1, 0.975) * groups.sem()
    mean = groups.mean()
    columns = {"mean": mean, "low": mean - reach, "high": mean + reach, "n_samples": groups.count()}
    curves = pd.DataFrame(columns).reset_index()

    heights = mean.to_numpy().reshape(len(functions), -1, len(scales)).mean(axis=1)
    areas = np.trapezoid(heights, scales) / np.ptp(scales) if len(scales) > 1 else heights[:, 0]
    methods = pd.DataFrame({"method": list(functions), "area": areas})
    methods = methods.sort_values("area", ascending=False, kind="stable", ignore_index=True)
    notes = []
    if n_missing := values["value"].isna().sum():
        notes.append(f"Similarities that are NaN, and left out of the means: {n_missing:,}.")
    ranking = ", ".join(f"{row.method} {row.area:.3g}" for row in methods.itertuples())
    return run.result(
        "stability_curves",
        f"Mean similarity to the real sample's output, most stable first: {ranking}.",
        {"methods": methods, "curves": curves, "values": values},
        f"Each analysis was repeated on {samples:,} synthetic samples at λ = "
        f"{', '.join(f'{scale:g}' for scale in scales)}. Analyses were ranked by the area under "
        "their curve of mean similarity to their output on the real sample.",
        notes,
    )


def _outputs(functions: Mapping[str, reruns.Analysis], adata: AnnData) -> dict[str, Any]:
    return {name: function(adata.copy()) for name, function in functions.items()}


def _scores(
    functions: Mapping[str, reruns.Analysis],
    similarities: Mapping[str, Similarity],
    real: Mapping[str, Any],
    adata: AnnData,
) -> dict[tuple[str, str], float]:
    scores: dict[tuple[str, str], float] = {}
    for method, output in _outputs(functions, adata).items():
        for metric, similarity in similarities.items():
            score = similarity(real[method], output)
            if not isinstance(score, Real | np.bool_):
                raise InputError(
                    f"A similarity must return one number, not {type(score).__name__}."
                )
            scores[method, metric] = float(score)
    return scores
