"""Logs that name rows by their ids, and hold no data and no secret."""

import logging
import traceback
from typing import Any


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Another handler may have left its own, full text of the exception here.
        record.exc_text = None
        return super().format(record)

    def formatException(self, exc_info: Any) -> str:
        """Where it happened and its type. Its message may quote a user's file or a password."""
        parts, error, seen = [], exc_info[1], set()
        while error is not None and id(error) not in seen:
            seen.add(id(error))
            frames = "".join(traceback.format_tb(error.__traceback__))
            parts.append(f"{frames}{type(error).__module__}.{type(error).__qualname__}")
            error = error.__cause__ or error.__context__
        return "\nwhich led to:\n".join(reversed(parts))


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("steadycell_server", "steadycell_worker", "steadycell_ui"):
        logging.getLogger(package).setLevel(level)
