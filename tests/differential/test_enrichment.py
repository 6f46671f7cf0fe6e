import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from steadycell import records
from steadycell.differential.enrichment import (
    enrich,
    enrich_matched,
    hypergeometric_tail,
    match_sets,
)
from steadycell.errors import InputError

GENES = np.array([f"SIM{number}" for number in range(2000)], object)


def random_sets(random, n_sets):
    pool = [*GENES, *(f"UNTESTED{number}" for number in range(500))]
    return {f"set {n}": list(random.choice(pool, 20 + n, replace=False)) for n in range(n_sets)}


def test_the_table_agrees_with_fisher_and_scipys_adjustment():
    random = np.random.default_rng(0)
    sets = random_sets(random, 60)
    chosen = {*random.choice(GENES, 150), *sets["set 7"]} & set(GENES)
    expected = {}
    for name, members in sets.items():
        inside = set(members) & set(GENES)
        both, only_set = len(inside & chosen), len(inside - chosen)
        counts = [[both, only_set], [len(chosen) - both, len(GENES) - len(chosen) - only_set]]
        expected[name] = (both, len(inside), stats.fisher_exact(counts, "greater").pvalue)
    expected = pd.DataFrame(expected, index=["n_overlap", "n_set", "p_value"]).T
    expected["p_adjusted"] = stats.false_discovery_control(expected["p_value"])
    expected["gene_ratio"] = expected["n_overlap"] / len(chosen)

    table = enrich(sets, GENES, {"stable": [*chosen, "UNTESTED1"]}).set_index("gene_set")
    assert table.index[0] == "set 7"
    assert set(table.index) == set(expected.index[expected["n_overlap"] > 0])
    np.testing.assert_allclose(table[expected.columns], expected.loc[table.index], rtol=1e-8)
    assert set(table["genes"].iloc[0].split(", ")) == set(sets["set 7"]) & chosen


@given(st.integers(1, 300), st.floats(0, 1), st.floats(0, 1))
def test_the_tail_agrees_with_scipy_at_every_overlap(n_tested, set_share, selected_share):
    size, selected = round(set_share * n_tested), round(selected_share * n_tested)
    overlaps = np.arange(max(0, size + selected - n_tested), min(size, selected) + 1)
    tails = hypergeometric_tail(overlaps, np.full(len(overlaps), size), selected, n_tested)
    np.testing.assert_allclose(tails, stats.hypergeom.sf(overlaps - 1, n_tested, size, selected))


def test_random_selections_are_seldom_enriched():
    random = np.random.default_rng(1)
    selections = {n: random.choice(GENES, 200, replace=False) for n in range(100)}
    table = enrich(random_sets(random, 100), GENES, selections)
    assert table.loc[table["p_adjusted"] < 0.05, "verdict"].nunique() <= 8


def test_selections_are_tested_apart_and_an_empty_one_adds_nothing(tmp_path):
    records.save(match_sets({"a": GENES[:20], "b": GENES[20:40]}, GENES), tmp_path / "sets.npz")
    sets, by = records.load(tmp_path / "sets.npz"), ["test", "verdict"]
    chosen = {("t", "stable"): GENES[:9], ("t", "sensitive"): GENES[25:30], ("lr", "stable"): []}
    table = enrich_matched(sets, chosen, by=by)
    rows = table[[*by, "gene_set", "n_selected"]].to_numpy().tolist()
    assert rows == [["t", "stable", "a", 9], ["t", "sensitive", "b", 5]]
    assert enrich_matched(sets, {}, by=by).dtypes.equals(table.dtypes)


def test_sets_of_symbols_find_genes_under_ensembl_ids():
    tested = [f"ENSG00000{number}" for number in ("167286", "198851", "160654", "075624")]
    table = enrich({"CD3": ["CD3D", "CD3E", "CD3G"]}, tested, {"stable": tested[:3]})
    assert table["p_value"].tolist() == pytest.approx([1 / 4])


def test_sets_that_cannot_apply_are_refused():
    with pytest.raises(InputError, match="cells are mouse and the gene sets are human"):
        match_sets({"CD3": ["CD3D", "CD3E", "CD3G"]}, ["Cd3d", "Cd3e", "Cd3g"])
    with pytest.raises(InputError, match=r"names like CD3D.*cells like SIM0"):
        match_sets({"CD3": ["CD3D", "CD3E", "CD3G"]}, GENES)
