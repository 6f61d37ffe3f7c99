"""Judges from the data, without either backend, whether a booster may refuse to fit it.

Each check is a condition that a rightful refusal must meet. Where a learner is free to miss what
the data holds, as one that sees a sample is, the data cannot rule a refusal out.
"""

import numpy as np
from scipy import sparse

from adaboost_cpp import AdaBoostClassifier, Perceptron, Stump, Tree

# Far above the backends' own margin around chance, and far below any real signal.
TOLERANCE = 1e-6
# The parameters that can keep a tree from the best split of its root.
LIMITS = (
    "n_steps",
    "max_features",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "min_impurity_decrease",
)


def has_nothing_to_rank(model, X, y, weights):
    return model.algorithm == "mr" and y.ndim == 2 and bool((y == y[:, :1]).all())


def has_nothing_to_hold_out(model, X, y, weights):
    return model.early_stopping and len(np.unique(y)) == len(y)


def may_be_chance(model, X, y, weights):
    """Whether neither a single leaf nor a split is sure to do better than chance."""
    learners = (
        model.estimator if isinstance(model.estimator, list) else [model.estimator or Stump()]
    )
    if model.subsample != 1 or model.early_stopping or isinstance(learners[0], Perceptron):
        return True
    is_balanced = model.class_weight or getattr(learners[0], "class_weight", None)
    if y.ndim == 2:
        positive = y.astype(float)
        if model.algorithm == "mr":  # weighs each pair of a label that a row has and one it lacks
            pairs = positive[:, :, None] * (1 - positive[:, None, :])
            pairs /= np.maximum(pairs.sum(axis=(1, 2), keepdims=True), 1)
            evidence = pairs.sum(axis=2) - pairs.sum(axis=1)
        else:
            evidence = 2 * positive - 1
    else:
        members = y[:, None] == np.unique(y)
        if is_balanced:
            weights = weights / (members @ (weights @ members))
        shares = weights @ members / weights.sum()
        if model.algorithm == "m1" and len(shares) > 2:  # must be right on half of the weight
            return shares.max() <= 0.5 + TOLERANCE
        # LogitBoost starts from the classes' shares, and the others from equal odds.
        evidence = members - (shares if model.algorithm == "logit" else 1 / len(shares))
    evidence = evidence * (weights / weights.sum())[:, None]
    if np.abs(evidence.sum(axis=0)).max() > TOLERANCE:
        return False
    if model.max_bins or any(map(is_limited, learners)):
        return True
    sides = (column == value for column in X.T for value in np.unique(column))
    return all(np.abs(side @ evidence).max() <= TOLERANCE for side in sides)


def is_limited(learner):
    given, free = learner.get_params(), Tree().get_params()
    return any(given[name] != free.get(name) for name in LIMITS if name in given)


# By words of the error's message.
REFUSALS = {
    "no better than chance": may_be_chance,
    "nothing can be ranked": has_nothing_to_rank,
    "no rows to hold out": has_nothing_to_hold_out,
}


def is_justified(refusal, model, X, y, weights):
    if not isinstance(model, AdaBoostClassifier):
        return False
    X = X.toarray() if sparse.issparse(X) else X
    weights = np.ones(len(y)) if weights is None else weights / weights.max()
    kept = weights > 0
    data = X[kept], y[kept], weights[kept]
    return any(words in str(refusal) and check(model, *data) for words, check in REFUSALS.items())
