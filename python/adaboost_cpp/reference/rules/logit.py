"""LogitBoost (Friedman, Hastie, Tibshirani 2000) on sums of gradients and hessians (Li 2010)."""

import numpy as np

from ..._engine.arrays import Floats
from ..impurity import Statistics
from ..learners import TrainingTarget
from .rule import CHANCE, ConfidenceRated

# See src/boosting/rules/logit.cpp and src/kernels/training/logit.hpp.
LARGEST_STEP, SAFE_STEP, LEAST_ODDS, LEAST_VARIANCE = 4.0, 2.0, 1e-100, 1e-10


class Logit(ConfidenceRated):
    """The weights are the hessians. With two classes the score is half the log odds."""

    def initial_weights(self) -> Floats:
        totals = np.bincount(self.data.y, self.data.weights, self.data.n_classes)
        logs = np.log(np.maximum(totals, np.finfo(float).tiny))
        self.start_from((logs - logs.mean())[-self.data.outputs :])
        return self.weights

    def start_from(self, intercept: Floats) -> None:
        self.intercept = intercept
        self.logs = np.zeros((self.data.n, self.data.outputs))
        self.move(intercept)

    def move(self, change: Floats) -> None:
        """Add to the scores, and renew the gradients and hessians of the log loss."""
        data, least = self.data, np.log(LEAST_ODDS)
        if data.binary:
            self.logs = np.clip(self.logs + 2 * change, least, -least)
            p = 1 / (1 + np.exp(-self.logs))
            q = 1 / (1 + np.exp(self.logs))
        else:
            logs = np.maximum(self.logs + (change - change.max(axis=-1, keepdims=True)), least)
            self.logs = logs - np.log(np.exp(logs).sum(axis=1, keepdims=True))
            p = np.exp(self.logs)
            q = 1 - p
        shares = data.weights[:, None] / data.weights.sum()
        self.gradients = shares * np.where(data.signs() > 0, q, -p)
        self.hessians = shares * np.maximum(p * q, LEAST_VARIANCE)
        self.weights = self.hessians / self.hessians.sum()

    def target(self, key: int) -> TrainingTarget:
        statistics = Statistics.of_gradients(self.hessians, self.gradients, self.data.copy_share)
        return TrainingTarget(statistics, "newton", self.vote)

    def vote(self, sums: Floats) -> Floats:
        largest = np.clip(SAFE_STEP / self.rate, SAFE_STEP, LARGEST_STEP)
        step = np.clip(sums[1::2] / (sums[::2] + self.data.copy_share), -largest, largest)
        k = self.data.n_classes
        return np.asarray(step / 2 if self.data.binary else (k - 1) / k * (step - step.mean()))

    def error(self, votes: Floats) -> float:
        """The share of the gradients' sizes that the votes go against."""
        sizes = np.abs(self.gradients)
        return float(sizes[(votes > CHANCE) != (self.data.signs() > 0)].sum() / sizes.sum())

    def is_perfect(self, error: float, first: bool) -> bool:
        """Right signs are not yet right probabilities, nor need they outweigh the intercept."""
        return False

    def reweight(self, votes: Floats, weight: float) -> float:
        before = self.hessians.sum()
        self.move(weight * votes)
        return float(self.hessians.sum() / before)
