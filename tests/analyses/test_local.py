import pandas as pd
import pytest

import steadycell
from steadycell.analyses import local, shape
from steadycell.analyses.parameters import parse_parameters
from steadycell.context import Context
from steadycell.model import fit

QUESTION = {"group_by": "cell_type", "groups": ["type_1", "type_2"]}


@pytest.fixture(scope="module")
def made():
    return steadycell.simulate(n_cells=300, n_genes=200)


def assert_same_tables(first, second):
    assert list(first.tables) == list(second.tables)
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], check_exact=True)


def test_two_workers_give_the_tables_of_one(made, monkeypatch):
    alone = steadycell.de(made.cells, made.bulk, samples=40, workers=1, **QUESTION)
    monkeypatch.setattr(local, "_WORTH_A_POOL_SECONDS", 0)
    done = []
    pooled = steadycell.de(
        made.cells,
        made.bulk,
        samples=40,
        workers=2,
        progress=lambda n, _: done.append(n),
        **QUESTION,
    )
    assert_same_tables(alone, pooled)
    assert done == sorted(set(done)) and done[-1] == 40


@pytest.mark.parametrize(
    ("analysis", "settings"),
    [("de", QUESTION), ("generate", {}), ("subsample", {"resolutions": [0.5]}), ("cluster", {})],
)
def test_the_size_and_order_of_blocks_change_nothing(made, analysis, settings):
    parameters = parse_parameters(analysis, {"samples": 3, **settings})
    inputs = shape.Inputs(steadycell.read_cells(made.cells), steadycell.read_bulk(made.bulk))
    job = shape.prepare(analysis, inputs, parameters, Context())
    together = shape.run_block(job, parameters, range(parameters.n_draws))
    apart = {}
    for index in reversed(range(parameters.n_draws)):
        apart |= shape.run_block(job, parameters, [index])
    assert_same_tables(*(shape.summarise(job, parameters, draws) for draws in (together, apart)))
    first = shape.summarise(job, parameters, {0: apart[0]})
    assert first.partial and "Partial result: 1 of" in repr(first)


def test_a_second_question_reuses_the_fit(made, tmp_path, monkeypatch):
    steadycell.de(made.cells, made.bulk, samples=1, cache=tmp_path, **QUESTION)
    monkeypatch.setattr(fit, "fit_marginals", lambda *_: pytest.fail("fitted again"))
    markers = steadycell.de(made.cells, made.bulk, samples=1, cache=tmp_path, group_by="cell_type")
    assert markers.facts["question"] == "markers"


def test_filters_and_a_subset_choose_the_cells(made):
    detected = made.cells.X.getnnz(axis=1)
    least = int(pd.Series(detected).median())
    model = steadycell.fit(
        made.cells, made.bulk, min_genes=least, subset_by="cell_type", subset_levels=["type_3"]
    )
    kept = (detected >= least) & (made.cells.obs["cell_type"] == "type_3")
    assert list(model.cell_names) == list(made.cells.obs_names[kept])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"samples": 0}, "samples: Input should be greater than or equal to 1"),
        ({"scale": float("nan")}, "scale: Input should be a finite number"),
        ({"sampels": 5}, "sampels: there is no such setting. Choose from: samples"),
        ({"sample_by": "donor"}, "no annotation 'donor'. Choose from: 'cell_type'"),
        ({"subset_by": "cell_type"}, "needs both a column"),
        ({"min_genes": 5000}, "0 cells of 300 after the filters"),
        ({"tissue": "Liver"}, "a bulk or a tissue, not both"),
        ({"workers": 0}, "use 1 or more"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(made, settings, message):
    with pytest.raises(steadycell.InputError, match=message):
        steadycell.generate(made.cells, made.bulk, **settings)


def test_a_bulk_is_needed_and_must_have_three_samples(made):
    with pytest.raises(steadycell.InputError, match="needs a bulk data set or a tissue"):
        steadycell.generate(made.cells)
    with pytest.raises(steadycell.InputError, match="2 samples"):
        steadycell.generate(made.cells, made.bulk.iloc[:, :2])
    sheet = pd.DataFrame({"site": ["far"] + ["near"] * 39}, index=made.bulk.columns)
    with pytest.raises(steadycell.InputError, match="group 'far' has 1 sample\\."):
        steadycell.fit(
            made.cells, made.bulk, sample_sheet=sheet, bulk_group_by="site", bulk_group="far"
        )
