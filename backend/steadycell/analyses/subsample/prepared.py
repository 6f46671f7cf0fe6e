"""What `subsample` keeps of all the cells."""

from steadycell.clustering.neighbourhoods import Neighbourhoods
from steadycell.clustering.sweep import Sweep
from steadycell.records import record


@record
class Prepared:
    """`sweep` holds, for each resolution, the best of several starts of Leiden.

    `other_starts` holds the rest, resolution by resolution; they show how much the answer owes to
    the seed. `embeddings` names the file's integrated embeddings other than the one in use.
    """

    neighbourhoods: Neighbourhoods
    embedding: str
    sweep: Sweep
    other_starts: Sweep
    embeddings: list[str]
