"""The traits of every algorithm. Outside the backends, nothing else reads an algorithm's name.

An algorithm is a kind of vote, an aggregation of the votes, a link and, if it boosts, a rule. No
trait has a default, so a new row has to state each one.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Vote(Enum):
    """What a member outputs."""

    CLASS = auto()  # it names one class
    SIGNS = auto()  # it says yes or no to each class or label
    SHARES = auto()  # the share of each class
    LOG_SHARES = auto()  # the logarithms of those shares, less their mean
    CONFIDENCE = auto()  # any real number per output
    NUMBER = auto()  # a quantity, in regression


class Aggregation(Enum):
    """How the members' votes become a prediction."""

    SUM = auto()  # the score: the intercept plus the weighted votes
    MEAN = auto()  # the score over the sum of the members' weights
    MEDIAN = auto()  # the weighted median of the votes


class LinkFunction(Enum):
    """What the aggregated votes stand for."""

    VOTES = auto()  # a tally for the classes, which is read against the sum of the members' weights
    LOGIT = auto()  # the log-odds of two classes, or the softmax's inputs
    IDENTITY = auto()  # the target
    LOG = auto()  # the logarithm of the target


class Weights(Enum):
    """What a rule hands to its learners."""

    PER_ROW = auto()  # Any learner can take these. The other two need our trees.
    PER_LABEL = auto()  # a weight per row and label
    HESSIANS = auto()  # a hessian and a gradient per row and output


class Advice(NamedTuple):
    """What a user may try when a learner is no better than chance."""

    one_output: str
    many_outputs: str


@dataclass(frozen=True)
class BoostingRule:
    """A way to weigh rows and members."""

    choices: tuple[str, ...]  # the values of AdaBoostClassifier's ``algorithm`` that select it
    weights: Weights
    takes_label_matrices: bool
    advice: Advice


@dataclass(frozen=True)
class Algorithm:
    """One way to train members and to combine them."""

    name: str  # as the backends and the stored models know it
    vote: Vote
    aggregation: Aggregation
    link: LinkFunction
    rule: BoostingRule | None  # None if the members learn apart, as in a bag

    @property
    def is_regression(self) -> bool:
        return self.vote is Vote.NUMBER

    @property
    def is_confidence_rated(self) -> bool:
        """Whether the size of a vote tells how sure a member is, so that all weigh the same."""
        return self.vote in (Vote.LOG_SHARES, Vote.CONFIDENCE)

    @property
    def is_blended(self) -> bool:
        """Whether a model is a blend of boosters, with a record of each and none of its rounds."""
        return self.rule is _NEWTON

    @property
    def is_additive(self) -> bool:
        """Whether each member is the whole table of one feature, or of a pair."""
        return self.rule is _ADDITIVE

    @property
    def weights(self) -> Weights:
        return self.rule.weights if self.rule else Weights.PER_ROW

    @property
    def takes_label_matrices(self) -> bool:
        return self.rule is not None and self.rule.takes_label_matrices


_STRONGER_LEARNER = "Use a stronger learner, such as estimator=Tree(max_depth=3)."
_GENTLER_STEPS = "Use a stronger learner, a lower learning_rate, or loss='exponential'."
_USUAL_ADVICE = Advice(_STRONGER_LEARNER, _STRONGER_LEARNER)
_R2_ADVICE = Advice(_GENTLER_STEPS, _GENTLER_STEPS)
_M1_ADVICE = Advice(
    _STRONGER_LEARNER, "algorithm='m1' needs an error below 1/2: use 'samme', or deeper trees."
)
_NEWTON = BoostingRule((), Weights.HESSIANS, False, _USUAL_ADVICE)
_ADDITIVE = BoostingRule((), Weights.PER_ROW, False, _USUAL_ADVICE)

# fmt: off
_TABLE = (
    Algorithm("samme", Vote.CLASS, Aggregation.SUM, LinkFunction.VOTES,
              BoostingRule(("samme",), Weights.PER_ROW, False, _USUAL_ADVICE)),
    Algorithm("m1", Vote.CLASS, Aggregation.SUM, LinkFunction.VOTES,
              BoostingRule(("m1",), Weights.PER_ROW, False, _M1_ADVICE)),
    Algorithm("m2", Vote.CLASS, Aggregation.SUM, LinkFunction.VOTES,
              BoostingRule(("m2",), Weights.PER_LABEL, False, _USUAL_ADVICE)),
    Algorithm("samme.r", Vote.LOG_SHARES, Aggregation.SUM, LinkFunction.VOTES,
              BoostingRule(("samme.r",), Weights.PER_ROW, False, _USUAL_ADVICE)),
    Algorithm("mh", Vote.CONFIDENCE, Aggregation.SUM, LinkFunction.VOTES,
              BoostingRule(("real", "mh"), Weights.PER_LABEL, True, _USUAL_ADVICE)),
    Algorithm("mr", Vote.SIGNS, Aggregation.SUM, LinkFunction.VOTES,
              BoostingRule(("mr",), Weights.PER_LABEL, True, _USUAL_ADVICE)),
    Algorithm("gentle", Vote.CONFIDENCE, Aggregation.SUM, LinkFunction.VOTES,
              BoostingRule(("gentle",), Weights.PER_LABEL, False, _USUAL_ADVICE)),
    Algorithm("logit", Vote.CONFIDENCE, Aggregation.SUM, LinkFunction.VOTES,
              BoostingRule(("logit",), Weights.HESSIANS, False, _USUAL_ADVICE)),
    Algorithm("r2", Vote.NUMBER, Aggregation.MEDIAN, LinkFunction.IDENTITY,
              BoostingRule((), Weights.PER_ROW, False, _R2_ADVICE)),
    Algorithm("newton", Vote.CONFIDENCE, Aggregation.SUM, LinkFunction.LOGIT, _NEWTON),
    Algorithm("newton.identity", Vote.NUMBER, Aggregation.SUM, LinkFunction.IDENTITY, _NEWTON),
    Algorithm("newton.log", Vote.NUMBER, Aggregation.SUM, LinkFunction.LOG, _NEWTON),
    Algorithm("additive", Vote.CONFIDENCE, Aggregation.SUM, LinkFunction.LOGIT, _ADDITIVE),
    Algorithm("additive.identity", Vote.NUMBER, Aggregation.SUM, LinkFunction.IDENTITY, _ADDITIVE),
    Algorithm("additive.log", Vote.NUMBER, Aggregation.SUM, LinkFunction.LOG, _ADDITIVE),
    Algorithm("soft", Vote.SHARES, Aggregation.MEAN, LinkFunction.VOTES, None),
    Algorithm("hard", Vote.CLASS, Aggregation.MEAN, LinkFunction.VOTES, None),
    Algorithm("mean", Vote.NUMBER, Aggregation.MEAN, LinkFunction.IDENTITY, None),
)
# fmt: on

ALGORITHMS = {algorithm.name: algorithm for algorithm in _TABLE}
# By the value of AdaBoostClassifier's ``algorithm`` parameter.
CHOICES = {choice: row for row in _TABLE if row.rule for choice in row.rule.choices}


def algorithm_named(name: str) -> Algorithm:
    """The row of the table that has this name."""
    if name not in ALGORITHMS:
        raise ValueError(f"unknown algorithm {name!r}")
    return ALGORITHMS[name]
