import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn import metrics

from steadycell.clustering.agreement import agreement, best_matches, overlaps
from steadycell.clustering.consensus import entropy_stability, match_share
from steadycell.clustering.fates import fates, together
from steadycell.clustering.sweep import Sweep, compact, subsample
from steadycell.clustering.tables import cluster_table

label_pairs = st.lists(st.tuples(st.integers(-1, 5), st.integers(-1, 3)), min_size=1, max_size=60)


def noisy_labels(n_samples, n_cells, noise):
    random = np.random.default_rng(n_cells)
    labels = np.tile(np.arange(n_cells) % 4, (n_samples, 1))
    return np.where(
        random.random(labels.shape) < noise, random.integers(300, size=labels.shape), labels
    )


def scored_clusters(reference, draws, **annotations):
    table = pd.DataFrame(annotations, index=range(len(reference)), dtype="category")
    sweep = Sweep(reference[None], np.array([False]), table)
    return cluster_table(sweep, 0, [{"labels": labels[None]} for labels in draws], 0.75)


@given(label_pairs)
def test_agreement_matches_scikit_learn_on_the_cells_in_both(pairs):
    first, second = np.array([*pairs, (0, 0), (0, 0)]).T
    found = agreement(overlaps(first, second))
    first, second = (labels[(first >= 0) & (second >= 0)] for labels in (first, second))
    (_, only_second), (only_first, both) = metrics.pair_confusion_matrix(first, second)
    expected = [
        metrics.adjusted_rand_score(first, second),
        metrics.normalized_mutual_info_score(first, second),
        both / (both + only_first + only_second),
        metrics.fowlkes_mallows_score(first, second),
    ]
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_agreement_does_not_overflow_on_many_cells_or_small_types():
    first, second = compact(
        np.random.default_rng(0).integers(120, size=(2, 200_000)) // [[1], [60]]
    )
    found = agreement(overlaps(first, second))[0]
    assert found == pytest.approx(metrics.adjusted_rand_score(first, second), abs=1e-12)


@given(label_pairs)
def test_best_matches_equal_those_of_sets(pairs):
    reference, labels = np.array([*pairs, (5, 0)]).T
    drawn = (reference >= 0) & (labels >= 0)
    found = best_matches(overlaps(reference, labels))[0]
    for cluster in range(6):
        own = set(np.flatnonzero(drawn & (reference == cluster)))
        others = [set(np.flatnonzero(drawn & (labels == label))) for label in range(4)]
        expected = max(len(own & other) / len(own | other) for other in others) if own else np.nan
        np.testing.assert_allclose(found[cluster], expected)


@pytest.mark.parametrize("case", ["exact", "synthetic"])
def test_jaccard_scores_are_scstabilitys(oracle, case):
    labels = oracle(f"subsample/{case}_labels.csv", index_col=0)
    expected = oracle(f"subsample/{case}_per_cluster.csv")
    reference, draws = labels.pop("reference").to_numpy(), list(labels.to_numpy().T)
    for name, draw in zip(labels, draws, strict=True):
        jaccard, match = best_matches(overlaps(reference, draw))
        np.testing.assert_allclose(jaccard, expected[f"jaccard_{name}"], atol=1e-12)
        np.testing.assert_array_equal(match, expected[f"match_{name}"])
    columns = ["n_cells", "jaccard_mean", "jaccard_median", "jaccard_q25", "jaccard_q75"]
    found = scored_clusters(reference, draws)
    np.testing.assert_allclose(found[columns], expected[columns], atol=1e-12)
    scores = oracle(f"subsample/{case}_per_cell.csv")["score"]
    np.testing.assert_allclose(match_share(reference, draws), scores, atol=1e-12)


@pytest.mark.parametrize(
    ("n_samples", "n_cells", "noise"),
    [(1, 30, 0.5), (5, 200, 0.05), (300, 40, 0.3), (12, 2200, 0.5)],
)
def test_entropy_matches_equations_15_to_18(n_samples, n_cells, noise):
    draws = noisy_labels(n_samples, n_cells, noise)
    consensus = sum(labels[:, None] == labels for labels in draws) / n_samples
    entropies = entropy([consensus, 1 - consensus], base=2)
    expected = 1 - (entropies.sum(axis=1) - entropies.diagonal()) / (n_cells - 1)
    np.testing.assert_allclose(entropy_stability(draws), expected, atol=1e-12)


def test_together_is_the_mean_of_blocks_of_the_consensus_matrix():
    reference, draws = np.arange(60) % 4, noisy_labels(7, 60, 0.3) % 5
    consensus = np.mean([labels[:, None] == labels for labels in draws], axis=0)
    np.fill_diagonal(consensus, np.nan)
    expected = [[np.nanmean(consensus[a::4, b::4]) for b in range(4)] for a in range(4)]
    np.testing.assert_allclose(together([overlaps(reference, row) for row in draws]), expected)


def test_fates_name_planted_merges_and_splits():
    reference = np.repeat(np.arange(5), 20)
    merged = np.where(reference == 1, 0, reference)
    merged[40:50] = 7
    merged[60:68] = 4
    tables = [overlaps(reference, labels) for labels in (merged, merged, merged, reference)]
    found = fates(tables, list("ABCDE"), np.array([False, False, False, False, True]))
    assert found["fate"][:4].tolist() == [
        "Merges with B in 75% of draws.",
        "Merges with A in 75% of draws.",
        "Splits in 75% of draws, most often into 2 parts of its own.",
        "Splits in 75% of draws, most often into a part of its own and a part that joins E.",
    ]
    assert pd.isna(found["fate"][4])


@pytest.mark.parametrize(
    ("kept", "band"),
    [(17, "highly stable"), (15, "stable"), (12, "uncertain"), (11, "not trustworthy")],
)
def test_a_band_includes_its_lower_end(kept, band):
    labels = (np.arange(20) >= kept).astype(int)
    assert scored_clusters(np.zeros(20, int), [labels])["band"][0] == band


def test_a_cluster_is_one_samples_only_if_the_others_could_have_been_there():
    reference = np.repeat([0, 1], [900, 100])
    lopsided = scored_clusters(reference, [], sample=["a"] * 19 * 50 + ["b"] * 50)
    assert lopsided["one_sample"].tolist() == [True, False]
    mixed = scored_clusters(reference, [], sample=(["a"] * 19 + ["b"]) * 50)
    assert not mixed["one_sample"].any()
    assert not scored_clusters(reference, [], sample=["a"] * 1000)["one_sample"].any()


def test_a_subsample_has_the_rounded_share_of_distinct_cells():
    drawn = subsample(1001, 0.8, [0])
    assert len(set(drawn)) == len(drawn) == 801
