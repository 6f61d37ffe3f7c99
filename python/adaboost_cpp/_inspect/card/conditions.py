"""Which values of a feature a line holds, as numbers and in words."""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ..._data.categories import Category
from ..._data.schema import Schema
from ..._engine.arrays import Floats
from ..text import category_text, threshold_text
from .tables import MISSING, OTHER, UNSEEN, Side

_MOST_NAMED_OTHERS = 20  # of the categories that score as unknown ones do
_NO_CATEGORY = {
    (True, True): "(other or missing)",
    (True, False): "(other)",
    (False, True): "(missing)",
}


@dataclass(frozen=True)
class Condition:
    """Some values of one feature. As text, it names the feature: ``"age <= 25.5"``.

    Attributes
    ----------
    feature : str
        The name of the feature.
    condition : str
        The values, in words.
    lower, upper, categories, missing, other : object
        As in `ScorecardRow`.

    Examples
    --------
    >>> from adaboost_cpp import AdaBoostClassifier
    >>> card = AdaBoostClassifier().fit([[1], [2], [3], [4]], [0, 0, 1, 1]).scorecard()
    >>> print(card.rows[0].parts[0])
    x0 <= 2.5
    """

    feature: str
    condition: str
    lower: float = math.nan
    upper: float = math.nan
    categories: tuple[Category, ...] = ()
    missing: bool = False
    other: bool = False
    _is_inequality: bool = field(default=False, repr=False)

    def __str__(self) -> str:
        if self._is_inequality:  # No bound is written with an x.
            return self.condition.replace("x", self.feature, 1)
        return f"{self.feature}: {self.condition}"


def _ranges(side: Side, cuts: Floats, name: str, schema: Schema) -> dict[int, Condition]:
    kind, edges = schema.kinds[side.feature], cuts.tolist()
    bounds = [threshold_text(cut, kind, schema.single) for cut in edges]
    above = ["", *(f"{text} {'<' if low else '<='} " for text, low in bounds)]
    below = [*(f" {'<=' if low else '<'} {text}" for text, low in bounds), ""]
    found = {}
    for group, (lower, upper) in enumerate(pairwise([-math.inf, *edges, math.inf])):
        words = "" if edges else "any value"
        if kind == "boolean":
            words = ", ".join(str(value) for value in (False, True) if lower < value <= upper)
        text = words or f"{above[group]}x{below[group]}"
        found[group] = Condition(name, text, lower, upper, _is_inequality=not words)
    gaps = int(side.groups[MISSING])
    if shared := found.get(gaps):
        found[gaps] = replace(shared, condition=f"{shared.condition}, or missing", missing=True)
    else:
        found[gaps] = Condition(name, "(missing)", missing=True)
    return found


def _categories(side: Side, name: str, schema: Schema) -> dict[int, Condition]:
    groups = side.groups.tolist()
    members: dict[int, list[Category]] = {group: [] for group in groups}
    for category, group in zip(schema.categories[side.feature], groups[:OTHER], strict=True):
        members[group].append(category)
    found = {}
    for group, listed in members.items():
        other, missing = group == groups[OTHER], group == groups[MISSING]
        if other and len(listed) > _MOST_NAMED_OTHERS:
            listed = []
        if side.feature in schema.ordered:  # Its codes are in a learned order, which no one knows.
            listed.sort(key=lambda category: (isinstance(category, str), category))
        words = [*map(category_text, listed), _NO_CATEGORY.get((other, missing))]
        text = ", ".join(filter(None, words))
        found[group] = Condition(name, text, categories=tuple(listed), missing=missing, other=other)
    return found


def conditions(side: Side, name: str, schema: Schema) -> tuple[list[Condition], Condition | None]:
    """That of each group, and that of the values that training never saw, if there are any."""
    if side.cuts is None:
        found = _categories(side, name, schema)
    else:
        found = _ranges(side, side.cuts, name, schema)
    return [found[group] for group in range(side.size)], found.get(UNSEEN)
