"""Gene sets: a user's GMT file, GO biological process, and KEGG pathways."""

import re
from collections.abc import Iterable
from pathlib import Path

from steadycell.errors import InputError
from steadycell.genes.kegg import kegg_sets
from steadycell.genes.ontology import go_sets
from steadycell.io.text import read_lines
from steadycell.io.upload import open_upload

GeneSets = dict[str, list[str]]
COLLECTIONS = {"go": "GO biological process", "kegg": "KEGG pathways"}
MAX_SETS, MAX_MEMBERS = 100_000, 10_000_000
_FORM = "A GMT file has one set a line: its name, a description, then its genes, with tabs between."
_NUMBER = re.compile(r"[\d.]+")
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
    """A line is a set's name, a description and its genes, with tabs between.

    The file may be compressed, or an archive of several.
    """
    sets: GeneSets = {}
    with open_upload([path]) as files:
        for file in files:
            with file.blamed(), file.open() as stream:
                _add_sets(read_lines(stream), sets)
    return sets


def _add_sets(lines: Iterable[str], sets: GeneSets) -> None:
    n_read = n_numeric = 0
    n_members = sum(map(len, sets.values()))
    for number, line in enumerate(lines, 1):
        # A spreadsheet pads lines with tabs and quotes some fields.
        fields = [field.strip().strip('"') for field in line.split("\t")]
        if not any(fields) or fields[0].startswith("#"):
            continue
        if len(fields) < 2 or not fields[0]:
            raise InputError(f"Line {number} is not a gene set. {_FORM}")
        # Enrichr's files put a weight after each gene.
        genes = list(dict.fromkeys(field.partition(",")[0] for field in fields[2:] if field))
        if genes:
            is_new = sets.get(fields[0], genes) == genes
            sets[fields[0] if is_new else f"{fields[0]} (line {number})"] = genes
            n_read, n_members = n_read + 1, n_members + len(genes)
            n_numeric += all(map(_NUMBER.fullmatch, fields[1:4]))
        if len(sets) > MAX_SETS or n_members > MAX_MEMBERS:
            raise InputError(
                f"It has over {MAX_SETS:,} gene sets or {MAX_MEMBERS:,} genes in all. Use fewer."
            )
    if not n_read:
        raise InputError(f"It holds no gene set. {_FORM}")
    if n_numeric > n_read / 2:
        raise InputError(f"It looks like a table of counts. {_FORM}")
