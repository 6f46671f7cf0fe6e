"""Refusals of a differential expression job before any work starts."""

from steadycell.analyses.de.guards import guarded_question
from steadycell.analyses.de.parameters import Parameters
from steadycell.analyses.de.question import joined_annotations
from steadycell.analyses.outline import Outline
from steadycell.errors import InputError

# A summary holds every draw's p-values and fold changes, at four bytes each.
MAX_STORED_VALUES = 400_000_000
MAX_TABLE_ROWS = 4_000_000
# Few uploads have more genes that pass the filter, however many their files list.
_MOST_MODELLED_GENES = 20_000


def check(parameters: Parameters, outline: Outline) -> None:
    annotations = outline.cells.annotations
    if outline.cells_b is not None:
        annotations = joined_annotations(annotations, outline.cells_b.annotations, parameters)
    question = guarded_question(annotations, parameters, outline.cells_b is not None)
    if outline.bulk_b is not None and question.kind != "conditions":
        raise InputError(
            "A second bulk belongs to the second of two conditions. Use condition_by or a second "
            "upload of cells, or leave the second bulk out."
        )
    n_comparisons = sum(1 for _ in question.sides())
    n_genes = min(outline.cells.n_genes, parameters.genes or _MOST_MODELLED_GENES)
    n_tests, per_test = len(parameters.tests), n_comparisons * n_genes
    stored = per_test * (n_tests + 1) * parameters.samples
    if stored > MAX_STORED_VALUES or per_test * n_tests > MAX_TABLE_ROWS:
        raise InputError(
            f"This result would be too large to hold (comparisons: {n_comparisons}, tests: "
            f"{n_tests}, genes: up to {n_genes:,}, samples: {parameters.samples:,}). Choose fewer "
            "tests or samples, or keep fewer genes."
        )
