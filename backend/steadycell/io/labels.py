"""Annotations in one form: labels are categories of text, and quantities are numbers."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from steadycell.io.found import some
from steadycell.io.text import tidy

MAX_NUMBERED_GROUPS = 200
_MAX_DIMENSIONS = 200
QUANTITY = re.compile(
    r"^n_?(count|feature|gene|umi|read)|^total|counts?$|percent|^pct|score|^(sum|detected)$",
    re.IGNORECASE,
)
GROUPING = re.compile(r"clust|leiden|louvain|snn_res|ident$|label|type$", re.IGNORECASE)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return tidy(value)
    if isinstance(value, bytes):
        return tidy(value.decode(errors="replace"))
    if pd.isna(value) is True:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_texts(values: Any) -> list[str]:
    items = np.asarray(values, dtype=object).tolist()
    with suppress(TypeError):
        if (joined := "".join(items)).isascii() and joined.isprintable():
            return list(map(str.strip, items))
    return list(map(as_text, items))


def clean_annotations(table: pd.DataFrame) -> pd.DataFrame:
    titles = distinct(as_text(title) or "unnamed" for title in table.columns)
    columns = {
        title: _cleaned(title, values)
        for title, (_, values) in zip(titles, table.items(), strict=True)
    }
    return pd.DataFrame(columns, index=table.index)


def _cleaned(title: str, values: pd.Series) -> Any:
    if values.dtype.kind in "iuf" and not _are_numbered_groups(title, values):
        plain = isinstance(values.dtype, np.dtype) and values.dtype.itemsize > 2
        return values.to_numpy() if plain else values.to_numpy(np.float64, na_value=np.nan)
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, levels = values.cat.codes.to_numpy(), as_texts(values.cat.categories)
        order = list(dict.fromkeys(levels))
    else:
        codes, unique = pd.factorize(
            values if values.dtype != object else np.array(as_texts(values), object)
        )
        levels = as_texts(unique)
        order = list(dict.fromkeys(levels))
        if len(order) <= 10_000:
            order.sort(key=natural)
    categories = pd.Index([level for level in order if level], dtype=object)
    new_codes = np.append(categories.get_indexer(levels), -1)[codes]
    return pd.Categorical.from_codes(new_codes, categories).remove_unused_categories()


def _are_numbered_groups(title: str, values: pd.Series) -> bool:
    """Clusters, donors and batches are often numbered, and their numbers measure nothing."""
    levels = values.dropna().unique().astype(np.float64)
    if QUANTITY.search(title) or not np.isfinite(levels).all() or (levels % 1).any():
        return False
    return len(levels) <= MAX_NUMBERED_GROUPS or bool(GROUPING.search(title))


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key by which 2 comes before 10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [(len(part) * (place % 2), part) for place, part in enumerate(parts)]


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with (2), (3), ... after those that repeat."""
    names = list(names)
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen: Counter[str] = Counter()
    for place, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            names[place] = f"{name} ({seen[name]})"
    return names


def named_once(observations: pd.DataFrame, what: str, notes: list[str]) -> pd.DataFrame:
    """Clean annotations under names that are unique."""
    given = [name or f"unnamed {row}" for row, name in enumerate(as_texts(observations.index), 1)]
    names = distinct(given)
    if names != given:
        renamed = [new for old, new in zip(given, names, strict=True) if new != old]
        notes.append(f"Names of {what} repeat. All were kept, and numbered: {some(renamed, 3)}.")
    return clean_annotations(observations.set_axis(pd.Index(names, dtype=str)))


def is_embedding(shape: tuple[int, ...], n_observations: int) -> bool:
    return len(shape) == 2 and shape[0] == n_observations and 2 <= shape[1] <= _MAX_DIMENSIONS


def clean_embeddings(
    embeddings: dict[str, np.ndarray], kept: np.ndarray, notes: list[str]
) -> dict[str, np.ndarray]:
    cleaned = {}
    for name, values in embeddings.items():
        if not is_embedding(values.shape, len(kept)) or values.dtype.kind not in "iuf":
            continue
        with np.errstate(over="ignore", invalid="ignore"):
            places = values[kept].astype(np.float32)
        if np.isfinite(places).all():
            cleaned[re.sub(r"\W", "_", name)] = places
        else:
            notes.append(f"The embedding {name} was left out, as it does not place every cell.")
    return cleaned
