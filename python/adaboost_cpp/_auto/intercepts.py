"""The constant that a loss likes best: for the targets, and for what scores leave of them."""

from dataclasses import replace

import numpy as np

from .._engine.arrays import Floats
from .._engine.backend import Backend, BoostOptions, Problem
from .._engine.single_class import constant_model


def best_constant(backend: Backend, loss: BoostOptions, rows: Problem) -> Floats:
    """One score per output. A refit starts from it."""
    nothing = constant_model(rows.table.levels, 1, np.zeros(rows.outputs))
    return backend.refit(rows, loss, nothing, 1).intercept


def bias(backend: Backend, loss: BoostOptions, held_out: Problem, scores: Floats) -> float:
    """What the scores lack on held-out rows, under the losses where leaves of few rows fall short.

    Without it, a 90% quantile covered 85 to 87% of new rows, and gamma means were 5% too low.
    """
    if loss.loss not in ("quantile", "gamma"):
        return 0.0
    target, own = held_out.target, np.zeros(len(held_out.weights))
    own[held_out.weights > 0] = scores[:, 0]
    rest = target - own if loss.loss == "quantile" else target * np.exp(-own)
    return float(best_constant(backend, loss, replace(held_out, target=rest))[0])
