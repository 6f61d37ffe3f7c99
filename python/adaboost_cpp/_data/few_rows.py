"""A short frame as rows of Python values.

A library takes as long to hand over a column of one value as of hundreds, so a short frame is read
by rows. Only text, numbers and None are taken from these rows. A column that shows anything else
is read again as a column.
"""

from typing import Any

from .columns import Row, is_instance

# On 14 columns of text and numbers, reading by rows was still the quicker at 128 rows, in all three
# libraries. The limit is lower because the rows are wasted on a column of dates.
FEW_ROWS = 32
_UNREAD = object()  # It is no text or number, so its column is read as a column.


def short_frame_rows(frame: Any) -> tuple[Row, ...] | None:
    """The rows of a pandas, polars or Arrow table, or None if Python cannot hold them."""
    try:
        if is_instance(frame, "pandas", "DataFrame"):
            return _pandas_rows(frame)
        if is_instance(frame, "polars", "DataFrame"):
            return _polars_rows(frame)
        return tuple(zip(*[column.to_pylist() for column in frame.columns], strict=True))
    except (ValueError, OverflowError):  # Such as a date after the year 9999.
        return None


def _pandas_rows(frame: Any) -> tuple[Row, ...]:
    # iloc is the quicker, but it casts a row to one type. Only if that is object is nothing lost.
    if len(frame) == 1:
        row = frame.iloc[0]
        if row.dtype == object:
            return (tuple(row.tolist()),)
    return tuple(map(tuple, frame.to_numpy(object).tolist()))


def _polars_rows(frame: Any) -> tuple[Row, ...]:
    # polars panics on a date that Python cannot hold.
    is_unsafe = [dtype.is_temporal() or dtype.is_nested() for dtype in frame.dtypes]
    if not any(is_unsafe):
        return tuple(frame.rows())
    columns = [
        [_UNREAD] * len(series) if unsafe else series.to_list()
        for series, unsafe in zip(frame.get_columns(), is_unsafe, strict=True)
    ]
    return tuple(zip(*columns, strict=True))
