"""Several boosters as one model: how much each shape counts, and the loss to expect of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._engine.arrays import Floats
from .._engine.backend import Problem
from .._engine.model import Model
from .._engine.model_edits import join_models
from .._engine.single_class import constant_model

# The shares of the second shape that are tried. The loss is so flat in between that finer steps
# gain nothing, and among equals the more even blend wins.
_SHARES = (0.5, 0.25, 0.75, 0.0, 1.0)


@dataclass(eq=False)
class HeldOutScores:
    """Per shape, each row's mean score by the boosters that did not train on it."""

    rows: Problem
    mean_loss: Callable[[Problem, Floats], float]
    shapes: int

    def __post_init__(self) -> None:
        outputs = self.rows.n_classes if self.rows.n_classes > 2 else 1
        self._sums = np.zeros((self.shapes, len(self.rows.weights), outputs))
        self._counts = np.zeros((self.shapes, len(self.rows.weights)), np.int32)

    def add(self, shape: int, held: Problem, scores: Floats) -> None:
        """Take one booster's scores of the rows that have weight in ``held``."""
        rows = np.flatnonzero(held.weights)
        self._sums[shape, rows] += scores
        self._counts[shape, rows] += 1

    def best_blend(self, shapes: Sequence[int]) -> tuple[dict[int, float], float]:
        """The share of each of one or two shapes, and their loss on the rows that all scored."""
        is_scored = self._counts[shapes].all(axis=0)
        scored = replace(self.rows, weights=self.rows.weights * is_scored)
        means = [self._sums[at, is_scored] / self._counts[at, is_scored, None] for at in shapes]
        if len(shapes) == 1:
            return {shapes[0]: 1.0}, self.mean_loss(scored, means[0])
        first, second = means
        losses = np.array([self.mean_loss(scored, first + s * (second - first)) for s in _SHARES])
        best = int(np.argmax(losses <= losses.min() + _TIE * abs(losses.min())))
        return {shapes[0]: 1 - _SHARES[best], shapes[1]: _SHARES[best]}, float(losses[best])


_TIE = 1e-9


def blend(models: Sequence[Model], shares: Sequence[float], rows: int) -> Model:
    """The model whose scores are the mean of theirs by these shares. It has at least one tree."""
    intercept = np.sum([s * model.intercept for model, s in zip(models, shares, strict=True)], 0)
    parts = [replace(m, weight=s * m.weight) for m, s in zip(models, shares, strict=True)]
    parts = [part for part in parts if len(part.kind)]
    if not parts:
        return constant_model(models[0].levels, rows, intercept)
    return replace(join_models(parts), intercept=intercept)
