"""The table of the losses that Newton boosting minimises."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, xlogy

from ..._engine.arrays import Floats
from ..._engine.backend import BoostOptions
from ..data import Rows
from .logit import NewtonLogLoss
from .newton import NewtonRule
from .regression import AbsoluteError, Gamma, Poisson, Quantile, SquaredError, pinball


class Loss(NamedTuple):
    rule: type[NewtonRule]
    # Each row's loss, from the targets, the scores and the quantile. One output makes a vector.
    of_rows: Callable[[Floats, Floats, float], Floats]


def _log_loss(y: Floats, scores: Floats, quantile: float) -> Floats:
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros_like(scores), scores])
    return np.asarray(logsumexp(scores, axis=1) - scores[np.arange(len(y)), y.astype(int)])


LOSSES = {
    "log_loss": Loss(NewtonLogLoss, _log_loss),
    "squared_error": Loss(SquaredError, lambda y, f, q: (y - f) ** 2),
    "absolute_error": Loss(AbsoluteError, lambda y, f, q: np.abs(y - f)),
    "quantile": Loss(Quantile, lambda y, f, q: pinball(y - f, q)),
    "poisson": Loss(Poisson, lambda y, f, q: 2 * (xlogy(y, y) - y * f - y + np.exp(f))),
    "gamma": Loss(Gamma, lambda y, f, q: 2 * (f - np.log(y) + y / np.exp(f) - 1)),
}


def find_loss(data: Rows, options: BoostOptions) -> Loss:
    """The options' loss. Raises ValueError unless it suits these rows' targets."""
    name = options.loss
    if name not in LOSSES or (name != "log_loss") != data.regression:
        raise ValueError(
            "Newton boosting needs the loss log_loss for classes, and squared_error, "
            "absolute_error, quantile, poisson or gamma for numbers."
        )
    if not 0 <= options.l2 < np.inf:
        raise ValueError("l2 must be finite and not negative.")
    if name == "quantile" and not 0 < options.quantile < 1:
        raise ValueError("The quantile must lie strictly between 0 and 1.")
    if name == "gamma" and data.y.min() <= 0:
        raise ValueError("The gamma loss needs targets above 0.")
    if name == "poisson" and data.y.min() < 0:
        raise ValueError("The Poisson loss needs targets that are not negative.")
    return LOSSES[name]


def make_newton(data: Rows, options: BoostOptions) -> NewtonRule:
    return find_loss(data, options).rule(data, options)


def weighted_loss(data: Rows, options: BoostOptions, scores: Floats) -> float:
    """The weighted mean loss of scores that are rows x outputs."""
    own = scores[:, 0] if data.outputs == 1 else scores
    losses = find_loss(data, options).of_rows(data.y, own, options.quantile)
    return float(np.average(losses, weights=data.weights))
