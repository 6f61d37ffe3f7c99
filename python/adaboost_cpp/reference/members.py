"""Fitted weak learners, and how each votes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from .._engine.arrays import Floats, Integers
from .._engine.backend import PythonMember
from .data import Columns, class_votes, top_class
from .splits import Split


@dataclass(eq=False)
class Node:
    """A node of a tree: a split and two children, or a leaf's sums and votes."""

    rows: int
    impurity: float
    split: Split | None = None
    children: list["Node"] = field(default_factory=list)
    sums: Floats = field(default_factory=lambda: np.empty(0))
    votes: Floats = field(default_factory=lambda: np.empty(0))


class TreeMember:
    """A fitted tree, with its nodes in preorder."""

    def __init__(self, root: Node) -> None:
        self.nodes: list[Node] = []
        waiting = [root]
        while waiting:
            self.nodes.append(waiting.pop())
            waiting += reversed(self.nodes[-1].children)

    def leaves(self, columns: Columns) -> Integers:
        """The number of the leaf that each row reaches."""
        leaves = np.empty(len(columns.rows), np.int32)
        reached = {self.nodes[0]: np.arange(len(leaves))}
        for number, node in enumerate(self.nodes):
            rows = reached.pop(node)
            leaves[rows] = number
            if node.split:
                left = node.split.goes_left(columns[node.split.feature][rows])
                reached.update(zip(node.children, [rows[left], rows[~left]], strict=True))
        return leaves

    def votes(self, columns: Columns) -> Floats:
        nothing = np.zeros_like(self.nodes[-1].votes)
        table = np.array([nothing if node.split else node.votes for node in self.nodes])
        return np.asarray(table[self.leaves(columns)])


def refuse_infinity(x: Floats) -> None:
    if np.isinf(x).any():
        raise ValueError("Input X contains infinity, which perceptrons cannot weigh.")


def linear_inputs(x: Floats, n_categories: int, fill: float) -> tuple[Integers, Floats]:
    """Per row, which of a feature's inputs is set, and to what."""
    if not n_categories:
        refuse_infinity(x)
        return np.zeros(len(x), np.intp), np.where(np.isnan(x), fill, x)
    known = np.isin(x, np.arange(n_categories))
    return np.where(known, x, 0).astype(np.intp), known.astype(np.float64)


def input_starts(levels: Integers) -> Integers:
    """Where each feature's inputs begin, and where the last one's end."""
    return np.append(0, np.maximum(levels, 1).cumsum())


@dataclass(eq=False)
class LinearMember:
    """A fitted perceptron, in the user's units."""

    levels: Integers
    coef: Floats  # outputs x inputs
    intercept: Floats
    fill: Floats

    def votes(self, columns: Columns) -> Floats:
        scores = np.tile(self.intercept, (len(columns.rows), 1))
        for feature, start in enumerate(input_starts(self.levels)[:-1]):
            offset, x = linear_inputs(columns[feature], self.levels[feature], self.fill[feature])
            scores += self.coef.T[start + offset] * x[:, None]
        return class_votes(top_class(scores), len(self.intercept))


Hypothesis: TypeAlias = TreeMember | LinearMember | PythonMember


class Member(NamedTuple):
    """A hypothesis as part of an ensemble."""

    hypothesis: Hypothesis
    source: int  # the place of its learner in the caller's list
    weight: float


def paths(tree: TreeMember) -> Iterator[tuple[Node, list[tuple[Node, int]]]]:
    """Each leaf, with the nodes above it and the side (0 is left) taken at each."""
    above: dict[Node, list[tuple[Node, int]]] = {tree.nodes[0]: []}
    for node in tree.nodes:
        path = above.pop(node)
        for side, child in enumerate(node.children):
            above[child] = [*path, (node, side)]
        if not node.split:
            yield node, path
