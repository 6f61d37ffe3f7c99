"""AdaBoost on a cluster: the estimator."""

from typing import TYPE_CHECKING, Any

from .._data.types import WeakLearners
from .._docstrings import fill_docstrings
from .._estimators import adaboost, weak_learners
from .._estimators.trees import Stump, Tree
from ._mixins import ClassifierOnDask, inherit_parameters

if TYPE_CHECKING:
    from ._partitions import Collections


@fill_docstrings
class AdaBoostClassifier(
    ClassifierOnDask[adaboost.AdaBoostClassifier], adaboost.AdaBoostClassifier
):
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

    _local = adaboost.AdaBoostClassifier

    def __init__(
        self,
        estimator: WeakLearners | None = None,
        *,
        max_bins: int | None = 255,
        **parameters: Any,
    ) -> None:
        super().__init__(estimator, max_bins=max_bins, **parameters)

    def _unsupported(self) -> dict[str, bool]:
        refused = {
            "max_bins=None: the search is binned": self.max_bins is None,
            f"subsample={self.subsample!r}": self.subsample != 1,
        }
        for learner in self._resolve_learners():
            is_tree = weak_learners.is_native(learner) and isinstance(learner, Stump | Tree)
            refused[f"the weak learner {learner!r}: use a Stump or a Tree"] = not is_tree
            for name in ("n_steps", "max_features"):
                if is_tree and getattr(learner, name, None) is not None:
                    refused[f"a weak learner with {name}"] = True
        return refused

    def _train(self, training: "Collections", validation: "Collections | None") -> None:
        from ._adaboost_fit import AdaBoostFit

        learners, earlier = self._resolve_learners(), self._earlier()
        seed = self._seed(earlier)
        with self._running(self._run_options(seed)) as run:
            fit = AdaBoostFit(self, learners, run, earlier)
            boosted, schema, classes = fit.run(training, validation)
        self._install(boosted, schema, classes, learners, seed, earlier)


inherit_parameters(AdaBoostClassifier)
