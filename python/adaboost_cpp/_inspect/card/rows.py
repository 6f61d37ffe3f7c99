"""The lines of a card as objects."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from numpy.typing import NDArray

from ..._data.categories import Category
from ..._engine.arrays import Floats
from .conditions import Condition, conditions
from .tables import Card, LineTable

BASE = "(base)"


@dataclass(frozen=True, eq=False)
class ScorecardRow:
    """One line of a card: the points for some values of one feature, or of a pair.

    Attributes
    ----------
    feature : str
        The name of the feature; for a pair, both names with " & " between them.
    condition : str
        The values, in words.
    points : float, int, or ndarray of shape (n_classes,)
        What these values add to the score.
    lower, upper : float
        It holds the numbers with ``lower < x <= upper``; both are NaN if it holds none. A
        feature's first range also holds minus infinity.
    categories : tuple
        The categories that it holds.
    missing : bool
        Whether it holds missing values. For stumps these always go with ``other``.
    other : bool
        Whether it holds every category that no row lists.
    parts : tuple of Condition
        The values of each feature. A pair has only these, and leaves the five fields above empty.
        Both parts must hold, except on the line for what training never saw, where one is enough.
    count : int or None
        How many rows it holds. This and the fields below are None if they are not known.
    event_rate : float, ndarray of shape (n_classes,) or None
        The share of those rows, by sample weight, in the card's ``event`` class or in each class.
    mean_target : float or None
        In regression, their mean target. Like the rate, it is NaN if there is no row.
    standard_error : float, ndarray of shape (n_classes,) or None
        Of the points of an additive model. It is NaN for what training never saw.

    Examples
    --------
    >>> from adaboost_cpp import AdaBoostClassifier
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> row = AdaBoostClassifier().fit(X, y).scorecard(X, y).rows[0]
    >>> row.lower, row.upper, row.count, row.event_rate
    (-inf, 2.5, 2, 0.0)
    """

    feature: str
    condition: str
    points: float | Floats
    lower: float = math.nan
    upper: float = math.nan
    categories: tuple[Category, ...] = ()
    missing: bool = False
    other: bool = False
    parts: tuple[Condition, ...] = ()
    count: int | None = None
    event_rate: float | Floats | None = None
    mean_target: float | None = None
    standard_error: float | Floats | None = None


def figures(card: Card, table: LineTable) -> dict[str, NDArray[Any]]:
    """What is known of each line, by the name of its field."""
    found = {"points": table.points, "standard_error": table.errors, "count": table.counts}
    if table.means is not None and card.classes is None:
        found["mean_target"] = table.means[:, 0]
    elif table.means is not None:
        found["event_rate"] = table.means if card.output_names else table.means[:, card.event]
    return {name: values for name, values in found.items() if values is not None}


def _clause(part: Condition) -> str:
    return f"({part})" if "," in part.condition else str(part)


def _descriptions(card: Card, table: LineTable, names: list[str]) -> Iterator[dict[str, Any]]:
    """The fields that say which values each line holds."""
    if not table.sides:
        yield {"feature": BASE, "condition": ""}
        return
    sides = [conditions(side, names[side.feature], card.schema) for side in table.sides]
    seen, unseen = [known for known, _ in sides], tuple(last for _, last in sides if last)
    if len(sides) == 1:
        for part in (*seen[0], *unseen):
            fields = {name: value for name, value in vars(part).items() if name[0] != "_"}
            yield fields | {"parts": (part,)}
        return
    feature = " & ".join(names[side.feature] for side in table.sides)
    clauses = product(*(map(_clause, known) for known in seen))
    for parts, words in zip(product(*seen), clauses, strict=True):
        yield {"feature": feature, "condition": " and ".join(words), "parts": parts}
    if unseen:
        yield {"feature": feature, "condition": " or ".join(map(str, unseen)), "parts": unseen}


def rows_by_table(card: Card) -> Iterator[list[ScorecardRow]]:
    """The base, and then the lines of each feature or pair. Each list is made when it is due."""
    names = card.schema.display_names
    for table in card.tables:
        known = {
            name: values.tolist() if values.ndim == 1 else values.copy()
            for name, values in figures(card, table).items()
        }
        yield [
            ScorecardRow(**fields, **{name: values[line] for name, values in known.items()})
            for line, fields in enumerate(_descriptions(card, table, names))
        ]
