"""What stands for a backend's result where there is nothing to learn, as when y has one class."""

from dataclasses import replace

import numpy as np

from .arrays import Floats, Integers
from .backend import Boosted
from .model import TREE, Linears, Model, Ragged, Trees
from .model_edits import input_starts


def single_class_model(levels: Integers, rows: int, count: int) -> Model:
    """``count`` trees of one leaf that name the first class."""
    start = np.arange(count + 1, dtype=np.int64)
    zeros, ones, none = np.zeros(count, np.int32), np.ones(count), np.full(count, -1, np.int32)
    trees = Trees(
        start=start,
        feature=none,
        threshold=np.zeros(count),
        right=none,
        missing_left=np.zeros(count, np.uint8),
        rows=np.full(count, rows, np.int64),
        impurity=np.zeros(count),
        category_start=np.zeros(count + 1, np.int64),
        categories=np.zeros(0, np.int32),
        sums=Ragged(start, zeros, ones),
        votes=Ragged(start, zeros, -ones),
    )
    inputs = int(input_starts(levels)[-1])
    linears = Linears(np.zeros((0, 1, inputs)), np.zeros((0, 1)), np.zeros((0, len(levels))))
    kind = np.full(count, TREE, np.uint8)
    return Model(levels, 1, kind, zeros, ones, trees, linears, np.zeros(1))


def constant_model(levels: Integers, rows: int, intercept: Floats) -> Model:
    """The intercept, and one tree of one leaf that does not vote."""
    model, outputs = single_class_model(levels, rows, 1), len(intercept)
    none = Ragged(np.zeros(2, np.int64), np.zeros(0, np.int32), np.zeros(0))
    coef, fill = model.linears.coef.repeat(outputs, axis=1), model.linears.fill
    return replace(
        model,
        outputs=outputs,
        trees=replace(model.trees, votes=none),
        linears=Linears(coef, np.zeros((0, outputs)), fill),
        intercept=intercept,
    )


def single_class_rounds(levels: Integers, rows: int, is_warm_start: bool) -> Boosted:
    """One perfect round, or none if an earlier fit has had it."""
    count = 0 if is_warm_start else 1
    model, zeros = single_class_model(levels, rows, count), np.zeros(count)
    return Boosted(model, zeros, model.weight / 2, zeros, "perfect", None, 1.0, 0.0)
