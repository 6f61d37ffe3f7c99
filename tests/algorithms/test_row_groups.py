"""The groups from which folds are dealt keep copies of a row together, and part natural repeats."""

import numpy as np
from newton_problems import make, problem_of
from numpy.testing import assert_array_equal
from scipy import sparse

from adaboost_cpp import reference
from adaboost_cpp._engine import native


def groups_of(X, weights=None):
    problem = problem_of(X, np.arange(X.shape[0]) % 2, 2, weights)
    groups = native.row_groups(problem, 2)
    assert_array_equal(groups, reference.row_groups(problem, 1), strict=True)
    return groups


def test_a_rows_group_follows_from_its_values_alone():
    X = make(2, messy=True).table.values.astype(np.float32)
    groups = groups_of(X)
    assert len(set(groups)) > 150
    assert_array_equal(groups_of(np.vstack([X[::-1], X]).astype(float)), [*groups[::-1], *groups])
    assert_array_equal(groups_of(sparse.csr_array(X)), groups)


def test_rows_that_repeat_naturally_are_grouped_by_position():
    rng = np.random.default_rng(0)
    by_position = groups_of(np.zeros((1000, 1)))
    assert len(set(by_position)) > 200
    assert_array_equal(groups_of(rng.integers(15, size=(1000, 3)).astype(float)), by_position)
    X = rng.normal(size=(1000, 3))
    X[:30], X[30:40] = 1, 2
    groups = groups_of(X)
    assert_array_equal(groups[:30], by_position[:30])
    assert len(set(groups[30:40])) == 1
    weights = np.arange(1000.0) % 9
    assert_array_equal(groups_of(X, weights)[weights > 0], groups_of(X[weights > 0]))


def test_scattered_repeats_are_parted_and_an_oversampled_class_stays_together():
    X, by_position = np.random.default_rng(0).normal(size=(1000, 3)), groups_of(np.zeros((1000, 1)))
    X[100:200] = X[:100]
    assert_array_equal(groups_of(X), by_position)
    X[201::2] = np.tile(X[1:200:2], (4, 1))  # All rows of the second class.
    assert_array_equal(groups_of(X)[100:200], groups_of(X)[:100])
