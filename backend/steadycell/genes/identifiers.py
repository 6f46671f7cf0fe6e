"""The tables that tie a gene's symbol, retired symbols, Ensembl ids and Entrez id together."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet

from steadycell.errors import InputError
from steadycell.references.sources import Source, cache_folder

Identifiers = dict[str, list[str]]
TABLES = Path(__file__).parent / "tables"
ENSEMBL = re.compile(r"(ENS[A-Z]{0,4}G\d{11})(?:\.\d+)?(?:[_.-]PAR[_.-]Y)?", re.IGNORECASE)
# In human and mouse: symbols that spreadsheets took for dates, and NCBI's mitochondrial ones.
_RENAMED = {
    **{f"SEPT{number}": f"SEPTIN{number}" for number in range(1, 15)},
    **{f"MARCH{number}": f"MARCHF{number}" for number in range(1, 12)},
    **{"MARC1": "MTARC1", "MARC2": "MTARC2", "SEP15": "SELENOF", "DEC1": "DELEC1"},
    **{"COX1": "MT-CO1", "COX2": "MT-CO2", "COX3": "MT-CO3", "CYTB": "MT-CYB"},
    **{f"ND{part}": f"MT-ND{part}" for part in (1, 2, 3, 4, "4L", 5, 6)},
    **{"ATP6": "MT-ATP6", "ATP8": "MT-ATP8"},
}
_MOUSE_TAXON = "10090"


def loose(symbols: Iterable[str]) -> list[str]:
    """Symbols without what software changes in them: letter case, and dots for dashes."""
    return [symbol.upper().replace(".", "-").replace("_", "-") for symbol in symbols]


def modern(symbols: Iterable[str]) -> list[str]:
    """The loose symbols, after the renamings that need no table."""
    return [_RENAMED.get(key, key) for key in loose(symbols)]


def identifiers(var: pd.DataFrame) -> Identifiers:
    """The `symbol`, `ensembl` and `entrez` of each row, empty where the file gives none."""
    table = {kind: [""] * len(var) for kind in ("symbol", "ensembl", "entrez")}
    others = [var[column] for column in ("gene_id", "gene_ids") if column in var]
    for column in (var.index, *others):
        texts = [str(value) for value in column.astype(object).fillna("").tolist()]
        numbered = _are_row_numbers(texts)
        for row, text in enumerate(texts):
            kind = "symbol"
            if len(text) >= 15 and (found := ENSEMBL.fullmatch(text)):
                kind, text = "ensembl", found[1].upper()
            elif text.isdecimal() and not numbered:
                kind = "entrez"
            if not table[kind][row]:
                table[kind][row] = text
    return table


def _are_row_numbers(texts: list[str]) -> bool:
    return any(all(text == str(n) for n, text in enumerate(texts, start)) for start in (0, 1))


class GeneTable:
    """One species' genes. A gene is known by its Entrez id."""

    def __init__(self, path: Path) -> None:
        self._columns = parquet.ParquetFile(path).read(use_threads=False)
        genes, symbols = (_texts(self._columns[name]) for name in ("entrez", "symbol"))
        self.symbol_of = dict(zip(genes, symbols, strict=True))
        # Reversed, so that of two genes with one symbol the older, better known one stays.
        self.by_symbol = dict(zip(modern(symbols)[::-1], genes[::-1], strict=True))

    @cached_property
    def by_ensembl(self) -> dict[str, str]:
        keys, genes = self._listed("ensembl")
        return dict(zip(_texts(keys)[::-1], _texts(genes)[::-1], strict=True)) | {"": ""}

    def resolve(self, ids: Identifiers) -> list[str]:
        """The gene of each row, empty where it is unknown or ambiguous.

        An alias counts only for a gene that no other row names, and only if one such is left.
        """
        keys = modern(ids["symbol"])
        genes = [
            (entrez if entrez in self.symbol_of else "")
            or (ensembl and self.by_ensembl.get(ensembl, ""))
            or self.by_symbol.get(key, "")
            for key, ensembl, entrez in zip(keys, ids["ensembl"], ids["entrez"], strict=True)
        ]
        unknown = {key for key, gene in zip(keys, genes, strict=True) if key and not gene}
        renamed = self._renamed(unknown, set(genes))
        return [gene or renamed.get(key, "") for key, gene in zip(keys, genes, strict=True)]

    def _renamed(self, symbols: set[str], named: set[str]) -> dict[str, str]:
        aliases, genes = self._listed("aliases")
        aliases = compute.replace_substring(compute.ascii_upper(aliases), ".", "-")
        wanted = compute.is_in(aliases, pa.array(symbols, pa.string()))
        owners, claims = defaultdict(set), defaultdict(list)
        for alias, gene in zip(
            *(_texts(one.filter(wanted)) for one in (aliases, genes)), strict=True
        ):
            if gene not in named:
                owners[alias].add(gene)
        for alias, free in owners.items():
            # QARS became QARS1, and is also a loose alias of EPRS1.
            free = free & {self.by_symbol.get(f"{alias}1")} or free
            if len(free) == 1:
                claims[free.pop()].append(alias)
        return {claimants[0]: gene for gene, claimants in claims.items() if len(claimants) == 1}

    def _listed(self, column: str) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
        """Every item of a column of lists, and its gene."""
        lists = compute.split_pattern(self._columns[column], "|")
        genes = self._columns["entrez"].take(compute.list_parent_indices(lists))
        return compute.list_flatten(lists), genes


def _texts(column: pa.ChunkedArray) -> list[str]:
    # Many times faster than to_pylist.
    return column.to_numpy().tolist()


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
    info = pd.read_csv(
        files[0], sep="\t", usecols=columns, dtype=str, na_filter=False, compression="gzip"
    )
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
