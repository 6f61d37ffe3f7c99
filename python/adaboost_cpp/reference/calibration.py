"""The one scale that turns scores into probabilities: softmax(scale * scores)."""

import numpy as np
from scipy.special import log_softmax

from .._model import Floats
from .data import Rows

SMOOTHING = 0.01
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
        truth = np.stack([~own, own], axis=-1) if self.two_way else own[:, None, :]
        frequencies = np.tensordot(self.shares, truth, axes=1)
        self.truth = (1 - SMOOTHING) * truth + SMOOTHING * frequencies

    def derivatives(self, scores: Floats, scale: float) -> tuple[float, float, float]:
        """The loss, and its first and second derivative by the scale."""
        s = np.stack([0 * scores, scores], axis=-1) if self.two_way else scores[:, None, :]
        s = s - s.max(axis=-1, keepdims=True)  # or the top answer's deviation would cancel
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
