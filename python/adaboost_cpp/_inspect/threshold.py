"""The best place to cut the scores of two classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._data.targets import Classes, read_weights
from .._engine.arrays import Floats
from .._engine.backend import Problem

_COSTS = ("false_positive", "false_negative")
# The same votes summed in another order differ by less than this share of the largest score. No cut
# is put between such scores, so that exports and staged predictions agree with ``predict``.
_SAME_SCORE = 1e-12
_SAME_MERIT = 1e-12  # Merits are sums of shares of the weight, so closer ones differ by rounding.
_BEYOND = 1e-6  # The outermost cuts lie this share of the largest score outside all scores.


def _read_metric(metric: Any) -> str | Floats:
    """The metric's name, or the two costs."""
    if isinstance(metric, Mapping) and set(metric) == set(_COSTS):
        metric = [metric[name] for name in _COSTS]
    if isinstance(metric, list | tuple) and len(metric) == 2:
        return read_weights(metric, 2, "the costs")
    if isinstance(metric, str) and metric in ("youden", "f1"):
        return metric
    raise ValueError(
        "metric must be 'youden', 'f1', or costs such as {'false_positive': 1, "
        f"'false_negative': 5}}. Got {metric!r} instead."
    )


def _merit(metric: str | Floats, true: Floats, false: Floats) -> Floats:
    """How good each cut is, given the weights of its true and its false positives."""
    if not isinstance(metric, str):
        merit = (metric[1] * true - metric[0] * false) / (true[0] + false[0])
    elif metric == "youden":
        merit = true / true[0] - false / false[0]
    else:
        merit = 2 * true / (true + false + true[0])
    return np.asarray(merit)


def _positive_class(classes: Classes, metric: str | Floats, pos_label: Any) -> int:
    """Whether the first class is the positive one (0), or the second (1)."""
    if pos_label is not None:
        return int(classes.encode([pos_label], 1, "pos_label")[0])
    labels = classes.names.tolist()
    is_symmetric = isinstance(metric, str) and metric == "youden"
    if not is_symmetric and labels not in ([0, 1], [-1, 1]):  # False and True equal 0 and 1.
        raise ValueError(
            f"This metric depends on which class is the positive one. Pass pos_label={labels[0]!r} "
            f"or pos_label={labels[1]!r}."
        )
    return 1


def _weight_above(cuts: Floats, scores: Floats, weights: Floats) -> Floats:
    if weights.min() == weights.max():  # Sorting is many times faster than finding the order.
        scores = np.sort(scores)
    else:
        order = np.argsort(scores)
        scores, weights = scores[order], weights[order]
    above: Floats = np.append(np.cumsum(weights[::-1])[::-1], 0.0)
    return above[np.searchsorted(scores, cuts, side="right")]


def best_cut(
    scores: Floats, problem: Problem, classes: Classes, metric: Any, pos_label: Any
) -> float:
    """Halfway between two scores; of equally good cuts, the one nearest to the untuned one."""
    metric = _read_metric(metric)
    positive = _positive_class(classes, metric, pos_label)
    sign = 1.0 if positive else -1.0  # With it, the positive class has the higher scores.
    scores, is_positive = sign * scores, problem.target == positive
    sides = [np.flatnonzero(side & (problem.weights > 0)) for side in (is_positive, ~is_positive)]
    if not all(map(len, sides)):
        raise ValueError("tune_threshold needs rows of both classes in y.")
    ranked = np.sort(scores[problem.weights > 0])
    reach = float(max(-ranked[0], ranked[-1])) or 1.0
    gaps = np.flatnonzero(np.diff(ranked) > _SAME_SCORE * reach)
    beyond = _BEYOND * reach
    cuts = np.r_[ranked[0] - beyond, (ranked[gaps] + ranked[gaps + 1]) / 2, ranked[-1] + beyond]
    true, false = (_weight_above(cuts, scores[rows], problem.weights[rows]) for rows in sides)
    merit = _merit(metric, true, false)
    best = cuts[merit >= merit.max() - _SAME_MERIT]
    return sign * float(best[np.abs(best).argmin()])
