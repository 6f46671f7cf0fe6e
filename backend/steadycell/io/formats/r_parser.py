"""R's serialised objects, by rdata's parser. Nothing in them is evaluated.

Left to itself the parser holds a file in memory three times over and makes two objects of every
string. Here long vectors stay on disk until they are wanted, and strings are read in one loop.
"""

import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectInfo, RObjectType
from rdata.parser._parser import parse_r_object_info
from rdata.parser._xdr import ParserXDR

from steadycell.errors import InputError
from steadycell.io import limits
from steadycell.io.labels import as_text

NA_INTEGER = np.iinfo(np.int32).min

_LONG_VECTOR = 1024
_HAS_ATTRIBUTES, _LATIN_1 = 1 << 9, 1 << 14
_MAX_FRAMES = 10_000
_PAIR = struct.Struct(">ii")
# Kinds of object that rdata does not know. They turn up in functions that an object carries.
_PACKAGE, _BASE_NAMESPACE, _UNBOUND = 248, 250, 252
_OWN_KINDS = {_PACKAGE, _BASE_NAMESPACE, _UNBOUND} | {
    RObjectType[name].value for name in ("STR", "RAW", "BCODE", "WEAKREF")
}


@dataclass(frozen=True)
class DiskVector:
    """Numbers in a file, read by slicing."""

    file: IO[bytes]
    offset: int
    dtype: np.dtype
    shape: tuple[int]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, part: slice) -> np.ndarray:
        start, stop, _ = part.indices(len(self))
        resume = self.file.tell()
        self.file.seek(self.offset + start * self.dtype.itemsize)
        content = self.file.read((stop - start) * self.dtype.itemsize)
        self.file.seek(resume)
        return np.frombuffer(content, self.dtype.newbyteorder(">")).astype(self.dtype)


class Node:
    """An R object. `value` is a list of strings, a list of objects, or numbers to slice."""

    def __init__(self, item: RObject) -> None:
        while item.referenced_object is not None:
            item = item.referenced_object
        self._item, self.type, self.value = item, item.info.type, item.value
        self._attributes = dict(_pairs(item.attributes))

    def get(self, name: str) -> "Node | None":
        """An attribute, or a slot of an S4 object. A NULL slot is stored as a symbol."""
        node = Node(self._attributes[name]) if name in self._attributes else None
        return None if node is None or node.type == RObjectType.SYM else node

    def __getitem__(self, name: str) -> "Node":
        if (node := self.get(name)) is None:
            raise KeyError(name)
        return node

    def texts(self, name: str) -> list[str]:
        """The strings of an attribute; none if it is missing."""
        node = self.get(name)
        return node.value if node and node.type == RObjectType.STR else []

    @property
    def is_numbers(self) -> bool:
        return self.type in (RObjectType.INT, RObjectType.REAL, RObjectType.LGL)

    def items(self) -> dict[str, "Node"]:
        """The members of a list, of a saved workspace or of an environment."""
        if self.type == RObjectType.VEC:
            names = self.texts("names") or [""] * len(self.value)
            members = zip(names, self.value, strict=True)
            return {name or str(n): Node(item) for n, (name, item) in enumerate(members, 1)}
        lists = [self._item]
        if self.type == RObjectType.ENV:
            lists = [self.value.frame, *(self.value.hash_table.value or ())]
        return {name: Node(item) for pairs in lists for name, item in _pairs(pairs)}


def parse(file: IO[bytes], size: int) -> Node:
    """The object in an uncompressed .rds file, or the named objects in an .RData file."""
    file.seek(7 if file.read(3) == b"RDX" else 2)
    # The parser goes deeper for each element of a pairlist, such as each line of a function.
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, _MAX_FRAMES))
    try:
        return Node(_Parser(file, size).parse_all().object)
    except RecursionError:
        raise InputError("The R object is nested too deeply. Save the counts alone.") from None
    finally:
        sys.setrecursionlimit(usual)


def _pairs(item: RObject | None) -> Iterator[tuple[str, RObject]]:
    while item is not None and item.info.type == RObjectType.LIST:
        if item.tag is not None:
            yield as_text((item.tag.referenced_object or item.tag).value.value), item.value[0]
        item = item.value[1]


def _info(kind: RObjectType) -> RObjectInfo:
    return parse_r_object_info(kind.value)


def _sequence(state: RObject, kind: RObjectType) -> tuple[RObjectInfo, np.ndarray]:
    length, start, step = state.value
    limits.check_matrix(int(length), 0)
    values = start + step * np.arange(int(length))
    return _info(kind), values.astype(np.int32) if kind == RObjectType.INT else values


def _deferred_strings(state: RObject) -> tuple[RObjectInfo, list[str]]:
    numbers = state.value[0].value[:].tolist()
    return _info(RObjectType.STR), ["" if n == NA_INTEGER else as_text(n) for n in numbers]


_COMPACT_FORMS = {
    **DEFAULT_ALTREP_MAP,
    b"wrap_list": DEFAULT_ALTREP_MAP[b"wrap_real"],
    b"compact_intseq": lambda state: _sequence(state, RObjectType.INT),
    b"compact_realseq": lambda state: _sequence(state, RObjectType.REAL),
    b"deferred_string": _deferred_strings,
}


class _Parser(ParserXDR):
    def __init__(self, file: IO[bytes], size: int) -> None:
        super().__init__(
            memoryview(b""), expand_altrep=True, altrep_constructor_dict=_COMPACT_FORMS
        )
        self.file: Any = file
        self._size = size
        # A Seurat object repeats its cell names in a dozen places.
        self._strings: dict[bytes, str] = {}

    def _check_room(self, n_bytes: int) -> None:
        if not 0 <= n_bytes <= self._size - self.file.tell():
            raise EOFError("the file ends inside an object")

    def parse_int(self) -> int:
        return struct.unpack(">i", self.file.read(4))[0]

    def parse_string(self, length: int) -> bytes:
        self._check_room(length)
        return self.file.read(length)

    def _parse_array_values(self, dtype: Any, length: int) -> Any:
        vector = DiskVector(self.file, self.file.tell(), np.dtype(dtype), (length,))
        self._check_room(length * vector.dtype.itemsize)
        self.file.seek(length * vector.dtype.itemsize, 1)
        return vector if length >= _LONG_VECTOR else vector[:]

    def parse_nullable_int_array(self, **_: Any) -> Any:
        return self._parse_array(np.int32)

    parse_nullable_bool_array = parse_nullable_int_array

    def _parse_strings(self) -> list[str]:
        count = self.parse_int()
        self._check_room(count * _PAIR.size)
        limits.check_matrix(count, 0)
        read, known, strings = self.file.read, self._strings, []
        for _ in range(count):
            flags, length = _PAIR.unpack(read(_PAIR.size))
            content = read(length) if 0 <= length < 1000 else self.parse_string(max(0, length))
            if content not in known:
                known[content] = content.decode(
                    "latin-1" if flags & _LATIN_1 else "utf-8", "replace"
                )
            strings.append(known[content])
        return strings

    def parse_R_object(self, reference_list: Any = None, *_: Any, **__: Any) -> RObject:
        references = [] if reference_list is None else reference_list
        flags = self.parse_int()
        code = flags & 0xFF
        if code not in _OWN_KINDS:
            self.file.seek(-4, 1)
            return super().parse_R_object(references)
        item = RObject(_info(RObjectType.NILVALUE), None, None)
        if code in (_PACKAGE, RObjectType.WEAKREF.value):
            references.append(item)
        if code == _PACKAGE:
            self.parse_int()
            self._parse_strings()
        elif code == RObjectType.STR.value:
            item = RObject(parse_r_object_info(flags), self._parse_strings(), None)
        elif code == RObjectType.RAW.value:
            self._parse_array(np.uint8)
        elif code == RObjectType.BCODE.value:
            self.parse_int()
            self._skip_compiled(references)
        if flags & _HAS_ATTRIBUTES:
            item.attributes = self.parse_R_object(references)
        return item

    def _skip_compiled(self, references: list[RObject]) -> None:
        """Pass over a compiled function. rdata loses its place in some, as in SCTransform's."""
        self.parse_R_object(references)
        for _ in range(self.parse_int()):
            code = self.parse_int()
            if code == RObjectType.BCODE.value:
                self._skip_compiled(references)
                continue
            pending = self._skip_constant(code, references)
            while pending:
                pending += self._skip_constant(self.parse_int(), references) - 1

    def _skip_constant(self, code: int, references: list[RObject]) -> int:
        """Returns how many more follow as its parts: a call has a head and a tail."""
        if code == RObjectType.BCREPREF.value:
            self.parse_int()
            return 0
        if code == RObjectType.BCREPDEF.value:
            self.parse_int()
            code = self.parse_int()
        has_attributes = code in (RObjectType.ATTRLANG.value, RObjectType.ATTRLIST.value)
        for _ in range(1 + has_attributes):
            self.parse_R_object(references)
        return 2 * (has_attributes or code in (RObjectType.LANG.value, RObjectType.LIST.value))
