"""scikit-learn's fitted trees as the arrays of a `Model`."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.parameters import MAX_TARGET
from .._engine.algorithms import Vote
from .._engine.arrays import Floats, Integers
from .._engine.model import TREE, Linears, Model, Ragged, Trees
from .._engine.model_edits import join_models
from .._engine.ragged import starts

_BLOCK_VALUES = 2**17  # Trees are converted in blocks of about so many nodes times classes.
_SHARES_ERROR = 1e-6  # A leaf whose class shares miss 1 by more does not hold shares.


class SourceTree(NamedTuple):
    """A ``tree_``, and what its numbers stand for in the ensemble."""

    nodes: Any
    features: Integers | None = None  # the column of X that each of its features is
    classes: Integers | None = None  # the position of each of its classes among all


def moved_thresholds(thresholds: Floats) -> Floats:
    """For each threshold, the largest float64 whose nearest float32 is not above it.

    scikit-learn rounds X to float32 before it compares. With these, X needs no rounding.
    """
    with np.errstate(all="ignore"):  # The neighbours may be infinite or subnormal.
        below = thresholds.astype(np.float32)
        below = np.where(below > thresholds, np.nextafter(below, np.float32(-np.inf)), below)
        middle = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
        # The middle itself is rounded to whichever neighbour is even.
        moved = np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))
    return np.where(np.isnan(moved), -np.inf, moved)  # No number is at or below NaN.


def _preorder(roots: Integers, left: Integers, right: Integers) -> tuple[Integers, Integers]:
    """The nodes that the roots lead to, in preorder, and the size of each node's subtree.

    Trees with ``max_leaf_nodes`` are stored in another order, and pruning by hand leaves nodes that
    nothing leads to. All trees are walked together, a depth at a time.
    """
    by_depth, splits, reached = [], roots[left[roots] >= 0], len(roots)
    while len(splits):
        by_depth.append((splits, left[splits], right[splits]))
        nodes = np.concatenate(by_depth[-1][1:])
        splits, reached = nodes[left[nodes] >= 0], reached + len(nodes)
        if reached > len(left):
            raise ValueError("from_sklearn found nodes that do not form a tree.")
    size, place = np.ones(len(left), np.intp), np.empty(len(left), np.intp)
    for splits, lefts, rights in reversed(by_depth):
        size[splits] = 1 + size[lefts] + size[rights]
    order = np.empty(reached, np.intp)
    place[roots] = starts(size[roots])[:-1]
    order[place[roots]] = roots
    for splits, lefts, rights in by_depth:
        first = place[splits] + 1
        second = first + size[lefts]
        place[lefts], place[rights] = first, second
        order[first], order[second] = lefts, rights
    return order, size


def _of_leaves(table: Floats, leaves: Integers, nodes: int) -> Ragged:
    """A row of the table for each leaf, without its zeros."""
    entries = np.flatnonzero(table)
    row, index = np.divmod(entries, table.shape[1])
    counts = np.bincount(leaves[row], minlength=nodes)
    return Ragged(starts(counts), index.astype(np.int32), table.take(entries))


def _votes(values: Floats, vote: Vote) -> Floats:
    """Leaves x outputs, given each leaf's class shares or its target."""
    if vote is Vote.NUMBER:
        return values
    if vote is Vote.CLASS:
        values = (values.argmax(axis=1)[:, None] == np.arange(values.shape[1])).astype(np.float64)
    if values.shape[1] == 1:
        return -values
    return values[:, 1:] - values[:, :1] if values.shape[1] == 2 else values


def _check_values(values: Floats, share: Floats, vote: Vote) -> None:
    if not (share >= 0).all() or (vote is not Vote.NUMBER and values.min() < 0):
        raise ValueError("from_sklearn cannot take trees that were fitted with negative weights.")
    if not np.abs(values).max() <= MAX_TARGET:
        raise ValueError(f"from_sklearn cannot take a leaf that is NaN or beyond {MAX_TARGET:g}.")
    if vote is not Vote.NUMBER and np.abs(values.sum(axis=1) - 1).max() > _SHARES_ERROR:
        raise ValueError(
            "from_sklearn found a leaf whose class shares do not sum to 1. scikit-learn before 1.4 "
            "stored counts there, which later versions misread: fit the model again."
        )


def _values(tree: SourceTree, width: int) -> Floats:
    """Nodes x all classes, or nodes x 1 in regression."""
    own: Floats = tree.nodes.value[:, 0]
    if tree.classes is None:
        return own
    values = np.zeros((len(own), width))
    values[:, tree.classes] = own
    return values


def _columns(tree: SourceTree) -> Integers:
    own: Integers = tree.nodes.feature
    return own if tree.features is None else tree.features.take(own, mode="clip")


def _convert(block: Sequence[SourceTree], width: int, vote: Vote) -> tuple[Trees, Floats]:
    """The trees, and the class shares or the target of each leaf."""

    def joined(name: str) -> NDArray[Any]:
        return np.concatenate([getattr(tree.nodes, name) for tree in block])

    counts = [tree.nodes.node_count for tree in block]
    roots = starts(counts)[:-1]
    left, shift = joined("children_left"), roots.repeat(counts)
    left = np.where(left < 0, -1, left + shift)
    order, size = _preorder(roots, left, joined("children_right") + shift)
    start, left = starts(size[roots]), left[order]
    is_split = left >= 0
    splits, leaves = np.flatnonzero(is_split), np.flatnonzero(~is_split)

    weights = joined("weighted_n_node_samples")
    share = weights[order] / weights[roots].repeat(size[roots])
    values = np.concatenate([_values(tree, width) for tree in block]).take(order[leaves], axis=0)
    _check_values(values, share, vote)
    sums = np.column_stack([np.ones(len(values)), values]) if vote is Vote.NUMBER else values

    def at_splits(own: NDArray[Any], at_leaf: float, dtype: Any) -> NDArray[Any]:
        array = np.full(len(order), at_leaf, dtype)
        array[splits] = own
        return array

    sources, own_roots = order[splits], start[:-1].repeat(size[roots] // 2)
    trees = Trees(
        start=start,
        feature=at_splits(np.concatenate([*map(_columns, block)])[sources], -1, np.int32),
        threshold=at_splits(moved_thresholds(joined("threshold")[sources]), 0, np.float64),
        right=at_splits(splits + 1 + size[left[splits]] - own_roots, -1, np.int32),
        missing_left=at_splits(joined("missing_go_to_left")[sources] != 0, 0, np.uint8),
        rows=joined("n_node_samples")[order].astype(np.int64, copy=False),
        impurity=np.nan_to_num(joined("impurity")[order] * share, posinf=0, neginf=0),
        category_start=np.zeros(len(order) + 1, np.int64),
        categories=np.zeros(0, np.int32),
        sums=_of_leaves(sums * share[leaves, None], leaves, len(order)),
        votes=_of_leaves(_votes(values, vote), leaves, len(order)),
    )
    return trees, values


def _blocks(trees: Sequence[SourceTree], width: int) -> Iterator[Sequence[SourceTree]]:
    nodes = sum(tree.nodes.node_count for tree in trees)
    step = max(len(trees) * _BLOCK_VALUES // (nodes * width), 1)
    return (trees[begin : begin + step] for begin in range(0, len(trees), step))


def convert_trees(
    trees: Sequence[SourceTree], n_features: int, n_classes: int, vote: Vote
) -> tuple[Model, Floats | None]:
    """A model whose members each weigh 1, and its `Imported.two_shares`. In regression there are
    0 classes."""
    width, outputs = max(n_classes, 1), n_classes if n_classes > 2 else 1
    levels, intercept = np.zeros(n_features, np.int32), np.zeros(outputs)
    linears = Linears(
        np.zeros((0, outputs, n_features)), np.zeros((0, outputs)), np.zeros((0, n_features))
    )
    models, shares = [], []
    for block in _blocks(trees, width):
        converted, values = _convert(block, width, vote)
        kind, source = np.full(len(block), TREE, np.uint8), np.zeros(len(block), np.int32)
        weight = np.ones(len(block))
        models.append(Model(levels, outputs, kind, source, weight, converted, linears, intercept))
        if n_classes == 2 and vote is Vote.SHARES:
            shares.append(values)
    is_pure = all(((own == 0) | (own == 1)).all() for own in shares)
    return join_models(models), None if is_pure else np.concatenate(shares)
