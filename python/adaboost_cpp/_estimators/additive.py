"""Models that can be read whole: a curve per feature, and a table for each of some pairs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from .._additive import policy
from .._auto.boosters import MetricFactory
from .._backends import get_backend
from .._data.columns import Name
from .._data.fit_arguments import Training
from .._data.monotonic import MONOTONIC_CST, MonotonicCst, monotonic_signs
from .._data.parameters import NONE, Allowed, integer, is_integer, one_of
from .._data.schema import Schema
from .._data.types import CategoricalFeatures, ClassWeight, RandomStateLike, Scoring
from .._docstrings import fill_docstrings
from .._engine.arrays import Floats
from .._engine.backend import Problem, RunOptions
from .._fitted.record import Additive, Fitted
from .._inspect.terms import feature_importances, term_importances
from .newton import (
    CLASSIFICATION,
    NEWTON,
    REGRESSION,
    NewtonClassifier,
    NewtonEnsemble,
    NewtonRegressor,
)

Interactions: TypeAlias = int | Sequence[Sequence[Name]] | Literal["auto"]
_MOST_BAGS, _MOST_PAIRS = 256, 10_000
# A feature takes two lines, and one for its gaps.
_FEWEST_LINES = 3


def _length(value: Any) -> int:
    """Of a list, tuple or array; -1 for anything else."""
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    return len(value) if is_array or isinstance(value, list | tuple) else -1


def _are_pairs(value: Any) -> bool:
    return _length(value) in range(_MOST_PAIRS + 1) and all(_length(pair) == 2 for pair in value)


_ADDITIVE = NEWTON | {
    "interactions": one_of("auto")
    | integer(0, _MOST_PAIRS)
    | Allowed(_are_pairs, f"a list of at most {_MOST_PAIRS:,} pairs of columns"),
    "max_lines": NONE | integer(_FEWEST_LINES),
    "n_bags": integer(1, _MOST_BAGS),
    "monotonic_cst": one_of("auto") | MONOTONIC_CST,
}


def _pair_positions(pairs: Sequence[Sequence[Name]], schema: Schema) -> list[tuple[int, int]]:
    """Each pair once, with its features in the order of the columns."""

    def position(name: Name) -> int:
        if (at := schema.position(name)) is None:
            raise ValueError(f"interactions names {name!r}, which is no column of X.")
        return at

    found = []
    for pair in pairs:
        first, second = sorted(map(position, pair))
        if first == second:
            raise ValueError(f"interactions pairs the column {pair[0]!r} with itself.")
        found.append((first, second))
    return list(dict.fromkeys(found))


class AdditiveModel(NewtonEnsemble):
    """What the classifier and the regressor share: a fit by `_additive.policy`, and its terms."""

    _family = "additive"
    interactions: Interactions
    max_lines: int | None
    n_bags: int
    monotonic_cst: MonotonicCst

    def _can_hold(self, fitted: Fitted) -> bool:
        return fitted.additive is not None

    def _wishes(self, training: Training) -> policy.Wishes:
        schema, classes = training.schema, training.classes
        interactions: Any = self.interactions
        if not isinstance(interactions, str):
            is_count = is_integer(interactions)
            interactions = int(interactions) if is_count else _pair_positions(interactions, schema)
        max_lines = self.max_lines and int(self.max_lines)
        if not isinstance(self.monotonic_cst, str):
            signs = monotonic_signs(self.monotonic_cst, schema, classes)
            directions = np.zeros(schema.n_features, np.int8) if signs is None else signs
            return policy.Wishes(interactions, directions, max_lines)
        if classes and len(classes.names) > 2:
            raise ValueError(
                f"monotonic_cst='auto' needs two classes, but y has {len(classes.names)}."
            )
        return policy.Wishes(interactions, "auto", max_lines)

    def _boost(
        self,
        training: Training,
        validation: Problem | None,
        run: RunOptions,
        metric: MetricFactory | None,
    ) -> Fitted:
        backend, wishes = get_backend(self.backend), self._wishes(training)
        run = replace(run, n_estimators=int(self.n_bags))
        model, record, orders = policy.fit(
            backend, training, validation, wishes, self._loss_options(), run, metric
        )
        schema = replace(training.schema.reordered(orders), unknown_apart=True)
        classes, scale = training.classes, 1.0 if training.classes else None
        algorithm = self._algorithm()
        return Fitted(schema, model, algorithm, classes, scale, seed=run.seed, additive=record)

    def _record(self) -> Additive:
        record = self._require_fit().additive
        assert record is not None
        return record

    def _column_names(self) -> Sequence[Name]:
        schema = self._require_fit().schema
        return schema.names or range(schema.n_features)

    @property
    def terms_(self) -> list[tuple[Name, ...]]:
        """The features in use and then the pairs, as tuples of names, or else of positions."""
        names = self._column_names()
        return [tuple(names[at] for at in term.features) for term in self._require_fit().terms]

    @property
    def term_importances_(self) -> Floats:
        """How far each of ``terms_`` moves a training row's score, on average."""
        return term_importances(self._require_fit())

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of ``term_importances_``. A pair gives half to each of its two."""
        return feature_importances(self._require_fit())

    @property
    def settings_(self) -> dict[str, Any]:
        """The "interactions" and the "monotonic_cst" in use, as those parameters take them."""
        directions = zip(self._column_names(), self._record().directions.tolist(), strict=True)
        return {
            "interactions": [term for term in self.terms_ if len(term) == 2],
            "monotonic_cst": {name: direction for name, direction in directions if direction},
        }

    @property
    def validation_loss_(self) -> float | None:
        """An estimate of the mean loss on new rows, or None if no row was held out."""
        return self._record().validation_loss

    @property
    def history_(self) -> dict[str, Floats]:
        """The "validation_loss" after each cycle through the terms."""
        return {"validation_loss": self._record().validation_curve.copy()}


@fill_docstrings
class AdditiveClassifier(NewtonClassifier, AdditiveModel):
    """A classifier whose log-odds are a sum of one curve per feature, and of a few pairs.

    The terms are boosted in bags, which stop by held-out rows. Each averages 0 over the training
    rows, and a gap or category that training never saw scores that average.

    Parameters
    ----------
    $additive.interactions $additive.max_lines $additive.n_bags $class_weight
    $additive.monotonic_cst
    $scoring $categorical_features $backend $n_jobs $random_state $verbose

    Attributes
    ----------
    $additive.terms_ $additive.term_importances_ $additive.settings_ $auto.validation_loss_
    $additive.history_ $n_estimators_
    $classes_ $n_classes_ $threshold_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from adaboost_cpp import AdditiveClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = AdditiveClassifier(max_lines=20, monotonic_cst="auto", random_state=0).fit(X, y)
    >>> len(model.terms_) < 10, model.score(X, y) > 0.9
    (True, True)
    """

    _stored_name = "AdditiveClassifier"
    _allowed: ClassVar = _ADDITIVE | CLASSIFICATION

    def __init__(
        self,
        *,
        interactions: Interactions = "auto",
        max_lines: int | None = None,
        n_bags: int = 8,
        class_weight: ClassWeight = None,
        monotonic_cst: MonotonicCst = None,
        scoring: Scoring = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        backend: str = "native",
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.interactions = interactions
        self.max_lines = max_lines
        self.n_bags = n_bags
        self.class_weight = class_weight
        self.monotonic_cst = monotonic_cst
        self.scoring = scoring
        self.categorical_features = categorical_features
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose


@fill_docstrings
class AdditiveRegressor(NewtonRegressor, AdditiveModel):
    """A regressor that is a sum of one curve per feature, and of a few pairs.

    Under the Poisson and gamma losses the sum is the logarithm of the prediction. The terms are
    boosted in bags, which stop by held-out rows. Each averages 0 over the training rows, and a gap
    or category that training never saw scores that average.

    Parameters
    ----------
    $additive.interactions $additive.max_lines $additive.n_bags $auto.loss $auto.quantile
    $additive.monotonic_cst
    $scoring $categorical_features $backend $n_jobs $random_state $verbose

    Attributes
    ----------
    $additive.terms_ $additive.term_importances_ $additive.settings_ $auto.validation_loss_
    $additive.history_ $n_estimators_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from adaboost_cpp import AdditiveRegressor
    >>> X, y = make_friedman1(1000, n_features=5, random_state=0)
    >>> AdditiveRegressor(interactions=1, random_state=0).fit(X, y).terms_
    [(0,), (1,), (2,), (3,), (4,), (0, 1)]
    """

    _stored_name = "AdditiveRegressor"
    _allowed: ClassVar = _ADDITIVE | REGRESSION

    def __init__(
        self,
        *,
        interactions: Interactions = "auto",
        max_lines: int | None = None,
        n_bags: int = 8,
        loss: str = "squared_error",
        quantile: float | None = None,
        monotonic_cst: MonotonicCst = None,
        scoring: Scoring = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        backend: str = "native",
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.interactions = interactions
        self.max_lines = max_lines
        self.n_bags = n_bags
        self.loss = loss
        self.quantile = quantile
        self.monotonic_cst = monotonic_cst
        self.scoring = scoring
        self.categorical_features = categorical_features
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
