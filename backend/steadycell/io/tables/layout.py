"""Where a table of counts has its header, its names and its numbers."""

import re
from dataclasses import dataclass

from steadycell.errors import InputError
from steadycell.io.names import GENE_HEADING, OBSERVATION_HEADING, gene_likeness, heading
from steadycell.io.tables.numbers import is_missing, looks_like_number
from steadycell.io.tables.rows import Row
from steadycell.io.text import tidy

_SAMPLED_ROWS = 2000
_SAMPLED_CELLS = 300_000
_MAX_TITLE_ROWS = 200
_DESCRIBES_SAMPLES = re.compile(r"|units?|type|group|condition|treatment|batch|sex|age|time")


@dataclass(frozen=True)
class Layout:
    """`start` is the first row of data, and `details` are rows of text just under the header.

    A table without a header has empty `titles`.
    """

    titles: list[str]
    width: int
    numeric: list[int]
    text: list[int]
    start: int
    details: list[Row]
    n_skipped: int


def find_layout(head: list[Row]) -> Layout:
    """From the first rows of a table."""
    numeric, text = _column_kinds(head)
    width = max(numeric + text) + 1
    if not text:
        text = [_numbered_names(head, numeric)]
        numeric.remove(text[0])
    if not numeric:
        raise InputError("It has no column of numbers beside the names, so it holds no counts.")
    top = head[:_MAX_TITLE_ROWS]
    aligned = [_aligned(row.cells, numeric, text, width) for row in top]
    first = next((n for n, row in enumerate(top) if _has_numbers(row.cells, numeric)), len(top))
    header = _best_header(aligned[:first], top, numeric, text)
    if first < len(top) and _is_numbered_header(head, first, header, numeric, text):
        header = first
    if header is None:
        # Without a header, a row that is not a remark is data, however bad its values are.
        start = next(n for n, row in enumerate(head) if n >= first or not is_remark(row.cells))
        return Layout([], width, numeric, text, start, [], start)
    start = header + 1
    while start < len(top) and _describes_columns(top[start].cells, numeric, text):
        start += 1
    titles = [tidy(cell) for cell in aligned[header]]
    titles[0] = titles[0].lstrip("# ")
    # A titled column that is empty so far may have values further down.
    known = {*numeric, *text}
    text += [place for place, title in enumerate(titles) if title and place not in known]
    return Layout(titles, len(titles), numeric, text, start, top[header + 1 : start], header)


def is_remark(cells: list[str]) -> bool:
    """A title, comment or footnote, as against a gene whose values are missing."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if filled[0].startswith(("#", "!", "```", "sep=")):
        return not any(map(looks_like_number, filled[2:])) and (
            len(filled) == 1 or " " in filled[0] or not looks_like_number(filled[-1])
        )
    return len(filled) == 1 and " " in filled[0]


def _column_kinds(head: list[Row]) -> tuple[list[int], list[int]]:
    """Columns of mostly numbers, and of mostly other text, judged well below any header."""
    sample = head[:: 1 + len(head) // _SAMPLED_ROWS]
    rows = [row.cells for row in sample if sum(map(bool, row.cells[:100])) > 1]
    rows = [cells for cells in rows if not is_remark(cells)]
    if not rows:
        raise InputError(
            "It is not a table of counts: it has one column. Put tabs, commas or semicolons "
            "between the columns."
        )
    body = rows[min(len(rows) // 2, _MAX_TITLE_ROWS) :]
    n_rows = min(300, max(5, _SAMPLED_CELLS // len(body[-1])))
    numbers: dict[int, int] = {}
    for cells in body[:: max(1, len(body) // n_rows)]:
        for place, cell in enumerate(cells):
            if looks_like_number(cell):
                numbers[place] = numbers.get(place, 0) + 1
            elif not is_missing(cell):
                numbers[place] = numbers.get(place, 0) - 1
    if not numbers:
        raise InputError("It has no values.")
    places = sorted(numbers)
    return [n for n in places if numbers[n] >= 0], [n for n in places if numbers[n] < 0]


def _numbered_names(head: list[Row], numeric: list[int]) -> int:
    """Where every column holds numbers, the one that names the rows, as Entrez ids do."""
    top = [row.cells for row in head[:_MAX_TITLE_ROWS] if not is_remark(row.cells)][:5]
    for cells in top:
        if titled := [place for place in numeric if _is_corner(_cell(cells, place))]:
            return titled[0]
    names = [_cell(row.cells, numeric[0]) for row in head[len(head) // 2 :]]
    is_untitled = not _cell(top[0], numeric[0]) or len(top[0]) <= numeric[-1]
    ids = [int(name) for name in names if name.isdecimal()]
    if not is_untitled and (len(ids) < len(names) or sorted(set(ids)) != ids):
        raise InputError(
            "No column names the genes: every column holds numbers. Add a column of symbols or "
            "ids; if the first holds Entrez ids, give it the title gene_id."
        )
    return numeric[0]


def _cell(cells: list[str], place: int) -> str:
    return cells[place].strip() if place < len(cells) else ""


def _has_numbers(cells: list[str], numeric: list[int]) -> bool:
    sample = numeric[:: 1 + len(numeric) // 1000]
    n_numbers = sum(looks_like_number(_cell(cells, place)) for place in sample)
    return n_numbers > len(sample) / 2 and not is_remark(cells)


def _is_corner(cell: str) -> bool:
    title = heading(cell)
    return bool(title and (GENE_HEADING.fullmatch(title) or OBSERVATION_HEADING.fullmatch(title)))


def _aligned(cells: list[str], numeric: list[int], text: list[int], width: int) -> list[str]:
    """A row as a header. R leaves out the title of the row names, so that its header is short."""
    left = min(numeric[0], text[0])
    length = max(place for place, cell in enumerate(cells) if cell.strip()) + 1
    is_short = length == width - 1 and _cell(cells, left) != ""
    names_its_column = _is_corner(_cell(cells, left)) and left + 1 == numeric[0]
    if is_short and not names_its_column and (len(cells) < width or numeric[-1] == width - 1):
        cells = [*cells[:left], "", *cells[left:]]
        length += 1
    return cells[:length] + [""] * (width - length)


def _best_header(
    aligned: list[list[str]], rows: list[Row], numeric: list[int], text: list[int]
) -> int | None:
    """Of the rows above the numbers, the one that names the most columns differently."""
    ranks = {}
    for place, cells in enumerate(aligned):
        names = [cells[column].strip() for column in numeric if not is_missing(cells[column])]
        is_lone = sum(bool(cell.strip()) for cell in cells) == 1
        if len(names) >= len(numeric) / 2 and not (is_lone and is_remark(rows[place].cells)):
            has_corner = any(_is_corner(cells[column]) for column in text)
            ranks[place] = (len(set(names)), has_corner, place)
    return max(ranks, key=ranks.__getitem__, default=None)


def _is_numbered_header(
    head: list[Row], first: int, header_above: int | None, numeric: list[int], text: list[int]
) -> bool:
    """Whether the first row of numbers names the samples by number."""
    cells = head[first].cells
    names = [_cell(cells, place) for place in text]
    if any(map(_is_corner, names)):
        return header_above is None or not any(map(_is_corner, head[header_above].cells[:1]))
    if header_above is not None or first + 1 == len(head):
        return False
    following = head[first + 1].cells
    if not any(names) or len(cells) == len(following) - 1:
        return True
    values = [_cell(cells, place) for place in numeric]
    name, next_name = (re.sub(r"\d", "", _cell(row, text[0])) for row in (cells, following))
    is_data = name == next_name or name.startswith(("N_", "__")) or gene_likeness(names[:1]) != 0
    return not is_data and len(set(values)) == len(values) > 1


def _describes_columns(cells: list[str], numeric: list[int], text: list[int]) -> bool:
    """A row of units or of groups, as against a gene with bad values."""
    values = [_cell(cells, place) for place in numeric]
    name = heading("".join(_cell(cells, place) for place in text))
    if _has_numbers(cells, numeric):
        return bool(name and _DESCRIBES_SAMPLES.fullmatch(name))
    is_words = len(values) > 1 and not any(
        is_missing(value) or looks_like_number(value) or value.startswith("#") for value in values
    )
    return is_words or bool(_DESCRIBES_SAMPLES.fullmatch(name))
