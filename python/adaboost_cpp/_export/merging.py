"""Stumps merged into one balanced tree per feature, which an export walks in far fewer steps."""

from dataclasses import replace

import numpy as np

from .._engine.arrays import Floats, Integers, distinct
from .._engine.model import TREE, Model, Ragged, Trees
from .._engine.ragged import starts
from .._inspect.stumps import Steps, merge_stumps

# Of a node: its feature, threshold, right child and listed categories, and the scores of a leaf.
Node = tuple[int, float, int, Integers, Floats]
_NO_CATEGORIES = np.empty(0, np.int32)


def _balanced_tree(steps: Steps, categorical: bool) -> list[Node]:
    """In preorder. Missing values and unlisted categories go right at every split."""
    scores, cuts = steps.scores, np.append(steps.cuts, np.inf)
    if categorical:  # Categories with the same scores share a leaf.
        codes = steps.cuts.astype(np.int32)
        shared, group = np.unique(scores[:-1], axis=0, return_inverse=True)
        scores, group = np.vstack([shared, scores[-1]]), group.ravel()
    nodes: list[Node] = []
    nothing = np.zeros(scores.shape[1])

    def grow(low: int, high: int) -> None:
        if high - low == 1:
            nodes.append((-1, 0.0, -1, _NO_CATEGORIES, scores[low]))
            return
        middle = (low + high) // 2
        threshold = 0.0 if categorical else cuts[middle - 1]
        listed = codes[(low <= group) & (group < middle)] if categorical else _NO_CATEGORIES
        nodes.append((steps.feature, threshold, len(nodes) + 2 * (middle - low), listed, nothing))
        grow(low, middle)
        grow(middle, high)

    grow(0, len(scores))
    return nodes


def _as_trees(forest: list[list[Node]]) -> Trees:
    """With only what prediction reads."""
    feature, threshold, right, listed, scores = zip(*(n for t in forest for n in t), strict=True)
    table, zeros = np.array(scores), np.zeros(len(feature), np.uint8)
    node, output = np.nonzero(table)
    votes = Ragged(starts(np.count_nonzero(table, axis=1)), output, table[node, output])
    return Trees(
        start=starts([len(tree) for tree in forest]),
        feature=np.array(feature),
        threshold=np.array(threshold),
        right=np.array(right),
        missing_left=zeros,
        rows=zeros,
        impurity=zeros.astype(np.float64),
        category_start=starts([len(codes) for codes in listed]),
        categories=np.concatenate(listed),
        sums=votes,
        votes=votes,
    )


def merged(model: Model) -> Model:
    """A model of stumps with the same scores, provided that all sums of its votes are exact."""
    # A merged leaf votes for every class, where the leaf of a stump may vote for only one.
    features = len(distinct(model.trees.feature))
    if 2 * features * model.outputs >= len(model.trees.votes.value):
        return model
    base, functions = merge_stumps(model, centred=False)
    forest = [_balanced_tree(steps, bool(model.levels[steps.feature])) for steps in functions]
    forest.append([(-1, 0.0, -1, _NO_CATEGORIES, base)])
    kind, source = np.full(len(forest), TREE, np.uint8), np.zeros(len(forest), np.int32)
    return replace(
        model, kind=kind, source=source, weight=np.ones(len(forest)), trees=_as_trees(forest)
    )
