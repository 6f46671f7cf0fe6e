"""A table split into its names and its numbers."""

import itertools
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import sparse

from steadycell.errors import InputError
from steadycell.io import limits
from steadycell.io.found import Kind
from steadycell.io.labels import as_texts
from steadycell.io.matrices import from_dense, row_blocks
from steadycell.io.names import (
    GENE_DETAIL_HEADING,
    GENE_HEADING,
    OBSERVATION_HEADING,
    SUMMARY_HEADING,
    are_row_numbers,
    heading,
    orientation_of,
)
from steadycell.io.options import ReadOptions
from steadycell.io.tables.layout import Layout, find_layout, is_remark
from steadycell.io.tables.numbers import Numbers, is_missing, looks_like_number
from steadycell.io.tables.rows import Row, padded

_BLOCK_CELLS = 1_000_000
_SAMPLED_ROWS = 2000
_ABOUT_OBSERVATIONS = {"age", "batch", "cluster", "clusters", "group", "time", "day", "replicate"}


@dataclass
class Grid:
    """`values` has a row for each row of `labels`, and a column for each row of `columns`.

    `columns` is indexed by title, which is empty where the table has no header.
    """

    labels: pd.DataFrame
    columns: pd.DataFrame
    values: sparse.csr_matrix
    orientation: str
    notes: list[str] = field(default_factory=list)
    decimal: str | None = None


def grid_of_rows(rows: Iterator[Row], separator: str, kind: Kind, options: ReadOptions) -> Grid:
    head = _next_block(rows, at_least=12)
    if not head:
        raise InputError("The table is empty.")
    is_gct = head[0].cells[0].strip() in ("#1.2", "#1.3")
    layout = _gct_layout(head) if is_gct else find_layout(head)
    body = head[layout.start :]
    if not body:
        raise InputError("The table has a header but no rows of counts.")
    titles = layout.titles or [""] * layout.width
    orientation: str = options.orientation or "genes_in_rows"
    notes: list[str] = []
    if not is_gct:
        some_rows = body[:: 1 + len(body) // (_SAMPLED_ROWS + layout.width)]
        sample = padded([row.cells for row in some_rows], layout.width)
        is_whole = len(head) * layout.width < _BLOCK_CELLS
        numeric, orientation, notes = _arrange(
            sample, titles, layout.numeric, kind if is_whole else None, options
        )
        text = sorted({*layout.text, *layout.numeric} - set(numeric))
        layout = replace(layout, numeric=numeric, text=text)
    if layout.n_skipped:
        notes.append(f"Lines above the table were skipped ({layout.n_skipped}).")

    numbers = Numbers(options.decimal, separator)
    labels: list[list[str]] = []
    blocks = itertools.chain([body], iter(lambda: _next_block(rows), []))
    parsed = (_parse(block, layout, numbers, labels, notes) for block in blocks)
    values = from_dense(_within_limits(parsed, orientation), len(layout.numeric))
    if is_gct:
        _check_gct(head[1], values.shape)
    if numbers.mark == "comma" or numbers.was_guessed:
        other = "point" if numbers.mark == "comma" else "comma"
        notes.append(f"A {numbers.mark} was read as the decimal mark, and a {other} as thousands.")
    table = pd.DataFrame(labels, columns=[titles[place] for place in layout.text], dtype=object)
    columns = _column_details(layout, titles, notes)
    return Grid(table, columns, values, orientation, notes, numbers.mark)


def grid_of_frame(frame: pd.DataFrame, kind: Kind, options: ReadOptions) -> Grid:
    titles = [*as_texts([frame.index.name]), *as_texts(frame.columns.to_flat_index())]
    numeric = [place + 1 for place, dtype in enumerate(frame.dtypes) if dtype.kind in "iuf"]
    if not numeric or frame.empty:
        raise InputError("The table has no column of numbers, so it holds no counts.")
    table = frame.set_axis(range(1, len(titles)), axis=1).reset_index(drop=True)
    table.insert(0, 0, frame.index.to_flat_index())
    numeric, orientation, notes = _arrange(table, titles, numeric, kind, options)
    values = table[numeric].to_numpy(np.float64, na_value=np.nan)
    labels = table.drop(columns=numeric).rename(columns=dict(enumerate(titles)))
    columns = pd.DataFrame(index=[titles[place] for place in numeric])
    return Grid(labels, columns, from_dense(row_blocks(values), len(numeric)), orientation, notes)


def name_column(labels: pd.DataFrame) -> int:
    """The column most likely to name the rows: distinct text, before numbers and repeats."""

    def rank(place: int) -> tuple[bool, bool, bool]:
        names = as_texts(labels.iloc[:1000, place])
        is_distinct = len(set(names)) > 0.9 * len(names)
        return is_distinct, not are_row_numbers(names), not all(map(looks_like_number, names))

    return max(range(labels.shape[1]), key=rank)


def _arrange(
    table: pd.DataFrame,
    titles: list[str],
    numeric: list[int],
    kind: Kind | None,
    options: ReadOptions,
) -> tuple[list[int], str, list[str]]:
    """The columns of numbers that are counts, which way round they are, and notes on that.

    `kind` is None if the table goes on below these rows, so that its shape says nothing.
    """
    labels = table.drop(columns=numeric)
    place = labels.columns[name_column(labels)]
    names = [titles[column] for column in numeric]
    kind = kind or ("bulk" if len(numeric) > limits.MAX_SAMPLES / 2 else "cells")
    way, notes = orientation_of(as_texts(table[place]), names, titles[place], kind, options)

    def is_counts(column: int) -> bool:
        title = heading(titles[column])
        if not title:
            # Row numbers stand before the names, under no title.
            return not any(titles) or column > place
        if GENE_HEADING.fullmatch(title) or SUMMARY_HEADING.fullmatch(title):
            return False
        if way == "genes_in_columns":
            return title not in _ABOUT_OBSERVATIONS and not OBSERVATION_HEADING.fullmatch(title)
        is_leading = column == 0 and column + 1 == place and len(numeric) > 1
        return not (GENE_DETAIL_HEADING.fullmatch(title) or "entrez" in title or is_leading)

    if not (counts := list(filter(is_counts, numeric))):
        raise InputError("Its columns of numbers describe the genes; none of them holds counts.")
    return counts, way, notes


def _gct_layout(head: list[Row]) -> Layout:
    """GCT says how many columns and rows of annotations come before the numbers."""
    sizes = [
        int(text) for row in head[1:2] for cell in row.cells for text in re.findall("[0-9]+", cell)
    ]
    if len(sizes) < 2 or not sizes[1] or len(head) < 3:
        raise InputError("A GCT file's second line must give its numbers of genes and samples.")
    n_samples, n_details = sizes[1], sizes[3] if len(sizes) > 3 else 0
    titles = [cell.strip() for cell in head[2].cells]
    while not titles[-1]:
        titles.pop()
    # GTEx v8 has a column more than version 1.2 allows, so the samples are counted from the end.
    n_text = len(titles) - n_samples
    if n_text < 1:
        raise InputError(f"Its header has fewer than the {n_samples:,} samples that it declares.")
    places, start = list(range(len(titles))), 3 + n_details
    return Layout(titles, len(titles), places[n_text:], places[:n_text], start, head[3:start], 0)


def _check_gct(sizes: Row, shape: tuple[int, int]) -> None:
    if int(sizes.cells[0]) != shape[0]:
        raise InputError(
            f"It declares {int(sizes.cells[0]):,} genes but has {shape[0]:,}. It may be cut short: "
            "copy it again, or correct its second line."
        )


def _next_block(rows: Iterator[Row], at_least: int = 1) -> list[Row]:
    block, n_cells = [], 0
    for row in rows:
        block.append(row)
        n_cells += len(row.cells)
        limits.check(len(row.cells), limits.MAX_CELLS, "columns")
        if n_cells >= _BLOCK_CELLS and len(block) >= at_least:
            break
    return block


def _within_limits(blocks: Iterator[np.ndarray], orientation: str) -> Iterator[np.ndarray]:
    n_rows = 0
    for block in blocks:
        n_rows += len(block)
        shape = (n_rows, block.shape[1])
        limits.check_matrix(*(shape[::-1] if orientation == "genes_in_rows" else shape))
        yield block


def _parse(
    block: list[Row], layout: Layout, numbers: Numbers, labels: list[list[str]], notes: list[str]
) -> np.ndarray:
    """The block's numbers. Its text is added to `labels`."""
    first, last = layout.numeric[0], layout.numeric[-1]
    is_one_run = last - first + 1 == len(layout.numeric)
    pick = operator.itemgetter(*([slice(first, last + 1)] if is_one_run else layout.numeric))
    kept, texts = [], []
    for line, cells in block:
        if (len(cells) <= last or not cells[last] or cells[0][:1] == "#") and is_remark(cells):
            notes.append("Remarks among or below the rows were skipped.")
            continue
        if len(cells) <= last or any(map(str.strip, cells[layout.width :])):
            raise InputError(
                f"Line {line:,} has {len(cells):,} fields where the table has {layout.width:,}. "
                "The file may be cut short, or a name or number may hold the separator."
            )
        kept.append(line)
        labels.append([cells[place] if place < len(cells) else "" for place in layout.text])
        texts += pick(cells)
    values = numbers.parse(texts)
    if not (is_number := np.isfinite(values)).all():
        place = int(is_number.argmin())
        row, column = divmod(place, len(layout.numeric))
        raise _not_a_number(kept[row], layout, layout.numeric[column], texts[place])
    return values.reshape(len(kept), len(layout.numeric))


def _not_a_number(line: int, layout: Layout, column: int, text: str) -> InputError:
    title = f"'{layout.titles[column]}'" if layout.titles else str(column + 1)
    what = f"holds '{text.strip()[:40]}'" if text.strip() else "is empty"
    if is_missing(text):
        advice = "A missing value is not taken for a zero: fill it in, or remove the row or column."
    elif looks_like_number(text):
        advice = "Write all numbers with the same decimal mark."
    else:
        advice = "Put a number there, or remove the row or column."
    return InputError(f"Line {line:,}, column {title} {what}. {advice}")


def _column_details(layout: Layout, titles: list[str], notes: list[str]) -> pd.DataFrame:
    details = {}
    for _, cells in layout.details:
        filled = cells + [""] * layout.width
        if name := next(filter(None, (filled[place].strip() for place in layout.text)), None):
            details[name] = [filled[place] for place in layout.numeric]
    if layout.details:
        lines = ", ".join(str(row.line) for row in layout.details)
        notes.append(
            f"Rows under the header describe the columns and are not counts (line {lines})."
        )
    return pd.DataFrame(details, index=[titles[place] for place in layout.numeric])
