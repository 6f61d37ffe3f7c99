"""What the values of one column mean: quantities, or categories with codes.

Text is categorical, unless all of it spells dates, or numbers of which some have a fraction. A
column's categories are the values that occur in it, sorted, so that the model does not depend on
the library or the type that held them.
"""

import datetime as dt
import math
import re
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._columns import Coded, Column, Kind, Numbers, is_missing, quantity
from ._parameters import MAX_LEVELS, is_integer
from ._warnings import warn

Category: TypeAlias = str | int | float | bool
# With more levels than this, the engine treats the rare ones as missing.
_FEW_LEVELS = 32
_FORMATTED_NUMBER = re.compile(r"[\s$€£¥+-]*\d[\d\s.,/:+-]*[%€]?")
_WORDS: dict[Kind, str] = {
    "number": "numbers",
    "boolean": "numbers",
    "category": "text",
    "date": "dates without a time zone",
    "zoned_date": "dates with a time zone",
    "duration": "durations",
    "time": "times of day",
}


def _parse(value: Any) -> tuple[float, Kind] | None:
    """A value as a number, if it is one or spells one or an ISO date. Blank text is missing."""
    if not isinstance(value, str | bytes):
        return (math.nan, "number") if value is None else quantity(value)
    with suppress(ValueError):
        return float(value.strip() or "nan"), "number"
    if isinstance(value, str) and value[4:5] == value[7:8] == "-":
        with suppress(ValueError):
            return quantity(dt.datetime.fromisoformat(value))
    return None


def as_numbers_if_meant(column: Column, name: str) -> Column:
    """Objects and text as quantities, if that is what they all are. A near miss is pointed out."""
    if isinstance(column, Numbers):
        return column
    kinds: set[Kind] = set()
    numbers, strangers = [], []
    count, words = len(column.distinct), 0
    for value in column.distinct:
        if parsed := _parse(value):
            numbers.append(parsed[0])
            kinds.update(() if math.isnan(parsed[0]) else parsed[1:])
        else:
            strangers.append(value)
            words += not _FORMATTED_NUMBER.fullmatch(str(value))
            if words > max(count // 10, 1):
                return column
    has_fractions = any(number % 1 > 0 for number in numbers)
    is_text = count > 0 and all(isinstance(value, str | bytes) for value in column.distinct)
    may_be_codes = is_text and kinds <= {"number"} and not has_fractions
    if not strangers and not may_be_codes:
        if len({_WORDS[kind] for kind in kinds}) > 1:
            raise ValueError(f"it mixes {' and '.join(sorted(_WORDS[kind] for kind in kinds))}.")
        return Numbers(column.spread(numbers), kinds.pop() if len(kinds) == 1 else "number")
    if count > _FEW_LEVELS or (has_fractions and len(numbers) > 2 * len(strangers)):
        cause = (
            f"{strangers[0]!r}, not a plain number or ISO date" if strangers else "digits as text"
        )
        warn(
            f"{name} holds {cause}, so it is read as {count} categories. Convert it if it is a "
            "quantity, or name it in categorical_features if it is not."
        )
    return column


def as_coded(column: Numbers) -> Coded:
    distinct, codes = np.unique(column.values, return_inverse=True)
    return Coded(codes, distinct.astype(object).tolist())


def _category(value: Any) -> Category | None:
    """The plain value by which a category is stored and looked up."""
    if type(value) is str:
        return value
    if is_missing(value):
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if is_integer(value):
        return int(value)
    if isinstance(value, float | np.floating):
        if math.isinf(value):
            raise ValueError("it contains infinity. Use NaN for a value that is missing.")
        return int(value) if value.is_integer() else float(value)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def categories_of(column: Coded, zero_first: bool) -> tuple[Category, ...]:
    """``zero_first`` gives 0 the code 0, so that a sparse matrix stays sparse."""
    occurs = np.zeros(len(column.distinct) + 1, bool)
    occurs[column.codes] = True
    present = np.flatnonzero(occurs[:-1]).tolist()
    if len(present) >= MAX_LEVELS:
        raise ValueError(
            f"it has {len(present):,} categories, and the limit is {MAX_LEVELS - 1:,}. Drop it "
            "if it is an identifier, or turn it into features if it is free text."
        )
    found = {c for code in present if (c := _category(column.distinct[code])) is not None}
    return tuple(sorted(found, key=lambda c: (isinstance(c, str), zero_first and c != 0, c)))


def category_codes(column: Column, codes: dict[Category, int]) -> NDArray[Any]:
    """A column as the codes of a fit, with NaN for a category that is not among them."""
    if isinstance(column, Numbers):
        column = as_coded(column)
    values = [_category(value) for value in column.distinct]
    found = [codes.get(value, math.nan) for value in values]  # type: ignore[arg-type]
    unseen = [at for at, value in enumerate(values) if value is not None and value not in codes]
    # A CSV reader makes numbers of "007" in one file and leaves it text in the next.
    is_text = isinstance(next(reversed(codes)), str)
    if retyped := [at for at in unseen if isinstance(values[at], str) != is_text]:
        by_number = {parsed[0]: code for c, code in codes.items() if (parsed := _parse(c))}
        by_number |= {float(c == "True"): codes[c] for c in ("False", "True") if c in codes}
        if not by_number:
            raise ValueError(f"it held text in fit, but now holds {values[retyped[0]]!r}.")
        for at in retyped:
            if parsed := _parse(values[at]):
                found[at] = by_number.get(parsed[0], math.nan)
    return column.spread(found, np.float32)


def quantities(column: Column, kind: Kind) -> NDArray[Any]:
    """A column as the kind of numbers that it held in fit."""
    if kind == "empty":  # It may have been meant for anything. A warm start can use its numbers.
        if isinstance(column, Numbers):
            return column.values
        return column.spread([(_parse(value) or (math.nan,))[0] for value in column.distinct])
    if isinstance(column, Numbers):
        if _WORDS[column.kind] != _WORDS[kind] and not np.isnan(column.values).all():
            raise ValueError(f"it held {_WORDS[kind]} in fit, but now holds {_WORDS[column.kind]}.")
        return column.values
    numbers = []
    for value in column.distinct:
        parsed = _parse(value)
        if not parsed or (_WORDS[parsed[1]] != _WORDS[kind] and not math.isnan(parsed[0])):
            raise ValueError(f"it held {_WORDS[kind]} in fit, but now holds {value!r}.")
        numbers.append(parsed[0])
    return column.spread(numbers)
