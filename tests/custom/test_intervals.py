import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import steadycell


def intervals(made, function, **options):
    return steadycell.intervals(
        made.cells, made.bulk, function=function, **{"samples": 5, **options}
    )


def gene_means(adata):
    return adata.to_df().mean()


def number_of(adata):
    return adata.uns.get("synthetic", {"sample": 0})["sample"]


def test_intervals_are_quantiles_over_the_models_samples(made, model):
    result = intervals(made, gene_means, samples=40, scale=1.5, seed=3, alpha=0.1)
    drawn = np.array([gene_means(model.sample(n, scale=1.5, seed=3)) for n in range(1, 41)])
    low, high = np.quantile(drawn, [0.05, 0.95], axis=0)
    table = result.tables["intervals"].set_index("name")
    np.testing.assert_allclose(table["real"], gene_means(made.cells)[table.index])
    np.testing.assert_allclose(table.filter(like="interval").T, [low, high, high - low])
    np.testing.assert_allclose(result.tables["values"].filter(like="sample_").T, drawn)
    np.testing.assert_allclose(np.sort(table["real"]), result.figures["intervals"].data[1].y)
    assert "90% interval" in result.headline


def test_real_and_synthetic_samples_come_in_one_form_and_may_be_changed(made):
    forms = []

    def wreck(adata):
        forms.append((type(adata.X), adata.X.dtype, *adata.var_names, *adata.obs, *adata.obsm))
        total = adata.obs["total_counts"].sum()
        adata.X.data[:], adata.obs["extra"], adata.var["extra"] = 0, 1, 1
        adata.obs.loc[:, "cell_type"] = "type_1"
        return total

    cells = made.cells.copy()
    cells.X, cells.obsm["X_pca"] = sparse.csc_matrix(cells.X), np.ones((150, 2))
    result = steadycell.intervals(cells, made.bulk, function=wreck, samples=3, genes=30)
    assert len(forms) == 4 and len(set(forms)) == 1 and "X_pca" not in forms[0]
    assert result.tables["intervals"]["real"].item() == made.cells.X.sum() == cells.X.sum()
    assert cells.obs.equals(made.cells.obs)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (2, {"value": 2}),
        (np.True_, {"value": 1}),
        ([3, 4], {"0": 3, "1": 4}),
        ({"a": 1, "b": None}, {"a": 1, "b": np.nan}),
        ({("a", "b"): 1.5}, {"a | b": 1.5}),
        (np.array([[1, 2]]), {"0 | 0": 1, "0 | 1": 2}),
        (pd.DataFrame({"p": [0.1], "fold": [2]}, ["CD4"]), {"CD4 | p": 0.1, "CD4 | fold": 2}),
    ],
)
def test_any_shape_of_numbers_is_taken(made, output, expected):
    table = intervals(made, lambda _: output, samples=1).tables["intervals"]
    assert dict(zip(table["name"], table["median"], strict=True)) == pytest.approx(
        expected, nan_ok=True
    )


def test_values_are_matched_by_name_and_gaps_are_reported(made):
    def changing(adata):
        number = number_of(adata)
        return {"always": number} if number % 2 else {"even": -number, "always": number}

    result = intervals(made, changing)
    table = result.tables["intervals"].set_index("name")
    assert table["median"].to_dict() == {"always": 3, "even": -3}
    assert table["n_samples"].to_dict() == {"always": 5, "even": 2}
    assert "too short" in result.notes[0] and "samples lack: 1" in result.notes[1]


def test_an_infinite_value_widens_the_interval(made):
    result = intervals(made, lambda adata: np.inf if number_of(adata) > 3 else 1.0)
    row = result.tables["intervals"].squeeze(axis=0)
    assert list(row[["interval_low", "median", "interval_length"]]) == [1, 1, np.inf]


def test_values_of_cells_are_written_back_by_name(made):
    result = intervals(made, lambda adata: adata.obs["total_counts"][::-1])
    annotated = result.to_adata(made.cells)
    np.testing.assert_array_equal(annotated.obs["steadycell_real"], made.cells.X.sum(axis=1).A1)


def test_group_by_keeps_a_difference_that_the_pcs_do_not_carry():
    made = steadycell.simulate(n_cells=300, n_genes=300)
    counts, treated = made.cells.X.toarray(), np.arange(300) % 2 == 0
    gene = np.argsort(counts.sum(axis=0))[200]
    counts[treated, gene] //= 2
    made.cells.X, made.cells.obs["treated"] = sparse.csr_matrix(counts), treated

    def fold(adata):
        values = adata.to_df()[made.cells.var_names[gene]]
        return values[treated].mean() / values[~treated].mean()

    without, within = (
        intervals(made, fold, samples=20, group_by=column).tables["intervals"].squeeze(axis=0)
        for column in (None, "treated")
    )
    assert within["median"] == pytest.approx(within["real"], rel=0.1)
    assert without["median"] > 1.3 * without["real"]


def test_two_workers_give_the_same_table_and_report_progress(made):
    seen = []
    options = {"samples": 12, "progress": lambda *done: seen.append(done)}
    one, two = (intervals(made, lambda a: a.X.mean(), workers=n, **options) for n in (1, 2))
    pd.testing.assert_frame_equal(one.tables["values"], two.tables["values"], check_exact=True)
    assert seen == 2 * [(5, 12), (10, 12), (12, 12)]


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (
            lambda adata: adata.obs["cell_type"],
            {},
            "must return numbers, not values of type category",
        ),
        (lambda adata: pd.Categorical([0, 1]), {}, "use stability_curves"),
        (lambda adata: None, {}, "not NoneType"),
        (lambda adata: adata, {}, "not AnnData"),
        (lambda adata: pd.Series([1, 2], ["a", "a"]), {}, "two values named 'a'"),
        (gene_means, {"alpha": 5}, "alpha"),
        (gene_means, {"group_by": "kind"}, "no annotation 'kind'"),
        (gene_means, {"workers": 0}, "workers"),
    ],
)
def test_what_cannot_work_is_refused(made, function, options, message):
    with pytest.raises(steadycell.InputError, match=message):
        intervals(made, function, **options)


def test_the_users_own_error_says_in_which_sample_it_arose(made):
    with pytest.raises(ZeroDivisionError) as caught:
        intervals(made, lambda adata: 1 / (number_of(adata) - 2))
    assert "synthetic sample 2 at λ = 1" in caught.value.__notes__[0]
