"""Checking a sparse matrix. SciPy's conversions trust its indices, and crash on wrong ones."""

from typing import Any

import numpy as np


def compressed(matrix: Any, argument: str = "X") -> Any:
    """A matrix of two dimensions in any of SciPy's formats, as a sound CSR or CSC matrix."""
    try:
        if matrix.format == "coo":  # The constructors of these two check all that matters.
            matrix = type(matrix)((matrix.data, (matrix.row, matrix.col)), matrix.shape)
        elif matrix.format == "dia":
            matrix = type(matrix)((matrix.data, matrix.offsets), matrix.shape)
        elif matrix.format == "lil":
            lengths = list(map(len, matrix.rows))
            if len(lengths) != matrix.shape[0] or lengths != list(map(len, matrix.data)):
                raise ValueError("rows and data do not match")
        elif matrix.format == "bsr":
            _check(matrix, *np.floor_divide(matrix.shape, matrix.blocksize))
        if matrix.format not in ("csr", "csc"):
            matrix = matrix.tocsr()
        _check(matrix, *(matrix.shape if matrix.format == "csr" else matrix.shape[::-1]))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{argument} is a damaged sparse matrix: {error}.") from None
    return matrix


def _check(matrix: Any, lines: int, length: int) -> None:
    """SciPy's ``check_format`` changes the matrix, and passes any indptr that ends in 0."""
    starts, indices, data = matrix.indptr, matrix.indices, matrix.data
    if starts.dtype.kind not in "iu" or indices.dtype.kind not in "iu":
        raise ValueError("indptr and indices must be integers")
    if indices.shape != (data.shape[:-2] if matrix.format == "bsr" else data.shape):
        raise ValueError("indices and data differ in size")
    if starts.shape != (lines + 1,) or indices.ndim != 1:
        raise ValueError(f"indptr must have {lines + 1} entries, and indices one dimension")
    if starts[0] or starts[-1] > len(indices) or np.count_nonzero(starts[1:] < starts[:-1]):
        raise ValueError(f"indptr must rise from 0 to at most {len(indices)}")
    stored = indices[: starts[-1]]
    if len(stored) and (stored[stored.argmin()] < 0 or stored[stored.argmax()] >= length):
        raise ValueError(f"indices must be from 0 to {length - 1}")
