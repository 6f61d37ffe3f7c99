"""All of a model's trees as one TreeEnsembleRegressor node.

That operator, unlike the newer TreeEnsemble, lets a leaf vote for several outputs. It adds in
double precision but returns single, which `_high_and_low` makes up for.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._export import listed_keys, text_columns
from ._model import Floats, Integers, Model, Trees
from ._onnx_graph import ML, Graph
from ._schema import Schema
from ._structure import owners

MODES = np.array([b"LEAF", b"BRANCH_LEQ"], dtype=object)


@dataclass(frozen=True)
class Votes:
    """Entry ``i`` adds ``value[i]`` to output ``target[i]`` at the leaf ``node[i]``."""

    node: Integers
    target: Integers
    value: Floats
    n_targets: int


def _category_tests(model: Model, schema: Schema) -> tuple[Integers, Floats, NDArray[np.bool_]]:
    """Each split on categories as tests ``x <= bound``, of which the first that holds decides.

    Returns each test's node, its bound, and whether it ends a run of listed categories. Tests of
    equality would be plainer, but onnxruntime folds those together, and does so wrongly where the
    leaves below differ in anything but their first vote.
    """
    keys, node = listed_keys(model, schema), owners(model.trees.category_start)
    is_code = np.isin(model.trees.feature[node], list(text_columns(schema)))
    below = np.minimum(np.nextafter(keys, -np.inf), keys - np.finfo(np.float64).tiny)
    joined = is_code[1:] & (np.diff(node) == 0) & (np.diff(keys) == 1)
    needed = np.ones((len(keys), 2), bool)
    needed[1:, 0] = needed[:-1, 1] = ~joined
    entry, ends_run = np.nonzero(needed)
    return node[entry], np.column_stack([below, keys])[needed], ends_run > 0


def _node_attributes(model: Model, schema: Schema) -> tuple[dict[str, Any], Integers]:
    """The operator's nodes, and the number that each of ours has within its tree.

    A split on categories becomes a chain of tests that share their two children.
    """
    trees = model.trees
    tested, bounds, ends_run = _category_tests(model, schema)
    tests = np.bincount(tested, minlength=len(trees.feature))
    first = np.concatenate([[0], np.cumsum(np.maximum(tests, 1))])
    tree = owners(trees.start)
    root = trees.start[tree]
    number = first[:-1] - first[root]

    node = owners(first)
    link = np.arange(len(node)) - first[node]
    split, in_chain = trees.feature[node] >= 0, tests[node] > 0
    left = np.where(split, number[node] + np.maximum(tests[node], 1), 0)
    right = np.where(split, number[root + trees.right][node], 0)
    missing_left = trees.missing_left[node] > 0
    values, true_is_left = trees.threshold[node], np.ones(len(node), bool)
    values[in_chain], true_is_left[in_chain] = bounds, ends_run != missing_left[in_chain]
    otherwise = np.where(in_chain & missing_left, left, right)
    return {
        "nodes_treeids": tree[node],
        "nodes_nodeids": number[node] + link,
        "nodes_featureids": np.maximum(trees.feature[node], 0),
        "nodes_modes": MODES[split.astype(np.intp)],
        "nodes_values_as_tensor": values,
        "nodes_truenodeids": np.where(true_is_left, left, right),
        "nodes_falsenodeids": np.where(link + 1 < tests[node], number[node] + link + 1, otherwise),
        "nodes_missing_value_tracks_true": (missing_left & ~in_chain).astype(np.int64),
    }, number


def rounded_sums(
    graph: Graph, X: str, model: Model, schema: Schema, votes: Votes, base: float
) -> str:
    """Rows x targets in single precision: ``base`` plus the votes."""
    attributes, number = _node_attributes(model, schema)
    # The operator refuses an empty list of votes, so a zero is added to the last leaf.
    if not len(votes.node):
        votes = Votes(np.array([len(number) - 1]), np.array([0]), np.zeros(1), votes.n_targets)
    return graph.add(
        "TreeEnsembleRegressor",
        X,
        domain=ML,
        n_targets=votes.n_targets,
        target_treeids=owners(model.trees.start)[votes.node],
        target_nodeids=number[votes.node],
        target_ids=votes.target,
        target_weights_as_tensor=votes.value,
        base_values_as_tensor=np.full(votes.n_targets, base, np.float64),
        **attributes,
    )


def _high_and_low(trees: Trees, votes: Votes) -> tuple[Votes, float]:
    """Split each vote into a whole number of some unit, and the rest, with a target for each.

    The unit is so coarse that any sum of whole numbers fits a float's 24 bits exactly. Only the
    sum of the small remainders is rounded, which leaves about 45 good bits.
    """
    largest = np.zeros(len(trees.start) - 1)
    np.maximum.at(largest, owners(trees.start)[votes.node], np.abs(votes.value))
    unit = float(np.ldexp(1.0, np.frexp(largest.sum())[1] - 23))
    high = np.trunc(votes.value / unit)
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
