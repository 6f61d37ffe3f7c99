"""AutoBoost on a cluster: the estimators."""

from typing import TYPE_CHECKING, Any, Literal

from .._data.parameters import draw_seed
from .._docstrings import fill_docstrings
from .._estimators import autoboost
from ._mixins import ClassifierOnDask, RegressorOnDask, inherit_parameters

# A type checker is told what the mixin is mixed into. At run time it does not derive from it.
if TYPE_CHECKING:
    from ._partitions import Collections

    _MixedInto = autoboost.AutoBoost
else:
    _MixedInto = object


class _AutoBoostOnDask(_MixedInto):
    """What the classifier and the regressor share."""

    def _unsupported(self) -> dict[str, bool]:
        return {
            f"effort={self.effort!r}: it trains one booster, so use 'fast'": self.effort != "fast",
            f"n_bags={self.n_bags!r}: it trains one booster": self.n_bags not in ("auto", 1),
            f"subsample={self.subsample!r}": self.subsample not in ("auto", 1),
        }

    def _train(self, training: "Collections", validation: "Collections | None") -> None:
        from ._autoboost_fit import AutoBoostFit

        loss, seed = self._loss_options(), draw_seed(self.random_state)
        with self._running(self._run_options(seed)) as run:
            outcome, schema, classes = AutoBoostFit(self, loss, run).run(training, validation)
        self._install(self._as_fitted(outcome, schema, classes, seed))


@fill_docstrings
class AutoBoostClassifier(
    _AutoBoostOnDask, ClassifierOnDask[autoboost.AutoBoostClassifier], autoboost.AutoBoostClassifier
):
    """Gradient-boosted trees for two or more classes, on Dask arrays and data frames.

    It trains on the cluster of the current ``distributed.Client``, and gives the model of
    `adaboost_cpp.AutoBoostClassifier` with ``effort="fast"``. It predicts a Dask collection for a
    Dask collection, and is that estimator for any other input.

    Parameters
    ----------
    effort : str, default="fast"
        Must be "fast": one booster.
    $class_weight
    $auto.n_estimators $auto.learning_rate $auto.max_leaf_nodes $auto.min_samples_leaf
    $auto.max_features
    subsample : float or "auto", default="auto"
        Must be "auto" or 1.
    $auto.l2_regularization
    n_bags : int or "auto", default="auto"
        Must be "auto" or 1.
    $auto.max_bins $monotonic_cst
    scoring : str, default=None
        Must be None or "loss".
    $categorical_features
    backend : str, default="native"
        Must be "native".
    n_jobs : int, default=None
        Threads on each worker. None is as many as the smallest worker has.
    $random_state $verbose

    Attributes
    ----------
    $auto.settings_ $auto.boosters_ $auto.validation_loss_ $auto.history_ $n_estimators_
    $classes_ $n_classes_ $threshold_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> import dask.array as da
    >>> from distributed import Client
    >>> from adaboost_cpp.dask import AutoBoostClassifier
    >>> X = da.arange(100, chunks=50).reshape(100, 1)
    >>> with Client(
    ...     host="tcp://127.0.0.1",
    ...     n_workers=1,
    ...     processes=False,
    ...     dashboard_address=None,
    ...     scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ... ):
    ...     model = AutoBoostClassifier(n_estimators=10, random_state=0).fit(X, X[:, 0] >= 50)
    ...     model.predict(X)[[10, 90]].compute()
    array([False,  True])
    """

    _local = autoboost.AutoBoostClassifier

    def __init__(self, *, effort: Literal["fast", "default"] = "fast", **parameters: Any) -> None:
        super().__init__(effort=effort, **parameters)


@fill_docstrings
class AutoBoostRegressor(
    _AutoBoostOnDask, RegressorOnDask[autoboost.AutoBoostRegressor], autoboost.AutoBoostRegressor
):
    """Gradient-boosted trees for a quantity, on Dask arrays and data frames.

    It trains on the cluster of the current ``distributed.Client``, and gives the model of
    `adaboost_cpp.AutoBoostRegressor` with ``effort="fast"``. It predicts a Dask collection for a
    Dask collection, and is that estimator for any other input.

    Parameters
    ----------
    effort : str, default="fast"
        Must be "fast": one booster.
    $auto.loss $auto.quantile
    $auto.n_estimators $auto.learning_rate $auto.max_leaf_nodes $auto.min_samples_leaf
    $auto.max_features
    subsample : float or "auto", default="auto"
        Must be "auto" or 1.
    $auto.l2_regularization
    n_bags : int or "auto", default="auto"
        Must be "auto" or 1.
    $auto.max_bins $monotonic_cst
    scoring : str, default=None
        Must be None or "loss".
    $categorical_features
    backend : str, default="native"
        Must be "native".
    n_jobs : int, default=None
        Threads on each worker. None is as many as the smallest worker has.
    $random_state $verbose

    Attributes
    ----------
    $auto.settings_ $auto.boosters_ $auto.validation_loss_ $auto.history_ $n_estimators_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> import dask.array as da
    >>> from distributed import Client
    >>> from adaboost_cpp.dask import AutoBoostRegressor
    >>> X = da.arange(100, chunks=50).reshape(100, 1)
    >>> with Client(
    ...     host="tcp://127.0.0.1",
    ...     n_workers=1,
    ...     processes=False,
    ...     dashboard_address=None,
    ...     scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ... ):
    ...     model = AutoBoostRegressor(n_estimators=10, random_state=0).fit(X, X[:, 0] ** 2)
    ...     model.score(X, X[:, 0] ** 2) > 0.9
    True
    """

    _local = autoboost.AutoBoostRegressor

    def __init__(self, *, effort: Literal["fast", "default"] = "fast", **parameters: Any) -> None:
        super().__init__(effort=effort, **parameters)


inherit_parameters(AutoBoostClassifier)
inherit_parameters(AutoBoostRegressor)
