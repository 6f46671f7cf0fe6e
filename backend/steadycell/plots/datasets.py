"""What an upload looks like: the quality of cells, and a bulk as a reference for them."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from steadycell.plots.style import INK, MUTED, PALETTE, colour, plain, styled
from steadycell.references.check import AgreementCheck, BulkCheck, MatchCheck

_BINS = 50
_MOST_NAMED_SAMPLES = 50
_LEGEND_ABOVE = {"orientation": "h", "yanchor": "bottom", "y": 1, "x": 0}
_FLAG = PALETTE[5]
_QC = {
    "total_counts": (
        "Counts per cell",
        "A separate peak on the left is usually empty droplets or debris.",
    ),
    "n_genes": ("Genes detected per cell", "Cells with very few genes are often damaged."),
    "mito_share": (
        "Mitochondrial share of counts",
        "A high share marks dying cells. Nuclei, and files without these genes, are at zero.",
    ),
}


def qc_figures(qc: pd.DataFrame) -> dict[str, go.Figure]:
    """A histogram of each column of `cell_qc`, binned here so that its size is fixed."""
    return {name: _histogram(qc[name].to_numpy(float), name) for name in _QC}


def _histogram(values: np.ndarray, name: str) -> go.Figure:
    title, caption = _QC[name]
    if name == "mito_share":
        edges, number = np.linspace(0, max(values.max(), 0.05), _BINS + 1), ".1%"
        axis = {"tickformat": ".0%"}
    else:
        edges = np.geomspace(max(values.min(), 1), values.max() + 1, _BINS + 1)
        edges, number = np.unique(edges.round()), ",.0f"
        axis = _log_axis(edges[0], edges[-1])
    counts, _ = np.histogram(values, edges)
    outline = go.Scatter(
        x=np.repeat(edges, 2),
        y=np.concatenate([[0], np.repeat(counts, 2), [0]]),
        fill="tozeroy",
        mode="lines",
        line={"color": PALETTE[0], "width": 1},
        hovertemplate=f"%{{y:,}} cells near %{{x:{number}}}<extra></extra>",
    )
    return styled(
        go.Figure(outline),
        title=title,
        caption=f"The median is {np.median(values):{number}}. {caption}",
        xaxis={"title": title, **axis},
        yaxis={"title": "Cells", "rangemode": "tozero"},
        height=260,
    )


def _log_axis(low: float, high: float) -> dict:
    steps = (1, 2, 5) if high / low < 300 else (1,)
    ticks = {"tickvals": [step * 10**power for power in range(10) for step in steps]}
    return {"type": "log", "tickformat": ",d", **(ticks if high / low > 5 else {})}


def bulk_figures(check: BulkCheck) -> dict[str, go.Figure]:
    """`pca` and `library_sizes`; with cells, `agreement` and `match` too."""
    figures = {"pca": pca_plot(check), "library_sizes": library_size_plot(check)}
    if check.agreement and check.match:
        figures |= {"agreement": agreement_plot(check.agreement), "match": match_plot(check.match)}
    return figures


def _samples(check: BulkCheck) -> pd.DataFrame:
    """A row per sample, with the legend entry and colour that both plots give it."""
    samples = pd.DataFrame([sample.model_dump() for sample in check.samples])
    used = samples["left_out"] == ""
    places = {group.name: place for place, group in enumerate(check.groups)}
    place = samples["group"].map(places).where(used, len(places)).astype(int)
    names = samples["group"].map(plain) if len(check.groups) > 1 else "used"
    status = np.where(samples["unusual"], "unusual, but kept", "used")
    return samples.assign(
        entry=np.where(used, names, "left out"),
        place=place,
        shade=np.where(used, place.map(colour), MUTED),
        tooltip=[
            f"<b>{plain(sample.name)}</b><br>{sample.library_size:,.0f} counts<br>"
            + (f"left out: {plain(sample.left_out)}" if sample.left_out else state)
            for sample, state in zip(check.samples, status, strict=True)
        ],
    )


def pca_plot(check: BulkCheck) -> go.Figure:
    samples = _samples(check).dropna(subset="pc1")
    figure = go.Figure()
    for (_, entry, shade), part in samples.groupby(["place", "entry", "shade"]):
        figure.add_scatter(
            x=part["pc1"],
            y=part["pc2"],
            mode="markers",
            name=entry,
            marker={
                "color": shade,
                "size": 10 if len(samples) < 100 else 7,
                "symbol": "x" if shade == MUTED else "circle",
                "line": {"color": INK if shade == MUTED else "white", "width": 0.7},
            },
            hovertext=part["tooltip"],
            hovertemplate="%{hovertext}<extra></extra>",
        )
    if (unusual := samples[samples["unusual"]]).size:
        figure.add_scatter(
            x=unusual["pc1"],
            y=unusual["pc2"],
            mode="markers",
            name="unusual, but kept",
            marker={"symbol": "circle-open", "size": 18, "color": _FLAG, "line": {"width": 1.5}},
            hoverinfo="skip",
        )
    return styled(
        figure,
        title="The bulk's samples",
        caption="Samples that lie close have similar expression. One cloud is a good reference. "
        "The distance between groups of different colours is not counted as variation between "
        "donors. Groups and outliers are judged on more components than the two drawn.",
        xaxis={"title": f"PC 1 ({check.explained[0]:.0%} of variance)"},
        yaxis={"title": f"PC 2 ({check.explained[1]:.0%})", "scaleanchor": "x"},
        legend=_LEGEND_ABOVE,
        height=380,
    )


def library_size_plot(check: BulkCheck) -> go.Figure:
    samples = _samples(check).sort_values("library_size", ascending=False, ignore_index=True)
    named = len(samples) <= _MOST_NAMED_SAMPLES
    figure = go.Figure()
    for (_, entry, shade), part in samples.groupby(["place", "entry", "shade"]):
        figure.add_bar(
            x=part.index,
            y=part["library_size"],
            width=0.85 if named else 1,
            name=entry,
            marker={"color": shade, "line": {"width": 0}},
            hovertext=part["tooltip"],
            hovertemplate="%{hovertext}<extra></extra>",
        )
    names = [plain(name if len(name) <= 18 else f"…{name[-17:]}") for name in samples["name"]]
    return styled(
        figure,
        title="Library sizes",
        caption="Depth is evened out before variation is learnt. A sample with far fewer counts "
        "than the rest is noisier, and may be a failed library.",
        xaxis={
            "title": None if named else "Samples, largest first",
            "tickvals": samples.index.tolist() if named else [],
            "ticktext": names if named else [],
            "tickangle": -90,
            "tickfont": {"size": 10},
            "showgrid": False,
        },
        yaxis={"title": "Counts"},
        barmode="overlay",
        legend=_LEGEND_ABOVE,
        height=380,
    )


def agreement_plot(agreement: AgreementCheck) -> go.Figure:
    genes = pd.DataFrame(agreement.model_dump(include={"genes", "cells_cpm", "bulk_cpm", "kind"}))
    figure = go.Figure()
    for kind, name, shade, size in (
        ("gene", "other genes", MUTED, 4),
        ("marker", "markers", PALETTE[0], 7),
        ("scarce marker", "scarce markers", _FLAG, 7),
    ):
        part = genes[genes["kind"] == kind]
        figure.add_scatter(
            x=part["cells_cpm"] + 1,
            y=part["bulk_cpm"] + 1,
            mode="markers",
            name=name,
            marker={"color": shade, "size": size, "opacity": 0.6 if kind == "gene" else 0.9},
            hovertext=[
                f"<b>{plain(gene)}</b><br>cells {cells:,.1f} CPM<br>bulk {bulk:,.1f} CPM"
                for gene, cells, bulk in part[["genes", "cells_cpm", "bulk_cpm"]].to_numpy()
            ],
            hovertemplate="%{hovertext}<extra></extra>",
        )
    largest = genes[["cells_cpm", "bulk_cpm"]].to_numpy().max() + 1
    figure.add_scatter(
        x=[1, largest],
        y=[1, largest],
        mode="lines",
        line={"color": INK, "width": 1, "dash": "dot"},
        showlegend=False,
        hoverinfo="skip",
    )
    return styled(
        figure,
        title="The bulk against the cells",
        caption="Each dot is a gene, in counts per million (correlation "
        f"{agreement.correlation:.2f}); the two technologies always scatter widely. Markers are "
        f"the genes that best tell the cells apart: {agreement.n_scarce_markers} of "
        f"{agreement.n_markers} are far scarcer in the bulk. From three in ten, the bulk is "
        "probably another tissue.",
        xaxis={"title": "Cells, pooled (CPM + 1)", **_log_axis(1, largest)},
        yaxis={"title": "Typical bulk sample (CPM + 1)", **_log_axis(1, largest)},
        legend=_LEGEND_ABOVE,
        height=380,
    )


def match_plot(match: MatchCheck) -> go.Figure:
    ways, counts = list(match.counts), list(match.counts.values())
    bars = go.Bar(
        x=counts,
        y=ways,
        orientation="h",
        marker_color=[PALETTE[0]] * (len(ways) - 1) + [MUTED],
        text=[f"{count:,}" for count in counts],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    return styled(
        go.Figure(bars),
        title="How the genes were matched",
        caption=f"{match.n_matched:,} of the cells' {match.n_cell_genes:,} genes, with "
        f"{match.share_of_counts:.1%} of their counts, are in the bulk. An unmatched gene borrows "
        "the variation of genes with like expression.",
        xaxis={"title": "Genes of the cells", "range": [0, 1.15 * max(counts)], "tickformat": ",d"},
        yaxis={"autorange": "reversed", "showgrid": False},
        height=120 + 36 * len(ways),
    )
