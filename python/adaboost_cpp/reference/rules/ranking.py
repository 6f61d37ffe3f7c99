"""AdaBoost.MR (Schapire, Singer 1999) and M2 (Freund, Schapire 1996): rank own labels first.

Both weigh pairs of a row's own label and another. The weights factor, so it is enough to keep, per
row and label, half the weight of all pairs that the label is in. With one label a row the two
algorithms differ only in how they write their votes.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from ..._engine.arrays import Floats
from ..impurity import TIE, by_label, ratio
from ..learners import TrainingTarget
from .mh import label_statistics
from .rule import CHANCE, Rule, log_odds


class MR(Rule):
    no = -1.0  # a leaf's vote for an implausible label

    def initial_weights(self) -> Floats:
        data = self.data
        self.own = data.signs() > 0
        if data.binary:
            self.paired = np.ones(data.n, bool)
            return data.weights[:, None]
        n_own = self.own.sum(axis=1, keepdims=True)
        n_other = data.outputs - n_own
        self.paired = ((n_own > 0) & (n_other > 0))[:, 0]
        return ratio((data.weights * self.paired)[:, None], 2 * np.where(self.own, n_own, n_other))

    def begin_round(self) -> None:
        if not self.paired.any():
            raise ValueError("No row has both a 0 and a 1 among its labels: nothing can be ranked.")
        super().begin_round()
        self.weights[~self.paired] = 0

    def target(self, key: int) -> TrainingTarget:
        def vote(sums: Floats) -> Floats:
            negative, positive = by_label(sums).T
            plausible = positive - negative > TIE * (positive + negative)
            return np.where(plausible, 1.0, -1.0 if self.data.binary else self.no)

        return TrainingTarget(label_statistics(self.data, self.weights), "error", vote)

    def error(self, votes: Floats) -> float:
        """The pseudo-loss: wrongly ordered pairs, and half of the tied ones."""
        return float(self.weights[(votes > 0) != self.own].sum())

    def is_chance(self, error: float, votes: Floats) -> bool:
        return error >= 0.5 - CHANCE

    def member_weight(self, error: float, earlier: float) -> float:
        if error == 0:
            return 1 + earlier
        return self.rate * 0.5 * log_odds(error) / self.alpha_per_weight

    def exponents(self, votes: Floats, weight: float) -> Floats:
        """A pair changes by exp(alpha (h(other) - h(own)) / 2): one factor for each of its labels.
        So a label changes by its own factor, times the mean factor of its partners."""
        alpha = weight * self.alpha_per_weight
        exponents = np.where((votes > 0) == self.own, -alpha / 2, alpha / 2)
        if self.data.binary:
            return 2 * exponents
        rows = self.paired
        own, logs = self.own[rows], np.log(self.weights[rows])

        def log_mean_factor(side: NDArray[np.bool_]) -> Floats:
            before = np.where(side, logs, -np.inf)
            after = logsumexp(before + exponents[rows], axis=1, keepdims=True)
            return np.asarray(after - logsumexp(before, axis=1, keepdims=True))

        exponents[rows] += np.where(own, log_mean_factor(~own), log_mean_factor(own))
        return exponents


class M2(MR):
    no = 0.0
    alpha_per_weight = 0.5
