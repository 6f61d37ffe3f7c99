"""A row of the table of algorithms is all that the package needs to know of a model."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from exported import assert_exports_agree
from numpy.testing import assert_allclose, assert_array_equal
from random_models import with_intercept

from adaboost_cpp import AdaBoostRegressor, RegressionTree, Stump, load
from adaboost_cpp._engine.algorithms import ALGORITHMS, Aggregation


@pytest.fixture(params=[1, 3], ids=["stumps", "trees"])
def summed(request, quantities, monkeypatch):
    """A regressor whose members are summed onto an intercept, and what it should predict."""
    row = replace(ALGORITHMS["r2"], name="summed", aggregation=Aggregation.SUM)
    monkeypatch.setitem(ALGORITHMS, row.name, row)
    X, y = quantities
    model = AdaBoostRegressor(RegressionTree(request.param), n_estimators=6, learning_rate=0.1)
    with_intercept(model.fit(X, y))
    model._fitted = replace(model._fitted, algorithm=row)
    votes = np.transpose([member.predict(X) for member in model])
    return model, X, votes @ model.estimator_weights_ + model._fitted.model.intercept


def test_a_summed_regressor_predicts_its_score(summed):
    model, X, expected = summed
    assert_allclose(model.predict(X), expected)
    assert_array_equal(list(model.staged_predict(X))[-1], model.predict(X))


def test_a_summed_regressor_is_explained_and_exported(summed):
    model, X, expected = summed
    explanation = model.explain(X)
    assert_allclose(explanation.values.sum(axis=1) + explanation.base_values, expected)
    assert_exports_agree(model, X)


def test_a_summed_regressor_is_stored(summed, tmp_path):
    model, X, _ = summed
    model.save(tmp_path / "model.json")
    for copy in load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.predict(X), model.predict(X))


def test_an_unknown_algorithm_is_an_error(two_classes):
    state = Stump().fit(*two_classes).__getstate__()
    state["fitted"]["algorithm"] = "novel"
    with pytest.raises(ValueError, match="unknown algorithm 'novel'"):
        Stump().__setstate__(state)
