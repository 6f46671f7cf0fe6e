import numpy as np
import pandas as pd
import pytest

import steadycell
from steadycell.plots.datasets import bulk_figures, qc_figures
from steadycell.references.fairness import check_bulk

EXAMPLE = steadycell.simulate(n_cells=200, n_genes=300, bulk_samples=12)


@pytest.mark.parametrize("totals", [[1], [700, 700], np.arange(1, 5000)])
def test_a_histogram_counts_every_cell(totals):
    qc = pd.DataFrame({"total_counts": totals, "n_genes": totals, "mito_share": 0.0})
    for figure in qc_figures(qc).values():
        assert sum(figure.data[0].y) == 2 * len(totals)


def test_each_sample_is_drawn_in_its_group_and_names_stay_text():
    bulk = steadycell.read_bulk(EXAMPLE.bulk.rename(columns="<b>{}".format))
    bulk.obs["site"] = pd.Categorical(["<i>north"] * 6 + ["south"] * 5 + [None])
    check = check_bulk(steadycell.read_cells(EXAMPLE.cells), bulk, group_by="site")
    figures = bulk_figures(check)
    for name in ("pca", "library_sizes"):
        sizes = {trace.name: len(trace.x) for trace in figures[name].data}
        assert sizes == {"&lt;i&gt;north": 6, "south": 5, "left out": 1}
        assert "&lt;b&gt;simulated" in figures[name].data[0].hovertext[0]
    bars = figures["library_sizes"].data
    assert sum(sum(trace.y) for trace in bars) == EXAMPLE.bulk.to_numpy().sum()
    assert all(trace.width <= 1 for trace in bars)
    assert sum(len(trace.x) for trace in figures["agreement"].data[:3]) == 300
    assert figures["match"].data[0].x == (300, 0)


def test_a_bulk_alone_has_no_plots_against_cells():
    check = check_bulk(None, steadycell.read_bulk(EXAMPLE.bulk.iloc[:, :3]))
    assert list(bulk_figures(check)) == ["pca", "library_sizes"]
