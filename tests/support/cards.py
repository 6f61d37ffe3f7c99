"""Loans with columns of every kind that SQL can read, and additive models of them."""

from functools import cache

import numpy as np
import pandas as pd

from adaboost_cpp import AdditiveClassifier, AdditiveRegressor

PAIRS = [("income", "city"), ("age", "debt")]


def loans(rows=900, seed=0):
    """The frame, and each row's risk. Only income, city and owner have gaps."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.lognormal(3, 0.5, rows),
            "age": rng.integers(18, 70, rows),
            "debt": rng.random(rows).astype(np.float32),
            "city": rng.choice(["Oslo", "Lima", "北京", "Accra"], rows),
            "plan": pd.Categorical(rng.choice(["basic", "plus", "pro"], rows)),
            "owner": pd.array(rng.random(rows) < 0.5, dtype="boolean"),
            "rate": pd.Categorical(rng.choice([0.1, 0.25, 3], rows)),
        }
    )
    risk = 2 * (X.income < 20) * (1 + (X.city == "Lima")) + 3 * X.debt * (X.age < 40)
    risk += (X.plan == "pro") + (X.rate == 0.1) - X.owner.astype(float) + (X.city == "北京")
    for name, share in (("income", 0.1), ("city", 0.1), ("owner", 0.01)):
        X[name] = X[name].mask(rng.random(rows) < share)
    return X, risk.to_numpy() + rng.logistic(size=rows) / 2


def target(kind, risk):
    if kind == "two":
        return np.where(risk > 3, "default", "repaid")
    if kind == "three":
        return np.array(["a", "b", "c"])[np.digitize(risk, [1.5, 3])]
    return np.exp(risk / 3)


def new_loans():
    """With gaps in every column, and unknown categories."""
    X = loans(200, seed=1)[0].astype({"plan": object, "rate": float})
    for at, name in enumerate(X):
        X[name] = X[name].mask(X.index % 11 == at)
    X.loc[::7, "city"], X.loc[::9, "plan"], X.loc[::13, "rate"] = "Quito", "gold", 7.5
    return X


@cache
def additive(kind="two", max_lines=None, **parameters):
    X, risk = loans()
    parameters |= {"interactions": PAIRS, "max_lines": max_lines, "random_state": 0, "n_jobs": 1}
    if kind in ("two", "three"):
        return AdditiveClassifier(**parameters).fit(X, target(kind, risk))
    return AdditiveRegressor(loss=kind, **parameters).fit(X, target(kind, risk))


def holds(part, value, known):
    """Whether a value meets a `Condition`, going by its public fields."""
    if pd.isna(value):
        return part.missing
    if known is None:
        return part.lower < value <= part.upper
    return value in part.categories or (part.other and value not in known)


def lines_met(model, card, record):
    """The one line of each feature or pair that a row meets."""
    known = dict(zip(model.feature_names_in_, model.categories_, strict=True))
    met = {}
    for line in card.rows:
        tests = [holds(part, record[part.feature], known[part.feature]) for part in line.parts]
        is_unseen_line = " & " in line.feature and " and " not in line.condition
        if any(tests) if is_unseen_line else all(tests):
            assert line.feature not in met
            met[line.feature] = line
    assert met.keys() == {line.feature for line in card.rows}
    return list(met.values())
