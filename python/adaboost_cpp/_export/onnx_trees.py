"""All of a model's trees as one TreeEnsembleRegressor or TreeEnsembleClassifier node.

Those operators, unlike the newer TreeEnsemble, let a leaf vote for several outputs. They add in
double precision but return single. So a classifier decides on the sums before they are rounded,
and for a regressor `_high_and_low` makes up for the rounding.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._data.schema import Schema
from .._engine.arrays import Floats, Integers
from .._engine.model import Model, Trees
from .._engine.ragged import owners
from .onnx_graph import ML, Graph
from .onnx_nodes import node_attributes


@dataclass(frozen=True)
class Votes:
    """Entry ``i`` adds ``value[i]`` to output ``target[i]`` at the leaf ``node[i]``."""

    node: Integers
    target: Integers
    value: Floats
    n_targets: int


def _attributes(
    model: Model, schema: Schema, votes: Votes, base: float | Floats, word: str
) -> dict[str, Any]:
    """The two operators differ in the ``word`` with which the names of the votes begin."""
    attributes, number = node_attributes(model, schema)
    # An empty list of votes is refused, so a zero is added to the last leaf.
    if not len(votes.node):
        votes = Votes(np.array([len(number) - 1]), np.array([0]), np.zeros(1), votes.n_targets)
    return attributes | {
        f"{word}_treeids": owners(model.trees.start)[votes.node],
        f"{word}_nodeids": number[votes.node],
        f"{word}_ids": votes.target,
        f"{word}_weights_as_tensor": votes.value,
        "base_values_as_tensor": np.full(votes.n_targets, base, np.float64),
    }


def rounded_sums(
    graph: Graph, X: str, model: Model, schema: Schema, votes: Votes, base: float | Floats
) -> str:
    """Rows x targets in single precision: ``base`` plus the votes."""
    attributes = _attributes(model, schema, votes, base, "target")
    return graph.add("TreeEnsembleRegressor", X, domain=ML, n_targets=votes.n_targets, **attributes)


def largest_and_sums(
    graph: Graph, X: str, model: Model, schema: Schema, votes: Votes
) -> tuple[str, str]:
    """Of three or more scores: the first of the largest, and all of them rounded to 24 bits.

    The first is found before the rounding, so scores that differ in their last bit are not tied.
    """
    # A power of two changes no bit of the sums, and keeps them in the range of single precision.
    size = max(np.abs(votes.value).max(initial=0), np.abs(model.intercept).max())
    unit = float(np.ldexp(0.5, np.frexp(size)[1]))
    scaled = replace(votes, value=votes.value / unit)
    attributes = _attributes(model, schema, scaled, model.intercept / unit, "class")
    attributes["classlabels_int64s"] = np.arange(votes.n_targets)
    largest = graph.add("TreeEnsembleClassifier", X, domain=ML, **attributes)
    return largest, graph.add("Mul", graph.cast(graph.second_result(), np.float64), unit)


def _high_and_low(trees: Trees, votes: Votes) -> tuple[Votes, float]:
    """Split each vote into a whole number of some unit, and the rest, with a target for each.

    The unit is so coarse that any sum of whole numbers fits a float's 24 bits exactly. Only the
    sum of the small remainders is rounded, which leaves about 45 good bits.
    """
    largest = np.zeros(len(trees.start) - 1)
    np.maximum.at(largest, owners(trees.start)[votes.node], np.abs(votes.value))
    unit = float(np.ldexp(1.0, np.frexp(largest.sum())[1] - 23))
    high = np.rint(votes.value / unit)  # Remainders of both signs keep their sum small.
    value = np.column_stack([high, votes.value / unit - high]).ravel()
    target = (2 * votes.target[:, None] + np.arange(2)).ravel()
    kept = value != 0
    return Votes(votes.node.repeat(2)[kept], target[kept], value[kept], 2 * votes.n_targets), unit


def precise_sums(graph: Graph, X: str, model: Model, schema: Schema, votes: Votes) -> str:
    """Rows x targets in double precision."""
    parts, unit = _high_and_low(model.trees, votes)
    sums = graph.cast(rounded_sums(graph, X, model, schema, parts, 0.0), np.float64)
    pairs = graph.add("Reshape", sums, [-1, votes.n_targets, 2])
    return graph.add("MatMul", pairs, [unit, unit])
