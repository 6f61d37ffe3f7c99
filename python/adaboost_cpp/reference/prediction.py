"""Prediction: ask each member in turn, and add up the votes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arrays import Floats, Integers
from .._engine.backend import Values
from .._engine.model import Model
from . import soundness
from .arrays import unpack
from .data import Columns, top_class
from .members import LinearMember, Member, TreeMember
from .shapley import tree_shapley


def weighted_medians(votes: Floats, weights: Floats) -> Floats:
    """Per row, the least vote at or below which lies half of the weight."""
    order = np.argsort(votes, axis=1, kind="stable")
    cumulative = weights[order].cumsum(axis=1)
    middle = (cumulative >= 0.5 * cumulative[:, -1:]).argmax(axis=1)
    rows = np.arange(len(votes))
    return np.asarray(votes[rows, order[rows, middle]])


def staged_medians(votes: Floats, weights: Floats, threads: int, first: int = 0) -> Floats:
    """Stages x rows: `weighted_medians` of the members up to each one from ``first`` on."""
    ends = range(first + 1, len(weights) + 1)
    return np.array([weighted_medians(votes[:, :end], weights[:end]) for end in ends])


class Predictor:
    """A model made ready to predict. There is only ever one thread."""

    def __init__(self, model: Model) -> None:
        soundness.check(model)
        self.model = model
        self.members = unpack(model)
        self.trees = [m.hypothesis for m in self.members if isinstance(m.hypothesis, TreeMember)]

    def scores(self, values: Values, threads: int, begin: int = 0, end: int = -1) -> Floats:
        columns = self._columns(values)
        scores = np.zeros((values.shape[0], self.model.outputs))
        for member in self.members[begin : None if end < 0 else end]:
            scores += member.weight * self._votes(member, columns)
        return scores + self.model.intercept if begin == 0 else scores

    def labels(
        self, values: Values, threads: int, cut: float, names: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        codes = top_class(self.scores(values, threads), cut if self.model.outputs == 1 else 0.0)
        return codes if names is None else names.take(codes, mode="clip")

    def votes(self, values: Values, threads: int, end: int = -1) -> Floats:
        columns = self._columns(values)
        members = self.members[: None if end < 0 else end]
        votes = np.zeros((values.shape[0], len(members)))
        for index, member in enumerate(members):
            votes[:, index] = self._votes(member, columns)[:, 0]
        return votes

    def medians(self, values: Values, threads: int) -> Floats:
        return weighted_medians(self.votes(values, threads), self.model.weight)

    def leaves(self, values: Values, threads: int) -> Integers:
        columns = self._columns(values)
        leaves = np.zeros((values.shape[0], len(self.trees)), np.int32)
        for index, tree in enumerate(self.trees):
            leaves[:, index] = tree.leaves(columns)
        return leaves

    def shapley(self, values: Values, threads: int) -> tuple[Floats, Floats]:
        if len(self.trees) < len(self.members):
            raise ValueError("Shapley values need a model whose members are all trees.")
        columns = self._columns(values)
        result = np.zeros((*values.shape, self.model.outputs))
        base = self.model.intercept.copy()
        for tree, weight in zip(self.trees, self.model.weight, strict=True):
            tree_values, tree_base = tree_shapley(tree, columns, result.shape)
            result += weight * tree_values
            base += weight * tree_base
        return result, base

    def _columns(self, values: Values) -> Columns:
        if values.shape[1] != len(self.model.levels):
            raise ValueError(
                f"X has {values.shape[1]} features, but the model has {len(self.model.levels)}."
            )
        return Columns(values)

    def _votes(self, member: Member, columns: Columns) -> Floats:
        if isinstance(member.hypothesis, TreeMember | LinearMember):
            return member.hypothesis.votes(columns)
        return np.zeros((len(columns.rows), self.model.outputs))
