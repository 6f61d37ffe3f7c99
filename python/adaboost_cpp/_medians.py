"""The weighted median of each row's votes after every round, without sorting them each round."""

import numpy as np

from ._model import Floats

_BLOCK_VOTES, _LEAST_ROWS = 2**17, 1024  # what stays in the cache, and what is worth a NumPy call
_HALF = 0.5 - 1e-13  # Exactly half of the weight is enough, however the sums were rounded.


def run_medians(votes: Floats, weights: Floats) -> None:
    """Overwrite each column of rows x members with the weighted median of the votes so far."""
    step = max(_BLOCK_VOTES // len(weights), _LEAST_ROWS)
    for begin in range(0, len(votes), step):
        votes[begin : begin + step] = _running_medians(votes[begin : begin + step], weights).T


def _running_medians(votes: Floats, weights: Floats) -> Floats:
    """Members x rows. Each row's sorted votes form a linked list. Members leave it, the last
    first, and each time the median moves a step or so from where it was."""
    rows, members = votes.shape
    order = np.argsort(votes, axis=1)
    # A row's list has an end on each side, whose weight of NaN stops any walk.
    values, weight = np.full((2, rows, members + 2), np.nan)
    values[:, 1:-1], weight[:, 1:-1] = np.sort(votes, axis=1), weights.take(order)
    values[:, 0], values[:, -1] = values[:, 1], values[:, -2]
    cells = np.arange(values.size).reshape(values.shape)
    places = np.empty((members, rows), np.intp)
    np.put_along_axis(places.T, order, cells[:, 1:-1], axis=1)
    lower, higher = cells.ravel() - 1, cells.ravel() + 1

    halves, medians = np.cumsum(weights) * _HALF, np.empty((members, rows))
    first = (np.cumsum(weight[:, 1:-1], axis=1) >= halves[-1]).argmax(axis=1)
    median = cells[:, 1] + first
    up_to = np.einsum("ij,ij->i", weight[:, 1:-1], cells[:, 1:-1] <= median[:, None])
    for member in range(members - 1, 0, -1):
        medians[member] = values.take(median)
        place, half = places[member], halves[member - 1]
        below, above = lower.take(place), higher.take(place)
        higher[below], lower[above] = above, below
        up_to -= (place <= median) * weights[member]
        np.copyto(median, below, where=place == median)
        moving = np.flatnonzero(up_to < half)
        while len(moving):
            median[moving] = reached = higher.take(median.take(moving))
            up_to[moving] = sums = up_to.take(moving) + weight.take(reached)
            moving = moving[sums < half]
        moving = np.flatnonzero(up_to - weight.take(median) >= half)
        while len(moving):
            left = median.take(moving)
            up_to[moving] = sums = up_to.take(moving) - weight.take(left)
            median[moving] = reached = lower.take(left)
            moving = moving[sums - weight.take(reached) >= half]
    medians[0] = votes[:, 0]
    return medians
