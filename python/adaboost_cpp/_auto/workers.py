"""Sums over all rows, whether one process holds them or several run the same policy together."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._engine.arrays import Floats, Integers

_EXACT_BITS = 52  # A double holds every whole number of so many bits.


@dataclass(frozen=True)
class Workers:
    """The processes of one fit. Every result is the same however the rows are spread over them."""

    rank: int = 0
    count: int = 1
    exchange: Callable[[bytes], bytes] | None = None  # sums each int64 over the workers

    def total(self, own: Integers) -> Integers:
        """Each whole number, summed over the workers."""
        if self.exchange is None:
            return own
        sums = self.exchange(own.astype(np.int64).tobytes())
        return np.frombuffer(sums, np.int64).reshape(own.shape)

    def size(self, values: Floats) -> int:
        """How many of all workers' values are not 0."""
        return int(self.total(np.array([np.count_nonzero(values)]))[0])

    def extremes(self, values: Floats) -> tuple[float, float]:
        """The least and the greatest of all workers' values."""
        ends = np.zeros((self.count, 2))
        ends[self.rank] = values.min(initial=np.inf), values.max(initial=-np.inf)
        ends = self.total(ends.view(np.int64)).view(np.float64)
        return float(ends[:, 0].min()), float(ends[:, 1].max())

    def sums(self, index: Integers, values: Floats, length: int) -> Floats:
        """``np.bincount`` of values from -1 to 1. They are rounded so that they add up exactly."""
        unit = 2.0 ** (_EXACT_BITS - self.size(values).bit_length())
        own = np.bincount(index, np.rint(values * unit), length)
        return self.total(own.astype(np.int64)) / unit
