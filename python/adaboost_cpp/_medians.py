"""The weighted median of each row's votes after every round, without sorting them each round."""

from collections.abc import Iterator

import numpy as np

from ._model import Floats


def running_medians(votes: Floats, weights: Floats) -> Iterator[Floats]:
    """Yield, for 1, 2, ... members, the least vote at or below which lies half of their weight.

    Each row has a binary tree over the ranks of its votes, whose nodes hold the weight that has
    arrived in their left half. A round adds one weight and walks down once.
    """
    rows, members = votes.shape
    order = np.argsort(votes, axis=1)
    ranks = np.empty((members, rows), np.int32)
    np.put_along_axis(ranks.T, order, np.arange(members, dtype=np.int32), axis=1)
    votes = np.take_along_axis(votes, order, axis=1)
    del order
    depth = (members - 1).bit_length()
    levels = [np.zeros((members >> (depth - level)) * rows + rows) for level in range(depth)]
    row = np.arange(rows)
    for rank, weight, total in zip(ranks, weights, np.cumsum(weights), strict=True):
        node, wanted = np.zeros(rows, np.intp), np.full(rows, total / 2)
        for level, left_weights in enumerate(levels):
            path = rank.astype(np.intp) >> (depth - level - 1)
            left_weights[(path >> 1) * rows + row] += weight * (1 - (path & 1))
            left = left_weights.take(node * rows + row, mode="clip")
            goes_right = left < wanted
            wanted -= left * goes_right
            node = 2 * node + goes_right
        yield votes[row, np.minimum(node, members - 1)]
