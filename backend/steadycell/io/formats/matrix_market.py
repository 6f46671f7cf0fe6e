"""A Matrix Market file with its lists of genes and barcodes: Cell Ranger, STARsolo, kb, Parse."""

import io
import re
from typing import IO

import pandas as pd
from scipy.io import mmread

from steadycell.errors import InputError
from steadycell.io import limits
from steadycell.io.found import Found, Sparse
from steadycell.io.matrices import Gathered, from_entries
from steadycell.io.names import (
    GENE_HEADING,
    OBSERVATION_HEADING,
    are_row_numbers,
    gene_likeness,
    heading,
)
from steadycell.io.options import ReadOptions
from steadycell.io.selection import own_words
from steadycell.io.tables.rows import read_list
from steadycell.io.text import read_block
from steadycell.io.upload import File

_BLOCK_BYTES = 1 << 22
_MAX_COMMENT_LINES = 10_000
_LIST_WORDS = re.compile(r"(?P<genes>feature|gene)|(?P<cells>barcode|cell)|(?P<axis>row|col)")
_CELLS_IN_ROWS = re.compile(r"cells_x_genes|count_matrix|DGE|quants_mat|spliced\.mtx")
_UNNAMED_COLUMN = re.compile(r"x|v\d|0|index|")


def read_matrix_market(
    file: File, files: list[File], options: ReadOptions
) -> tuple[Found, list[File]]:
    """The counts, and the files that named them."""
    with file.open() as stream:
        shape, n_entries = _read_header(stream)
        limits.check_matrix(max(shape), min(shape), n_entries)
        lists = _find_lists(file, files)
        genes, cells = (_read_list(one) for one in lists)
        if _role(lists[0]) == "axis" and _likeness(genes) < _likeness(cells):
            genes, cells, lists = cells, genes, lists[::-1]
        ways = _orientations(shape, genes, cells, lists)
        usual = "genes_in_columns" if _CELLS_IN_ROWS.search(file.base_name) else "genes_in_rows"
        way = next(one for one in (options.orientation, usual, *ways) if one in ways)
        matrix = _read_entries(stream, shape, n_entries)
    counts = matrix.T if way == "genes_in_rows" else matrix
    observations = _titled(cells, counts.shape[0], ["barcode"])
    observations = observations.set_index(observations.iloc[:, 0]).iloc[:, 1:]
    features = _titled(genes, counts.shape[1], ["gene_id", "gene_name", "feature_type"])
    found = Found("Matrix Market", counts, observations, features)
    if len(ways) > 1:
        found.offer("orientation", way, ways)
        side = way.removeprefix("genes_in_")
        found.notes.append(f"The matrix is square; its {side} were taken to be the genes.")
    return found, lists


def _read_header(stream: IO[bytes]) -> tuple[tuple[int, int], int]:
    banner = stream.readline(1000).lower().split()
    if banner[2:3] != [b"coordinate"] or b"pattern" in banner or b"general" not in banner:
        raise InputError(
            "Only Matrix Market files of the kind 'coordinate general' with values hold counts. "
            "Write it from a sparse matrix of counts."
        )
    for _ in range(_MAX_COMMENT_LINES):
        line = stream.readline(limits.MAX_LINE_BYTES).strip()
        if line and not line.startswith(b"%"):
            n_rows, n_columns, n_entries = map(int, line.split())
            return (n_rows, n_columns), n_entries
    raise InputError("The line that gives the size of the matrix is missing.")


def _read_entries(stream: IO[bytes], shape: tuple[int, int], n_entries: int) -> Sparse:
    """SciPy parses a block at a time: given the whole file it needs twice the memory."""
    rows, columns, values = (Gathered(n_entries) for _ in range(3))
    while block := read_block(stream, _BLOCK_BYTES):
        entries = _parse(block, shape)
        if values.filled + entries.nnz > n_entries:
            raise InputError(f"It has more than the {n_entries:,} entries that it declares.")
        rows.add(entries.row)
        columns.add(entries.col)
        values.add(entries.data)
    if values.filled < n_entries:
        raise InputError(
            f"It is cut short: it has {values.filled:,} of {n_entries:,} entries. Copy it again."
        )
    return from_entries(values.values, rows.values, columns.values, shape)


def _parse(block: bytes, shape: tuple[int, int]) -> Sparse:
    # SciPy skips whatever follows a number, so 3.5 would pass for the integer 3, and 3x for 3.
    marks = block.translate(None, b"0123456789 \t\r")
    n_lines = marks.count(b"\n")
    if stray := marks.translate(None, b"\n.eE+-"):
        raise InputError(f"An entry is not a number: it holds {stray[:10].decode('latin-1')!r}.")
    field = "integer" if len(marks) == n_lines else "real"

    def parse(lines: bytes, count: int) -> Sparse:
        header = (
            f"%%MatrixMarket matrix coordinate {field} general\n{shape[0]} {shape[1]} {count}\n"
        )
        return mmread(io.BytesIO(header.encode() + lines), spmatrix=True)

    if block.endswith(b"\n"):
        try:
            return parse(block, n_lines)
        except ValueError:
            pass  # Blank lines, which are too rare to look for in every block, or a real fault.
    lines = [line + b"\n" for line in block.splitlines() if line.strip()]
    return parse(b"".join(lines), len(lines))


def _role(file: File) -> str | None:
    """The last telling word counts, as in cells_x_genes.barcodes.txt."""
    words = list(_LIST_WORDS.finditer(file.base_name.lower()))
    if file.kind != "text" or not words:
        return None
    return words[-1].lastgroup


def _find_lists(matrix: File, files: list[File]) -> list[File]:
    """The genes and the barcodes that belong to this matrix, of perhaps several samples' files."""
    words = set(own_words(matrix.name))
    folder = matrix.name.rpartition("/")[0]

    def closeness(file: File) -> tuple[bool, int, bool, int]:
        pairs = zip(file.name, matrix.name, strict=False)
        common = next((n for n, (one, other) in enumerate(pairs) if one != other), 0)
        is_standard = bool(re.search(r"(barcodes|features|genes)\.(tsv|txt)", file.name))
        n_shared = len(words.intersection(own_words(file.name)))
        return file.name.rpartition("/")[0] == folder, n_shared, is_standard, common

    roles = {role: [one for one in files if _role(one) == role] for role in _LIST_WORDS.groupindex}
    is_alone = sum(file.kind == "mtx" for file in files) == 1
    lists = []
    for role in ("genes", "cells"):
        own = [file for file in roles[role] if words.issuperset(own_words(file.name))]
        # Samples may share one list of genes, but never their barcodes.
        may_borrow = is_alone or (role == "genes" and len(roles[role]) == 1)
        if candidates := own or (roles[role] if may_borrow else []):
            lists.append(max(candidates, key=closeness))
    if len(lists) == 2:
        return lists
    if len(roles["axis"]) >= 2:
        return sorted(roles["axis"], key=closeness)[-2:]
    missing = "barcodes.tsv" if lists and _role(lists[0]) == "genes" else "features.tsv"
    raise InputError(
        f"Its {missing} is missing. Give the matrix, features (or genes) and barcodes files "
        "together, or their folder as a zip archive."
    )


def _read_list(file: File) -> pd.DataFrame:
    with file.blamed():
        table = read_list(file)
    first = table[0].tolist()
    if table.shape[1] > 1 and (are_row_numbers(first) or are_row_numbers(first[1:])):
        return table.iloc[:, 1:]
    return table


def _likeness(table: pd.DataFrame) -> float:
    return gene_likeness(table.iloc[:, 0].tolist())


def _lengths(table: pd.DataFrame) -> set[int]:
    """How many names a list may have. Only a first line that reads like a header can be one."""
    patterns = (GENE_HEADING, OBSERVATION_HEADING, _UNNAMED_COLUMN)
    titles = [heading(cell) for cell in table.iloc[0, :2]]
    has_header = any(pattern.fullmatch(title) for pattern in patterns for title in titles)
    return {len(table), len(table) - has_header}


def _orientations(
    shape: tuple[int, int], genes: pd.DataFrame, cells: pd.DataFrame, lists: list[File]
) -> list[str]:
    ways = [
        way
        for way, (n_genes, n_cells) in (("genes_in_rows", shape), ("genes_in_columns", shape[::-1]))
        if n_genes in _lengths(genes) and n_cells in _lengths(cells)
    ]
    if not ways:
        raise InputError(
            f"The matrix is {shape[0]:,} × {shape[1]:,}, but {lists[0].base_name} has "
            f"{len(genes):,} lines and {lists[1].base_name} has {len(cells):,}. The three files "
            "must come from the same run and be complete."
        )
    return ways


def _titled(table: pd.DataFrame, length: int, usual_titles: list[str]) -> pd.DataFrame:
    if len(table) > length:
        titles, table = table.iloc[0].tolist(), table.iloc[1:]
        if not all(_UNNAMED_COLUMN.fullmatch(heading(title)) for title in titles[:2]):
            return table.set_axis(titles, axis=1)
    titles = (
        usual_titles
        + [f"column {place + 1}" for place in range(table.shape[1])][len(usual_titles) :]
    )
    return table.set_axis(titles[: table.shape[1]], axis=1)
