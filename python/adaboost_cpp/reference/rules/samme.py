"""Discrete AdaBoost: SAMME (Zhu, Zou, Rosset, Hastie 2009) and M1 (Freund, Schapire 1996).

With two classes both are the original algorithm.
"""

import numpy as np

from ..._engine.arrays import Floats
from ..data import top_class
from ..learners import TrainingTarget
from .rule import CHANCE, EPSILON, Rule, log_odds


class Samme(Rule):
    """A member must beat guessing among all the classes."""

    floor = EPSILON  # as in scikit-learn
    alpha_per_weight = 0.5

    def choices(self) -> int:
        return self.data.n_classes

    def target(self, key: int) -> TrainingTarget:
        return TrainingTarget.of_classes(self.data, self.weights)

    def error(self, votes: Floats) -> float:
        return float(self.weights[top_class(votes) != self.data.y].sum())

    def is_chance(self, error: float, votes: Floats) -> bool:
        return error >= 1 - 1 / self.choices() - CHANCE

    def member_weight(self, error: float, earlier: float) -> float:
        if error == 0:
            return 1 + earlier
        return self.rate * (log_odds(error) + float(np.log(self.choices() - 1)))

    def exponents(self, votes: Floats, weight: float) -> Floats:
        alpha = weight / 2
        return np.where(top_class(votes) == self.data.y, -alpha, alpha)


class M1(Samme):
    """A member must be right on half of the weight, however many classes there are."""

    def choices(self) -> int:
        return 2
