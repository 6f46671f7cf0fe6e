"""Which cells a job compares, and whether they are groups, markers or conditions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from steadycell.analyses.de.parameters import Parameters
from steadycell.analyses.de.pooling import sample_overlap
from steadycell.analyses.outline import label_column, list_choices, require_levels
from steadycell.errors import InputError

MIN_GROUP_CELLS = 10
REST = "rest"
UPLOAD_COLUMN = "upload"


@dataclass(frozen=True)
class Question:
    """`kind` is "groups", "conditions" or "markers".

    `labels` has the compared groups as its levels, A before B, and is missing for other cells.
    `samples` names each cell's biological sample, where the cells pool several.
    """

    kind: str
    labels: pd.Series
    samples: pd.Series | None = None
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str) -> "Question":
        return replace(self, notes=(*self.notes, *notes))

    def within(self, cells: np.ndarray) -> "Question":
        samples = None if self.samples is None else self.samples[cells]
        return replace(self, labels=self.labels[cells], samples=samples)

    def overlaps(self, samples: pd.Series) -> np.ndarray:
        """How alike the two sides' mixes of these samples are, in each comparison."""
        return np.array([sample_overlap(samples, a, b) for _, _, a, b in self.sides()])

    def sides(self) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
        """Each comparison's two names, and a mask of the cells on each side."""
        names, codes = self.labels.cat.categories, self.labels.cat.codes.to_numpy()
        if self.kind == "markers":
            for code, name in enumerate(names):
                yield name, REST, codes == code, codes != code
        else:
            yield names[0], names[1], codes == 0, codes == 1


def joined_annotations(
    first: pd.DataFrame, second: pd.DataFrame, parameters: Parameters
) -> pd.DataFrame:
    """The annotations that two uploads share, and `upload`, which names each cell's condition."""
    obs = pd.concat([first, second], join="inner")
    for name in obs.select_dtypes(exclude=["number", "bool"]):
        obs[name] = obs[name].astype(object).map(str, na_action="ignore").astype("category")
    if parameters.sample_by is not None:
        samples = [label_column(upload, parameters.sample_by) for upload in (first, second)]
        obs[parameters.sample_by] = pd.Categorical(pd.concat(samples))
    codes = np.repeat([0, 1], [len(first), len(second)])
    obs[UPLOAD_COLUMN] = pd.Categorical.from_codes(codes, parameters.groups or ["A", "B"])
    if not obs.index.is_unique:
        # Separate 10x runs draw their barcodes from one list.
        obs.index = pd.Index([f"{label}_{cell}" for cell, label in obs[UPLOAD_COLUMN].items()])
    return obs


def question_of(annotations: pd.DataFrame, parameters: Parameters, two_uploads: bool) -> Question:
    """Read the question from the settings, or raise `InputError` with the valid choices."""
    columns = [name for name in (parameters.group_by, parameters.condition_by) if name is not None]
    samples = label_column(annotations, parameters.sample_by) if parameters.sample_by else None
    if two_uploads:
        if columns:
            raise InputError(
                "Two uploads are compared as conditions, so leave out group_by and condition_by. "
                "To compare them within one cell type, use subset_by."
            )
        return Question("conditions", annotations[UPLOAD_COLUMN], samples)
    if len(columns) != 1:
        raise InputError(
            "Give either group_by, to compare cell types or clusters, or condition_by, to compare "
            f"conditions. The annotations are: {list_choices(annotations.columns)}."
        )
    labels = label_column(annotations, columns[0])
    if parameters.condition_by is not None:
        return Question("conditions", _two_groups(labels, parameters.groups), samples)
    if parameters.groups:
        return Question("groups", _two_groups(labels, parameters.groups), samples)
    return replace(_markers(labels), samples=samples)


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
    return Question("markers", labels.cat.set_categories(list(sizes.index[usable]))).noting(*notes)
