"""From log-odds to a lender's whole points."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..._data.parameters import InvalidParameterError, number
from .tables import Card

_MOST_POINTS = 2**31 - 1  # of any sum of lines: SQL engines add small integers in 32 bits
_FINITE, _POSITIVE = number(-1e300, 1e300, "[]"), number(0, 1e300, "(]")


def _log_odds_per_point(card: Card) -> float:
    if card.is_scaled:
        raise ValueError("This card is scaled already. Scale the one that scorecard() returns.")
    if card.classes is None:
        obstacle = "is a regressor's"
    elif card.output_names is not None:
        obstacle = f"has points for each of {len(card.output_names)} classes or labels"
    elif card.log_odds is None:
        obstacle = "adds up to a probability, or was fitted on one class"
    else:
        return card.log_odds
    raise ValueError(f"scaled needs the log-odds of two classes, but this card {obstacle}.")


def scaled(card: Card, points: float, odds: float, pdo: float, good: Any) -> Card:
    """Each line is rounded alone, which can make two lines equal but never swaps them."""
    log_odds = _log_odds_per_point(card)
    checks = ("points", points, _FINITE), ("odds", odds, _POSITIVE), ("pdo", pdo, _POSITIVE)
    for name, value, allowed in checks:
        if isinstance(value, bool) or not allowed.test(value):
            raise InvalidParameterError(f"{name} must be {allowed.words}, but it is {value!r}.")
    position = card.class_position(good, "good")
    factor = float(pdo) / math.log(2) * (log_odds if position else -log_odds)
    with np.errstate(over="ignore", invalid="ignore"):
        exact = [table.points * factor for table in card.tables]
        exact[0] += float(points) - float(pdo) * math.log2(odds)
        reach = sum(np.abs(np.rint(some)).max() for some in exact)
    if not reach <= _MOST_POINTS:
        raise ValueError(f"A score could pass {_MOST_POINTS:,}. Choose smaller points and pdo.")
    tables = (
        replace(
            table,
            points=np.rint(some).astype(np.int64),
            errors=None if table.errors is None else table.errors * abs(factor),
        )
        for table, some in zip(card.tables, exact, strict=True)
    )
    return replace(card, tables=tuple(tables), log_odds=None, event=1 - position, is_scaled=True)
