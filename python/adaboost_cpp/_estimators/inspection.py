"""The methods by which an estimator's scores are taken apart."""

from typing import Any, ClassVar

from .._data.types import MatrixLike, TargetLike, WeightsLike
from .._docstrings import fill_docstrings
from .._engine.backend import Table
from .._fitted.record import Fitted
from .._inspect.card.counts import counted
from .._inspect.card.sources import card_of
from .._inspect.explain import Explanation, Units, explain
from .scorecard import Scorecard

# A card of stumps is printed whole: it has about a line per stump. Pairs have thousands each.
_MOST_SHOWN = 200


@fill_docstrings
class Inspection:
    """A base of `Estimator`."""

    _minds_names: ClassVar[bool]
    backend: str

    def _require_fit(self) -> Fitted:
        raise NotImplementedError

    def _threads(self) -> int:
        raise NotImplementedError

    def _table(self, X: Any, fitted: Fitted | None = None) -> Table:
        raise NotImplementedError

    def scorecard(
        self,
        X: MatrixLike | None = None,
        y: TargetLike | None = None,
        sample_weight: WeightsLike | None = None,
        *,
        units: Units = None,
    ) -> Scorecard:
        """Write an additive model, or one of stumps, as one table of ranges and points.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame, default=None
            Rows to count on the lines. Without them an additive model gives the counts of its
            training rows, and stumps give none.
        y : array-like, default=None
            Their labels or targets, for the event rate or mean target of each line.
        $sample_weight
        units : {"log_odds"}, default=None
            As in `explain`.

        Returns
        -------
        Scorecard
            The table. A row's points add up to its score.
        """
        fitted = self._require_fit()
        card = card_of(fitted, units)
        if X is not None:
            card = counted(card, fitted, self._table(X, fitted).values, y, sample_weight)
        elif y is not None or sample_weight is not None:
            raise ValueError("scorecard needs X to count y or sample_weight on its lines.")
        return Scorecard(card, _MOST_SHOWN if fitted.additive else None, self._minds_names)

    def explain(self, X: MatrixLike, *, units: Units = None) -> Explanation:
        """Compute the exact Shapley values of each row's score, which must be a sum over trees.

        Parameters
        ----------
        $X
        units : {"log_odds"}, default=None
            None keeps the model's own, which for AdaBoost are those of ``decision_function``.
            "log_odds" gives a sum whose logistic, or beyond two classes whose softmax, is
            ``predict_proba``. Regressors, forests, bags and trees have no such sum.

        Returns
        -------
        Explanation
            Its ``values`` and ``base_values`` add up to the scores.
        """
        fitted = self._require_fit()
        return explain(fitted, self._table(X, fitted).values, self.backend, self._threads(), units)
