"""Training any weak learner on weighted rows, and asking it for its votes."""

from dataclasses import dataclass, replace

import numpy as np

from .._engine.arrays import Floats, Integers
from .._engine.backend import Learner, PerceptronOptions, PythonLearner, TreeOptions
from .data import Rows, class_votes
from .draws import bootstrap, derive
from .impurity import TIE, Statistics
from .members import Hypothesis, LinearMember, TreeMember
from .perceptron import train_perceptron
from .tree import Grower, Vote


@dataclass(frozen=True)
class TrainingTarget:
    """What a weak learner is trained on, and what a tree is to make of it."""

    statistics: Statistics
    criterion: str  # what "auto" stands for
    vote: Vote
    counts: bool = False  # the weights are whole numbers of draws

    @classmethod
    def of_classes(cls, data: Rows, weights: Floats, criterion: str = "gini") -> "TrainingTarget":
        """Each leaf names its heaviest class, the lowest among equals."""

        def vote(sums: Floats) -> Floats:
            heaviest = np.argmax(sums >= sums.max() - TIE * sums.sum(), keepdims=True)
            return np.asarray(class_votes(heaviest, data.outputs)[0])

        return cls(Statistics.of_classes(data.y, data.n_classes, weights), criterion, vote)

    @classmethod
    def of_targets(cls, data: Rows, weights: Floats) -> "TrainingTarget":
        """Each leaf predicts its weighted mean."""
        return cls(Statistics.of_targets(data.y, weights), "squared", lambda s: s[1:2] / s[0])

    def times(self, factors: Floats) -> "TrainingTarget":
        """The same, with each row's weight multiplied by a factor."""
        values = self.statistics.values * factors[:, None]
        return replace(self, statistics=replace(self.statistics, values=values))


def is_random(learner: Learner) -> bool:
    """Whether another key may give another hypothesis."""
    if isinstance(learner, TreeOptions):
        return learner.max_features is not None or learner.feature_share < 1 or learner.random_cuts
    return isinstance(learner, PerceptronOptions) or learner.randomised or learner.resample


def train(
    learner: Learner,
    data: Rows,
    target: TrainingTarget,
    key: int,
    max_bins: int | None,
    features: Integers | None = None,
) -> Hypothesis:
    """Fit one weak learner, on the given features or on all."""
    allowed = np.arange(len(data.table.levels)) if features is None else features
    if isinstance(learner, TreeOptions):
        # A drawn row varies as one, however many it stands for.
        copies = np.ones(data.n) if target.counts else data.copies
        grower = Grower(
            data, target.statistics, learner, target.criterion, max_bins, allowed, copies
        )
        return grower.grow(target.vote, key)
    weights = target.statistics.weight(target.statistics.values)
    if isinstance(learner, PerceptronOptions):
        return train_perceptron(data, weights, allowed, learner.max_iter, key)
    if not target.counts:
        weights = _python_weights(learner, weights, key)
    return learner.train(data.scatter(weights), key, features)


def _python_weights(learner: PythonLearner, weights: Floats, key: int) -> Floats:
    if learner.resample:
        return bootstrap(derive(key, 0), int(np.count_nonzero(weights)), weights)
    return np.asarray(weights / weights[weights > 0].mean())


def votes_of(hypothesis: Hypothesis, data: Rows, from_shares: Vote | None = None) -> Floats:
    """Rows x outputs: a hypothesis's votes. ``from_shares`` makes votes of class shares."""
    if isinstance(hypothesis, TreeMember | LinearMember):
        return hypothesis.votes(data.columns)
    outputs = hypothesis.outputs(data.table)[data.order]
    if from_shares:
        return from_shares(outputs)
    return outputs[:, None] if data.regression else class_votes(outputs, data.outputs)
