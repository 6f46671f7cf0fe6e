import numpy as np

import steadycell
from steadycell.plots.validate import COLUMNS

FIT_FIGURES = ["umap", "statistics", "correlations", "distributions", "spread"]
DONOR_FIGURES = ["scale", "generators", "variances", "donor_genes", "donor_cells"]


def test_donors_add_their_figures_and_each_says_how_to_read_it(fit_result, donor_result):
    figures = donor_result.figures
    assert list(fit_result.figures) == FIT_FIGURES
    assert list(figures) == FIT_FIGURES + DONOR_FIGURES
    for figure in figures.values():
        assert figure.data and figure.layout.height and figure.layout.meta["title"]
        assert " nan" not in figure.layout.meta["caption"] + str(figure.layout.annotations)

    assert sum(len(trace.x) for trace in figures["umap"].data) == 5 * 150
    curve = figures["scale"].data[0]
    thetas = donor_result.tables["generators"].query("generator == 'steadycell'")
    np.testing.assert_allclose(np.interp(thetas["scale"], curve.x, curve.y), thetas["theta"])


def test_every_column_has_a_label(donor_result):
    assert {name for table in donor_result.tables.values() for name in table} == set(COLUMNS)


def test_gene_names_stay_text():
    made = steadycell.simulate(n_cells=100, n_genes=40)
    names = [f"<a href=x>{name}" for name in made.cells.var_names]
    made.cells.var_names = made.bulk.index = names
    result = steadycell.validate(made.cells, made.bulk, samples=20, workers=1)
    for name in ("correlations", "distributions", "spread"):
        drawn = str(result.figures[name].to_dict())
        assert "&lt;a href" in drawn and "<a href" not in drawn
