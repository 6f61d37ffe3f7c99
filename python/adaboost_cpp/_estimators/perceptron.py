"""The perceptron, as a weak learner and as an estimator."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from .._data.parameters import (
    BACKEND,
    RANDOM_STATE,
    integer,
)
from .._data.types import MatrixLike, RandomStateLike
from .._docstrings import fill_docstrings
from .._engine.arrays import Floats
from .._engine.backend import (
    PerceptronOptions,
    Values,
)
from .._engine.model_edits import input_starts
from .._fitted.link import ABSENT
from .classifiers import Classifier
from .native_learner import NativeLearner

_BLOCK = 2**16  # So many values stay in the cache while they are widened to float64.
_FEWEST_ROWS = 16  # of a block, so that a wide matrix is not multiplied a row at a time


def _refuse_infinity(values: Floats) -> None:
    if np.isinf(values).any():
        raise ValueError(
            "Input X contains infinity, which perceptrons cannot weigh. Clip it, or use NaN for a "
            "value that is missing."
        )


def _product(values: Values, fill: Floats, coef: Floats) -> Floats:
    """``values @ coef``, with ``fill`` for missing values."""
    if sparse.issparse(values):
        _refuse_infinity(values.data)
        values = values.tocsr(copy=True)
        values.data = np.where(np.isnan(values.data), fill[values.indices], values.data)
        return np.asarray(values @ coef)
    scores, step = np.empty((len(values), coef.shape[1])), max(_BLOCK // len(coef), _FEWEST_ROWS)
    for begin in range(0, len(values), step):
        block = values[begin : begin + step]
        if not np.isfinite(block).all():
            _refuse_infinity(block)
            block = np.where(np.isnan(block), fill, block)
        np.matmul(block.astype(np.float64, copy=False), coef, out=scores[begin : begin + step])
    return scores


@fill_docstrings
class Perceptron(Classifier, NativeLearner):
    """A weighted perceptron, for two or more classes.

    Parameters
    ----------
    max_iter : int, default=5
        Passes over the data, each in a random order.
    $learner.random_state $learner.backend

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_inputs), or (1, n_inputs) for two classes
        In the units of X. A numeric column is one input, and so is each category.
    intercept_ : ndarray of shape (n_classes,), or (1,) for two classes
        The constant of each row of ``coef_``.
    n_iter_ : int
        The number of passes.
    $classes_ $n_classes_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> from adaboost_cpp import Perceptron
    >>> model = Perceptron(random_state=0).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
    >>> model.predict([[0], [10]])
    array([0, 1])
    """

    _allowed: ClassVar = {"max_iter": integer(1), "random_state": RANDOM_STATE, "backend": BACKEND}

    def __init__(
        self, max_iter: int = 5, *, random_state: RandomStateLike = None, backend: str = "native"
    ) -> None:
        self.max_iter = max_iter
        self.random_state = random_state
        self.backend = backend

    def _options(self, rows: int, features: int) -> PerceptronOptions:
        return PerceptronOptions(int(self.max_iter))

    @property
    def coef_(self) -> Floats:
        """A row per class, or one for two classes, in the units of X.

        A categorical column has one entry per category.
        """
        model = self._require_fit().model
        if len(model.linears.coef):
            return np.array(model.linears.coef[0])
        return np.zeros((1, input_starts(model.levels)[-1]))

    @property
    def intercept_(self) -> Floats:
        """The constant of each row of ``coef_``."""
        intercepts = self._require_fit().model.linears.intercept
        return np.array(intercepts[0]) if len(intercepts) else np.array([-1.0])

    @property
    def n_iter_(self) -> int:
        """The number of passes."""
        return int(self._parameter_of_fit("max_iter"))

    def decision_function(self, X: MatrixLike) -> Floats:
        """Compute ``X @ coef_.T + intercept_``, with missing numbers at their training mean.

        Parameters
        ----------
        $X

        Returns
        -------
        $decisions
        """
        fitted = self._require_fit()
        table, coef = self._table(X, fitted), self.coef_
        starts, is_numeric = input_starts(table.levels), table.levels == 0
        fill = fitted.model.linears.fill.sum(axis=0)
        scores = _product(table.values, fill, (coef[:, starts[:-1]] * is_numeric).T)
        scores += self.intercept_
        for index in np.flatnonzero(~is_numeric):
            column = table.values[:, [index]]
            codes = np.ravel(column.toarray() if sparse.issparse(column) else column)
            known = ~np.isnan(codes)
            scores[known] += coef[:, starts[index] + codes[known].astype(np.intp)].T
        return fitted.require_link().per_class(scores, min(ABSENT, scores.min() - 1))
