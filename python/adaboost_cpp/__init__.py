"""AdaBoost, its relatives and random forests on a C++ engine."""

import copyreg as _copyreg
from importlib import import_module as _import_module
from operator import attrgetter as _attrgetter
from typing import Any as _Any

from ._estimators.adaboost import AdaBoostClassifier, AdaBoostRegressor
from ._estimators.additive import AdditiveClassifier, AdditiveRegressor
from ._estimators.autoboost import AutoBoostClassifier, AutoBoostRegressor
from ._estimators.bagging import BaggingClassifier, BaggingRegressor
from ._estimators.forests import RandomForestClassifier, RandomForestRegressor
from ._estimators.importing import from_sklearn
from ._estimators.loading import load
from ._estimators.perceptron import Perceptron
from ._estimators.rule import Rule
from ._estimators.trees import RegressionTree, Stump, Tree

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "AdditiveClassifier",
    "AdditiveRegressor",
    "AutoBoostClassifier",
    "AutoBoostRegressor",
    "BaggingClassifier",
    "BaggingRegressor",
    "Perceptron",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "RegressionTree",
    "Rule",
    "Stump",
    "Tree",
    "from_sklearn",
    "load",
]


def _new_estimator(name: str) -> object:
    """A blank instance of a public class, for a pickle to fill. Never rename this."""
    kind = _attrgetter(name)(_import_module(__name__))
    return object.__new__(kind)


def _pickle_by_public_name(kind: type, name: str) -> None:
    """Keep the private module of a class out of its instances' pickles, since it may move.

    Setting ``__module__`` would do that too, but hide the class's source from `inspect`.
    """
    _copyreg.pickle(kind, lambda estimator: (_new_estimator, (name,), estimator.__getstate__()))


for _name in __all__:
    if isinstance(globals()[_name], type):
        _pickle_by_public_name(globals()[_name], _name)
from_sklearn.__module__ = load.__module__ = (
    __name__  # The source of a function is found by its code.
)


def __getattr__(name: str) -> _Any:
    if name in ("dask", "plot", "testing"):
        return _import_module(f".{name}", __name__)
    if name == "__version__":
        return _import_module("importlib.metadata").version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
