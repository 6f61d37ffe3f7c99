"""The estimator. Dask is imported only for Dask's collections, so a pickle opens without it."""

import inspect
from typing import Any, Self

from .._data.fit_arguments import has_validation_rows
from .._data.types import MatrixLike, TargetLike, WeakLearners, WeightsLike
from .._engine.backend import Table
from .._estimators import adaboost, weak_learners
from .._estimators.trees import Stump, Tree
from .._fitted.record import Fitted


def is_collection(data: Any) -> bool:
    return hasattr(data, "__dask_graph__")


class AdaBoostClassifier(adaboost.AdaBoostClassifier):
    """`adaboost_cpp.AdaBoostClassifier` for Dask arrays and data frames.

    It trains on the cluster of the current ``distributed.Client``. The fitted model predicts a
    Dask collection for a Dask collection, and is an ordinary model for any other input.

    The parameters are those of the local estimator, with these differences.

    Parameters
    ----------
    estimator : Stump, Tree or a list of them, default=Stump()
        Or scikit-learn's decision tree. ``n_steps`` and ``max_features`` are not supported.
    max_bins : int, default=255
        The search is always binned.
    subsample : float, default=1.0
        Must be 1.
    n_jobs : int, optional
        Threads on each worker; by default as many as the smallest worker has.
    """

    def __init__(
        self,
        estimator: WeakLearners | None = None,
        *,
        max_bins: int | None = 255,
        **parameters: Any,
    ) -> None:
        super().__init__(estimator, max_bins=max_bins, **parameters)

    def fit(
        self,
        X: MatrixLike,
        y: TargetLike,
        sample_weight: WeightsLike | None = None,
        *,
        X_val: MatrixLike | None = None,
        y_val: TargetLike | None = None,
        sample_weight_val: WeightsLike | None = None,
    ) -> Self:
        """Boost on the rows of X, which stay on the workers that hold them.

        Parameters
        ----------
        X : Dask array or Dask DataFrame of shape (n_rows, n_features)
        y, sample_weight : Dask array or Series of shape (n_rows,)
            They are matched to X by position, and need not be partitioned as it is.
        X_val, y_val, sample_weight_val : optional
            Validation rows, as for the local estimator.
        """
        learners, earlier = self._resolve_learners(), self._earlier()
        if not is_collection(X):
            raise TypeError(
                f"X must be a Dask array or DataFrame, but it is a {type(X).__name__}. For data "
                "in memory, use adaboost_cpp.AdaBoostClassifier."
            )
        from ._fit import Fit
        from ._partitions import Collections

        training, validation = Collections.of(X, y, sample_weight), None
        if has_validation_rows(X_val, y_val, sample_weight_val):
            validation = Collections.of(X_val, y_val, sample_weight_val, "_val")
        seed = self._seed(earlier)
        with self._running(self._run_options(seed)) as run:
            boosted, schema, classes = Fit(self, learners, run, earlier).run(training, validation)
        self._install(boosted, schema, classes, learners, seed, earlier)
        return self

    def _resolve_learners(self) -> list[Any]:
        learners = super()._resolve_learners()
        refused = {
            "max_bins=None: the search is binned": self.max_bins is None,
            f"subsample={self.subsample!r}": self.subsample != 1,
            f"backend={self.backend!r}": self.backend != "native",
        }
        for learner in learners:
            is_tree = weak_learners.is_native(learner) and isinstance(learner, Stump | Tree)
            refused[f"the weak learner {learner!r}: use a Stump or a Tree"] = not is_tree
            for name in ("n_steps", "max_features"):
                if is_tree and getattr(learner, name, None) is not None:
                    refused[f"a weak learner with {name}"] = True
        for what, is_asked in refused.items():
            if is_asked:
                raise ValueError(f"Training on Dask does not support {what}.")
        return learners

    def to_local(self) -> adaboost.AdaBoostClassifier:
        """The same parameters and fit as an `adaboost_cpp.AdaBoostClassifier`."""
        local = adaboost.AdaBoostClassifier(**self.get_params(deep=False))
        local._fitted = self._fitted
        return local

    def _answer(self, method: str, X: Any) -> Any:
        if not is_collection(X):
            return getattr(super(), method)(X)
        from ._prediction import predict

        self._require_fit()
        return predict(self.to_local(), method, X)

    def predict(self, X: MatrixLike) -> Any:
        """The class of each row: a Dask array for a Dask array, a Series for a DataFrame."""
        return self._answer("predict", X)

    def predict_proba(self, X: MatrixLike) -> Any:
        """The probability of each class, in a collection of the kind of X."""
        return self._answer("predict_proba", X)

    def predict_log_proba(self, X: MatrixLike) -> Any:
        """The logarithm of `predict_proba`."""
        return self._answer("predict_log_proba", X)

    def decision_function(self, X: MatrixLike) -> Any:
        """The weighted mean vote for each class; for two classes, the second's less the first's."""
        return self._answer("decision_function", X)

    def score(
        self, X: MatrixLike, y: TargetLike, sample_weight: WeightsLike | None = None
    ) -> float:
        """The share of the rows, by weight, that are predicted right. The cluster computes it."""
        if not is_collection(X):
            return super().score(X, y, sample_weight)
        from ._prediction import score

        return score(self.predict(X), y, sample_weight)

    def _table(self, X: Any, fitted: Fitted | None = None) -> Table:
        if is_collection(X):  # NumPy would quietly fetch all of it.
            raise TypeError(
                "This method takes data in memory, not a Dask collection. Compute a sample, or "
                "call it on each partition with map_blocks or map_partitions."
            )
        return super()._table(X, fitted)


def _signature() -> inspect.Signature:
    local = inspect.signature(adaboost.AdaBoostClassifier.__init__)
    own = inspect.signature(AdaBoostClassifier.__init__).parameters
    return local.replace(parameters=[own.get(name, p) for name, p in local.parameters.items()])


# scikit-learn finds an estimator's parameters in this signature.
AdaBoostClassifier.__init__.__signature__ = _signature()  # type: ignore[attr-defined]
