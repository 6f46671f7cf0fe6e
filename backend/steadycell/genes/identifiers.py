"""The tables that tie a gene's symbol, retired symbols, Ensembl ids and Entrez id together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path

import pandas as pd

from steadycell.errors import InputError
from steadycell.references.sources import Source, address, cache_folder

TABLES = Path(__file__).parent / "tables"
ENSEMBL = re.compile(r"(ENS[A-Z]{0,4}G\d{11})(?:\.\d+)?(?:[_.-]PAR[_.-]Y)?", re.IGNORECASE)
_ENTREZ = re.compile(r"[1-9]\d{0,8}")
# Renamed in human and mouse because spreadsheets took them for dates.
_RENAMED = re.compile(r"(SEPT|MARCH|MARC)(\d+)")
_NEW_STEM = {"SEPT": "SEPTIN", "MARCH": "MARCHF", "MARC": "MTARC"}
_MITOCHONDRIAL = {"COX1": "MT-CO1", "COX2": "MT-CO2", "COX3": "MT-CO3", "CYTB": "MT-CYB"} | {
    name: f"MT-{name}"
    for name in ("ND1", "ND2", "ND3", "ND4", "ND4L", "ND5", "ND6", "ATP6", "ATP8")
}
_MOUSE_TAXON = "10090"


def loose(symbol: str) -> str:
    """A symbol without what software changes in it: letter case, and dots for dashes."""
    return symbol.upper().replace(".", "-").replace("_", "-")


def modern(symbol: str) -> str:
    """The loose symbol, after the renamings that need no table."""
    key = loose(symbol)
    if found := _RENAMED.fullmatch(key):
        return _NEW_STEM[found[1]] + found[2]
    return _MITOCHONDRIAL.get(key, key)


def identifiers(var: pd.DataFrame) -> pd.DataFrame:
    """The `symbol`, `ensembl` and `entrez` of each row, empty where the file gives none."""
    table = {kind: [""] * len(var) for kind in ("symbol", "ensembl", "entrez")}
    others = [var[column] for column in ("gene_id", "gene_ids") if column in var]
    for column in (var.index, *others):
        texts = ["" if pd.isna(value) else str(value).strip() for value in column.tolist()]
        numbered = _are_row_numbers(texts)
        for row, text in enumerate(texts):
            if found := ENSEMBL.fullmatch(text):
                kind, text = "ensembl", found[1].upper()
            else:
                kind = "entrez" if not numbered and _ENTREZ.fullmatch(text) else "symbol"
            table[kind][row] = table[kind][row] or text
    return pd.DataFrame(table, dtype=object)


def _are_row_numbers(texts: list[str]) -> bool:
    return any(all(text == str(n) for n, text in enumerate(texts, start)) for start in (0, 1))


class GeneTable:
    """One species' genes. A gene is known by its Entrez id."""

    def __init__(self, genes: pd.DataFrame) -> None:
        self._genes = genes
        self.symbol_of: dict[str, str] = dict(self._column("symbol"))

    def _column(self, name: str) -> Iterable[tuple[str, str]]:
        return zip(self._genes["entrez"].tolist(), self._genes[name].tolist(), strict=True)

    def _owners(self, name: str) -> dict[str, list[str]]:
        owners = defaultdict(list)
        for gene, joined in self._column(name):
            if joined:
                for key in set(loose(joined).split("|")):
                    owners[key].append(gene)
        return dict(owners)

    @cached_property
    def by_symbol(self) -> dict[str, str]:
        # Reversed, so that of two genes with one symbol the older, better known one stays.
        return {modern(symbol): gene for gene, symbol in reversed(self.symbol_of.items())}

    @cached_property
    def by_ensembl(self) -> dict[str, str]:
        return {key: genes[0] for key, genes in self._owners("ensembl").items()}

    @cached_property
    def _by_alias(self) -> dict[str, list[str]]:
        return self._owners("aliases")

    def resolve(self, ids: pd.DataFrame) -> list[str]:
        """The gene of each row of `identifiers`, empty where it is unknown or ambiguous.

        An alias counts only for a gene that no other row names, and only if one such is left.
        """
        keys = [modern(symbol) for symbol in ids["symbol"]]
        genes = [
            (entrez if entrez in self.symbol_of else "")
            or (ensembl and self.by_ensembl.get(ensembl, ""))
            or self.by_symbol.get(key, "")
            for key, ensembl, entrez in zip(keys, ids["ensembl"], ids["entrez"], strict=True)
        ]
        named = set(genes)
        claims = defaultdict(list)
        for row, key in enumerate(keys):
            if key and not genes[row]:
                free = [gene for gene in self._by_alias.get(key, ()) if gene not in named]
                # QARS became QARS1, and is also a loose alias of EPRS1.
                free = [gene for gene in free if loose(self.symbol_of[gene]) == f"{key}1"] or free
                if len(free) == 1:
                    claims[free[0]].append(row)
        for gene, rows in claims.items():
            if len({keys[row] for row in rows}) == 1:
                for row in rows:
                    genes[row] = gene
        return genes

    def resolve_names(self, names: Sequence[str]) -> list[str]:
        return self.resolve(identifiers(pd.DataFrame(index=pd.Index(names, dtype=object))))


@cache
def human_table() -> GeneTable:
    return GeneTable(pd.read_parquet(TABLES / "human_genes.parquet"))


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
    return GeneTable(pd.read_parquet(path))


def mouse_genes_source() -> Source:
    return Source(
        title="NCBI's table of mouse genes",
        urls=(address("STEADYCELL_MOUSE_GENES_URL"),),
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
