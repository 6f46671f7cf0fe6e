"""Which cells a job compares, and whether they are groups, markers or conditions."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from steadycell.analyses.de.parameters import Parameters
from steadycell.analyses.de.pooling import names_conditions, sample_columns, share_no_sample
from steadycell.analyses.outline import label_column, list_choices, require_levels
from steadycell.errors import InputError

MIN_GROUP_CELLS = 10
REST = "rest"
UPLOAD_COLUMN = "upload"


@dataclass(frozen=True)
class Question:
    """`kind` is "groups", "conditions" or "markers".

    `labels` has the compared groups as its levels, A before B, and is missing for other cells.
    """

    kind: str
    labels: pd.Series
    notes: list[str] = field(default_factory=list)

    def sides(self) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
        """Each comparison's two names, and a mask of the cells on each side."""
        names, codes = self.labels.cat.categories, self.labels.cat.codes.to_numpy()
        if self.kind == "markers":
            for code, name in enumerate(names):
                yield name, REST, codes == code, codes != code
        else:
            yield names[0], names[1], codes == 0, codes == 1


def upload_labels(n_cells: tuple[int, int], parameters: Parameters) -> pd.Categorical:
    """The condition of each cell of two uploads, one after the other."""
    return pd.Categorical.from_codes(np.repeat([0, 1], n_cells), parameters.groups or ["A", "B"])


def question_of(annotations: pd.DataFrame, parameters: Parameters, two_uploads: bool) -> Question:
    """Read the question from the settings, or raise `InputError` with the valid choices."""
    columns = [name for name in (parameters.group_by, parameters.condition_by) if name is not None]
    if two_uploads:
        if columns:
            raise InputError(
                "Two uploads are compared as conditions, so leave out group_by and condition_by. "
                "To compare them within one cell type, use subset_by."
            )
        return Question("conditions", annotations[UPLOAD_COLUMN])
    if len(columns) != 1:
        raise InputError(
            "Give either group_by, to compare cell types or clusters, or condition_by, to compare "
            f"conditions. The annotations are: {list_choices(annotations.columns)}."
        )
    labels = label_column(annotations, columns[0])
    if parameters.condition_by is not None:
        return Question("conditions", _two_groups(labels, parameters.groups))
    if parameters.groups:
        question = Question("groups", _two_groups(labels, parameters.groups))
    else:
        question = _markers(labels)
    return question if parameters.same_donor else _guarded(question, annotations, parameters)


def _two_groups(labels: pd.Series, groups: list[str]) -> pd.Series:
    sizes = labels.value_counts(sort=False)
    choices = list_choices(sizes.index[sizes >= MIN_GROUP_CELLS])
    if not groups:
        raise InputError(f"Name the two conditions to compare (groups). Choose from: {choices}.")
    require_levels(labels, groups)
    for group in groups:
        if sizes[group] < MIN_GROUP_CELLS:
            raise InputError(
                f"'{group}' has only {sizes[group]} of the {MIN_GROUP_CELLS} cells that a group "
                f"needs. Choose from: {choices}."
            )
    return labels.cat.set_categories(groups)


def _markers(labels: pd.Series) -> Question:
    sizes = labels.value_counts(sort=False)
    usable = (sizes >= MIN_GROUP_CELLS) & (len(labels) - sizes >= MIN_GROUP_CELLS)
    if not usable.any():
        raise InputError(
            f"No group of '{labels.name}' has {MIN_GROUP_CELLS} cells and as many outside it. "
            f"Its levels are: {list_choices(sizes.index)}. Choose another annotation."
        )
    notes = []
    if not usable.all():
        notes.append(
            f"No markers were sought for {list_choices(sizes.index[~usable])}: a group and the "
            f"rest each need {MIN_GROUP_CELLS} cells. Those cells count among the rest."
        )
    if unlabelled := labels.isna().sum():
        notes.append(f"{unlabelled:,} cells with no '{labels.name}' count among the rest.")
    return Question("markers", labels.cat.set_categories(list(sizes.index[usable])), notes)


def _guarded(question: Question, annotations: pd.DataFrame, parameters: Parameters) -> Question:
    """Keep two samples from being compared as cell types, between which a shift cancels."""
    column, sample_by = str(question.labels.name), parameters.sample_by
    if question.kind == "groups":
        _, _, side_a, side_b = next(question.sides())
        if sample_by and share_no_sample(annotations[sample_by], side_a, side_b):
            note = f"The groups share no '{sample_by}', so they were compared as conditions."
            return replace(question, kind="conditions", notes=[note])
        if names_conditions(column):
            note = f"'{column}' names conditions, so its groups were compared as conditions."
            return replace(question, kind="conditions", notes=[note])
    suspects = sample_columns(annotations) + [column] * names_conditions(column)
    if sample_by is not None:
        # The user has said what a sample is, which leaves only the compared column in doubt.
        suspects = [name for name in suspects if name == column != sample_by]
    for suspect in suspects:
        for group, versus, side_a, side_b in question.sides():
            if share_no_sample(annotations[suspect], side_a, side_b):
                other = "the other cells" if question.kind == "markers" else f"'{versus}'"
                raise InputError(
                    f"'{group}' and {other} come from different samples, going by '{suspect}'. "
                    "Compared as cell types, differences between donors would pass as stable. "
                    f"If they are different donors or conditions, use condition_by '{column}' "
                    f"with two groups, or set sample_by to '{suspect}'. If they are populations "
                    "from one donor, set same_donor."
                )
    return question
