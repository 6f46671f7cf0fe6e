"""The tables that tie a gene's symbol, retired symbols, Ensembl ids and Entrez id together."""

from collections import defaultdict
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet

from steadycell.errors import InputError
from steadycell.genes.identifiers import Identifiers, loose, modern, positions
from steadycell.references.sources import Source, cache_folder, unpacked

TABLES = Path(__file__).parent / "tables"
_MOUSE_TAXON = "10090"


def read_columns(path: Path) -> dict[str, pa.Array]:
    table = parquet.ParquetFile(path).read(use_threads=False)
    return {name: table[name].combine_chunks().cast(pa.string()) for name in table.column_names}


def listed_items(column: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Every item of a column of lists such as `a|b`, and its row."""
    lists = compute.split_pattern(column, "|")
    return lists.flatten(), lists.value_parent_indices().to_numpy()


class GeneTable:
    """One species' genes. A gene is known by its row, and -1 is no gene.

    Rows run from old to new, so of two genes with one symbol the better known is found.
    """

    def __init__(self, path: Path) -> None:
        self._columns = read_columns(path)
        self.entrez, self.symbols = self._columns["entrez"], self._columns["symbol"]
        self.keys = modern(loose(self.symbols))

    def resolve(self, ids: Identifiers) -> np.ndarray:
        """The gene of each row, by its surest identifier.

        An alias counts only for a gene that no other row names, and only if one such is left.
        """
        genes = positions(ids.entrez, self.entrez)
        if ids.ensembl.null_count < len(ids):
            known, owners = self._ensembl
            found = positions(ids.ensembl, known)
            genes = np.where((genes < 0) & (found >= 0), owners[found], genes)
        genes[genes < 0] = positions(ids.modern.filter(genes < 0), self.keys)
        unknown = ids.modern.filter(genes < 0)
        renamed = self._renamed(unknown.drop_null(), genes)
        genes[genes < 0] = [renamed.get(key, -1) for key in unknown.to_pylist()]
        return genes

    def _renamed(self, symbols: pa.Array, named: np.ndarray) -> dict[str, int]:
        aliases, genes = self._aliases
        free = (positions(aliases, symbols) >= 0) & ~np.isin(genes, named)
        owners, claims = defaultdict(set), defaultdict(list)
        for alias, gene in zip(aliases.filter(free).to_pylist(), genes[free].tolist(), strict=True):
            owners[alias].add(gene)
        for alias, candidates in owners.items():
            if len(candidates) > 1:
                # QARS became QARS1, and is also a loose alias of EPRS1.
                candidates = {one for one in candidates if self.keys[one].as_py() == f"{alias}1"}
            if len(candidates) == 1:
                claims[candidates.pop()].append(alias)
        return {claimants[0]: gene for gene, claimants in claims.items() if len(claimants) == 1}

    @cached_property
    def _ensembl(self) -> tuple[pa.Array, np.ndarray]:
        return listed_items(self._columns["ensembl"])

    @cached_property
    def _aliases(self) -> tuple[pa.Array, np.ndarray]:
        aliases, genes = listed_items(self._columns["aliases"])
        return loose(aliases), genes


@cache
def human_table() -> GeneTable:
    return GeneTable(TABLES / "human_genes.parquet")


def gene_table(species: str, *, download: bool = False) -> GeneTable | None:
    """The species' table if there is one here. Only `download` reaches out for the mouse's."""
    if species == "human":
        return human_table()
    source = mouse_genes_source()
    if species == "mouse" and (download or source.path.exists()):
        path = source.fetch()
        return _stored_table(path, path.stat().st_mtime_ns)
    return None


@lru_cache(maxsize=1)
def _stored_table(path: Path, _modified: int) -> GeneTable:
    return GeneTable(path)


def mouse_genes_source() -> Source:
    return Source(
        title="NCBI's table of mouse genes",
        variable="STEADYCELL_MOUSE_GENES_URL",
        path=cache_folder() / "genes" / "mouse_genes.v1.parquet",
        convert=_convert_gene_info,
        command="add-mouse-genes FILE",
    )


def _convert_gene_info(files: list[Path], target: Path) -> None:
    columns = ["#tax_id", "GeneID", "Symbol", "Synonyms", "dbXrefs", "type_of_gene"]
    with unpacked(files[0]) as file:
        info = pd.read_csv(file, sep="\t", usecols=columns, dtype=str, na_filter=False)
    info = info[(info["#tax_id"] == _MOUSE_TAXON) & (info["type_of_gene"] != "biological-region")]
    if info.empty:
        raise InputError("It lists no mouse genes.")
    genes = {
        "entrez": info["GeneID"],
        "symbol": info["Symbol"],
        "ensembl": info["dbXrefs"].str.findall(r"ENSMUSG\d{11}").str.join("|"),
        "aliases": info["Synonyms"].replace("-", ""),
    }
    pd.DataFrame(genes).to_parquet(target, index=False)
