"""Real AdaBoost and AdaBoost.MH (Schapire, Singer 1999): a yes-or-no question per class."""

import numpy as np

from ..._engine.arrays import Floats
from ..data import Rows
from ..impurity import Statistics, by_label
from ..learners import TrainingTarget
from .rule import ConfidenceRated


def label_statistics(data: Rows, weights: Floats) -> Statistics:
    """Weights on rows x outputs, sorted into W- and W+ by whether the row has the label."""
    if data.binary:
        return Statistics.of_classes(data.y, 2, weights[:, 0])
    own = data.signs() > 0
    return Statistics.of_labels(weights * ~own, weights * own)


class MH(ConfidenceRated):
    criterion = "z"

    def initial_weights(self) -> Floats:
        """Half of a row's weight is on its own class. Labels share it evenly."""
        data = self.data
        if data.binary or data.multilabel:
            return np.outer(data.weights, np.ones(data.outputs))
        return data.weights[:, None] * np.where(data.signs() > 0, 1, 1 / (data.n_classes - 1))

    def target(self, key: int) -> TrainingTarget:
        statistics = label_statistics(self.data, self.weights)
        return TrainingTarget(statistics, self.criterion, lambda sums: self.vote(*by_label(sums).T))

    def vote(self, negative: Floats, positive: Floats) -> Floats:
        """Half the log odds, smoothed by about the weight of one row on one label."""
        epsilon = self.data.copy_share / self.data.outputs
        return np.asarray(0.5 * np.log((positive + epsilon) / (negative + epsilon)))

    def exponents(self, votes: Floats, weight: float) -> Floats:
        return -weight * self.data.signs() * votes
