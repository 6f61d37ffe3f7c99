"""SAMME.R (Zhu, Zou, Rosset, Hastie 2009): members vote their centred log class shares."""

from dataclasses import replace

import numpy as np

from ..._engine.arrays import Floats
from ..data import Rows, top_class
from ..learners import TrainingTarget, votes_of
from ..members import Hypothesis
from .rule import CHANCE, EPSILON, ConfidenceRated

SHARE_FLOOR = 0.01  # without it, one pure leaf outvotes all other members


def share_votes(shares: Floats) -> Floats:
    """Rows x outputs: (K - 1)(log p - mean log p) or, for two classes, the two's difference."""
    logs = np.log(np.maximum(shares, SHARE_FLOOR))
    if shares.shape[1] == 2:
        return np.asarray(logs[:, 1:] - logs[:, :1])
    return np.asarray((shares.shape[1] - 1) * (logs - logs.mean(axis=1, keepdims=True)))


class SammeR(ConfidenceRated):
    floor = EPSILON

    def votes(self, hypothesis: Hypothesis, data: Rows) -> Floats:
        return votes_of(hypothesis, data, share_votes)

    def target(self, key: int) -> TrainingTarget:
        target = TrainingTarget.of_classes(self.data, self.weights)
        return replace(target, vote=lambda sums: share_votes(sums[None] / sums.sum())[0])

    def error(self, votes: Floats) -> float:
        return float(self.weights[top_class(votes, CHANCE) != self.data.y].sum())

    def exponents(self, votes: Floats, weight: float) -> Floats:
        data = self.data
        if data.binary:
            return -weight * (data.signs() * votes)[:, 0] / 2
        return np.asarray(-weight * votes[np.arange(data.n), data.y] / (data.n_classes - 1))
