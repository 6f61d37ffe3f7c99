"""A weak learner that the user writes as a function."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from .._data.targets import read_labels
from .._data.types import MatrixLike, RandomStateLike, TargetLike, WeightsLike
from .._io.upgrade import defaults


class Rule(ClassifierMixin, BaseEstimator):
    """A fixed hypothesis. Nothing is trained.

    Parameters
    ----------
    function : callable
        ``function(X)`` returns one label per row. X is the frame or array that the user gave.
    random_state : int or RandomState, optional
        It changes nothing. scikit-learn's tools expect it of a weak learner.
    """

    _is_fixed = _reads_tables = True
    _uses_seed = False

    def __init__(
        self, function: Callable[[Any], Any], *, random_state: RandomStateLike = None
    ) -> None:
        self.function = function
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: TargetLike, sample_weight: WeightsLike | None = None) -> Self:
        """Note the classes of y."""
        table: Any = X
        self.classes_ = read_labels(y, np.shape(table)[0])[0]
        return self

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        """The labels that the function gives."""
        return np.asarray(self.function(np.asarray(X) if isinstance(X, list | tuple) else X))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(defaults(type(self)) | state)

    def __sklearn_is_fitted__(self) -> bool:
        return True
