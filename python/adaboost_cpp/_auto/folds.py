"""Dealing the rows into folds, by their content: order does not matter, and repeats stay together.

A backend hashes each row into one of 256 groups, and whole groups are dealt out like cards.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .._engine.arrays import Integers
from .._engine.backend import Problem
from .workers import Workers

GROUPS = 256


@dataclass(frozen=True, eq=False)
class Folds:
    """A fold for each row of a problem."""

    count: int
    of_row: Integers
    rows: Integers  # folds x classes (one in regression): the rows of all workers that have weight

    @classmethod
    def deal(
        cls, problem: Problem, groups: Integers, most: int, seed: int, workers: Workers
    ) -> "Folds":
        """As many folds as there are groups, up to ``most``, with rare classes spread evenly."""
        classes = max(problem.n_classes, 1)
        cells = groups.astype(np.intp) * classes + (problem.target if problem.n_classes else 0)
        own = np.bincount(cells[problem.weights > 0], minlength=GROUPS * classes)
        rows = workers.total(own).reshape(GROUPS, classes)

        # Groups that share their rarest class lie together in the deck, so each fold gets some.
        by_rarity = np.argsort(np.count_nonzero(rows, axis=0), kind="stable")
        deck = np.random.default_rng(seed).permutation(GROUPS)
        deck = deck[rows[deck].any(axis=1)]
        rarest = (rows[deck][:, by_rarity] > 0).argmax(axis=1)
        deck = deck[np.argsort(rarest, kind="stable")]

        count = min(most, len(deck))
        of_group, by_fold = np.zeros(GROUPS, np.uint8), np.zeros((count, classes), np.int64)
        of_group[deck] = np.arange(len(deck)) % count
        np.add.at(by_fold, of_group, rows)
        return cls(count, of_group.take(groups), by_fold)

    def usable(self) -> list[int]:
        """The folds that have rows to hold out."""
        return np.flatnonzero(self._held_classes().any(axis=1)).tolist()

    def split(self, problem: Problem, fold: int) -> tuple[Problem, Problem]:
        """The training rows and the held-out rows, as one table with two sets of weights."""
        held = problem.weights * (self.held_rows(problem) & (self.of_row == fold))
        return replace(problem, weights=problem.weights - held), replace(problem, weights=held)

    def held_rows(self, problem: Problem) -> NDArray[np.bool_]:
        """Whether each row is held out by its fold."""
        classes = problem.target if problem.n_classes else 0
        cells = self.of_row.astype(np.intp) * self.rows.shape[1] + classes
        return np.asarray(self._held_classes().take(cells))

    def _held_classes(self) -> NDArray[np.bool_]:
        """Folds x classes. A class whose rows are all in one fold stays in training."""
        return np.asarray((self.rows > 0) & (self.rows < self.rows.sum(axis=0)))
