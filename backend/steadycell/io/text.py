"""Bytes as text."""

import io
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes

from steadycell.errors import InputError
from steadycell.io import limits

_BLOCK_BYTES = 1 << 25


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        return "".join(read_lines(file))


def read_lines(file: IO[bytes]) -> Iterator[str]:
    """Lines that end in \\n, whatever the file's line ends. A large file is never whole in memory."""
    while block := read_block(file, _BLOCK_BYTES):
        text = from_bytes(block, preemptive_behaviour=False).best()
        if text is None:
            raise InputError("It is neither text nor a known kind of count file.")
        yield from io.StringIO(str(text), newline=None)


def read_block(file: IO[bytes], size: int) -> bytes:
    """About `size` bytes, up to the end of a line."""
    block = file.read(size)
    rest = file.readline(limits.MAX_LINE_BYTES + 1)
    limits.check(len(rest), limits.MAX_LINE_BYTES, "bytes in one line")
    return block + rest


def tidy(text: str) -> str:
    """A name or label on one line, without invisible characters, and with accents in one form."""
    if text.isascii() and text.isprintable():
        return text.strip()
    words = text.replace("\0", "").replace("\ufeff", "").replace("\u200b", "").split()
    return unicodedata.normalize("NFC", " ".join(words))
