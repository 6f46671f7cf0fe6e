import numpy as np
import pandas as pd
import pytest

import steadycell
from steadycell.errors import InputError
from steadycell.references.check import BulkCheck
from steadycell.references.fairness import check_bulk

EXAMPLE = steadycell.simulate(n_cells=400, n_genes=600, bulk_samples=12)


def check(bulk, cells=EXAMPLE.cells, **choices):
    cells = None if cells is None else steadycell.read_cells(cells)
    return check_bulk(cells, steadycell.read_bulk(bulk), **choices)


def test_the_figures_of_a_fair_bulk_are_those_of_a_plain_calculation():
    bulk = EXAMPLE.bulk.iloc[50:]
    result = check(bulk)
    assert (result.verdict, result.warnings) == ("fair", [])
    assert [sample.library_size for sample in result.samples] == bulk.sum().tolist()
    totals = EXAMPLE.cells.to_df().sum()
    assert result.match.counts == {"symbol": 550, "unmatched": 50}
    assert result.match.share_of_counts == pytest.approx(totals[50:].sum() / totals.sum())
    assert result.match.unmatched[0] == totals[:50].idxmax()
    typical = (bulk / bulk.sum()).median(axis=1)
    logs = [np.log1p(1e6 * one / one.sum()) for one in (totals[50:], typical)]
    assert result.agreement.correlation == pytest.approx(np.corrcoef(logs)[0, 1])
    assert BulkCheck.model_validate_json(result.model_dump_json()) == result


def test_a_bulk_can_be_checked_alone():
    result = check(EXAMPLE.bulk.iloc[:, :4], cells=None)
    assert (result.verdict, result.match, result.agreement) == ("doubtful", None, None)
    assert "4 bulk samples give only a rough idea" in result.warnings[0]


def test_a_bulk_with_few_of_the_cells_genes_is_doubtful():
    result = check(EXAMPLE.bulk.iloc[:100])
    assert result.verdict == "doubtful"
    assert "of the cells' counts" in result.warnings[0]


def test_a_tissue_without_the_cells_markers_is_poor_and_the_analysis_says_so():
    bulk = EXAMPLE.bulk.copy()
    bulk[(EXAMPLE.truth["fold_change"] > 2).to_numpy()] //= 100
    result = check(bulk)
    assert result.verdict == "poor"
    assert "genes that best tell the cells apart" in result.warnings[0]
    assert result.warnings[0] in steadycell.fit(EXAMPLE.cells, bulk).notes


def test_an_unrelated_bulk_is_poor_and_an_unmatched_one_is_refused():
    assert check(EXAMPLE.bulk.set_axis(EXAMPLE.bulk.index[::-1])).verdict == "poor"
    with pytest.raises(InputError, match="Only 0 of the cells' 600 genes"):
        check(EXAMPLE.bulk.rename(index=lambda name: f"other_{name}"))


def test_groups_do_not_depend_on_the_cells_genes():
    random = np.random.default_rng(0)
    others = pd.DataFrame(random.poisson(9000, (900, 12)), columns=EXAMPLE.bulk.columns)
    others.iloc[:300, 6:] *= 10
    bulk = pd.concat([EXAMPLE.bulk, others.rename(index="other_{}".format)])
    assert [group.n_used for group in check(bulk).groups] == [6, 6]
    assert any("2 clearly separate" in note for note in steadycell.fit(EXAMPLE.cells, bulk).notes)


def test_blood_cells_fit_blood_and_no_other_tissue(shared):
    cells = steadycell.read_cells(shared / "data/pbmc/sc.h5ad")
    for name, verdict in {"blood_tb_hiv": "fair", "gtex_frontal_cortex": "poor"}.items():
        bulk = steadycell.read_bulk(shared / f"data/bulk/{name}.csv.gz")
        assert check_bulk(cells, bulk).verdict == verdict
