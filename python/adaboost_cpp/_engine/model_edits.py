"""Operations on the arrays of a `Model`: join two, take one member, drop features."""

from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np

from .arrays import Integers
from .model import TREE, Linears, Model, Ragged, Trees

_Store = TypeVar("_Store", Ragged, Trees, Linears)
NODE_ARRAYS = ("feature", "threshold", "right", "missing_left", "rows", "impurity")


def _join_stores(first: _Store, second: _Store) -> _Store:
    def joined(name: str) -> Any:
        a, b = getattr(first, name), getattr(second, name)
        if isinstance(a, Ragged):
            return _join_stores(a, b)
        if name.endswith("start"):
            return np.concatenate([a, b[1:] + a[-1]])
        return np.concatenate([a, b]) if len(a) and len(b) else (a if len(a) else b)

    return type(first)(*(joined(field.name) for field in fields(first)))


def join(first: Model, second: Model) -> Model:
    """The members of one model, then those of the model that continues it."""
    return replace(
        first,
        kind=np.concatenate([first.kind, second.kind]),
        source=np.concatenate([first.source, second.source]),
        weight=np.concatenate([first.weight, second.weight]),
        trees=_join_stores(first.trees, second.trees),
        linears=_join_stores(first.linears, second.linears),
        intercept=second.intercept,
        python_members=first.python_members + second.python_members,
    )


def _cut(start: Integers, begin: int, end: int) -> tuple[Integers, slice]:
    return start[begin : end + 1] - start[begin], slice(start[begin], start[end])


def _slice_ragged(ragged: Ragged, nodes: slice) -> Ragged:
    start, entries = _cut(ragged.start, nodes.start, nodes.stop)
    return Ragged(start, ragged.index[entries], ragged.value[entries])


def slice_trees(trees: Trees, begin: int, end: int) -> Trees:
    """The trees ``begin:end``."""
    start, nodes = _cut(trees.start, begin, end)
    category_start, listed = _cut(trees.category_start, nodes.start, nodes.stop)
    return Trees(
        start=start,
        category_start=category_start,
        categories=trees.categories[listed],
        sums=_slice_ragged(trees.sums, nodes),
        votes=_slice_ragged(trees.votes, nodes),
        **{name: getattr(trees, name)[nodes] for name in NODE_ARRAYS},
    )


def member(model: Model, index: int, place: int) -> Model:
    """A tree or a perceptron as a model of its own. ``place`` counts among those of its kind."""
    is_tree = model.kind[index] == TREE
    kept = slice(0, 0) if is_tree else slice(place, place + 1)
    linears = model.linears
    return replace(
        model,
        kind=model.kind[index : index + 1],
        source=np.zeros(1, np.int32),
        weight=np.ones(1),
        trees=slice_trees(model.trees, *((place, place + 1) if is_tree else (0, 0))),
        linears=Linears(linears.coef[kept], linears.intercept[kept], linears.fill[kept]),
        intercept=np.zeros(model.outputs),
        python_members=(),
    )


def input_starts(levels: Integers) -> Integers:
    """Where each feature's inputs begin in a perceptron, and where the last one's end."""
    return np.concatenate([[0], np.cumsum(np.maximum(levels, 1))])


def narrow(model: Model, features: Integers) -> Model:
    """A model that uses only these sorted features, renumbered to be given only them."""
    feature, linears = model.trees.feature, model.linears
    if not np.isin(feature[feature >= 0], features).all():
        raise ValueError("The model is damaged: a member splits a feature that it did not draw.")
    renumbered = np.where(feature < 0, -1, np.searchsorted(features, feature)).astype(np.int32)
    if len(linears.coef):
        is_kept = np.isin(np.arange(len(model.levels)), features)
        inputs = np.repeat(is_kept, np.diff(input_starts(model.levels)))
        linears = Linears(
            linears.coef.compress(inputs, axis=2),
            linears.intercept,
            linears.fill.compress(is_kept, axis=1),
        )
    trees = replace(model.trees, feature=renumbered)
    return replace(model, levels=model.levels[features], trees=trees, linears=linears)


def constant(levels: Integers, rows: int, count: int) -> Model:
    """``count`` trees of one leaf that name the first class: the model of a single class."""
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
