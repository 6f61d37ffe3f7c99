"""LogitBoost (Friedman, Hastie, Tibshirani 2000) on sums of gradients and hessians (Li 2010)."""

import numpy as np

from ..._engine.arrays import Floats
from .newton import LEAST_ODDS, NewtonRule
from .rule import ConfidenceRated


class NewtonLogLoss(NewtonRule):
    """With two classes the score is the log odds. With more, the probabilities are its softmax."""

    @property
    def vote_per_step(self) -> float:
        return 1.0

    def best_constant(self) -> Floats:
        totals = np.bincount(self.data.y, self.data.weights, self.data.n_classes)
        logs = np.log(np.maximum(totals, np.finfo(float).tiny))
        return np.asarray(
            self.vote_per_step * np.diff(logs) if self.data.binary else logs - logs.mean()
        )

    def restart(self) -> None:
        self.logs = np.zeros((self.data.n, self.data.outputs))
        self.move(self.intercept, 1)

    def move(self, votes: Floats, weight: float) -> None:
        data, least, change = self.data, np.log(LEAST_ODDS), weight * votes
        if data.binary:
            self.logs = np.clip(self.logs + change / self.vote_per_step, least, -least)
            p = 1 / (1 + np.exp(-self.logs))
            q = 1 / (1 + np.exp(self.logs))
        else:
            logs = np.maximum(self.logs + (change - change.max(axis=-1, keepdims=True)), least)
            self.logs = logs - np.log(np.exp(logs).sum(axis=1, keepdims=True))
            p = np.exp(self.logs)
            q = 1 - p
        self.set_derivatives(p * q, np.where(data.signs() > 0, q, -p))

    def votes_of_steps(self, steps: Floats) -> Floats:
        steps = self.bounded(steps)
        return self.vote_per_step * (steps if self.data.binary else steps - steps.mean())


class Logit(NewtonLogLoss):
    """Its steps are shorter by (K - 1) / K, so the score of two classes is half the log odds."""

    @property
    def vote_per_step(self) -> float:
        return (self.data.n_classes - 1) / self.data.n_classes

    @property
    def l2(self) -> float:
        return self.data.copy_share

    def is_chance(self, error: float, votes: Floats) -> bool:
        """A tree of one leaf still counts."""
        return ConfidenceRated.is_chance(self, error, votes)
