"""Dealing rows into folds by their content. src/data/folds.cpp explains the figures."""

import math
from collections.abc import Sequence

import numpy as np

from .._engine.arrays import Integers, distinct
from .._engine.backend import MAX_CODES, Problem
from .data import Columns, Rows
from .draws import derive

COMBINATIONS_PER_ROW, COMMON_ROWS, COMMON_SHARE = 4, 20, 0.025


def content_hashes(columns: Columns, features: Sequence[int]) -> Integers:
    """A number for each row, from its values alone."""
    hashes = np.zeros(len(columns.rows), np.int64)
    for place, feature in enumerate(features):
        x = columns[feature]
        bits = np.where(np.isnan(x), np.uint64(1), x.view(np.uint64))
        hashes += [derive(key, place) >> 56 for key in bits.tolist()] * (x != 0)
    return hashes % 256


def count_combinations(data: Rows, features: Sequence[int]) -> float:
    """How many different rows the features' values can make. Infinite if one is continuous."""
    values = [len(distinct(data.columns[feature])) for feature in features]
    return math.prod(values) if max(values, default=0) <= MAX_CODES else math.inf


def row_groups(problem: Problem, threads: int) -> Integers:
    """A hash of each row's features or, where repeats are common, of its position."""
    data, features = Rows(problem), range(len(problem.table.levels))
    groups = content_hashes(Columns(problem.table.values), features)
    rows = np.sort(data.order)
    repeats = np.bincount(groups[rows])[groups[rows]] > max(COMMON_ROWS, COMMON_SHARE * data.n)
    repeats |= count_combinations(data, features) <= COMBINATIONS_PER_ROW * data.n
    groups[rows[repeats]] = [derive(0, place) >> 56 for place in np.flatnonzero(repeats).tolist()]
    return groups.astype(np.uint8)
