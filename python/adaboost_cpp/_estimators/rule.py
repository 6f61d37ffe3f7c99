"""A weak learner that the user writes as a function."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from .._data.targets import read_labels
from .._data.types import MatrixLike, RandomStateLike, TargetLike, WeightsLike
from .._docstrings import fill_docstrings
from .._io.upgrade import defaults


@fill_docstrings
class Rule(ClassifierMixin, BaseEstimator):
    """A fixed hypothesis. Nothing is trained.

    Parameters
    ----------
    function : callable
        Called as ``function(X)``, it returns one label per row. X is the frame or array that the
        user gave.
    $learner.random_state

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes that `fit` saw, sorted.

    Examples
    --------
    >>> from adaboost_cpp import Rule
    >>> Rule(lambda X: X[:, 0] > 2).predict([[1], [4]])
    array([False,  True])
    """

    _is_fixed = _reads_tables = True
    _uses_seed = False

    def __init__(
        self, function: Callable[[Any], TargetLike], *, random_state: RandomStateLike = None
    ) -> None:
        self.function = function
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: TargetLike, sample_weight: WeightsLike | None = None) -> Self:
        """Note the classes of y. The weights are ignored.

        Parameters
        ----------
        $X $y $sample_weight

        Returns
        -------
        $self
        """
        table: Any = X
        self.classes_ = read_labels(y, np.shape(table)[0])[0]
        return self

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        """Call the function. This needs no fit.

        Parameters
        ----------
        $X

        Returns
        -------
        ndarray of shape (n_rows,)
            The labels that it gives.
        """
        return np.asarray(self.function(np.asarray(X) if isinstance(X, list | tuple) else X))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(defaults(type(self)) | state)

    def __sklearn_is_fitted__(self) -> bool:
        return True
