"""The weak learners. Each is also a scikit-learn estimator that works on its own."""

import math
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from . import _members
from ._backend import (
    BagOptions,
    PerceptronOptions,
    RunOptions,
    TreeOptions,
    get_backend,
)
from ._estimator import Classifier, Estimator, link_of
from ._fitted import BAGGING, Fitted
from ._link import ABSENT
from ._model import TREE, Floats, Integers
from ._parameters import (
    BACKEND,
    CLASS_WEIGHT,
    NONE,
    NOT_NEGATIVE,
    RANDOM_STATE,
    draw_seed,
    integer,
    is_integer,
    number,
    one_of,
    share,
)
from ._targets import read_labels
from ._training import read_training, refuse_infinity
from ._tree_view import TreeView

_CRITERION = one_of("auto", "gini", "entropy", "log_loss", "error")
GROWTH = {
    "max_depth": NONE | integer(1),
    "max_leaf_nodes": NONE | integer(2),
    "min_samples_split": integer(2) | share("(]"),
    "min_samples_leaf": integer(1) | share("()"),
    "min_weight_fraction_leaf": number(0, 0.5, "[]"),
    "min_impurity_decrease": NOT_NEGATIVE,
    "max_features": NONE | integer(1) | share("(]") | one_of("sqrt", "log2"),
}


class NativeLearner(Estimator):
    """A learner that the backends train themselves."""

    _minds_names = False  # A member of an ensemble is given frames and arrays alike.

    def _options(self, rows: int, features: int) -> TreeOptions | PerceptronOptions:
        raise NotImplementedError

    def _can_hold(self, fitted: Fitted) -> bool:
        return len(fitted.model.kind) == 1 and not fitted.model.outside

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on the rows of X, which count in proportion to ``sample_weight``."""
        self._check_parameters()
        training = read_training(
            X,
            y,
            sample_weight,
            classify=isinstance(self, Classifier),
            class_weights=[getattr(self, "class_weight", None)],
        )
        problem, classes = training.problem, training.classes
        if classes and classes.multilabel:
            raise ValueError(f"y should be a 1d array: {type(self).__name__} takes one label.")
        rows = int(np.count_nonzero(problem.weights))
        if problem.n_classes == 1:
            refuse_infinity(problem.table)
            model = _members.constant(problem.table.levels, rows, 1)
        else:
            options = self._options(rows, training.schema.n_features)
            seed = draw_seed(getattr(self, "random_state", 0))
            run = RunOptions(1, seed=seed, threads=self._threads())
            model = get_backend(self.backend).bag(problem, [options], BagOptions(), run)
        self._fitted = Fitted(training.schema, model, "soft" if classes else "mean", classes)
        return self


class _TreeBase(NativeLearner):
    n_outputs_ = property(lambda self: self.tree_.n_outputs, doc="Always 1.")

    def _can_hold(self, fitted: Fitted) -> bool:
        return fitted.model.kind.tolist() == [TREE]

    @property
    def tree_(self) -> TreeView:
        """The nodes, in the arrays of scikit-learn's ``tree_``."""
        fitted = self._require_fit()
        if "tree_" not in fitted.cache:
            is_boosted = fitted.algorithm not in BAGGING
            fitted.cache["tree_"] = TreeView(fitted, 1.0 if is_boosted else None)
        view: TreeView = fitted.cache["tree_"]
        return view

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the fall in impurity."""
        return self._importances()

    def apply(self, X: Any) -> Integers:
        """The leaf that each row reaches, as an index into ``tree_``."""
        fitted = self._require_fit()
        leaves = fitted.predictor(self.backend).leaves(*self._values(X, fitted))
        return leaves[:, 0].astype(np.intp)

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of rows x nodes, with 1 where a row passes through a node."""
        return paths(self.tree_, self.apply(X))

    def get_depth(self) -> int:
        """The most splits between the root and a leaf."""
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self.tree_.n_leaves


def paths(tree: Any, leaves: Integers) -> Any:
    """The nodes from the root to each of these leaves, in our ``tree_`` or scikit-learn's."""
    parents, splits = np.full(tree.node_count, -1), np.flatnonzero(tree.feature >= 0)
    parents[tree.children_left[splits]] = parents[tree.children_right[splits]] = splits
    rows, nodes = [np.arange(len(leaves))], [leaves]
    while (climbing := nodes[-1] > 0).any():
        rows.append(rows[-1][climbing])
        nodes.append(parents[nodes[-1][climbing]])
    cells = (np.concatenate(rows), np.concatenate(nodes))
    ones = np.ones(len(cells[0]), np.intp)
    return sparse.csr_matrix((ones, cells), shape=(len(leaves), tree.node_count))


class _ClassTree(Classifier, _TreeBase):
    criterion: Any

    def predict_proba(self, X: Any) -> Floats:
        """The shares of the classes, by weight, in the leaf of each row."""
        shares: Floats = self.tree_.value[self.apply(X), 0]
        return shares

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _criterion(self) -> Any:
        return "entropy" if self.criterion == "log_loss" else self.criterion


class Stump(_ClassTree):
    """A tree of one split.

    Parameters
    ----------
    criterion : {"auto", "gini", "entropy", "error"}, default="auto"
        "auto" is Gini or, in a booster, the algorithm's own. "error" is the least weighted error.
    n_steps : int, optional
        Try an even grid of this many steps per feature, not every threshold.
    backend : {"native", "reference"}, default="native"
        What fits it on its own. In an ensemble, the ensemble's counts.
    """

    _allowed: ClassVar = {"criterion": _CRITERION, "n_steps": NONE | integer(1), "backend": BACKEND}

    def __init__(
        self, criterion: str = "auto", n_steps: int | None = None, *, backend: str = "native"
    ) -> None:
        self.criterion = criterion
        self.n_steps = n_steps
        self.backend = backend

    def _options(self, rows: int, features: int) -> TreeOptions:
        return TreeOptions(self._criterion(), n_steps=self.n_steps and int(self.n_steps))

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

    considered = tree.max_features
    if isinstance(considered, str):
        considered = int(math.sqrt(features) if considered == "sqrt" else math.log2(features))
    elif considered is not None and not is_integer(considered):
        considered = int(considered * features)
    return {
        "max_depth": tree.max_depth and int(tree.max_depth),
        "max_leaf_nodes": tree.max_leaf_nodes and int(tree.max_leaf_nodes),
        "min_samples_split": count(tree.min_samples_split, 2),
        "min_samples_leaf": count(tree.min_samples_leaf, 1),
        "min_weight_fraction_leaf": float(tree.min_weight_fraction_leaf),
        "min_impurity_decrease": float(tree.min_impurity_decrease),
        "max_features": None if considered is None else min(max(int(considered), 1), features),
    }


class Tree(_ClassTree):
    """A classification tree.

    The parameters are those of scikit-learn's ``DecisionTreeClassifier``, but ``max_depth`` is 3
    by default, and ``criterion`` and ``backend`` are as in `Stump`.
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
        class_weight: Any = None,
        random_state: Any = None,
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
        self.random_state = random_state
        self.backend = backend

    def _options(self, rows: int, features: int) -> TreeOptions:
        return TreeOptions(self._criterion(), **_growth(self, rows, features))


class RegressionTree(RegressorMixin, _TreeBase):
    """A regression tree that minimises the squared error.

    The parameters are those of scikit-learn's ``DecisionTreeRegressor``, but ``max_depth`` is 3 by
    default, and ``backend`` is as in `Stump`.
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
        random_state: Any = None,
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
        self.random_state = random_state
        self.backend = backend

    def _options(self, rows: int, features: int) -> TreeOptions:
        return TreeOptions(**_growth(self, rows, features))

    def predict(self, X: Any) -> Floats:
        """The weighted mean of the training targets in the leaf of each row."""
        return self._scores(X)[:, 0]


class Perceptron(Classifier, NativeLearner):
    """A weighted perceptron, for two or more classes.

    Parameters
    ----------
    max_iter : int, default=5
        Passes over the data.
    random_state : int or RandomState, optional
        Orders the rows of each pass.
    backend : {"native", "reference"}, default="native"
        What fits it on its own. In an ensemble, the ensemble's counts.
    """

    _allowed: ClassVar = {"max_iter": integer(1), "random_state": RANDOM_STATE, "backend": BACKEND}

    def __init__(
        self, max_iter: int = 5, *, random_state: Any = None, backend: str = "native"
    ) -> None:
        self.max_iter = max_iter
        self.random_state = random_state
        self.backend = backend

    def _options(self, rows: int, features: int) -> PerceptronOptions:
        return PerceptronOptions(int(self.max_iter))

    @property
    def coef_(self) -> Floats:
        """A row per class, or one for two classes, in the units of X. A categorical column has
        one entry per category."""
        model = self._require_fit().model
        if len(model.linears.coef):
            return np.array(model.linears.coef[0])
        return np.zeros((1, _members.input_starts(model.levels)[-1]))

    @property
    def intercept_(self) -> Floats:
        """The constant of each row of ``coef_``."""
        intercepts = self._require_fit().model.linears.intercept
        return np.array(intercepts[0]) if len(intercepts) else np.array([-1.0])

    @property
    def n_iter_(self) -> int:
        """The number of passes."""
        self._require_fit()
        return self.max_iter

    def decision_function(self, X: Any) -> Floats:
        """``X @ coef_.T + intercept_``, with missing numbers at their training mean."""
        fitted = self._require_fit()
        table, coef = self._table(X, fitted), self.coef_
        refuse_infinity(table)
        fill = fitted.model.linears.fill.sum(axis=0)
        starts, is_numeric = _members.input_starts(table.levels), table.levels == 0
        values = table.values.tocsr(copy=True) if sparse.issparse(table.values) else table.values
        if sparse.issparse(values):
            values.data = np.where(np.isnan(values.data), fill[values.indices], values.data)
            filled = values
        else:
            filled = np.where(np.isnan(values), fill, values)
        scores = filled @ (coef[:, starts[:-1]] * is_numeric).T + self.intercept_
        for index in np.flatnonzero(~is_numeric):
            column = table.values[:, [index]]
            codes = np.ravel(column.toarray() if sparse.issparse(column) else column)
            known = ~np.isnan(codes)
            scores[known] += coef[:, starts[index] + codes[known].astype(np.intp)].T
        return link_of(fitted).spread(scores, min(ABSENT, scores.min() - 1))


class Rule(ClassifierMixin, BaseEstimator):
    """A fixed hypothesis. Nothing is trained.

    Parameters
    ----------
    function : callable
        ``function(X)`` returns one label per row. X is the frame or array that the user gave.
    """

    _is_fixed = True

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Note the classes of y."""
        self.classes_ = read_labels(y, np.shape(X)[0])[0]
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The labels that the function gives."""
        return np.asarray(self.function(np.asarray(X) if isinstance(X, list | tuple) else X))

    def __sklearn_is_fitted__(self) -> bool:
        return True


# scikit-learn's plot_tree and export_text admit only instances of its own trees.
DecisionTreeClassifier.register(_ClassTree)
DecisionTreeRegressor.register(RegressionTree)
