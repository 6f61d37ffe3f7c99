"""What a model knows of its columns, and how it turns the user's data into a `Table`.

Text is categorical, unless all of it spells dates, or numbers of which some have a fraction. A
column's categories are the values that occur in it, sorted, so that the model does not depend on
the library or the type that held them.
"""

import datetime as dt
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ._backend import Table, Values
from ._columns import Coded, Column, Kind, Numbers, is_missing, quantity
from ._inputs import Name, Source, float_type, read
from ._model import Integers
from ._parameters import MAX_LEVELS, is_integer
from ._warnings import warn

Category: TypeAlias = str | int | float | bool
# With more levels than this, the engine treats the rare ones as missing.
_FEW_LEVELS = 32
_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))
_WORDS: dict[Kind, str] = {
    "number": "numbers",
    "boolean": "numbers",
    "category": "text",
    "date": "dates without a time zone",
    "zoned_date": "dates with a time zone",
    "duration": "durations",
    "time": "times of day",
}


@dataclass(frozen=True, eq=False)
class Schema:
    """The columns that a model was fitted on."""

    names: tuple[Name, ...] | None
    kinds: tuple[Kind, ...]
    categories: dict[int, tuple[Category, ...]]  # by column; a category's code is its position
    flatten: bool = False  # X may have more than two axes, as all learners are outside ones
    single: bool = False  # the coded training values were float32

    @cached_property
    def n_features(self) -> int:
        return len(self.kinds)

    @cached_property
    def levels(self) -> Integers:
        levels = np.zeros(self.n_features, np.int32)
        for index, categories in self.categories.items():
            levels[index] = len(categories)
        return levels

    @cached_property
    def has_text_names(self) -> bool:
        return self.names is not None and all(isinstance(name, str) for name in self.names)

    @property
    def display_names(self) -> list[str]:
        if self.names is None:
            return [f"x{index}" for index in range(self.n_features)]
        return [str(name) for name in self.names]

    @cached_property
    def _codes(self) -> dict[int, dict[Category, int]]:
        return {
            index: {category: code for code, category in enumerate(categories)}
            for index, categories in self.categories.items()
        }

    @cached_property
    def _has_times(self) -> bool:
        return not set(self.kinds) <= {"number", "boolean", "category"}

    @cached_property
    def _takes_bare_arrays(self) -> bool:
        return not self.categories and not self.has_text_names

    def is_ready(self, X: Any) -> bool:
        """Whether a backend can read X as it is. This is all that one row pays for."""
        return (
            type(X) is np.ndarray
            and X.ndim == 2
            and X.shape[1] == self.n_features
            and X.dtype in _FLOATS
            and self._takes_bare_arrays
            and X.flags.aligned
            and len(X) > 0
        )

    def table(self, X: Any, owner: str = "the model", quiet: bool = False) -> Table:
        """Check that X has these columns, and code it. ``quiet`` lets names be absent."""
        if self.is_ready(X):
            return Table(X, self.levels, X)
        source = read(X, self.flatten)
        if source.names is not None and self.names is not None and source.names != self.names:
            raise ValueError(_name_mismatch(self.names, source.names))
        if source.shape[1] != self.n_features:
            raise ValueError(
                f"X has {source.shape[1]} features, but {owner} is expecting {self.n_features} "
                "features as input."
            )
        if not quiet and source.names is None and self.has_text_names:
            warn(f"X does not have valid feature names, but {owner} was fitted with feature names")
        if not quiet and source.names and self.names is None and isinstance(source.names[0], str):
            warn(f"X has feature names, but {owner} was fitted without feature names")
        return self._encode(source, {})

    @classmethod
    def learn(
        cls, source: Source, categorical_features: Any = "from_dtype", flatten: bool = False
    ) -> tuple["Schema", Table]:
        """The schema of training data, and that data coded by it."""
        listed = _listed_columns(categorical_features, source)
        kinds: list[Kind] = ["number"] * source.shape[1]
        categories, columns = {}, {}
        for index in range(len(kinds)) if source.matrix is None else sorted(listed):
            with _naming(source, index) as name:
                column = source.column(index)
                declared = isinstance(column, Coded) and column.declared
                if index not in listed and not (declared and categorical_features is not None):
                    column = _as_numbers_if_meant(column, name)
                elif isinstance(column, Numbers):
                    column = _as_coded(column)
                if isinstance(column, Numbers):
                    kinds[index] = column.kind
                elif found := _categories(column, sparse.issparse(source.matrix)):
                    kinds[index], categories[index] = "category", found
                columns[index] = column
        schema = cls(source.names, tuple(kinds), categories, flatten)
        table = schema._encode(source, columns)
        return replace(schema, single=table.values.dtype == np.float32), table

    def _encode(self, source: Source, columns: dict[int, Column]) -> Table:
        def encoded(index: int) -> NDArray[Any]:
            with _naming(source, index):
                column = columns.pop(index) if index in columns else source.column(index)
                if index in self.categories:
                    return _category_codes(column, self._codes[index])
                return _quantities(column, self.kinds[index])

        values = source.matrix
        if values is None or (source.names and self._has_times):
            parts = [encoded(index) for index in range(self.n_features)]
            values = np.array(parts, float_type(*{part.dtype for part in parts})).T
        elif self.categories:
            values = _replace_columns(values, {index: encoded(index) for index in self.categories})
        return Table(values, self.levels, source.original)


@contextmanager
def _naming(source: Source, index: int) -> Iterator[str]:
    """Put the column's name in front of any complaint about it."""
    name = f"Column {source.names[index] if source.names else index!r} of X"
    try:
        yield name
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name}: {error}") from None
    except TypeError as error:
        raise TypeError(
            f"{name}: each argument must be a string, a number, a bool or a date ({error})."
        ) from None


def _name_mismatch(fitted: Sequence[Name], given: Sequence[Name]) -> str:
    def listing(title: str, names: list[str]) -> str:
        shown = [*names[:5], "..."] if len(names) > 5 else names
        return f"{title}:\n" + "".join(f"- {name}\n" for name in shown) if names else ""

    unseen = sorted(map(str, set(given) - set(fitted)))
    absent = sorted(map(str, set(fitted) - set(given)))
    message = listing("Feature names unseen at fit time", unseen)
    message += listing("Feature names seen at fit time, yet now missing", absent)
    if not message:
        moved = [f"{b!r} where {a!r} was" for a, b in zip(fitted, given, strict=True) if a != b]
        message = "Feature names must be in the same order as they were in fit.\n"
        message += listing("Found", moved)
    return f"The feature names should match those that were passed during fit.\n{message}"


def _listed_columns(parameter: Any, source: Source) -> set[int]:
    """The positions of the columns that ``categorical_features`` names."""
    if parameter is None or isinstance(parameter, str):
        return set()
    entries, count = list(parameter), source.shape[1]
    if entries and all(isinstance(entry, bool | np.bool_) for entry in entries):
        if len(entries) != count:
            raise ValueError(
                f"categorical_features has {len(entries)} bools, but X has {count} features."
            )
        return {index for index, entry in enumerate(entries) if entry}
    positions = {name: index for index, name in enumerate(source.names or ())}
    listed = set()
    for entry in entries:
        if is_integer(entry) and -count <= entry < count:
            listed.add(int(entry) % count)
        elif isinstance(entry, str) and entry in positions:
            listed.add(positions[entry])
        else:
            raise ValueError(f"categorical_features names {entry!r}, which is no column of X.")
    return listed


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


def _as_numbers_if_meant(column: Column, name: str) -> Column:
    if isinstance(column, Numbers):
        return column
    numbers, kinds, strangers = [], set(), []
    for value in column.distinct:
        if parsed := _parse(value):
            numbers.append(parsed[0])
            kinds.update(() if math.isnan(parsed[0]) else parsed[1:])
        else:
            strangers.append(value)
            if len(strangers) > len(column.distinct) // 10:
                return column
    texts = [value for value in column.distinct if isinstance(value, str | bytes)]
    are_whole = kinds <= {"number"} and not any(number % 1 > 0 for number in numbers)
    may_be_codes = are_whole and len(texts) == len(column.distinct) > 0
    if not strangers and not may_be_codes:
        if len({_WORDS[kind] for kind in kinds}) > 1:
            raise ValueError(f"it mixes {' and '.join(sorted(_WORDS[kind] for kind in kinds))}.")
        return Numbers(column.spread(numbers), kinds.pop() if len(kinds) == 1 else "number")
    if len(numbers) > _FEW_LEVELS:
        cause = "whole numbers as text"
        if strangers:
            cause = f"{_WORDS[min(kinds, default='number')]}, but also {strangers[0]!r}"
        warn(
            f"{name} holds {cause}, so it is read as {len(column.distinct)} categories. Convert "
            "it if it is a quantity, or name it in categorical_features if it is not."
        )
    return column


def _as_coded(column: Numbers) -> Coded:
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


def _categories(column: Coded, zero_first: bool) -> tuple[Category, ...]:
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


def _category_codes(column: Column, codes: dict[Category, int]) -> NDArray[Any]:
    if isinstance(column, Numbers):
        column = _as_coded(column)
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


def _quantities(column: Column, kind: Kind) -> NDArray[Any]:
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


def _replace_columns(matrix: Values, columns: dict[int, NDArray[Any]]) -> Values:
    """A copy of a dense or sparse matrix with other values in some columns."""
    if not sparse.issparse(matrix):
        matrix = matrix.copy(order="K")
        for index, column in columns.items():
            matrix[:, index] = column
        return matrix
    kept = [index for index in range(matrix.shape[1]) if index not in columns]
    new = [sparse.csc_array(column[:, None]) for column in columns.values()]
    joined = sparse.hstack([matrix.tocsc()[:, kept], *new], format="csc")
    return joined[:, np.argsort([*kept, *columns])].sorted_indices()
