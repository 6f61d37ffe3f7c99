"""What the first boosting found of each single feature. Pairs and lines are cut from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from .._engine.arrays import Floats, Integers
from .._engine.backend import Problem
from .._engine.terms import Axis
from .._fitted.terms import cell_weights
from .bags import JACKKNIFE, BaggedTerms, Bags

# In a column of more categories than this, a score needs so many standard errors to set its
# category's place. On seven tables that lowered the loss by up to 2%.
_FEW_CATEGORIES, _SIGNIFICANT = 8, 3


def full_axis(feature: int, categories: int, thresholds: Floats, direction: int) -> Axis:
    """A place for each code. Gaps and categories have no neighbours."""
    size = 1 + (categories or len(thresholds) + 1)
    places = np.arange(size, dtype=np.uint16)
    return Axis(feature, places, size, size if categories else 1, direction)


@dataclass(frozen=True, eq=False)
class Curve:
    """A single feature. The arrays go by its code."""

    axis: Axis
    is_categorical: bool
    values: Floats | None  # as in `BaggedTerms`
    scores: Floats  # codes x outputs: their mean
    rows: Integers
    sums: Floats  # as `BinnedRows.tally` gives them
    weights: Floats

    @cached_property
    def centred(self) -> Floats:
        return np.asarray(self.scores - self.weights @ self.scores / self.weights.sum())

    @cached_property
    def variance(self) -> float:
        """How much the feature moves the score."""
        return float(self.weights @ (self.centred**2).sum(axis=1))

    @cached_property
    def _leading_output(self) -> int:
        """The one that varies most."""
        return int(np.argmax(self.weights @ self.centred**2))

    @cached_property
    def _trend(self) -> Floats:
        """One number per code: the leading output's score or, where the feature was never used,
        the mean target or the share of the last class."""
        if self.variance:
            return np.asarray(self.centred[:, self._leading_output])
        return np.asarray(self.sums[:, -1] / np.where(self.weights > 0, self.weights, 1))

    @cached_property
    def order(self) -> Integers:
        """The codes but that of gaps: bins by their values, and categories by their scores.

        The order comes from all rows, the held-out ones too. Of many categories, those whose scores
        may be noise therefore count as 0, or pairs would learn that noise and seem to gain by it.
        """
        if not self.is_categorical:
            return np.arange(1, self.axis.size)
        trend = self._trend
        if len(trend) > 1 + _FEW_CATEGORIES:
            trend = trend * self._is_significant()
        keys = (np.round(key[1:] / _unit(key), 9) for key in (-self.weights, trend))
        return 1 + np.lexsort(tuple(keys))

    def _is_significant(self) -> NDArray[np.bool_]:
        if self.values is None:
            return np.zeros(self.axis.size, bool)
        values = self.values[self._leading_output]
        values = values - self.weights @ values / self.weights.sum()
        return np.asarray(abs(self._trend) > _SIGNIFICANT * JACKKNIFE * values.std(axis=1, ddof=1))

    def made_monotone(self) -> "Curve":
        """The nearest rising or falling curve, whichever is nearer, if the feature is numeric."""
        if self.is_categorical or self.axis.size < 3:
            return self
        unit, weights = _unit(self._trend), self.weights[1:]
        trend = self._trend[1:] / unit
        fits = {d: isotonic_regression(trend, weights=weights, increasing=d > 0).x for d in (1, -1)}
        direction = min(fits, key=lambda d: weights @ (trend - fits[d]) ** 2)
        scores = np.append(self._trend[0], fits[direction] * unit)[:, None] * bool(self.variance)
        return replace(self, axis=self.axis._replace(direction=direction), scores=scores)

    def grouped(self, groups: Integers, gap_place: int | None = None) -> Axis:
        """The axis on which the codes of `order` fall into these groups, counted from 0. Gaps take
        the place of a group, or else one of their own in front."""
        places, own = np.zeros(self.axis.size, np.uint16), int(gap_place is None)
        places[0], places[self.order] = gap_place or 0, groups + own
        size = int(groups[-1]) + 1 + own
        unordered = size if self.is_categorical else own
        return self.axis._replace(places=places, size=size, unordered=unordered)


def _unit(values: Floats) -> float:
    return float(np.abs(values).max()) or 1.0


def curves_of(singles: BaggedTerms, bags: Bags, problem: Problem) -> Sequence[Curve]:
    """``singles`` has the `full_axis` of every feature."""
    curves = []
    tallies = bags.rows.tally(singles.axes)
    for (axis,), values, (rows, sums) in zip(singles.axes, singles.values, tallies, strict=True):
        scores = np.zeros((axis.size, problem.outputs)) if values is None else values.mean(2).T
        is_categorical = bool(problem.table.levels[axis.feature])
        weights = cell_weights(sums, not problem.n_classes)
        curves.append(Curve(axis, is_categorical, values, scores, rows, sums, weights))
    return curves
