"""Gentle AdaBoost (Friedman, Hastie, Tibshirani 2000): MH with Newton steps for votes."""

from ..._engine.arrays import Floats
from ..impurity import ratio
from .mh import MH


class Gentle(MH):
    criterion = "gini"  # for targets of -1 and +1, half the weighted squared error

    def vote(self, negative: Floats, positive: Floats) -> Floats:
        """The weighted mean of the targets."""
        return ratio(positive - negative, positive + negative)
