"""AdaBoost, its relatives and random forests on a C++ engine."""

from ._adaboost import AdaBoostClassifier, AdaBoostRegressor
from ._learners import Perceptron, RegressionTree, Rule, Stump, Tree

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "Perceptron",
    "RegressionTree",
    "Rule",
    "Stump",
    "Tree",
]
