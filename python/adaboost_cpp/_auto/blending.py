"""Several boosters as one model: how much each shape counts, and the loss to expect of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from .._engine.arrays import Floats
from .._engine.backend import Problem
from .._engine.model import Model
from .._engine.model_edits import join_models
from .._engine.single_class import constant_model

# Shares are tried in so many parts. The loss is so flat in between that finer steps gain nothing.
_PARTS = 4
# Few rows cannot tell blends apart. The most even one wins among those whose loss is above the
# least by no more than that of so many rows, and by no more than this share.
_DOUBTED_ROWS, _MOST_DOUBT = 5, 0.025


class BestBlend(NamedTuple):
    """The share of each shape, and what the blend makes of the held-out rows, if there are any."""

    shares: dict[int, float]
    loss: float | None = None
    rows: Problem | None = None
    scores: Floats = np.zeros((0, 1))  # of the rows that have weight


@dataclass(eq=False)
class HeldOutScores:
    """Per shape, each row's mean score by the boosters that did not train on it."""

    rows: Problem
    mean_loss: Callable[[Problem, Floats], float]
    count: Callable[[Problem], int]  # how many rows have weight, on all workers
    shapes: int

    def __post_init__(self) -> None:
        self._sums = np.zeros((self.shapes, len(self.rows.weights), self.rows.outputs))
        self._counts = np.zeros((self.shapes, len(self.rows.weights)), np.int32)

    def add(self, shape: int, held: Problem, scores: Floats) -> None:
        """Take one booster's scores of the rows that have weight in ``held``."""
        rows = np.flatnonzero(held.weights)
        self._sums[shape, rows] += scores
        self._counts[shape, rows] += 1

    def best_blend(self, shapes: Sequence[int]) -> BestBlend:
        """Of these shapes, by the rows that all of them have scored."""
        is_scored = self._counts[shapes].all(axis=0)
        scored = replace(self.rows, weights=self.rows.weights * is_scored)
        means = [self._sums[at, is_scored] / self._counts[at, is_scored, None] for at in shapes]
        every = product(range(_PARTS + 1), repeat=len(shapes))
        blends = np.array(sorted((p for p in every if sum(p) == _PARTS), key=max)) / _PARTS
        losses = np.array([self.mean_loss(scored, _mean(means, shares)) for shares in blends])
        doubt = min(_DOUBTED_ROWS / self.count(scored), _MOST_DOUBT)
        best = int(np.argmax(losses <= losses.min() * (1 + doubt)))
        shares = dict(zip(shapes, blends[best].tolist(), strict=True))
        return BestBlend(shares, float(losses[best]), scored, _mean(means, blends[best]))


def _mean(arrays: Sequence[Floats], shares: Iterable[float]) -> Floats:
    return reduce(np.add, (s * array for array, s in zip(arrays, shares, strict=True) if s))


def blend(models: Sequence[Model], shares: Sequence[float], rows: int) -> Model:
    """The model whose scores are the mean of theirs by these shares. It has at least one tree."""
    intercept = _mean([model.intercept for model in models], shares)
    parts = [replace(m, weight=s * m.weight) for m, s in zip(models, shares, strict=True)]
    parts = [part for part in parts if len(part.kind)]
    if not parts:
        return constant_model(models[0].levels, rows, intercept)
    return replace(join_models(parts), intercept=intercept)
