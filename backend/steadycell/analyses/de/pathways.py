"""Which gene sets a job tests, and their enrichment among its stable and sensitive genes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from steadycell.differential.enrichment import enrich
from steadycell.errors import InputError
from steadycell.genes.sets import COLLECTIONS, load_collection
from steadycell.genes.species import detect_species
from steadycell.records import record

_KEYS = ["group", "test", "verdict"]


@record
class GeneSets:
    title: str
    sets: dict[str, list[str]]
    tested: pd.DataFrame


def choose_gene_sets(
    own: Mapping[str, Sequence[str]] | None, collection: str, var: pd.DataFrame, tested: np.ndarray
) -> tuple[GeneSets | None, list[str]]:
    """The user's sets, or else a collection. Only the default may fail with no more than a note."""
    if own is None and collection == "none":
        return None, []
    try:
        sets = load_collection(collection, detect_species(var)) if own is None else own
        enrich(sets, var.iloc[tested], {})
    except InputError as error:
        if own is not None or collection != "go":
            raise
        return None, [f"No pathways were tested. {error}"]
    title = COLLECTIONS[collection] if own is None else "the uploaded gene sets"
    return GeneSets(title, {name: list(of) for name, of in sets.items()}, var.iloc[tested]), []


def pathway_table(genes: pd.DataFrame, gene_sets: GeneSets | None, markers: bool) -> pd.DataFrame:
    """A marker's pathways are those of the genes that are higher in its group."""
    if gene_sets is None:
        return pd.DataFrame(columns=[*_KEYS, "gene_set", "gene_ratio", "p_value", "p_adjusted"])
    chosen = genes["verdict"].isin(["stable", "sensitive"])
    if markers:
        chosen &= genes["log2_fold_change"] > 0
    selected = {key: part["gene"] for key, part in genes[chosen].groupby(_KEYS, observed=True)}
    return enrich(gene_sets.sets, gene_sets.tested, selected, by=_KEYS)
