"""Pathways among one comparison's stable and sensitive genes (scStable's Figure 4C)."""

import plotly.graph_objects as go

from steadycell.differential.verdicts import FEWEST_SAMPLES
from steadycell.plots.de import marks
from steadycell.plots.pathways import dot_plot
from steadycell.result import Result


def pathway_plot(result: Result, *, group: str | None = None, test: str | None = None) -> go.Figure:
    figure, facts = dot_plot(marks.rows_of(result, group, test, "pathways")), result.facts
    meta = figure.layout.meta | {"wide": True}
    figure.update_layout(meta=meta)
    if facts["gene_sets"] is None:
        return figure.update_annotations(text="No gene sets were tested.")
    if not facts["decided"]:
        return figure.update_annotations(text=f"Pathways need {FEWEST_SAMPLES} synthetic samples.")
    which = ", with the genes that are higher in the group" * (facts["question"] == "markers")
    caption = f"{meta['caption']} Tested: {facts['gene_sets']}{which}."
    return figure.update_layout(meta=meta | {"caption": caption})
