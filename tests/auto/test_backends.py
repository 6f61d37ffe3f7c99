"""AutoBoost makes one model on either backend, any threads and any instruction set."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hard_data import Recipe
from instruction_sets import instruction_sets
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from adaboost_cpp import AutoBoostClassifier, AutoBoostRegressor, reference
from adaboost_cpp._data.fit_arguments import read_training
from adaboost_cpp._engine import native
from adaboost_cpp._engine.backend import BoostOptions, RunOptions, TreeOptions, by_column
from adaboost_cpp.testing import assert_parity

pytestmark = pytest.mark.filterwarnings("ignore:Column .* fewer than 5 rows")
MIXED = ("normal", "few values", "mostly zero", "constant", "few categories", "many categories")
LOSSES = ["squared_error", "absolute_error", "quantile", "poisson", "gamma"]
# A number of classes stands for their log loss.
every_task = pytest.mark.parametrize("task", [2, 4, *LOSSES])


def case(task, rows, weights="counts", layout="rows", **knobs):
    """An estimator, and its X, y and weights."""
    recipe = Recipe(rows, MIXED, "numbers" if task in LOSSES else task, weights, layout, gaps=0.1)
    X, y, weights = recipe.make()
    knobs |= {"categorical_features": recipe.categorical, "random_state": 0}
    if task not in LOSSES:
        return AutoBoostClassifier(**knobs), (X, y, weights)
    quantile = 0.7312 if task == "quantile" else None
    return AutoBoostRegressor(loss=task, quantile=quantile, **knobs), (X, np.exp(y / 3), weights)


def problem_of(model, data):
    classify, columns = isinstance(model, AutoBoostClassifier), model.categorical_features
    return by_column(read_training(*data, classify=classify, categorical_features=columns).problem)


@every_task
@pytest.mark.parametrize(
    "knobs",
    [
        {"effort": "fast", "learning_rate": 0.5, "max_leaf_nodes": 5},
        {"n_estimators": 2, "max_leaf_nodes": 5, "subsample": 0.8, "layout": "csr"},
    ],
    ids=["stopped", "blended"],
)
def test_the_reference_makes_the_same_model(task, knobs):
    model, data = case(task, 200, **knobs)
    assert_parity(model, *data)


@pytest.mark.parametrize("task", [2, 4, "squared_error"])
@pytest.mark.parametrize(("share", "is_random"), [(0.5, False), (1.0, True), (0.5, True)])
@pytest.mark.parametrize(
    ("rows", "bins", "layout", "least"),
    # Small nodes are searched from a row list, and large ones by histogram.
    [(60, 255, "rows", 1), (400, 255, "csc", 7), (4000, 16, "csc", 1), (4000, 255, "rows", 150)],
)
def test_drawn_features_and_random_cuts_agree(task, share, is_random, rows, bins, layout, least):
    problem = problem_of(*case(task, rows, layout=layout))
    tree = TreeOptions(max_depth=None, max_leaf_nodes=12, min_samples_leaf=least)
    tree = replace(tree, feature_share=share, random_cuts=is_random)
    options = BoostOptions("newton", 0.3, task if task in LOSSES else "log_loss")
    ours, theirs = (
        backend.boost(problem, [tree], options, RunOptions(3, bins, seed=5)).model
        for backend in (native, reference)
    )
    assert ours.trees.rows.min() >= least
    assert np.count_nonzero(ours.trees.feature >= 0) > 6
    for name in ("feature", "threshold", "right", "missing_left", "categories", "rows"):
        assert_array_equal(getattr(ours.trees, name), getattr(theirs.trees, name), name)
    assert_allclose(ours.trees.votes.value, theirs.trees.votes.value, atol=1e-9)


@every_task
def test_the_mean_loss_agrees(task):
    problem = problem_of(*case(task, 200))
    options = BoostOptions("newton", loss=task if task in LOSSES else "log_loss", quantile=0.8)
    shape = np.count_nonzero(problem.weights), 4 if task == 4 else 1
    for spread in (1, 30):
        scores = np.random.default_rng(0).normal(0, spread, shape)
        ours, theirs = (b.mean_loss(problem, options, scores) for b in (native, reference))
        assert ours == pytest.approx(theirs, rel=1e-9)


@pytest.mark.parametrize(
    ("task", "rows", "knobs"),
    [
        (2, 1000, {"learning_rate": 0.5}),
        (4, 1000, {"learning_rate": 0.5, "subsample": 0.7}),
        ("quantile", 20_000, {"n_estimators": 3}),
        ("poisson", 30_000, {"effort": "fast", "learning_rate": 1.0}),
    ],
)
def test_threads_and_instruction_sets_change_no_bit(task, rows, knobs):
    model, data = case(task, rows, "smooth", **knobs)

    def bits(threads):
        fit = clone(model).set_params(n_jobs=threads).fit(*data)
        scores = getattr(fit, "decision_function", fit.predict)(data[0])
        return pickle.dumps((scores, fit.history_, fit.validation_loss_, repr(fit.boosters_)))

    assert len({bits(1), bits(5), *(bits(2) for _ in instruction_sets())}) == 1
