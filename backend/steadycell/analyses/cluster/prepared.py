"""What `cluster` keeps of the real sample."""

import numpy as np

from steadycell.clustering.sweep import Sweep
from steadycell.model import Model
from steadycell.records import record


@record
class Prepared:
    """`sweep` holds the grid's clusterings, and `method_labels` each compared method's.

    `n_clusters` is K for the methods that need one; `embeddings` names the file's integrated ones.
    """

    model: Model
    scores: np.ndarray
    sweep: Sweep
    method_labels: np.ndarray
    n_clusters: int
    embeddings: list[str]
