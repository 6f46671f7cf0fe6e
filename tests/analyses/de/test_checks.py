"""What is refused before a job is queued, and how pooled samples change the question."""

import numpy as np
import pandas as pd
import pytest

from steadycell.analyses.de.guards import guarded_question
from steadycell.analyses.de.pooling import propose_sample_by
from steadycell.analyses.outline import CellsOutline, Outline, check_job
from steadycell.analyses.parameters import parse_parameters
from steadycell.errors import InputError

N = 400
HALVES = np.repeat(["a", "b"], N // 2)
ALTERNATE = np.tile(["x", "y"], N // 2)
A_AND_B = {"groups": ["a", "b"]}


def annotations(**columns):
    return pd.DataFrame({"kind": HALVES, **columns})


def check(table, second=None, bulk_b=None, **settings):
    def outline(table):
        qc = pd.DataFrame({"n_genes": 500, "mito_share": 0.0}, index=table.index)
        return CellsOutline(table, qc, 20_000)

    sheet, cells_b = pd.DataFrame(index=range(5)), None if second is None else outline(second)
    whole = Outline(outline(table), sheet, cells_b, bulk_b and sheet)
    check_job("de", parse_parameters("de", settings), whole)


def question(table, **settings):
    return guarded_question(table, parse_parameters("de", settings), False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "either group_by.*'kind', 'tiny'"),
        ({"group_by": "kind", "condition_by": "tiny"}, "either group_by"),
        ({"group_by": "Kind"}, "no annotation 'Kind'.*'kind'"),
        ({"group_by": "kind", "groups": ["a", "c"]}, "no level 'c'.*'a', 'b'"),
        ({"group_by": "kind", "groups": ["a", "a"]}, "overlap"),
        ({"group_by": "kind", "groups": ["a"]}, "two groups"),
        ({"condition_by": "kind"}, "Name the two conditions.*'a', 'b'"),
        ({"group_by": "tiny", "groups": ["few", "many"]}, "only 3 of the 10.*from: 'many'"),
        ({"group_by": "tiny"}, "No group of 'tiny'"),
        ({"group_by": "barcode"}, "400 different values.*'kind'"),
        ({"group_by": "kind", **A_AND_B, "subset_by": "kind", "subset_levels": ["a"]}, "level 'b'"),
        ({"group_by": "kind", "tests": ["mast"]}, "'wilcox', 't'"),
        ({"group_by": "kind", "samples": 10_000}, "too large"),
        ({"group_by": "kind", "bulk_b": True}, "second bulk"),
        ({"group_by": "kind", "second": annotations()}, "Two uploads are compared as conditions"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused_with_the_choices(settings, message):
    table = annotations(tiny=np.where(np.arange(N) < 3, "few", "many"), barcode=np.arange(N))
    with pytest.raises(InputError, match=message):
        check(table, **settings)


@pytest.mark.parametrize("column", [np.arange(N) % 3, np.append(np.arange(N - 1) % 3, np.nan)])
@pytest.mark.parametrize("groups", [[2, 0], ["2", "0"], [2.0, np.int64(0)], np.array([2, 0])])
def test_cluster_numbers_are_labels(column, groups):
    found = question(annotations(leiden=column), group_by="leiden", groups=groups)
    name, versus, side_a, _ = next(found.sides())
    assert (name, versus) == ("2", "0")
    assert (side_a == (column == 2)).all()


@pytest.mark.parametrize("name", ["orig.ident", "donor", "Sample", "patient_ID", "DonorID"])
@pytest.mark.parametrize("groups", [["a", "b"], []], ids=["two groups", "markers"])
def test_two_samples_are_not_compared_as_cell_types_until_the_user_says(name, groups):
    samples = np.repeat([1, 2, 3, 4], N // 4)
    samples[:2] = 4
    table = annotations(**{name: samples})
    with pytest.raises(InputError, match=f"different samples, going by '{name}'"):
        check(table, group_by="kind", groups=groups)
    named = question(table, group_by="kind", groups=groups, sample_by=name)
    assert named.kind == ("conditions" if groups else "markers")
    sorted_cells = question(table, group_by="kind", groups=groups, same_donor=True)
    assert sorted_cells.kind != "conditions"
    assert sorted_cells.samples is None


def test_a_column_of_donors_or_conditions_is_not_one_of_cell_types():
    with pytest.raises(InputError, match="going by 'donor'"):
        check(annotations(donor=HALVES), group_by="donor", **A_AND_B)
    assert question(annotations(stim=HALVES), group_by="stim", **A_AND_B).kind == "conditions"
    with pytest.raises(InputError, match="going by 'stim'"):
        check(annotations(stim=HALVES), group_by="stim")


def test_a_shared_batch_does_not_hide_that_the_donors_differ():
    table = annotations(donor=HALVES, plate=ALTERNATE)
    with pytest.raises(InputError, match="going by 'donor'"):
        check(table, group_by="kind", sample_by="plate", **A_AND_B)
    found = question(table, condition_by="kind", sample_by="plate", **A_AND_B)
    assert found.overlaps(found.samples) == 0


@pytest.mark.parametrize(
    ("name", "same_donor", "paired"),
    [("donor", False, True), ("replicate", False, False), ("replicate", True, True)],
)
def test_a_label_in_both_conditions_pairs_them_only_if_it_is_a_donor(name, same_donor, paired):
    table = annotations(**{name: ALTERNATE})
    found = question(table, condition_by="kind", sample_by=name, same_donor=same_donor, **A_AND_B)
    assert found.overlaps(found.samples) == paired
    assert any("same donor" in note for note in found.notes)


def test_evenly_pooled_donors_are_only_pointed_out():
    found = question(annotations(donor=ALTERNATE), group_by="kind", **A_AND_B)
    assert found.samples is None
    assert "'donor'" in found.notes[0]


@pytest.mark.parametrize(
    ("levels", "column", "candidates"),
    [
        ({"donor_id": 8, "batch": 2, "cell_type": 5}, "donor_id", ["donor_id", "batch"]),
        ({"orig.ident": 4, "seurat_clusters": 9}, None, ["orig.ident"]),
        ({"orig.ident": 1, "sample": 5000, "index": 3}, None, []),
    ],
)
def test_the_sample_column_is_proposed_only_when_certain(levels, column, candidates):
    proposal = propose_sample_by(levels)
    assert (proposal.column, proposal.candidates) == (column, candidates)
