"""The one scale that turns scores into probabilities: softmax(scale * scores)."""

import numpy as np
from scipy.special import log_softmax

from .._model import Floats
from .data import Rows

# Chosen on 14 data sets, at depths of 2 to 12.
PLAIN_SMOOTHING, MOST_SMOOTHING = 0.01, 0.1
SCALE_RANGE = 1e6  # scale * max |score| stays within this factor of 1


class LogLoss:
    """The weighted mean log loss, against labels smoothed towards the class frequencies.

    Without smoothing, a model that gets every row right would be given an infinite scale.
    """

    def __init__(self, data: Rows) -> None:
        self.shares = data.weights / data.weights.sum()
        self.two_way = data.multilabel or data.binary
        own = data.signs() > 0
        # Rows x questions x answers: one question of many answers, or a yes or no per output.
        self.labels = np.stack([~own, own], axis=-1) if self.two_way else own[:, None, :]
        self.frequencies = np.tensordot(self.shares, self.labels, axes=1)
        self.smooth(PLAIN_SMOOTHING)

    def smooth(self, share: float) -> None:
        self.truth = (1 - share) * self.labels + share * self.frequencies

    def allow_for_overfitting(self, scores: Floats, capacity: float) -> None:
        """Training rows are scored better than new ones would be, by about the model's degrees of
        freedom per row. Smoothing takes that much off their own answers' lead over the others."""
        if capacity > 0:
            leads = (self.labels - self.frequencies) * self.by_answer(scores)
            lead = float(self.shares @ leads.sum(axis=2).mean(axis=1))
            share = capacity / 2 / lead if lead > 0 else MOST_SMOOTHING
            rivals = self.labels.shape[-1] - 1  # a new row is lost to one of them, not to all
            self.smooth(min(max(share, PLAIN_SMOOTHING), MOST_SMOOTHING) / rivals)

    def by_answer(self, scores: Floats) -> Floats:
        """Scores count from the top answer's, or its deviation from their mean would cancel."""
        s = np.stack([0 * scores, scores], axis=-1) if self.two_way else scores[:, None, :]
        return np.asarray(s - s.max(axis=-1, keepdims=True))

    def derivatives(self, scores: Floats, scale: float) -> tuple[float, float, float]:
        """The loss, and its first and second derivative by the scale."""
        s = self.by_answer(scores)
        log_p = log_softmax(scale * s, axis=-1)
        p = np.exp(log_p)
        deviation = s - (p * s).sum(axis=-1, keepdims=True)
        terms = -self.truth * log_p, -self.truth * deviation, p * deviation**2
        loss, slope, curvature = (float(self.shares @ t.sum(axis=2).mean(axis=1)) for t in terms)
        return loss, slope, curvature

    def step(self, scores: Floats, scale: float) -> tuple[float, float]:
        """The loss at this scale, and the scale one Newton step on, within a factor of two."""
        loss, slope, curvature = self.derivatives(scores, scale)
        change = -slope / max(curvature, 1e-300)
        return loss, min(max(scale + change, scale / 2), scale * 2)

    def best_scale(self, scores: Floats) -> float:
        """The loss is convex in the scale, so bisect for where its slope is zero."""
        largest = float(np.abs(scores).max())
        if largest == 0:
            return 1.0
        low, high = 1 / SCALE_RANGE, SCALE_RANGE
        for _ in range(50):
            middle = (low * high) ** 0.5
            if self.derivatives(scores / largest, middle)[1] < 0:
                low = middle
            else:
                high = middle
        return high / largest
