"""The size of a model as ONNX, worked out before any of the graph is built."""

import numpy as np

from .._engine.algorithms import Aggregation
from .._engine.arrays import Floats
from .._engine.model import Model
from .._engine.ragged import starts
from .._fitted.record import Fitted
from .onnx_nodes import MODES, fork_counts
from .preparation import text_columns

MOST_BYTES = 2**31 - 1  # of a protobuf message
_MARGIN = 1.03  # The sizes of ids are means, which can be a little too low.
_DOUBLE = 8
_LEAST_INTEGER = 2  # in a list: a byte for the tag, and a byte for every 7 bits


def _integer_bytes(count: Floats | int) -> Floats:
    """The mean size in a list of the integers from 0 up to ``count``."""
    longer = sum(np.maximum(count - 128.0**length, 0) for length in range(1, 5))
    return np.asarray(_LEAST_INTEGER + longer / np.maximum(count, 1))


def _added_nodes(model: Model, fitted: Fitted) -> Floats:
    """Per tree, how many more nodes its splits on categories take: see `onnx_nodes`."""
    trees = model.trees
    if not len(trees.categories):
        return np.zeros(len(trees.start) - 1)
    splits = np.flatnonzero(np.diff(trees.category_start))
    begin, end = trees.category_start[splits], trees.category_start[splits + 1]
    # Each run of codes takes two tests. A category that is a number is a run of its own.
    breaks = starts(np.diff(trees.categories) != 1)
    is_text = np.isin(trees.feature[splits], list(text_columns(fitted.schema)))
    tests = 2 * np.where(is_text, breaks[end - 1] - breaks[begin] + 1, end - begin)
    tree = np.searchsorted(trees.start, splits, "right") - 1
    added = tests - 1 + 2 * fork_counts(tests)
    return np.bincount(tree, added, len(trees.start) - 1).astype(np.float64)


def onnx_bytes(fitted: Fitted, model: Model) -> float:
    """A little more than the trees and the coefficients will take. The rest is small."""
    trees = model.trees
    own = np.diff(trees.start)
    nodes = own + _added_nodes(model, fitted)
    leaves, votes = (own + 1) / 2, np.diff(trees.votes.start[trees.start]).astype(np.float64)
    targets = model.outputs
    if fitted.algorithm.aggregation is Aggregation.MEDIAN:
        # A leaf votes with a rank, for its tree's target. The ranked values are stored too.
        votes, targets = leaves * (1 + 1 / 2), len(own)
    elif fitted.link is None or len(model.linears.coef):
        votes, targets = 2 * votes, 2 * targets  # a high and a low part

    node, ids = _integer_bytes(nodes), _integer_bytes(nodes) + _integer_bytes(len(own))
    leaf_mode, split_mode = (len(mode) + 2 for mode in MODES)
    every_node = ids + _DOUBLE + _LEAST_INTEGER
    leaf = every_node + leaf_mode + 3 * _LEAST_INTEGER
    split = every_node + split_mode + 2 * node + _integer_bytes(len(model.levels))
    vote = ids + _DOUBLE + _integer_bytes(targets)
    size = (leaves * leaf + (nodes - leaves) * split + votes * vote).sum()
    # A coefficient is stored up to three times: as a slope, times the fill, and by category.
    return _MARGIN * float(size) + 3 * model.linears.coef.nbytes


def require_room(fitted: Fitted, model: Model) -> None:
    size = onnx_bytes(fitted, model)
    if size > MOST_BYTES:
        raise ValueError(
            f"This model would take about {size / 2**30:.1f} GiB as ONNX, but protobuf holds at "
            "most 2 GiB. Fit fewer or smaller trees, or use save or to_c."
        )
