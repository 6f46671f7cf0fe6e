"""The steps of `cluster`: the real sample and each draw go through the same pipeline."""

from collections.abc import Iterable, Sequence

import numpy as np

from steadycell.analyses.cluster.parameters import Draw, Parameters
from steadycell.analyses.cluster.prepared import Prepared
from steadycell.analyses.cluster.summary import summarise
from steadycell.analyses.shape import Draws, Inputs
from steadycell.clustering.agreement import agreement, overlaps
from steadycell.clustering.annotations import integrated_embeddings, scored_annotations
from steadycell.clustering.communities import REAL_STARTS
from steadycell.clustering.depth import split_by_depth
from steadycell.clustering.parameters import SUBSAMPLE_FRACTION
from steadycell.clustering.pca import principal_components
from steadycell.clustering.pipeline import Recipe, cluster_all
from steadycell.clustering.sweep import Sweep, among_all, compact, subsample
from steadycell.context import Context
from steadycell.model import fit_model
from steadycell.sample import Sample

__all__ = ["draw_seconds", "prepare", "run_block", "summarise"]

# Random streams beside the model's own, which are 0 and 1.
_REAL, _SYNTHETIC, _RESEEDED, _SUBSAMPLE = 2, 3, 4, 5
_SECONDS_A_CELL_AND_SETTING = 4e-6


def prepare(inputs: Inputs, parameters: Parameters, context: Context) -> Prepared:
    # A shift for each sample would invent batches, and split clusters that the real ones share.
    label_free = parameters.model_copy(update={"sample_by": None})
    model = fit_model(inputs.cells, inputs.bulk, label_free, context)
    grid, methods = _grid(parameters), _methods(parameters)
    real = model.real(inputs.cells)
    scores = _scores(real, grid)
    seed = [parameters.seed, 0, _REAL]
    louvain = Recipe("louvain", parameters.default)
    context.checkpoint()
    found = cluster_all(scores, [*grid, louvain], seed, n_starts=REAL_STARTS)
    n_clusters = parameters.n_clusters or int(found[louvain].max()) + 1
    context.checkpoint()
    found |= cluster_all(scores, methods, seed, n_clusters, REAL_STARTS)
    annotations = scored_annotations(inputs.cells.obs, parameters.group_by, parameters.sample_by)
    labels = compact([found[recipe] for recipe in grid])
    return Prepared(
        model=model,
        scores=scores,
        sweep=Sweep(labels, split_by_depth(real, labels), annotations),
        method_labels=compact([found[recipe] for recipe in methods]),
        n_clusters=n_clusters,
        embeddings=integrated_embeddings(inputs.cells.obsm),
    )


def draw_seconds(prepared: Prepared, parameters: Parameters) -> float:
    return _SECONDS_A_CELL_AND_SETTING * len(prepared.scores) * (len(parameters.grid) + 10)


def run_block(prepared: Prepared, parameters: Parameters, indices: Sequence[int]) -> Draws:
    return {index: _run_draw(prepared, parameters, parameters.draw(index)) for index in indices}


def _run_draw(prepared: Prepared, parameters: Parameters, draw: Draw) -> dict[str, np.ndarray]:
    grid = _grid(parameters) if draw.sources else []
    methods = _methods(parameters) if draw.on_curve else []
    n_cells, seed = len(prepared.scores), [parameters.seed, draw.sample]
    cells = np.arange(n_cells)
    if draw.scale is not None:
        drawn = prepared.model.draw(draw.sample, scale=draw.scale, seed=parameters.seed)
        scores, stream = _scores(drawn, grid + methods), _SYNTHETIC
        del drawn
    elif "cells" in draw.sources:
        cells = subsample(n_cells, SUBSAMPLE_FRACTION, [*seed, _SUBSAMPLE])
        scores, stream = prepared.scores[cells], _RESEEDED
    else:
        scores, stream = prepared.scores, _RESEEDED
    found = cluster_all(scores, grid + methods, [*seed, stream], prepared.n_clusters)

    arrays = {}
    if grid:
        labels = among_all(compact([found[recipe] for recipe in grid]), cells, n_cells)
        arrays = prepared.sweep.score(labels)
        arrays["agreement"] = _agreements(prepared.sweep.labels, labels)
        if "donor" in draw.sources:
            arrays["labels"] = labels
    if methods:
        arrays["methods"] = _agreements(prepared.method_labels, (found[m] for m in methods))
    return arrays


def _agreements(real: np.ndarray, found: Iterable[np.ndarray]) -> np.ndarray:
    return np.array([agreement(overlaps(*pair)) for pair in zip(real, found, strict=True)])


def _grid(parameters: Parameters) -> list[Recipe]:
    return [Recipe(parameters.grid_method, setting) for setting in parameters.grid]


def _methods(parameters: Parameters) -> list[Recipe]:
    return [Recipe(method, parameters.default) for method in parameters.compared_methods]


def _scores(sample: Sample, recipes: list[Recipe]) -> np.ndarray:
    return principal_components(sample, max(recipe.setting.n_pcs for recipe in recipes)).scores
