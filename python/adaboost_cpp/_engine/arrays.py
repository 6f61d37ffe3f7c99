"""The types of the arrays that every layer passes around, and their distinct values."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer[Any]]


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """The distinct values, in order.

    Use it for a plain ``np.unique``, ``np.union1d`` or ``np.setdiff1d``. From NumPy 2.3 on those
    hash, and take the GIL back in a C++ destructor, which aborts the process if Python exits while
    a daemon thread is there. Asking for the counts makes NumPy sort instead.
    """
    return np.unique(values, return_counts=True)[0]
