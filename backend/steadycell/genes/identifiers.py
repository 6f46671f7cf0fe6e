"""Telling symbols, Ensembl ids and Entrez ids apart, and the keys that they are matched by.

Names are Arrow arrays, null where there is none: every job matches some 60,000 of them.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

ENSEMBL = re.compile(r"(?i)^(?P<id>ENS[A-Z]{0,4}G\d{11})(?:\.\d+)?(?:[_.-]PAR[_.-]Y)?$")
NO_NAME = ("", "?", "-", "NA", "nan", "None", "<NA>")
# In human and mouse: symbols that spreadsheets took for dates, and NCBI's mitochondrial ones.
_RENAMED = {
    **{f"SEPT{number}": f"SEPTIN{number}" for number in range(1, 15)},
    **{f"MARCH{number}": f"MARCHF{number}" for number in range(1, 12)},
    **{"MARC1": "MTARC1", "MARC2": "MTARC2", "SEP15": "SELENOF", "DEC1": "DELEC1"},
    **{"COX1": "MT-CO1", "COX2": "MT-CO2", "COX3": "MT-CO3", "CYTB": "MT-CYB"},
    **{f"ND{part}": f"MT-ND{part}" for part in (1, 2, 3, 4, "4L", 5, 6)},
    **{"ATP6": "MT-ATP6", "ATP8": "MT-ATP8"},
}


@dataclass(frozen=True)
class Identifiers:
    """What each row of a list of genes is called."""

    symbol: pa.Array
    ensembl: pa.Array
    entrez: pa.Array

    @classmethod
    def of(cls, var: pd.DataFrame) -> "Identifiers":
        """From the index and the `gene_id` column; either can hold any kind."""
        others = [var[column] for column in ("gene_id", "gene_ids") if column in var]
        # A column that is mostly repeats does not identify anything.
        columns = [var.index, *(one for one in others if 2 * one.nunique() >= one.count())]
        return cls(*(compute.coalesce(*kind) for kind in zip(*map(_kinds, columns), strict=True)))

    def __len__(self) -> int:
        return len(self.symbol)

    @property
    def kinds(self) -> set[str]:
        """The kinds of identifier that most rows have."""
        kinds = ("symbol", "ensembl", "entrez")
        return {kind for kind in kinds if getattr(self, kind).null_count < len(self) / 2}

    @cached_property
    def loose(self) -> pa.Array:
        return loose(self.symbol)

    @cached_property
    def modern(self) -> pa.Array:
        return modern(self.loose)


def loose(symbols: pa.Array) -> pa.Array:
    """Symbols without what software changes in them: letter case, and dots for dashes."""
    dashed = compute.replace_substring(compute.ascii_upper(symbols), ".", "-")
    return compute.replace_substring(dashed, "_", "-").cast(pa.string())


def modern(keys: pa.Array) -> pa.Array:
    """Loose symbols, after the renamings that need no table."""
    renamed = pa.array(_RENAMED.values()).take(compute.index_in(keys, pa.array(_RENAMED)))
    return compute.coalesce(renamed, keys)


def positions(names: pa.Array, among: pa.Array) -> np.ndarray:
    """Where each name first stands in `among`, or -1."""
    if names.null_count == len(names):
        return np.full(len(names), -1)
    if len(among) > 2 * len(names):
        # Hashing is the dear part, so hash the shorter list.
        useful = np.flatnonzero(compute.is_in(among, names, skip_nulls=True))
        return np.append(useful, -1)[_index(names, among.take(useful))]
    return _index(names, among)


def _index(names: pa.Array, among: pa.Array) -> np.ndarray:
    return compute.index_in(names, among, skip_nulls=True).fill_null(-1).to_numpy().astype(int)


def _kinds(column: pd.Index | pd.Series) -> tuple[pa.Array, pa.Array, pa.Array]:
    texts = pa.array(column.astype(str).to_numpy(object), pa.string(), from_pandas=True)
    texts = compute.if_else(compute.is_in(texts, pa.array(NO_NAME)), None, texts)
    ensembl = compute.ascii_upper(compute.extract_regex(texts, ENSEMBL.pattern).flatten()[0])
    is_entrez = compute.and_(compute.ascii_is_decimal(texts), not _are_row_numbers(texts))
    symbol = compute.if_else(compute.or_(ensembl.is_valid(), is_entrez), None, texts)
    return symbol, ensembl, compute.if_else(is_entrez, texts, None)


def _are_row_numbers(texts: pa.Array) -> bool:
    numbers = pa.array(np.arange(len(texts) + 1)).cast(pa.string())
    return texts.equals(numbers[1:]) or texts.equals(numbers[:-1])
