"""The regressor's stages come in blocks, which change no result and bound the memory."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from random_models import random_model, random_rows
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeRegressor

from adaboost_cpp import AdaBoostRegressor, RegressionTree, reference
from adaboost_cpp._backends import get_backend
from adaboost_cpp._engine import native
from adaboost_cpp._fitted import medians


@pytest.mark.parametrize("kind", ["distinct", "tied", "rising", "falling", "unlike weights"])
@pytest.mark.parametrize("first", [0, 1, 30, 31, 50, 59])
def test_stages_may_begin_at_any_member(first, kind):
    rng = np.random.default_rng(0)
    votes, weights = rng.normal(size=(99, 60)), rng.random(60)
    if kind == "tied":
        votes, weights = votes.round(), np.ones(60)
    if kind in ("rising", "falling"):
        votes, weights = np.sort(votes) * (1 if kind == "rising" else -1), np.ones(60)
    if kind == "unlike weights":
        weights = np.exp(4 * rng.normal(size=60))
    expected = reference.staged_medians(votes, weights, 1)[first:]
    assert_array_equal(native.staged_medians(votes, weights, 2, first), expected)


def test_votes_may_end_at_any_member(backend):
    model = random_model(trees=9, leaves=5, perceptrons=4, python_members=2)
    X, predictor = random_rows(model.levels, 70), get_backend(backend).predictor(model)
    for end in range(len(model.kind) + 1):
        assert_array_equal(predictor.votes(X, 2, end), predictor.votes(X, 1)[:, :end])


@pytest.mark.parametrize(
    "container", [np.asarray, sparse.csc_array, sparse.coo_matrix, pd.DataFrame, pl.DataFrame]
)
@pytest.mark.parametrize(
    "learner",
    [None, Ridge(), [RegressionTree(2), make_pipeline(ExtraTreeRegressor(max_depth=3))]],
    ids=["trees", "python", "both"],
)
def test_blocks_change_no_stage_and_the_last_is_predict(
    learner, container, quantities, monkeypatch
):
    X, y = container(quantities[0]), quantities[1]
    model = AdaBoostRegressor(learner, n_estimators=14, learning_rate=0.1, random_state=0).fit(X, y)
    assert len(model) == 14
    whole = list(model.staged_predict(X))
    monkeypatch.setattr(medians, "FEW_VALUES", 1)
    in_blocks = list(model.staged_predict(X))
    assert_allclose(in_blocks, whole, rtol=1e-13)
    assert_array_equal(in_blocks[-1], model.predict(X))


@pytest.mark.parametrize("learner", [RegressionTree(2), DummyRegressor()], ids=["trees", "python"])
def test_stages_take_a_fraction_of_rounds_times_rows(learner, quantities, monkeypatch):
    monkeypatch.setattr(medians, "FEW_VALUES", 1)
    model = AdaBoostRegressor(learner, n_estimators=225, learning_rate=1e-4, loss="square").fit(
        *quantities
    )
    X = np.tile(quantities[0], (25, 1))
    tracemalloc.start()
    try:
        stages = sum(1 for _ in model.staged_predict(X))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert stages == 225
    assert peak < 8 * stages * len(X) / 2
