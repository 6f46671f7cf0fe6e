"""How much memory a job will need, so that one that cannot fit is refused before it starts."""

from steadycell.analyses.outline import Outline
from steadycell.analyses.parameters import BaseParameters

_LIBRARIES = 700e6
_BYTES_A_COUNT = 8
_BYTES_A_CELL = 4000
_BYTES_A_BULK_VALUE = 90
_BYTES_A_TABLE_ROW = 500
# For one gene in one draw: what each test keeps, and what judging one test needs.
_BYTES_KEPT, _BYTES_JUDGED = 12, 14


def peak_bytes(
    analysis: str, parameters: BaseParameters, outline: Outline, n_cells: int, n_nonzero: int
) -> int:
    """A generous estimate for one worker: the largest of the two fits and the summary."""
    counts = _BYTES_A_COUNT * n_nonzero
    cells = counts + _BYTES_A_CELL * n_cells
    bulk_samples = sum(len(bulk) for bulk in (outline.bulk, outline.bulk_b) if bulk is not None)
    bulk = _BYTES_A_BULK_VALUE * bulk_samples * outline.cells.n_genes
    summary = _summary_bytes(analysis, parameters, outline, n_cells)
    return int(_LIBRARIES + max(cells + counts, cells + bulk, summary))


def _summary_bytes(
    analysis: str, parameters: BaseParameters, outline: Outline, n_cells: int
) -> int:
    if analysis in ("cluster", "subsample"):
        settings = getattr(parameters, "grid", None) or getattr(parameters, "resolutions", [None])
        return 2 * parameters.samples * len(settings) * n_cells
    genes = min(getattr(parameters, "genes", None) or outline.cells.n_genes, outline.cells.n_genes)
    tests = len(getattr(parameters, "tests", [None])) * _comparisons(analysis, parameters, outline)
    per_draw = tests * _BYTES_KEPT + _BYTES_JUDGED
    return genes * (parameters.n_draws * per_draw + tests * _BYTES_A_TABLE_ROW)


def _comparisons(analysis: str, parameters: BaseParameters, outline: Outline) -> int:
    """Markers have one for each group."""
    column = getattr(parameters, "group_by", None)
    if analysis != "de" or column is None or getattr(parameters, "groups", None):
        return 1
    return outline.cells.annotations[column][outline.cells.kept(parameters)].nunique()
