"""Tables for a spreadsheet, in which a user's text stays text."""

import io
import re
from collections.abc import Mapping

import pandas as pd

from steadycell.errors import InputError

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]+|[+-]\d*\.?\d+(?:[eE][+-]?\d+)?")
_XLSX_ROWS = 1_048_575


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""
    safe = table.rename(columns=_as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        changed = {value: _as_text(value) for value in safe[name].dropna().unique()}
        if any(value != text for value, text in changed.items()):
            safe[name] = safe[name].map(changed)
    return safe.to_csv(index=False, lineterminator="\n").encode()


def xlsx_bytes(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook with a sheet for each table."""
    buffer = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with pd.ExcelWriter(buffer, engine="xlsxwriter", engine_kwargs={"options": options}) as book:
        for name, table in tables.items():
            if len(table) > _XLSX_ROWS:
                raise InputError(f"'{name}' has more rows than Excel can hold. Download the CSV.")
            sheet = book.book.add_worksheet(name[:31])
            # XlsxWriter takes "{=...}" for an array formula whatever the options say.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            table.to_excel(book, sheet_name=sheet.name, index=False, freeze_panes=(1, 0))
    return buffer.getvalue()


def _as_text(value: object) -> object:
    if isinstance(value, str) and _FORMULA_START.match(value) and not _HARMLESS.fullmatch(value):
        return f"'{value}"
    return value
