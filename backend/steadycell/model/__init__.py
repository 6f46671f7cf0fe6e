"""The four steps of scStable: the cells, the bulk, the shifts and the draw."""

from steadycell.model.fit import fit_model
from steadycell.model.synthetic import Model

__all__ = ["Model", "fit_model"]
