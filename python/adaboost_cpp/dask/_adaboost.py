"""The estimator. Dask is imported only for Dask's collections, so a pickle opens without it."""

import inspect
from typing import TYPE_CHECKING, Any, Protocol, Self, overload

from numpy.typing import NDArray

from .._data.fit_arguments import has_validation_rows
from .._data.types import MatrixLike, TargetLike, WeakLearners, WeightsLike
from .._docstrings import fill_docstrings
from .._engine.arrays import Floats
from .._engine.backend import Table
from .._estimators import adaboost, weak_learners
from .._estimators.scoring import uses_loss
from .._estimators.trees import Stump, Tree
from .._fitted.record import Fitted

if TYPE_CHECKING:
    import dask.array as da
    import dask.dataframe as dd


class Collection(Protocol):
    """A Dask array or data frame."""

    def __dask_graph__(self) -> object: ...


def is_collection(data: Any) -> bool:
    return hasattr(data, "__dask_graph__")


@fill_docstrings
class AdaBoostClassifier(adaboost.AdaBoostClassifier):
    """AdaBoost for Dask arrays and data frames.

    It trains on the cluster of the current ``distributed.Client``. The fitted model predicts a
    Dask collection for a Dask collection, and is an ordinary `adaboost_cpp.AdaBoostClassifier`
    for any other input.

    Parameters
    ----------
    estimator : Stump, Tree or a list of them, default=None
        The weak learner, which may also be scikit-learn's decision tree. ``n_steps`` and
        ``max_features`` are not supported. None is ``Stump()``.
    n_estimators : int, default=50
        The most rounds.
    $learning_rate $algorithm $class_weight
    subsample : float, default=1.0
        Must be 1.
    $probability $early_stopping $validation_fraction $n_iter_no_change $scoring $target_train_error
    $warm_start
    max_bins : int, default=255
        Consider only the edges of this many bins per feature. The search is always binned.
    $categorical_features
    backend : str, default="native"
        Must be "native".
    n_jobs : int, default=None
        Threads on each worker. None is as many as the smallest worker has.
    $random_state $verbose

    Attributes
    ----------
    $estimator_ $estimators_ $n_estimators_
    $estimator_weights_ $estimator_errors_ $history_ $stop_reason_
    $classes_ $n_classes_ $threshold_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> import dask.array as da
    >>> from distributed import Client
    >>> from adaboost_cpp.dask import AdaBoostClassifier
    >>> X = da.arange(100, chunks=50).reshape(100, 1)
    >>> with Client(
    ...     host="tcp://127.0.0.1",
    ...     n_workers=1,
    ...     processes=False,
    ...     dashboard_address=None,
    ...     scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ... ):
    ...     model = AdaBoostClassifier().fit(X, X[:, 0] >= 50)
    ...     model.predict(X)[48:52].compute()
    array([False, False,  True,  True])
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
            The rows.
        y : Dask array or Dask Series of shape (n_rows,)
            The labels. They are matched to X by position, and need not be partitioned as it is.
        sample_weight : Dask array or Dask Series of shape (n_rows,), default=None
            The weights, matched in the same way. Only their ratios matter.
        X_val, y_val, sample_weight_val : Dask collections, default=None
            Validation rows, as for the local estimator.

        Returns
        -------
        $self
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
            f"scoring={self.scoring!r}: it stops by the loss": not uses_loss(self.scoring),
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
        """Convert it to the estimator for data in memory.

        Returns
        -------
        adaboost_cpp.AdaBoostClassifier
            It has the same parameters and the same fit.
        """
        local = adaboost.AdaBoostClassifier(**self.get_params(deep=False))
        local._fitted = self._fitted
        return local

    def _answer(self, method: str, X: Any) -> Any:
        if not is_collection(X):
            return getattr(super(), method)(X)
        from ._prediction import predict

        self._require_fit()
        return predict(self.to_local(), method, X)

    @overload
    def predict(self, X: Collection) -> "da.Array | dd.Series | dd.DataFrame": ...
    @overload
    def predict(self, X: MatrixLike) -> NDArray[Any]: ...
    def predict(self, X: Collection | MatrixLike) -> Any:
        """Predict the class of each row.

        Parameters
        ----------
        $dask.X

        Returns
        -------
        Dask array, Dask Series or ndarray
            A class per row or, after a fit on a matrix of labels, a 0/1 column per label.
        """
        return self._answer("predict", X)

    @overload
    def predict_proba(self, X: Collection) -> "da.Array | dd.DataFrame": ...
    @overload
    def predict_proba(self, X: MatrixLike) -> Floats: ...
    def predict_proba(self, X: Collection | MatrixLike) -> Any:
        """Predict the probability of each class.

        Parameters
        ----------
        $dask.X

        Returns
        -------
        Dask array, Dask DataFrame or ndarray
            A column per class, in the order of ``classes_``.
        """
        return self._answer("predict_proba", X)

    @overload
    def predict_log_proba(self, X: Collection) -> "da.Array | dd.DataFrame": ...
    @overload
    def predict_log_proba(self, X: MatrixLike) -> Floats: ...
    def predict_log_proba(self, X: Collection | MatrixLike) -> Any:
        """Predict the logarithm of each class's probability.

        Parameters
        ----------
        $dask.X

        Returns
        -------
        Dask array, Dask DataFrame or ndarray
            The logarithm of `predict_proba`.
        """
        return self._answer("predict_log_proba", X)

    @overload
    def decision_function(self, X: Collection) -> "da.Array | dd.Series | dd.DataFrame": ...
    @overload
    def decision_function(self, X: MatrixLike) -> Floats: ...
    def decision_function(self, X: Collection | MatrixLike) -> Any:
        """Compute the weighted mean vote for each class.

        Parameters
        ----------
        $dask.X

        Returns
        -------
        Dask array, Dask DataFrame, Dask Series or ndarray
            A column per class or, for two classes, the second's vote less the first's.
        """
        return self._answer("decision_function", X)

    def score(
        self, X: MatrixLike, y: TargetLike, sample_weight: WeightsLike | None = None
    ) -> float:
        """Measure the accuracy on these rows. For Dask collections, the cluster computes it.

        Parameters
        ----------
        X : Dask array, Dask DataFrame or data in memory, of shape (n_rows, n_features)
            The rows.
        $y $sample_weight

        Returns
        -------
        float
            The share of the rows, by weight, that are predicted exactly right.
        """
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
