"""A table of annotations as text: its header, its names, and what each column holds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from steadycell.errors import InputError
from steadycell.io.found import some
from steadycell.io.labels import GROUPING, MAX_NUMBERED_GROUPS, QUANTITY, as_texts
from steadycell.io.names import BARCODE, OBSERVATION_HEADING, heading
from steadycell.io.tables.numbers import Numbers, is_missing, looks_like_number
from steadycell.io.tables.rows import Row, padded

_MAX_TITLE_ROWS = 50
_GENOTYPE = re.compile(r"(?:(.)\1/?)+|(.)/\2|.?")


def as_columns(rows: list[Row]) -> pd.DataFrame:
    """All rows, header and titles included."""
    return padded([as_texts(row.cells) for row in rows])


def _mapped(column: pd.Series, change: Callable[[str], str]) -> pd.Series:
    codes, levels = pd.factorize(column)
    return pd.Series(np.array([*map(change, levels)], object)[codes], column.index, dtype=object)


def under_header(
    rows: list[Row], table: pd.DataFrame, key: int, is_matched: np.ndarray
) -> tuple[pd.DataFrame, int]:
    """The table below its header, with titles, and the number of rows that were above it."""
    first = int(is_matched.argmax())
    width = Counter(len(rows[row].cells) for row in np.flatnonzero(is_matched)).most_common(1)[0][0]
    used = (table[is_matched] != "").any().to_numpy()
    left, right = used.argmax(), len(used) - used[::-1].argmax()
    headers = {}
    for place in range(min(first, _MAX_TITLE_ROWS)):
        cells = table.iloc[place].tolist()
        # R leaves out the title of the row names.
        is_short = not cells[right - 1] and all(cells[left : right - 1])
        if is_short and (len(rows[place].cells) < width or not _is_key_title(cells[key])):
            cells = [*cells[:left], "", *cells[left:-1]]
        is_title = right - left == 2 and " " in "".join(cells) and not cells[left]
        n_titles = sum(bool(cell) for column, cell in enumerate(cells) if column != key)
        is_remark = cells[left].startswith(("```", "sep=")) or "".join(cells).startswith("# ")
        if n_titles >= (used.sum() - 1) / 2 and not BARCODE.search(cells[key]):
            is_plain = not is_title and not is_remark
            headers[place] = ((_is_key_title(cells[key]), is_plain, n_titles, -place), cells)
    if not headers:
        titles = [f"column {place + 1}" for place in range(table.shape[1])]
        return table.set_axis(titles, axis=1), 0
    place = max(headers, key=lambda one: headers[one][0])
    for row in np.flatnonzero(is_matched):
        if any(map(str.strip, rows[row].cells[max(width, len(rows[place].cells)) :])):
            raise InputError(
                f"Line {rows[row].line:,} has more fields than the header. Put quotes around a "
                "label that holds the separator."
            )
    return table.iloc[place + 1 :].set_axis(headers[place][1], axis=1), place


def _is_key_title(cell: str) -> bool:
    return bool(OBSERVATION_HEADING.fullmatch(heading(cell))) or heading(cell) in ("id", "name")


def typed(title: str, column: pd.Series, notes: list[str]) -> pd.Series:
    """Numbers where the column holds numbers; else labels, of which NA can be one."""
    levels = [level for level in column.unique() if not is_missing(level)]
    numbers = {level: text for level in levels if looks_like_number(text := level.rstrip("%"))}
    if len(numbers) <= 0.8 * len(levels) or any(re.match(r"0\d", level) for level in numbers):
        return _one_spelling(title, column, notes)
    values = _parsed(list(numbers.values()))
    if not np.isfinite(values).all():
        return column
    is_whole = not (values % 1).any()
    if len(levels) <= MAX_NUMBERED_GROUPS and not QUANTITY.search(title):
        if is_whole and (len(numbers) < len(levels) or "NA" in column.to_numpy()):
            plain = {level: str(int(value)) for level, value in zip(numbers, values, strict=True)}
            return _mapped(column, lambda level: plain.get(level, level))
        # The subclusters 1.1 and 1.10 are two.
        if not is_whole and GROUPING.search(title):
            return column
    if words := [level for level in levels if level not in numbers]:
        notes.append(f"In '{title}', text among the numbers was read as missing: {some(words)}.")
    return column.map(dict(zip(numbers, values, strict=True))).astype(np.float64)


def _parsed(texts: list[str]) -> np.ndarray:
    """No analysis computes with annotations, so a doubtful 1.234 is no reason to refuse them."""
    try:
        return Numbers().parse(texts).astype(np.float64)
    except InputError:
        return Numbers("point").parse(texts)


def _one_spelling(title: str, column: pd.Series, notes: list[str]) -> pd.Series:
    """Control, control and Control. are one label. A and a, or AA and Aa, are not."""
    commonest: dict[str, str] = {}
    changes = {}
    for level in column.value_counts().index:
        key = unicodedata.normalize("NFKC", level).casefold().rstrip(".")
        if not _GENOTYPE.fullmatch(key) and commonest.setdefault(key, level) != level:
            changes[level] = commonest[key]
    if changes:
        merged = some(f"'{old}' as '{new}'" for old, new in changes.items())
        notes.append(f"In '{title}', spellings of one label were merged: {merged}.")
    return _mapped(column, lambda level: changes.get(level, level))
