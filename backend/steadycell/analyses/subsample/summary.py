"""The result of `subsample`, from whichever subsamples have finished."""

import pandas as pd

from steadycell.analyses.shape import Draws, Summary
from steadycell.analyses.subsample.parameters import COUNTS, Parameters
from steadycell.analyses.subsample.prepared import Prepared
from steadycell.analyses.subsample.selection import resolutions_table
from steadycell.clustering import findings
from steadycell.clustering.communities import REAL_STARTS
from steadycell.clustering.pca import VARIABLE_GENES
from steadycell.clustering.tables import cluster_table, shown_tables

# Below this share of repeats, the headline says that the choice is a close one.
_SURE = 0.8


def summarise(prepared: Prepared, parameters: Parameters, draws: Draws) -> Summary:
    sweep, threshold, finished = prepared.sweep, parameters.threshold, list(draws.values())
    resolutions = resolutions_table(prepared, parameters, finished)
    shown = int(resolutions["shown"].argmax())
    parts = [cluster_table(sweep, row, finished, threshold) for row in resolutions.index]
    clusters = pd.concat(parts, keys=parameters.resolutions, names=["resolution"])
    tables = {
        "resolutions": resolutions,
        "clusters": clusters.reset_index("resolution").reset_index(drop=True),
        **shown_tables(sweep, shown, finished, threshold, resolutions["resolution"]),
    }
    recommended = resolutions.loc[resolutions["recommended"], "resolution"].tolist()
    facts = findings.cluster_facts(parts[shown], threshold, prepared.embeddings) | {
        "recommended_resolution": recommended[0] if recommended else None,
        "shown_resolution": parameters.resolutions[shown],
        "embedding": prepared.embedding,
    }
    return Summary(
        headline=_answer(resolutions) + findings.closing_sentences(tables, facts, threshold),
        tables=tables,
        methods=_methods(prepared, parameters, len(finished), parameters.resolutions[shown]),
        facts=facts,
        notes=[
            *findings.cluster_notes(facts, sweep, resolutions, threshold, len(finished)),
            f"The cells were clustered in {_space(prepared)}.",
        ],
    )


def _answer(resolutions: pd.DataFrame) -> str:
    if not resolutions["recommended"].any():
        return (
            "No resolution is recommended: none gives two or more distinct clusters that all "
            "hold when cells are left out."
        )
    best = resolutions[resolutions["recommended"]].iloc[0]
    answer = (
        f"Resolution {best['resolution']:g} is recommended: its {best['n_clusters']} clusters "
        f"hold when cells are left out (the weakest scores {best['min_cluster_stability']:.2f})."
    )
    same_size = resolutions["n_clusters"] == best["n_clusters"]
    if resolutions["recommended_share"][same_size].sum() < _SURE:
        answer += (
            f" The choice is close: about {best['recommended_share']:.0%} of runs with another "
            "seed would make it."
        )
    return answer


def _space(prepared: Prepared) -> str:
    n_dimensions = prepared.neighbourhoods.points.shape[1]
    if prepared.embedding == COUNTS:
        return f"{n_dimensions} PCs of up to {VARIABLE_GENES:,} scaled, variable genes"
    return f"{n_dimensions} dimensions of the file's embedding '{prepared.embedding}'"


def _methods(prepared: Prepared, parameters: Parameters, n_draws: int, shown: float) -> str:
    n_cells = len(prepared.neighbourhoods.points)
    return (
        "Stability under subsampling was assessed as in scstability, by the cluster-wise Jaccard "
        f"index of Hennig (2007). The {n_cells:,} cells were clustered in "
        f"{_space(prepared)}, by Leiden on a UMAP-weighted graph of {parameters.n_neighbors} "
        f"nearest neighbours, at resolutions {', '.join(f'{r:g}' for r in parameters.resolutions)}"
        f"; the best of {REAL_STARTS} starts by modularity was the reference. In each of {n_draws} "
        f"subsamples of {parameters.fraction:.0%} of the cells, drawn without replacement, the "
        "graph was rebuilt and clustered again, and each reference cluster, restricted to the "
        "drawn cells, was matched to the new cluster with the largest Jaccard index. The "
        "recommended resolution is the largest with at least two clusters whose weakest has a "
        f"mean Jaccard index of at least {parameters.threshold:g}. Resolutions with clusters "
        "that differ in depth alone were passed over. The clusters reported are those of "
        f"resolution {shown:g}."
    )
