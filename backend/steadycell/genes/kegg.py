"""KEGG pathways as gene sets. KEGG's licence forbids shipping them, so they are downloaded."""

import re
from functools import partial
from pathlib import Path

import pandas as pd

from steadycell.errors import InputError
from steadycell.io.text import read_lines
from steadycell.references.sources import Source, cache_folder, unpacked

_ORGANISMS = {"human": "hsa", "mouse": "mmu"}


def kegg_sets(species: str) -> dict[str, list[str]]:
    members = pd.read_parquet(kegg_source(species).fetch())
    return members.groupby("pathway", sort=False)["symbol"].agg(list).to_dict()


def kegg_source(species: str) -> Source:
    if species not in _ORGANISMS:
        raise InputError("KEGG pathways are available for human and mouse.")
    code = _ORGANISMS[species]
    pages = (f"link/{code}/pathway", f"list/pathway/{code}", f"list/{code}")
    return Source(
        title=f"KEGG's {species} pathways",
        variable="STEADYCELL_KEGG_URL",
        locate=lambda address: [f"{address.rstrip('/')}/{page}" for page in pages],
        path=cache_folder() / "genes" / f"{species}_kegg.v1.parquet",
        convert=partial(_convert, code),
        command=f"add-kegg {species} LINKS PATHWAYS GENES",
    )


def _convert(code: str, files: list[Path], target: Path) -> None:
    pathway_id, gene_id = rf"(?:path:)?({code}\d{{5}})", rf"{code}:(\w+)"
    links = _records(files[0], rf"{pathway_id}\t{gene_id}")
    # "hsa00010<tab>Glycolysis / Gluconeogenesis - Homo sapiens (human)"
    titles = dict(_records(files[1], rf"{pathway_id}\t(.+?)(?: - \w+ \w+ \([\w ]+\))?"))
    # The last field is "SYMBOL, ALIAS; description", or a description alone.
    genes = dict(_records(files[2], rf"{gene_id}\t(?:.*\t)?(.*)"))
    known = [pathway for pathway, gene in links if pathway in titles and gene in genes]
    if len(known) < 0.99 * len(links) or len(set(known)) < 0.9 * len(titles):
        raise InputError("Its lists of pathways and genes are incomplete.")
    members = [
        (f"{titles[pathway]} ({pathway})", re.split("[,;]", genes[gene])[0])
        for pathway, gene in links
        if pathway in titles and ";" in genes.get(gene, "")
    ]
    table = pd.DataFrame(members, columns=["pathway", "symbol"]).drop_duplicates()
    table.to_parquet(target, index=False)


def _records(file: Path, line_pattern: str) -> list[tuple[str, str]]:
    pattern = re.compile(line_pattern)
    with unpacked(file) as stream:
        lines = [line.strip() for line in read_lines(stream) if line.strip()]
    records = [(found[1], found[2]) for line in lines if (found := pattern.fullmatch(line))]
    if not records or len(records) < len(lines):
        raise InputError("The files must be the links, the pathways and the genes, in that order.")
    return records
