"""Counts in R's containers: Seurat 2 to 5, (SingleCell/Summarized)Experiment, matrices, lists."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from steadycell.errors import InputError
from steadycell.io.formats.r_parser import Node, parse
from steadycell.io.formats.r_values import (
    column_of,
    names_of,
    read_embedding,
    read_frame_of,
    read_transposed,
    shape_of,
    values_of,
)
from steadycell.io.found import Found, Kind
from steadycell.io.gene_rows import with_index
from steadycell.io.labels import is_embedding
from steadycell.io.names import orientation_of
from steadycell.io.options import ReadOptions
from steadycell.io.scales import Layer, counts_first, is_partial, peek, read_layer
from steadycell.io.tables.counts import read_frame
from steadycell.io.upload import File

_NOT_RNA = re.compile(
    r"adt|hto|cite|prot|antibod|atac|peak|chromvar|activity|crispr|gdo|cmo|integrated|predict|"
    r"unspliced|ambiguous|control|blank",
    re.IGNORECASE,
)


def read_r(file: File, kind: Kind, options: ReadOptions) -> Found:
    with file.plain.open("rb") as stream:
        root = parse(stream, file.plain.stat().st_size)
        layers = _layers(root, kind, options) or _layers_of_members(root, kind, options)
        if not layers:
            what = (root.texts("class") or [root.type.name.lower()])[0]
            raise InputError(
                f"This R object ({what}) holds no matrix of counts. Counts that R keeps in other "
                "files (BPCells, HDF5Array) must be brought in first: as(counts, 'dgCMatrix')."
            )
        return read_layer(layers, kind, options.layer)


def _layers(node: Node, kind: Kind, options: ReadOptions) -> list[Layer]:
    if node.get("meta.data"):
        return _seurat_layers(node)
    if node.get("colData"):
        return _experiment_layers(node)
    if shape_of(node):
        return [_layer("matrix", [node], partial(_read_bare_matrix, node, kind, options))]
    if "data.frame" in node.texts("class"):
        table = read_frame_of(node)
        if table.select_dtypes("number").size:
            # Lengths and coordinates may be among the numbers, so the values are judged later.
            return [Layer("table", np.ones(1), partial(_read_data_frame, table, kind, options))]
    return []


def _layers_of_members(root: Node, kind: Kind, options: ReadOptions) -> list[Layer]:
    """A saved workspace, a DGEList, or what Read10X and tximport return."""
    members = root.items()
    layers = [
        replace(
            layer,
            name=name if layer.name in ("matrix", "table") else f"{name}/{layer.name}",
            automatic=layer.automatic and not _NOT_RNA.search(name),
        )
        for name in sorted(members, key=counts_first)
        for layer in _layers(members[name], kind, options)
    ]
    # A data frame beside a matrix or an object is more likely to describe it than to hold counts.
    return sorted(layers, key=lambda layer: len(layer.sample) == 1)


def _layer(name: str, matrices: list[Node], load: partial[Found], automatic: bool = True) -> Layer:
    sample = np.concatenate([peek(values_of(matrix)) for matrix in matrices[:10]])
    return Layer(name, sample, load, automatic)


def _read_data_frame(table: pd.DataFrame, kind: Kind, options: ReadOptions) -> Found:
    return replace(read_frame(table, kind, options), format="R data frame")


def _read_bare_matrix(matrix: Node, kind: Kind, options: ReadOptions) -> Found:
    rows, columns = names_of(matrix)
    way, notes = orientation_of(rows, columns, "", kind, options)
    counts = read_transposed(matrix)
    if way == "genes_in_columns":
        counts, rows, columns = counts.T, columns, rows
    found = _found("R matrix", counts, rows, columns)
    found.notes += notes
    found.offer("orientation", way, ["genes_in_rows", "genes_in_columns"])
    return found


def _found(format: str, counts: sparse.spmatrix, genes: list[str], cells: list[str]) -> Found:
    if not genes:
        raise InputError("The matrix has no gene names. Set its rownames and save it again.")
    names = pd.Index(cells or [str(n + 1) for n in range(counts.shape[0])], dtype=object)
    return Found(format, counts, pd.DataFrame(index=names), pd.DataFrame({"": genes}))


def _add_embeddings(found: Found, matrices: dict[str, Node | None]) -> None:
    cells = found.observations.index
    for name, matrix in matrices.items():
        if matrix and (shape := shape_of(matrix)) and is_embedding(shape, shape[0]):
            key = f"X_{name.lower().removeprefix('x_')}"
            found.embeddings[key] = read_embedding(matrix, cells)


def _seurat_layers(seurat: Node) -> list[Layer]:
    # Version 2 has no assays: the object itself holds the matrices.
    assays = seurat["assays"].items() if seurat.get("assays") else {"RNA": seurat}
    active = seurat.texts("active.assay")
    layers = []
    for name in sorted(assays, key=lambda one: (one != "RNA", one == "SCT", one not in active)):
        for slot, parts in _assay_matrices(assays[name]).items():
            load = partial(_read_seurat, seurat, name, assays[name], parts)
            layers.append(
                _layer(f"{name}/{slot}", list(parts.values()), load, not _NOT_RNA.search(name))
            )
    return layers


def _assay_matrices(assay: Node) -> dict[str, dict[str, Node]]:
    """For counts and data, their matrices by name: version 5 may split them by sample."""
    if layers := assay.get("layers"):
        stored: dict[str, Node | None] = dict(layers.items())
    else:
        stored = {"counts": assay.get("counts") or assay.get("raw.data"), "data": assay.get("data")}
    slots = {}
    for slot in ("counts", "data"):
        names = [slot] if slot in stored else [one for one in stored if one.startswith(f"{slot}.")]
        parts = {name: matrix for name in names if (matrix := stored[name]) and shape_of(matrix)}
        if names and len(parts) == len(names):
            slots[slot] = parts
    return slots


def _read_seurat(seurat: Node, name: str, assay: Node, parts: dict[str, Node]) -> Found:
    if assay.get("layers"):
        found = _read_assay5(assay, parts)
    else:
        (matrix,) = parts.values()
        found = _found("Seurat", read_transposed(matrix), *names_of(matrix))
    if name == "SCT":
        found.notes.append("These counts were corrected by SCTransform. Raw RNA counts are better.")
    cells = found.observations.index
    table = read_frame_of(seurat["meta.data"])
    identities = seurat.get("active.ident") or seurat.get("ident")
    if identities and len(identities.value) == len(table) and "active.ident" not in table:
        labels = pd.Series(column_of(identities), index=identities.texts("names") or table.index)
        table["active.ident"] = labels
    if table.index.is_unique and cells.isin(table.index).any():
        found.observations = table.reindex(cells)
    else:
        found.notes.append("The metadata were left out: their row names are not the cells' names.")
    reductions = seurat.get("reductions") or seurat.get("dr")
    members = reductions.items() if reductions else {}
    _add_embeddings(found, {key: one.get("cell.embeddings") for key, one in members.items()})
    return found


def _read_assay5(assay: Node, parts: dict[str, Node]) -> Found:
    """Layers have no names of their own; two tables say which genes and cells each one has."""
    (genes, has_gene), (cells, has_cell) = (
        _membership(assay[one]) for one in ("features", "cells")
    )
    in_any = np.logical_or.reduce([has_gene[name] for name in parts])
    matrices, rows = [], []
    for name, matrix in parts.items():
        counts = read_transposed(matrix).tocsr()
        columns = np.flatnonzero(has_gene[name][in_any]).astype(np.int32)
        if counts.shape != (has_cell[name].sum(), len(columns)):
            raise InputError(f"The layer {name} does not fit the object's cell and gene names.")
        if len(columns) < in_any.sum():
            entries = (counts.data, columns[counts.indices], counts.indptr)
            counts = sparse.csr_matrix(entries, shape=(counts.shape[0], in_any.sum()))
        matrices.append(counts)
        rows.append(np.flatnonzero(has_cell[name]))
    order = np.concatenate(rows)
    if len(np.unique(order)) < len(order):
        raise InputError("Its layers of counts overlap. Join them in R with JoinLayers.")
    counts = matrices.pop() if len(parts) == 1 else sparse.vstack(matrices, format="csr")
    matrices.clear()
    if (np.diff(order) < 0).any():
        counts = counts[np.argsort(order)]
    found = _found("Seurat", counts, genes[in_any].tolist(), cells[np.sort(order)].tolist())
    if len(parts) > 1:
        found.notes.append(
            f"The {len(parts)} layers of counts were joined as JoinLayers does: a gene that a "
            "layer lacks is zero there."
        )
    return found


def _membership(table: Node) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    names, layers = names_of(table)
    is_member = table.value[:].reshape(len(layers), len(names)) == 1
    return np.array(names, dtype=object), dict(zip(layers, is_member, strict=True))


def _experiment_layers(experiment: Node) -> list[Layer]:
    assays = experiment["assays"]
    # Before Bioconductor 3.10 the assays were a reference class, whose fields are an environment.
    data = assays.get("data") or assays[".xData"].items()[".->data"]
    matrices = {name: one for name, one in data["listData"].items().items() if shape_of(one)}
    return [
        _layer(
            name,
            [matrices[name]],
            partial(_read_experiment, experiment, matrices[name]),
            not is_partial(name),
        )
        for name in sorted(matrices, key=counts_first)
    ]


def _read_experiment(experiment: Node, matrix: Node) -> Found:
    counts = read_transposed(matrix)
    genes, cells = names_of(matrix)
    details = experiment["elementMetadata"]
    if ranges := experiment.get("rowRanges"):
        details = ranges["elementMetadata"]
        genes = (ranges.get("partitioning") or ranges["ranges"]).texts("NAMES") or genes
    genes = experiment.texts("NAMES") or genes
    features = read_frame_of(details).reindex(range(counts.shape[1]))
    observations = read_frame_of(experiment["colData"])
    if not experiment["colData"].get("rownames"):
        observations = observations.reindex(range(counts.shape[0]))
        observations.index = pd.Index(cells or observations.get("Barcode", observations.index + 1))
    features = with_index(features.set_axis(genes)) if genes else features
    found = Found(experiment.texts("class")[0], counts, observations, features)
    reduced = experiment.get("reducedDims")
    if internal := experiment.get("int_colData"):
        reduced = internal["listData"].items().get("reducedDims", reduced)
    _add_embeddings(found, dict(reduced["listData"].items()) if reduced else {})
    return found
