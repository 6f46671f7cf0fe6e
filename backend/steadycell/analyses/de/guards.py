"""Giving each biological sample its own shift, whatever the user called the groups.

A shift that both sides share cancels in their fold change. If they in fact come from different
donors, the differences between those donors then pass as stable.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from steadycell.analyses.de.parameters import Parameters
from steadycell.analyses.de.pooling import (
    NO_OVERLAP,
    UNEVEN_OVERLAP,
    names_conditions,
    names_donors,
    names_runs,
    sample_columns,
)
from steadycell.analyses.de.question import Question, question_of
from steadycell.analyses.outline import label_column, list_choices
from steadycell.errors import InputError


def guarded_question(
    annotations: pd.DataFrame, parameters: Parameters, two_uploads: bool
) -> Question:
    """The question to analyse, or an `InputError` where only the user can say what is meant."""
    question = question_of(annotations, parameters, two_uploads)
    if not parameters.same_donor:
        if question.kind != "conditions":
            question = _conditions_if_apart(question, annotations)
        if question.kind == "conditions":
            question = _without_false_pairs(question, annotations)
        elif question.samples is None:
            question = _with_uneven_samples(question, annotations)
    return question.noting(*_pooling_notes(question, annotations, parameters.same_donor))


def _conditions_if_apart(question: Question, annotations: pd.DataFrame) -> Question:
    column, samples = str(question.labels.name), question.samples
    two_groups = question.kind == "groups"
    as_conditions = replace(question, kind="conditions")
    if two_groups and samples is not None and question.overlaps(samples)[0] < NO_OVERLAP:
        return as_conditions.noting(
            f"The groups share no '{samples.name}', so they were compared as conditions."
        )
    suspects = sample_columns(annotations)
    if samples is not None:
        # The user has said what a sample is. Only the donors and the groups remain in doubt.
        suspects = [name for name in suspects if names_donors(name) or name == column]
    for suspect in suspects:
        _refuse_if_apart(question, annotations[suspect])
    if names_conditions(column):
        if two_groups:
            return as_conditions.noting(
                f"'{column}' names conditions, so its groups were compared as conditions."
            )
        _refuse_if_apart(question, annotations[column])
    return question


def _refuse_if_apart(question: Question, suspect: pd.Series) -> None:
    apart = question.overlaps(suspect) < NO_OVERLAP
    if question.samples is not None:
        apart &= question.overlaps(question.samples) >= NO_OVERLAP
    if apart.any():
        names = question.labels.cat.categories
        other = "the other cells" if question.kind == "markers" else f"'{names[1]}'"
        raise InputError(
            f"'{names[apart.argmax()]}' and {other} come from different samples, going by "
            f"'{suspect.name}'. Compared as cell types, differences between donors would pass as "
            f"stable. If they are different donors or conditions, make '{suspect.name}' the donor "
            "or batch column (sample_by), or compare two of the groups as conditions "
            "(condition_by). If they are populations sorted from one donor, say so (same_donor)."
        )


def _with_uneven_samples(question: Question, annotations: pd.DataFrame) -> Question:
    for name in sample_columns(annotations):
        if question.overlaps(annotations[name]).min() < UNEVEN_OVERLAP:
            samples = _text(label_column(annotations, name)).fillna("(unlabelled)")
            return replace(question, samples=samples.astype("category")).noting(
                f"The compared cells come unevenly from the levels of '{name}', so it was used as "
                "the donor or batch column (sample_by), and each level has its own shift."
            )
    return question


def _without_false_pairs(question: Question, annotations: pd.DataFrame) -> Question:
    samples = question.samples
    if samples is None or not _in_both(question, samples):
        return question
    donors = [annotations[name] for name in sample_columns(annotations) if names_donors(name)]
    other_donors = any(question.overlaps(donor)[0] == 0 for donor in donors)
    if not (other_donors or names_runs(str(samples.name))):
        return question
    apart = (_text(samples) + " (" + _text(question.labels) + ")").astype("category")
    return replace(question, samples=apart.rename(samples.name)).noting(
        f"Some levels of '{samples.name}' recur in both conditions, and were taken to be different "
        "samples in each. If a level is the same donor in both, say so (same_donor)."
    )


def _pooling_notes(question: Question, annotations: pd.DataFrame, same_donor: bool) -> list[str]:
    samples = question.samples
    if samples is None:
        unused = [name for name in sample_columns(annotations) if name != question.labels.name]
        note = (
            f"Going by {list_choices(unused)}, these cells pool several samples. Choose a donor or "
            "batch column (sample_by) to give each its own shift and, with three or more a side, "
            "to add a pseudo-bulk test."
        )
        return [note] if unused and not same_donor else []
    if question.kind != "conditions" or not (in_both := _in_both(question, samples)):
        return []
    return [
        f"Each of {list_choices(in_both)} in '{samples.name}' was taken to be the same donor in "
        "both conditions. Its shift then cancels in the fold change, so the verdicts say little "
        "about how differently donors respond."
    ]


def _in_both(question: Question, samples: pd.Series) -> list[str]:
    _, _, side_a, side_b = next(question.sides())
    return np.intersect1d(samples[side_a].unique(), samples[side_b].unique()).tolist()


def _text(labels: pd.Series) -> pd.Series:
    return labels.astype(object)
