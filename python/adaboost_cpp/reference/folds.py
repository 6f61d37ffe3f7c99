"""Dealing rows into folds by their content. src/data/folds.cpp explains the figures."""

import math
from collections.abc import Sequence

import numpy as np

from .._engine.arrays import Integers, distinct
from .._engine.backend import MAX_CODES, Problem
from .data import Columns, Rows
from .draws import derive, uniform

COMBINATIONS_PER_ROW, COMMON_ROWS, COMMON_SHARE = 4, 20, 0.025
SAMPLED_ROWS, LEAST_SAMPLED_ROWS, NEGLIGIBLE_SHARE = 16384, 256, 0.05


def content_hashes(columns: Columns, features: Sequence[int], width: int = 8) -> Integers:
    """A number of ``width`` bits for each row, from its values alone."""
    hashes = np.zeros(len(columns.rows), np.uint64)
    for place, feature in enumerate(features):
        x = columns[feature]
        bits = np.where(np.isnan(x), np.uint64(1), x.view(np.uint64))
        own = [derive(key, place) >> (64 - width) for key in bits.tolist()]
        hashes += np.array(own, np.uint64) * (x != 0)
    return hashes if width == 64 else (hashes % np.uint64(2**width)).astype(np.intp)


def repeats_are_scattered(data: Rows, hashes: Integers) -> bool:
    """Whether some rows repeat, but in each class most do not."""
    groups, shares = list(data.groups()), []
    wanted = max(SAMPLED_ROWS / len(groups), LEAST_SAMPLED_ROWS)
    for _, rows in groups:
        points = np.array([uniform(key, 0) for key in hashes[data.order[rows]].tolist()])
        counts = np.unique(points[points * len(rows) < wanted], return_counts=True)[1]
        shares.append(counts[counts > 1].sum() / max(counts.sum(), 1))
    return bool(NEGLIGIBLE_SHARE < max(shares) < 0.5)


def count_combinations(data: Rows, features: Sequence[int]) -> float:
    """How many different rows the features' values can make. Infinite if one is continuous."""
    values = [len(distinct(data.columns[feature])) for feature in features]
    return math.prod(values) if max(values, default=0) <= MAX_CODES else math.inf


def row_groups(problem: Problem, threads: int) -> Integers:
    """A hash of each row's features or, where repeats are common, of its position."""
    data, features = Rows(problem), range(len(problem.table.levels))
    hashes = content_hashes(Columns(problem.table.values), features, 64)
    groups = (hashes >> np.uint64(56)).astype(np.intp)
    rows = np.sort(data.order)
    repeats = np.bincount(groups[rows])[groups[rows]] > max(COMMON_ROWS, COMMON_SHARE * data.n)
    repeats |= count_combinations(data, features) <= COMBINATIONS_PER_ROW * data.n
    repeats |= repeats_are_scattered(data, hashes)
    groups[rows[repeats]] = [derive(0, place) >> 56 for place in np.flatnonzero(repeats).tolist()]
    return groups.astype(np.uint8)
