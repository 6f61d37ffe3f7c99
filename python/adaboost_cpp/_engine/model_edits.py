"""Operations on the arrays of a `Model`: join several, take one member, drop features."""

from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np

from .arrays import Floats, Integers, distinct
from .model import TREE, Linears, Model, Ragged, Trees
from .ragged import owners, starts

_Store = TypeVar("_Store", Ragged, Trees, Linears)
_NODE_ARRAYS = ("feature", "threshold", "right", "missing_left", "rows", "impurity")


def _join_arrays(arrays: Sequence[Any]) -> Any:
    # An empty store's arrays may lack the shape and the type of the others.
    return np.concatenate([array for array in arrays if len(array)] or arrays[-1:])


def _join_starts(parts: Sequence[Integers]) -> Integers:
    offsets = accumulate((part[-1] for part in parts[:-1]), initial=0)
    shifted = (part[1:] + offset for part, offset in zip(parts, offsets, strict=True))
    return np.concatenate([parts[0][:1], *shifted])


def _join_stores(stores: Sequence[_Store]) -> _Store:
    def joined(name: str) -> Any:
        parts = [getattr(store, name) for store in stores]
        if isinstance(parts[0], Ragged):
            return _join_stores(parts)
        return _join_starts(parts) if name.endswith("start") else _join_arrays(parts)

    return type(stores[0])(*(joined(field.name) for field in fields(stores[0])))


def join_models(models: Sequence[Model]) -> Model:
    """The members of models of which each continues the one before."""
    if len(models) == 1:
        return models[0]
    return replace(
        models[-1],
        kind=np.concatenate([model.kind for model in models]),
        source=np.concatenate([model.source for model in models]),
        weight=np.concatenate([model.weight for model in models]),
        trees=_join_stores([model.trees for model in models]),
        linears=_join_stores([model.linears for model in models]),
        python_members=tuple(member for model in models for member in model.python_members),
    )


def _slice_starts(start: Integers, begin: int, end: int) -> tuple[Integers, slice]:
    return start[begin : end + 1] - start[begin], slice(start[begin], start[end])


def _slice_ragged(ragged: Ragged, nodes: slice) -> Ragged:
    start, entries = _slice_starts(ragged.start, nodes.start, nodes.stop)
    return Ragged(start, ragged.index[entries], ragged.value[entries])


def slice_trees(trees: Trees, begin: int, end: int) -> Trees:
    """The trees ``begin:end``."""
    start, nodes = _slice_starts(trees.start, begin, end)
    category_start, listed = _slice_starts(trees.category_start, nodes.start, nodes.stop)
    return Trees(
        start=start,
        category_start=category_start,
        categories=trees.categories[listed],
        sums=_slice_ragged(trees.sums, nodes),
        votes=_slice_ragged(trees.votes, nodes),
        **{name: getattr(trees, name)[nodes] for name in _NODE_ARRAYS},
    )


def member_model(model: Model, index: int, place: int) -> Model:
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


def member_places(model: Model) -> Integers:
    """Each member's position among the members of its kind."""
    places = np.zeros(len(model.kind), np.intp)
    for kind in distinct(model.kind):
        chosen = model.kind == kind
        places[chosen] = np.arange(np.count_nonzero(chosen))
    return places


def weighted_votes(model: Model) -> Floats:
    """Each entry of ``trees.votes`` times the weight of its tree."""
    trees = model.trees
    weight = model.weight[model.kind == TREE][owners(trees.start)]
    votes: Floats = trees.votes.value * weight[owners(trees.votes.start)]
    return votes


def input_starts(levels: Integers) -> Integers:
    """Where each feature's inputs begin in a perceptron, and where the last one's end."""
    return starts(np.maximum(levels, 1))


def keep_features(model: Model, features: Integers) -> Model:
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
