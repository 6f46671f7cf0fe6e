"""What a sample sheet and the samples' names say about a bulk's groups."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from steadycell.errors import InputError
from steadycell.references.profiles import TECHNICAL_SD, typical_sd, within_variances
from steadycell.references.separation import FALSE_SPLIT_RATE, find_groups

Columns = dict[str, np.ndarray]
ALL = "all"
_MOST_LEVELS = 12
_MOST_WORDS = 24
_SMALL_COHORT = 12
_NOTABLE_SHARE = 0.15
_PERSON = r"(donor|subject|patient|individual|participant)"
_DONOR_COLUMN = re.compile(rf"({_PERSON}|mouse|animal|sample)([\W_]?(id|name))?", re.IGNORECASE)
_DONOR_WORD = re.compile(rf"{_PERSON}[\W_]?[^\W_]+", re.IGNORECASE)
_WAY_OUT = "choose their column of the sample sheet as the bulk group column (bulk_group_by)"


def sheet_levels(sheet: pd.DataFrame) -> dict[str, list[str]]:
    """The columns that put samples into groups, with their levels."""
    levels = {str(name): sorted(set(_texts(column)) - {""}) for name, column in sheet.items()}
    return {name: found for name, found in levels.items() if 1 < len(found) < len(sheet) - 1}


def sheet_groups(sheet: pd.DataFrame, group_by: str) -> np.ndarray:
    """Each sample's level in this column, empty where it has none."""
    if group_by not in sheet:
        way_out = f"Choose from: {listed(sheet.columns)}." if sheet.shape[1] else "Add one first."
        raise InputError(f"The bulk has no sample sheet with a column '{group_by}'. {way_out}")
    return _texts(sheet[group_by])


def found_groups(profiles: np.ndarray, sheet: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """A label for each sample's clearly separate group (`all` if there is none), and notes."""
    columns = {str(name): _texts(column) for name, column in sheet.items()}
    donors = [columns.pop(name) for name in list(columns) if _DONOR_COLUMN.fullmatch(name)]
    donors.append(np.array([_donor_in(str(name)) for name in sheet.index]))
    columns = {name: one for name, one in columns.items() if 1 < len(set(one)) <= _MOST_LEVELS}
    words = _words(sheet.index)
    suspects = [one == level for one in columns.values() for level in sorted(set(one))]
    suspects += words.values()

    codes, notes = find_groups(profiles, suspects), []
    if codes.any() and _are_donors(codes, profiles, donors, columns):
        codes = find_groups(profiles, suspects, tissues_only=True)
        notes.append(
            "Some bulk samples look like repeats of one donor, so the differences between such "
            f"sets count as variation between donors. If they are conditions, {_WAY_OUT}."
        )
    elif not codes.any() and len(codes) <= _SMALL_COHORT:
        notes += _possible_groups(profiles, suspects, sheet.index)
    notes += _notable_column(profiles, codes, columns)
    if not codes.any():
        return np.full(len(codes), ALL, dtype=object), notes

    found = f"The bulk falls into {codes.max() + 1} clearly separate groups"
    if column := _column_of(codes, columns):
        return columns[column], [f"{found}, which are its sample sheet's '{column}'.", *notes]
    labels = _labels(codes, words)
    return labels, [f"{found} ({_members(labels, sheet.index)}).", *notes]


def listed(names: Iterable[object], most: int = 6) -> str:
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def _texts(column: pd.Series) -> np.ndarray:
    def text(value: object) -> str:
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    return np.array(["" if pd.isna(value) else text(value) for value in column], dtype=object)


def _donor_in(name: str) -> str:
    return found[0] if (found := _DONOR_WORD.search(name)) else ""


def _words(names: pd.Index) -> Columns:
    """The commonest parts of names such as `ko_day4_rep1`, and which samples have each."""
    parts = [
        dict.fromkeys(re.findall(r"[^\W\d_]+", name) + re.findall(r"[^\W_]+", name))
        for name in map(str, names)
    ]
    counts = Counter(word for one in parts for word in one)
    shared = [word for word, count in counts.most_common() if 2 <= count <= len(names) - 2]
    return {word: np.array([word in one for one in parts]) for word in shared[:_MOST_WORDS]}


def _are_donors(
    codes: np.ndarray, profiles: np.ndarray, donors: list[np.ndarray], columns: Columns
) -> bool:
    if _column_of(codes, columns):
        return False
    technical = codes.max() >= 2 and typical_sd(profiles, codes) < TECHNICAL_SD
    return technical or any(_one_each(codes, labels) for labels in donors)


def _one_each(codes: np.ndarray, labels: np.ndarray) -> bool:
    return "" not in labels and np.array_equal(codes, pd.factorize(labels)[0])


def _column_of(codes: np.ndarray, columns: Columns) -> str | None:
    return next((name for name, labels in columns.items() if _one_each(codes, labels)), None)


def _labels(codes: np.ndarray, words: Columns) -> np.ndarray:
    """The word that each group alone has in its names, if all have one; else numbers."""
    names = [
        next((word for word, has in words.items() if np.array_equal(has, codes == code)), "")
        for code in range(codes.max() + 1)
    ]
    if not all(names) or ALL in names:
        names = [f"group {code + 1}" for code in range(len(names))]
    return np.array(names, dtype=object)[codes]


def _members(labels: np.ndarray, names: pd.Index) -> str:
    return "; ".join(f"{label}: {listed(names[labels == label], 3)}" for label in pd.unique(labels))


def _possible_groups(
    profiles: np.ndarray, suspects: list[np.ndarray], names: pd.Index
) -> list[str]:
    codes = find_groups(profiles, suspects, rate=10 * FALSE_SPLIT_RATE)
    if not codes.any():
        return []
    return [
        f"The bulk may hold groups ({_members(_labels(codes, {}), names)}), but so few donors can "
        f"also fall that way by chance. If they are conditions or batches, {_WAY_OUT}."
    ]


def _notable_column(profiles: np.ndarray, codes: np.ndarray, columns: Columns) -> list[str]:
    """Groups that overlap stay together; only the user knows whether they should."""
    total, shares = within_variances(profiles, codes).sum(), {}
    for name, labels in columns.items():
        finer = codes * _MOST_LEVELS + pd.factorize(labels)[0]
        if name.lower() not in ("sex", "gender") and 3 * len(set(finer)) <= len(finer) and total:
            shares[name] = 1 - within_variances(profiles, finer).sum() / total
    if max(shares.values(), default=0) < _NOTABLE_SHARE:
        return []
    name = max(shares, key=lambda column: shares[column])
    return [
        f"The levels of '{name}' in the sample sheet account for {shares[name]:.0%} of the bulk's "
        "variation. They are not clearly separate, so this counts as variation between donors. To "
        f"remove it, {_WAY_OUT}."
    ]
