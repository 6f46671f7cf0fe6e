"""Tables of counts, and the habits of the tools that write them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from steadycell.errors import InputError
from steadycell.io.found import Found, Kind, chosen, some
from steadycell.io.labels import as_text, as_texts
from steadycell.io.names import (
    GENE_DETAIL_HEADING,
    GENE_HEADING,
    SUMMARY_HEADING,
    heading,
    sample_name,
)
from steadycell.io.options import ReadOptions
from steadycell.io.tables.grid import Grid, grid_of_frame, grid_of_rows, name_column
from steadycell.io.tables.numbers import is_missing, looks_like_number
from steadycell.io.tables.rows import Row, text_rows, workbook_sheets
from steadycell.io.upload import File

_STRANDS = ["unstranded", "forward", "reverse"]
_GDC_STRANDS = ["unstranded", "stranded_first", "stranded_second"]
_SUMMARY_ROW = re.compile(
    r"(?i:total)|__[A-Za-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)|Unassigned_\w+"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
)
_UNIT = re.compile(r"(?<![a-z])(tpm|[fr]pkm|cpm|normali[sz]ed)(?![a-z])", re.IGNORECASE)
_UNNAMED_SAMPLE = re.compile(r"(est|expected|raw|read|num)?(counts?|reads)|tpm|[fr]pkm|unstranded|")
_ONE_SAMPLE = dict.fromkeys(["expectedcount", "numreads", "estcounts"], "counts") | {
    "tpm": "TPM",
    "fpkm": "FPKM",
}
_ALIGNMENT = re.compile(r"\.([bs]am|cram)$", re.IGNORECASE)


def read_table(file: File, kind: Kind, options: ReadOptions) -> Found:
    if file.kind == "text":
        rows, separator = text_rows(file)
        grid = grid_of_rows(rows, separator, kind, options)
        return _interpret(grid, "table", sample_name(file.name), options)
    sheets = workbook_sheets(file)
    name = chosen("sheet", options.sheet, sheets) if options.sheet else _sheet_of_counts(sheets)
    grid = grid_of_rows(iter(sheets[name]), "", kind, options)
    found = _interpret(grid, "workbook", sample_name(file.name), options)
    if len(sheets) > 1:
        found.offer("sheet", name, sheets)
        found.notes.insert(0, f"Of the workbook's {len(sheets)} sheets, '{name}' was read.")
    return found


def read_frame(frame: pd.DataFrame, kind: Kind, options: ReadOptions) -> Found:
    return _interpret(grid_of_frame(frame, kind, options), "DataFrame", "sample", options)


def _sheet_of_counts(sheets: dict[str, list[Row]]) -> str:
    """Among the sheets with the most numbers, one that is named for counts, else the first."""
    sizes = {
        name: len(rows) * sum(map(looks_like_number, rows[len(rows) // 2].cells))
        for name, rows in sheets.items()
    }
    large = [name for name, size in sizes.items() if size >= max(sizes.values()) / 3]
    return min(
        large, key=lambda name: (bool(_UNIT.search(name)), not re.search("(?i)count|raw", name))
    )


def _interpret(grid: Grid, format: str, file_name: str, options: ReadOptions) -> Found:
    choices: dict[str, Sequence[str]] = {}
    _check_labels(grid)
    if grid.orientation == "genes_in_rows":
        choices |= _keep_one_strand(grid, options.strand) or _keep_one_unit(grid, options.layer)
    _drop_summary_rows(grid)
    if grid.orientation == "genes_in_rows":
        _note_left_out(grid)
        samples = grid.columns.set_axis(_sample_names(grid, file_name))
        found = Found(format, grid.values.T, samples, grid.labels, notes=grid.notes)
    else:
        place = name_column(grid.labels)
        others = [column for column in range(grid.labels.shape[1]) if column != place]
        samples = grid.labels.iloc[:, others].set_axis(grid.labels.iloc[:, place].to_numpy())
        if titles := [title for title in samples.columns if title]:
            grid.notes.append(f"Columns taken as annotations, not as genes: {some(titles, 12)}.")
        samples = samples[list(dict.fromkeys(titles))]
        features = pd.DataFrame({"": grid.columns.index})
        found = Found(format, grid.values, samples, features, notes=grid.notes)
    choices["orientation"] = [grid.orientation, "genes_in_rows", "genes_in_columns"]
    if grid.decimal and any("decimal mark" in note for note in grid.notes):
        choices["decimal"] = [grid.decimal, "point", "comma"]
    for option, values in choices.items():
        found.offer(option, values[0], values)
    return found


def _is_known_detail(title: str) -> bool:
    patterns = (GENE_HEADING, GENE_DETAIL_HEADING, SUMMARY_HEADING)
    return (
        any(pattern.fullmatch(heading(title)) for pattern in patterns) or "entrez" in title.lower()
    )


def _check_labels(grid: Grid) -> None:
    """A sample whose column has many bad values must not pass for a column of text."""
    for place, (title, values) in enumerate(grid.labels.items()):
        if place == 0 or grid.orientation != "genes_in_rows" or _is_known_detail(str(title)):
            continue
        filled = [text for text in as_texts(values) if not is_missing(text)]
        words = [text for text in filled if not looks_like_number(text)]
        if len(words) < 0.7 * len(filled):
            what = f"text such as '{words[0][:40]}'" if words else "gaps, or numbers as text"
            raise InputError(
                f"The column '{title}' has both numbers and {what}. If it is a sample, give every "
                "gene a number; if not, remove it."
            )


def _keep_columns(grid: Grid, places: list[int]) -> None:
    grid.values, grid.columns = grid.values[:, places], grid.columns.iloc[places]


def _keep_one_strand(grid: Grid, strand: str | None) -> dict[str, list[str]]:
    """STAR counts one sample three ways. Its count of unmapped reads is the same in all three."""
    titles = [title.lower() for title in grid.columns.index]
    is_star = (
        len(titles) == 3
        and as_texts(grid.labels.iloc[:1, 0]) == ["N_unmapped"]
        and np.ptp(grid.values[0].toarray()) == 0
        and (not any(titles) or grid.values[0].nnz > 0)
    )
    if not is_star and titles[:3] not in (_STRANDS, _GDC_STRANDS):
        return {}
    strand = strand or "unstranded"
    _keep_columns(grid, [_STRANDS.index(strand)])
    grid.columns.index = pd.Index([""])
    grid.notes.append(
        f"STAR counts a sample in three ways; the {strand} counts were used. The strand option "
        "chooses another."
    )
    return {"strand": [strand, *_STRANDS]}


def _keep_one_unit(grid: Grid, wanted: str | None) -> dict[str, list[str]]:
    """Salmon, RSEM and many sequencing cores put TPM or FPKM beside the counts."""
    units = [
        found[1].upper() if (found := _UNIT.search(title)) else "counts"
        for title in grid.columns.index
    ]
    titles = [heading(title) for title in grid.columns.index]
    if sum(title in _ONE_SAMPLE for title in titles) > 1 or "fpkmconflo" in titles:
        # In one sample's file the other columns are bounds, shares and posterior means.
        units = [_ONE_SAMPLE.get(title, "") for title in titles]
    offered = sorted(
        filter(None, set(units)), key=lambda unit: (unit != "counts", unit != "TPM", unit)
    )
    if len(set(units)) == 1:
        return {}
    unit = chosen("layer", wanted, offered) if wanted else offered[0]
    others = [title for title, own in zip(grid.columns.index, units, strict=True) if own != unit]
    _keep_columns(grid, [place for place, own in enumerate(units) if own == unit])
    grid.notes.append(f"The columns of {unit} were used, and not {some(others)}.")
    return {"layer": [unit, *offered]}


def _drop_summary_rows(grid: Grid) -> None:
    place = name_column(grid.labels)
    first, named = as_texts(grid.labels.iloc[:, 0]), as_texts(grid.labels.iloc[:, place])
    names = [name or other for name, other in zip(named, first, strict=True)]
    is_summary = np.array([bool(_SUMMARY_ROW.fullmatch(name)) for name in names], dtype=bool)
    for row in {*range(min(5, len(names))), *range(max(0, len(names) - 10), len(names))}:
        is_summary[row] |= bool(SUMMARY_HEADING.fullmatch(heading(names[row])))
    # A row of totals under any other name, or none, shows by its values.
    rows = np.flatnonzero(~is_summary)
    if len(rows) >= 10 or (len(rows) > 2 and not names[rows[-1]]):
        last = grid.values[rows[-1]].toarray().ravel()
        sums = grid.values.T @ (~is_summary).astype(np.float64)
        is_summary[rows[-1]] = np.count_nonzero(last > 20) and np.allclose(sums - last, last)
    if is_summary.all():
        raise InputError("The table has no rows of counts.")
    if is_summary.any():
        dropped = some((names[row] or "(unnamed)" for row in np.flatnonzero(is_summary)), 6)
        grid.notes.append(f"Summary rows were left out: {dropped}.")
        grid.values, grid.labels = grid.values[~is_summary], grid.labels[~is_summary]


def _note_left_out(grid: Grid) -> None:
    titles = [str(title) for title in grid.labels.columns if heading(title)]
    empty = [str(title) for title, cells in grid.labels.items() if all(map(_is_blank, cells))]
    if named := [title for title in empty if title]:
        grid.notes.append(f"Columns with no values were left out: {some(named, 12)}.")
    titles = [title for title in titles if title not in empty]
    if len(grid.labels.columns) - len(empty) > 1 and titles:
        grid.notes.append(
            f"Columns taken to describe the genes, not as counts: {some(titles, 12)}."
        )


def _is_blank(cell: object) -> bool:
    return is_missing(as_text(cell))


def _sample_names(grid: Grid, file_name: str) -> list[str]:
    titles = list(grid.columns.index)
    if len(titles) == 1 and _UNNAMED_SAMPLE.fullmatch(heading(titles[0])):
        return [file_name]
    if not any(titles):
        grid.notes.append("The table has no header, so its columns were numbered.")
        return [f"{file_name} {number}" for number in range(1, len(titles) + 1)]
    if all(map(_ALIGNMENT.search, titles)):
        names = [sample_name(title) for title in titles]
        if len(set(names)) == len(set(titles)):
            grid.notes.append(f"Samples were named after their files ({titles[0]} is {names[0]}).")
            return names
    return titles
