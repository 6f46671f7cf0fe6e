import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from steadycell.errors import InputError
from steadycell.io.droplets import empty_droplet_threshold
from steadycell.io.options import ReadOptions
from steadycell.io.qc import cell_qc
from steadycell.io.read import describe, read_cells
from tests.io.samples import CELLS, GENES, annotated, assert_counts, notes


@pytest.mark.filterwarnings("ignore:Variable names")
@given(st.integers(0, 1000), st.sampled_from(["csr", "csc"]), st.integers(1, 30))
def test_merging_matches_pandas_and_leaves_the_input_alone(seed, format, n_names):
    random = np.random.default_rng(seed)
    # Unsorted entries that repeat, with stored zeros among them.
    lengths = random.integers(0, 15, 12)
    parts = (
        random.integers(0, 4, lengths.sum()),
        random.integers(0, 12, lengths.sum()),
        [0, *lengths.cumsum()],
    )
    matrix = getattr(sparse, f"{format}_matrix")(parts, shape=(12, 12), dtype=np.int32)
    names = random.choice(n_names, 12, replace=n_names < 12)
    adata = AnnData(matrix, var=pd.DataFrame(index=[f"g{name}" for name in names]))
    before = matrix.data.copy(), matrix.indices.copy()
    cells = read_cells(adata)
    np.testing.assert_array_equal([matrix.data, matrix.indices], before)
    table = pd.DataFrame(matrix.toarray(), adata.obs_names, adata.var_names)
    expected = table.T.groupby(level=0, sort=False).sum().T
    expected = expected[expected.sum(axis=1) > 0]
    assert_counts(cells, expected)
    assert cells.X.nnz == np.count_nonzero(expected)


def droplets(random, ambient, depth):
    cells = random.lognormal(np.log(depth), 0.5, 4000)
    return cells, np.r_[
        cells, random.poisson(ambient, 80_000), random.poisson(0.5, 900_000)
    ].astype(int)


@pytest.mark.parametrize(("ambient", "depth"), [(2, 1500), (60, 4000), (250, 12_000), (30, 900)])
def test_the_threshold_separates_cells_from_ambient_rna(ambient, depth):
    cells, totals = droplets(np.random.default_rng(1), ambient, depth)
    kept = totals >= empty_droplet_threshold(totals)
    assert kept[: len(cells)].mean() > 0.98
    assert not kept[len(cells) :].any()


@pytest.mark.parametrize(
    ("depth", "spread"), [(4000, 0.6), (600, 0.8), (60, 0.8), (500_000, 1.0)],
    ids=["cells", "nuclei", "panel", "Smart-seq"],
)  # fmt: skip
def test_filtered_data_lose_no_cell(depth, spread):
    totals = np.random.default_rng(1).lognormal(np.log(depth), spread, 50_000).astype(int)
    assert empty_droplet_threshold(totals) is None


def test_an_unfiltered_matrix_shows_its_threshold_and_takes_another():
    totals = np.r_[np.full(150, 3000), np.full(50, 800), np.full(9800, 2)]
    adata = AnnData(sparse.csr_matrix(np.c_[totals // 2, totals // 2]))
    cells = read_cells(adata)
    found = describe(cells)
    assert (found.n_observations, found.n_kept, found.min_counts) == (10_000, 200, 300)
    assert found.total_counts == totals.sum()
    assert "9,800 have fewer than 300 counts" in notes(cells)
    assert read_cells(adata, ReadOptions(min_counts=1000)).n_obs == 150
    assert read_cells(adata, ReadOptions(min_counts=1)).n_obs == 10_000
    with pytest.raises(InputError, match="the most is 3,000"):
        read_cells(adata, ReadOptions(min_counts=5000))


def test_read_counts_and_panels_are_kept_exactly_with_a_note():
    deep = CELLS * 1_000_003
    cells = read_cells(deep)
    assert_counts(cells, deep)
    assert "Smart-seq" in notes(cells)
    assert "only 10 genes" in notes(cells)


def test_other_species_keep_their_names():
    fly = CELLS.set_axis([f"FBgn{number:07}" for number in range(10)], axis=1)
    cells = read_cells(fly)
    assert_counts(cells, fly)
    assert describe(cells).species == "other"
    assert describe(read_cells(CELLS)).species == "human"


@pytest.mark.filterwarnings("ignore:Observation names")
def test_repeated_barcodes_stay_apart():
    cells = read_cells(annotated(obs=pd.DataFrame(index=list("aabcdef"))))
    assert list(cells.obs_names[:3]) == ["a", "a (2)", "b"]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.nan, "missing"),
        (np.inf, "infinite"),
        (-1, "negative"),
        (-0.2, "negative"),
        (3e9, "billion"),
    ],
)
def test_one_bad_value_is_found_among_many(value, message):
    counts = np.ones((3000, 100))
    counts[2999, 98] = value
    with pytest.raises(InputError, match=message):
        read_cells(AnnData(sparse.csr_matrix(counts)))


def test_counts_merged_with_logarithms_are_refused():
    counts = np.random.default_rng(0).poisson(2, (40, 60)).astype(float)
    counts[30:] = np.log1p(counts[30:] * 1.7)
    with pytest.raises(InputError, match="such as 30, hold log-normalised"):
        read_cells(AnnData(counts))


def test_sources_that_cannot_be_read(tmp_path):
    for source, message in (
        (np.ones((3, 3)), "not as ndarray"),
        (tmp_path / "x", "no file or folder"),
        (tmp_path, "holds no file"),
    ):
        with pytest.raises(InputError, match=message):
            read_cells(source)


@pytest.mark.parametrize("format", ["csr", "csc"])
def test_qc(format):
    qc = cell_qc(read_cells(annotated(sparse.csr_matrix(CELLS.to_numpy()).asformat(format))))
    assert list(qc["total_counts"]) == list(CELLS.sum(axis=1))
    assert list(qc["n_genes"]) == list((CELLS > 0).sum(axis=1))
    np.testing.assert_allclose(qc["mito_share"], CELLS["MT-CO1"] / CELLS[GENES].sum(axis=1))
