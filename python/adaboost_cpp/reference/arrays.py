"""From members to the plain arrays of a `Model`, and back."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._engine.arrays import Floats, Integers
from .._engine.model import LINEAR, PYTHON, TREE, Linears, Model, Ragged, Trees
from .members import Hypothesis, LinearMember, Member, Node, TreeMember, input_starts
from .splits import Split


def _starts(pieces: Sequence[Any]) -> Integers:
    return np.cumsum([0, *map(len, pieces)], dtype=np.int64)


def _joined(pieces: Sequence[Any], dtype: DTypeLike) -> NDArray[Any]:
    return np.concatenate([np.empty(0, dtype), *pieces]).astype(dtype)


def _ragged(vectors: Sequence[Floats]) -> Ragged:
    indices = [np.flatnonzero(vector) for vector in vectors]
    values = [vector[vector != 0] for vector in vectors]
    return Ragged(_starts(indices), _joined(indices, np.int32), _joined(values, np.float64))


def _pack_trees(trees: Sequence[TreeMember]) -> Trees:
    nodes = [node for tree in trees for node in tree.nodes]
    number = {node: index for tree in trees for index, node in enumerate(tree.nodes)}
    no_split = Split(-1, missing_left=False)
    splits = [node.split or no_split for node in nodes]
    categories = [split.categories for split in splits]
    return Trees(
        start=_starts([tree.nodes for tree in trees]),
        feature=np.array([split.feature for split in splits], np.int32),
        threshold=np.array([split.threshold for split in splits], np.float64),
        right=np.array([number[n.children[1]] if n.split else -1 for n in nodes], np.int32),
        missing_left=np.array([split.missing_left for split in splits], np.uint8),
        rows=np.array([node.rows for node in nodes], np.int64),
        impurity=np.array([node.impurity for node in nodes], np.float64),
        category_start=_starts(categories),
        categories=_joined(categories, np.int32),
        sums=_ragged([node.sums for node in nodes]),
        votes=_ragged([node.votes for node in nodes]),
    )


def _kind(hypothesis: Hypothesis) -> int:
    return {TreeMember: TREE, LinearMember: LINEAR}.get(type(hypothesis), PYTHON)


def pack(members: Sequence[Member], levels: Integers, intercept: Floats) -> Model:
    """The model that consists of these members, with an intercept per output."""
    outputs = len(intercept)
    hypotheses = [member.hypothesis for member in members]
    linears = [h for h in hypotheses if isinstance(h, LinearMember)]
    count, inputs = len(linears), input_starts(levels)[-1]
    return Model(
        levels=np.asarray(levels, np.int32),
        outputs=outputs,
        kind=np.array([_kind(h) for h in hypotheses], np.uint8),
        source=np.array([member.source for member in members], np.int32),
        weight=np.array([member.weight for member in members], np.float64),
        trees=_pack_trees([h for h in hypotheses if isinstance(h, TreeMember)]),
        linears=Linears(
            np.reshape([h.coef for h in linears], (count, outputs, inputs)),
            np.reshape([h.intercept for h in linears], (count, outputs)),
            np.reshape([h.fill for h in linears], (count, len(levels))),
        ),
        intercept=intercept,
        python_members=tuple(h for h in hypotheses if _kind(h) == PYTHON),
    )


def _unpack_tree(trees: Trees, begin: int, end: int, outputs: int) -> TreeMember:
    nodes = [Node(int(trees.rows[i]), float(trees.impurity[i])) for i in range(begin, end)]
    for i, node in enumerate(nodes, begin):
        if trees.feature[i] < 0:
            stored = slice(*trees.votes.start[i : i + 2])
            node.votes = np.zeros(outputs)
            node.votes[trees.votes.index[stored]] = trees.votes.value[stored]
        else:
            listed = trees.categories[slice(*trees.category_start[i : i + 2])]
            feature, missing_left = int(trees.feature[i]), bool(trees.missing_left[i])
            node.split = Split(feature, missing_left, float(trees.threshold[i]), listed)
            node.children = [nodes[i - begin + 1], nodes[trees.right[i]]]
    return TreeMember(nodes[0])


def unpack(model: Model) -> list[Member]:
    """A model's members, with all that they need to vote."""
    linears = zip(model.linears.coef, model.linears.intercept, model.linears.fill, strict=True)
    stores: dict[int, Any] = {
        TREE: (
            _unpack_tree(model.trees, *ends, model.outputs) for ends in pairwise(model.trees.start)
        ),
        LINEAR: (LinearMember(model.levels, *parts) for parts in linears),
        PYTHON: iter(model.python_members),
    }
    return [
        Member(next(stores[kind]), int(source), float(weight))
        for kind, source, weight in zip(model.kind, model.source, model.weight, strict=True)
    ]
