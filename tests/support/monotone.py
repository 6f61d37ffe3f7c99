"""Probes a fitted model along its constrained features, and makes tables that test it hard."""

import numpy as np
import pandas as pd


def _steps(column, most):
    """Increasing values: the column's own, or an even choice of them, and one beyond each end."""
    values = np.sort(column.dropna().unique().astype(float))
    values = values[np.linspace(0, len(values) - 1, min(most, len(values))).astype(int)]
    return np.r_[values[:1] - 1, values, values[-1:] + 1]


def answers(model, X):
    """Columns that must follow the constraints: all that the model says of each row."""
    if not hasattr(model, "classes_"):
        return model.predict(X)
    found = [model.predict(X) == model.classes_[-1], model.predict_proba(X)[:, -1]]
    if hasattr(model, "decision_function"):
        found.append(model.decision_function(X))
    return np.column_stack(found)


def worst_violation(model, X, monotonic_cst, answer=None, rows=20, steps=40):
    """The greatest move against a constraint, or 0, as some rows of X slide along each feature.

    X is an array or a frame, and ``monotonic_cst`` a dict or a list, as the model took them.
    ``answer(rows)`` replaces `answers`, as for an export.
    """
    frame, worst = pd.DataFrame(X), 0.0
    is_dict = isinstance(monotonic_cst, dict)
    signs = monotonic_cst if is_dict else dict(zip(frame, monotonic_cst, strict=True))
    chosen = np.random.default_rng(0).permutation(len(frame))[:rows]
    for name, sign in signs.items():
        values = _steps(frame[name], steps) if sign else ()
        if not len(values):
            continue
        probes = frame.iloc[np.repeat(chosen, len(values))].reset_index(drop=True)
        probes[name] = np.tile(values, len(chosen))
        probes = probes if isinstance(X, pd.DataFrame) else probes.to_numpy()
        found = answer(probes) if answer else answers(model, probes)
        curves = np.asarray(found, float).reshape(len(chosen), len(values), -1)
        worst = max(worst, float((-sign * np.diff(curves, axis=1)).max()))
    return worst


def assert_monotone(model, X, monotonic_cst, answer=None, tolerance=0.0):
    worst = worst_violation(model, X, monotonic_cst, answer)
    assert worst <= tolerance, f"{model!r} moves against a constraint by {worst:.3g}."


def wavy(rows, seed=0, gaps=0.15):
    """Four features and a target that is monotone in none. The third has few values, and the last
    is mostly 0. Gaps tell of the target too."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    X[:, 2] = X[:, 2].round()
    X[rng.random(rows) < 0.7, 3] = 0
    y = X[:, 0] + 2 * np.sin(3 * X[:, 0]) - X[:, 1] * X[:, 2] - X[:, 1] + X[:, 3] ** 2
    is_gap = rng.random(X.shape) < gaps
    X[is_gap] = np.nan
    return X, y + is_gap @ [-2, 2, 1, 0] + rng.normal(size=rows)
