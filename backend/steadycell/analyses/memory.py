"""How much memory a job will need, so that one that cannot fit is refused before it starts."""

from steadycell.analyses.parameters import BaseParameters

_LIBRARIES = 600e6
_BYTES_A_COUNT = 8
_BYTES_A_CELL = 4000
_BYTES_A_GENE_IN_A_DRAW = 26


def peak_bytes(
    analysis: str, parameters: BaseParameters, n_cells: int, n_genes: int, n_nonzero: int
) -> int:
    """A generous estimate for one worker: the counts twice over, and what the draws leave."""
    settings = getattr(parameters, "grid", None) or getattr(parameters, "resolutions", [None])
    kept = 2 * parameters.samples * len(settings) * n_cells
    if analysis in ("de", "generate", "validate"):
        genes = min(getattr(parameters, "genes", None) or n_genes, n_genes)
        tests = len(getattr(parameters, "tests", [None]))
        kept = parameters.n_draws * genes * tests * _BYTES_A_GENE_IN_A_DRAW
    return int(_LIBRARIES + max(2 * _BYTES_A_COUNT * n_nonzero + _BYTES_A_CELL * n_cells, kept))
