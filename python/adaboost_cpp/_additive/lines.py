"""Cutting the terms down to a scorecard of so many lines.

Cuts are added one by one, always that which brings the card nearest to the fitted terms per line
that it costs. Nearness is the squared error over the training rows.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._engine.arrays import Floats, Integers
from .._engine.terms import Axes, Axis
from .._fitted.terms import cell_weights
from .bags import BaggedTerms, Bags
from .curves import Curve

# A line has the root of the number of rows, and at least so many unless the table is tiny.
_LEAST_ROWS, _TINY_TABLE_LINES = 30, 4
# A cut must explain this share of what all terms do.
_LEAST_GAIN = 1e-5


class _Step(NamedTuple):
    """Some more lines for a term, and all the term's axes once it has them."""

    gain: float
    lines: int
    axes: Callable[[], Axes]


def _stacked(rows: Integers, weights: Floats, scores: Floats) -> Floats:
    """What adds up over a line: its rows, its weight, and its weighted scores."""
    return np.concatenate([rows[..., None], weights[..., None], weights[..., None] * scores], -1)


def _fit(sums: Floats, least_rows: int) -> Floats:
    """How much of the squared scores one line explains; minus infinity if it has too few rows."""
    is_allowed = (sums[..., 0] >= least_rows) & (sums[..., 1] > 0)
    explained = (sums[..., 2:] ** 2).sum(axis=-1)
    fits = np.full(is_allowed.shape, -np.inf)
    np.divide(explained, sums[..., 1], fits, where=is_allowed)
    return fits


def _first_best(gains: Floats) -> int:
    """Of the gains that differ from the greatest by rounding alone."""
    return int(np.argmax(gains >= gains.max() - 1e-9 * abs(gains.max())))


def _single_steps(curve: Curve, unit: float, least_rows: int) -> Iterator[_Step]:
    by_code = _stacked(curve.rows, curve.weights, curve.centred / unit)
    gaps, has_gaps = by_code[0], bool(curve.rows[0])
    running = np.vstack([np.zeros(len(gaps)), by_code[curve.order].cumsum(axis=0)])
    size, bounds = len(curve.order), [0, len(curve.order)]
    gaps_stand_alone = gaps[0] >= least_rows

    def axes(bounds: list[int]) -> Axes:
        groups = np.searchsorted(bounds, np.arange(size), side="right") - 1
        if gaps_stand_alone or not has_gaps:
            return (curve.grouped(groups),)
        lines = np.diff(running[bounds], axis=0)
        distances = ((lines[:, 2:] / lines[:, 1:2] - gaps[2:] / gaps[1]) ** 2).sum(axis=1)
        return (curve.grouped(groups, _first_best(-distances)),)

    def best_cut(begin: int, end: int) -> tuple[float, int, int, int]:
        if end - begin < 2:
            return np.inf, begin, begin, end
        low, whole = running[begin + 1 : end] - running[begin], running[end] - running[begin]
        gains = _fit(low, least_rows) + _fit(whole - low, least_rows) - _fit(whole, 0)
        at = _first_best(gains)
        return -float(gains[at]), begin + 1 + at, begin, end

    # Beside its ranges, a term has a line for gaps and one for what training never saw.
    lines = 1 + int(gaps_stand_alone) + int(curve.is_categorical or not has_gaps)
    gain = 0.0
    if running[-1, 0] < least_rows:
        return
    if gaps_stand_alone:
        gain = float(_fit(gaps, 0) + _fit(running[-1], 0))
    cuts = [best_cut(0, size)]
    if gain / lines > (gain - cuts[0][0]) / (lines + 1):
        yield _Step(gain, lines, partial(axes, bounds))
        gain, lines = 0.0, 0
    while cuts[0][0] < 0:
        loss, cut, begin, end = heapq.heappop(cuts)
        bounds = sorted([*bounds, cut])
        yield _Step(gain - loss, lines + 1, partial(axes, bounds))
        gain, lines = 0.0, 0
        heapq.heappush(cuts, best_cut(begin, cut))
        heapq.heappush(cuts, best_cut(cut, end))


def _pair_steps(
    axes: Axes, table: Floats, curves: Sequence[Curve], least_rows: int
) -> Iterator[_Step]:
    """A pair gets four lines or none. A further cut would cost a line for each of the other's."""
    running = table.cumsum(axis=0).cumsum(axis=1)
    corner, top = running[:-1, :-1], running[:-1, -1:]
    left, whole = running[-1:, :-1], running[-1, -1]
    parts = corner, top - corner, left - corner, whole - top - left + corner
    gains = np.sum([_fit(part, least_rows) for part in parts], axis=0) - _fit(whole, 0)
    if gains.max(initial=0) > 0:
        best = np.unravel_index(_first_best(gains.ravel()), gains.shape)
        halves = tuple(_halved(axis, int(cut)) for axis, cut in zip(axes, best, strict=True))
        own = (curves[axis.feature] for axis in axes)
        has_unseen = any(curve.is_categorical or not curve.rows[0] for curve in own)
        yield _Step(float(gains[best]), 4 + has_unseen, lambda: halves)


def _halved(axis: Axis, cut: int) -> Axis:
    return axis._replace(places=(axis.places > cut).astype(np.uint16), size=2, unordered=0)


def choose_lines(
    bags: Bags, fitted: BaggedTerms, curves: Sequence[Curve], is_regression: bool, max_lines: int
) -> list[Axes]:
    """The card's terms: those of ``curves``, and the pairs of ``fitted``."""
    rows = int(curves[0].rows.sum())
    least_rows = max(min(max(math.isqrt(rows), _LEAST_ROWS), rows // _TINY_TABLE_LINES), 1)
    means = [values.mean(axis=2) for values in fitted.values if values is not None]
    unit = max((float(np.abs(mean).max()) for mean in means), default=0) or 1
    terms = [_single_steps(curve, unit, least_rows) for curve in curves if curve.variance]
    total = sum(curve.weights @ ((curve.centred / unit) ** 2).sum(axis=1) for curve in curves)
    for axes, mean in zip(fitted.used().axes, means, strict=True):
        if len(axes) == 2:
            counts, sums = bags.rows.tally([axes])[0]
            table = _stacked(counts, cell_weights(sums, is_regression), mean.T / unit)
            table = table.reshape(axes[0].size, axes[1].size, -1)
            terms.append(_pair_steps(axes, table, curves, least_rows))

    chosen: dict[int, _Step] = {}
    waiting: list[tuple[float, int, _Step]] = []

    def offer(term: int) -> None:
        step = next(terms[term], None)
        if step and step.gain > _LEAST_GAIN * total:
            heapq.heappush(waiting, (-step.gain / step.lines, term, step))

    for term in range(len(terms)):
        offer(term)
    while waiting:
        _, term, step = heapq.heappop(waiting)
        if step.lines <= max_lines:
            chosen[term], max_lines = step, max_lines - step.lines
            offer(term)
    return [chosen[term].axes() for term in sorted(chosen)]
