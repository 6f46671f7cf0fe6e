"""All genes at a glance: the volcano, the two ranks (scStable's Figure 4B) and marker counts."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from steadycell.analyses.de.parameters import TEST_TITLES
from steadycell.plots.de import marks
from steadycell.plots.style import MUTED, VERDICT_COLOURS, plain, styled
from steadycell.result import Result

_MOST_LABELS = 10
_PANELS_ACROSS = 3
_LABEL = {
    "showarrow": False,
    "font": {"size": 11},
    "bgcolor": "rgba(255,255,255,0.75)",
    "borderpad": 0,
}


def volcano_plot(
    result: Result, *, group: str | None = None, test: str | None = None, gene: str | None = None
) -> go.Figure:
    rows, parameters = marks.rows_of(result, group, test), result.parameters
    rows = rows.assign(
        x=rows["log2_fold_change"], y=marks.evidence_height(rows["log10_p_adjusted"])
    )
    rules = [marks.rule("y", marks.evidence_height(np.log10(parameters["max_p"])))]
    if least := parameters["min_fold_change"]:
        rules += [marks.rule("x", -least), marks.rule("x", least)]
    return styled(
        go.Figure(marks.points(rows, gene, size=5)),
        title="Volcano",
        caption="Every tested gene in your sample, coloured by its verdict. Stronger evidence "
        "is higher up.",
        xaxis={"title": marks.fold_change_title(rows)},
        yaxis=marks.evidence_axis(rows["log10_p_adjusted"], parameters["max_p"]),
        shapes=rules,
        annotations=_labels(rows, gene),
        legend=marks.legend_on_top(),
    )


def rank_plot(result: Result, *, group: str | None = None, gene: str | None = None) -> go.Figure:
    """DE rank against stability rank among the significant genes, with a panel for each test."""
    tests = result.facts["tests"]
    across = 2 if len(tests) == 4 else min(len(tests), _PANELS_ACROSS)
    down = -(-len(tests) // across)
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for number, test in enumerate(tests):
        rows = marks.significant(marks.rows_of(result, group, test))
        rows = rows.assign(x=rows["de_rank"].rank(), y=rows["stability_rank"])
        suffix = str(number + 1) if number else ""
        x, y, last = f"x{suffix}", f"y{suffix}", max(len(rows), 1)
        for trace in marks.points(rows, gene, size=5 if len(tests) == 1 else 3, xaxis=x, yaxis=y):
            seen = any(other.get("name") == trace.get("name") for other in traces)
            traces.append(trace | {"showlegend": trace["showlegend"] and not seen})
        limits = {"range": [-0.03 * last, 1.03 * last + 1], "tickfont": {"size": 11}}
        layout[f"xaxis{suffix}"] = {**limits, "title": "DE rank" * (number >= len(tests) - across)}
        layout[f"yaxis{suffix}"] = {**limits, "title": "Stability rank" * (number % across == 0)}
        diagonal = {"type": "line", "x0": 1, "y0": 1, "x1": last, "y1": last, "layer": "below"}
        layout["shapes"].append({**diagonal, "xref": x, "yref": y, "line": {"color": MUTED}})
        name = TEST_TITLES[test].removesuffix(" likelihood-ratio")
        place = {
            "xref": f"{x} domain",
            "yref": f"{y} domain",
            "x": 0.5,
            "y": 1,
            "yanchor": "bottom",
        }
        heading = name if len(rows) else f"{name}: none significant"
        layout["annotations"].append({**place, "text": heading, "showarrow": False})
    figure = styled(
        go.Figure(traces),
        title="Rank by evidence and by stability",
        caption="Rank 1 is the strongest or the most stable gene. A gene far above the diagonal "
        "looks better in your sample than it does across synthetic ones.",
        grid={"rows": down, "columns": across, "pattern": "independent", "xgap": 0.2, "ygap": 0.3},
        legend=marks.legend_on_top() | {"y": 1.07},
        **layout,
    )
    return figure.update_layout(meta=figure.layout.meta | {"wide": len(tests) > 1})


def markers_plot(result: Result, *, test: str | None = None) -> go.Figure:
    """Each group's significant genes by verdict: higher in it to the right, lower to the left."""
    rows, groups = result.tables["de"], result.facts["groups"]
    rows = marks.significant(rows[rows["test"] == marks.chosen(test, result.facts["tests"])])
    names = [plain(group) for group in groups]
    bars = []
    for verdict, part in marks.by_verdict(rows):
        for sign, word in ((-1, "lower"), (1, "higher")):
            one_way = part[np.sign(part["log2_fold_change"]) == sign]
            counts = one_way["group"].value_counts().reindex(groups, fill_value=0).to_numpy()
            bars.append(
                go.Bar(
                    x=sign * counts,
                    y=np.arange(len(groups)),
                    orientation="h",
                    marker_color=VERDICT_COLOURS[verdict],
                    customdata=[[group] for group in groups],
                    hovertext=[
                        f"{count:,} {verdict} genes are {word} in {name}"
                        for name, count in zip(names, counts, strict=True)
                    ],
                    hoverinfo="text",
                    showlegend=sign > 0,
                    **marks.in_legend(verdict),
                )
            )
    most = max(
        rows.groupby(["group", rows["log2_fold_change"] > 0], observed=True).size(), default=1
    )
    step = max(int(float(f"{most / 2.5:.0e}")), 1)
    ticks = step * np.arange(-4, 5)
    return styled(
        go.Figure(bars[::-1]),
        title="Markers of each group",
        caption="The significant genes of each group against the rest: those higher in the group "
        "to the right, and those lower to the left.",
        height=max(400, 120 + 22 * len(groups)),
        xaxis={
            "title": {"text": "Genes (left: lower; right: higher)"},
            "tickvals": ticks.tolist(),
            "ticktext": [f"{abs(tick):,}" for tick in ticks],
        },
        yaxis={"tickvals": list(range(len(groups))), "ticktext": names, "autorange": "reversed"},
        barmode="relative",
        shapes=[marks.rule("x", 0)],
        annotations=[] if bars else [marks.message("No gene is significant.")],
        legend=marks.legend_on_top(),
    )


def _labels(rows: pd.DataFrame, gene: str | None) -> list[dict[str, Any]]:
    """Names for `gene` and for strong genes that stand clear of those already named."""
    strongest = marks.significant(rows).nsmallest(10 * _MOST_LABELS, "de_rank")
    per_letter, clear_y = 0.012 * np.ptp(rows["x"]), 0.08 * rows["y"].max()
    labels: list[dict[str, Any]] = []
    candidates = pd.concat([rows[rows["gene"] == gene], strongest])
    for name, x, y in candidates[["gene", "x", "y"]].itertuples(index=False):
        level = (other for other in labels if abs(y - other["y"]) < clear_y)
        if all(abs(x - other["x"]) > per_letter * len(name + other["text"]) for other in level):
            style = _LABEL | {"yshift": 18 if name == gene else 12}
            labels.append({"x": x, "y": y, "text": plain(name), **style})
    return labels[:_MOST_LABELS]
