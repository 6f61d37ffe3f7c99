"""A model of stumps as one table of ranges and points."""

import html
import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, overload

import narwhals as nw
import numpy as np

from .._data.categories import Category
from .._data.schema import Schema
from .._engine.arrays import Floats
from .._fitted.record import Fitted
from .explain import as_decision_changes, as_decisions, class_names, require_sum_of_trees
from .stumps import Steps, are_stumps, step_functions
from .text import category_text, printable, threshold_text

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

BASE = "(base)"
SIGNIFICANT_DIGITS = 5  # of the largest printed points
MOST_NAMED_OTHERS = 20  # of the categories that score as missing values do
WIDEST_ALIGNED_CONDITION = 60  # one long list of categories should not widen every line


@dataclass(frozen=True, eq=False)
class ScorecardRow:
    """The points for some values of one feature.

    Attributes
    ----------
    feature : str
        The name of the feature.
    condition : str
        The values, in words.
    points : float, or ndarray of shape (n_classes,)
        What these values add to the score.
    lower, upper : float
        It holds the numbers with ``lower < x <= upper``; both are NaN if it holds none. A
        feature's first range also holds minus infinity.
    categories : tuple
        The categories that it holds.
    missing : bool
        Whether it holds missing values, and every category that no row lists.

    Examples
    --------
    >>> from adaboost_cpp import AdaBoostClassifier
    >>> card = AdaBoostClassifier().fit([[1], [2], [3], [4]], [0, 0, 1, 1]).scorecard()
    >>> card.rows[0].lower, card.rows[0].upper
    (-inf, 2.5)
    """

    feature: str
    condition: str
    points: float | Floats
    lower: float = math.nan
    upper: float = math.nan
    categories: tuple[Category, ...] = ()
    missing: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Scorecard:
    """A row's score is ``base`` plus, for each feature, the points of the one row that it meets.

    Attributes
    ----------
    base : float, or ndarray of shape (n_classes,)
        The mean score of the training rows.
    rows : tuple of ScorecardRow
        The features whose points range the widest come first. Unused features are left out.
    output_names : list of str or None
        The classes, if each has its own points.

    Examples
    --------
    >>> from adaboost_cpp import AdaBoostClassifier
    >>> card = AdaBoostClassifier().fit([[1], [2], [3], [4]], [0, 0, 1, 1]).scorecard()
    >>> [row.condition for row in card.rows]
    ['x <= 2.5', '2.5 < x', '(missing)']
    """

    base: float | Floats
    rows: tuple[ScorecardRow, ...]
    output_names: list[str] | None

    def _point_columns(self) -> dict[str, Floats]:
        points = np.array([self.base, *(row.points for row in self.rows)])
        if self.output_names is None:
            return {"points": points}
        return {f"points: {name}": points[:, k] for k, name in enumerate(self.output_names)}

    @overload
    def to_frame(self, backend: Literal["pandas"] = ...) -> "pd.DataFrame": ...
    @overload
    def to_frame(self, backend: Literal["polars"]) -> "pl.DataFrame": ...
    @overload
    def to_frame(self, backend: Literal["pyarrow"]) -> "pa.Table": ...
    def to_frame(
        self, backend: Literal["pandas", "polars", "pyarrow"] = "pandas"
    ) -> "pd.DataFrame | pl.DataFrame | pa.Table":
        """Convert it to a data frame.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default="pandas"
            The library that makes the frame.

        Returns
        -------
        pandas.DataFrame, polars.DataFrame or pyarrow.Table
            The base and then the rows, unrounded.
        """
        rows = [ScorecardRow(BASE, "", self.base), *self.rows]
        columns = {
            "feature": [row.feature for row in rows],
            "condition": [row.condition for row in rows],
            **self._point_columns(),
            "lower": [row.lower for row in rows],
            "upper": [row.upper for row in rows],
            "categories": [[str(category) for category in row.categories] for row in rows],
            "missing": [row.missing for row in rows],
        }
        return nw.from_dict(columns, backend=backend).to_native()

    def _cells(self) -> list[list[str]]:
        """The printed table, headings first. A feature is named on its first row only."""
        columns = self._point_columns()
        points = np.column_stack(list(columns.values()))
        largest = np.abs(points[1:]).max(initial=0) or 1
        decimals = max(SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(largest)), 0)
        names = [BASE, *(row.feature for row in self.rows)]
        names[2:] = [name if name != above else "" for above, name in pairwise(names[1:])]
        conditions = ["", *(row.condition for row in self.rows)]
        lines = [["feature", "condition", *columns]] + [
            [name, condition, *(f"{value:+z.{decimals}f}" for value in values)]
            for name, condition, values in zip(names, conditions, points.tolist(), strict=True)
        ]
        return [list(map(printable, line)) for line in lines]

    def __repr__(self) -> str:
        cells = self._cells()
        widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
        widths[1] = min(widths[1], WIDEST_ALIGNED_CONDITION)
        cells.insert(1, ["-" * width for width in widths])
        lines = []
        for name, condition, *points in cells:
            *above, condition = _wrap(condition, widths[1])
            for part in above:
                lines.append(f"{name}{_gap(name, widths[0])}  {part}")
                name = ""
            texts = [name + _gap(name, widths[0]), condition + _gap(condition, widths[1])]
            texts += [
                _gap(text, width) + text for text, width in zip(points, widths[2:], strict=True)
            ]
            lines.append("  ".join(texts))
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        def line(cells: list[str], tag: str) -> str:
            sides = ["left", "left", *["right"] * (len(cells) - 2)]
            inner = "".join(
                f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            return f"<tr>{inner}</tr>\n"

        headings, *body = self._cells()
        # The classes keep a notebook's MathJax from reading text between dollar signs as a formula.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">\n'
            f"<thead>{line(headings, 'th')}</thead>\n"
            f"<tbody>{''.join(line(cells, 'td') for cells in body)}</tbody>\n</table>"
        )


def _width(text: str) -> int:
    """Columns in a terminal: two for a Chinese character, none for a combining accent."""
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def _gap(text: str, width: int) -> str:
    return " " * (width - _width(text))


def _wrap(condition: str, width: int) -> list[str]:
    """Break a list of categories after its commas."""
    if _width(condition) <= width:
        return [condition]
    first, *items = condition.split(", ")
    lines = [first]
    for item in items:
        if _width(f"{lines[-1]}, {item},") <= width:
            lines[-1] += f", {item}"
        else:
            lines[-1] += ","
            lines.append(item)
    return lines


def _range_rows(name: str, steps: Steps, points: Floats, schema: Schema) -> Iterator[ScorecardRow]:
    kind, cuts = schema.kinds[steps.feature], steps.cuts.tolist()
    bounds = [threshold_text(cut, kind, schema.single) for cut in cuts]
    above = ["", *(f"{text} {'<' if low else '<='} " for text, low in bounds)]
    below = [*(f" {'<=' if low else '<'} {text}" for text, low in bounds), ""]
    for i, (lower, upper) in enumerate(pairwise([-math.inf, *cuts, math.inf])):
        condition = f"{above[i]}x{below[i]}" if cuts else "any value"
        if kind == "boolean":
            condition = ", ".join(str(value) for value in (False, True) if lower < value <= upper)
        if condition:
            yield ScorecardRow(name, condition, points[i], lower, upper)
    yield ScorecardRow(name, "(missing)", points[-1], missing=True)


def _category_rows(
    name: str, steps: Steps, points: Floats, schema: Schema
) -> Iterator[ScorecardRow]:
    known = schema.categories[steps.feature]
    groups: dict[bytes, list[int]] = {}
    for row in np.argsort(points.reshape(len(points), -1)[:-1, 0], kind="stable"):
        groups.setdefault(points[row].tobytes(), []).append(row)
    for rows in groups.values():
        listed = tuple(known[int(code)] for code in steps.cuts[rows])
        condition = ", ".join(map(category_text, listed))
        yield ScorecardRow(name, condition, points[rows[0]], categories=listed)
    rest = tuple(known[code] for code in np.delete(range(len(known)), steps.cuts.astype(int)))
    named = rest if len(rest) <= MOST_NAMED_OTHERS else ()
    condition = ", ".join([*map(category_text, named), "(other or missing)"])
    yield ScorecardRow(name, condition, points[-1], categories=named, missing=True)


def scorecard(fitted: Fitted) -> Scorecard:
    """Merge the stumps on each feature into one list of ranges or categories."""
    require_sum_of_trees(fitted, "scorecard")
    if not are_stumps(fitted.model):
        raise ValueError(
            "scorecard needs a model of stumps, but this one has deeper trees, in which a "
            "feature's points depend on other features. Use explain(X) instead."
        )
    mean_votes, functions = step_functions(fitted.model, fitted.schema)
    names = fitted.schema.display_names
    rows: list[ScorecardRow] = []
    for steps in sorted(functions, key=lambda steps: -steps.reach):
        make = _category_rows if steps.feature in fitted.schema.categories else _range_rows
        points = as_decision_changes(fitted, steps.scores)
        rows += make(names[steps.feature], steps, points, fitted.schema)
    base = as_decisions(fitted, (mean_votes + fitted.model.intercept)[None])
    return Scorecard(base[0], tuple(rows), class_names(fitted, base))
