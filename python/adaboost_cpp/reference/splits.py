"""Every way to split a node on one feature, listed in the order that breaks ties."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._engine.arrays import Floats, Integers, distinct
from .impurity import TIE, Statistics, ratio
from .thresholds import Cells

MANY_CATEGORIES = 32  # a feature with more categories than this is guarded against overfitting
RARE_CATEGORY = 5  # there, a category with fewer training rows than this counts as missing
CATEGORY_TIE = 1e-9
MOST_ORDERS = 32  # of more outputs, only so many order the categories

# For random cuts: given how many a feature has, the number of the only one to try.
Draw = Callable[[int], int]


@dataclass(frozen=True, eq=False)
class Split:
    """A test on one feature. Listed categories go to the side that missing values do not."""

    feature: int
    missing_left: bool
    threshold: float = 0.0
    categories: Integers = field(default_factory=lambda: np.empty(0, np.int32))

    def goes_left(self, x: Floats) -> NDArray[np.bool_]:
        if len(self.categories):
            return np.asarray(np.isin(x, self.categories) != self.missing_left)
        return np.where(np.isnan(x), self.missing_left, x <= self.threshold)


class Candidates(NamedTuple):
    """Per candidate, the sums on each side and the rows on the left."""

    feature: int
    left: Floats
    right: Floats
    rows_left: Integers
    split: Callable[[int], Split]
    trust: float = 1.0  # the share of a gain that is not put down to chance
    last_parts_missing: bool = False  # the last candidate parts the missing values from the rest


def _sides(values: Floats) -> tuple[Floats, Floats]:
    """For i = 0 ... n, the sums of ``values[:i]`` and ``values[i:]``. Nothing is subtracted, so
    a side that is very light, or lacks a class, is still summed accurately."""
    zero = np.zeros((1, values.shape[1]))
    before = np.concatenate([zero, values]).cumsum(axis=0)
    after = np.concatenate([zero, values[::-1]]).cumsum(axis=0)[::-1]
    return before, after


def numeric_candidates(
    feature: int, cells: Cells, rows: Integers, statistics: Statistics, draw: Draw | None
) -> Candidates | None:
    """Each threshold from the lowest, with missing values first on the left, then on the right.

    The last candidate parts the missing from the rest. ``None`` if the feature is constant here.
    """
    gaps = np.isnan(cells.low[rows])
    missing, present = rows[gaps], rows[~gaps]
    present = present[np.argsort(cells.low[present], kind="stable")]
    ordered = cells.low[present]
    cuts = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    if len(missing) and len(present):
        missing_left = np.append(np.tile([True, False], len(cuts)), False)
        cuts = np.append(np.repeat(cuts, 2), len(present))
    else:
        missing_left = 2 * cuts >= len(rows)
    if not len(cuts):
        return None
    if draw:
        places = distinct(cuts)
        is_drawn = cuts == places[draw(len(places))]
        cuts, missing_left = cuts[is_drawn], missing_left[is_drawn]

    def split(index: int) -> Split:
        cut = cuts[index]
        threshold = np.inf if cut == len(present) else cells.between(*present[cut - 1 : cut + 1])
        return Split(feature, bool(missing_left[index]), threshold)

    before, after = _sides(statistics.values[present])
    missing_sums = statistics.values[missing].sum(axis=0)
    return Candidates(
        feature,
        before[cuts] + np.outer(missing_left, missing_sums),
        after[cuts] + np.outer(~missing_left, missing_sums),
        cuts + missing_left * len(missing),
        split,
        last_parts_missing=bool(cuts[-1] == len(present)),
    )


def category_codes(x: Floats, n_categories: int, copies: Floats) -> Integers:
    """Each training row's category. ``n_categories`` stands for missing."""
    codes = np.where(np.isnan(x), n_categories, x).astype(np.int32)
    if n_categories > MANY_CATEGORIES:
        codes[np.bincount(codes, copies)[codes] < RARE_CATEGORY] = n_categories
    return codes


def trust_in_categories(
    category_sums: Floats, values: Floats, copies: Floats, statistics: Statistics
) -> float:
    """The share of the gain from parting all categories that exceeds what noise would give.

    Under noise that gain is about chi-squared; three standard deviations are allowed for.
    ``values`` and ``copies`` are those of the node's rows.
    """
    impurity = statistics.impurity(category_sums.sum(axis=0), "gini")
    gain = impurity - statistics.impurity(category_sums, "gini").sum()
    freedom, weights = len(category_sums) - 1.0, statistics.weight(values)
    if statistics.kind == "gradients":
        hessians = category_sums[:, ::2]
        freedom *= (hessians / (hessians + statistics.l2)).sum() / len(hessians)
        each = (values[:, 1::2] ** 2 / copies[:, None]).sum() / weights.sum()
    else:
        each = impurity * ((weights / weights.sum()) ** 2 / copies).sum()
    noise = (freedom + 3 * np.sqrt(2 * freedom)) * each
    return float(1 - noise / gain) if gain > noise else 0.0


def orders(category_sums: Floats, statistics: Statistics) -> Floats:
    """Outputs x categories: the means of the outputs that differ most between the categories."""
    means, weights = statistics.means(category_sums)
    if means.shape[1] > MOST_ORDERS:
        weights = weights / (statistics.tolerance(category_sums.sum(axis=0)) / TIE)
        overall = ratio((weights * means).sum(axis=0), weights.sum(axis=0))
        variation = ((weights * (means - overall) ** 2).sum(axis=0) / CATEGORY_TIE).round()
        means = means[:, np.sort(np.argsort(-variation, kind="stable")[:MOST_ORDERS])]
    return means.T


def category_candidates(
    feature: int,
    codes: Integers,
    n_categories: int,
    rows: Integers,
    statistics: Statistics,
    copies: Floats,
    draw: Draw | None,
) -> Candidates | None:
    """For each output, the categories in order of its mean, and each prefix of them on the left.

    With one output, the best of all subsets is among these (Breiman et al. 1984). ``None`` if the
    feature is constant here.
    """
    categories, category_of_row, counts = np.unique(
        codes[rows], return_inverse=True, return_counts=True
    )
    if len(categories) == 1:
        return None
    values = statistics.values[rows]
    sums = np.zeros((len(categories), values.shape[1]))
    np.add.at(sums, category_of_row, values)
    tie = CATEGORY_TIE
    if statistics.kind == "targets":
        tie *= np.sqrt(sums[:, 2].sum() / sums[:, 0].sum())

    prefixes: list[Integers] = []
    left, right, rows_left = [], [], []
    for means in orders(sums, statistics):
        order = np.argsort(means, kind="stable")
        cuts = np.flatnonzero(np.diff(means[order]) > tie) + 1
        if draw and len(cuts):
            cuts = cuts[[draw(len(cuts))]]
        before, after = _sides(sums[order])
        prefixes += [order[:cut] for cut in cuts]
        left.append(before[cuts])
        right.append(after[cuts])
        rows_left.append(counts[order].cumsum()[cuts - 1])

    def split(index: int) -> Split:
        on_left = np.isin(np.arange(len(categories)), prefixes[index])
        has_missing = categories[-1] == n_categories
        missing_left = on_left[-1] if has_missing else 2 * counts[on_left].sum() >= len(rows)
        return Split(feature, bool(missing_left), categories=categories[on_left != missing_left])

    trust = 1.0
    if n_categories > MANY_CATEGORIES:
        trust = trust_in_categories(sums, values, copies[rows], statistics)
    return Candidates(
        feature, np.vstack(left), np.vstack(right), np.hstack(rows_left), split, trust
    )
