"""The sentences, notes and facts that both analyses of clusters give."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from steadycell.analyses.outline import list_choices
from steadycell.clustering.neighbours import approximation_notes
from steadycell.clustering.sweep import Sweep

_FEW_DRAWS = 20


def stable_count(mean_jaccard: np.ndarray, threshold: float) -> str:
    n_stable, n_clusters = (mean_jaccard >= threshold).sum(), len(mean_jaccard)
    if n_clusters == 1:
        return "one cluster"
    if n_stable == n_clusters:
        return f"{n_clusters} clusters, {'both' if n_clusters == 2 else 'all'} stable"
    return f"{n_clusters} clusters, of which {n_stable} {'is' if n_stable == 1 else 'are'} stable"


def closing_sentences(
    tables: Mapping[str, pd.DataFrame], facts: Mapping[str, Any], threshold: float
) -> str:
    """What a headline adds about batches and about the user's own clusters."""
    text = ""
    if n_lone := len(facts["one_sample_clusters"]):
        text += f" Beware of batches: {n_lone} of the clusters shown come"
        text += f"{'s' * (n_lone == 1)} almost wholly from one sample."
    if "own_clusters" in tables:
        found = tables["own_clusters"]["jaccard_mean"] >= threshold
        text += f" Of your own {len(found)} groups, {found.sum()} would be found again."
    return text


def cluster_facts(
    clusters: pd.DataFrame, threshold: float, embeddings: list[str]
) -> dict[str, Any]:
    """Of the clusters shown. `embeddings` are the file's integrated ones that were not used."""
    stable = (clusters["jaccard_mean"] >= threshold) & (len(clusters) > 1)
    return {
        "n_cells": int(clusters["n_cells"].sum()),
        "n_clusters": len(clusters),
        "n_stable_clusters": int(stable.sum()),
        "one_sample_clusters": list(clusters["cluster"][clusters["one_sample"]])
        if "one_sample" in clusters
        else [],
        "other_embeddings": embeddings,
    }


def cluster_notes(
    facts: Mapping[str, Any], sweep: Sweep, candidates: pd.DataFrame, threshold: float, n_draws: int
) -> list[str]:
    notes = approximation_notes(facts["n_cells"])
    if n_draws < _FEW_DRAWS:
        notes.append(
            f"The scores rest on {n_draws} sample{'s' * (n_draws != 1)}. With fewer than "
            f"{_FEW_DRAWS}, another seed may well recommend something else."
        )
    if n_cut := (sweep.by_depth & (candidates["min_cluster_stability"] >= threshold)).sum():
        notes.append(
            f"{n_cut} of the clusterings tried {'is' if n_cut == 1 else 'are'} stable, but passed "
            "over: two clusters differ in how deeply their cells were sequenced, and not in genes."
        )
    if facts["one_sample_clusters"]:
        notes.append(_batch_note(facts["one_sample_clusters"], facts["other_embeddings"]))
    elif facts["other_embeddings"]:
        notes.append(
            f"The file has an integrated embedding ({list_choices(facts['other_embeddings'])}), "
            "which was not used. To test clusters made from it, choose it for subsampling."
        )
    if "group" in sweep.annotations and (unlabelled := sweep.annotations["group"].isna().sum()):
        notes.append(
            f"{unlabelled:,} cells have none of your own labels. They were clustered, but do not "
            "count for or against your groups."
        )
    return notes


def _batch_note(clusters: Sequence[str], embeddings: Sequence[str]) -> str:
    which = f"Cluster {clusters[0]} comes"
    if len(clusters) > 1:
        which = f"Clusters {', '.join(clusters)} each come"
    remedy = "integrate the samples, and run subsampling on that embedding"
    if embeddings:
        remedy = f"run subsampling on the file's integrated embedding ({list_choices(embeddings)})"
    return (
        f"{which} almost wholly from one sample. A batch makes a very stable cluster, so this "
        f"may be no cell type. To find out, {remedy}."
    )
