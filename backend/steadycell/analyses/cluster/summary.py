"""The result of `cluster`, from whichever draws have finished."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from steadycell.analyses.cluster import prose, selection
from steadycell.analyses.cluster.parameters import Parameters
from steadycell.analyses.cluster.prepared import Prepared
from steadycell.analyses.shape import Draws, Summary
from steadycell.clustering.consensus import entropy_stability, match_share
from steadycell.clustering.findings import cluster_facts, cluster_notes
from steadycell.clustering.parameters import SOURCE_TITLES
from steadycell.clustering.sweep import Scored, Sweep, labels_of
from steadycell.clustering.tables import as_clusters, cluster_table, shown_tables


def summarise(prepared: Prepared, parameters: Parameters, draws: Draws) -> Summary:
    sweep, threshold = prepared.sweep, parameters.threshold
    by_source, by_scale = _sorted_draws(parameters, draws)
    donors = by_source["donor"]
    settings = selection.settings_table(sweep, parameters, donors)
    shown = int(settings["shown"].argmax())
    compared = parameters.compared_methods
    curves = selection.curves_table(compared, by_scale)
    methods = selection.methods_table(
        compared, prepared.method_labels, curves, bool(settings["recommended"].any())
    )

    clusters = cluster_table(sweep, shown, donors, threshold)
    for source, its_draws in by_source.items():
        clusters[f"jaccard_{source}"] = sweep.mean_jaccard(its_draws)[shown, : len(clusters)]
    tables = {
        "settings": settings,
        "methods": methods,
        "curves": curves,
        "clusters": clusters,
        "sources": _sources_table(sweep, shown, by_source),
        **shown_tables(sweep, shown, donors, threshold, settings["setting"]),
    }
    cells, default = tables["cells"], int(settings["default"].argmax())
    labels = np.array(labels_of(donors, shown))
    cells.insert(3, "entropy_stability", entropy_stability(labels) if donors else np.nan)
    cells["default_cluster"] = as_clusters(sweep.labels[default])
    cells["default_stability"] = match_share(sweep.labels[default], labels_of(donors, default))

    facts = cluster_facts(clusters, threshold, prepared.embeddings) | {
        "recommended_setting": _marked(settings, "recommended", "setting"),
        "finest_stable_setting": _marked(settings, "finest_stable", "setting"),
        "shown_setting": shown + 1,
        "recommended_method": _marked(methods, "recommended", "method"),
    }
    return Summary(
        headline=prose.headline(sweep, parameters, tables, facts, donors),
        tables=tables,
        methods=f"{prepared.model.methods} {prose.methods(prepared, parameters, tables)}",
        facts=facts,
        notes=[
            *cluster_notes(facts, sweep, settings, threshold, len(donors)),
            *prose.notes(prepared, parameters),
            *prepared.model.notes,
        ],
    )


def _sorted_draws(
    parameters: Parameters, draws: Draws
) -> tuple[dict[str, list[Scored]], dict[float, list[Scored]]]:
    """The grid's draws by the source of variation, and the methods' by λ."""
    by_source: dict[str, list[Scored]] = {source: [] for source in SOURCE_TITLES}
    by_scale: dict[float, list[Scored]] = defaultdict(list)
    for index, arrays in draws.items():
        draw = parameters.draw(index)
        for source in draw.sources:
            by_source[source].append(arrays)
        if draw.on_curve and draw.scale is not None:
            by_scale[draw.scale].append(arrays)
    return by_source, by_scale


def _sources_table(sweep: Sweep, shown: int, by_source: Mapping[str, list[Scored]]) -> pd.DataFrame:
    rows = [
        (source, len(draws), *selection.mean_agreement(sweep, draws)[shown])
        for source, draws in by_source.items()
    ]
    return pd.DataFrame(rows, columns=["source", "n_samples", *selection.METRICS])


def _marked(table: pd.DataFrame, mark: str, column: str) -> Any:
    return next(iter(table.loc[table[mark], column].tolist()), None)
