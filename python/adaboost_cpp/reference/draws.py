"""Random draws from SplitMix64: each is a function of a key and a counter alone."""

from typing import NamedTuple

import numpy as np

from .._engine.arrays import Floats, Integers

MASK = 2**64 - 1


def derive(key: int, counter: int) -> int:
    """The key's output number ``counter``, which also serves as the key of a new stream."""
    bits = (key + (counter + 1) * 0x9E3779B97F4A7C15) & MASK
    bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & MASK
    bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & MASK
    return bits ^ (bits >> 31)


def uniform(key: int, counter: int) -> float:
    """A number in [0, 1)."""
    return (derive(key, counter) >> 11) * 2.0**-53


def below(key: int, counter: int, limit: int) -> int:
    """A whole number in [0, limit)."""
    return ((derive(key, counter) >> 32) * limit) >> 32


def take(key: int, count: int, size: int) -> Integers:
    """``count`` of the numbers below ``size``: the first steps of a Fisher-Yates shuffle."""
    items = list(range(size))
    for step in range(count):
        partner = step + below(key, step, size - step)
        items[step], items[partner] = items[partner], items[step]
    return np.array(items[:count], dtype=np.intp)


def bootstrap(key: int, count: int, weights: Floats) -> Floats:
    """How often each row comes up in ``count`` draws in proportion to the weights."""
    cumulative = np.cumsum(weights)
    points = np.array([uniform(key, draw) for draw in range(count)]) * cumulative[-1]
    rows = np.minimum(np.searchsorted(cumulative, points, side="right"), len(weights) - 1)
    return np.bincount(rows, minlength=len(weights)).astype(np.float64)


class Keys(NamedTuple):
    """The streams of one attempt at one round, or of one member of a bag."""

    seed: int
    member: int
    attempt: int = 0

    def rows(self) -> int:
        return self._stream(0)

    def features(self) -> int:
        return self._stream(1)

    def learner(self, index: int) -> int:
        return self._stream(2 + index)

    def _stream(self, purpose: int) -> int:
        return derive(derive(derive(self.seed, self.member), self.attempt), purpose)
