"""What each term of an additive model does: its importance, and its share of a row's score."""

import numpy as np

from .._engine.arrays import Floats, Integers
from .._engine.backend import Predictor, Values
from .._fitted.record import Fitted
from .._fitted.terms import Term, cell_weights

# Rows are sent down the trees in blocks of about so many leaves.
_BLOCK = 2**22


def term_importances(fitted: Fitted) -> Floats:
    """The mean size of each term's score over the training rows and the outputs."""
    is_regression = fitted.algorithm.is_regression
    sizes = (
        cell_weights(term.sums, is_regression) * np.abs(term.scores).mean(axis=-1)
        for term in fitted.terms
    )
    return np.array([size.sum() for size in sizes])


def feature_importances(fitted: Fitted) -> Floats:
    """Each feature's share of the terms' importances. A pair gives half to each."""
    importances = np.zeros(fitted.schema.n_features)
    for term, importance in zip(fitted.terms, term_importances(fitted), strict=True):
        importances[list(term.features)] += importance / len(term.features)
    return importances / (importances.sum() or 1)


def _shares(term: Term, is_regression: bool) -> list[Floats]:
    """Per feature, its Shapley value in each cell. If one feature of a pair is not known, the
    score is the mean over the training rows that share the other's range."""
    if len(term.features) == 1:
        return [term.scores]
    weights = cell_weights(term.sums, is_regression)[..., None]
    first, second = (
        (weights * term.scores).sum(axis, keepdims=True)
        / np.maximum(weights.sum(axis, keepdims=True), np.finfo(float).tiny)
        for axis in (1, 0)
    )
    return [(term.scores + first - second) / 2, (term.scores + second - first) / 2]


def shapley(
    fitted: Fitted, predictor: Predictor, rows: Values, threads: int
) -> tuple[Floats, Floats]:
    """As `Predictor.shapley`, by one lookup per row and term."""
    trees, outputs, count = fitted.model.trees, fitted.model.outputs, rows.shape[0]
    shares = [_shares(term, fitted.algorithm.is_regression) for term in fitted.terms]
    leaves_so_far: Integers = np.cumsum(trees.feature < 0)
    values = np.zeros((fitted.schema.n_features, count, outputs))
    step = max(_BLOCK // len(fitted.model.kind), 1)
    rows = rows.tocsr() if hasattr(rows, "tocsr") else rows
    for first in range(0, count, step):
        leaves = predictor.leaves(rows[first : first + step], threads)
        for at, (term, tables) in enumerate(zip(fitted.terms, shares, strict=True)):
            root = trees.start[at]
            cells = leaves_so_far[root:].take(leaves[:, at]) - leaves_so_far[root] - 1
            for feature, table in zip(term.features, tables, strict=True):
                values[feature, first : first + step] += table.reshape(-1, outputs).take(cells, 0)
    return np.ascontiguousarray(values.swapaxes(0, 1)), fitted.model.intercept.copy()
