"""Delimited text and workbooks as numbered rows of text."""

import csv
import datetime
import itertools
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from steadycell.errors import InputError
from steadycell.io import limits
from steadycell.io.text import read_lines
from steadycell.io.upload import File

_SEPARATORS = "\t;,|"
_HEAD_LINES = 200
_HEAD_CHARACTERS = 5_000_000
_OTHER_KINDS = {
    r"<(!doctype|html|\?xml)": "a web page or XML, perhaps from a download that failed",
    r"%PDF": "a PDF",
    r"@\S+.*\n[ACGTN]{20}": "a FASTQ file of reads, which must be counted first",
    r"(RDA\d\n)?A\n[23]\n": "an R file saved with ascii = TRUE. Save it without",
    r"version https://git-lfs": "a Git LFS pointer to the real file",
}
_CELL_COLUMN = re.compile(rb'<(?:\w+:)?c [^>]{0,40}?r="([A-Z]{2,3})\d')
_ROW_NUMBER = re.compile(rb'<(?:\w+:)?row r="(\d+)"')


class Row(NamedTuple):
    line: int
    cells: list[str]


def text_rows(file: File) -> tuple[Iterator[Row], str]:
    """The rows that are not empty, and the separator."""
    lines, separator = _lines_and_separator(file)
    return _split(lines, separator or "\t"), separator


def read_list(file: File) -> pd.DataFrame:
    """A list of genes or barcodes, with any further columns. It may have millions of lines."""
    lines, separator = _lines_and_separator(file)
    first = next(lines)
    lines = itertools.chain([first], lines)
    # Only R's write.table and lists of ids put spaces between columns; elsewhere they are in names.
    if separator.strip(" ") or (separator and first.startswith(('"', "ENS"))):
        rows = [row.cells for row in held(_split(lines, separator))]
        if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1:
            rows[0].insert(0, "")
        return padded(rows)
    names = [name for line in lines if (name := line.strip().strip('"'))]
    return pd.DataFrame({0: names}, dtype=object)


def padded(rows: list[list[str]], width: int | None = None) -> pd.DataFrame:
    """Rows of any lengths as a table of text, as wide as `width` or as the longest."""
    width = width or max(map(len, rows), default=0)
    limits.check(width * len(rows), limits.MAX_TABLE_FIELDS, "fields in a table of text")
    cells = np.full((len(rows), width), "", dtype=object)
    for place, row in enumerate(rows):
        cells[place, : len(row)] = row[:width]
    return pd.DataFrame(cells, dtype=object)


def held(rows: Iterable[Row]) -> list[Row]:
    """All rows of a table that has to be in memory as text."""
    kept, n_fields = [], 0
    for row in rows:
        n_fields += len(row.cells)
        limits.check(n_fields, limits.MAX_TABLE_FIELDS, "fields in a table of text")
        kept.append(row)
    return kept


def _lines(file: File) -> Iterator[str]:
    with file.open() as stream:
        lines = read_lines(stream)
        yield from itertools.islice(lines, limits.MAX_BARCODES + 1)
        limits.check(limits.MAX_BARCODES + bool(next(lines, "")), limits.MAX_BARCODES, "lines")


def _lines_and_separator(file: File) -> tuple[Iterator[str], str]:
    lines, size = _lines(file), 0
    head: list[str] = []
    while len(head) < _HEAD_LINES and (size < _HEAD_CHARACTERS or len(head) < 5):
        if (line := next(lines, None)) is None:
            break
        head.append(line)
        size += len(line)
    if not any(line.strip() for line in head):
        raise InputError("The file is empty.")
    for start, what in _OTHER_KINDS.items():
        if re.match(start, "".join(head[:3])[:1000].lstrip(), re.IGNORECASE):
            raise InputError(f"It is not a table but {what}.")
    return itertools.chain(head, lines), _separator(head)


def _separator(head: list[str]) -> str:
    """The one that splits most lines into the same number of fields; empty for one column."""
    filled = [line for line in head if line.strip()]
    lines = [line for line in filled if not line.startswith(("#", "!"))] or filled
    unquoted = [re.sub(r'"[^"]*"', "x", line) for line in lines]

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        return max(counts.values(), default=0)

    def presence(separator: str) -> int:
        return sum(separator in line.strip(" ") for line in unquoted)

    # Rows may differ in length, which is reported later with the right separator.
    common = [one for one in _SEPARATORS if presence(one) >= len(lines) / 2]
    if common:
        return "\t" if "\t" in common else max(common, key=agreement)
    return " " if presence(" ") >= len(lines) / 2 else ""


def _split(lines: Iterator[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            # A label may hold a line break, but not whole rows.
            if reader.line_num > line and any(
                "\n" in cell and cell.count(separator) >= len(cells) - 1 for cell in cells
            ):
                raise csv.Error
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {line:,} has a quotation mark that is never closed, or is not part of a table."
        ) from error


def workbook_sheets(file: File) -> dict[str, list[Row]]:
    """The rows of each visible sheet that has any."""
    if zipfile.is_zipfile(file.plain):
        _check_size(file)
    sheets = {}
    with (
        file.plain.open("rb") as stream,
        CalamineWorkbook.from_filelike(stream) as book,
    ):
        for sheet in book.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                content = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                first = (content.start or (0, 0))[0] + 1
                rows = enumerate(content.to_python(), first)
                texts = (Row(line, [_cell_text(cell) for cell in cells]) for line, cells in rows)
                sheets[sheet.name] = [row for row in texts if any(map(str.strip, row.cells))]
    if not any(sheets.values()):
        raise InputError("The workbook is empty.")
    return {name: rows for name, rows in sheets.items() if rows}


def _check_size(file: File) -> None:
    """The reader fills the rectangle around a sheet's cells, however few of them there are."""
    with zipfile.ZipFile(file.plain) as archive:
        size = sum(part.file_size for part in archive.infolist())
        limits.check_unpacked(size, file.plain.stat().st_size)
        limits.check(size, limits.MAX_WORKBOOK_BYTES, "bytes in a workbook once it is unpacked")
        # Reading every part also tests its checksum.
        for content in map(archive.read, archive.infolist()):
            letters = max(
                set(_CELL_COLUMN.findall(content)), key=lambda a: (len(a), a), default=b"Z"
            )
            width = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
            height = max(map(int, _ROW_NUMBER.findall(content)), default=0)
            limits.check(width * height, limits.MAX_TABLE_FIELDS, "cells in one sheet")


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        if cell.is_integer():
            return str(int(cell))
        # The number 1.234 must not look like text with a thousands separator.
        text = repr(cell)
        return text + "0" if text[-4:-3] == "." else text
    if isinstance(cell, datetime.date):
        return cell.isoformat().removesuffix("T00:00:00")
    return str(cell)
