"""The terms of an additive model, as tables and as the trees that hold them.

A term is one balanced tree whose leaves, from left to right, are the cells of its table row by row.
Along a feature the cells are the ranges between its cuts, and then one for missing values.
Categorical columns are ordered, and their first range holds the unknown categories alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._engine.arrays import Floats, Integers, distinct
from .._engine.model import TREE, Model, Ragged, Trees
from .._engine.ragged import owners, starts
from .._engine.single_class import constant_model


@dataclass(frozen=True, eq=False)
class Term:
    """A table over one feature or two. Its arrays have an axis for each, of ``len(cuts) + 2``."""

    features: tuple[int, ...]
    cuts: tuple[Floats, ...]
    scores: Floats  # and an axis of outputs. They average 0 over the training rows.
    errors: Floats  # the standard errors of the scores
    rows: Integers  # how many training rows each cell has
    sums: Floats  # and an axis as in `Trees.sums`: classes, or the weight and the weighted targets


def cell_weights(sums: Floats, is_regression: bool) -> Floats:
    """The weight of each cell's rows, from its sums."""
    return sums[..., 0] if is_regression else sums.sum(axis=-1)


class _Bisection(NamedTuple):
    """A tree over some cells. Node ``i`` has the cells ``low[i]:high[i]``."""

    low: Integers
    high: Integers
    cut: Integers  # the last cell that goes left; -1 at a leaf
    right: Integers


@lru_cache(maxsize=256)
def _bisection(cells: int) -> _Bisection:
    """The root parts the last cell from the rest, and every other node halves its cells."""
    tree = _Bisection(*np.full((4, 2 * cells - 1), -1))
    node, low, high, middle = (np.array([value]) for value in (0, 0, cells, cells - 1))
    while len(node):
        tree.low[node], tree.high[node] = low, high
        node, low, high, middle = (array[high - low > 1] for array in (node, low, high, middle))
        tree.cut[node], tree.right[node] = middle - 1, node + 2 * (middle - low)
        node = np.concatenate([node + 1, tree.right[node]])
        low, high = np.concatenate([low, middle]), np.concatenate([middle, high])
        middle = (low + high) // 2
    return tree


class _Nodes(NamedTuple):
    """As in `Trees`. The last axis is that of the nodes."""

    feature: Integers
    threshold: Floats
    right: Integers
    rows: Integers


def _along(feature: int, cuts: Floats, rows: Integers) -> _Nodes:
    """The tree over one feature, for each list of ``rows``."""
    tree = _bisection(len(cuts) + 2)
    running = rows.cumsum(axis=-1)
    return _Nodes(
        np.where(tree.cut < 0, -1, feature),
        np.concatenate([cuts, [np.inf, 0]])[tree.cut],
        tree.right,
        running[..., tree.high - 1] - (running - rows)[..., tree.low],
    )


def _nodes(features: Sequence[int], cuts: Sequence[Floats], rows: Integers) -> _Nodes:
    """In a pair, a tree over the second feature takes the place of each leaf of the first."""
    inner = _along(features[-1], cuts[-1], rows)
    if len(features) == 1:
        return inner
    outer, size = _along(features[0], cuts[0], rows.sum(axis=1)), len(inner.right)
    place = np.arange(len(outer.right)) + (size - 1) * _bisection(len(rows)).low
    roots = place[outer.feature < 0, None]
    outer = outer._replace(right=place[outer.right])
    inner = inner._replace(right=np.where(inner.right < 0, -1, roots + inner.right))
    nodes = _Nodes(*(np.empty(place[-1] + size, array.dtype) for array in outer))
    for array, above, below in zip(nodes, outer, inner, strict=True):
        array[place] = above
        array[roots + np.arange(size)] = below
    return nodes


def _at_leaves(tables: Sequence[Floats], leaves: Integers, nodes: int) -> Ragged:
    values = np.concatenate([table.reshape(-1, table.shape[-1]) for table in tables])
    lengths = np.zeros(nodes, np.int64)
    lengths[leaves] = values.shape[1]
    index = np.tile(np.arange(values.shape[1], dtype=np.int32), len(values))
    return Ragged(starts(lengths), index, values.ravel())


def as_model(terms: Sequence[Term], n_features: int, rows: int, intercept: Floats) -> Model:
    """A tree per term or, if there is none, one leaf that does not vote."""
    constant = constant_model(np.zeros(n_features, np.int32), rows, intercept)
    if not terms:
        return constant
    parts = [_nodes(term.features, term.cuts, term.rows) for term in terms]
    nodes = _Nodes(*map(np.concatenate, zip(*parts, strict=True)))
    leaves, count = np.flatnonzero(nodes.feature < 0), len(nodes.feature)
    trees = Trees(
        start=starts(np.array([len(part.feature) for part in parts])),
        feature=nodes.feature.astype(np.int32),
        threshold=nodes.threshold,
        right=nodes.right.astype(np.int32),
        missing_left=np.zeros(count, np.uint8),
        rows=nodes.rows,
        impurity=np.zeros(count),
        category_start=np.zeros(count + 1, np.int64),
        categories=np.zeros(0, np.int32),
        sums=_at_leaves([term.sums for term in terms], leaves, count),
        votes=_at_leaves([term.scores for term in terms], leaves, count),
    )
    kind, source = np.full(len(terms), TREE, np.uint8), np.zeros(len(terms), np.int32)
    return replace(constant, kind=kind, source=source, weight=np.ones(len(terms)), trees=trees)


def read_terms(model: Model, errors: Floats) -> tuple[Term, ...]:
    """The terms that `as_model` was given. ``errors`` has a row for each of their cells.

    Raises ``ValueError`` if the trees are not theirs.
    """
    trees = model.trees
    if len(trees.feature) == 1:
        return ()
    leaves = np.flatnonzero(trees.feature < 0)
    scores = trees.votes.value.reshape(len(leaves), model.outputs)
    sums = trees.sums.value.reshape(len(leaves), max(model.outputs, 2))
    first_leaf = starts(np.bincount(owners(trees.start)[leaves]))
    terms = []
    for nodes, cells in zip(pairwise(trees.start), pairwise(first_leaf), strict=True):
        feature, threshold = trees.feature[slice(*nodes)], trees.threshold[slice(*nodes)]
        # The last split is on the second feature, if there is one.
        features = tuple(dict.fromkeys(feature[feature >= 0][[0, -1]].tolist()))
        cuts = tuple(distinct(threshold[feature == one])[:-1] for one in features)
        shape, own = [len(some) + 2 for some in cuts], slice(*cells)
        rows = trees.rows[leaves[own]].reshape(shape)
        found = feature, threshold, trees.right[slice(*nodes)], trees.rows[slice(*nodes)]
        if not all(map(np.array_equal, found, _nodes(features, cuts, rows))):
            raise ValueError("a tree is not the table of a term")
        tables = (array[own].reshape(*shape, -1) for array in (scores, errors, sums))
        terms.append(Term(features, cuts, next(tables), next(tables), rows, next(tables)))
    return tuple(terms)
