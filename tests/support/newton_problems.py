"""Small problems for Newton boosting, as a backend takes them."""

import numpy as np

from adaboost_cpp._engine.backend import Problem, Table

REGRESSION = ["squared_error", "absolute_error", "quantile", "poisson", "gamma"]


def problem_of(X, y, n_classes=0, weights=None, levels=None):
    levels = np.array(levels or [0] * X.shape[1], np.int32)
    weights = np.ones(len(y)) if weights is None else weights / weights.max()
    return Problem(Table(X, levels), y.astype(np.int32 if n_classes else float), n_classes, weights)


def make(task, rows=300, messy=False, seed=0):
    """Messy rows have weights, gaps, categories, tied targets and a rare class."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    X[:, 3] = rng.integers(5, size=rows)
    signal = X[:, 0] + X[:, 1] * (X[:, 3] % 2) + 0.5 * rng.normal(size=rows)
    if task in REGRESSION:
        y = np.exp(signal / 2)
        y = np.floor(y) + (task == "gamma") if messy else y
    else:
        y = np.argsort(np.argsort(signal)) * (task - messy * (task > 2)) // rows
        y[0] = task - 1
    n_classes = 0 if task in REGRESSION else task
    if not messy:
        return problem_of(X, y, n_classes)
    X[rng.random(X.shape) < 0.1] = np.nan
    X[rng.random(rows) < 0.5, 2] = 0
    return problem_of(X, y, n_classes, rng.integers(1, 4, rows).astype(float), [0, 0, 0, 5])
