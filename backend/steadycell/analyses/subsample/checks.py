"""What `subsample` refuses before any work starts."""

from steadycell.analyses.outline import Outline, list_choices
from steadycell.analyses.subsample.parameters import COUNTS, Parameters
from steadycell.clustering.annotations import scored_annotations
from steadycell.errors import InputError


def check(parameters: Parameters, outline: Outline) -> None:
    cells = outline.cells
    scored_annotations(cells.annotations, parameters.group_by, parameters.sample_by)
    if parameters.embedding not in (None, COUNTS, *cells.embeddings):
        raise InputError(
            f"The file has no embedding '{parameters.embedding}'. "
            f"Choose from: {list_choices([*cells.embeddings, COUNTS])}."
        )
    n_drawn = round(parameters.fraction * len(cells.annotations))
    if n_drawn <= parameters.n_neighbors:
        raise InputError(
            f"A subsample has {n_drawn} cells, too few for {parameters.n_neighbors} neighbours "
            "each. Use fewer neighbours or a larger share of the cells."
        )
