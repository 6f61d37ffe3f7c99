"""The panels of `plot.feature_effects`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy.sparse import issparse

from .._data.parameters import is_integer
from .._data.schema import Schema
from .._engine.arrays import Floats
from .._engine.backend import Values
from .._estimators.base import Estimator
from .._inspect.explain import as_decision_changes, require_sum_of_trees
from .._inspect.stumps import Steps, are_stumps, step_functions
from ._style import GREY, colours, legend, limits, literal

MOST_CATEGORIES = 12  # that fit a panel; those with the largest effects are shown
DATES = ("date", "zoned_date")


@dataclass(frozen=True)
class _Panel:
    """One feature's axes. Effects have a row per value and a column per class."""

    ax: Axes
    schema: Schema
    feature: int

    @property
    def categories(self) -> Sequence[Any] | None:
        """The values of a feature that has no scale."""
        if self.schema.kinds[self.feature] == "boolean":
            return (False, True)
        return self.schema.categories.get(self.feature)

    def _positions(self, values: Floats) -> Floats:
        if self.schema.kinds[self.feature] not in DATES:
            return values
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        self.ax.xaxis.set_major_locator(locator)
        self.ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
        days: Floats = values / 86_400 + float(dates.date2num(np.datetime64(0, "s")))
        return days

    def _finish(self, missing: Floats | None) -> None:
        self.ax.axhline(0, color=GREY, linewidth=0.8, zorder=0)
        self.ax.set_ylabel("effect on the score")
        if self.schema.kinds[self.feature] in ("duration", "time"):
            self.ax.set_xlabel("seconds")
        if missing is not None:
            for effect, colour in zip(missing, colours(len(missing)), strict=True):
                self.ax.axhline(effect, color=colour, linestyle=":", linewidth=1)
            self.ax.set_title("dotted: missing", loc="right", fontsize="small", color=GREY)

    def steps(self, cuts: Floats, effects: Floats, seen: Floats) -> None:
        known = np.r_[cuts, seen]
        low, high = limits(known, 0.08)
        # A step that only infinity takes is drawn in the outer half of the margin.
        edges = self._positions(np.r_[low, cuts.clip(*limits(known, 0.04)), high])
        for column, colour in zip(effects[:-1].T, colours(effects.shape[1]), strict=True):
            self.ax.stairs(column, edges, baseline=None, color=colour, linewidth=1.8)
        self._finish(effects[-1] if np.isnan(seen).any() else None)

    def cloud(self, values: Floats, effects: Floats) -> None:
        gaps, positions = np.isnan(values), self._positions(values.clip(*limits(values, 0.08)))
        for column, colour in zip(effects.T, colours(effects.shape[1]), strict=True):
            self.ax.scatter(
                positions, column, 8, color=colour, alpha=0.5, linewidths=0, rasterized=True
            )
        self._finish(effects[gaps].mean(axis=0) if gaps.any() else None)

    def by_category(self, codes: Floats, effects: Floats, rest: str) -> None:
        """A bar for the mean effect of each category. Other codes go by the name ``rest``."""
        names = [*map(str, self.categories or ()), rest]
        codes = np.where(np.isin(codes, range(len(names) - 1)), codes, -1)
        found, group = np.unique(codes.astype(np.intp), return_inverse=True)
        sums = np.column_stack([np.bincount(group, column) for column in effects.T])
        means = sums / np.bincount(group)[:, None]
        shown = np.argsort(-np.abs(means).max(axis=1), kind="stable")[:MOST_CATEGORIES]
        shown = shown[np.argsort(means[shown, 0], kind="stable")]
        lines, height = np.arange(len(shown)), 0.8 / means.shape[1]
        for k, colour in enumerate(colours(means.shape[1])):
            self.ax.barh(lines + 0.4 - (k + 0.5) * height, means[shown, k], height, color=colour)
        self.ax.set_yticks(lines, [names[code] for code in found[shown]], **literal())
        self.ax.axvline(0, color=GREY, linewidth=0.8)
        self.ax.set_xlabel("effect on the score")
        if len(shown) < len(found):
            note = f"largest {len(shown)} of {len(found)}"
            self.ax.set_title(note, loc="right", fontsize="small", color=GREY)

    def stumps(self, cuts: Floats, effects: Floats, seen: Floats) -> None:
        if self.feature in self.schema.categories:
            rows = np.full(len(self.schema.categories[self.feature]) + 1, -1)
            rows[cuts.astype(np.intp)] = np.arange(len(cuts))
            self.by_category(np.r_[: len(rows) - 1, np.nan], effects[rows], "(other or missing)")
        elif self.categories:
            rows = np.append(np.searchsorted(cuts, [0, 1]), -1)
            self.by_category(np.array([0, 1, np.nan]), effects[rows], "(missing)")
        else:
            self.steps(cuts, effects, seen)


def _position(feature: str | int, schema: Schema) -> int:
    if isinstance(feature, str) and feature in schema.display_names:
        return schema.display_names.index(feature)
    if is_integer(feature) and 0 <= int(feature) < schema.n_features:
        return int(feature)
    raise ValueError(f"features names {feature!r}, which is no column of the model.")


def _column(rows: Values, feature: int) -> Floats:
    if rows is None:
        return np.empty(0)
    column = rows[:, [feature]].toarray().ravel() if issparse(rows) else rows[:, feature]
    return np.asarray(column, np.float64)


def draw_effects(
    estimator: Estimator,
    X: Any,
    features: Sequence[str | int] | None,
    most: int,
    make_axes: Callable[[int], NDArray[np.object_]],
) -> NDArray[np.object_]:
    """Draw ``features``, or the ``most`` that have the largest effects, and return their axes."""
    fitted = estimator._require_fit()
    model, schema = fitted.model, fitted.schema
    require_sum_of_trees(fitted, "feature_effects")
    exact = are_stumps(model)
    if X is None and not exact:
        raise ValueError("feature_effects needs X for trees that are deeper than stumps.")
    rows: Values = None if X is None else estimator._table(X).values
    if exact:
        functions = {steps.feature: steps for steps in step_functions(model, schema)[1]}
        sizes = np.zeros(schema.n_features)
        sizes[list(functions)] = [steps.reach for steps in functions.values()]
    else:
        shapley = estimator.explain(X).values.reshape(*rows.shape, -1)
        sizes = np.abs(shapley).mean(axis=(0, 2))
    if features is None:
        count = min(most, int(np.count_nonzero(sizes)) or 1)
        features = np.argsort(-sizes, kind="stable")[:count].tolist()
    chosen = [_position(feature, schema) for feature in np.array(features, object, ndmin=1)]
    if not chosen:
        raise ValueError("features is empty.")

    axes = make_axes(len(chosen))
    for ax, feature in zip(axes, chosen, strict=True):
        panel, seen = _Panel(ax, schema, feature), _column(rows, feature)
        ax.set_title(schema.display_names[feature], loc="left", **literal())
        if exact:
            lines = 1 if feature in schema.categories else 2
            unused = Steps(feature, np.empty(0), np.zeros((lines, model.outputs)))
            steps = functions.get(feature, unused)
            effects = as_decision_changes(fitted, steps.scores.copy())
            effects = effects.reshape(len(effects), -1)
            panel.stumps(steps.cuts, effects, seen)
        else:
            effects = shapley[:, feature]
            if panel.categories:
                panel.by_category(seen, effects, "(other or missing)")
            else:
                panel.cloud(seen, effects)
    if fitted.link is not None and effects.shape[1] > 1:
        legend(axes[-1], fitted.link.classes)
    return axes
