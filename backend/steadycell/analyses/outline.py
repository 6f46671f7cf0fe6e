"""What a job is checked against before it is queued: its annotations, without the counts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from steadycell.analyses import module_of
from steadycell.analyses.parameters import BaseParameters, SyntheticParameters
from steadycell.errors import InputError

MIN_CELLS = 20
MIN_GENES = 10
MIN_BULK_SAMPLES = 3
MAX_LEVELS = 200
_CHOICES_SHOWN = 30


@dataclass(frozen=True)
class CellsOutline:
    """`annotations` and `qc` (total_counts, n_genes, mito_share) have a row for each cell."""

    annotations: pd.DataFrame
    qc: pd.DataFrame
    n_genes: int
    embeddings: tuple[str, ...] = ()

    def kept(self, parameters: BaseParameters) -> np.ndarray:
        """Which cells pass the filters and the subset."""
        passes = (self.qc["n_genes"] >= parameters.min_genes) & (
            self.qc["mito_share"] <= parameters.max_mito
        )
        if (parameters.subset_by is None) != (not parameters.subset_levels):
            raise InputError("A subset needs both a column (subset_by) and levels to keep.")
        if parameters.subset_by is None:
            return passes.to_numpy()
        labels = label_column(self.annotations, parameters.subset_by)
        require_levels(labels, parameters.subset_levels)
        return passes.to_numpy() & labels.isin(parameters.subset_levels).to_numpy()


@dataclass(frozen=True)
class Outline:
    """A bulk's outline is its sample sheet: a row for each sample, perhaps with no column."""

    cells: CellsOutline
    bulk: pd.DataFrame | None = None
    cells_b: CellsOutline | None = None
    bulk_b: pd.DataFrame | None = None
    has_gene_sets: bool = False


def check_job(analysis: str, parameters: BaseParameters, outline: Outline) -> None:
    """Raise `InputError` for a job that cannot work. An analysis's check sees filtered cells."""
    if analysis != "de" and (outline.cells_b is not None or outline.bulk_b is not None):
        raise InputError("Only a comparison of conditions takes a second set of cells or bulk.")
    if isinstance(parameters, SyntheticParameters):
        if outline.bulk is None:
            raise InputError("This analysis needs a bulk data set or a tissue.")
        for sheet in (outline.bulk, outline.bulk_b):
            if sheet is not None:
                _check_bulk(sheet, parameters)
    filtered = replace(
        outline,
        cells=_filter(outline.cells, parameters),
        cells_b=outline.cells_b and _filter(outline.cells_b, parameters),
    )
    module_of(analysis, "checks").check(parameters, filtered)


def label_column(annotations: pd.DataFrame, column: str) -> pd.Series:
    """A column as categorical text, with only the levels in use; unlabelled rows are missing."""
    if column not in annotations.columns:
        known = f"Choose from: {list_choices(annotations.columns)}."
        way_out = known if len(annotations.columns) else "Add a table of annotations first."
        raise InputError(f"There is no annotation '{column}'. {way_out}")
    labels = annotations[column].astype("category").cat.remove_unused_categories()
    levels = labels.cat.categories
    if len(levels) > MAX_LEVELS:
        usable = [name for name in annotations if annotations[name].nunique() <= MAX_LEVELS]
        raise InputError(
            f"'{column}' has {len(levels):,} different values, so it does not name groups (the "
            f"limit is {MAX_LEVELS}). Choose from: {list_choices(usable)}."
        )
    return labels.cat.rename_categories([_level_name(level) for level in levels])


def require_levels(labels: pd.Series, levels: Iterable[str]) -> None:
    for level in levels:
        if level not in labels.cat.categories:
            raise InputError(
                f"'{labels.name}' has no level '{level}'. "
                f"Choose from: {list_choices(labels.cat.categories)}."
            )


def list_choices(choices: Iterable[object]) -> str:
    names = [f"'{choice}'" for choice in choices]
    more = f" and {len(names) - _CHOICES_SHOWN} more" if len(names) > _CHOICES_SHOWN else ""
    return (", ".join(names[:_CHOICES_SHOWN]) or "(none)") + more


def _level_name(level: object) -> str:
    # Cluster numbers become floats as soon as one cell has none.
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


def _filter(cells: CellsOutline, parameters: BaseParameters) -> CellsOutline:
    kept = cells.kept(parameters)
    if kept.sum() < MIN_CELLS:
        after = "" if kept.all() else f" of {len(kept):,} after the filters"
        raise InputError(
            f"There are {kept.sum()} cells{after}; an analysis needs at least {MIN_CELLS}."
        )
    if cells.n_genes < MIN_GENES:
        raise InputError(f"There are {cells.n_genes} genes; an analysis needs {MIN_GENES}.")
    annotations = cells.annotations[kept]
    if parameters.sample_by is not None:
        unlabelled = label_column(annotations, parameters.sample_by).isna().sum()
        if unlabelled:
            raise InputError(
                f"{unlabelled:,} cells have no value in '{parameters.sample_by}'. Label them, or "
                "leave them out with a subset."
            )
    return replace(cells, annotations=annotations, qc=cells.qc[kept])


def _check_bulk(sheet: pd.DataFrame, parameters: SyntheticParameters) -> None:
    n_samples, which = len(sheet), "The bulk"
    if parameters.bulk_group_by is not None:
        groups = label_column(sheet, parameters.bulk_group_by)
        if parameters.bulk_group is not None:
            require_levels(groups, [parameters.bulk_group])
            n_samples = int((groups == parameters.bulk_group).sum())
            which = f"The bulk's group '{parameters.bulk_group}'"
    if n_samples < MIN_BULK_SAMPLES:
        raise InputError(
            f"{which} has {n_samples} sample{'s' * (n_samples != 1)}. Variation between samples "
            f"can be learnt from {MIN_BULK_SAMPLES} or more: add samples, or choose a tissue."
        )
