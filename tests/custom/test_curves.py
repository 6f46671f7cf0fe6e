import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import steadycell


def curves(made, **options):
    return steadycell.stability_curves(made.cells, made.bulk, **{"samples": 6, **options})


def gene_totals(adata):
    return np.log1p(adata.X.sum(axis=0).A1)


def pearson(real, synthetic):
    return np.corrcoef(real, synthetic)[0, 1]


def test_curves_are_equations_19_and_20(made, model):
    result = curves(made, functions={"totals": gene_totals}, similarity=pearson, scales=[2, 0, 0.5])
    real, table = gene_totals(made.cells[:, model.gene_names]), result.tables["curves"]
    assert list(table["scale"]) == [0, 0.5, 2]
    for row in table.itertuples():
        scores = [pearson(real, gene_totals(model.sample(n, scale=row.scale))) for n in range(1, 7)]
        assert row.mean == pytest.approx(np.mean(scores))
        assert (row.low, row.high) == pytest.approx(
            stats.ttest_1samp(scores, 0).confidence_interval()
        )
    at_0, at_half, at_2 = table["mean"]
    area = (0.5 * (at_0 + at_half) + 1.5 * (at_half + at_2)) / 4
    assert at_0 > at_half > at_2 and result.tables["methods"]["area"].item() == pytest.approx(area)


def test_a_robust_method_ranks_first_and_functions_do_not_disturb_each_other(made):
    def by_one_gene(adata):
        labels = adata.X[:, 0].toarray().ravel() > 3
        adata.X.data[:] = 0
        return labels

    def by_depth(adata):
        depth = adata.X.sum(axis=1).A1
        assert depth.all()
        return depth > np.median(depth)

    result = curves(
        made,
        functions={"<b>one gene": by_one_gene, "depth": by_depth},
        similarity={"ari": adjusted_rand_score, "same": lambda a, b: np.mean(a == b)},
        scales=[1],
    )
    areas = result.tables["methods"].set_index("method")["area"]
    assert list(areas.index) == ["depth", "<b>one gene"]
    means = result.tables["values"].groupby("method")["value"].mean()
    np.testing.assert_allclose(areas, means[areas.index])
    assert [trace.name for trace in result.figures["ari"].data] == ["&lt;b&gt;one gene", "depth"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"functions": [gene_totals]}, "a dict from names"),
        ({"similarity": stats.pearsonr}, "one number, not PearsonRResult"),
        ({"scale": 2}, "in scales"),
        ({"scales": [9]}, "scales"),
    ],
)
def test_what_cannot_work_is_refused(made, options, message):
    with pytest.raises(steadycell.InputError, match=message):
        curves(made, **{"functions": {"totals": gene_totals}, "similarity": pearson, **options})
