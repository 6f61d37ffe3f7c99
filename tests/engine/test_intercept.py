"""Stages and margins count a model's intercept exactly once."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.naive_bayes import GaussianNB

from adaboost_cpp import AdaBoostClassifier, Stump, Tree


def move_intercept(model, shift):
    state = model.__getstate__()
    state["fitted"]["model"]["base_score"] = state["fitted"]["model"]["base_score"] + shift
    model.__setstate__(state)


@pytest.mark.parametrize("large", [0, 2**20], ids=["by column", "whole"])
@pytest.mark.parametrize("learner", [Stump(), Tree(2), GaussianNB()], ids=repr)
def test_every_stage_has_the_intercept(backend, two_classes, learner, large, monkeypatch):
    monkeypatch.setattr("adaboost_cpp._fitted.predictor._LARGE", large)
    X, y = two_classes
    model = AdaBoostClassifier(learner, n_estimators=3, algorithm="samme.r", backend=backend)
    before = np.array(list(model.fit(X, y).staged_decision_function(X)))
    move_intercept(model, 6.0)
    after = np.array(list(model.staged_decision_function(X)))
    assert_allclose((after - before).T, np.tile([6, 3, 2], (len(X), 1)))


@pytest.mark.parametrize("data", ["two_classes", "three_classes"])
def test_a_large_intercept_does_not_push_margins_to_their_limits(request, data):
    X, y = request.getfixturevalue(data)
    model = AdaBoostClassifier(n_estimators=9, algorithm="gentle").fit(X, y)
    move_intercept(model, 100.0 if data == "two_classes" else np.array([-50.0, 50.0, -50.0]))
    margins = model.margins(X, y)
    assert ((margins > 0) == (y == 1)).all()
    assert 0.8 < np.abs(margins).min() <= np.abs(margins).max() <= 1
    assert np.mean(np.abs(margins) == 1) < 0.1
