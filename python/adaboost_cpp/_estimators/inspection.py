"""The methods by which an estimator's scores are taken apart."""

from typing import Any

from .._data.types import MatrixLike
from .._docstrings import fill_docstrings
from .._engine.backend import Table
from .._fitted.record import Fitted
from .._inspect.explain import Explanation, explain
from .._inspect.scorecard import Scorecard, scorecard


@fill_docstrings
class Inspection:
    """A base of `Estimator`."""

    backend: str

    def _require_fit(self) -> Fitted:
        raise NotImplementedError

    def _threads(self) -> int:
        raise NotImplementedError

    def _table(self, X: Any, fitted: Fitted | None = None) -> Table:
        raise NotImplementedError

    def scorecard(self) -> Scorecard:
        """Write a model of stumps as one table of ranges and points per feature.

        Returns
        -------
        Scorecard
            The table. A row's points add up to its score.
        """
        return scorecard(self._require_fit())

    def explain(self, X: MatrixLike) -> Explanation:
        """Compute the exact Shapley values of each row's score, which must be a sum over trees.

        Parameters
        ----------
        $X

        Returns
        -------
        Explanation
            Its ``values`` and ``base_values`` add up to the scores.
        """
        fitted = self._require_fit()
        return explain(fitted, self._table(X, fitted).values, self.backend, self._threads())
