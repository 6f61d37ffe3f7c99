"""Watching held-out rows, to learn which round was the best."""

from collections.abc import Callable

import numpy as np

from .._engine.arrays import Floats
from .._engine.backend import BoostOptions, Problem
from .calibration import LogLoss
from .data import Rows
from .prediction import weighted_medians
from .rules import ALGORITHMS
from .rules.losses import weighted_loss

IMPROVEMENT = 1e-9  # a new best must be better by this share


class Record:
    """The last round whose loss beat the record before it by more than a share."""

    def __init__(self, share: float) -> None:
        self.share, self.rounds = share, 0
        self.loss: float | None = None

    def update(self, loss: float, rounds: int) -> None:
        if self.loss is None or loss < self.loss * (1 - np.sign(self.loss) * self.share):
            self.loss, self.rounds = loss, rounds


class Validation:
    """The loss after each round: the metric, the algorithm's own, squared error or log loss."""

    def __init__(
        self,
        data: Rows,
        options: BoostOptions,
        metric: Callable[[Floats], float] | None,
        intercept: Floats,
    ) -> None:
        self.data, self._options, self._metric = data, options, metric
        self.losses: list[float] = []
        self.best, self.gainful = Record(IMPROVEMENT), Record(max(options.tolerance, IMPROVEMENT))
        self._algorithm = ALGORITHMS[options.algorithm]
        self._aggregate = {"sum": self._sum, "median": self._median}[self._algorithm.aggregation]
        self._votes: list[Floats] = []
        self._weights: list[float] = []
        self._scores = np.tile(intercept, (data.n, 1))
        self._scale = 1.0
        if self._algorithm.minimises_loss and options.patience is not None:
            self._update_records(self._loss(self._scores))

    def add(self, votes: Floats, weight: float) -> None:
        """Take in one more member."""
        self.losses.append(self._loss(self._aggregate(votes, weight)))
        self._update_records(self.losses[-1])

    def in_callers_order(self, scores: Floats) -> Floats:
        return scores[np.argsort(self.data.order)]

    def _update_records(self, loss: float) -> None:
        self.best.update(loss, len(self.losses))
        self.gainful.update(loss, len(self.losses))

    def _loss(self, scores: Floats) -> float:
        if self._algorithm.minimises_loss:
            loss = weighted_loss(self.data, self._options, scores)
        else:
            loss = self._squared_error(scores) if self.data.regression else self._log_loss(scores)
        if self._metric is None:
            return loss
        loss = float(self._metric(self._scale * self.in_callers_order(scores)))
        if np.isnan(loss):
            raise ValueError("The metric is NaN on the validation rows.")
        return loss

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


def mean_loss(problem: Problem, options: BoostOptions, scores: Floats) -> float:
    """The validation loss of "newton", given the scores of the rows that have weight."""
    data = Rows(problem)
    return weighted_loss(data, options, scores[np.argsort(np.argsort(data.order))])
