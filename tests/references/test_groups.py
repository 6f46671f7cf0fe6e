import numpy as np
import pandas as pd
import pytest

from steadycell.errors import InputError
from steadycell.references import groups as module
from steadycell.references.groups import choose_samples
from steadycell.references.profiles import coordinates, log_profiles
from tests.references.cohorts import SPREADS, cohort, with_groups


@pytest.fixture
def random():
    return np.random.default_rng(0)


def choose(counts, names=None, sheet=None, pseudo_bulk=None, **choices):
    sheet = pd.DataFrame(sheet, index=names or [f"s{n}" for n in range(len(counts))])
    return choose_samples(counts, sheet, pseudo_bulk, **choices)


def found(groups, truth):
    return np.array_equal(groups.codes, pd.factorize(truth)[0])


@pytest.mark.parametrize("spread", SPREADS)
def test_one_population_is_seldom_split_or_trimmed(spread, random):
    sizes = [3, 4, 6, 8, 12, 20] * 10
    chosen = [choose(cohort(n, random, spread=spread, n_genes=300)) for n in sizes]
    assert sum(len(groups.names) > 1 for groups in chosen) <= 4
    assert sum(len(groups.samples) for groups in chosen) >= 0.98 * sum(sizes)


@pytest.mark.parametrize("sizes", [(3, 3), (10, 10), (16, 4), (5, 5, 5), (8, 6, 5, 4)])
def test_separate_groups_are_found_in_any_order_and_unnamed(sizes, random):
    counts, truth = with_groups(cohort(sum(sizes), random), sizes, 1.0, random)
    order = random.permutation(len(truth))
    groups = choose(counts[order])
    assert found(groups, truth[order])
    assert f"{len(sizes)} clearly separate groups" in " ".join(groups.notes)


def test_a_small_treatment_effect_is_found_in_inbred_animals(random):
    counts, truth = with_groups(cohort(12, random, sd=0.07), (6, 6), 0.14, random)
    assert found(choose(counts), truth)


def test_two_samples_of_each_of_two_tissues(random):
    counts, truth = with_groups(cohort(4, random, sd=0.2), (2, 2), 1.5, random)
    assert found(choose(counts), truth)


def test_a_minority_is_a_group_only_if_something_names_it(random):
    counts, truth = with_groups(cohort(30, random), (26, 4), 0.65, random)
    names = [f"{('ctrl', 'ko')[code]}{n}" for n, code in enumerate(truth)]
    assert choose(counts).names == ["all"]
    assert choose(counts, names).names == ["ctrl", "ko"]
    assert choose(counts, sheet={"batch": truth + 1.0}).names == ["1", "2"]


def test_sex_is_variation_between_donors(random):
    counts = cohort(20, random, sd=0.15)
    counts[:10, :8] = 0
    assert choose(counts, sheet={"sex": ["f"] * 10 + ["m"] * 10}).names == ["all"]


def test_technical_repeats_do_not_turn_donors_into_groups(random):
    counts = random.poisson(np.repeat(cohort(4, random, sd=0.4), 3, axis=0)).astype(float)
    groups = choose(counts)
    assert groups.names == ["all"]
    assert "repeats of one donor" in " ".join(groups.notes)
    assert len(choose(counts, sheet={"drug": np.repeat(list("abcd"), 3)}).names) == 4


def test_named_donors_are_not_groups(random):
    counts, truth = with_groups(cohort(12, random, sd=0.1), (4, 4, 4), 0.5, random)
    assert len(choose(counts).names) == 3
    assert choose(counts, sheet={"Patient ID": truth}).names == ["all"]
    assert choose(counts, [f"donor{code}_t{n}" for n, code in enumerate(truth)]).names == ["all"]


def test_overlapping_groups_stay_together_until_the_user_names_them(random):
    counts = cohort(24, random)
    programme = coordinates(log_profiles(counts))[:, 0]
    arm = np.where(programme < np.median(programme), "a", "b")
    default = choose(counts, sheet={"arm": arm})
    assert default.names == ["all"]
    assert "'arm' in the sample sheet account for" in " ".join(default.notes)
    assert found(choose(counts, sheet={"arm": arm}, group_by="arm"), arm)
    kept = choose(counts, sheet={"arm": arm}, group_by="arm", group="b")
    assert kept.samples.tolist() == np.flatnonzero(arm == "b").tolist()


def test_a_found_group_can_be_kept_alone(random):
    counts, _ = with_groups(cohort(12, random), (6, 6), 1.0, random)
    assert choose(counts, group="group 2").samples.tolist() == list(range(6, 12))
    assert choose(counts, group="all").codes.tolist() == [0] * 12
    with pytest.raises(InputError, match="Choose from: group 1, group 2"):
        choose(counts, group="liver")


def test_of_two_tissues_the_one_like_the_cells_is_used(random):
    counts, _ = with_groups(cohort(12, random), (6, 6), 1.5, random)
    assert choose(counts, pseudo_bulk=counts[-1]).samples.tolist() == list(range(6, 12))


def test_empty_failed_and_swapped_samples_are_left_out_by_name(random):
    counts = cohort(12, random)
    counts[1] = 0
    counts[4] = random.poisson(counts[4] / counts[4].sum() * 300)
    counts[7] = random.permutation(counts[7])
    groups = choose(counts)
    assert set(range(12)) - set(groups.samples) == {1, 4, 7}
    assert "(no counts): s1" in " ".join(groups.notes)
    assert "s4, s7" in " ".join(groups.notes)


def test_of_a_huge_bulk_a_part_is_used_and_the_chosen_group_comes_first(random, monkeypatch):
    monkeypatch.setattr(module, "MOST_SAMPLES", 10)
    counts, sheet = cohort(30, random), {"arm": ["a"] * 24 + ["b"] * 6}
    assert len(choose(counts).samples) == 10
    kept = choose(counts, sheet=sheet, group_by="arm", group="b")
    assert kept.samples.tolist() == list(range(24, 30))


@pytest.mark.parametrize("noise", [False, True])
def test_repeats_of_one_sample_are_a_poor_reference(random, noise):
    counts = np.repeat(cohort(1, random), 8, axis=0)
    groups = choose(random.poisson(counts).astype(float) if noise else counts)
    assert groups.verdict == "poor"
    assert "hardly differ" in groups.warnings[0]


@pytest.mark.parametrize(
    ("n", "choices", "message"),
    [
        (2, {}, "at least 3 bulk samples; this bulk has 2"),
        (6, {"group_by": "tissue"}, "no sample sheet with a column 'tissue'. Choose from: arm"),
        (6, {"group_by": "arm", "group": "c"}, "no group 'c'. Choose from: a, b"),
        (4, {"group_by": "arm", "group": "a"}, "this bulk has 2 that can be used"),
        (3, {"group_by": "arm"}, "alone in its group"),
    ],
)
def test_refusals_name_the_cause(random, n, choices, message):
    with pytest.raises(InputError, match=message):
        choose(cohort(n, random), sheet={"arm": list("ababab")[:n]}, **choices)


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("pbmc/bulk", None),
        ("bulk/blood_tb_hiv", None),
        ("bulk/gtex_frontal_cortex", None),
        ("bulk/mouse_cerebellum", None),
        ("bulk/gtex_heart_muscle", "tissue"),
        ("bulk/lymphoblastoid_129", "study"),
        ("bulk/mouse_liver_6", "treatment"),
    ],
)
def test_real_bulks_with_and_without_their_sheets(shared, name, column):
    counts = pd.read_csv(shared / f"data/{name}.csv.gz", index_col=0).T.to_numpy(float)
    sheet = pd.read_csv(shared / f"data/{name}_samples.csv", index_col=0)
    truth = sheet[column].to_numpy() if column else np.zeros(len(sheet))
    for known in (sheet, sheet[[]].reset_index(drop=True)):
        groups = choose_samples(counts, known, None)
        assert len(groups.samples) >= 0.98 * len(counts)
        assert found(groups, truth[groups.samples])
