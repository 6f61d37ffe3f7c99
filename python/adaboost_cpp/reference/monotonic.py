"""Monotonic constraints: the range of a node's value, and the order of a tree's leaves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from .._engine.arrays import Floats
from .._engine.backend import Signs
from .data import Rows
from .impurity import Statistics
from .members import Node, TreeMember
from .splits import Split

MAJORITY = 0.5 + 1e-13  # up to rounding, a share of a half names the first class


def check_signs(signs: Signs | None, data: Rows) -> None:
    if signs is None:
        return
    if len(signs) != len(data.table.levels):
        raise ValueError("Each feature needs a monotonic sign.")
    if not (data.regression or data.binary):
        raise ValueError("Monotonic constraints need two classes or a quantity.")
    if signs[data.table.levels > 0].any():
        raise ValueError("Only a numeric feature can be monotonic.")


def sign_of(split: Split, signs: Signs | None) -> int:
    """1 if the right side is the upper one, -1 if the left. Missing values are in no order."""
    return 0 if signs is None or split.threshold == np.inf else int(signs[split.feature])


def weight_of(statistics: Statistics, sums: Floats) -> Floats:
    """How much it costs to move the value of these sums."""
    return statistics.weight(sums) + statistics.l2


def value_of(statistics: Statistics, sums: Floats) -> Floats:
    """The share of the second class, the mean target less the centre, or the Newton step."""
    return np.asarray(sums[..., 1] / weight_of(statistics, sums))


def with_value(statistics: Statistics, sums: Floats, value: float) -> Floats:
    """The sums of rows that weigh the same and have this value."""
    weight = weight_of(statistics, sums)
    first = weight * (1 - value) if statistics.kind == "classes" else sums[0]
    return np.array([first, weight * value, *sums[2:]])


@dataclass(frozen=True)
class ValueRange:
    """The values that the splits above a node leave to it."""

    low: float = -np.inf
    high: float = np.inf

    @property
    def has_an_end(self) -> bool:
        return self.low > -np.inf or self.high < np.inf

    def values(self, statistics: Statistics, sums: Floats) -> Floats:
        """The nearest to their own that are in the range, less the centre."""
        low, high = self.low - statistics.centre, self.high - statistics.centre
        return np.asarray(np.clip(value_of(statistics, sums), low, high))

    def impurity(self, statistics: Statistics, sums: Floats, criterion: str) -> Floats:
        """The loss of rows that vote `values`."""
        free = statistics.impurity(sums, criterion)
        if not self.has_an_end:
            return free
        own, held = value_of(statistics, sums), self.values(statistics, sums)
        if statistics.kind != "classes":
            return np.asarray(free + weight_of(statistics, sums) * (own - held) ** 2)
        a, b, p, q = sums[..., 0], sums[..., 1], held, 1 - held
        with np.errstate(divide="ignore", invalid="ignore"):
            losses = {
                "gini": 2 * (a * p**2 + b * q**2),
                "entropy": -(xlogy(a, q) + xlogy(b, p)) / np.log(2),
                "error": np.where(p > MAJORITY, a, b),
                "z": a * np.sqrt(p / q) + b * np.sqrt(q / p),
            }
        return np.where(own == held, free, losses[criterion])

    def divided(self, sign: int, statistics: Statistics, sides: Floats) -> list["ValueRange"]:
        """The ranges of two sides, which meet midway between their values."""
        if sign == 0:
            return [self, self]
        middle = statistics.centre + float(self.values(statistics, sides).mean())
        return [ValueRange(self.low, middle), ValueRange(middle, self.high)][::sign]


def _ordered_sides(tree: TreeMember, signs: Signs | None) -> Iterator[list[list[int]]]:
    """From the bottom up, the numbers of the leaves on each split's lower and upper side."""
    below: dict[Node, list[int]] = {}
    for number, node in reversed(list(enumerate(tree.nodes))):
        sides = [below.pop(child) for child in node.children]
        below[node] = sides[0] + sides[1] if sides else [number]
        sign = sign_of(node.split, signs) if node.split else 0
        if sign:
            yield sides[::sign]


def pooled(tree: TreeMember, signs: Signs | None, values: Floats, weights: Floats) -> Floats:
    """Isotonic regression of a value per node, of which only the leaves' count.

    Two sides that overlap meet where those that are pushed down pull as hard as those pushed up.
    """
    values = values.copy()
    for lower, upper in _ordered_sides(tree, signs):
        least, greatest = values[upper].min(), values[lower].max()
        if least >= greatest:
            continue
        points = np.sort(np.clip(values[lower + upper], least, greatest))
        pull_down = np.maximum(points[:, None] - values[upper], 0) @ weights[upper]
        pull_up = np.maximum(values[lower] - points[:, None], 0) @ weights[lower]
        boundary = np.interp(0, pull_down - pull_up, points)
        values[lower] = np.minimum(values[lower], boundary)
        values[upper] = np.maximum(values[upper], boundary)
    return values


def mend_votes(tree: TreeMember, signs: Signs | None) -> None:
    """Where rounding or smoothing has put votes out of order, the one farther from 0 wins."""
    for sides in _ordered_sides(tree, signs):
        lower, upper = ([tree.nodes[number] for number in side] for side in sides)
        least, greatest = min(n.votes[0] for n in upper), max(n.votes[0] for n in lower)
        if least >= greatest:
            continue
        boundary = max(greatest, least, key=abs)
        for node in lower:
            node.votes = np.minimum(node.votes, boundary)
        for node in upper:
            node.votes = np.maximum(node.votes, boundary)
