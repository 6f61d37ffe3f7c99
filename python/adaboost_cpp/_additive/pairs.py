"""Choosing the pairs, and how finely each is cut.

Every candidate is cut coarsely and ranked by the gain of its best stump, as in Lou, Caruana, Gehrke
and Hooker (2013). Each bag boosts only the pairs that it ranks among the first by its own rows.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

from .._engine.arrays import Floats, Integers
from .._engine.terms import Axes, Axis
from .bags import JACKKNIFE, BaggedTerms, Bags
from .curves import Curve

# The places along a pair's axis: for ranking it, and the least for boosting it. Those double at
# each of these gains, in units of the noise. A useless pair gains about half of the first.
_RANKING_PLACES, _FEWEST_PLACES = 8, 16
_GAINS_TO_DOUBLE = 15, 45
_MOST_PLACES = _FEWEST_PLACES << len(_GAINS_TO_DOUBLE)
# They double only while the table has at most so many values for each row.
_CELLS_PER_ROW = 4
# Ranking takes the features that move the score most: as many as make about so many visits of a
# row and output, within these bounds.
_RANKING_WORK, _FEWEST_FEATURES, _MOST_FEATURES = 1e8, 32, 128
# "auto" tries so many pairs per feature, and at most so many over the root of the outputs.
_PAIRS_PER_FEATURE, _MOST_PAIRS = 5, 150


def _even_groups(weights: Floats, most: int) -> Integers:
    """Runs of about equal weight. A heavy entry counts as one run, so as to leave the others."""
    if len(weights) <= most:
        return np.arange(len(weights))
    for _ in range(2):
        weights = np.minimum(weights, weights.sum() / most)
    middles = (weights.cumsum() - weights / 2) / weights.sum()
    groups = (middles * most + 1e-9).astype(np.intp)  # Equal weights meet the bounds exactly.
    return np.cumsum(np.diff(groups, prepend=groups[0]) > 0)


def pair_axis(curve: Curve, most: int) -> Axis:
    """Its cuts are among those of the finest, so that a prediction finds a row's place once."""
    weights = curve.weights[curve.order]
    finest = _even_groups(weights, _MOST_PLACES)
    groups = _even_groups(np.bincount(finest, weights).astype(float), most)[finest]
    return curve.grouped(groups, None if curve.rows[0] else 0)


def _candidates(curves: Sequence[Curve], wanted: int) -> list[tuple[int, int]]:
    work = curves[0].rows.sum() * curves[0].scores.shape[1]
    count = min(max(math.isqrt(int(2 * _RANKING_WORK / work)), _FEWEST_FEATURES), _MOST_FEATURES)
    varying = [curve for curve in curves if np.count_nonzero(curve.rows) > 1]
    best = sorted(varying, key=lambda curve: -curve.variance)
    best = best[: max(count, math.isqrt(2 * wanted) + 2)]
    return list(combinations(sorted(curve.axis.feature for curve in best), 2))


def automatic_count(curves: Sequence[Curve]) -> int:
    outputs = curves[0].scores.shape[1]
    return min(_PAIRS_PER_FEATURE * len(curves), round(_MOST_PAIRS / math.sqrt(outputs)))


def boost_pairs(
    bags: Bags, singles: BaggedTerms, curves: Sequence[Curve], asked: int | list[tuple[int, int]]
) -> BaggedTerms:
    """The single features and, after them, so many pairs or these ones, all boosted together."""
    count = asked if isinstance(asked, int) else len(asked)
    pairs = _candidates(curves, count) if isinstance(asked, int) else asked
    if not count or not pairs:
        return singles
    axis = cache(lambda feature, most: pair_axis(curves[feature], most))

    def with_pairs(first: BaggedTerms, added: list[Axes]) -> BaggedTerms:
        values = [*first.values, *[None] * len(added)]
        return replace(first, axes=[*first.axes, *added], values=values)

    coarse = [tuple(axis(feature, _RANKING_PLACES) for feature in pair) for pair in pairs]
    gains = bags.gains(with_pairs(singles.used(), coarse))[-len(pairs) :]
    # Pairs that differ by rounding alone, as with two copies of a column, go by their order.
    rounded = np.round(gains / (gains.max() or 1), 9)
    chosen = np.sort(np.argsort(-rounded.sum(axis=1), kind="stable")[:count])
    ranks = np.argsort(np.argsort(-rounded, axis=0, kind="stable"), axis=0)
    takes_part = np.vstack([np.ones((len(singles.axes), bags.count)), ranks[chosen] < count])
    rows, outputs = curves[0].rows.sum(), curves[0].scores.shape[1]
    places = _places(gains, rows / outputs).tolist()
    fine = [tuple(axis(feature, places[at]) for feature in pairs[at]) for at in chosen.tolist()]
    return bags.boost(with_pairs(singles, fine), takes_part)


def _places(gains: Floats, rows_per_output: float) -> Integers:
    """Per pair, the places along each axis. Only a strong pair repays the cost of a fine table.

    The root of a gain is a number of standard errors, and the bags show how large one is.
    """
    noise = JACKKNIFE**2 * np.median(np.sqrt(gains).var(axis=1, ddof=1))
    doublings = np.searchsorted(noise * np.array(_GAINS_TO_DOUBLE), gains.mean(axis=1))
    room = math.isqrt(int(_CELLS_PER_ROW * rows_per_output)) // _FEWEST_PLACES
    return np.asarray(_FEWEST_PLACES << np.minimum(doublings, max(room.bit_length() - 1, 0)))
