"""Bagging over any weak learner."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn.base import RegressorMixin

from .._data.inputs import take
from .._data.parameters import BOOLEAN, NONE, integer, share
from .._data.types import (
    CategoricalFeatures,
    MatrixLike,
    OutOfBagScore,
    RandomStateLike,
    WeakLearners,
)
from .._docstrings import fill_docstrings
from .._engine.algorithms import Algorithm, algorithm_named
from .._engine.arrays import Floats, Integers
from .._engine.backend import BagOptions
from .._engine.model import PYTHON
from .._engine.threads import members_keep_to
from .._fitted.link import ABSENT
from . import weak_learners
from .bag import BAG, VOTING, Bag, portion
from .base import available_when
from .classifiers import ProbabilisticClassifier
from .trees import RegressionTree, Tree

_BAGGING = BAG | {
    "estimator": weak_learners.ESTIMATOR,
    "max_samples": NONE | integer(1) | share("(]"),
    "max_features": integer(1) | share("(]"),
    "bootstrap_features": BOOLEAN,
}


class _Bagging(Bag):
    """A bag whose members also draw their features."""

    max_features: float
    bootstrap_features: bool

    def _bag_options(self, rows: int, features: int) -> BagOptions:
        drawn = portion(self.max_features, features)
        if drawn > features:
            raise ValueError(f"max_features={drawn} is more than the {features} features of X.")
        return replace(
            super()._bag_options(rows, features),
            n_features=None if drawn == features else drawn,
            bootstrap_features=bool(self.bootstrap_features),
        )

    @property
    def estimators_features_(self) -> list[Integers]:
        """The columns that each entry of ``estimators_`` takes, sorted."""
        fitted = self._require_fit()
        everything = [np.arange(fitted.schema.n_features)] * len(fitted.model.kind)
        return list(self._member_features(fitted) or everything)


def _learners_decide(bag: "BaggingClassifier") -> bool:
    learners = weak_learners.listed(bag._fitted.estimator if bag._fitted else bag._weak_learner())
    return bool(learners) and all(hasattr(entry, "decision_function") for entry in learners)


@fill_docstrings
class BaggingClassifier(ProbabilisticClassifier, _Bagging):
    """A vote of learners, each trained on its own sample of the rows and features.

    Parameters
    ----------
    estimator : estimator or list of estimators, default=None
        The learner. Of a list, each member is the one that fits its sample best. None is
        ``Tree(max_depth=None)``.
    n_estimators : int, default=10
        The number of members.
    $max_samples
    max_features : int or float, default=1.0
        The number, or the share, of the features that each member draws.
    $bootstrap
    bootstrap_features : bool, default=False
        Whether features are drawn with replacement.
    $oob_score $voting
    $warm_start $max_bins $categorical_features $backend $n_jobs $random_state $verbose

    Attributes
    ----------
    $estimator_ $estimators_ $n_estimators_ $estimators_samples_
    estimators_features_ : list of ndarray
        The columns that each member takes, sorted.
    $oob_score_ $oob_decision_function_ $classes_ $n_classes_ $threshold_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from adaboost_cpp import BaggingClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = BaggingClassifier(max_samples=0.5, random_state=0).fit(X, y)
    >>> model.predict(X[[0, 50, 100]])
    array([0, 1, 2])
    """

    _stored_name = "BaggingClassifier"
    _allowed: ClassVar = _BAGGING | VOTING

    def __init__(
        self,
        estimator: WeakLearners | None = None,
        n_estimators: int = 10,
        *,
        max_samples: float | None = None,
        max_features: float = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        oob_score: OutOfBagScore = False,
        voting: str = "soft",
        warm_start: bool = False,
        max_bins: int | None = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        backend: str = "native",
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.bootstrap_features = bootstrap_features
        self.oob_score = oob_score
        self.voting = voting
        self.warm_start = warm_start
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _algorithm(self) -> Algorithm:
        return algorithm_named(self.voting)

    def _weak_learner(self) -> Any:
        return Tree(max_depth=None) if self.estimator is None else self.estimator

    @property
    def oob_decision_function_(self) -> Floats:
        """Each training row's probabilities by the members that did not draw it."""
        return self._require_out_of_bag()[1]

    @available_when(_learners_decide)
    def decision_function(self, X: MatrixLike) -> Floats:
        """Average the members' ``decision_function``. It exists only if they all have one.

        Parameters
        ----------
        $X

        Returns
        -------
        $decisions
        """
        fitted = self._require_fit()
        table, features = self._table(X, fitted), self._member_features(fitted)
        link = fitted.require_link()
        if len(link.active) == 1:  # No learner was trained.
            return link.per_class(self._scores(X, fitted) / fitted.total, ABSENT)
        decisions = []
        with members_keep_to(self._threads()):
            for index, learner in enumerate(self.estimators_):
                if fitted.model.kind[index] == PYTHON:
                    decisions.append(fitted.python_member(index).decisions(table))
                else:
                    given = take(table.original, None, features[index] if features else None)
                    decisions.append(learner.decision_function(given))
        mean: Floats = np.mean(decisions, axis=0)
        return mean


@fill_docstrings
class BaggingRegressor(RegressorMixin, _Bagging):
    """The mean of learners, each trained on its own sample of the rows and features.

    Parameters
    ----------
    estimator : estimator or list of estimators, default=None
        The learner. Of a list, each member is the one that fits its sample best. None is
        ``RegressionTree(max_depth=None)``.
    n_estimators : int, default=10
        The number of members.
    $max_samples
    max_features : int or float, default=1.0
        The number, or the share, of the features that each member draws.
    $bootstrap
    bootstrap_features : bool, default=False
        Whether features are drawn with replacement.
    $oob_score
    $warm_start $max_bins $categorical_features $backend $n_jobs $random_state $verbose

    Attributes
    ----------
    $estimator_ $estimators_ $n_estimators_ $estimators_samples_
    estimators_features_ : list of ndarray
        The columns that each member takes, sorted.
    $oob_score_
    oob_prediction_ : ndarray of shape (n_rows,)
        Each training row's prediction by the members that did not draw it. Only with ``oob_score``.
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from adaboost_cpp import BaggingRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = BaggingRegressor(max_features=0.8, random_state=0).fit(X, y)
    >>> model.score(X, y) > 0.8
    True
    """

    _stored_name = "BaggingRegressor"
    _allowed: ClassVar = _BAGGING

    def __init__(
        self,
        estimator: WeakLearners | None = None,
        n_estimators: int = 10,
        *,
        max_samples: float | None = None,
        max_features: float = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        oob_score: OutOfBagScore = False,
        warm_start: bool = False,
        max_bins: int | None = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        backend: str = "native",
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.bootstrap_features = bootstrap_features
        self.oob_score = oob_score
        self.warm_start = warm_start
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _algorithm(self) -> Algorithm:
        return algorithm_named("mean")

    def _weak_learner(self) -> Any:
        return RegressionTree(max_depth=None) if self.estimator is None else self.estimator

    @property
    def oob_prediction_(self) -> Floats:
        """Each training row's prediction by the members that did not draw it."""
        return self._require_out_of_bag()[1]
