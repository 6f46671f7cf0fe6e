"""A UMAP fitted on the real sample alone, so that panels differ only where the data do."""

import warnings

import numpy as np

from steadycell.clustering.neighbours import nearest
from steadycell.clustering.pca import Components, principal_components
from steadycell.context import Context
from steadycell.embedding.placement import CURVE_A, CURVE_B, FIT_EPOCHS, NEIGHBOURS, place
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


def lay_out(scores: np.ndarray) -> np.ndarray:
    """Two coordinates for each row of `scores`, by umap-learn."""
    # Takes seconds, and a minute after installation. Nothing else, not even `project`, needs it.
    from umap import UMAP

    indices, distances = nearest(scores, NEIGHBOURS)
    layout = UMAP(
        n_neighbors=indices.shape[1],
        precomputed_knn=(indices, distances.astype(np.float32)),
        a=CURVE_A,
        b=CURVE_B,
        n_epochs=FIT_EPOCHS,
        # A spectral start is slow, or fails, when cell types form separate graphs.
        init="pca",
        compatibility_layout=True,
        random_state=0,
        n_jobs=1,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r"precomputed_knn\[2\]")
        return layout.fit_transform(scores).astype(np.float32)
