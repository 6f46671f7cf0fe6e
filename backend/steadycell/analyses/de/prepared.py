"""What a differential expression job keeps between its steps."""

import numpy as np
import pandas as pd

from steadycell.analyses.de.pathways import GeneSets
from steadycell.differential.compare import Evidence
from steadycell.differential.pseudo_bulk import PseudoBulk
from steadycell.differential.sides import Sides
from steadycell.model import Model
from steadycell.records import record


@record
class Prepared:
    """`cells` are the compared cells' positions in the model, and `codes` their groups.

    `comparisons` has a row for each: group, versus, n_cells, n_cells_versus and
    between_samples, which is true when its sides are conditions or share no sample.
    """

    model: Model
    kind: str
    column: str
    comparisons: pd.DataFrame
    cells: np.ndarray
    codes: np.ndarray
    real: Evidence
    pseudo_bulk: list[PseudoBulk | None]
    gene_sets: GeneSets | None
    notes: list[str]

    @property
    def sides(self) -> Sides:
        return Sides(self.codes, len(self.comparisons))
