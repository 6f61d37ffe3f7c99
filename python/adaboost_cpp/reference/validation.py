"""Watching held-out rows, to learn which round was the best."""

import numpy as np

from .._engine.arrays import Floats
from .calibration import LogLoss
from .data import Rows
from .prediction import weighted_medians

IMPROVEMENT = 1e-9  # a new best must be better by this share


class Validation:
    """The loss after each round: squared error in regression, and otherwise log loss."""

    def __init__(self, data: Rows, aggregation: str, intercept: Floats) -> None:
        self.data = data
        self.losses: list[float] = []
        self.best_rounds = 0
        self._aggregate = {"sum": self._sum, "median": self._median}[aggregation]
        self._votes: list[Floats] = []
        self._weights: list[float] = []
        self._scores = np.tile(intercept, (data.n, 1))
        self._scale = 1.0

    def add(self, votes: Floats, weight: float) -> None:
        """Take in one more member."""
        scores = self._aggregate(votes, weight)
        loss = self._squared_error(scores) if self.data.regression else self._log_loss(scores)
        if not self.losses or loss < self.losses[self.best_rounds - 1] * (1 - IMPROVEMENT):
            self.best_rounds = len(self.losses) + 1
        self.losses.append(loss)

    def _sum(self, votes: Floats, weight: float) -> Floats:
        self._scores += weight * votes
        return self._scores

    def _median(self, votes: Floats, weight: float) -> Floats:
        self._votes.append(votes)
        self._weights.append(weight)
        return weighted_medians(np.hstack(self._votes), np.array(self._weights))[:, None]

    def _squared_error(self, scores: Floats) -> float:
        return float(np.average((scores[:, 0] - self.data.y) ** 2, weights=self.data.weights))

    def _log_loss(self, scores: Floats) -> float:
        """The best scale moves little in a round, so one Newton step keeps up with it."""
        log_loss = LogLoss(self.data)
        if not self.losses:
            self._scale = log_loss.best_scale(scores)
        loss, self._scale = log_loss.step(scores, self._scale)
        return loss
