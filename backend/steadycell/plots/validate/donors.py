"""Generators against held-out donors (Figure 3)."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from steadycell.plots.style import colour, plain, styled
from steadycell.plots.validate.panels import (
    BARE_AXIS,
    GUIDE,
    SYNTHETIC,
    against_diagonal,
    by_generator,
    cell_at,
    metric_of,
    panels,
    wide,
)
from steadycell.result import Result

_MEASURES = {
    "median_variance_ratio": "Median gene's<br>variance / real",
    "theta": "Total variance<br>/ real (Θ)",
    "variance_concordance": "Concordance of<br>the variances",
}
_LOG_AXIS = {"type": "log", "dtick": 1, "exponentformat": "none"}
_BOX = (0.05, 0.25, 0.5, 0.75, 0.95)
_CELL_PANELS_IN_A_ROW = 4


def scale_plot(result: Result) -> go.Figure:
    metrics, facts = result.tables["metrics"], result.facts
    own = metrics[metrics["scale"].notna() & metrics["metric"].str.startswith("theta")]
    curve = own.pivot(index="scale", columns="metric", values="value")
    figure = go.Figure(
        go.Scatter(
            x=curve.index,
            y=curve["theta"],
            error_y=_error_bars(curve),
            mode="lines+markers",
            line={"color": SYNTHETIC},
            hovertemplate="λ = %{x}: Θ = %{y:.3g}<extra></extra>",
        )
    )
    figure.add_hline(1, line=GUIDE)
    answer = "No λ in this range matches them."
    if (scale := facts["suggested_scale"]) is not None:
        figure.add_vline(scale, line=GUIDE)
        answer = f"λ = {scale:g} matches them."
        if (low := facts["suggested_scale_low"]) is not None:
            high = facts["suggested_scale_high"]
            figure.add_vrect(low, high, fillcolor=SYNTHETIC, opacity=0.12, line_width=0)
            answer += f" With other donors it could be {low:g} to {high:g} (shaded)."
    return styled(
        figure,
        title="The λ that matches real donors",
        caption="At Θ = 1, synthetic samples vary as much in total as the "
        f"{facts['n_held_out']} held-out donors. {answer}",
        height=400,
        xaxis={"title": "Scale of variation (λ)"},
        yaxis={**_LOG_AXIS, "title": _MEASURES["theta"].replace("<br>", " ")},
    )


def generators_plot(result: Result) -> go.Figure:
    table = result.tables["generators"]
    figure = panels(list(_MEASURES.values()), shared_yaxes=True, horizontal_spacing=0.04)
    for position, measure in enumerate(_MEASURES):
        for label, fill, row in by_generator(table[table["generator"] != "real"]):
            figure.add_scatter(
                x=row[measure],
                y=[label],
                error_x=_error_bars(row) if measure == "theta" else None,
                mode="markers+text",
                marker={"color": fill, "size": 9},
                texttemplate="%{x:.3~r}",
                textposition="top center",
                textfont_size=11,
                cliponaxis=False,
                hoverinfo="skip",
                row=1,
                col=position + 1,
            )
        figure.add_vline(1, line=GUIDE, row=1, col=position + 1)
        figure.update_xaxes({} if "concordance" in measure else _LOG_AXIS, col=position + 1)
    return wide(
        figure.update_yaxes(range=[len(table) - 1.5, -0.8], ticks=""),
        title="Ways to make samples, against real donors",
        caption="The dashed line is a perfect match with the held-out donors. Concordance is high "
        "only when the right genes vary, and by the right amount. The three grey methods use no "
        "bulk.",
        height=400,
    )


def variances_plot(result: Result) -> go.Figure:
    genes = result.tables["donor_genes"]
    shown = genes.assign(
        variance=np.log10(genes["variance"].where(genes["in_panel"] & (genes["variance"] > 1e-20))),
        icc=100 * genes["icc"],
    )
    titles = {"variance": "Between pseudo-bulks", "icc": "Between cells of different samples"}
    axes = {"variance": "Variance of a gene (log10)", "icc": "Share due to the sample (ICC, %)"}
    columns = [column for column in titles if shown[column].notna().any()]
    figure = panels(
        [titles[column] for column in columns], shared_yaxes=True, horizontal_spacing=0.04
    )
    for position, column in enumerate(columns):
        where, known = cell_at(position, len(columns)), shown.dropna(subset=column)
        for label, fill, rows in by_generator(known):
            low, q1, median, q3, high = rows[column].quantile(_BOX).to_numpy()[:, None]
            box = {"lowerfence": low, "q1": q1, "median": median, "q3": q3, "upperfence": high}
            figure.add_box(y=[label], line={"color": fill, "width": 1.5}, **box, **where)
        real = known.loc[known["generator"] == "real", column]
        if len(real):
            figure.add_vline(real.median(), line=GUIDE, **where)
        figure.update_xaxes(title=axes[column], **where)
    return wide(
        figure.update_yaxes(autorange="reversed", ticks=""),
        title="Variation between samples, gene by gene",
        caption="A box holds half of the genes and its whiskers 90%; the dashed line is the real "
        "donors' median. The intraclass correlation (ICC) is the share of a gene's variation "
        "between cells that comes from which sample they are in.",
        height=420,
    )


def genes_plot(result: Result) -> go.Figure:
    genes, metrics = result.tables["donor_genes"], result.tables["metrics"]
    genes = genes[genes["in_panel"]]
    real = genes[genes["generator"] == "real"]
    scales = list(genes[genes["generator"] == "steadycell"].groupby("scale"))
    titles = [
        f"<b>{name.capitalize()}, λ = {scale:g}</b><br>"
        f"concordance {metric_of(metrics, f'{name}_concordance', scale):.2f}"
        for name in ("mean", "variance")
        for scale, _ in scales
    ]
    figure = panels(titles, len(scales), vertical_spacing=0.22, horizontal_spacing=0.07)
    for row, name in enumerate(("mean", "variance"), 1):
        for column, (_, own) in enumerate(scales, 1):
            traces = against_diagonal(real[name], own[name], real["gene"].map(plain), SYNTHETIC)
            figure.add_traces(traces, row, column)
    figure.update_xaxes(title={"text": "Real donors", "standoff": 4}).update_yaxes(
        title="Synthetic samples", col=1
    )
    return wide(
        figure.update_xaxes(_LOG_AXIS, row=2).update_yaxes(_LOG_AXIS, row=2),
        title="Each gene's mean and variance across samples",
        caption="A point is a gene, in log CPM. On the dashed line, synthetic samples match the "
        "held-out donors. λ should move the variances and leave the means.",
        height=640,
    )


def cells_plot(result: Result) -> go.Figure:
    mixing = {
        label: row["sample_mlisi"].item()
        for label, _, row in by_generator(result.tables["generators"])
    }
    parts = list(by_generator(result.tables["donor_cells"]))
    titles = [f"<b>{label}</b><br>mLISI {mixing[label]:.2f}" for label, _, _ in parts]
    columns = min(len(parts), _CELL_PANELS_IN_A_ROW)
    spacing = {"horizontal_spacing": 0.03, "vertical_spacing": 0.16}
    figure = panels(titles, columns, shared_xaxes="all", shared_yaxes="all", **spacing)
    for position, (_, _, rows) in enumerate(parts):
        centres = rows.groupby("sample")[["x", "y"]].mean()
        fills = [colour(number - 1) for number in centres.index]
        steps = [
            [(step + end) / len(fills), fill] for step, fill in enumerate(fills) for end in (0, 1)
        ]
        markers = (
            (rows, {"size": 3, "opacity": 0.45, "color": rows["sample"], "colorscale": steps}),
            (centres, {"size": 10, "color": fills, "line": {"width": 1.5, "color": "black"}}),
        )
        for points, marker in markers:
            trace = go.Scattergl(x=points["x"], y=points["y"], mode="markers", marker=marker)
            figure.add_trace(trace.update(hoverinfo="skip"), **cell_at(position, columns))
    figure.update_xaxes(**BARE_AXIS, title={"text": "PC 1", "standoff": 4})
    return wide(
        figure.update_yaxes(**BARE_AXIS).update_yaxes(title="PC 2", col=1),
        title="How far samples lie apart, cell by cell",
        caption="Cells are coloured by sample, and a large point is a sample's centre. mLISI is "
        "the number of samples among a cell's neighbours, in ten principal components (PCs): 1 "
        "when they lie apart. The closer to the real donors' value, the better.",
        height=40 + 280 * -(-len(parts) // columns),
    )


def _error_bars(rows: pd.DataFrame) -> dict[str, object]:
    above, below = rows["theta_high"] - rows["theta"], rows["theta"] - rows["theta_low"]
    return {"array": above, "arrayminus": below, "thickness": 1, "width": 3}
