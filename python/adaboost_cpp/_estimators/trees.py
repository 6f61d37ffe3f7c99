"""Stumps and trees, as weak learners and as estimators."""

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import RegressorMixin
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from .._data.monotonic import MONOTONIC_CST, MonotonicCst, monotonic_signs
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
from .._data.schema import Schema
from .._data.targets import Classes
from .._data.types import ClassWeight, MatrixLike, RandomStateLike
from .._docstrings import fill_docstrings
from .._engine.algorithms import algorithm_named
from .._engine.arrays import Floats, Integers
from .._engine.backend import (
    TreeOptions,
)
from .._engine.model import TREE
from .._fitted.record import Fitted
from .._inspect.importances import importances
from .._inspect.tree_text import tree_text
from .._inspect.tree_view import TreeView, partial_dependence, paths
from .classifiers import Classifier
from .native_learner import NativeLearner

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


def features_per_node(max_features: Any, features: int) -> int | None:
    """``max_features`` as a count, as scikit-learn reads it."""
    if max_features is None:
        return None
    if isinstance(max_features, str):
        count = math.sqrt(features) if max_features == "sqrt" else math.log2(features)
    else:
        count = max_features if is_integer(max_features) else max_features * features
    return min(max(int(count), 1), features)


@fill_docstrings
class _TreeBase(NativeLearner):
    """What the stump and the trees share: the attributes and methods of scikit-learn's trees."""

    monotonic_cst: MonotonicCst

    def _options(self, rows: int, features: int) -> TreeOptions:
        raise NotImplementedError

    def _options_for(self, rows: int, schema: Schema, classes: Classes | None) -> TreeOptions:
        signs = monotonic_signs(self.monotonic_cst, schema, classes)
        return replace(self._options(rows, schema.n_features), monotonic=signs)

    def _can_hold(self, fitted: Fitted) -> bool:
        return np.array_equal(fitted.model.kind, [TREE]) and super()._can_hold(fitted)

    @property
    def tree_(self) -> TreeView:
        """The nodes, in the arrays of scikit-learn's ``tree_``."""
        fitted = self._require_fit()
        key = f"tree_ on {self.backend}"
        if key not in fitted.cache:
            is_boosted = fitted.algorithm.rule is not None
            fitted.cache[key] = TreeView(fitted, self.backend, 1.0 if is_boosted else None)
        view: TreeView = fitted.cache[key]
        return view

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the fall in impurity."""
        return importances(self._require_fit())

    @property
    def n_outputs_(self) -> int:
        """Always 1."""
        return self.tree_.n_outputs

    @property
    def max_features_(self) -> int:
        """How many features each node considers."""
        features = self.n_features_in_
        return features_per_node(self._parameter_of_fit("max_features"), features) or features

    def apply(self, X: MatrixLike) -> Integers:
        """Find the leaf that each row reaches.

        Parameters
        ----------
        $X

        Returns
        -------
        $leaves
        """
        fitted = self._require_fit()
        rows, threads = self._rows(X, fitted)
        return fitted.predictor(self.backend).leaves(rows, threads)[:, 0]

    def _leaf_values(self, X: Any) -> Floats:
        fitted = self._require_fit()
        is_constrained = self._parameter_of_fit("monotonic_cst") is not None
        if is_constrained and fitted.algorithm is algorithm_named("soft"):
            # The votes are in order to the last bit, which ratios of the leaves' sums need not be.
            return fitted.require_link().probabilities(self._scores(X, fitted))
        values: Floats = self.tree_.value[self.apply(X), 0]
        return values

    def decision_path(self, X: MatrixLike) -> sparse.csr_matrix:
        """Find the nodes that each row passes through.

        Parameters
        ----------
        $X

        Returns
        -------
        $path
        """
        return paths(self._require_fit().model.trees, self.apply(X)[:, None])

    def get_depth(self) -> int:
        """Measure the depth of the tree.

        Returns
        -------
        int
            The most splits between the root and a leaf.
        """
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """Count the leaves of the tree.

        Returns
        -------
        int
            The number of leaves.
        """
        return self.tree_.n_leaves

    def __str__(self) -> str:
        """Once fitted, the splits in words. ``repr`` gives only the parameters."""
        if self._fitted is None:
            return repr(self)
        return f"{self!r}\n{tree_text(self._fitted)}"


def _criterion(name: Any) -> Any:
    return "entropy" if name == "log_loss" else name


@fill_docstrings
class Stump(Classifier, _TreeBase):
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
class Tree(Classifier, _TreeBase):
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
class RegressionTree(RegressorMixin, _TreeBase):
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
