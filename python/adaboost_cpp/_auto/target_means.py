"""Columns of many categories, which the trees see as each category's mean target.

A training row gets the mean of the other folds, so that its own target cannot leak into it. A split
on the mean is still a split of the categories: once they are put in order of their means over all
rows, it is a threshold on their codes, and the model stores that order once.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._data.quantities import MANY_CATEGORIES
from .._data.schema import replace_columns
from .._engine.arrays import Floats, Integers
from .._engine.backend import Problem, Table
from .._engine.model import Model
from .folds import Folds
from .workers import Workers

# A category's mean is drawn toward the overall one as by so many more rows. From 5 to 20 the loss
# differed by under 0.1%.
_PRIOR_ROWS = 5


def many_category_columns(problem: Problem) -> list[int]:
    """More than two classes have no one order, and keep the trees' guarded splits by subset."""
    columns: list[int] = np.flatnonzero(problem.table.levels > MANY_CATEGORIES).tolist()
    return columns if problem.n_classes <= 2 else []


def _codes(table: Table, column: int) -> Integers:
    """Missing values get the code after the last."""
    values = table.values
    codes = values[:, [column]].toarray()[:, 0] if sparse.issparse(values) else values[:, column]
    known: Integers = np.where(np.isnan(codes), table.levels[column], codes).astype(np.intp)
    return known


def _with_columns(problem: Problem, columns: dict[int, Floats]) -> Problem:
    levels = problem.table.levels.copy()
    levels[list(columns)] = 0
    return replace(problem, table=Table(replace_columns(problem.table.values, columns), levels))


@dataclass(frozen=True, eq=False)
class TargetMeans:
    """By column, the mean of each code over all training rows, and last that of the missing."""

    means: dict[int, Floats]

    @classmethod
    def learn(
        cls, problem: Problem, folds: Folds, workers: Workers
    ) -> tuple["TargetMeans", Problem]:
        """The means, and the training rows with out-of-fold means in those columns."""
        weights, rows = problem.weights, int(folds.rows.sum())
        low, high = workers.extremes(problem.target[weights > 0].astype(np.float64))
        weighted = weights * np.clip((problem.target - low) / ((high - low) or 1), 0, 1)

        means, columns = {}, {}
        for column in many_category_columns(problem):
            length = (int(problem.table.levels[column]) + 1) * folds.count
            cells = _codes(problem.table, column) * folds.count + folds.of_row
            weight = workers.sums(cells, weights, length).reshape(-1, folds.count)
            target = workers.sums(cells, weighted, length).reshape(-1, folds.count)
            excess = target - weight * (target.sum() / weight.sum())
            prior = _PRIOR_ROWS * weight.sum() / rows
            all_weight, all_excess = weight.sum(axis=1)[:, None], excess.sum(axis=1)[:, None]
            means[column] = _single(all_excess / (all_weight + prior))[:, 0]
            others = _single((all_excess - excess) / (all_weight - weight + prior))
            columns[column] = others.take(cells)
        return cls(means), _with_columns(problem, columns)

    def encode(self, problem: Problem) -> Problem:
        """Rows that took no part in the means."""
        columns = {at: means[_codes(problem.table, at)] for at, means in self.means.items()}
        return _with_columns(problem, columns)

    def orders(self) -> dict[int, Integers]:
        """By column, its codes in order of their means."""
        return {at: np.argsort(means[:-1], kind="stable") for at, means in self.means.items()}

    def on_codes(self, model: Model) -> Model:
        """A model that splits the means, as one that splits the codes in `orders`."""
        trees = model.trees
        threshold, missing_left = trees.threshold.copy(), trees.missing_left.copy()
        for column, means in self.means.items():
            nodes = np.flatnonzero(trees.feature == column)
            missing_left[nodes] = means[-1] <= threshold[nodes]
            threshold[nodes] = np.searchsorted(np.sort(means[:-1]), threshold[nodes], "right") - 0.5
        return replace(model, trees=replace(trees, threshold=threshold, missing_left=missing_left))


def _single(values: Floats) -> Floats:
    """Rounded to what a float32 table holds, so that the table's precision changes nothing."""
    return values.astype(np.float32).astype(np.float64)
