"""The mixins that make a local estimator take Dask's collections.

Dask is imported only for its collections, so a pickle opens without it.
"""

import inspect
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar, overload

from numpy.typing import NDArray

from .._data.fit_arguments import has_validation_rows
from .._data.types import MatrixLike, TargetLike, WeightsLike
from .._docstrings import fill_docstrings
from .._engine.arrays import Floats
from .._engine.backend import Table
from .._estimators.ensemble import Ensemble
from .._estimators.scoring import uses_loss
from .._fitted.record import Fitted

# A type checker is told what the mixins are mixed into. At run time they do not derive from it.
if TYPE_CHECKING:
    import dask.array as da
    import dask.dataframe as dd

    from ._partitions import Collections

    _MixedInto = Ensemble
else:
    _MixedInto = object

_Local = TypeVar("_Local", bound=Ensemble)


class Collection(Protocol):
    """A Dask array or data frame."""

    def __dask_graph__(self) -> object: ...


def is_collection(data: Any) -> bool:
    return hasattr(data, "__dask_graph__")


def inherit_parameters(kind: "type[OnDask[Any]]") -> None:
    """Show scikit-learn the parameters of the local class, with the defaults that differ here."""
    local = inspect.signature(kind._local.__init__)
    own = inspect.signature(kind.__init__).parameters
    merged = [own.get(name, parameter) for name, parameter in local.parameters.items()]
    kind.__init__.__signature__ = local.replace(parameters=merged)  # type: ignore[attr-defined]


@fill_docstrings
class OnDask(Generic[_Local], _MixedInto):
    """Fitting and lazy prediction. A subclass states `_local`, `_unsupported` and `_train`."""

    _local: type[_Local]  # the estimator that this is mixed into

    def _unsupported(self) -> Mapping[str, bool]:
        """What a cluster cannot do, and whether the checked parameters ask for it."""
        raise NotImplementedError

    def _train(self, training: "Collections", validation: "Collections | None") -> None:
        """Train on the cluster, and set `_fitted`."""
        raise NotImplementedError

    def _refuse_unsupported(self) -> None:
        refused = {
            f"scoring={self.scoring!r}: it stops by the loss": not uses_loss(self.scoring),
            f"backend={self.backend!r}": self.backend != "native",
            **self._unsupported(),
        }
        for what, is_asked in refused.items():
            if is_asked:
                raise ValueError(f"Training on Dask does not support {what}.")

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
            The labels or targets. They are matched to X by position, however it is partitioned.
        sample_weight : Dask array or Dask Series of shape (n_rows,), default=None
            The weights, matched in the same way. Only their ratios matter.
        X_val, y_val, sample_weight_val : Dask collections, default=None
            Validation rows, as for the local estimator.

        Returns
        -------
        $self
        """
        self._check_parameters()
        self._refuse_unsupported()
        if not is_collection(X):
            raise TypeError(
                f"X must be a Dask array or DataFrame, but it is a {type(X).__name__}. For data "
                f"in memory, use adaboost_cpp.{self._local.__name__}."
            )
        from ._partitions import Collections

        training, validation = Collections.of(X, y, sample_weight), None
        if has_validation_rows(X_val, y_val, sample_weight_val):
            validation = Collections.of(X_val, y_val, sample_weight_val, "_val")
        self._train(training, validation)
        return self

    def to_local(self) -> _Local:
        """Convert it to the estimator for data in memory.

        Returns
        -------
        estimator
            The class of the same name in `adaboost_cpp`, with the same parameters and fit.
        """
        local = self._local(**self.get_params(deep=False))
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
        """Predict the class of each row or, in regression, its target.

        Parameters
        ----------
        $dask.X

        Returns
        -------
        Dask array, Dask Series or ndarray
            One answer per row or, after a fit on a matrix of labels, a 0/1 column per label.
        """
        return self._answer("predict", X)

    def _table(self, X: Any, fitted: Fitted | None = None) -> Table:
        if is_collection(X):  # NumPy would quietly fetch all of it.
            raise TypeError(
                "This method takes data in memory, not a Dask collection. Compute a sample, or "
                "call it on each partition with map_blocks or map_partitions."
            )
        return super()._table(X, fitted)


@fill_docstrings
class ClassifierOnDask(OnDask[_Local]):
    """Also lazy probabilities, and the accuracy."""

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
        """Compute the score of each class, in the units of the local estimator.

        Parameters
        ----------
        $dask.X

        Returns
        -------
        Dask array, Dask DataFrame, Dask Series or ndarray
            A column per class or, for two classes, one number that favours the second.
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
            return float(super().score(X, y, sample_weight))
        from ._prediction import accuracy_of

        return accuracy_of(self.predict(X), y, sample_weight)


@fill_docstrings
class RegressorOnDask(OnDask[_Local]):
    """Also the coefficient of determination."""

    def score(
        self, X: MatrixLike, y: TargetLike, sample_weight: WeightsLike | None = None
    ) -> float:
        """Measure R² on these rows. For Dask collections, the cluster computes it.

        Parameters
        ----------
        X : Dask array, Dask DataFrame or data in memory, of shape (n_rows, n_features)
            The rows.
        $y $sample_weight

        Returns
        -------
        float
            The share of the variance of y that the predictions explain.
        """
        if not is_collection(X):
            return float(super().score(X, y, sample_weight))
        from ._prediction import r2_of

        return r2_of(self.predict(X), y, sample_weight)
