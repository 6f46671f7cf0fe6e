"""The steps of `subsample`: Leiden on scanpy's graph, in a fixed embedding."""

from collections.abc import Sequence

import numpy as np
from anndata import AnnData

from steadycell.analyses.shape import Draws, Inputs
from steadycell.analyses.subsample.parameters import COUNTS, DEFAULT_PCS, Parameters
from steadycell.analyses.subsample.prepared import Prepared
from steadycell.analyses.subsample.summary import summarise
from steadycell.clustering.annotations import (
    default_embedding,
    integrated_embeddings,
    scored_annotations,
)
from steadycell.clustering.communities import REAL_STARTS, ranked_starts
from steadycell.clustering.depth import split_by_depth
from steadycell.clustering.graph import Graph, fuzzy_graph
from steadycell.clustering.neighbourhoods import Neighbourhoods
from steadycell.clustering.pca import principal_components
from steadycell.clustering.pipeline import by_size
from steadycell.clustering.sweep import Sweep, among_all, compact, subsample
from steadycell.context import Context
from steadycell.errors import InputError
from steadycell.sample import Sample

__all__ = ["draw_seconds", "prepare", "run_block", "summarise"]

_REFERENCE, _CELLS, _LEIDEN = range(3)
_SECONDS_A_CELL_AND_RESOLUTION = 3e-6


def prepare(inputs: Inputs, parameters: Parameters, context: Context) -> Prepared:
    cells = inputs.cells
    embedding = parameters.embedding or default_embedding(cells.obsm) or COUNTS
    points = _points(cells, embedding, parameters.n_pcs)
    neighbourhoods = Neighbourhoods.of(points, parameters.n_neighbors, parameters.fraction)
    order, *neighbours = neighbourhoods.among(np.arange(len(points)))
    graph, positions = fuzzy_graph(*neighbours), np.argsort(order)
    best, others = [], []
    for resolution in parameters.resolutions:
        context.checkpoint()
        starts = _leiden(graph, resolution, [parameters.seed, 0, _REFERENCE], REAL_STARTS)
        first, *rest = (by_size(labels[positions]) for labels in starts)
        best.append(first)
        others += rest
    annotations = scored_annotations(cells.obs, parameters.group_by, parameters.sample_by)
    by_depth = split_by_depth(Sample.of(cells), np.array(best))
    return Prepared(
        neighbourhoods=neighbourhoods,
        embedding=embedding,
        sweep=Sweep(compact(best), by_depth, annotations),
        other_starts=Sweep(compact(others), by_depth.repeat(REAL_STARTS - 1), annotations[[]]),
        embeddings=[name for name in integrated_embeddings(cells.obsm) if name != embedding],
    )


def draw_seconds(prepared: Prepared, parameters: Parameters) -> float:
    n_cells = len(prepared.neighbourhoods.points)
    return _SECONDS_A_CELL_AND_RESOLUTION * n_cells * (len(parameters.resolutions) + 1)


def run_block(prepared: Prepared, parameters: Parameters, indices: Sequence[int]) -> Draws:
    draws, n_cells = {}, len(prepared.neighbourhoods.points)
    for index in indices:
        cells = subsample(n_cells, parameters.fraction, [parameters.seed, index, _CELLS])
        cells, *neighbours = prepared.neighbourhoods.among(cells)
        graph = fuzzy_graph(*neighbours)
        seed = [parameters.seed, index, _LEIDEN]
        found = [_leiden(graph, resolution, seed, 1)[0] for resolution in parameters.resolutions]
        labels = among_all(compact(found), cells, n_cells)
        draws[index] = prepared.sweep.score(labels) | {
            "labels": labels,
            "other_starts": prepared.other_starts.jaccard(labels.repeat(REAL_STARTS - 1, axis=0)),
        }
    return draws


def _points(cells: AnnData, embedding: str, n_pcs: int | None) -> np.ndarray:
    if embedding not in cells.obsm:
        return principal_components(Sample.of(cells), n_pcs or DEFAULT_PCS).scores
    points = np.array(cells.obsm[embedding], float)[:, :n_pcs]
    if n_missing := (~np.isfinite(points)).any(axis=1).sum():
        raise InputError(
            f"{n_missing:,} cells have no position in the embedding '{embedding}'. Leave them "
            f"out with a subset, or choose another embedding: '{COUNTS}' computes PCs anew."
        )
    return points


def _leiden(graph: Graph, resolution: float, seed: list[int], n_starts: int) -> list[np.ndarray]:
    return ranked_starts(graph, "leiden", resolution, np.random.default_rng(seed), n_starts)
