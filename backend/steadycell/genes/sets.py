"""Gene sets: a user's GMT file, GO biological process, and KEGG pathways."""

from pathlib import Path

from steadycell.errors import InputError
from steadycell.genes.kegg import kegg_sets
from steadycell.genes.ontology import go_sets
from steadycell.io.text import read_text

GeneSets = dict[str, list[str]]
COLLECTIONS = {"go": "GO biological process", "kegg": "KEGG pathways"}
MAX_SETS = 100_000
_CREDITS = {
    "go": "Gene sets are from the Gene Ontology (Gene Ontology Consortium; release 2022-07-01; "
    "CC BY 4.0).",
    "kegg": "Gene sets are from KEGG (Kanehisa Laboratories).",
}


def credit(collection: str) -> str:
    """A sentence for the methods of a result that used this collection."""
    return _CREDITS[collection]


def load_collection(collection: str, species: str) -> GeneSets:
    """Sets of symbols. Human GO ships with the package; the others are downloaded once."""
    if collection not in COLLECTIONS:
        raise InputError(f"There are no gene sets '{collection}'. Choose go or kegg.")
    if species not in ("human", "mouse"):
        raise InputError(
            f"Only human and mouse genes can be tested in {COLLECTIONS[collection]}, and these "
            "look like neither. Give gene sets of your own in a GMT file."
        )
    return go_sets(species) if collection == "go" else kegg_sets(species)


def read_gmt(path: str | Path) -> GeneSets:
    """A line is a set's name, a description and its genes, with tabs between."""
    path = Path(path)
    sets: GeneSets = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        # A spreadsheet pads lines with tabs and quotes some fields.
        fields = [field.strip().strip('"') for field in line.split("\t")]
        if not any(fields) or fields[0].startswith("#"):
            continue
        if len(fields) < 2 or not fields[0]:
            raise InputError(
                f"Line {number} of {path.name} is not a gene set. A GMT file has one set a line: "
                "its name, a description, then its genes, with tabs between."
            )
        # Enrichr's files put a weight after each gene.
        genes = list(dict.fromkeys(field.partition(",")[0] for field in fields[2:] if field))
        name = fields[0] if sets.get(fields[0], genes) == genes else f"{fields[0]} (line {number})"
        if genes:
            sets[name] = genes
        if len(sets) > MAX_SETS:
            raise InputError(f"{path.name} has more than {MAX_SETS:,} gene sets. Use fewer.")
    if not sets:
        raise InputError(
            f"{path.name} holds no gene set. In a GMT file, genes start in the third column."
        )
    return sets
