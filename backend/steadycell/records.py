"""Fits and blocks on disk: trees of arrays and tables in one npz file, with no pickle."""

import dataclasses
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, dataclass_transform

import numpy as np
import pandas as pd
from scipy import sparse

from steadycell.files import atomic_path

FORMAT_VERSION = 1
_RECORD_CLASSES: dict[str, type] = {}
T = TypeVar("T")


@dataclass_transform(frozen_default=True)
def record(cls: type[T]) -> type[T]:
    """Make a frozen dataclass that `save` can write.

    Fields hold arrays, sparse matrices, data frames, JSON scalars, other records, and lists,
    tuples or dicts of these. A file names its classes, so renaming one changes the format.
    """
    _RECORD_CLASSES[_class_name(cls)] = cls
    return dataclasses.dataclass(frozen=True, eq=False, repr=False)(cls)


def save(value: Any, path: Path) -> None:
    arrays: dict[str, Any] = {}
    tree = json.dumps({"version": FORMAT_VERSION, "value": _encode(value, arrays)})
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, tree=np.frombuffer(tree.encode(), np.uint8), **arrays)


def load(path: Path) -> Any:
    """Read what `save` wrote. The modules that define its records must have been imported."""
    with np.load(path, allow_pickle=False) as arrays:
        return _decode(json.loads(arrays["tree"].tobytes())["value"], arrays)


def _class_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__name__}"


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    def keep(array: np.ndarray) -> str:
        name = str(len(arrays))
        arrays[name] = array
        return name

    def each(values: Any) -> list[Any]:
        return [_encode(item, arrays) for item in values]

    if isinstance(value, np.ndarray):
        return ["texts", value.tolist()] if value.dtype == object else ["array", keep(value)]
    if isinstance(value, pd.DataFrame):
        return ["table", keep(np.frombuffer(value.to_parquet(), np.uint8))]
    if sparse.issparse(value):
        return [value.format, each([value.data, value.indices, value.indptr, value.shape])]
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return ["record", each([_class_name(type(value)), fields])]
    if isinstance(value, dict):
        return ["dict", each(value.items())]
    if isinstance(value, list | tuple):
        return ["list" if isinstance(value, list) else "tuple", each(value)]
    return value.item() if isinstance(value, np.generic) else value


def _decode(node: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    if not isinstance(node, list):
        return node
    kind, content = node
    if kind == "texts":
        return np.array(content, dtype=object)
    if kind == "array":
        return arrays[content]
    if kind == "table":
        return pd.read_parquet(io.BytesIO(arrays[content].tobytes()))
    items = [_decode(item, arrays) for item in content]
    if kind in ("csr", "csc"):
        matrix = sparse.csr_array if kind == "csr" else sparse.csc_array
        return matrix(tuple(items[:3]), shape=items[3])
    if kind == "record":
        return _RECORD_CLASSES[items[0]](**items[1])
    return {"dict": dict, "list": list, "tuple": tuple}[kind](items)
