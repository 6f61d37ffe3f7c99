"""Shapley values of a tree.

A coalition's value is the tree's expected vote when only its features are known: at a split on any
other feature, a row goes both ways in proportion to the training rows. That is a sum over leaves,
and each leaf's term is a product with one factor per feature on its path.
"""

from math import comb

import numpy as np

from .._engine.arrays import Floats
from .data import Columns
from .members import TreeMember, paths


def tree_shapley(
    tree: TreeMember, columns: Columns, shape: tuple[int, ...]
) -> tuple[Floats, Floats]:
    """Values of the given shape, rows x features x outputs, and the base value per output."""
    values, base = np.zeros(shape), np.zeros(shape[2])
    for leaf, path in paths(tree):
        known: dict[int, Floats] = {}  # per row, 1 if the feature lets it reach the leaf
        unknown: dict[int, float] = {}  # the share of training rows that the feature lets through
        for node, side in path:
            assert node.split
            feature = node.split.feature
            passes = node.split.goes_left(columns[feature]) == (side == 0)
            known[feature] = known.get(feature, np.ones(shape[0])) * passes
            share = node.children[side].rows / max(node.rows, 1)
            unknown[feature] = unknown.get(feature, 1.0) * share
        base += np.prod(list(unknown.values())) * leaf.votes

        players = len(known)
        size_weights = np.array([1 / (players * comb(players - 1, s)) for s in range(players)])
        for feature in known:
            # by_size[s] sums the other features' factors over their coalitions of size s.
            by_size = np.zeros((players, shape[0]))
            by_size[0] = 1
            for other in known.keys() - {feature}:
                by_size = by_size * unknown[other] + np.roll(by_size, 1, axis=0) * known[other]
            effect = (known[feature] - unknown[feature]) * (size_weights @ by_size)
            values[:, feature] += np.outer(effect, leaf.votes)
    return values, base
