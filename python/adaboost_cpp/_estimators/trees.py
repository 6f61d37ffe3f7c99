"""Stumps and trees, as weak learners and as estimators."""

import math
from typing import Any, ClassVar

from sklearn.base import RegressorMixin
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from .._data.monotonic import MONOTONIC_CST, MonotonicCst
from .._data.parameters import (
    BACKEND,
    CLASS_WEIGHT,
    NONE,
    NOT_NEGATIVE,
    RANDOM_STATE,
    integer,
    is_integer,
    number,
    one_of,
    share,
)
from .._data.types import ClassWeight, MatrixLike, RandomStateLike
from .._docstrings import fill_docstrings
from .._engine.arrays import Floats, Integers
from .._engine.backend import TreeOptions
from .._inspect.tree_view import partial_dependence
from .classifiers import Classifier
from .tree_base import TreeBase, features_per_node

_CRITERION = one_of("auto", "gini", "entropy", "log_loss", "error")
GROWTH = {
    "max_depth": NONE | integer(1),
    "max_leaf_nodes": NONE | integer(2),
    "min_samples_split": integer(2) | share("(]"),
    "min_samples_leaf": integer(1) | share("()"),
    "min_weight_fraction_leaf": number(0, 0.5, "[]"),
    "min_impurity_decrease": NOT_NEGATIVE,
    "max_features": NONE | integer(1) | share("(]") | one_of("sqrt", "log2"),
    "monotonic_cst": MONOTONIC_CST,
}


def _criterion(name: Any) -> Any:
    return "entropy" if name == "log_loss" else name


@fill_docstrings
class Stump(Classifier, TreeBase):
    """A tree of one split.

    Parameters
    ----------
    $learner.criterion
    n_steps : int, default=None
        Try an even grid of this many steps per feature. None tries every threshold.
    $monotonic_cst $learner.random_state $learner.backend

    Attributes
    ----------
    feature_ : int
        The column that it splits, or -2 if it found no split.
    threshold_ : float
        A row goes left when ``x <= threshold_``. It is NaN for a split of categories.
    $tree_ $classes_ $n_classes_ $max_features_ $n_outputs_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> from adaboost_cpp import Stump
    >>> stump = Stump().fit([[1], [2], [3], [4]], ["no", "no", "yes", "yes"])
    >>> stump.feature_, stump.threshold_
    (0, 2.5)
    """

    _allowed: ClassVar = {
        "criterion": _CRITERION,
        "n_steps": NONE | integer(1),
        "monotonic_cst": MONOTONIC_CST,
        "random_state": RANDOM_STATE,
        "backend": BACKEND,
    }
    _uses_seed = False

    def __init__(
        self,
        criterion: str = "auto",
        n_steps: int | None = None,
        *,
        monotonic_cst: MonotonicCst = None,
        random_state: RandomStateLike = None,
        backend: str = "native",
    ) -> None:
        self.criterion = criterion
        self.n_steps = n_steps
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state
        self.backend = backend

    def _options(self, rows: int, features: int) -> TreeOptions:
        return TreeOptions(_criterion(self.criterion), n_steps=self.n_steps and int(self.n_steps))

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Predict the shares of the classes, by weight, in the leaf of each row.

        Parameters
        ----------
        $X

        Returns
        -------
        $probabilities
        """
        return self._leaf_values(X)

    @property
    def feature_(self) -> int:
        """The column that it splits, or -2 if it found no split."""
        return int(self.tree_.feature[0])

    @property
    def threshold_(self) -> float:
        """A row goes left when ``x <= threshold_``. It is NaN for a split of categories."""
        return float(self.tree_.threshold[0])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


def _growth(tree: "Tree | RegressionTree", rows: int, features: int) -> dict[str, Any]:
    """A tree's limits, with shares turned into counts as scikit-learn turns them."""

    def count(value: float, least: int) -> int:
        return int(value) if is_integer(value) else max(least, math.ceil(value * rows))

    return {
        "max_depth": tree.max_depth and int(tree.max_depth),
        "max_leaf_nodes": tree.max_leaf_nodes and int(tree.max_leaf_nodes),
        "min_samples_split": count(tree.min_samples_split, 2),
        "min_samples_leaf": count(tree.min_samples_leaf, 1),
        "min_weight_fraction_leaf": float(tree.min_weight_fraction_leaf),
        "min_impurity_decrease": float(tree.min_impurity_decrease),
        "max_features": features_per_node(tree.max_features, features),
    }


@fill_docstrings
class Tree(Classifier, TreeBase):
    """A classification tree.

    Parameters
    ----------
    $learner.max_depth $learner.criterion
    $max_leaf_nodes $min_samples_split $min_samples_leaf $min_weight_fraction_leaf
    $min_impurity_decrease $learner.max_features $class_weight $monotonic_cst
    $learner.random_state $learner.backend

    Attributes
    ----------
    $tree_ $classes_ $n_classes_ $max_features_ $n_outputs_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from adaboost_cpp import Tree
    >>> X, y = load_iris(return_X_y=True)
    >>> model = Tree(max_depth=2).fit(X, y)
    >>> model.predict(X[[0, 50, 100]])
    array([0, 1, 2])
    """

    _allowed: ClassVar = GROWTH | {
        "criterion": _CRITERION,
        "class_weight": CLASS_WEIGHT,
        "random_state": RANDOM_STATE,
        "backend": BACKEND,
    }

    def __init__(
        self,
        max_depth: int | None = 3,
        *,
        criterion: str = "auto",
        max_leaf_nodes: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_impurity_decrease: float = 0.0,
        max_features: float | str | None = None,
        class_weight: ClassWeight = None,
        monotonic_cst: MonotonicCst = None,
        random_state: RandomStateLike = None,
        backend: str = "native",
    ) -> None:
        self.max_depth = max_depth
        self.criterion = criterion
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.min_impurity_decrease = min_impurity_decrease
        self.max_features = max_features
        self.class_weight = class_weight
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state
        self.backend = backend

    def _options(self, rows: int, features: int) -> TreeOptions:
        return TreeOptions(_criterion(self.criterion), **_growth(self, rows, features))

    def _class_weights(self) -> list[Any]:
        return [self.class_weight]

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Predict the shares of the classes, by weight, in the leaf of each row.

        Parameters
        ----------
        $X

        Returns
        -------
        $probabilities
        """
        return self._leaf_values(X)


@fill_docstrings
class RegressionTree(RegressorMixin, TreeBase):
    """A regression tree that minimises the squared error.

    Parameters
    ----------
    $learner.max_depth
    criterion : {"squared_error", "auto"}, default="squared_error"
        What a split minimises. Both mean the same.
    $max_leaf_nodes $min_samples_split $min_samples_leaf $min_weight_fraction_leaf
    $min_impurity_decrease $learner.max_features $monotonic_cst
    $learner.random_state $learner.backend

    Attributes
    ----------
    $tree_ $max_features_ $n_outputs_
    $feature_importances_ $n_features_in_ $feature_names_in_ $categories_

    Examples
    --------
    >>> from adaboost_cpp import RegressionTree
    >>> tree = RegressionTree(max_depth=1).fit([[1], [2], [3], [4]], [1, 3, 10, 12])
    >>> tree.predict([[1], [4]])
    array([ 2., 11.])
    """

    _allowed: ClassVar = GROWTH | {
        "criterion": one_of("squared_error", "auto"),
        "random_state": RANDOM_STATE,
        "backend": BACKEND,
    }

    def __init__(
        self,
        max_depth: int | None = 3,
        *,
        criterion: str = "squared_error",
        max_leaf_nodes: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_impurity_decrease: float = 0.0,
        max_features: float | str | None = None,
        monotonic_cst: MonotonicCst = None,
        random_state: RandomStateLike = None,
        backend: str = "native",
    ) -> None:
        self.max_depth = max_depth
        self.criterion = criterion
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.min_impurity_decrease = min_impurity_decrease
        self.max_features = max_features
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state
        self.backend = backend

    def _options(self, rows: int, features: int) -> TreeOptions:
        return TreeOptions(**_growth(self, rows, features))

    def _compute_partial_dependence_recursion(self, grid: Floats, features: Integers) -> Floats:
        """What ``partial_dependence`` asks of everything that counts as scikit-learn's tree."""
        return partial_dependence(self.tree_, grid, features)


# scikit-learn's plot_tree and export_text admit only instances of its own trees.
DecisionTreeClassifier.register(Stump)
DecisionTreeClassifier.register(Tree)
DecisionTreeRegressor.register(RegressionTree)
