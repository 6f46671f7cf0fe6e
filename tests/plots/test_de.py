from dataclasses import replace

import numpy as np
import pytest

import steadycell
from steadycell.errors import InputError
from steadycell.plots import de as plots
from steadycell.plots.style import VERDICT_COLOURS
from steadycell.simulation import simulate

MARKUP = '<a href="#">type</a>'


@pytest.fixture(scope="module")
def data():
    data = simulate(n_cells=300, n_genes=200, n_types=3, treated=True)
    data.cells.obs["cell_type"] = data.cells.obs["cell_type"].cat.rename_categories(
        {"type_1": MARKUP}
    )
    return data


@pytest.fixture(scope="module")
def result(data):
    sets = data.truth.groupby("marker_of")["gene"].agg(list).drop("").to_dict()
    options = {"tests": ["wilcox", "t"], "gene_sets": sets, "samples": 40, "workers": 1}
    return steadycell.de(data.cells, data.bulk, group_by="cell_type", **options)


def rows(result, group="type_2", test="t"):
    return result.tables["de"].query("group == @group and test == @test").set_index("gene")


def genes_of(trace):
    return [gene for (gene,) in trace.customdata]


def test_every_figure_has_a_caption_and_shows_labels_as_text(result):
    figures = result.figures
    assert len(figures) == 9
    for figure in figures.values():
        assert figure.layout.meta["caption"]
        shown = [trace.name for trace in figure.data], figure.layout.xaxis, figure.layout.yaxis
        assert "<a " not in str(shown)


def test_every_column_is_explained(result):
    assert {column for table in result.tables.values() for column in table} <= set(plots.COLUMNS)


def test_the_volcano_shows_each_gene_of_the_chosen_comparison_in_its_verdicts_colour(result):
    genes, figure = rows(result), plots.volcano_plot(result, group="type_2", test="t")
    assert sum(len(trace.x) for trace in figure.data) == len(genes)
    for trace in figure.data:
        own = genes.loc[genes_of(trace)]
        assert (own["verdict"] == trace.name).all()
        assert trace.marker.color == VERDICT_COLOURS[trace.name]
        np.testing.assert_allclose(trace.x, own["log2_fold_change"], rtol=1e-6)


def test_the_bars_of_stable_genes_stay_above_the_threshold(result):
    figure = plots.interval_plot(result, group="type_2", test="t")
    lowest = {t.legendgroup: np.nanmin(t.y) for t in figure.data if t.mode == "lines"}
    assert lowest["sensitive"] < figure.layout.shapes[0].y0 < lowest["stable"]


def test_counts_in_the_plots_are_those_of_the_table(result):
    counts = result.tables["comparisons"].query("test == 't'").set_index("group")
    lengths = plots.length_plot(result, group="type_2", test="t")
    assert sum(sum(bar.y) for bar in lengths.data) == counts.loc["type_2", "n_significant"]
    bars = [
        np.abs(bar.x) for bar in plots.markers_plot(result, test="t").data if bar.name == "stable"
    ]
    assert sum(bars).tolist() == counts["n_stable"].tolist()


def test_a_chosen_gene_is_ringed_even_if_it_is_weak(result):
    weakest = rows(result).index[-1]
    for plot in (plots.volcano_plot, plots.fold_change_plot):
        assert genes_of(plot(result, group="type_2", test="t", gene=weakest).data[-1]) == [weakest]


def test_violins_show_the_real_cells_of_each_side(data, result):
    gene = rows(result).index[0]
    figure = plots.violin_plot(result, gene, group="type_2")
    counts = data.cells.to_df()
    values = np.log1p(counts[gene] / counts.sum(axis=1) * 1e4)
    expected = values.groupby(data.cells.obs["cell_type"] != "type_2").mean()
    means = [trace.y for trace in figure.data if trace.type == "scatter"]
    assert np.shape(means) == (2, 4)
    np.testing.assert_allclose(np.array(means)[:, 0], expected, rtol=1e-5)


def test_pathways_follow_the_chosen_group(result):
    assert plots.pathway_plot(result, group="type_2").layout.yaxis.ticktext[0] == "type 2"
    with pytest.raises(InputError, match="Choose from: 'wilcox', 't'"):
        plots.pathway_plot(result, test="lr")


def test_one_sample_with_nothing_significant_still_plots(data):
    data.cells.obs["half"] = np.arange(300) % 2
    result = steadycell.de(data.cells, data.bulk, group_by="half", samples=1, max_p=1e-6)
    assert result.headline.startswith("No marker is significant")
    figures = replace(result, viewer=None).figures
    assert figures["lengths"].layout.annotations[0].text == "No gene is significant."
    assert plots.pathway_plot(result).layout.annotations[0].text == "No gene sets were tested."
