"""Watching held-out rows, to learn which round was the best."""

import numpy as np

from .._engine.arrays import Floats
from .calibration import LogLoss
from .data import Rows
from .prediction import weighted_medians

IMPROVEMENT = 1e-9  # a new best must be better by this share


class Validation:
    """The loss after each round: squared error in regression, and otherwise log loss."""

    def __init__(self, data: Rows, intercept: Floats) -> None:
        self.data = data
        self.losses: list[float] = []
        self.best_rounds = 0
        self._votes: list[Floats] = []
        self._weights: list[float] = []
        self._scores = np.tile(intercept, (data.n, 1))
        self._scale = 1.0

    def add(self, votes: Floats, weight: float) -> None:
        """Take in one more member."""
        loss = (self._squared_error if self.data.regression else self._log_loss)(votes, weight)
        if not self.losses or loss < self.losses[self.best_rounds - 1] * (1 - IMPROVEMENT):
            self.best_rounds = len(self.losses) + 1
        self.losses.append(loss)

    def _squared_error(self, votes: Floats, weight: float) -> float:
        self._votes.append(votes)
        self._weights.append(weight)
        predictions = weighted_medians(np.hstack(self._votes), np.array(self._weights))
        return float(np.average((predictions - self.data.y) ** 2, weights=self.data.weights))

    def _log_loss(self, votes: Floats, weight: float) -> float:
        """The best scale moves little in a round, so one Newton step keeps up with it."""
        self._scores += weight * votes
        log_loss = LogLoss(self.data)
        if not self.losses:
            self._scale = log_loss.best_scale(self._scores)
        loss, self._scale = log_loss.step(self._scores, self._scale)
        return loss
