"""What `cluster` refuses before any work starts."""

from steadycell.analyses.cluster.parameters import Parameters
from steadycell.analyses.outline import Outline
from steadycell.clustering.annotations import scored_annotations
from steadycell.clustering.parameters import MAX_CELLS, METHOD_TITLES
from steadycell.errors import InputError


def check(parameters: Parameters, outline: Outline) -> None:
    annotations = outline.cells.annotations
    scored_annotations(annotations, parameters.group_by, parameters.sample_by)
    n_cells, methods = len(annotations), parameters.compared_methods
    if limits := [
        f"{METHOD_TITLES[method]} takes at most {limit:,} cells"
        for method, limit in MAX_CELLS.items()
        if method in methods and n_cells > limit
    ]:
        usable = [method for method in METHOD_TITLES if n_cells <= MAX_CELLS.get(method, n_cells)]
        raise InputError(
            f"{' and '.join(limits)}, and there are {n_cells:,}. Analyse a subset, or choose "
            f"methods from: {', '.join(usable)}."
        )
    if 2 * (parameters.n_clusters or 0) > n_cells:
        raise InputError(
            f"{n_cells} cells cannot make {parameters.n_clusters} clusters; ask for at most "
            f"{n_cells // 2}."
        )
