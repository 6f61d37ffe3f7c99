"""Leaving out the columns that are 0 in nearly every row, as most words of a text are.

They can teach next to nothing, yet every node pays for every column: on the words and bigrams of
5,000 messages, they took nine tenths of the time.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._engine.arrays import Integers
from .._engine.backend import BoostOptions, Problem, Table
from .._engine.model import Model
from .workers import Workers

# Only a table of more columns than this is looked at.
_MANY_COLUMNS = 1000
# A column is rare if fewer rows than this, and also than this share of all, are not 0 in it.
# With many classes the share is that of the rows of one, since a few rows may be all that it has.
_FEW_ROWS, _FEW_SHARE = 5, 0.005


@dataclass(frozen=True, eq=False)
class KeptColumns:
    """The columns to train on."""

    levels: Integers  # of the whole table
    columns: Integers | None = None  # None for all

    @classmethod
    def choose(cls, problem: Problem, workers: Workers) -> "KeptColumns":
        """All, unless most are rare: leaving some out takes a copy of the others."""
        table, has_weight = problem.table, problem.weights > 0
        if len(table.levels) <= _MANY_COLUMNS:
            return cls(table.levels)
        if sparse.issparse(table.values):
            counts = has_weight.astype(np.int64) @ (table.values != 0)
        else:
            counts = np.sum(table.values != 0, axis=0, where=has_weight[:, None])
        least = min(_FEW_ROWS, _FEW_SHARE * workers.size(problem.weights) / problem.outputs)
        kept = np.flatnonzero(workers.total(counts) >= least)
        return cls(table.levels, kept if 0 < len(kept) <= len(counts) / 2 else None)

    def of(self, problem: Problem) -> Problem:
        """The same rows, with only these columns."""
        if self.columns is None:
            return problem
        table = Table(problem.table.values[:, self.columns], self.levels[self.columns])
        return replace(problem, table=table)

    def in_options(self, options: BoostOptions) -> BoostOptions:
        """The same options, with the monotonic signs of only these columns."""
        if self.columns is None or options.monotonic is None:
            return options
        return replace(options, monotonic=options.monotonic[self.columns])

    def among_all(self, model: Model) -> Model:
        """A model of trees on these columns, as one on the whole table."""
        if self.columns is None:
            return model
        levels, feature = self.levels.copy(), model.trees.feature
        levels[self.columns] = model.levels
        feature = np.where(feature < 0, feature, self.columns.astype(np.int32)[feature])
        return replace(model, levels=levels, trees=replace(model.trees, feature=feature))
