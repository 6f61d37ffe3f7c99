"""Gradient boosting that chooses its own settings."""

from dataclasses import replace
from typing import Any, ClassVar, Literal, TypeAlias

from .._auto import policy
from .._auto.boosters import MetricFactory, Trainer
from .._auto.settings import KNOBS
from .._auto.workers import Workers
from .._backends import get_backend
from .._data.fit_arguments import Training
from .._data.monotonic import MONOTONIC_CST, MonotonicCst, monotonic_signs
from .._data.parameters import ENSEMBLE, integer, is_integer, number, one_of, share
from .._data.schema import Schema
from .._data.targets import Classes
from .._data.types import CategoricalFeatures, ClassWeight, RandomStateLike, Scoring
from .._docstrings import fill_docstrings
from .._engine.arrays import Floats
from .._engine.backend import MAX_CODES, Problem, RunOptions
from .._fitted.record import Blend, BlendedBooster, Fitted
from .newton import (
    CLASSIFICATION,
    NEWTON,
    REGRESSION,
    NewtonClassifier,
    NewtonEnsemble,
    NewtonRegressor,
)

AutoInt: TypeAlias = int | Literal["auto"]
AutoFloat: TypeAlias = float | Literal["auto"]
_AUTO = one_of("auto")
_MOST_BAGS = 10_000
_AUTO_BOOST = NEWTON | {
    "effort": one_of("fast", "default"),
    "n_estimators": _AUTO | ENSEMBLE["n_estimators"],
    "learning_rate": _AUTO | number(1e-6, 10, "[]"),
    "max_leaf_nodes": _AUTO | integer(2),
    "min_samples_leaf": _AUTO | integer(1),
    "max_features": _AUTO | share("(]") | integer(1),
    "subsample": _AUTO | number(0, 1, "(]"),
    "l2_regularization": _AUTO | number(0, 1e100, "[]"),
    "n_bags": _AUTO | integer(1, _MOST_BAGS),
    "max_bins": _AUTO | integer(2, MAX_CODES),
    "monotonic_cst": MONOTONIC_CST,
}
_FLOAT_KNOBS = {"learning_rate", "max_features", "subsample", "l2_regularization"}


class AutoBoost(NewtonEnsemble):
    """What the classifier and the regressor share: a fit by `_auto.policy`, and its record."""

    _family = "newton"
    effort: str
    n_estimators: AutoInt
    max_features: AutoFloat
    monotonic_cst: MonotonicCst

    def _can_hold(self, fitted: Fitted) -> bool:
        boosters = fitted.blend.boosters if fitted.blend else ()
        return bool(boosters) and all({*one.settings, "n_bags"} >= {*KNOBS} for one in boosters)

    def _knobs(self, n_features: int) -> dict[str, Any]:
        """Those that are set, as plain numbers."""
        given = {name: getattr(self, name) for name in KNOBS if getattr(self, name) != "auto"}
        if is_integer(self.max_features):
            given["max_features"] = min(given["max_features"] / n_features, 1)
        return {name: (float if name in _FLOAT_KNOBS else int)(v) for name, v in given.items()}

    def _boost(
        self,
        training: Training,
        validation: Problem | None,
        run: RunOptions,
        metric: MetricFactory | None,
    ) -> Fitted:
        schema, classes = training.schema, training.classes
        signs = monotonic_signs(self.monotonic_cst, schema, classes)
        loss = replace(self._loss_options(), monotonic=signs)
        trainer = Trainer(get_backend(self.backend), loss, run, metric)
        knobs = self._knobs(schema.n_features)
        outcome = policy.fit(training.problem, validation, self.effort, knobs, trainer, Workers())
        return self._as_fitted(outcome, schema, classes, run.seed)

    def _as_fitted(
        self, outcome: policy.Outcome, schema: Schema, classes: Classes | None, seed: int
    ) -> Fitted:
        schema, scale = schema.reordered(outcome.orders), 1.0 if classes else None
        return Fitted(
            schema, outcome.model, self._algorithm(), classes, scale, seed=seed, blend=outcome.blend
        )

    def _blend(self) -> Blend:
        blend = self._require_fit().blend
        assert blend is not None
        return blend

    def _leading_booster(self) -> BlendedBooster:
        return max(self._blend().boosters, key=lambda booster: booster.share)

    @property
    def settings_(self) -> dict[str, int | float]:
        """What each knob became, in the first booster of the greatest share."""
        booster = self._leading_booster()
        # A model has a tree even if no round was worth keeping.
        rounds, bags = max(booster.kept_rounds, 1), len(self._blend().boosters)
        settings: dict[str, Any] = booster.settings | {"n_estimators": rounds, "n_bags": bags}
        return {name: settings[name] for name in KNOBS}

    @property
    def boosters_(self) -> list[dict[str, int | float | bool | None]]:
        """The settings of every booster in the blend, and its "share"."""
        return [booster.settings | {"share": booster.share} for booster in self._blend().boosters]

    @property
    def validation_loss_(self) -> float | None:
        """An estimate of the mean loss on new rows, or None if no row was held out."""
        return self._blend().validation_loss

    @property
    def history_(self) -> dict[str, Floats]:
        """The "validation_loss" after each round of the booster that ``settings_`` describes."""
        return {"validation_loss": self._leading_booster().validation_curve.copy()}


@fill_docstrings
class AutoBoostClassifier(NewtonClassifier, AutoBoost):
    """Gradient-boosted trees for two or more classes, with no tuning to do.

    It boosts the log loss, stops by held-out rows, and averages boosters of three shapes. A knob
    that is set is obeyed; with all of them set it is a plain gradient booster.

    Parameters
    ----------
    $auto.effort $class_weight
    $auto.n_estimators $auto.learning_rate $auto.max_leaf_nodes $auto.min_samples_leaf
    $auto.max_features $auto.subsample $auto.l2_regularization $auto.n_bags $auto.max_bins
    $monotonic_cst $scoring $categorical_features $backend $n_jobs $random_state $verbose

    Attributes
    ----------
    $auto.settings_ $auto.boosters_ $auto.validation_loss_ $auto.history_ $n_estimators_
    $classes_ $n_classes_ $threshold_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from adaboost_cpp import AutoBoostClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> AutoBoostClassifier(random_state=0).fit(X, y).predict(X[[0, 50, 100]])
    array([0, 1, 2])
    """

    _stored_name = "AutoBoostClassifier"
    _allowed: ClassVar = _AUTO_BOOST | CLASSIFICATION

    def __init__(
        self,
        *,
        effort: Literal["fast", "default"] = "default",
        class_weight: ClassWeight = None,
        n_estimators: AutoInt = "auto",
        learning_rate: AutoFloat = "auto",
        max_leaf_nodes: AutoInt = "auto",
        min_samples_leaf: AutoInt = "auto",
        max_features: AutoFloat = "auto",
        subsample: AutoFloat = "auto",
        l2_regularization: AutoFloat = "auto",
        n_bags: AutoInt = "auto",
        max_bins: AutoInt = "auto",
        monotonic_cst: MonotonicCst = None,
        scoring: Scoring = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        backend: str = "native",
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.effort = effort
        self.class_weight = class_weight
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.subsample = subsample
        self.l2_regularization = l2_regularization
        self.n_bags = n_bags
        self.max_bins = max_bins
        self.monotonic_cst = monotonic_cst
        self.scoring = scoring
        self.categorical_features = categorical_features
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose


@fill_docstrings
class AutoBoostRegressor(NewtonRegressor, AutoBoost):
    """Gradient-boosted trees for a quantity, with no tuning to do.

    It stops by held-out rows, and averages boosters of three shapes. A knob that is set is obeyed;
    with all of them set it is a plain gradient booster.

    Parameters
    ----------
    $auto.effort $auto.loss $auto.quantile
    $auto.n_estimators $auto.learning_rate $auto.max_leaf_nodes $auto.min_samples_leaf
    $auto.max_features $auto.subsample $auto.l2_regularization $auto.n_bags $auto.max_bins
    $monotonic_cst $scoring $categorical_features $backend $n_jobs $random_state $verbose

    Attributes
    ----------
    $auto.settings_ $auto.boosters_ $auto.validation_loss_ $auto.history_ $n_estimators_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from adaboost_cpp import AutoBoostRegressor
    >>> X, y = make_friedman1(1000, random_state=0)
    >>> AutoBoostRegressor(random_state=0).fit(X[:800], y[:800]).score(X[800:], y[800:]) > 0.9
    True
    """

    _stored_name = "AutoBoostRegressor"
    _allowed: ClassVar = _AUTO_BOOST | REGRESSION

    def __init__(
        self,
        *,
        effort: Literal["fast", "default"] = "default",
        loss: str = "squared_error",
        quantile: float | None = None,
        n_estimators: AutoInt = "auto",
        learning_rate: AutoFloat = "auto",
        max_leaf_nodes: AutoInt = "auto",
        min_samples_leaf: AutoInt = "auto",
        max_features: AutoFloat = "auto",
        subsample: AutoFloat = "auto",
        l2_regularization: AutoFloat = "auto",
        n_bags: AutoInt = "auto",
        max_bins: AutoInt = "auto",
        monotonic_cst: MonotonicCst = None,
        scoring: Scoring = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        backend: str = "native",
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.effort = effort
        self.loss = loss
        self.quantile = quantile
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.subsample = subsample
        self.l2_regularization = l2_regularization
        self.n_bags = n_bags
        self.max_bins = max_bins
        self.monotonic_cst = monotonic_cst
        self.scoring = scoring
        self.categorical_features = categorical_features
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
