"""Where the panels come from: an additive model's terms, merged stumps, or Shapley values."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import issparse

from .._engine.arrays import Floats, Integers, distinct
from .._engine.backend import Values
from .._estimators.base import Estimator
from .._fitted.record import Fitted
from .._fitted.terms import Term
from .._inspect.explain import as_decision_changes, require_sum_of_trees
from .._inspect.stumps import Steps, are_stumps, step_functions
from .._inspect.terms import term_importances
from ._heat_map import HeatMap, Side
from ._panels import Bars, Cloud, Curve, Panel
from ._style import LABEL_WIDTH, short_names, shortened

Features: TypeAlias = tuple[int, ...]  # one, or a pair in the order of the columns


class Source:
    """A model's effects. ``sizes`` says how much each feature or pair matters."""

    sizes: dict[Features, float]

    def __init__(self, fitted: Fitted, rows: Values) -> None:
        self._fitted, self._schema, self._rows = fitted, fitted.schema, rows

    def panel(self, features: Features) -> Panel:
        raise NotImplementedError

    def _title(self, features: Features) -> str:
        return " \N{MULTIPLICATION SIGN} ".join(self._schema.display_names[at] for at in features)

    def _categories(self, feature: int) -> list[str] | None:
        """Labels for the values of a feature that has no scale."""
        if self._schema.kinds[feature] == "boolean":
            return ["False", "True"]
        categories = self._schema.categories.get(feature)
        return None if categories is None else short_names([*map(str, categories)])

    def _values(self, feature: int) -> Floats | None:
        rows = self._rows
        if rows is None:
            return None
        column = rows[:, [feature]].toarray().ravel() if issparse(rows) else rows[:, feature]
        return np.asarray(column, np.float64)

    def _effects(self, scores: Floats) -> Floats:
        """On the scale that the user sees, and with an axis of classes even if it has one entry."""
        return as_decision_changes(self._fitted, scores.copy()).reshape(*scores.shape[:-1], -1)


def _codes(values: Floats, categories: int) -> Integers:
    """Gaps and unknown categories get the code after the last."""
    return np.where((values >= 0) & (values < categories), values, categories).astype(np.intp)


class _ShapleyValues(Source):
    def __init__(self, fitted: Fitted, rows: Values, values: Floats) -> None:
        super().__init__(fitted, rows)
        self._shapley = values.reshape(*rows.shape, -1)
        sizes = np.abs(self._shapley).mean(axis=(0, 2)).tolist()
        self.sizes = {(feature,): size for feature, size in enumerate(sizes) if size}

    def panel(self, features: Features) -> Panel:
        (feature,), title = features, self._title(features)
        values, effects = self._values(feature), self._shapley[:, feature]
        assert values is not None
        categories = self._categories(feature)
        if categories is None:
            kind = self._schema.kinds[feature]
            return Cloud(title=title, effects=effects, kind=kind, values=values)
        codes, names = _codes(values, len(categories)), [*categories, "(other or missing)"]
        found = distinct(codes)
        rows = np.bincount(codes)[found]
        means = np.column_stack([np.bincount(codes, column)[found] / rows for column in effects.T])
        labels = [names[code] for code in found]
        return Bars(title=title, effects=means, names=labels, rows=rows)


class _Stumps(Source):
    """Their trees may have seen different samples, so only the user's rows give a density."""

    def __init__(self, fitted: Fitted, rows: Values) -> None:
        super().__init__(fitted, rows)
        functions = step_functions(fitted.model, fitted.schema)[1]
        self._steps = {steps.feature: steps for steps in functions}
        self.sizes = {(steps.feature,): steps.reach for steps in functions if steps.reach}

    def panel(self, features: Features) -> Panel:
        (feature,), title = features, self._title(features)
        unused = Steps(feature, np.empty(0), np.zeros((2, self._fitted.model.outputs)))
        steps, kind = self._steps.get(feature, unused), self._schema.kinds[feature]
        cuts, effects, values = steps.cuts, self._effects(steps.scores), self._values(feature)
        categories = self._categories(feature)
        if categories is None:
            return Curve(
                title=title,
                effects=effects,
                kind=kind,
                cuts=cuts,
                training_rows=None,
                values=values,
            )
        lines = np.full(len(categories) + 1, -1)
        if kind == "boolean":
            lines[:2] = np.searchsorted(cuts, [0, 1])
        else:
            lines[cuts.astype(np.intp)] = np.arange(len(cuts))
        rest = "(missing)" if kind == "boolean" else "(other or missing)"
        names, rows = [*categories, rest], None
        if values is not None:
            rows = np.bincount(_codes(values, len(categories)), minlength=len(lines))
        return Bars(title=title, effects=effects[lines], names=names, rows=rows)


def _group_name(names: Sequence[str]) -> str:
    """For the categories that share a range: as many as fit, and a count of the others."""
    if len(names) <= 1:
        return names[0] if names else "(unknown)"
    if len(", ".join(names)) <= LABEL_WIDTH:
        return ", ".join(names)
    room = LABEL_WIDTH - len(f" +{len(names)} more")
    count = max(int((np.cumsum([len(name) + 2 for name in names]) - 2 <= room).sum()), 1)
    return f"{shortened(', '.join(names[:count]), room)} +{len(names) - count} more"


class _Terms(Source):
    def __init__(self, fitted: Fitted, rows: Values) -> None:
        super().__init__(fitted, rows)
        self._terms = {term.features: term for term in fitted.terms}
        self.sizes = dict(zip(self._terms, term_importances(fitted).tolist(), strict=True))

    def panel(self, features: Features) -> Panel:
        term = self._terms.get(features)
        if term is not None:
            return self._single(term) if len(features) == 1 else self._pair(term)
        if len(features) == 2:
            names = tuple(self._schema.display_names[at] for at in features)
            raise ValueError(f"features names the pair {names}, which is not among terms_.")
        (feature,), flat = features, np.zeros((2, self._fitted.model.outputs))
        is_numeric = self._categories(feature) is None
        return Curve(
            title=self._title(features),
            effects=self._effects(flat),
            note="no term of its own",
            kind=self._schema.kinds[feature],
            cuts=np.empty(0),
            training_rows=None,
            values=self._values(feature) if is_numeric else None,
        )

    def _range_names(self, feature: int, cuts: Floats) -> list[str] | None:
        """What each range holds, if the feature has categories."""
        categories = self._categories(feature)
        if categories is None:
            return None
        groups: list[list[str]] = [[] for _ in range(len(cuts) + 1)]
        for name, at in zip(categories, np.searchsorted(cuts, range(len(categories))), strict=True):
            groups[at].append(name)
        return [*map(_group_name, groups)]

    def _single(self, term: Term) -> Panel:
        (feature,), (cuts,), title = term.features, term.cuts, self._title(term.features)
        effects, errors = self._effects(term.scores), np.abs(self._effects(term.errors))
        names, values, rows = self._range_names(feature, cuts), self._values(feature), term.rows
        if names is None:
            return Curve(
                title=title,
                effects=effects,
                errors=errors,
                kind=self._schema.kinds[feature],
                cuts=cuts,
                training_rows=rows,
                values=values,
            )
        if values is not None:
            cells = np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))
            rows = np.bincount(cells, minlength=len(rows))
        met, names = np.flatnonzero(term.rows + rows), [*names, "(missing)"]
        labels = [names[cell] for cell in met]
        return Bars(
            title=title, effects=effects[met], errors=errors[met], names=labels, rows=rows[met]
        )

    def _side(self, feature: int, cuts: Floats, met: Integers) -> Side:
        """``met`` are the places along this feature that have training rows."""
        ranges, names = met[met <= len(cuts)], self._range_names(feature, cuts)
        return Side(
            self._title((feature,)),
            self._schema.kinds[feature],
            cuts[ranges[:-1]],
            names and [names[at] for at in ranges],
            has_gaps=len(ranges) < len(met),
        )

    def _pair(self, term: Term) -> Panel:
        met = [np.flatnonzero(term.rows.sum(axis=axis)) for axis in (1, 0)]
        across, up = map(self._side, term.features, term.cuts, met)
        effects, rows = self._effects(term.scores)[np.ix_(*met)], term.rows[np.ix_(*met)]
        if len(across.names or ()) > len(up.names or ()):  # Names read best on the upright side.
            across, up = up, across
        else:
            effects, rows = effects.swapaxes(0, 1), rows.T
        title = self._title(term.features)
        return HeatMap(title=title, effects=effects, up=up, across=across, rows=rows)


def source_of(estimator: Estimator, X: Any) -> Source:
    """The most exact one that the model has."""
    fitted = estimator._require_fit()
    require_sum_of_trees(fitted, "feature_effects")
    rows: Values = None if X is None else estimator._table(X).values
    if fitted.additive is not None:
        return _Terms(fitted, rows)
    if are_stumps(fitted.model):
        return _Stumps(fitted, rows)
    if X is None:
        raise ValueError("feature_effects needs X for trees that are deeper than stumps.")
    return _ShapleyValues(fitted, rows, estimator.explain(X).values)
