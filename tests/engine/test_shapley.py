"""Shapley values, against their definition."""

from itertools import product
from math import comb

import numpy as np
import pytest
from instruction_sets import instruction_sets
from numpy.testing import assert_allclose, assert_array_equal
from random_models import (
    MIXED,
    layouts,
    random_model,
    random_rows,
    with_extreme_thresholds,
    with_extreme_values,
)

from adaboost_cpp import reference
from adaboost_cpp._backends import get_backend
from adaboost_cpp._engine import native
from adaboost_cpp.reference.arrays import unpack


def expected_votes(node, X, known):
    """A row follows the splits on known features, and the training rows at all others."""
    if not node.split:
        return np.tile(node.votes, (len(X), 1))
    left, right = (expected_votes(child, X, known) for child in node.children)
    share = node.children[0].rows / node.rows
    if known[node.split.feature]:
        share = node.split.goes_left(X[:, node.split.feature])[:, None]
    return share * left + (1 - share) * right


def brute_force(model, X):
    features, members = X.shape[1], unpack(model)
    worth = {
        known: sum(m.weight * expected_votes(m.hypothesis.nodes[0], X, known) for m in members)
        for known in product([False, True], repeat=features)
    }
    values = np.zeros((*X.shape, model.outputs))
    for known, feature in product(worth, range(features)):
        if not known[feature]:
            gain = worth[*known[:feature], True, *known[feature + 1 :]] - worth[known]
            values[:, feature] += gain / (features * comb(features - 1, sum(known)))
    return values, worth[(False,) * features][0] + model.intercept


@pytest.mark.parametrize(
    "recipe",
    [
        {"trees": 12},
        {"trees": 3, "leaves": 1},
        {"trees": 5, "leaves": 8, "outputs": 3},
        {"trees": 2, "leaves": 40, "outputs": 2, "votes": "numbers"},
        {"trees": 2, "leaves": 14, "chain": True, "votes": "shares"},
    ],
    ids=str,
)
def test_values_are_those_of_all_coalitions(recipe, backend):
    model = random_model(levels=(0, 4, 0, 0, 70), intercept=True, **recipe)
    X = random_rows(model.levels, 50)
    results = get_backend(backend).predictor(model).shapley(X, 1)
    for result, expected in zip(results, brute_force(model, X), strict=True):
        assert_allclose(result, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "recipe",
    [
        {"trees": 40, "levels": MIXED, "outputs": 4},
        {"trees": 5, "levels": (0,) * 37},
        {"trees": 6, "leaves": 20, "levels": MIXED, "votes": "numbers"},
        {"trees": 1, "leaves": 25, "levels": (0,) * 60, "chain": True},
    ],
    ids=["stumps", "unused columns", "trees", "long paths"],
)
def test_values_have_the_same_bits_however_they_are_computed(recipe):
    model = random_model(**recipe)
    X = random_rows(model.levels, 600, np.float32)
    values, _ = native.predictor(model).shapley(X, 1)
    assert_allclose(values, reference.predictor(model).shapley(X, 1)[0], rtol=0, atol=1e-12)
    for _ in instruction_sets():
        predictor = native.predictor(model)
        assert_array_equal(predictor.shapley(X[:2], 1)[0], values[:2])
        assert_array_equal(predictor.shapley(X.astype(np.float64), 3)[0], values)
    for form in layouts(X).values():
        assert_array_equal(predictor.shapley(form, 2)[0], values)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_infinite_values_are_explained_like_any_others(dtype, backend):
    model = with_extreme_thresholds(random_model(levels=(0, 4, 0, 0), trees=12, leaves=6))
    X = with_extreme_values(random_rows(model.levels, 90, dtype))
    expected, _ = brute_force(model, X.astype(np.float64))
    for rows in 2, 90:
        values, _ = get_backend(backend).predictor(model).shapley(X[:rows], 1)
        assert_allclose(values, expected[:rows], rtol=0, atol=1e-12)


@pytest.mark.parametrize("features", [3, 400])
def test_values_add_up_to_the_score_in_very_deep_trees(features):
    # So deep that no training rows are left to share out.
    model = random_model(trees=2, leaves=150, chain=True, levels=(0,) * features, votes="numbers")
    X = random_rows(model.levels, 40)
    predictor = native.predictor(model)
    values, base = predictor.shapley(X, 2)
    assert_allclose(values.sum(axis=1) + base, predictor.scores(X, 1), rtol=0, atol=1e-10)
