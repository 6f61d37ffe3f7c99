"""The ``scoring`` parameter: what early stopping watches instead of the loss."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from .._data.parameters import NONE, Allowed, one_of
from .._data.targets import Classes
from .._data.types import Scoring
from .._engine.algorithms import Algorithm, algorithm_named
from .._engine.arrays import Floats
from .._engine.backend import Problem
from .._fitted.link import Link, targets

SCORING = (
    NONE
    | one_of("loss")
    | Allowed(lambda v: isinstance(v, str) and v in get_scorer_names(), "a scorer's name")
    | Allowed(callable, "a function of (y, scores)")
)


class _ScoredClasses(ClassifierMixin, BaseEstimator):
    """To a scorer, a fitted classifier. What it takes for X is the rows' scores."""

    def __init__(self, link: Link) -> None:
        self.link, self.classes_ = link, link.classes

    def decision_function(self, scores: Floats) -> Floats:
        return self.link.decisions(scores)

    def predict_proba(self, scores: Floats) -> Floats:
        return self.link.probabilities(scores)

    def predict(self, scores: Floats) -> NDArray[Any]:
        return self.link.labels(scores)


class _ScoredTargets(RegressorMixin, BaseEstimator):
    """To a scorer, a fitted regressor. What it takes for X is the rows' scores."""

    def __init__(self, algorithm: Algorithm) -> None:
        self.algorithm = algorithm

    def predict(self, scores: Floats) -> Floats:
        return targets(self.algorithm, scores, 1.0)


def uses_loss(scoring: Scoring) -> bool:
    return scoring is None or scoring == "loss"


def validation_metric(
    scoring: Scoring, algorithm: Algorithm, classes: Classes | None, rows: Problem
) -> Callable[[Floats], float]:
    """`RunOptions.metric` for these validation rows: the score, negated, since lower is better."""
    has_weight = rows.weights > 0
    y, weights = rows.target[has_weight], rows.weights[has_weight]
    if classes is None:
        model = _ScoredTargets(algorithm)
        read = model.predict
    else:  # A backend hands over scores that are in log-odds already.
        parts = classes.names, classes.active, classes.multilabel, classes.outputs
        model = _ScoredClasses(Link(*parts, algorithm_named("newton"), 1.0, 1.0))
        read = model.decision_function
        y = y if classes.multilabel else classes.names[classes.active].take(y)
    if callable(scoring):
        return lambda scores: -float(scoring(y, read(scores)))
    scorer = get_scorer(scoring)
    weighted = {} if weights.min() == weights.max() else {"sample_weight": weights}
    return lambda scores: -float(scorer(model, scores, y, **weighted))
