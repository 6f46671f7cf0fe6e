"""Which species a list of genes comes from."""

import re
from typing import Literal

import pandas as pd

from steadycell.genes.identifiers import human_table, identifiers, loose, modern

Species = Literal["human", "mouse", "other"]

# Families of symbols that only one nomenclature has. They hold whatever the letter case.
_FAMILIES: dict[Species, re.Pattern[str]] = {
    "human": re.compile(r"HLA-\w+|C[\dXY]+ORF\d+|LINC\d{5}|RP11-.+|KIAA\d{4}|ZNF\d{2,3}"),
    "mouse": re.compile(r"\w{8,11}RIK|GM\d{3,5}|H2-[A-Z]\w*|OLFR\d+"),
    # Rat, zebrafish, fly, macaque, pig and cattle.
    "other": re.compile(r"RT1-\w+|RGD\d{7}|SI:.+|ZGC:\d+|CG\d{4,5}|MAMU-\w+|SLA-\w+|BOLA-\w+"),
}
_OTHER_IDS = re.compile(r"FBgn\d+|WBGene\d+|AT[1-5]G\d{5}|Y[A-P][LR]\d{3}[CW]")
# Actb, Gapdh, B2m, Eef1a1, Hprt and Rplp0: no table of mouse genes ships with the package.
_MOUSE_ENTREZ = {"11461", "14433", "12010", "13627", "15452", "11837"}


def detect_species(var: pd.DataFrame) -> Species:
    """From the index and `gene_id` column of `var`. Made-up names are `other`."""
    return species_of(identifiers(var))


def species_of(ids: pd.DataFrame) -> Species:
    ensembl, entrez, symbols = (
        [value for value in ids[kind] if value] for kind in ("ensembl", "entrez", "symbol")
    )
    half = len(ids) / 2
    if len(ensembl) > half:
        prefix = pd.Series([value[:-11] for value in ensembl]).mode()[0]
        return "human" if prefix == "ENSG" else "mouse" if prefix == "ENSMUSG" else "other"
    if len(entrez) > half:
        if sum(value in human_table().symbol_of for value in entrez) > 0.7 * len(entrez):
            return "human"
        if len(_MOUSE_ENTREZ.intersection(entrez)) >= 2:
            return "mouse"
    if not symbols or sum(bool(_OTHER_IDS.match(symbol)) for symbol in symbols) > half:
        return "other"
    return _species_of_symbols(symbols)


def _species_of_symbols(symbols: list[str]) -> Species:
    keys = [loose(symbol) for symbol in symbols]
    hits = {
        species: sum(bool(family.fullmatch(key)) for key in keys)
        for species, family in _FAMILIES.items()
    }
    if hits["other"] >= 3:
        return "other"
    known = [symbol for symbol in symbols if modern(symbol) in human_table().by_symbol]
    if len(known) < 0.2 * len(symbols):
        return "other"
    if hits["human"] > 2 * hits["mouse"] + 1:
        return "human"
    if hits["mouse"] > 2 * hits["human"] + 1:
        return "mouse"
    capitalised = sum(symbol[0].isupper() and not symbol.isupper() for symbol in known)
    return "mouse" if capitalised > len(known) / 2 else "human"
