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
# A table has too few words to tell more encodings apart: with all of them, UTF-8 gets misread.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        return "".join(read_lines(file))


def read_lines(file: IO[bytes]) -> Iterator[str]:
    """Lines that end in \\n, whatever the file's line ends, a block at a time."""
    while block := read_block(file, _BLOCK_BYTES):
        text = from_bytes(block, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
        if text is None:
            raise InputError(
                "It is not a known kind of count file, nor text in UTF-8, UTF-16 or Windows-1252. "
                "Save a table as CSV UTF-8 or xlsx, and an R object with saveRDS."
            )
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
