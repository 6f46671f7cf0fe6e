"""Bytes as text."""

from pathlib import Path

from charset_normalizer import from_bytes


def read_text(path: Path) -> str:
    return str(from_bytes(path.read_bytes()).best() or "")
