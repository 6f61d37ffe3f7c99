"""LogitBoost (Friedman, Hastie, Tibshirani 2000): Newton steps on the log-likelihood."""

import numpy as np
from scipy.special import expit, softmax

from ..._model import Floats
from ..impurity import Statistics, by_label, ratio
from ..learners import Lesson
from .rule import ConfidenceRated

LARGEST_RESPONSE = 4.0
LEAST_VARIANCE = 1e-15


class Logit(ConfidenceRated):
    floor = 0.0

    def initial_weights(self) -> Floats:
        self.scores = np.zeros((self.data.n, self.data.outputs))
        return self.data.weights[:, None] * self.variances()

    def probabilities(self) -> tuple[Floats, Floats]:
        """p and 1 - p. The second is a sum over the other classes, to stay accurate near 0."""
        if self.data.binary:
            return expit(2 * self.scores), expit(-2 * self.scores)
        p = softmax(self.scores, axis=1)
        return p, p @ (1 - np.eye(self.data.outputs))

    def variances(self) -> Floats:
        p, q = self.probabilities()
        return np.maximum(p * q, LEAST_VARIANCE)

    def lesson(self, key: int) -> Lesson:
        """Fit the working response z = (y - p) / (p (1 - p)) by weighted least squares.

        A response within +-4 is the mean of a mix of -4 and +4. On such mixes, Gini ranks splits as
        the squared error does, so the tree needs no further statistic.
        """
        signs = self.data.signs()
        p_true = np.where(signs > 0, *self.probabilities())
        z = signs / np.maximum(p_true, 1 / LARGEST_RESPONSE)
        upper = (LARGEST_RESPONSE + z) / (2 * LARGEST_RESPONSE)
        statistics = Statistics.of_labels(self.weights * (1 - upper), self.weights * upper)
        return Lesson(statistics, "gini", self.vote)

    def vote(self, sums: Floats) -> Floats:
        negative, positive = by_label(sums).T
        f = LARGEST_RESPONSE * ratio(positive - negative, positive + negative)
        k = self.data.n_classes
        return f / 2 if self.data.binary else (k - 1) / k * (f - f.mean())

    def exponents(self, votes: Floats, weight: float) -> Floats:
        """Moves the scores on. The weights follow p (1 - p)."""
        before = self.variances()
        self.scores += weight * votes
        return np.asarray(np.log(self.variances() / before))
