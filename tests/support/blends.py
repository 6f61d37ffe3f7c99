"""Small AutoBoost models of every kind, on a table whose large columns they put in order."""

from functools import cache

import numpy as np
import pandas as pd

from adaboost_cpp import AutoBoostClassifier, AutoBoostRegressor

# The parameters of each, and its targets as a function of a signal.
KINDS = {
    "two classes": ({}, lambda signal: np.where(signal > 0.5, "buys", "looks")),
    "three classes": ({}, lambda signal: np.digitize(signal, [-1, 1])),
    "one class": ({}, lambda signal: np.full(len(signal), "buys")),
    "squared_error": ({"loss": "squared_error"}, lambda signal: 100 + signal),
    "absolute_error": ({"loss": "absolute_error"}, lambda signal: 100 + signal),
    "quantile": ({"loss": "quantile", "quantile": 0.9}, lambda signal: 100 + signal),
    "poisson": ({"loss": "poisson"}, lambda signal: np.floor(np.exp(signal / 2))),
    "gamma": ({"loss": "gamma"}, lambda signal: np.exp(signal / 2)),
    "constant": ({"loss": "squared_error"}, lambda signal: np.full(len(signal), 2.5)),
    "constant gamma": ({"loss": "gamma"}, lambda signal: np.full(len(signal), 2.5)),
}
# Each kind as one booster, and enough of them as blends.
CASES = [(kind, "fast") for kind in KINDS] + [
    (kind, "default")
    for kind in ("two classes", "three classes", "one class", "quantile", "poisson", "constant")
]


def orders(rows=1200, categories=50):
    """A frame with gaps, and a signal to which all its columns but "noise" add."""
    rng = np.random.default_rng(0)
    shop, product = rng.integers(categories, size=(2, rows))
    effects, price = rng.normal(size=(2, categories)), rng.normal(size=rows)
    region = rng.choice(["north", "south", "west"], rows)
    frame = pd.DataFrame(
        {
            "price": price,
            "shop": [f"店 {number}" for number in shop],
            "region": region,
            "product": 10.0**9 + 7 * product,  # Float32 would confuse these.
            "noise": rng.normal(size=rows),
        }
    )
    signal = price + effects[0, shop] + effects[1, product] + (region == "south")
    return frame.mask(rng.random(frame.shape) < 0.04), signal + rng.normal(0, 0.3, rows)


def new_orders():
    """Rows among which some have categories that training lacks."""
    X = orders()[0][:200]
    X.loc[::7, "shop"], X.loc[::9, "region"] = "new", "east"
    X.loc[:50:10, "product"] = [0, 1, 10**9 + 1, -1, np.inf, 49]
    return X


def unfitted(kind, effort, **parameters):
    own = KINDS[kind][0]
    estimator = AutoBoostRegressor if own else AutoBoostClassifier
    usual = {"categorical_features": ["product"], "random_state": 0, "n_jobs": 1}
    return estimator(effort=effort, **own, **usual | parameters)


def training_rows(kind, *size):
    X, signal = orders(*size)
    return X, KINDS[kind][1](signal)


@cache
def blend(kind, effort, n_estimators=12, **parameters):
    """A fitted model, which tests share and must not change."""
    model = unfitted(kind, effort, n_estimators=n_estimators, **parameters)
    return model.fit(*training_rows(kind))


def link_scores(model, X):
    """What Shapley values and points add up to."""
    if hasattr(model, "classes_"):
        return model.decision_function(X)
    return np.log(model.predict(X)) if model.loss in ("poisson", "gamma") else model.predict(X)
