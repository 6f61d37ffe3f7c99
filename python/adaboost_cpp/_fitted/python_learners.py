"""Any scikit-learn estimator as a weak learner of a backend's loop."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils.validation import has_fit_parameter

from .._data.inputs import take
from .._data.targets import Classes, read_targets
from .._engine.arrays import Floats, Integers
from .._engine.backend import Problem, Table


def _is_pipeline(estimator: Any) -> bool:
    return hasattr(estimator, "steps") or hasattr(estimator, "transformers")


def _wants_original(estimator: Any) -> bool:
    """Rules, pipelines and our own estimators may pick columns by name and code text themselves,
    so they get X as the user gave it. Others get numbers, as in scikit-learn's ensembles."""
    parts = [estimator, *estimator.get_params().values()]
    return any(_is_pipeline(part) or hasattr(part, "_reads_tables") for part in parts)


def _seed_names(estimator: Any) -> list[str]:
    """Its own and its parts' ``random_state``. A name's place decides its seed, so those that
    change nothing come last."""
    parameters = estimator.get_params()

    def is_idle(name: str) -> bool:
        owner = parameters.get(name.rpartition("__")[0], estimator)
        return not getattr(owner, "_uses_seed", True)

    names = (name for name in parameters if name.split("__")[-1] == "random_state")
    return sorted(names, key=lambda name: (is_idle(name), name))


def _for_one_class(estimator: Any) -> Any:
    """What to fit on a sample that missed all other classes, which many learners refuse."""
    if type(estimator) in (DecisionTreeClassifier, ExtraTreeClassifier):
        return estimator.set_params(class_weight=None, monotonic_cst=None)
    from sklearn.dummy import DummyClassifier  # Few programs need it.

    return DummyClassifier(random_state=getattr(estimator, "random_state", None))


def _features(table: Table, original: bool) -> Any:
    return table.original if original or getattr(table.original, "ndim", 2) > 2 else table.values


@dataclass(frozen=True, eq=False)
class EstimatorMember:
    """A fitted estimator as a `backend.PythonMember`."""

    estimator: Any
    features: Integers | None  # the columns that it is given, if not all
    original: bool  # it is given the user's table, not the coded one
    classes: Classes | None
    gives_shares: bool  # its outputs are class shares, not classes

    @property
    def knows_one_class(self) -> bool:
        """Whether its sample had a single class, so that it has learned nothing of X."""
        return self.classes is not None and len(getattr(self.estimator, "classes_", ())) == 1

    def _input(self, table: Table) -> Any:
        return take(_features(table, self.original), None, self.features)

    def _predictions(self, table: Table) -> NDArray[Any]:
        predicted, rows = self.estimator.predict(self._input(table)), table.values.shape[0]
        if np.shape(predicted)[1:] == (1,):
            predicted = np.ravel(predicted)
        name = f"the prediction of {type(self.estimator).__name__}"
        if self.classes is None:
            return read_targets(predicted, rows, name)
        # A rule may name a class that had no weight. Such a vote goes to the first class.
        codes = self.classes.encode(predicted, rows, name)
        codes[codes < 0] = 0
        return codes

    def outputs(self, table: Table) -> NDArray[Any]:
        return self.shares(table) if self.gives_shares else self._predictions(table)

    def decisions(self, table: Table) -> Floats:
        """Its ``decision_function``, with the classes that its sample lacked behind the others."""
        assert self.classes is not None
        seen, names = self.estimator.classes_, self.classes.names
        if self.knows_one_class:
            own = np.ones((table.values.shape[0], 1))
        else:
            own = np.asarray(self.estimator.decision_function(self._input(table)))
        if len(seen) == len(names):
            return own
        if own.ndim == 1:
            own = np.column_stack([-own, own])
        if own.shape[1] != len(seen):
            raise ValueError("decision_function needs members that give one column per class.")
        padded = np.tile(np.minimum(own.min(axis=1, keepdims=True), 0) - 1, len(names))
        padded[:, self.classes.active[self.classes.encode(seen, len(seen))]] = own
        return padded[:, 1] if len(names) == 2 else padded

    def shares(self, table: Table, hard: bool = False) -> Floats:
        """Rows x active classes: its probabilities or, if ``hard`` or it has none, its vote."""
        assert self.classes is not None
        count = len(self.classes.active)
        if hard or not hasattr(self.estimator, "predict_proba"):
            predicted = self._predictions(table)
            votes = np.zeros((len(predicted), count))
            votes.ravel()[np.arange(0, votes.size, count) + predicted] = 1
            return votes
        shares = np.asarray(self.estimator.predict_proba(self._input(table)), np.float64)
        if not np.isfinite(shares.sum()):
            raise ValueError(f"{type(self.estimator).__name__}.predict_proba returned NaN.")
        seen = self.estimator.classes_
        if np.array_equal(seen, self.classes.names):
            return shares
        padded = np.zeros((len(shares), count))
        padded[:, self.classes.encode(seen, len(seen))] = shares
        return padded


class EstimatorLearner:
    """An estimator as a `backend.PythonLearner`. It fits a fresh copy for each member."""

    def __init__(
        self, estimator: Any, problem: Problem, classes: Classes | None, gives_shares: bool
    ):
        self._estimator, self._problem = estimator, problem
        self._classes, self._gives_shares = classes, gives_shares
        self._original = _wants_original(estimator)
        self._is_fixed = getattr(estimator, "_is_fixed", False)
        self._seeds = _seed_names(estimator)
        self.resample: bool = not has_fit_parameter(estimator, "sample_weight")
        self.randomised: bool = self.resample or (bool(self._seeds) and not self._is_fixed)

    def train(self, weights: Floats, key: int, features: Integers | None) -> EstimatorMember:
        seeds = {name: (key + at) % 2**31 for at, name in enumerate(self._seeds)}
        if self._is_fixed:
            rule = copy.copy(self._estimator)  # A later set_params must not reach the member.
            rule.random_state = seeds.get("random_state")
            return EstimatorMember(rule, None, True, self._classes, self._gives_shares)
        rows = np.flatnonzero(weights)
        if self.resample:
            rows = np.repeat(rows, weights[rows].astype(np.intp))
        is_all = len(rows) == len(weights) and not self.resample
        X = take(_features(self._problem.table, self._original), None if is_all else rows, features)
        y = self._problem.target[rows]
        estimator = clone(self._estimator)
        estimator.set_params(**seeds)
        if self._classes is not None:
            if y.min() == y.max():
                estimator = _for_one_class(estimator)
            y = self._classes.names[self._classes.active].take(y)
        estimator.fit(X, y, **({} if self.resample else {"sample_weight": weights[rows]}))
        return EstimatorMember(
            estimator, features, self._original, self._classes, self._gives_shares
        )
