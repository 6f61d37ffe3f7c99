"""The user's X, whatever holds it, as one matrix of floats or as separate columns."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._engine.arrays import Integers
from .._engine.backend import Values
from .columns import (
    COMPLEX,
    Column,
    Name,
    Numbers,
    Row,
    column_names,
    from_array,
    from_narwhals,
    from_pandas,
    is_instance,
    is_pandas,
)
from .few_rows import FEW_ROWS, short_frame_rows
from .parameters import MAX_COUNT
from .records import RecordReader, Records, are_records, read_all_keys
from .sparse import compressed

# The types of numbers that share a matrix. Beside wider floats, float16 would gain false digits.
_PLAIN = np.typecodes["AllInteger"] + "fdg"


@dataclass
class Source:
    """Features as they came. There is a ``matrix`` if all columns are plain numbers."""

    original: Any
    shape: tuple[int, int]
    column: Callable[[int], Column]
    matrix: Values = None
    names: tuple[Name, ...] | None = None
    # Gives the rows as Python values, where that is quicker than reading each column.
    rows: Callable[[], tuple[Row, ...] | None] | None = None


def float_type(*dtypes: np.dtype[Any]) -> type[np.floating[Any]]:
    """float32 if it holds every value of these types, and otherwise float64."""
    narrow = all(dtype.itemsize <= (4 if dtype.kind == "f" else 2) for dtype in dtypes)
    return np.float32 if narrow else np.float64


def as_array(data: Any) -> NDArray[Any]:
    """Like ``np.asarray``, but numbers and NaN that stand beside text do not become text."""
    array = np.asarray(data)
    if array.dtype.kind in "US" and isinstance(data, list | tuple):
        return np.array(data, dtype=object)
    return array


def _from_matrix(
    original: Any,
    matrix: Values,
    names: tuple[Name, ...] | None = None,
    unrounded: Callable[[int], list[Any]] | None = None,
) -> Source:
    """A matrix of plain numbers. ``unrounded`` lists a column as it was before it joined them.

    Without an ``original``, Python learners get the matrix of floats.
    """

    def column(index: int) -> Column:
        values = matrix[:, [index]].toarray()[:, 0] if sparse.issparse(matrix) else matrix[:, index]
        return Numbers(values, "number", unrounded and partial(unrounded, index))

    floats = matrix.astype(float_type(matrix.dtype), copy=False)
    if isinstance(floats, np.ndarray) and not floats.flags.aligned:
        floats = floats.copy()
    return Source(floats if original is None else original, matrix.shape, column, floats, names)


def _canonical(matrix: Any) -> Values:
    if matrix.dtype.kind == "c":
        raise ValueError(COMPLEX)
    matrix = compressed(matrix)
    if not matrix.has_canonical_format:
        matrix = matrix.astype(float_type(matrix.dtype))  # A copy, in which no sum overflows.
        matrix.sum_duplicates()
    return matrix


def _check_dimensions(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"Expected a 2D array of rows and features, but X has shape {shape}. Reshape your "
            "data with reshape(-1, 1) if it is one feature, or reshape(1, -1) if it is one row."
        )


def _read_array(X: Any, flatten: bool) -> Source:
    array = as_array(X)
    if array.ndim == 0 and array.dtype == object:
        raise ValueError(f"X must be an array or a data frame, but it is a {type(X).__name__}.")
    if np.ma.is_masked(X):
        array = np.where(X.mask, np.nan if array.dtype.kind in "fiub" else None, array)  # type: ignore[arg-type]
    fields = array.dtype.names
    if fields and array.ndim == 1:
        shape = (len(array), len(fields))
        return Source(array, shape, lambda j: from_array(array[fields[j]]), names=fields)
    flat = array.reshape(len(array), -1) if flatten and array.ndim > 2 else array
    _check_dimensions(flat.shape)
    if flat.dtype.kind in "fiub":
        if isinstance(X, list | tuple):  # NumPy rounds integers that stand beside floats.
            return _from_matrix(array, flat, None, lambda j: _cells(X, flat.shape)[:, j].tolist())
        return _from_matrix(array, flat)
    return Source(array, (len(flat), flat.shape[1]), lambda j: from_array(flat[:, j]))


def _cells(rows: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    return np.array(rows, object).reshape(shape)


def _read_pandas(frame: Any) -> Source:
    names = column_names(frame.columns.tolist())
    # A set would hash every category of a column.
    dtypes = {id(dtype): dtype for dtype in frame.dtypes.tolist()}.values()
    rows = partial(short_frame_rows, frame) if len(frame) <= FEW_ROWS else None
    if all(isinstance(dtype, np.dtype) and dtype.char in _PLAIN for dtype in dtypes):
        source = _from_matrix(frame, frame.to_numpy(), names, lambda j: frame.iloc[:, j].tolist())
        source.rows = rows
        return source
    if all(is_pandas(dtype, "SparseDtype") and dtype.fill_value == 0 for dtype in dtypes):
        return _from_matrix(frame, _canonical(frame.sparse.to_coo()), names)
    if rows:
        return Source(
            frame, frame.shape, lambda j: from_pandas(frame.iloc[:, j]), None, names, rows
        )
    columns = [series for _, series in frame.items()]
    return Source(frame, frame.shape, lambda j: from_pandas(columns[j]), names=names)


def _read_short(frame: Any, labels: list[str], series: Callable[[int], Any]) -> Source:
    """A short polars frame or Arrow table. Narwhals sees only the columns that are asked for."""

    def column(index: int) -> Column:
        return from_narwhals(nw.from_native(series(index), series_only=True))

    rows = partial(short_frame_rows, frame)
    return Source(frame, frame.shape, column, None, column_names(labels), rows)


def _from_records(records: Records) -> Source:
    shape = (len(records.rows), records.width)
    return Source(records, shape, records.column, None, records.names, lambda: records.rows)


def _read(X: Any, flatten: bool, reader: RecordReader | None) -> Source:
    if are_records(X):
        return _from_records(reader.read(X) if reader else read_all_keys(X))
    if isinstance(X, np.ndarray | list | tuple):
        return _read_array(X, flatten)
    if sparse.issparse(X):
        _check_dimensions(X.shape)
        return _from_matrix(None, _canonical(X))
    if is_pandas(X, "DataFrame"):
        return _read_pandas(X)
    if is_instance(X, "pyarrow", "RecordBatch"):
        X = sys.modules["pyarrow"].Table.from_batches([X])
    if is_instance(X, "pyarrow", "Table") and len(X) <= FEW_ROWS:
        return _read_short(X, X.schema.names, X.column)
    if is_instance(X, "polars", "DataFrame") and len(X) <= FEW_ROWS:
        return _read_short(X, X.columns, X.to_series)
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame. Collect or compute it first.")
    if not isinstance(frame, nw.DataFrame):
        return _read_array(X, flatten)
    names, dtypes = column_names(frame.columns), set(frame.schema.dtypes())
    if len(dtypes) == 1 and dtypes <= {nw.Float32(), nw.Float64()}:
        return _from_matrix(X, frame.to_numpy(), names)
    columns: list[Any] = list(frame.iter_columns())
    return Source(X, frame.shape, lambda j: from_narwhals(columns[j]), names=names)


def read(X: Any, flatten: bool = False, reader: RecordReader | None = None) -> Source:
    """Look at X without converting its columns yet. ``flatten`` admits more than two axes.

    ``reader`` picks the columns of records. Without one, all their keys are columns.
    """
    source = _read(X, flatten, reader)
    for size, what in zip(source.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise ValueError(
                f"Found X with 0 {what}(s) (shape={source.shape}) while a minimum of 1 is required."
            )
        if size > MAX_COUNT:
            raise ValueError(f"X has {size:,} {what}s, and the limit is {MAX_COUNT:,}.")
    return source


def take(data: Any, rows: Integers | None, columns: Integers | None = None) -> Any:
    """Some rows and columns of an array, a sparse matrix or a frame. ``None`` takes them all.

    Records become a frame only here, as few models have a member that needs one.
    """
    data = data.table if isinstance(data, Records) else data
    if rows is None and columns is None:
        return data
    if is_pandas(data, "DataFrame"):
        data = data.iloc[:, columns] if columns is not None else data
        return data.iloc[rows] if rows is not None else data
    if columns is not None and isinstance(data, np.ndarray) and data.dtype.names:
        return take(data[[data.dtype.names[column] for column in columns]], rows)
    is_array = isinstance(data, np.ndarray) or sparse.issparse(data)
    data = data if is_array else nw.from_native(data)
    data = data[rows] if rows is not None else data
    data = data[:, columns] if columns is not None else data
    return data if is_array else data.to_native()
