"""One column of any library, reduced to numbers or to codes of its distinct values."""

import datetime as dt
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from .._engine.arrays import Floats, Integers
from .parameters import is_integer

Name: TypeAlias = str | int
Row: TypeAlias = tuple[Any, ...]  # Python values, one per column
Kind: TypeAlias = Literal[
    "number",
    "number_text",
    "boolean",
    "category",
    "date",
    "zoned_date",
    "duration",
    "time",
    "empty",
]
COMPLEX = "Complex data not supported: X holds complex numbers."
EXACT_INTEGERS = 2**53  # From here on, a float64 stands for more than one integer.
_EPOCH = dt.datetime(1970, 1, 1)
_NUMBERS = {float, int, type(None)}
# So many rows tell much about a column, and Python codes them as soon as a library can start.
_SAMPLE = 500


class Numbers(NamedTuple):
    """A column of quantities, NaN where missing. Dates and spans of time are in seconds."""

    values: NDArray[Any]
    kind: Kind = "number"
    unrounded: Callable[[], list[Any]] | None = None  # the values, if some may have been integers


class Coded(NamedTuple):
    """A column as positions in a list of distinct values, -1 where missing."""

    codes: Integers
    distinct: list[Any]
    declared: bool = False  # its type says that it is categorical

    def counts(self, copies: NDArray[Any] | None = None) -> Integers:
        """How many rows have each value, if each row counts ``copies`` times."""
        counts = np.zeros(len(self.distinct) + 1, np.intp)
        np.add.at(counts, self.codes, 1 if copies is None else copies.astype(np.intp))
        return counts[:-1]

    def per_row(self, per_value: Sequence[float | None], dtype: Any = np.float64) -> NDArray[Any]:
        """Give each row the number that stands for its value."""
        return np.array([*per_value, np.nan], dtype).take(self.codes)


Column: TypeAlias = Numbers | Coded


def column_names(labels: list[Any]) -> tuple[Name, ...]:
    names = tuple(n if type(n) is str else int(n) if is_integer(n) else str(n) for n in labels)
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"X has more than one column named {repeated[0]!r}.")
    return names


def is_instance(data: Any, library: str, name: str) -> bool:
    """``isinstance`` for a class of an optional library, which this does not import."""
    module = sys.modules.get(library)
    return module is not None and isinstance(data, getattr(module, name))


def is_pandas(data: Any, name: str) -> bool:
    return is_instance(data, "pandas", name)


def is_missing(value: Any) -> bool:
    """Whether a value is None, NaN, NaT or pandas' NA."""
    unequal = value != value
    return value is None or not isinstance(unequal, bool | np.bool_) or bool(unequal)


def factorize(values: NDArray[Any]) -> Coded:
    """Code an array of hashable objects."""
    if len(values) > _SAMPLE and values.dtype == object and "pandas" in sys.modules:
        # A CSV reader makes one object per distinct text. Addresses hash 8 times faster than text.
        addresses = np.frombuffer(values.tobytes(), np.intp)
        if len(set(addresses[:_SAMPLE].tolist())) < _SAMPLE // 2:
            codes, objects = sys.modules["pandas"].factorize(addresses)
            examples = np.empty(len(objects), np.intp)
            examples[codes] = np.arange(len(codes))
            coded = _factorize_items(values[examples].tolist())
            return Coded(coded.codes.take(codes), coded.distinct)
    return _factorize_items(values.tolist())


def _factorize_items(items: list[Any]) -> Coded:
    distinct: list[Any] = []
    code = dict.fromkeys(items, -1)
    for value in code:
        if not is_missing(value):
            code[value] = len(distinct)
            distinct.append(value)
    return Coded(np.fromiter(map(code.__getitem__, items), np.intp, len(items)), distinct)


def as_coded(column: Column) -> Coded:
    """A column as its distinct values, with every digit of its integers."""
    if isinstance(column, Coded):
        return column
    values = column.values
    if column.unrounded and np.count_nonzero(np.abs(values, dtype=float) >= EXACT_INTEGERS):
        return _factorize_items(column.unrounded())
    if len(values) == 1:
        distinct, codes = values, np.zeros(1, np.intp)
    else:
        distinct, codes = np.unique(values, return_inverse=True)
    return Coded(codes, list(distinct) if values.dtype == np.float16 else distinct.tolist())


def _seconds(values: NDArray[Any]) -> Floats:
    """Whole seconds and the rest are converted apart, so the array's unit changes no bit."""
    whole = values.astype(f"{values.dtype.kind}8[s]")
    seconds: Floats = whole.view(np.int64) + (values - whole) / np.timedelta64(1, "s")
    return seconds


def quantity(value: Any) -> tuple[float, Kind] | None:
    """A Python object as a number of some kind, if it is one."""
    if isinstance(value, bool | np.bool_):
        return float(value), "boolean"
    if isinstance(value, np.datetime64 | np.timedelta64):
        kind: Kind = "date" if isinstance(value, np.datetime64) else "duration"
        return float(_seconds(np.array([value]))[0]), kind
    if isinstance(value, Real | Decimal):
        return float(value), "number"
    if isinstance(value, dt.datetime):
        if value.tzinfo:
            return value.timestamp(), "zoned_date"
        return (value - _EPOCH).total_seconds(), "date"
    if isinstance(value, dt.date):
        return (value - _EPOCH.date()).total_seconds(), "date"
    if isinstance(value, dt.timedelta):
        return value.total_seconds(), "duration"
    if isinstance(value, dt.time):
        return (dt.datetime.combine(_EPOCH, value, None) - _EPOCH).total_seconds(), "time"
    if isinstance(value, complex | np.complexfloating):
        raise ValueError(COMPLEX)
    return None


def from_array(values: NDArray[Any]) -> Column:
    kind = values.dtype.kind
    if kind in "fiub":
        return Numbers(values, "boolean" if kind == "b" else "number")
    if kind in "Mm":
        return Numbers(_seconds(values), "date" if kind == "M" else "duration")
    if kind == "c":
        raise ValueError(COMPLEX)
    if kind == "O" and _NUMBERS.issuperset(map(type, values)):
        return Numbers(values.astype(np.float64), "number", values.tolist)
    return factorize(values)


def from_pandas(series: Any) -> Column:
    """pandas is read directly, as narwhals knows neither its object columns nor its factorize."""
    dtype = series.dtype
    if dtype.name == "category":
        return Coded(series.array.codes.astype(np.intp), dtype.categories.tolist(), declared=True)
    if isinstance(dtype, np.dtype):
        return from_array(series.to_numpy())
    if dtype.kind in "fiub":
        values = series.to_numpy(np.float64, na_value=np.nan)
        return Numbers(values, "boolean" if dtype.kind == "b" else "number", series.tolist)
    if dtype.kind in "Mm" or dtype.name.startswith("dictionary"):
        return from_narwhals(nw.from_native(series, series_only=True))
    if dtype.name.startswith("period"):
        return from_pandas(series.dt.start_time)
    if getattr(dtype, "storage", None) == "python":
        return factorize(np.asarray(series))
    codes, distinct = series.array.factorize()
    return Coded(codes, distinct.tolist())


def from_narwhals(series: "nw.Series[Any]") -> Column:
    dtype = series.dtype
    if dtype.is_numeric() or dtype == nw.Boolean:
        # Arrow's cast refuses an integer that it would round, and rounds a decimal wrongly.
        is_arrow = series.implementation.is_pyarrow()
        source = series.cast(nw.String) if is_arrow and dtype == nw.Decimal else series
        is_ready = dtype.is_float() or (is_arrow and dtype.is_integer())
        values = (source if is_ready else source.cast(nw.Float64)).to_numpy()
        values = values if dtype.is_float() else values.astype(np.float64, copy=False)
        return Numbers(values, "boolean" if dtype == nw.Boolean else "number", series.to_list)
    if dtype == nw.Date:
        return from_array(series.cast(nw.Datetime("ms")).to_numpy())
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        universal = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return Numbers(_seconds(universal.to_numpy()), "zoned_date")
    if dtype in (nw.Datetime, nw.Duration):
        return from_array(series.to_numpy())
    return _code_series(series)


def _code_series(series: "nw.Series[Any]") -> Coded:
    declared = series.dtype in (nw.Categorical, nw.Enum)
    if len(series) > _SAMPLE and (declared or series.dtype == nw.String):
        if series.implementation.is_polars():
            return Coded(*_code_polars(series.to_native()), declared)
        if series.implementation.is_pyarrow():
            array = series.to_native().dictionary_encode().combine_chunks()
            codes = array.indices.cast("int64").fill_null(-1)
            return Coded(codes.to_numpy(), array.dictionary.to_pylist(), declared)
    return Coded(*_factorize_items(series.to_list())[:2], declared)


def _code_polars(series: Any) -> tuple[Integers, list[Any]]:
    texts = series.unique().drop_nulls().to_list()
    codes = series.cast(sys.modules["polars"].Enum(texts)).to_physical()
    return (codes.cast(int).fill_null(-1) if codes.null_count() else codes).to_numpy(), texts


def text_column(data: Any) -> Coded | None:
    """A library's column of text, coded by that library. Each of the values occurs."""
    if is_pandas(data, "Series"):
        if data.dtype.kind not in "OU" or data.dtype == object:
            return None
        codes, distinct = data.factorize()
        return Coded(codes, distinct.tolist())
    if not isinstance(data, np.ndarray):
        series = nw.from_native(data, series_only=True, pass_through=True)
        if isinstance(series, nw.Series) and series.dtype == nw.String:
            return _code_series(series)
    return None
