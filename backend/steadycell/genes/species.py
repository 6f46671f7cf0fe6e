"""Which species a list of genes comes from."""

import re
from collections import Counter
from typing import Literal

import pandas as pd

from steadycell.genes.identifiers import Identifiers, human_table, identifiers, modern

Species = Literal["human", "mouse", "other"]

# Families of symbols that only one nomenclature has. They hold whatever the letter case.
_FAMILIES = re.compile(
    r"^(?:(?P<human>HLA-\w+|C[\dXY]+ORF\d+|LINC\d{5}|RP11-.+|KIAA\d{4}|ZNF\d{2,3})"
    r"|(?P<mouse>\w{8,11}RIK|GM\d{3,5}|H2-[A-Z]\w*|OLFR\d+)"
    # Rat, zebrafish, fly, macaque, pig and cattle.
    r"|(?P<other>RT1-\w+|RGD\d{7}|SI:.+|ZGC:\d+|CG\d{4,5}|MAMU-\w+|SLA-\w+|BOLA-\w+))$",
    re.MULTILINE,
)
# Actb, Gapdh, B2m, Eef1a1, Hprt and Rplp0: no table of mouse genes ships with the package.
_MOUSE_ENTREZ = {"11461", "14433", "12010", "13627", "15452", "11837"}


def detect_species(var: pd.DataFrame) -> Species:
    """From the index and `gene_id` column of `var`. Made-up names are `other`."""
    return species_of(identifiers(var))


def species_of(ids: Identifiers) -> Species:
    ensembl, entrez, symbols = (
        [value for value in ids[kind] if value] for kind in ("ensembl", "entrez", "symbol")
    )
    half = len(ids["symbol"]) / 2
    if len(ensembl) > half:
        prefix = Counter(value[:-11] for value in ensembl).most_common(1)[0][0]
        return "human" if prefix == "ENSG" else "mouse" if prefix == "ENSMUSG" else "other"
    if len(entrez) > half:
        if sum(value in human_table().symbol_of for value in entrez) > 0.7 * len(entrez):
            return "human"
        if len(_MOUSE_ENTREZ.intersection(entrez)) >= 2:
            return "mouse"
    return _species_of_symbols(symbols) if len(symbols) > half else "other"


def _species_of_symbols(symbols: list[str]) -> Species:
    keys = modern(symbols)
    hits = Counter(found.lastgroup for found in _FAMILIES.finditer("\n".join(keys)))
    if hits["other"] >= 3:
        return "other"
    human = human_table().by_symbol
    known = [symbol for symbol, key in zip(symbols, keys, strict=True) if key in human]
    if len(known) < 0.2 * len(symbols):
        return "other"
    if hits["human"] > 2 * hits["mouse"] + 1:
        return "human"
    if hits["mouse"] > 2 * hits["human"] + 1:
        return "mouse"
    capitalised = sum(symbol[0].isupper() and not symbol.isupper() for symbol in known)
    return "mouse" if capitalised > len(known) / 2 else "human"
