"""Is `replication_probability` calibrated? Real donors, and simulated conditions.

Each donor in turn is the reference, and the truth is the share of the other donors in which a
significant gene is significant again in the same direction. `--plot` redraws the manual's figure.
"""

import sys

import anndata
import numpy as np
import pandas as pd
import plotly.graph_objects as go

import steadycell
from benchmarks.harness import FOLDER, report, save_picture, shared
from steadycell.differential.compare import compare
from steadycell.differential.sides import Sides
from steadycell.sample import Sample

# The method was designed on these donors and pairs alone, as references and as the truth.
DESIGN_DONORS = ("101", "107", "1015", "1016")
DESIGN_PAIRS = (
    ("B cells", "CD4 T cells"),
    ("CD14+ Monocytes", "B cells"),
    ("CD14+ Monocytes", "CD4 T cells"),
    ("CD8 T cells", "CD4 T cells"),
)
OTHER_PAIRS = (
    ("NK cells", "CD4 T cells"),
    ("NK cells", "B cells"),
    ("NK cells", "CD8 T cells"),
    ("CD14+ Monocytes", "FCGR3A+ Monocytes"),
    ("CD14+ Monocytes", "NK cells"),
)
SIZES = (50, 100)


def forecasts(cells, bulk, others, **question):
    """The significant genes of `cells`, with the share of `others` in which each replicates.

    Each of `others` has the first group's cells in its first half.
    """
    genes = steadycell.de(cells, bulk, workers=1, pathways="none", **question).tables["de"]
    positive, outcomes = genes["log2_fold_change"].to_numpy() > 0, []
    for other in others:
        sides = Sides(np.repeat(np.uint8([0, 1]), other.n_obs // 2), 1)
        sample = Sample.of(other).select(genes=other.var_names.get_indexer(genes["gene"]))
        found = compare(sample, sides, ["wilcox"])
        significant = found.log_p_adjusted[0, 0] < np.log(0.05)
        outcomes.append(significant & ((found.log2_fold_change[0] > 0) == positive))
    genes = genes.assign(observed=np.mean(outcomes, axis=0))
    return genes.query("verdict != 'not significant'")


def real_donors():
    bulk = steadycell.read_bulk(shared("data", "pbmc", "bulk.csv.gz"))
    random, parts = np.random.default_rng(0), []
    for name in ("kang_8donors", "kang_5donors"):
        cells = anndata.read_h5ad(shared("data", "donors", f"{name}.h5ad"))
        rows = cells.obs.groupby(["donor", "cell_type"], observed=True).indices
        for pair, size in ((pair, size) for pair in DESIGN_PAIRS + OTHER_PAIRS for size in SIZES):
            donors = {
                donor: cells[
                    np.concatenate([random.permutation(rows[donor, kind])[:size] for kind in pair])
                ].copy()
                for donor in cells.obs["donor"].cat.categories
                if all(len(rows.get((donor, kind), ())) >= size for kind in pair)
            }
            for donor in donors if len(donors) > 2 else ():
                others = [other for key, other in donors.items() if key != donor]
                found = forecasts(donors[donor], bulk, others, group_by="cell_type", groups=pair)
                parts.append(
                    found.assign(
                        pair=" / ".join(pair),
                        new_donor=donor not in DESIGN_DONORS,
                        new_pair=pair in OTHER_PAIRS,
                    )
                )
    return pd.concat(parts, ignore_index=True)


def simulated_conditions(n_cells=300, n_pairs=8, bulk_samples=40):
    """A treated and a control donor are the reference; the truth is other such pairs."""
    made = steadycell.simulate(
        n_cells=n_pairs * 2 * 3 * n_cells,
        n_genes=1500,
        n_types=1,
        n_donors=2 * n_pairs,
        treated=True,
        bulk_samples=bulk_samples,
    )
    rows = made.cells.obs.groupby(["donor", "condition"], observed=True).indices
    studies = [
        made.cells[
            np.concatenate(
                [
                    rows[f"donor_{2 * number + 1}", "treated"][:n_cells],
                    rows[f"donor_{2 * number + 2}", "control"][:n_cells],
                ]
            )
        ].copy()
        for number in range(n_pairs)
    ]
    question = {"condition_by": "condition", "groups": ["treated", "control"]}
    parts = [
        forecasts(study, made.bulk, [other for other in studies if other is not study], **question)
        for study in studies[:3]
    ]
    return pd.concat(parts, ignore_index=True)


def score(name, genes):
    """Brier scores against the share of donors, and against each donor's yes or no."""
    observed = genes["observed"]
    own, support = (
        np.mean((genes[column] - observed) ** 2)
        for column in ("replication_probability", "support")
    )
    luck = np.mean(observed * (1 - observed))
    return {
        "cases": name,
        "genes": len(genes),
        "observed": observed.mean(),
        "probability": genes["replication_probability"].mean(),
        "support": genes["support"].mean(),
        "brier": own,
        "brier of support": support,
        "cut": 1 - own / support,
        "cut, donor by donor": 1 - (own + luck) / (support + luck),
    }


def calibration_plot(genes):
    figure = go.Figure(layout={"template": "simple_white", "legend": {"x": 0.03, "y": 0.98}})
    figure.add_scatter(
        x=[0, 1], y=[0, 1], mode="lines", name="Perfect", line={"color": "#999", "dash": "dot"}
    )
    for column, colour in (("support", "#D55E00"), ("replication_probability", "#0072B2")):
        bins = genes.groupby((genes[column] * 10).clip(upper=9).astype(int))
        points = bins[[column, "observed"]].mean()[bins.size() >= 20]
        figure.add_scatter(x=points[column], y=points["observed"], name=column, line_color=colour)
    figure.update_xaxes(title="Forecast", range=[0, 1.02])
    return figure.update_yaxes(title="Share of other donors that replicate", range=[0, 1.02])


def main():
    genes = real_donors()
    held_aside = genes.query("new_donor")
    rows = [
        score("held-aside donors", held_aside),
        score("held-aside donors and pairs", held_aside.query("new_pair")),
        score("design donors", genes.query("not new_donor")),
        *(score(pair, part) for pair, part in held_aside.groupby("pair")),
        *(
            score(f"simulated conditions, bulk of {n}", simulated_conditions(bulk_samples=n))
            for n in (40, 4)
        ),
    ]
    report("replication", rows)
    if "--plot" in sys.argv:
        save_picture(calibration_plot(held_aside), FOLDER.parent / "docs/images/calibration.png")


if __name__ == "__main__":
    main()
