"""AdaBoost, its relatives and random forests on a C++ engine."""

from importlib import import_module as _import_module
from typing import Any as _Any

from ._estimators.adaboost import AdaBoostClassifier, AdaBoostRegressor
from ._estimators.bagging import BaggingClassifier
from ._estimators.forests import RandomForestClassifier, RandomForestRegressor
from ._estimators.loading import load
from ._estimators.perceptron import Perceptron
from ._estimators.rule import Rule
from ._estimators.trees import RegressionTree, Stump, Tree

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "BaggingClassifier",
    "Perceptron",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "RegressionTree",
    "Rule",
    "Stump",
    "Tree",
    "load",
]

# A pickle names the module of a class. Only this one is sure to exist in later releases.
for _name in __all__:
    globals()[_name].__module__ = __name__


def __getattr__(name: str) -> _Any:
    if name in ("dask", "plot", "testing"):
        return _import_module(f".{name}", __name__)
    if name == "__version__":
        return _import_module("importlib.metadata").version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
