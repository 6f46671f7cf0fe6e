"""Damage that HDF5's library does not notice, and on which it would hang or crash."""

import io
import os
import struct
from pathlib import Path
from typing import Any

import h5py

_SIGNATURE = b"GCOL\x01"
# A heap and each object in it begin with 16 bytes that end in a size.
_HEADER = struct.Struct("<H6xQ")
_FREE_SPACE = 0
# In an encoded type of variable length, the low bits of this byte are 0 (a sequence) or 1 (text).
_VARIETY_BYTE = 3


def check_types(item: h5py.HLObject) -> None:
    """Reading a value whose type has an unknown variety ends the process."""
    types = [item.attrs.get_id(name).get_type() for name in item.attrs]
    if isinstance(item, h5py.Dataset):
        types.append(item.id.get_type())
    for one in types:
        if one.get_class() == h5py.h5t.VLEN and one.encode()[_VARIETY_BYTE] & 0x0F:
            raise ValueError("a value has an unknown type")


class HeapCheckingFile(io.BufferedReader):
    """Checks each heap of text as it is asked for: an object of no length is an endless loop."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))
        self._checked: set[int] = set()

    def readinto(self, buffer: Any) -> int:
        start = self.tell()
        if start not in self._checked and self.read(len(_SIGNATURE)) == _SIGNATURE:
            self._check_heap(start)
            self._checked.add(start)
        self.seek(start)
        return super().readinto(buffer)

    def _check_heap(self, start: int) -> None:
        self.seek(start)
        _, size = _HEADER.unpack(self.read(_HEADER.size))
        if not _HEADER.size <= size <= os.fstat(self.fileno()).st_size - start:
            raise ValueError("a block of text has the wrong length")
        objects, place = self.read(size - _HEADER.size), 0
        while place + _HEADER.size <= len(objects):
            index, length = _HEADER.unpack_from(objects, place)
            step = length if index == _FREE_SPACE else _HEADER.size + (length + 7) // 8 * 8
            if not 0 < step <= len(objects) - place:
                raise ValueError("a piece of text has the wrong length")
            place += step
