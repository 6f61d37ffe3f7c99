"""Pictures of a fitted model. Each function draws on ``ax``, or a new figure, and returns the axes.

They need matplotlib, which the ``plot`` extra installs.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray
from scipy.sparse import issparse

from .._data.parameters import is_integer
from .._data.types import MatrixLike, TargetLike
from .._docstrings import fill_docstrings
from .._engine.model import TREE
from .._estimators.adaboost import AdaBoostClassifier
from .._estimators.base import Estimator
from .._estimators.booster import Booster
from .._estimators.classifiers import Classifier
from .._estimators.ensemble import Ensemble
from .._fitted.record import Fitted
from ._curves import draw_cycles, draw_errors, draw_validation, errors, validated_boosters
from ._effects import draw_effects
from ._style import GREY, class_legend, colours, legend, limits, literal, wrapped

__all__ = ["decision_regions", "feature_effects", "learning_curve", "margin_distribution"]

_GRID = 300  # points along each side of the decision regions
_MEAN_AREA, _LARGEST_AREA = 30.0, 600.0  # of a marker, in square points


def _axes(ax: Axes | None) -> Axes:
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def _require(model: Any, kind: type, purpose: str, words: str) -> None:
    if not isinstance(model, kind):
        name = f"{type(model).__module__}.{type(model).__name__}"
        raise TypeError(f"{purpose} needs {words} from adaboost_cpp, not {name}.")


@fill_docstrings
def learning_curve(
    model: Ensemble,
    X: MatrixLike | None = None,
    y: TargetLike | None = None,
    X_test: MatrixLike | None = None,
    y_test: TargetLike | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw how boosting went: the validation loss after each round, or the error on given rows.

    Without rows, each booster that had validation rows gets a line, with a dot on the last round
    that it kept. With rows, the error is the share that are wrong or, in regression, one less R
    squared. The boosters of a blend then advance side by side, each up to its last round.

    An additive model takes no rows. Its line is the validation loss after each cycle.

    Parameters
    ----------
    model : estimator
        A fitted AdaBoost, AutoBoost or additive model.
    X : array-like, sparse matrix or data frame, default=None
        The training rows.
    y : array-like, default=None
        The label or target of each training row.
    X_test : array-like, sparse matrix or data frame, default=None
        Test rows, for a curve of their own.
    y_test : array-like, default=None
        The label or target of each test row.
    $ax

    Returns
    -------
    matplotlib.axes.Axes
        The axes that it drew on.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from adaboost_cpp import AdaBoostClassifier, plot
    >>> X, y = load_iris(return_X_y=True)
    >>> model = AdaBoostClassifier(n_estimators=10).fit(X, y)
    >>> ax = plot.learning_curve(model, X, y)
    """
    _require(model, Ensemble, "learning_curve", "a booster")
    fitted = model._require_fit()
    if fitted.algorithm.rule is None:
        raise TypeError(f"learning_curve needs a booster, not a {type(model).__name__}.")
    if (X is None) != (y is None):
        raise ValueError("X and y must be given together.")
    if (X_test is None) != (y_test is None):
        raise ValueError("X_test and y_test must be given together.")
    if fitted.additive is not None:
        if X is not None or X_test is not None:
            raise ValueError(
                "learning_curve takes no rows for an additive model, which keeps only its finished "
                "terms. learning_curve(model) draws its validation loss after each cycle."
            )
        if not len(fitted.additive.validation_curve):
            raise ValueError("learning_curve has nothing to draw: this fit held out no rows.")
        return draw_cycles(_axes(ax), fitted.additive.validation_curve)
    given = {"training": (X, y), "test": (X_test, y_test)}
    curves = {name: errors(model, *rows) for name, rows in given.items() if rows[0] is not None}
    if curves:
        return draw_errors(_axes(ax), curves, isinstance(model, Classifier))
    boosters = validated_boosters(fitted)
    if not boosters:
        raise ValueError("learning_curve needs X and y, as this fit has no validation curve.")
    return draw_validation(_axes(ax), boosters)


def _shaped_like(X: Any, points: Any) -> Any:
    """In the same kind of container as X, since a Python learner may read columns by name."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return points
    columns = dict(zip(frame.columns, points.T, strict=True))
    return nw.from_dict(columns, backend=frame.implementation).to_native()


def _after(rounds: int, stages: Iterator[Any]) -> Any:
    return next(islice(stages, rounds - 1, None))


def _mark_round(ax: Axes, fitted: Fitted, rounds: int) -> None:
    """Name the round and, if its member is a stump, draw the split."""
    model, title = fitted.model, f"round {rounds} of {len(fitted.model.kind)}"
    if model.kind[rounds - 1] == TREE:
        trees = fitted.member_model(rounds - 1).trees
        feature, threshold = trees.feature[0], trees.threshold[0]
        low, high = ax.get_ylim() if feature else ax.get_xlim()
        if len(trees.feature) == 3 and low < threshold < high:
            (ax.axhline if feature else ax.axvline)(threshold, color="k", linestyle="--", lw=1.2)
            title += " (dashed: its stump)"
    ax.set_title(title, loc="left")


@fill_docstrings
def decision_regions(
    model: Classifier,
    X: MatrixLike,
    y: TargetLike,
    *,
    rounds: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the class that a model of two features predicts at each point, under the rows.

    For AdaBoost, the title names the round, a dashed line is that round's stump, and the area of a
    row's marker shows its weight after the round.

    Parameters
    ----------
    model : classifier
        A classifier of this package, fitted on two numeric features.
    $X $y
    rounds : int, default=None
        Show AdaBoost and its weights as they were after this many rounds. None is all.
    $ax

    Returns
    -------
    matplotlib.axes.Axes
        The axes that it drew on.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from adaboost_cpp import AdaBoostClassifier, plot
    >>> X, y = load_iris(return_X_y=True)
    >>> model = AdaBoostClassifier(n_estimators=10).fit(X[:, 2:], y)
    >>> ax = plot.decision_regions(model, X[:, 2:], y, rounds=3)
    """
    _require(model, Classifier, "decision_regions", "a classifier")
    fitted = model._require_fit()
    classes = fitted.classes
    assert classes is not None
    are_numbers = [kind in ("number", "number_text") for kind in fitted.schema.kinds]
    if are_numbers != [True, True] or classes.multilabel:
        raise ValueError("decision_regions needs a model of two numeric features and one label.")
    is_booster = isinstance(model, Booster)
    if rounds is not None and not is_booster:
        raise ValueError(f"rounds needs an AdaBoostClassifier, but this is {type(model).__name__}.")
    if rounds is not None and not (is_integer(rounds) and 1 <= rounds <= len(model)):
        raise ValueError(f"rounds must be a whole number from 1 to {len(model)}, not {rounds!r}.")

    rows = model._table(X).values
    rows = rows.toarray() if issparse(rows) else rows
    across, up = (np.linspace(*limits(column, 0.05), _GRID) for column in rows.T)
    grid = _shaped_like(X, np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2))
    predicted = _after(rounds, model.staged_predict(grid)) if rounds else model.predict(grid)
    regions = classes.encode(predicted, _GRID**2).reshape(_GRID, _GRID)
    target = classes.encode(y, len(rows))
    areas = np.full(len(rows), _MEAN_AREA)
    if is_booster:
        areas *= len(rows) * _after(rounds or len(model), model.staged_sample_weights(X, y))
        areas *= min(_LARGEST_AREA / areas.max(), 1)

    ax, names = _axes(ax), fitted.require_link().active_classes
    palette = colours(len(names))
    ax.imshow(
        regions,
        ListedColormap(palette),
        vmin=-0.5,
        vmax=len(names) - 0.5,
        alpha=0.22,
        aspect="auto",
        interpolation="nearest",
        origin="lower",
        extent=(across[0], across[-1], up[0], up[-1]),
    )
    order = np.argsort(-areas, kind="stable")  # a heavy row must not hide a light one
    ax.scatter(
        rows[order, 0].clip(across[0], across[-1]),
        rows[order, 1].clip(up[0], up[-1]),
        np.maximum(areas[order], 4),
        np.array([*palette, GREY])[target[order]],
        edgecolors="white",
        linewidths=0.4,
    )
    ax.set_xlabel(wrapped(fitted.schema.display_names[0]), **literal())
    ax.set_ylabel(wrapped(fitted.schema.display_names[1]), **literal())
    if is_booster:
        _mark_round(ax, fitted, rounds or len(model))
    class_legend(ax, names)
    return ax


def feature_effects(
    model: Estimator,
    X: MatrixLike | None = None,
    *,
    features: Sequence[str | int | Sequence[str | int]] | None = None,
    classes: Sequence[Any] | None = None,
    ax: Axes | Sequence[Axes] | NDArray[np.object_] | None = None,
) -> NDArray[np.object_]:
    """Draw how each feature moves the score, in a panel per feature and all on one scale.

    The terms of an additive model are drawn exactly, with two standard errors on each side, and its
    pairs as heat maps. Stumps are drawn as the steps of their scorecard, and deeper trees as the
    Shapley value of each row of X. The grey histogram under a curve is the density of the rows.

    Parameters
    ----------
    model : estimator
        A fitted model of this package whose score is a sum over trees.
    X : array-like, sparse matrix or data frame, default=None
        The rows, which deeper trees need. Otherwise they set the ranges and densities shown.
        Without them, an additive model shows the density of its training rows.
    features : list, default=None
        Names or positions, and for an additive model pairs of them, such as those of ``terms_``.
        None is those with the largest effects: six features, twelve terms of an additive model, or
        as many as there are axes in ``ax``.
    classes : list, default=None
        Which to draw, if there are more than two. None is all or, for an additive model, the five
        with the largest effects. A heat map shows the one that its pair moves most.
    ax : matplotlib.axes.Axes or array of them, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The panels.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from adaboost_cpp import AdaBoostClassifier, plot
    >>> X, y = load_iris(return_X_y=True)
    >>> model = AdaBoostClassifier(n_estimators=10).fit(X, y)
    >>> panels = plot.feature_effects(model, X)
    """
    _require(model, Estimator, "feature_effects", "an estimator")
    given = None if ax is None else np.array(ax, object).ravel()
    return draw_effects(model, X, features, classes, given)


@fill_docstrings
def margin_distribution(
    model: AdaBoostClassifier,
    X: MatrixLike,
    y: TargetLike,
    *,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the share of the rows whose margin is at most each value. Those below 0 are wrong.

    Parameters
    ----------
    model : AdaBoostClassifier
        A fitted classifier.
    $X $y
    label : str, default=None
        The curve's name in the legend, to compare several models or sets of rows on one ``ax``.
    $ax

    Returns
    -------
    matplotlib.axes.Axes
        The axes that it drew on.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from adaboost_cpp import AdaBoostClassifier, plot
    >>> X, y = load_iris(return_X_y=True)
    >>> model = AdaBoostClassifier(n_estimators=10).fit(X, y)
    >>> ax = plot.margin_distribution(model, X, y, label="training")
    """
    _require(model, AdaBoostClassifier, "margin_distribution", "an AdaBoostClassifier")
    margins, counts = np.unique(model.margins(X, y), return_counts=True)
    shares = np.cumsum(counts) / counts.sum()
    ax = _axes(ax)
    ax.step(np.r_[margins[0], margins], np.r_[0, shares], where="post", label=label)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set(xlabel="margin", ylabel="rows with at most this margin")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if label is not None:
        # matplotlib would leave out any label with a leading underscore, not only those it made up.
        drawn = [*ax.lines, *ax.patches, *ax.collections]
        named = [one for one in drawn if not re.match("$|_child|_nolegend_", str(one.get_label()))]
        legend(ax, named, [wrapped(str(one.get_label())) for one in named], loc="upper left")
    return ax
