"""Which species a list of genes comes from."""

from typing import Literal

import pandas as pd
import pyarrow as pa
from pyarrow import compute

from steadycell.genes.identifiers import Identifiers, loose, positions
from steadycell.genes.lookup import human_table

Species = Literal["human", "mouse", "other"]

# Families of symbols that only one nomenclature has. They hold whatever the letter case.
_FAMILIES = {
    "human": r"HLA-\w+|C[\dXY]+ORF\d+|LINC\d{5}|RP11-.+|KIAA\d{4}|ZNF\d{2,3}",
    "mouse": r"\w{8,11}RIK|GM\d{3,5}|H2-[A-Z]\w*|OLFR\d+",
    # Rat, zebrafish, fly, macaque, pig and cattle.
    "other": r"RT1-\w+|RGD\d{7}|SI:.+|ZGC:\d+|CG\d{4,5}|MAMU-\w+|SLA-[A-Z]\w*|BOLA-[A-Z]\w*",
}
_SAMPLED = 2000
_ENSEMBL_PREFIXES: dict[str, Species] = {"ENSG": "human", "ENSMUSG": "mouse"}
# Actb, Gapdh, B2m, Eef1a1, Hprt and Rplp0: no table of mouse genes ships with the package.
_MOUSE_ENTREZ = ("11461", "14433", "12010", "13627", "15452", "11837")


def detect_species(var: pd.DataFrame) -> Species:
    """From the index and `gene_id` column of `var`. Made-up names are `other`."""
    return species_of(Identifiers.of(var))


def species_of(ids: Identifiers) -> Species:
    if "ensembl" in ids.kinds:
        prefixes = compute.ascii_rtrim(ids.ensembl.drop_null(), "0123456789").value_counts()
        commonest = max(prefixes.to_pylist(), key=lambda prefix: prefix["counts"])
        return _ENSEMBL_PREFIXES.get(commonest["values"], "other")
    if "entrez" in ids.kinds:
        if (positions(ids.entrez.drop_null(), human_table().entrez) >= 0).mean() > 0.7:
            return "human"
        if (positions(pa.array(_MOUSE_ENTREZ), ids.entrez) >= 0).sum() >= 2:
            return "mouse"
    return _species_of_symbols(ids) if "symbol" in ids.kinds else "other"


def _species_of_symbols(ids: Identifiers) -> Species:
    hits = {
        species: compute.match_substring_regex(ids.modern, f"^(?:{family})$").true_count
        for species, family in _FAMILIES.items()
    }
    some = ids.symbol.drop_null()[:: len(ids) // _SAMPLED + 1]
    known = some.filter(positions(loose(some), human_table().keys) >= 0)
    if hits["other"] >= 3 or len(known) < 0.2 * len(some):
        return "other"
    if hits["human"] > 2 * hits["mouse"] + 1:
        return "human"
    if hits["mouse"] > 2 * hits["human"] + 1:
        return "mouse"
    capitalised = compute.match_substring_regex(known, "^[A-Z][^A-Z]*[a-z]").true_count
    return "mouse" if capitalised > len(known) / 2 else "human"
