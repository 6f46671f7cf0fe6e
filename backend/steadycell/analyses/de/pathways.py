"""Which gene sets a job tests, and their enrichment among its stable and sensitive genes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from steadycell.differential.enrichment import MatchedSets, empty_table, enrich_matched, match_sets
from steadycell.errors import InputError
from steadycell.genes.sets import COLLECTIONS, credit, load_collection
from steadycell.genes.species import detect_species
from steadycell.records import record

_KEYS = ["group", "test", "verdict"]


@record
class GeneSets:
    title: str
    credit: str
    matched: MatchedSets


def choose_gene_sets(
    own: Mapping[str, Sequence[str]] | None, collection: str, var: pd.DataFrame, tested: np.ndarray
) -> tuple[GeneSets | None, list[str]]:
    """The user's sets, or else a collection. Only the default may fail with no more than a note."""
    if own is None and collection == "none":
        return None, []
    try:
        sets = load_collection(collection, detect_species(var)) if own is None else own
        matched = match_sets(sets, var.iloc[tested])
    except InputError as error:
        if own is not None or collection != "go":
            raise
        return None, [f"No pathways were tested. {error}"]
    if own is not None:
        return GeneSets("the uploaded gene sets", "", matched), []
    return GeneSets(COLLECTIONS[collection], credit(collection), matched), []


def pathway_table(genes: pd.DataFrame, gene_sets: GeneSets | None, markers: bool) -> pd.DataFrame:
    """A marker's pathways are those of the genes that are higher in its group."""
    if gene_sets is None:
        return empty_table(_KEYS)
    chosen = genes["verdict"].isin(["stable", "sensitive"])
    if markers:
        chosen &= genes["log2_fold_change"] > 0
    selected = {key: part["gene"] for key, part in genes[chosen].groupby(_KEYS, observed=True)}
    return enrich_matched(gene_sets.matched, selected, by=_KEYS)
