"""Work done ahead of the user's first click: compiling kernels, and the label-free fit."""

from collections.abc import Callable

from anndata import AnnData

from steadycell.analyses import local
from steadycell.analyses.parameters import parse_parameters
from steadycell.analyses.shape import Inputs
from steadycell.context import Context
from steadycell.io.read import read_bulk, read_cells
from steadycell.model.fit import LabelFreeFit
from steadycell.sample import Sample
from steadycell.simulation import simulate
from steadycell.threads import one_thread

# Most wanted first, since a click may come while later ones still compile.
_TRIALS = (
    ("de", {"group_by": "cell_type", "groups": ["type_1", "type_2"]}),
    ("cluster", {"scales": [1.0], "resolutions": [0.8]}),
    ("subsample", {"resolutions": [0.8]}),
    ("de", {"group_by": "cell_type", "tests": ["t", "bimod", "lr", "poisson", "negbinom"]}),
)


def warm_up(checkpoint: Callable[[], None] = lambda: None) -> None:
    """Compile each kernel, or load it from numba's cache, by analysing a tiny simulation.

    `checkpoint` is called between the trials, and may wait while there is real work.
    """
    tiny = simulate(n_cells=120, n_genes=100, n_types=3, bulk_samples=10)
    inputs = Inputs(read_cells(tiny.cells), read_bulk(tiny.bulk))
    for analysis, settings in _TRIALS:
        checkpoint()
        result = local.run(analysis, inputs, parse_parameters(analysis, {"samples": 1, **settings}))
    result.view("projection")


def prefit(cells: AnnData, context: Context) -> None:
    """Put into the cache the fit that a first question about these cells will need."""
    with one_thread():
        fit = LabelFreeFit.of(Sample.of(cells), context)
        fit.marginals(fit.expressed())
