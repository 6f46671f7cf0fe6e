"""A function for each view in `queries.VIEWS`."""

import numpy as np
import pandas as pd

from steadycell.embedding.umap import Embedding, embed
from steadycell.errors import InputError
from steadycell.model.fit import LabelFreeFit
from steadycell.model.gene_selection import most_variable
from steadycell.sample import NORMALISED_TOTAL, Sample
from steadycell.views import queries
from steadycell.views.study import Study

_EMBEDDED_GENES = 2000


def embedding(study: Study, query: queries.Embedding) -> pd.DataFrame:
    return _points(study, _fixed_embedding(study)[0].coordinates)


def projection(study: Study, query: queries.Projection) -> pd.DataFrame:
    study.require_model()
    fixed, genes = _fixed_embedding(study)
    return _points(study, fixed.project(study.synthetic(query.sample, query.scale, genes)))


def annotations(study: Study, query: queries.Annotations) -> pd.DataFrame:
    table = study.cells.obs.rename(columns={"cell": "cell (annotation)"})
    return table.rename_axis("cell").reset_index()


def expression(study: Study, query: queries.Expression) -> pd.DataFrame:
    column = _gene_column(study.cells.var_names, query.gene)
    table = pd.DataFrame({"cell": study.cells.obs_names})
    table["real"] = _normalised(study.real, column)
    if not query.samples or not study.has_model:
        return table
    model = study.model
    if column not in model.gene_columns:
        gene = study.cells.var_names[column]
        reason = model.left_out.set_index("gene")["reason"][gene]
        raise InputError(f"{gene} was left out of the analysis. {reason}")
    for number in range(query.first, query.first + query.samples):
        drawn = study.synthetic(number, query.scale, np.array([column]))
        table[f"sample_{number:03d}"] = _normalised(drawn, 0)
    return table


def _fixed_embedding(study: Study) -> tuple[Embedding, np.ndarray]:
    """The UMAP and its genes, chosen so that all analyses of the same cells share one map."""
    real = study.real
    if study.has_model:
        modelled = study.model.gene_columns
    else:
        modelled = LabelFreeFit.of(real, study.context).expressed()
    genes = most_variable(real, modelled, _EMBEDDED_GENES)
    return embed(real.select(genes=genes), study.context), genes


def _points(study: Study, coordinates: np.ndarray) -> pd.DataFrame:
    x, y = coordinates.T
    return pd.DataFrame({"cell": study.cells.obs_names, "x": x, "y": y})


def _gene_column(names: pd.Index, gene: str) -> int:
    for matches in (names == gene, names.str.upper() == gene.strip().upper()):
        if matches.any():
            return int(matches.argmax())
    raise InputError(f"The cells have no gene named '{gene}'.")


def _normalised(sample: Sample, gene: int) -> np.ndarray:
    counts = sample.counts[:, [gene]].toarray().ravel()
    return np.log1p(counts / sample.totals * NORMALISED_TOTAL).astype(np.float32)
