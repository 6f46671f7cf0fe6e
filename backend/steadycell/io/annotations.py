"""Cell annotations and sample sheets, matched by name to the data they describe."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from steadycell.errors import InputError
from steadycell.io.found import some
from steadycell.io.gene_rows import with_index
from steadycell.io.labels import as_texts, clean_annotations, clean_embeddings
from steadycell.io.names import BARCODE, are_row_numbers, sample_name, spread
from steadycell.io.tables.rows import Row, held, text_rows, workbook_sheets
from steadycell.io.tables.sheets import as_columns, typed, under_header
from steadycell.io.upload import File, open_upload

# Two 10x runs share about one barcode in a hundred by chance.
_LEAST_SHARE = 0.2
_AXIS = re.compile(r"(?:X_)?(umap|t-?sne)[_ .-]?([12])", re.IGNORECASE)


def annotate(data: AnnData, table: Any) -> AnnData:
    """`data` with the columns of a table (a path or a DataFrame) among its annotations.

    The counts are shared, not copied.
    """
    notes: list[str] = []
    added = _read(table, data.obs_names, notes)
    embeddings = clean_embeddings(_embeddings(added), np.full(len(added), True), notes)
    if replaced := [title for title in added if title in data.obs]:
        notes.append(f"The table replaced the annotations {some(replaced)}.")
    return AnnData(
        data.X,
        obs=pd.concat([data.obs.drop(columns=replaced), added], axis=1),
        var=data.var,
        obsm={**data.obsm, **embeddings},
        uns={**data.uns, "notes": [*data.uns.get("notes", []), *notes]},
    )


def _read(source: Any, names: pd.Index, notes: list[str]) -> pd.DataFrame:
    if isinstance(source, pd.Series | pd.DataFrame):
        table = with_index(pd.DataFrame(source))
        key, matcher = _key_column(table, names)
        if key != 0 and are_row_numbers(as_texts(table.iloc[:, 0])):
            table, key = table.iloc[:, 1:], key - 1
        return clean_annotations(_aligned(table, key, matcher, names, notes))
    if isinstance(source, File):
        with source.blamed():
            return _read_file(source, names, notes)
    if not isinstance(source, str | Path | list | tuple):
        raise InputError("Give the annotations as a path or a DataFrame.")
    with open_upload([source] if isinstance(source, str | Path) else source) as files:
        if len(files) > 1:
            raise InputError("Give the annotations as one table, not as several files.")
        return _read(files[0], names, notes)


def _read_file(file: File, names: pd.Index, notes: list[str]) -> pd.DataFrame:
    if file.kind == "text":
        return _read_rows(held(text_rows(file)[0]), names, notes)
    if file.kind != "workbook":
        raise InputError("Annotations must be a table: CSV, TSV or xlsx.")
    errors = []
    for rows in workbook_sheets(file).values():
        try:
            return _read_rows(rows, names, notes)
        except _NoMatchError as error:
            errors.append(error)
    raise errors[0]


def _read_rows(rows: list[Row], names: pd.Index, notes: list[str]) -> pd.DataFrame:
    if not rows:
        raise InputError("The table is empty.")
    cells = as_columns(rows)
    key, matcher = _key_column(cells, names)
    is_matched = cells[key].map(matcher).isin(set(map(matcher, names))).to_numpy()
    table, n_skipped = under_header(rows, cells, key, is_matched)
    if n_skipped:
        notes.append(f"Lines above the table of annotations were skipped ({n_skipped}).")
    table = _aligned(table, key, matcher, names, notes).fillna("")
    columns = [
        typed(str(title), column, notes).rename(title)
        for title, column in table.items()
        if column.any() and (title or not column.str.isdecimal().all())
    ]
    if not columns:
        raise InputError("The table has names but no annotations beside them.")
    return clean_annotations(pd.concat(columns, axis=1))


def _as_in_r(name: str) -> str:
    """The same for names that differ by letter case, or by what R's make.names does."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", name.casefold()))


def _without_suffix(name: str) -> str:
    """Only -1 goes: -2 marks another run, whose barcodes are other cells."""
    return (
        _as_in_r(name).removesuffix(".1") if BARCODE.search(name) else _as_in_r(sample_name(name))
    )


def _barcode_alone(name: str) -> str:
    found = re.search(rf"{BARCODE.pattern}(?:[-._](?!1\b|1_)\d+)?", name)
    return _as_in_r(found[0]) if found else name


_MATCHERS: tuple[Callable[[str], str], ...] = (str, _as_in_r, _without_suffix, _barcode_alone)


class _NoMatchError(InputError):
    pass


def _key_column(table: pd.DataFrame, names: pd.Index) -> tuple[int, Callable[[str], str]]:
    """The column that holds the names, and the strictest way of comparing that matches most."""
    columns = {
        place: as_texts(values.drop_duplicates())
        for place, (_, values) in enumerate(table.items())
        if values.dtype.kind != "f"
    }
    best, best_rank = (0, _MATCHERS[0]), (0.0, False)
    for matcher in _MATCHERS:
        keys = set(map(matcher, names))
        # Prefixes can be ignored only if one side has none: ctrl_AAAC is not stim_AAAC.
        is_bare = BARCODE.match(names[0]) is not None
        if len(keys) < 0.9 * len(names):
            continue
        for place, values in columns.items():
            sample = spread(values, 2000)
            if not sample or (
                matcher is _barcode_alone and not is_bare and not BARCODE.match(sample[-1])
            ):
                continue
            n_matched = len(keys.intersection(map(matcher, sample))) * len(values) / len(sample)
            rank = (n_matched, not (are_row_numbers(values) or are_row_numbers(values[1:])))
            if rank > best_rank:
                best, best_rank = (place, matcher), rank
        if best_rank[0] >= len(names):
            break
    if best_rank[0] < max(1, _LEAST_SHARE * min(len(names), len(table) - 1)):
        raise _NoMatchError(
            f"Too few of the table's names match the data, which has names like "
            f"{some(names[:3])}; the table's first column has {some(as_texts(table.iloc[:3, 0]))}. "
            "One column must hold the barcodes or sample names."
        )
    return best


def _aligned(
    table: pd.DataFrame, key: int, matcher: Callable[[str], str], names: pd.Index, notes: list[str]
) -> pd.DataFrame:
    """A row for each name, without the column of names."""
    given = pd.Index(as_texts(table.iloc[:, key]), dtype=object)
    wanted, keys = names.map(matcher), given.map(matcher)
    table = table.iloc[:, [place for place in range(table.shape[1]) if place != key]]
    is_used = keys.isin(wanted)
    n_unused = np.count_nonzero(~is_used & (given != ""))
    table, given, keys = table[is_used], given[is_used], keys[is_used]
    if not keys.is_unique:
        is_new = ~table.set_axis(range(table.shape[1]), axis=1).assign(key=given).duplicated()
        table, given, keys = (one[is_new.to_numpy()] for one in (table, given, keys))
    if not given.is_unique:
        raise InputError(
            f"'{given[given.duplicated()][0]}' is in the table more than once, with different "
            "annotations. Keep one row for it."
        )
    # Names that only look alike are matched where there is no doubt, and exact ones always.
    rows = given.get_indexer(names)
    is_sure = ~keys.duplicated(keep=False)
    alike = np.append(np.flatnonzero(is_sure), -1)[keys[is_sure].get_indexer(wanted)]
    is_alike = (rows < 0) & (alike >= 0) & ~wanted.duplicated(keep=False)
    rows[is_alike] = alike[is_alike]
    if is_alike.any():
        first = is_alike.argmax()
        notes.append(
            f"Names were matched by their form, as {given[rows[first]]} to {names[first]}."
        )
    if len(missing := names[rows < 0]):
        notes.append(
            f"The table has no row for {len(missing):,} of {len(names):,} names "
            f"({some(missing[:3])}); those have no annotation."
        )
    if n_unused:
        notes.append(
            f"Rows of the table that match nothing in the data were left out ({n_unused:,})."
        )
    return table.reset_index(drop=True).reindex(rows).set_axis(names)


def _embeddings(table: pd.DataFrame) -> dict[str, np.ndarray]:
    axes: dict[str, dict[str, str]] = {}
    for title in table.select_dtypes("number"):
        if found := _AXIS.fullmatch(title):
            axes.setdefault(f"X_{found[1].lower().replace('-', '')}", {})[found[2]] = title
    return {
        name: table[[titles["1"], titles["2"]]].to_numpy()
        for name, titles in axes.items()
        if len(titles) == 2
    }
