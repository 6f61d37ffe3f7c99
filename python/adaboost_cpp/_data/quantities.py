"""Text and objects as quantities: whether a column of them is meant so, and their numbers.

Text is categorical, unless all of it spells dates or times, or numbers of which some have a
fraction and no two are the same.
"""

import datetime as dt
import math
import re
import reprlib
from collections.abc import Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.backend import MAX_CODES
from .columns import Coded, Column, Kind, Numbers, quantity

# With more categories than this, the engine treats the rare ones as missing.
MANY_CATEGORIES = 32
_FORMATTED_NUMBER = re.compile(r"[\s$€£¥+-]*\d[\d\s.,/:+-]*([%€]|\s[^\W\d]+)?\s*")
_SPELLED_OUT: dict[str, tuple[float, Kind]] = {
    "false": (0.0, "boolean"),
    "true": (1.0, "boolean"),
    "nan": (math.nan, "number_text"),
    "inf": (math.inf, "number_text"),
    "infinity": (math.inf, "number_text"),
}
_WORDS: dict[Kind, str] = {
    "number": "numbers",
    "number_text": "numbers",
    "boolean": "numbers",
    "date": "dates without a time zone",
    "zoned_date": "dates with a time zone",
    "duration": "durations",
    "time": "times of day",
}


def takes_numbers(kind: Kind) -> bool:
    """Whether `quantities` leaves any number in such a column as it is."""
    return kind == "empty" or _WORDS.get(kind) == "numbers"


def parse(value: Any) -> tuple[float, Kind] | None:
    """A value as a quantity, if it is one or Python reads it as one. Blank text is missing."""
    if not isinstance(value, str | bytes):
        return (math.nan, "number") if value is None else quantity(value)
    text = (value if isinstance(value, str) else value.decode(errors="replace")).strip()
    if text[:1].isalpha():  # Most text starts so, and is spared the cost of an exception.
        return _SPELLED_OUT.get(text.lower())
    is_date, is_time = text[4:5] == text[7:8] == "-", text[2:3] == text[5:6] == ":"
    try:
        if is_date or is_time:
            return quantity((dt.datetime if is_date else dt.time).fromisoformat(text))
        return float(text or "nan"), "number_text"
    except ValueError:
        return None


def common_kind(kinds: Set[Kind]) -> Kind:
    """The kind of a column whose values are of these kinds."""
    words = {_WORDS[kind] for kind in kinds}
    if len(words) > 1:
        raise ValueError(f"it mixes {' and '.join(sorted(words))}.")
    if len(kinds) == 1:
        return next(iter(kinds))
    return "number_text" if "number_text" in kinds else "number"


def _same_number(values: list[Any], numbers: list[float]) -> str:
    """Two texts that spell one number, or "". More texts than a column may have are no codes."""
    first: dict[str, Any] = {}
    for value, number in zip(values, numbers, strict=True) if len(values) < MAX_CODES else ():
        if isinstance(value, str | bytes) and math.isfinite(number):
            other = first.setdefault(number.hex(), value)  # Rounding gives both 0.0 and -0.0.
            if other.strip() != value.strip():
                return f"{other!r} and {value!r}, which would be one number"
    return ""


def as_numbers_if_meant(column: Coded, beside_numbers: bool = False) -> tuple[Column, str]:
    """A column as quantities, if that is what all its values are, and a remark on a near miss.

    ``beside_numbers`` says that other rows of it hold quantities.
    """
    kinds: set[Kind] = set()
    numbers, strangers = [], []
    count, words = len(column.distinct), 0
    for value in column.distinct:
        if parsed := parse(value):
            numbers.append(parsed[0])
            kinds.update(() if math.isnan(parsed[0]) else parsed[1:])
        else:
            strangers.append(value)
            words += not _FORMATTED_NUMBER.fullmatch(str(value))
            if words > max(count // 10, 1):
                return column, ""
    has_fractions = any(number % 1 > 0 for number in numbers)
    is_text = not beside_numbers and all(isinstance(v, str | bytes) for v in column.distinct)
    if strangers:
        cause = f"{reprlib.repr(strangers[0])}, not a plain number or ISO date"
    elif is_text and len(kinds) > 1 and kinds != {"date", "zoned_date"}:
        cause = "values of several kinds as text"
    elif is_text and kinds in ({"number_text"}, {"boolean"}) and not has_fractions:
        cause = "digits as text"
    else:
        kind = common_kind(kinds)
        cause = _same_number(column.distinct, numbers) if kind == "number_text" else ""
        if not cause:
            return Numbers(column.per_row(numbers), kind), ""
    if count > MANY_CATEGORIES or (
        strangers and has_fractions and len(numbers) > 2 * len(strangers)
    ):
        return column, (
            f"holds {cause}, so it is read as {count} categories. Convert it if it is a quantity, "
            "or name it in categorical_features if it is not."
        )
    return column, ""


def quantities(column: Column, kind: Kind) -> tuple[NDArray[Any], str]:
    """A column as the kind of numbers that it held in fit, and a remark on it or ""."""
    if kind == "empty":  # It may have been meant for anything. A warm start can use its numbers.
        if isinstance(column, Numbers):
            return column.values, ""
        return column.per_row([(parse(value) or (math.nan,))[0] for value in column.distinct]), ""
    if isinstance(column, Numbers):
        if _WORDS[column.kind] != _WORDS[kind] and not np.isnan(column.values).all():
            raise ValueError(f"it held {_WORDS[kind]} in fit, but now holds {_WORDS[column.kind]}.")
        return column.values, ""
    numbers, remark = [], ""
    for value, count in zip(column.distinct, column.counts().tolist(), strict=True):
        parsed = parse(value) if count else (math.nan, kind)
        if parsed and (_WORDS[parsed[1]] == _WORDS[kind] or math.isnan(parsed[0])):
            numbers.append(parsed[0])
        elif kind == "number_text" and isinstance(value, str | bytes):
            numbers.append(math.nan)
            remark = remark or (
                f"holds {reprlib.repr(value)}, which counts as missing, as its text was all "
                "numbers in fit. If it holds codes, name it in categorical_features and fit again."
            )
        else:
            raise ValueError(f"it held {_WORDS[kind]} in fit, but now holds {value!r}.")
    return column.per_row(numbers), remark
