"""Gene symbols that a spreadsheet turned into dates (Ziemann et al. 2016)."""

import itertools
import re
from collections.abc import Sequence
from datetime import date, timedelta

from steadycell.genes.identifiers import ENSEMBL

_MONTHS = {"mar": 3, "mrz": 3, "mär": 3, "sep": 9, "sept": 9, "dec": 12, "dez": 12}
_MONTH = f"(?P<month>{'|'.join(_MONTHS)})"
# R's `make.names` puts an X before a digit and a dot for a dash.
_DAY_FIRST = re.compile(rf"X?(?P<day>\d\d?)[-./ ]+{_MONTH}\.?(?:[-./ ]\d{{2,4}})?", re.IGNORECASE)
_MONTH_FIRST = re.compile(rf"{_MONTH}[-./ ](?P<day>\d\d?)", re.IGNORECASE)
_ISO = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[ T]00:00:00)?")
_SERIAL = re.compile(r"(3[6-9]|4\d)\d{3}(?:\.0)?")
_SERIAL_ORIGIN = date(1899, 12, 30)

_SYMBOLS = {
    **{(3, number): (f"MARC{number}", f"MARCH{number}") for number in (1, 2)},
    **{(3, number): (f"MARCH{number}",) for number in range(3, 12)},
    **{(9, number): (f"SEPT{number}",) for number in range(1, 15)},
    (9, 15): ("SEP15",),
    (12, 1): ("DEC1",),
}
# Human, then mouse: the Ensembl and Entrez ids of the genes that share a date.
_IDS = {
    "MARC1": {"ENSG00000186205", "64757", "ENSMUSG00000026621", "66112"},
    "MARC2": {"ENSG00000117791", "54996", "ENSMUSG00000073481", "67247"},
    "MARCH1": {"ENSG00000145416", "55016", "ENSMUSG00000036469", "72925"},
    "MARCH2": {"ENSG00000099785", "51257", "ENSMUSG00000079557", "224703"},
}


def restore_dates(names: list[str], ids: Sequence[str]) -> tuple[list[str], list[str]]:
    """Put the symbols back. `1-Mar` and `2-Mar` stay, unless an id or the order settles them."""
    options = {row: _SYMBOLS[day] for row, day in _dates(names).items() if day in _SYMBOLS}
    for row, symbols in options.items():
        found = ENSEMBL.fullmatch(ids[row])
        gene_id = found[1] if found else ids[row]
        options[row] = tuple(one for one in symbols if gene_id in _IDS.get(one, ())) or symbols
    options |= _settled_by_order(names, options)

    restored, notes = list(names), []
    settled = [row for row, symbols in options.items() if len(symbols) == 1]
    if settled:
        others = [name for row, name in enumerate(names) if row not in options]
        capitals = sum(map(str.isupper, others)) >= sum(map(str.istitle, others))
        for row in settled:
            restored[row] = options[row][0] if capitals else options[row][0].capitalize()
        notes.append(
            f"Gene symbols that a spreadsheet had turned into dates were restored "
            f"({len(settled)}, such as {names[settled[0]]} to {restored[settled[0]]})."
        )
    if unsettled := [row for row in options if row not in settled]:
        for count, row in enumerate(unsettled, 1):
            # Numbered, so that two different genes are not summed as repeats.
            restored[row] = f"{' or '.join(options[row])} ({count})"
        dates = " and ".join(dict.fromkeys(names[row] for row in unsettled))
        notes.append(
            f"A spreadsheet turned gene symbols into the dates {dates}, which can be a MARC or a "
            "MARCH gene. Nothing in the file tells which, so these rows match no gene."
        )
    return restored, notes


def _dates(names: list[str]) -> dict[int, tuple[int, int]]:
    """The month and number of each name that is a date."""
    # Among symbols, a five-digit number is a date cell that lost its format.
    among_symbols = sum(name[:1].isdigit() for name in names) < len(names) / 2
    written, cells = {}, {}
    for row, name in enumerate(names):
        if found := _DAY_FIRST.fullmatch(name) or _MONTH_FIRST.fullmatch(name):
            written[row] = (_MONTHS[found["month"].lower()], int(found["day"]))
        elif found := _ISO.fullmatch(name):
            cells[row] = (int(found[1]), int(found[2]), int(found[3]))
        elif among_symbols and _SERIAL.fullmatch(name):
            day = _SERIAL_ORIGIN + timedelta(int(name[:5]))
            cells[row] = (day.year, day.month, day.day)
    # In some locales SEPT2 becomes September 2002, not 2 September.
    in_year = all(day == 1 and 2000 < year <= 2015 for year, _, day in cells.values())
    return written | {
        row: (month, year - 2000 if in_year else day) for row, (year, month, day) in cells.items()
    }


def _settled_by_order(
    names: list[str], options: dict[int, tuple[str, ...]]
) -> dict[int, tuple[str, ...]]:
    """In an alphabetical list, the readings that keep it alphabetical."""
    unsettled = [row for row, symbols in options.items() if len(symbols) > 1]
    if not 0 < len(unsettled) <= 4:
        return {}
    first, last = unsettled[0] - 2, unsettled[-1] + 2
    if first < 0 or last >= len(names):
        return {}
    window = [options.get(row, (names[row].upper(),)) for row in range(first, last + 1)]
    readings = [
        reading
        for reading in itertools.product(*window)
        if all(one < following for one, following in itertools.pairwise(reading))
    ]
    if not readings:
        return {}
    return {row: tuple(sorted({reading[row - first] for reading in readings})) for row in unsettled}
