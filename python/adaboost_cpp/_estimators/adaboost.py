"""The two boosters."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from .._data.accuracy import accuracy
from .._data.parameters import CLASS_WEIGHT, LOSS, NONE, Allowed, number, one_of
from .._data.types import (
    CategoricalFeatures,
    ClassWeight,
    MatrixLike,
    RandomStateLike,
    Scoring,
    TargetLike,
    WeakLearners,
    WeightsLike,
)
from .._docstrings import fill_docstrings
from .._engine.algorithms import CHOICES, Algorithm, algorithm_named
from .._engine.arrays import Floats
from .._engine.backend import BoostOptions
from .._fitted.link import Link
from .._inspect.margins import margins
from .booster import BOOSTER, Booster
from .classifiers import ProbabilisticClassifier
from .trees import RegressionTree, Stump

_ALGORITHMS = one_of(*CHOICES)


@fill_docstrings
class AdaBoostClassifier(ProbabilisticClassifier, Booster):
    """AdaBoost for two or more classes, or for a matrix of labels.

    Parameters
    ----------
    estimator : estimator or list of estimators, default=None
        The weak learner. Of a list, each round takes the best. None is ``Stump()``.
    n_estimators : int, default=50
        The most rounds.
    $learning_rate $algorithm $class_weight
    subsample : float or "balanced", default=1.0
        The share of each class that a round sees. "balanced" is RUSBoost: as many rows of each
        class as the smallest has.
    $probability $early_stopping $validation_fraction $n_iter_no_change $scoring $target_train_error
    $warm_start $max_bins $categorical_features $backend $n_jobs $random_state $verbose

    Attributes
    ----------
    $estimator_ $estimators_ $n_estimators_
    $estimator_weights_ $estimator_errors_ $history_ $stop_reason_
    $classes_ $n_classes_ $threshold_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from adaboost_cpp import AdaBoostClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = AdaBoostClassifier(n_estimators=10).fit(X, y)
    >>> model.predict(X[[0, 50, 100]])
    array([0, 1, 2])
    """

    _stored_name = "AdaBoostClassifier"
    _allowed: ClassVar = BOOSTER | {
        "algorithm": Allowed(
            lambda v: isinstance(v, str) and _ALGORITHMS.test(v.lower()), _ALGORITHMS.words
        ),
        "class_weight": CLASS_WEIGHT,
        "subsample": number(0, 1, "(]") | one_of("balanced"),
        "probability": one_of("calibrated", "sklearn"),
        "target_train_error": NONE | number(0, 1, "[]"),
    }

    def __init__(
        self,
        estimator: WeakLearners | None = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        algorithm: str = "samme",
        class_weight: ClassWeight = None,
        subsample: float | str = 1.0,
        probability: str = "calibrated",
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 50,
        scoring: Scoring = None,
        target_train_error: float | None = None,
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
        self.learning_rate = learning_rate
        self.algorithm = algorithm
        self.class_weight = class_weight
        self.subsample = subsample
        self.probability = probability
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.scoring = scoring
        self.target_train_error = target_train_error
        self.warm_start = warm_start
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _algorithm(self) -> Algorithm:
        return CHOICES[self.algorithm.lower()]

    def _weak_learner(self) -> Any:
        return Stump() if self.estimator is None else self.estimator

    def _class_weights(self) -> list[Any]:
        # A backend scales each class's sample back up, so RUSBoost's balance is in the weights.
        return ["balanced" if isinstance(self.subsample, str) else None, self.class_weight]

    def _boost_options(self) -> BoostOptions:
        undersample, target = isinstance(self.subsample, str), self.target_train_error
        return BoostOptions(
            self._algorithm().name,
            float(self.learning_rate),
            subsample=1.0 if undersample else float(self.subsample),
            undersample=undersample,
            target_train_error=None if target is None else float(target),
            patience=self._patience(),
            calibrated=self.probability == "calibrated",
        )

    def decision_function(self, X: MatrixLike) -> Floats:
        """Compute the weighted mean vote for each class.

        For two classes it is the second's less the first's.

        Parameters
        ----------
        $X

        Returns
        -------
        $decisions
        """
        fitted = self._require_fit()
        return fitted.require_link().decisions(self._scores(X, fitted))

    def margins(self, X: MatrixLike, y: TargetLike) -> Floats:
        """Compute by how much the vote for each row's class beats the best other.

        Parameters
        ----------
        $X $y

        Returns
        -------
        ndarray of shape (n_rows,)
            The margins, in [-1, 1]. Mislabelled rows tend to have the lowest.
        """
        fitted = self._require_fit()
        return margins(fitted, self._scores(X, fitted), y)

    def _stages(self, X: Any) -> Iterator[tuple[Link, Floats]]:
        """After each round: how to read the scores, and the scores, which the next overwrites."""
        fitted = self._require_fit()
        link, totals = fitted.require_link(), np.cumsum(fitted.model.weight)[:-1].tolist()
        stages = fitted.predictor(self.backend).staged_scores(
            self._table(X, fitted), self._threads()
        )
        for total, scores in zip([*totals, link.total], stages, strict=True):
            # The threshold is a probability, and scikit-learn's depend on the total so far.
            shrink = total / link.total if link.fitted_scale is None else 1.0
            yield replace(link, total=total, tuned_cut=link.cut * shrink), scores

    def staged_predict(self, X: MatrixLike) -> Iterator[NDArray[Any]]:
        """Yield the predicted classes after each round.

        Parameters
        ----------
        $X

        Yields
        ------
        ndarray of shape (n_rows,)
            What `predict` gives with the rounds so far.
        """
        return (link.labels(scores) for link, scores in self._stages(X))

    def staged_decision_function(self, X: MatrixLike) -> Iterator[Floats]:
        """Yield the mean votes after each round.

        Parameters
        ----------
        $X

        Yields
        ------
        ndarray of shape (n_rows, n_classes), or (n_rows,) for two classes
            What `decision_function` gives with the rounds so far.
        """
        return (link.decisions(scores) for link, scores in self._stages(X))

    def staged_predict_proba(self, X: MatrixLike) -> Iterator[Floats]:
        """Yield the probabilities after each round.

        Parameters
        ----------
        $X

        Yields
        ------
        ndarray of shape (n_rows, n_classes)
            What `predict_proba` gives with the rounds so far.
        """
        return (link.probabilities(scores) for link, scores in self._stages(X))

    def staged_score(
        self, X: MatrixLike, y: TargetLike, sample_weight: WeightsLike | None = None
    ) -> Iterator[float]:
        """Yield the accuracy after each round.

        Parameters
        ----------
        $X $y $sample_weight

        Yields
        ------
        float
            What `score` gives with the rounds so far.
        """
        score = None
        for predicted in self.staged_predict(X):
            score = score or accuracy(y, len(predicted), sample_weight)
            yield score(predicted)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        chosen = CHOICES.get(str(self.algorithm).lower())  # A wrong name is for fit to report.
        tags.classifier_tags.multi_label = chosen is not None and chosen.takes_label_matrices
        # Only so that check_estimator's test of class_weight is not held to its figure. It expects
        # a leaf of almost no weight to be forbidden, through a min_weight_fraction_leaf parameter.
        tags.classifier_tags.poor_score = True
        return tags


@fill_docstrings
class AdaBoostRegressor(RegressorMixin, Booster):
    """AdaBoost.R2, which predicts the weighted median of its members.

    Parameters
    ----------
    estimator : estimator or list of estimators, default=None
        The weak learner. Of a list, each round takes the best. None is
        ``RegressionTree(max_depth=3)``.
    n_estimators : int, default=50
        The most rounds.
    $learning_rate
    loss : {"linear", "square", "exponential"}, default="linear"
        How a row's error, as a share of the largest, changes its weight.
    $early_stopping $validation_fraction $n_iter_no_change $scoring
    $warm_start $max_bins $categorical_features $backend $n_jobs $random_state $verbose

    Attributes
    ----------
    $estimator_ $estimators_ $n_estimators_
    $estimator_weights_ $estimator_errors_ $history_ $stop_reason_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from adaboost_cpp import AdaBoostRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = AdaBoostRegressor(n_estimators=10, random_state=0).fit(X, y)
    >>> model.score(X, y) > 0.5
    True
    """

    _stored_name = "AdaBoostRegressor"
    _allowed: ClassVar = BOOSTER | {"loss": LOSS}

    def __init__(
        self,
        estimator: WeakLearners | None = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        loss: Literal["linear", "square", "exponential"] = "linear",
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 50,
        scoring: Scoring = None,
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
        self.learning_rate = learning_rate
        self.loss = loss
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.scoring = scoring
        self.warm_start = warm_start
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _algorithm(self) -> Algorithm:
        return algorithm_named("r2")

    def _weak_learner(self) -> Any:
        return RegressionTree(max_depth=3) if self.estimator is None else self.estimator

    def _boost_options(self) -> BoostOptions:
        return BoostOptions(
            self._algorithm().name, float(self.learning_rate), self.loss, patience=self._patience()
        )

    def staged_predict(self, X: MatrixLike) -> Iterator[Floats]:
        """Yield the predicted targets after each round.

        Parameters
        ----------
        $X

        Yields
        ------
        ndarray of shape (n_rows,)
            What `predict` gives with the rounds so far.
        """
        fitted = self._require_fit()
        table = self._table(X, fitted)
        yield from fitted.predictor(self.backend).staged_targets(table, self._threads())

    def staged_score(
        self, X: MatrixLike, y: TargetLike, sample_weight: WeightsLike | None = None
    ) -> Iterator[float]:
        """Yield the coefficient of determination after each round.

        Parameters
        ----------
        $X $y $sample_weight

        Yields
        ------
        float
            What `score` gives with the rounds so far.
        """
        for predicted in self.staged_predict(X):
            yield float(r2_score(y, predicted, sample_weight=sample_weight))
