"""Gene names as files have them, put back to plain symbols and ids."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from steadycell.genes.dates import restore_dates
from steadycell.genes.identifiers import ENSEMBL, NO_NAME, loose, modern, positions
from steadycell.genes.lookup import human_table

# Cell Ranger pads the shorter genome's name with underscores, and Seurat makes them dashes.
_PREFIX = re.compile(
    r"(?:(?:hg\d\d|mm\d\d?|GRC[hmz]\d\d|rn\d|dm\d)(?:[-_.](?:\d{4}[-_.]A|premrna))?[-_.]+|gene[:-])"
    r"(?=[^\d]|\d+[A-Za-z])",
    re.IGNORECASE,
)
_ID = r"(?P<id>ENS[A-Z]{0,4}G\d{11}(?:\.\d+)?(?:_PAR_Y)?)"
_JOINED = [
    re.compile(rf"{_ID}(?:[|_:; ]+|-)(?!PAR[_-]Y)(?P<symbol>[^|]*)(?:\|.*)?"),
    re.compile(rf"(?P<symbol>[^|]*?)[|_:; (-]+{_ID}\)?"),
    re.compile(r"(?P<symbol>[^|]*[^|\d][^|]*?)(?:\|| \()(?P<id>\d+)\)?"),
    re.compile(r"(?P<id>\d+)\|(?P<symbol>[^|]*)"),
]
_MOUSE_DOTTED = re.compile(r"(mt|H2|Hb[ab])\.(?=[A-Za-z])")


def clean_gene_names(
    names: Iterable[object], ids: Iterable[object] | None = None
) -> tuple[np.ndarray, list[str]]:
    """The names in their order, repeats kept, and a note of each repair.

    `ids` are the file's other identifiers of the same rows. They tell which gene `1-Mar` was.
    Cleaning clean names changes nothing.
    """
    texts = _texts(names)
    others = embedded_ids(texts) if ids is None else ids
    notes = []
    for repair, done in (
        (_without_prefix, "The prefix was removed from gene names"),
        (_symbols_alone, "Symbols were taken from names that join an id and a symbol"),
        (_without_versions, "Version numbers were removed from Ensembl ids"),
        (_with_dashes, "Dashes that R had turned into dots were restored"),
    ):
        repaired = repair(texts)
        if changed := [pair for pair in zip(texts, repaired, strict=True) if pair[0] != pair[1]]:
            notes.append(f"{done} ({len(changed):,}, such as {changed[0][0]} to {changed[0][1]}).")
        texts = repaired
    known = [""] * len(texts) if others is None else _without_prefix(_texts(others))
    texts, date_notes = restore_dates(texts, known)
    return np.array(texts, dtype=object), notes + date_notes


def embedded_ids(names: Iterable[object]) -> np.ndarray | None:
    """The ids in names such as `ENSG00000167286|CD3D`, or None for other kinds of name."""
    parts = _split(_without_prefix(_texts(names)))
    return None if parts is None else np.array([gene_id for gene_id, _ in parts], dtype=object)


def _texts(values: Iterable[object]) -> list[str]:
    return [_text(value) for value in values]


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if pd.isna(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _without_prefix(names: list[str]) -> list[str]:
    """Of several genomes only the largest loses its prefix, so that their genes stay apart."""
    prefixes = Counter(found[0] for name in names if (found := _PREFIX.match(name)))
    if prefixes.total() <= len(names) / 2:
        return names
    prefix = prefixes.most_common(1)[0][0]
    return [name.removeprefix(prefix) for name in names]


def _split(names: list[str]) -> list[tuple[str, str]] | None:
    some = names[:: max(1, len(names) // 100)]
    for pattern in _JOINED:
        if sum(bool(pattern.fullmatch(name)) for name in some) > len(some) / 2:
            matches = ((pattern.fullmatch(name), name) for name in names)
            return [(one["id"], one["symbol"]) if one else ("", name) for one, name in matches]
    return None


def _symbols_alone(names: list[str]) -> list[str]:
    parts = _split(names)
    if parts is None:
        return names
    return [gene_id if gene_id and symbol in NO_NAME else symbol for gene_id, symbol in parts]


def _without_versions(names: list[str]) -> list[str]:
    return [found[1].upper() if (found := ENSEMBL.fullmatch(name)) else name for name in names]


def _with_dashes(names: list[str]) -> list[str]:
    """Undo `make.names` for known symbols. One dash anywhere shows that R did not touch them."""
    if any("-" in name for name in names) or not any("." in name for name in names):
        return names
    table, dotted = human_table(), [name for name in names if "." in name]
    genes = positions(modern(loose(pa.array(dotted))), table.keys)
    dashed = {
        name: name.replace(".", "-")
        for name, gene in zip(dotted, genes, strict=True)
        if _MOUSE_DOTTED.match(name) or (gene >= 0 and "." not in table.symbols[gene].as_py())
    }
    return [dashed.get(name, name) for name in names]
