"""The estimate of a job's memory, against peaks measured on simulated cells with 20,000 genes."""

import numpy as np
import pandas as pd
import pytest

from steadycell.analyses.memory import peak_bytes
from steadycell.analyses.outline import CellsOutline, Outline
from steadycell.analyses.parameters import parse_parameters

TWO_GROUPS = {"group_by": "type", "groups": ["0", "1"]}
MARKERS = {"group_by": "type"}


@pytest.mark.parametrize(
    ("analysis", "settings", "n_cells", "n_nonzero", "bulk_samples", "measured_mib"),
    [
        ("de", TWO_GROUPS, 5000, 6e6, 800, 1959),
        ("de", MARKERS, 5000, 6e6, 10, 1455),
        ("de", MARKERS | {"samples": 20}, 5000, 6e6, 10, 898),
        ("de", TWO_GROUPS, 100_000, 187e6, 800, 3411),
        ("cluster", {}, 100_000, 187e6, 44, 3894),
    ],
)
def test_it_covers_the_peak_and_is_not_far_above(
    analysis, settings, n_cells, n_nonzero, bulk_samples, measured_mib
):
    annotations = pd.DataFrame({"type": (np.arange(n_cells) % 40).astype(str)})
    qc = pd.DataFrame({"n_genes": 1000, "mito_share": 0}, annotations.index)
    outline = Outline(
        CellsOutline(annotations, qc, 20_000), pd.DataFrame(index=range(bulk_samples))
    )
    parameters = parse_parameters(analysis, settings)
    estimate = peak_bytes(analysis, parameters, outline, n_cells, int(n_nonzero))
    assert 1 <= estimate / (measured_mib * 2**20) < 1.5
