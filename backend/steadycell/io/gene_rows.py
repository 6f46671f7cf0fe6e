"""From a file's features to genes: which rows are genes, what they are called, which repeat."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from steadycell.errors import InputError
from steadycell.genes.names import clean_gene_names, embedded_ids
from steadycell.io.found import Found, chosen, some
from steadycell.io.labels import as_texts
from steadycell.io.names import (
    GENE_DETAIL_HEADING,
    GENE_HEADING,
    GENE_ID,
    are_row_numbers,
    heading,
    spread,
    symbol_share,
)

_NO_NAME = {"", "-", "?", ".", "NA", "N/A", "#N/A", "nan", "NaN", "None", "null", "NULL", "---"}
_SYMBOL_HEADING = re.compile(r".*symbols?|(external)?(gene|feature)(short)?(names?)?|names?")
_ID_HEADING = re.compile(r".*(gene|entrez|ncbi|feature)ids?|entrez(gene)?|ncbi(gene)?")
_OTHER_FEATURES = re.compile(r".* Capture|Peaks|Custom|ADT|ATAC|HTO|Protein Expression")
_GENOME_PREFIX = r"^((?:hg|mm|GRC[hm])\d\d)[_-]"
_DECORATED_NUMBER = re.compile(r"[0-9]+\.0|[0-9]{1,3}(?:[,. ][0-9]{3})+")
_TRANSCRIPT = re.compile(r"ENS[A-Z]{0,4}T\d{11}|[NX][MR]_\d+")


@dataclass(frozen=True)
class GeneRows:
    """`targets` gives each feature's row in `var`, or -1 if it is left out."""

    var: pd.DataFrame
    targets: np.ndarray


def gene_rows(found: Found, genome: str | None) -> GeneRows:
    """Adds its notes and choices to `found`."""
    table = identified(found.features)
    kept = _is_gene(table["feature_type"], found) & _in_genome(table, genome, found)
    if not kept.any():
        raise InputError("The file has no gene-expression features.")
    names, ids, notes = _cleaned(table[kept])
    found.notes += notes
    codes, unique = pd.factorize(names)
    is_repeat = pd.Index(codes).duplicated()
    if is_repeat.any():
        repeated = pd.unique(names[is_repeat])
        found.notes.append(f"Rows that name the same gene were summed ({some(repeated)}).")
    var = pd.DataFrame(index=pd.Index(unique, dtype=object))
    if ids is not None:
        var["gene_id"] = pd.Series(ids[~is_repeat], index=var.index, dtype=object)
    targets = np.full(len(table), -1, np.int32)
    targets[kept] = codes
    return GeneRows(var, targets)


def names_as_read(var: pd.DataFrame) -> np.ndarray:
    """For each row of an AnnData's `var`, the name that results give its gene."""
    return _cleaned(identified(with_index(var)))[0]


def with_index(var: pd.DataFrame) -> pd.DataFrame:
    """Features whose names are in the index, with those as the first column."""
    table = var.reset_index(drop=True)
    table.insert(0, "", var.index.to_numpy(), allow_duplicates=True)
    return table


def identified(features: pd.DataFrame) -> pd.DataFrame:
    """The columns gene_name, gene_id, feature_type and genome; empty text where unknown."""
    columns: dict[str, list[str]] = {}
    for position, (title, values) in enumerate(features.items()):
        key = heading(title)
        is_number = values.dtype.kind in "biuf"
        if position == 0 or not is_number or _ID_HEADING.fullmatch(key):
            columns[f"{key}{position}" if key in columns else key] = _plain_ids(as_texts(values))
    blank = [""] * len(features)
    types = columns.pop("featuretypes", None) or columns.pop("featuretype", blank)
    genomes = columns.pop("genome", blank)
    symbols, ids = _name_columns(columns)
    ids = [gene_id if gene_id not in _NO_NAME else "" for gene_id in ids or blank]
    names = [
        symbol if symbol not in _NO_NAME else gene_id
        for symbol, gene_id in zip(symbols, ids, strict=True)
    ]
    table = {"gene_name": names, "gene_id": ids, "feature_type": types, "genome": genomes}
    return pd.DataFrame(table, dtype=object)


def _plain_ids(texts: list[str]) -> list[str]:
    """Entrez ids that passed through a column of floats, or that got thousands separators."""
    if not any(map(_DECORATED_NUMBER.fullmatch, spread(texts))):
        return texts
    return [
        re.sub(r"\.0$|\D", "", text) if _DECORATED_NUMBER.fullmatch(text) else text
        for text in texts
    ]


def _name_columns(columns: dict[str, list[str]]) -> tuple[list[str], list[str] | None]:
    """The column that names the genes, by symbol if one does, and the one with their ids."""
    samples = {
        key: sample
        for key, values in columns.items()
        if (sample := [value for value in spread(values) if value not in _NO_NAME])
    }
    if not samples:
        raise InputError("The genes have no names. Save the file with gene symbols or ids.")

    def mostly(key: str, test: Callable[[str], object]) -> bool:
        return sum(map(bool, map(test, samples[key]))) > len(samples[key]) / 2

    numbers = [key for key in samples if mostly(key, str.isdecimal)]
    ids = [key for key in samples if mostly(key, GENE_ID.search)]
    words = [
        key
        for key in samples
        if key not in numbers + ids
        and len(set(samples[key])) > len(samples[key]) / 2
        and not mostly(key, lambda value: " " in value)
    ]
    symbols = [key for key in words if symbol_share(samples[key]) > 0.3]
    symbols += [key for key in words if _SYMBOL_HEADING.fullmatch(key)]
    words = [
        key
        for key in words
        if not GENE_DETAIL_HEADING.fullmatch(key) and not (ids and key.startswith(("transc", "tx")))
    ]
    # Numbers under any other heading may be row numbers, which would match the wrong genes.
    ids += [
        key
        for key in words + numbers
        if _ID_HEADING.fullmatch(key) and key not in symbols and not are_row_numbers(columns[key])
    ]
    first = next(iter(samples))
    if not symbols:
        titled = [key for key in words + numbers if key and GENE_HEADING.fullmatch(key)]
        name = first if first in words + ids else [*ids, *titled, *words, first][0]
    else:
        name = symbols[0]
    others = [key for key in [*ids, *([first] if first in words else [])] if key != name]
    return columns[name], columns[others[0]] if others else None


def _is_gene(types: pd.Series, found: Found) -> np.ndarray:
    # Some files use the same heading for biotypes, such as protein_coding.
    kinds = set(types)
    if "Gene Expression" in kinds:
        others = kinds - {"Gene Expression", ""}
    else:
        others = set(filter(_OTHER_FEATURES.fullmatch, kinds))
    is_other = types.isin(others)
    if others:
        counted = [f"{count:,} {kind}" for kind, count in types[is_other].value_counts().items()]
        found.notes.append(f"Features that are not genes were left out: {some(counted)}.")
    return ~is_other.to_numpy()


def _in_genome(table: pd.DataFrame, wanted: str | None, found: Found) -> np.ndarray:
    genomes = table["genome"]
    if not genomes.any():
        genomes = table["gene_name"].str.extract(_GENOME_PREFIX)[0].astype(object)
    names = [name for name in genomes.dropna().unique() if name]
    genome = chosen("genome", wanted or "all", ["all", *names])
    if len(names) > 1:
        found.offer("genome", genome, ["all", *names])
        kept = "All were kept; the genome option keeps one" if genome == "all" else f"Kept {genome}"
        found.notes.append(f"The file has the genomes {some(names)}. {kept}.")
    return np.full(len(table), True) if genome == "all" else (genomes == genome).to_numpy()


def _cleaned(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray | None, list[str]]:
    given = table["gene_name"].to_numpy()
    ids = table["gene_id"].to_numpy() if table["gene_id"].any() else embedded_ids(given)
    names, notes = clean_gene_names(given, ids)
    if len(unnamed := np.flatnonzero(names == "")):
        names[unnamed] = [f"unnamed {row + 1}" for row in unnamed]
        notes.append(f"Rows with no gene name ({len(unnamed):,}) were kept, but match no gene.")
    sample = spread(list(names))
    if sum(bool(_TRANSCRIPT.match(name)) for name in sample) > len(sample) / 2:
        notes.append(
            "The rows are transcripts, which will not match genes. Sum them by gene first, as "
            "tximport does, or use the gene-level file (quant.genes.sf, genes.results)."
        )
    return names, ids, notes
