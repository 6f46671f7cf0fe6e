"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5 and 1 234,5."""

import re
import unicodedata
from contextlib import suppress

import numpy as np
import pyarrow as pa

from steadycell.errors import InputError

MISSING = {"", "-", "na", "n/a", "nan", "null", "none", "#n/a", "."}

_NUMBER_LIKE = re.compile(r"[+-]?[.,]?\d[\d.,'’ ]*(?:[eE][+-]?\d+)?")
_FORMS = {
    name: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for name, mark, group in (("point", ".", ","), ("comma", ",", "."))
}
_TO_PLAIN = {"point": str.maketrans("", "", ", '’"), "comma": str.maketrans(",", ".", ". '’")}
_EVIDENCE = 20_000
# Of so many fractions, some would be under 1 or have fewer than three decimals.
_TOO_MANY_FOR_CHANCE = 50


def looks_like_number(text: str) -> bool:
    return text.isdecimal() or bool(_NUMBER_LIKE.fullmatch(_plain(text)))


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


class Numbers:
    """Parses one table's blocks. The first with a point or comma settles the decimal mark."""

    def __init__(self, mark: str | None = None, separator: str = "") -> None:
        self.mark = mark
        self.was_guessed = False
        self._separator = separator

    def parse(self, texts: list[str]) -> np.ndarray:
        """NaN stands for whatever is not a number."""
        column = pa.array(texts, pa.large_string())
        if self.mark is None:
            with suppress(pa.ArrowInvalid):
                return column.cast(pa.uint32()).to_numpy()
            self.mark = self._find_mark(list(map(_plain, column.unique()[:_EVIDENCE].to_pylist())))
        if self.mark == "point":
            with suppress(pa.ArrowInvalid):
                return column.cast(pa.float64()).to_numpy()
        encoded = column.dictionary_encode()
        values = [_value(text, self.mark or "point") for text in encoded.dictionary.to_pylist()]
        return np.array(values, np.float64)[encoded.indices.to_numpy()]

    def _find_mark(self, texts: list[str]) -> str | None:
        marked = [text for text in texts if "." in text or "," in text]
        point, comma = ({one for one in marked if form.fullmatch(one)} for form in _FORMS.values())
        if point != comma:
            return "point" if len(point) >= len(comma) else "comma"
        if not point:
            return None
        # Every marked number is like 1.234 or 1,234, which can be read both ways.
        example = min(point)
        as_decimal, as_thousands = ("point", "comma") if "." in example else ("comma", "point")
        whole = [text for text in texts if text.isdecimal()]
        if len({"." in text for text in point}) == 1:
            if len(point) >= _TOO_MANY_FOR_CHANCE and whole:
                self.was_guessed = True
                return as_thousands
            is_usual = as_decimal == "point" or self._separator == ";"
            if is_usual and any(len(text) > 3 for text in whole):
                return as_decimal
        raise InputError(
            f"The value {example} can be a fraction or a number in the thousands, and nothing else "
            f"in the table tells which. Set the decimal mark (decimal) to {as_decimal} for a "
            f"fraction or to {as_thousands} for thousands, or save the table without separators."
        )


def _plain(text: str) -> str:
    """Full-width digits and no-break spaces as ordinary ones."""
    return unicodedata.normalize("NFKC", text).strip()


def _value(text: str, mark: str) -> float:
    text = _plain(text)
    return float(text.translate(_TO_PLAIN[mark])) if _FORMS[mark].fullmatch(text) else np.nan
