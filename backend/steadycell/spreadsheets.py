"""Tables for a spreadsheet, in which a user's text stays text."""

import io
import math
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import xlsxwriter
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from steadycell.errors import InputError

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]+|[+-]\d*\.?\d+(?:[eE][+-]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_XLSX_ROWS = 1_048_575
_ROWS_AT_ONCE = 10_000


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""
    columns, needs_quotes = [], False
    for _, column in table.items():
        if is_numeric_dtype(column) and not is_bool_dtype(column):
            columns.append(pa.array(column, from_pandas=True))
            continue
        codes, values = pd.factorize(column)
        texts = [str(_as_text(value)) for value in values]
        needs_quotes |= any(map(_NEEDS_QUOTES.search, texts))
        columns.append(pa.array(texts, pa.string()).take(pa.array(codes, mask=codes < 0)))
    buffer = io.BytesIO()
    table.head(0).rename(columns=_as_text).to_csv(buffer, index=False, lineterminator="\n")
    # Arrow is ten times as fast as pandas, but quotes all text or none.
    quoting = "needed" if needs_quotes else "none"
    layout = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
    pyarrow.csv.write_csv(pa.table(columns, names=[""] * len(columns)), buffer, layout)
    return buffer.getvalue()


def xlsx_bytes(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook with a sheet for each table."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"constant_memory": True}) as book:
        for name, table in tables.items():
            if len(table) > _XLSX_ROWS:
                raise InputError(f"'{name}' has more rows than Excel can hold. Download the CSV.")
            sheet = book.add_worksheet(name[:31])
            # Left to itself, XlsxWriter takes some text for a formula or a link.
            for text_type in (str, np.str_):
                sheet.add_write_handler(text_type, lambda sheet, *cell: sheet.write_string(*cell))
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
            for first in range(0, len(table), _ROWS_AT_ONCE):
                rows = _cell_values(table.iloc[first : first + _ROWS_AT_ONCE])
                for number, row in enumerate(rows, first + 1):
                    sheet.write_row(number, 0, row)
    return buffer.getvalue()


def _cell_values(table: pd.DataFrame) -> list[list[object]]:
    """Excel has no number for what is missing or infinite."""
    values = table.astype(object).to_numpy(na_value=None, copy=True)
    values[values == math.inf], values[values == -math.inf] = "inf", "-inf"
    return values.tolist()


def _as_text(value: object) -> object:
    if isinstance(value, str) and _FORMULA_START.match(value) and not _HARMLESS.fullmatch(value):
        return f"'{value}"
    return value
