"""AdaBoost.R2 (Drucker 1997): regression, with a row's error as a share of the largest."""

from dataclasses import replace

import numpy as np

from ..._engine.arrays import Floats
from ..draws import bootstrap
from ..impurity import TIE
from ..learners import TrainingTarget
from .rule import CHANCE, EPSILON, Rule, log_odds


class R2(Rule):
    floor = EPSILON
    alpha_per_weight = 0.5

    def target(self, key: int) -> TrainingTarget:
        counts = bootstrap(key, self.data.n, self.weights)
        return replace(TrainingTarget.of_targets(self.data, counts), counts=True)

    def losses(self, votes: Floats) -> Floats:
        """Per row, in [0, 1]."""
        y = self.data.y
        misses = np.abs(votes[:, 0] - y)
        if misses.max() <= TIE * np.abs(y - self.data.centre()).max():
            return np.zeros(len(y))
        linear = misses / misses.max()
        losses = {"linear": linear, "square": linear**2, "exponential": -np.expm1(-linear)}
        if self.options.loss not in losses:
            raise ValueError("The loss of r2 is linear, square or exponential.")
        return np.asarray(losses[self.options.loss])

    def error(self, votes: Floats) -> float:
        return float(self.weights @ self.losses(votes))

    def is_chance(self, error: float, votes: Floats) -> bool:
        return error >= 0.5 - CHANCE

    def member_weight(self, error: float, earlier: float) -> float:
        return self.rate * log_odds(error) if error > 0 else 1 + earlier

    def exponents(self, votes: Floats, weight: float) -> Floats:
        """Drucker's factor beta^(1 - L), made symmetric about L = 1/2."""
        return weight * (self.losses(votes) - 0.5)
