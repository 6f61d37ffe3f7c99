"""The text that several docstrings share, and the decorator that fills it in.

A line of a docstring such as ``$X $y $sample_weight`` stands for those entries, in that order.
"""

import inspect
import re
import textwrap
from typing import TypeVar

from ._engine.algorithms import CHOICES

_Documented = TypeVar("_Documented")
_PLACEHOLDERS = re.compile(r"^( *)(\$.+)$", re.MULTILINE)


def _entries(text: str, prefix: str = "") -> dict[str, str]:
    """Entries in numpydoc form, by name. A prefix tells apart two meanings of one name."""
    entries = re.split(r"\n(?=\S)", text.strip())
    return {prefix + entry.partition(" : ")[0]: entry for entry in entries}


_ARGUMENTS = """
X : array-like, sparse matrix, data frame or records of shape (n_rows, n_features)
    The rows. They may hold numbers, categories, dates and missing values. A dict is one row, and
    a list of dicts is a table.
y : array-like of shape (n_rows,)
    The label or target of each row.
sample_weight : array-like of shape (n_rows,), default=None
    Only the ratios matter, and a row of weight 0 counts as absent. None weighs all alike.
X_val : array-like, sparse matrix or data frame, default=None
    Validation rows. Their loss is recorded in ``history_``, probabilities are calibrated on
    them, and early stopping watches them instead of holding rows out.
y_val : array-like, default=None
    The label or target of each validation row.
sample_weight_val : array-like, default=None
    The weight of each validation row.
ax : matplotlib.axes.Axes, default=None
    Where to draw. None makes a new figure.
"""

_RESULTS = """
self : object
    This estimator.
probabilities : ndarray of shape (n_rows, n_classes)
    The columns are in the order of ``classes_``.
decisions : ndarray of shape (n_rows, n_classes), or (n_rows,) for two classes
    The higher, the likelier the class; of two classes, the second.
leaves : ndarray of shape (n_rows,)
    The index of each row's leaf among the nodes.
path : scipy.sparse.csr_matrix of shape (n_rows, n_nodes)
    It holds 1 where a row passes through a node.
"""

_ALGORITHM_NAMES = ", ".join(f'"{name}"' for name in CHOICES)
_ENSEMBLE_PARAMETERS = f"""
algorithm : {{{_ALGORITHM_NAMES}}}, default="samme"
    The boosting algorithm, in any letter case.
learning_rate : float, default=1.0
    Multiplies the weight of each round.
class_weight : dict or "balanced", default=None
    Multiplies the weights of each class's rows, once, before training.
probability : {{"calibrated", "sklearn"}}, default="calibrated"
    Probabilities with a fitted scale, or the squeezed ones that scikit-learn gives. Without
    validation rows, a model that can have overfitted finds its scale by trial fits.
early_stopping : bool, default=False
    Stop when the validation loss no longer falls, and keep the best round.
validation_fraction : float, default=0.1
    The share of the rows that early stopping holds out if ``fit`` is given no ``X_val``.
n_iter_no_change : int, default=50
    How many rounds early stopping waits for a better loss.
scoring : str or callable, default=None
    What early stopping watches instead of the loss: a scikit-learn scorer or its name, or a
    function ``scoring(y, scores)`` whose result is the higher the better. The scores are log-odds
    or, in regression, predictions. ``history_["validation_loss"]`` is then that result, negated.
target_train_error : float, default=None
    Stop once the ensemble's training error is at or below this.
bootstrap : bool, default=True
    Whether rows are drawn with replacement.
oob_score : bool or callable, default=False
    Score each row by the members that did not draw it. A function is called as
    ``oob_score(y, predicted)``.
max_samples : int or float, default=None
    The number, or the share, of the rows that each member draws. None is as many as there are.
voting : {{"soft", "hard"}}, default="soft"
    Average the members' probabilities, or give each one vote.
warm_start : bool, default=False
    Let ``fit`` add members to the fitted model, up to ``n_estimators`` in all.
max_bins : int, default=None
    Consider only the edges of this many bins per feature. None considers every threshold.
categorical_features : "from_dtype", array-like or None, default="from_dtype"
    Numeric columns that hold categories, as names, positions or a mask. None reads a
    categorical column of numbers as numbers.
backend : {{"native", "reference"}}, default="native"
    C++ or plain NumPy, for both training and prediction.
n_jobs : int, default=None
    Threads. None is the cores that the process may use, within the limits of
    ``OMP_NUM_THREADS`` and threadpoolctl; -1 is all cores. It never changes a result.
random_state : int or RandomState, default=None
    Seeds all that is drawn at random: samples, held-out rows and the weak learners.
verbose : int, default=0
    1 shows a progress bar.
"""

_TREE_PARAMETERS = """
max_depth : int, default=None
    The most splits between the root and a leaf. None sets no limit.
max_leaf_nodes : int, default=None
    The most leaves of a tree. The best splits are made first.
min_samples_split : int or float, default=2
    The least number, or share, of the rows that a node needs to be split.
min_samples_leaf : int or float, default=1
    The least number, or share, of the rows in a leaf.
min_weight_fraction_leaf : float, default=0.0
    The least share of the weight in a leaf.
min_impurity_decrease : float, default=0.0
    The least fall in weighted impurity for which a node is split.
ccp_alpha : float, default=0.0
    The strength of cost-complexity pruning. Above 0, scikit-learn grows the trees.
monotonic_cst : dict or array-like of shape (n_features,), default=None
    By column name or by position: 1 if the prediction may only rise with a numeric feature, -1 if
    it may only fall, or else 0. Of two classes, the prediction is the chance of ``classes_[1]``;
    more cannot be constrained.
"""

_LEARNER_PARAMETERS = """
criterion : {"auto", "gini", "entropy", "log_loss", "error"}, default="auto"
    What a split minimises. "auto" is Gini or, in a booster, the algorithm's own. "log_loss" is
    "entropy", and "error" is the weighted error.
max_depth : int or None, default=3
    The most splits between the root and a leaf. None sets no limit.
max_features : int, float, "sqrt" or "log2", default=None
    The number, or the share, of the features that each node draws. None is all.
random_state : int or RandomState, default=None
    Seeds what it draws at random, if anything. An ensemble overrides it.
backend : {"native", "reference"}, default="native"
    C++ or plain NumPy, when it is used on its own. An ensemble overrides it.
"""

_AUTO_BOOST = """
loss : {"squared_error", "absolute_error", "quantile", "poisson", "gamma"}, default="squared_error"
    They predict the mean, the median, a quantile, the mean of counts (y >= 0), and the mean of
    positive amounts (y > 0).
quantile : float, default=None
    Which quantile ``loss="quantile"`` predicts, between 0 and 1.
effort : {"fast", "default"}, default="default"
    "fast" trains one booster. "default" blends several, for a few percent less loss.
n_estimators : int or "auto", default="auto"
    The rounds of each booster. A number switches early stopping off.
learning_rate : float or "auto", default="auto"
    The share of its Newton step that each leaf takes.
max_leaf_nodes : int or "auto", default="auto"
    The most leaves of a tree. The best splits are made first.
min_samples_leaf : int or "auto", default="auto"
    The fewest rows in a leaf.
max_features : float, int or "auto", default="auto"
    The share of the features that each node draws. An int stands for that many of all columns.
subsample : float or "auto", default="auto"
    The share of the rows that each round draws.
l2_regularization : float or "auto", default="auto"
    What is added to the sum of each leaf's hessians, where a row weighs 1.
n_bags : int or "auto", default="auto"
    How many boosters are averaged. Each holds out another fold.
max_bins : int or "auto", default="auto"
    The most bins of a feature. Splits lie between them.
settings_ : dict
    What each knob became, in the first booster of the greatest share.
boosters_ : list of dict
    For every booster in the blend: its settings, "random_cuts" and its "share".
validation_loss_ : float or None
    An estimate of the mean loss on new rows, from held-out ones. None if there were none, as when
    one booster runs a set number of rounds.
history_ : dict of ndarray
    "validation_loss" after each round, past the best too, of the booster in ``settings_``.
"""

_ADDITIVE = """
interactions : "auto", int or list of pairs, default="auto"
    The terms of two features: so many of the best pairs, or these pairs of names or positions.
    "auto" tries five per feature, up to 150, and keeps those that help; with ``max_lines``, none.
max_lines : int, default=None
    The most lines that the whole scorecard may have. Features and pairs compete for them.
n_bags : int, default=8
    How many models are averaged. Each leaves out an eighth of the rows. They are trained eight at
    a time, so fewer are no quicker.
monotonic_cst : "auto", dict or array-like of shape (n_features,), default=None
    By column name or by position: 1 if the prediction may only rise with a numeric feature, -1 if
    it may only fall, or else 0. "auto" gives each the direction that fits better. Of two classes,
    the prediction is the chance of ``classes_[1]``; more cannot be constrained.
terms_ : list of tuple
    The features in use and then the pairs, by their names, or else by their positions.
term_importances_ : ndarray of shape (n_terms,)
    How far each term moves a training row's score, on average.
settings_ : dict
    The "interactions" and the "monotonic_cst" in use, as those parameters take them.
history_ : dict of ndarray
    The "validation_loss" after each cycle through the terms.
"""

_DASK_ARGUMENTS = """
X : Dask array, Dask DataFrame or data in memory, of shape (n_rows, n_features)
    The rows. The result for a Dask collection is lazy, and a collection of the same kind.
"""

_ATTRIBUTES = """
classes_ : ndarray of shape (n_classes,)
    The classes, sorted; for a matrix of labels, the numbers of its columns.
n_classes_ : int
    How many classes or labels there are.
threshold_ : float
    The probability of ``classes_[1]`` above which it is predicted. Only after `tune_threshold`.
n_features_in_ : int
    How many columns X had.
feature_names_in_ : ndarray of shape (n_features,)
    The names of the columns. Only if X had names, and all were text.
categories_ : list of (ndarray or None)
    Per column, its categories, or None if it is numeric.
feature_importances_ : ndarray of shape (n_features,)
    Each feature's share of the fall in impurity or, if votes are confidence-rated, in loss.
estimator_ : estimator or list of estimators
    The weak learner, as it was in the last fit.
estimators_ : sequence of estimators
    The members, read-only. ``model[i]``, ``len(model)`` and iteration read it too.
n_estimators_ : int
    How many members there are.
estimator_weights_ : ndarray of shape (n_estimators,)
    Each round's weight, padded with 0.
estimator_errors_ : ndarray of shape (n_estimators,)
    Each round's weighted error, padded with 1.
history_ : dict of ndarray
    Per kept round: "error", "alpha", "z" and, with validation rows, "validation_loss".
stop_reason_ : str
    Why training ended, in words.
estimators_samples_ : list of ndarray
    The rows that each member drew. A pickle keeps them, but `save` does not.
oob_score_ : float
    The score of the out-of-bag predictions. Only with ``oob_score``.
oob_decision_function_ : ndarray of shape (n_rows, n_classes)
    Each training row's probabilities by the members that did not draw it. Only with
    ``oob_score``.
tree_ : TreeView
    The nodes, in the arrays of scikit-learn's ``tree_``.
max_features_ : int
    How many features each node considers.
n_outputs_ : int
    Always 1.
"""

_SHARED = {
    **_entries(_ARGUMENTS),
    **_entries(_RESULTS),
    **_entries(_ENSEMBLE_PARAMETERS),
    **_entries(_TREE_PARAMETERS),
    **_entries(_LEARNER_PARAMETERS, prefix="learner."),
    **_entries(_AUTO_BOOST, prefix="auto."),
    **_entries(_ADDITIVE, prefix="additive."),
    **_entries(_DASK_ARGUMENTS, prefix="dask."),
    **_entries(_ATTRIBUTES),
}


def _expand(line: re.Match[str]) -> str:
    indent, names = line[1], line[2].split()
    return textwrap.indent("\n".join(_SHARED[name.removeprefix("$")] for name in names), indent)


def fill_docstrings(target: _Documented) -> _Documented:
    """Fill in the docstring of a function, or those of a class and its own methods, in place."""
    members = vars(target).values() if isinstance(target, type) else ()
    methods = filter(inspect.isfunction, map(inspect.unwrap, members))
    for documented in (target, *methods):
        if documented.__doc__:  # python -OO drops docstrings.
            documented.__doc__ = _PLACEHOLDERS.sub(_expand, documented.__doc__)
    return target
