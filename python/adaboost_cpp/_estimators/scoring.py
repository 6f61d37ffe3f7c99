"""The ``scoring`` parameter: what early stopping watches instead of the loss."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from .._data.parameters import NONE, Allowed, one_of
from .._data.targets import Classes
from .._data.types import Scoring
from .._engine.algorithms import Algorithm, algorithm_named
from .._engine.arrays import Floats, Integers, distinct
from .._engine.backend import Problem
from .._fitted.link import Link, targets

SCORING = (
    NONE
    | one_of("loss")
    | Allowed(lambda v: isinstance(v, str) and v in get_scorer_names(), "a scorer's name")
    | Allowed(callable, "a scorer or a function of (y, scores)")
)


class _ScoredClasses(ClassifierMixin, BaseEstimator):
    """To a scorer, a fitted classifier. What it takes for X is the rows' scores.

    Scorers refuse a column for a class that y lacks, as a fold lacks a class of one row. So the
    probabilities and decision values are those among the classes ``shown``, of the active ones.
    """

    def __init__(self, classes: Classes, shown: Integers) -> None:
        self.link = _link(classes.names, classes.active, classes.multilabel, classes.outputs)
        self.shown, self.classes_ = shown, classes.names[classes.active[shown]]
        outputs = 1 if len(shown) == 2 and not classes.multilabel else len(shown)
        self.shown_link = _link(self.classes_, np.arange(len(shown)), classes.multilabel, outputs)
        self.is_pair_of_many = outputs == 1 < classes.outputs

    def _shown_scores(self, scores: Floats) -> Floats:
        if scores.shape[1] == 1:
            return scores
        return np.diff(scores[:, self.shown]) if self.is_pair_of_many else scores[:, self.shown]

    def decision_function(self, scores: Floats) -> Floats:
        return self.shown_link.decisions(self._shown_scores(scores))

    def predict_proba(self, scores: Floats) -> Floats:
        return self.shown_link.probabilities(self._shown_scores(scores))

    def predict(self, scores: Floats) -> NDArray[Any]:
        return self.link.labels(scores)


def _link(names: NDArray[Any], active: Integers, multilabel: bool, outputs: int) -> Link:
    """A backend hands over scores that are in log-odds already."""
    return Link(names, active, multilabel, outputs, algorithm_named("newton"), 1.0, 1.0)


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
    else:
        shown = np.arange(len(classes.active))
        if not classes.multilabel:
            shown = distinct(y) if np.ptp(y) else shown
            y = classes.names[classes.active].take(y)
        model = _ScoredClasses(classes, shown)
        read = model.link.decisions
    # What make_scorer returns is callable too, but with an estimator.
    is_scorer = isinstance(scoring, str) or hasattr(scoring, "get_metadata_routing")
    score = get_scorer(scoring)
    weighted = {} if weights.min() == weights.max() else {"sample_weight": weights}

    def metric(scores: Floats) -> float:
        try:
            result = score(model, scores, y, **weighted) if is_scorer else score(y, read(scores))
            return -float(result)
        except Exception as error:
            error.add_note(
                f"It came from scoring={scoring!r} on {len(y):,} validation rows. That must be a "
                "scorer that suits y, or a function of (y, scores) that returns a number."
            )
            raise

    return metric
