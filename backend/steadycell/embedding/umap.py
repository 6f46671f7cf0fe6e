"""A UMAP fitted on the real sample alone, so that panels differ only where the data do."""

import numpy as np

from steadycell.clustering.pca import Components, principal_components
from steadycell.context import Context
from steadycell.embedding.layout import lay_out, place
from steadycell.records import record
from steadycell.sample import Sample

N_PCS = 20


@record
class Embedding:
    """`coordinates` is cells × 2."""

    components: Components
    coordinates: np.ndarray

    def project(self, sample: Sample) -> np.ndarray:
        """The coordinates of another sample of the same genes, with any number of cells."""
        return place(self.components.project(sample), self.components.scores, self.coordinates)


def embed(sample: Sample, context: Context) -> Embedding:
    """The UMAP of a sample's top 20 PCs."""

    def compute() -> Embedding:
        components = principal_components(sample, N_PCS)
        context.checkpoint()
        return Embedding(components, lay_out(components.scores))

    return context.cached("umap", (sample.counts, sample.totals), compute)
