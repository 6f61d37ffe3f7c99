"""Ragged arrays: lists that lie end to end, of which list ``i`` is ``start[i]:start[i + 1]``."""

import numpy as np

from .arrays import Floats, Integers
from .model import Ragged


def starts(lengths: list[int] | Integers) -> Integers:
    """Where each list of a ragged array begins, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths)])


def owners(start: Integers) -> Integers:
    """For each entry of a ragged array, the list that it belongs to."""
    return np.repeat(np.arange(len(start) - 1), np.diff(start))


def spans(start: Integers, chosen: Integers) -> tuple[Integers, Integers]:
    """The entries of some lists of a ragged array: which choice owns each, and where it is."""
    counts = start[chosen + 1] - start[chosen]
    owner = np.repeat(np.arange(len(chosen)), counts)
    return owner, np.arange(len(owner)) + (start[chosen] - np.cumsum(counts) + counts)[owner]


def dense(ragged: Ragged, width: int) -> Floats:
    """A row of ``width`` numbers for each sparse vector."""
    rows = np.zeros((len(ragged.start) - 1, width))
    rows[owners(ragged.start), ragged.index] = ragged.value
    return rows
