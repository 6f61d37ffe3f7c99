"""Every library behind one interface, each with its own fast settings and memory order.

Peers are imported when first used, so that a suite needs only those that it runs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import BaseEstimator, clone
from sklearn.tree import DecisionTreeClassifier

import adaboost_cpp

THREADS = 2
US = "ours"
# A forest's predictions are scaled too, so it needs enough trees to hide the cost of a call.
FOREST_BUDGET = 8.0


@dataclass(frozen=True)
class Fitted:
    """A trained model and its fastest way to predict."""

    model: Any
    predict: Callable[[Any], Any]


@dataclass(frozen=True)
class Contender:
    """A way to train a given number of rounds or trees."""

    name: str
    fit: Callable[[Any, np.ndarray, int], Fitted]
    arrange: Callable[[Any], Any] = lambda X: X  # into the layout that it prefers; never timed
    # If not 0 it is too slow to run in full, and is timed on multiples of this many rounds.
    step: int = 0
    budget: float = 1.5  # the seconds that such a shortened fit may take


def _by_column(X: Any) -> Any:
    return np.asfortranarray(X) if isinstance(X, np.ndarray) else X


def from_estimator(name: str, estimator: BaseEstimator, **options: Any) -> Contender:
    """Any ensemble with scikit-learn's interface."""

    def fit(X: Any, y: np.ndarray, rounds: int) -> Fitted:
        model = clone(estimator).set_params(n_estimators=rounds, random_state=0).fit(X, y)
        return Fitted(model, model.predict)

    return Contender(name, fit, **options)


def our_booster(depth: int = 1, name: str = US, **parameters: Any) -> Contender:
    learner = adaboost_cpp.Tree(max_depth=depth) if depth > 1 else None
    booster = adaboost_cpp.AdaBoostClassifier(learner, n_jobs=THREADS, **parameters)
    return from_estimator(name, booster)


def sklearn_booster(depth: int = 1, **parameters: Any) -> Contender:
    booster = ensemble.AdaBoostClassifier(DecisionTreeClassifier(max_depth=depth), **parameters)
    return from_estimator("scikit-learn", booster, arrange=_by_column, step=1, budget=3)


def _n_classes(y: np.ndarray) -> int:
    return int(y.max()) + 1


def lightgbm(depth: int = 1) -> Contender:
    import lightgbm as library

    def fit(X: Any, y: np.ndarray, rounds: int) -> Fitted:
        classes = _n_classes(y)
        settings = {"max_depth": depth, "num_leaves": 2**depth, "num_threads": THREADS}
        settings |= {"objective": "binary", "verbose": -1}
        if classes > 2:
            settings |= {"objective": "multiclass", "num_class": classes}
        model = library.train(settings, library.Dataset(X, y), rounds)
        return Fitted(model, partial(model.predict, num_threads=THREADS))

    return Contender("LightGBM", fit)


def xgboost(depth: int = 1) -> Contender:
    import xgboost as library

    def fit(X: Any, y: np.ndarray, rounds: int) -> Fitted:
        classes = _n_classes(y)
        settings = {"max_depth": depth, "tree_method": "hist", "nthread": THREADS}
        settings |= {"objective": "binary:logistic"}
        if classes > 2:
            settings |= {"objective": "multi:softmax", "num_class": classes}
        data = library.QuantileDMatrix(X, y, nthread=THREADS, enable_categorical=True)
        model = library.train(settings, data, rounds)
        return Fitted(model, partial(model.inplace_predict, validate_features=False))

    return Contender("XGBoost", fit)


def catboost(depth: int = 1) -> Contender:
    import catboost as library

    def fit(X: Any, y: np.ndarray, rounds: int) -> Fitted:
        model = library.CatBoostClassifier(
            iterations=rounds,
            depth=depth,
            boosting_type="Plain",
            bootstrap_type="No",
            leaf_estimation_iterations=1,
            thread_count=THREADS,
            allow_writing_files=False,
            silent=True,
        ).fit(X, y)
        raw = partial(model.predict, prediction_type="RawFormulaVal", thread_count=THREADS)
        return Fitted(model, raw)

    return Contender("CatBoost", fit, arrange=_by_column)


def gradient_boosters(depth: int = 1) -> list[Contender]:
    return [lightgbm(depth), xgboost(depth), catboost(depth)]


def opencv() -> Contender:
    """Discrete AdaBoost without weight trimming. It takes only two classes."""
    import cv2

    cv2.setNumThreads(THREADS)

    def fit(X: np.ndarray, y: np.ndarray, rounds: int) -> Fitted:
        model = cv2.ml.Boost_create()
        model.setBoostType(cv2.ml.BOOST_DISCRETE)
        model.setWeakCount(rounds)
        model.setWeightTrimRate(0)
        model.setMaxDepth(1)
        model.train(X, cv2.ml.ROW_SAMPLE, y.astype(np.int32))
        return Fitted(model, model.predict)

    return Contender("OpenCV", fit, step=1)


def mlpack() -> Contender:
    import mlpack as library

    def fit(X: np.ndarray, y: np.ndarray, rounds: int) -> Fitted:
        model = library.Adaboost(iterations=rounds, weak_learner="decision_stump")
        model.fit(training=X, labels=y.copy())
        return Fitted(model, lambda rows: model.predict(test=rows))

    return Contender("mlpack", fit, arrange=lambda X: X.astype(np.float64), step=1)


def forest(module: Any, regression: bool, **parameters: Any) -> BaseEstimator:
    """The random forest of a module with scikit-learn's names."""
    kind = module.RandomForestRegressor if regression else module.RandomForestClassifier
    return kind(n_jobs=THREADS, **parameters)


def sklearn_forest(regression: bool) -> Contender:
    return from_estimator(
        "scikit-learn", forest(ensemble, regression), step=THREADS, budget=FOREST_BUDGET
    )


def intelex_forest(regression: bool) -> Contender:
    from sklearnex import ensemble as library

    return from_estimator("intelex", forest(library, regression))


def ydf_forest(regression: bool) -> Contender:
    """Fully grown trees on as many features per node as scikit-learn's, with no out-of-bag pass."""
    import ydf

    ydf.verbose(0)

    def fit(columns: dict[str, np.ndarray], y: np.ndarray, trees: int) -> Fitted:
        model = ydf.RandomForestLearner(
            label="target",
            task=ydf.Task.REGRESSION if regression else ydf.Task.CLASSIFICATION,
            num_trees=trees,
            max_depth=-1,
            min_examples=1,
            num_candidate_attributes=len(columns) if regression else int(len(columns) ** 0.5),
            compute_oob_performances=False,
            num_threads=THREADS,
        ).train(columns | {"target": y})
        return Fitted(model, partial(model.predict, num_threads=THREADS))

    def arrange(X: np.ndarray) -> dict[str, np.ndarray]:
        return {f"x{j}": column for j, column in enumerate(np.asfortranarray(X).T)}

    return Contender("YDF", fit, arrange, step=THREADS, budget=FOREST_BUDGET)
