"""What a differential expression job keeps between its steps."""

import numpy as np
import pandas as pd

from steadycell.analyses.de.pathways import GeneSets
from steadycell.differential.compare import Evidence
from steadycell.differential.pseudo_bulk import PseudoBulk
from steadycell.model import Model
from steadycell.records import record


@record
class Prepared:
    """`cells` are the compared cells' positions in the model, and `codes` their groups.

    `comparisons` has a row for each: group, versus, n_cells, n_cells_versus and
    between_samples, which is true when its sides are conditions or share no sample.
    `uneven_samples` also marks those whose sides have unlike mixes of samples.
    `log_p_by_counts` is the real sample's adjusted negative binomial test, comparison × gene.
    `specific_sd` is `replication.specific_spread` for these cells' donors, at this scale.
    """

    model: Model
    kind: str
    column: str
    sample_by: str | None
    comparisons: pd.DataFrame
    uneven_samples: np.ndarray
    cells: np.ndarray
    codes: np.ndarray
    real: Evidence
    log_p_by_counts: np.ndarray
    specific_sd: np.ndarray
    pseudo_bulk: list[PseudoBulk | None]
    gene_sets: GeneSets | None
    notes: list[str]
