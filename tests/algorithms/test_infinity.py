"""Trees and stumps train on infinity as the largest or smallest value."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    Perceptron,
    RandomForestClassifier,
    Rule,
    Stump,
    Tree,
    load,
)


@pytest.fixture
def ratios():
    """Quotients with some zero divisors. The label is whether the first is infinite."""
    rng = np.random.default_rng(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        X = rng.integers(-4, 5, (300, 2)) / rng.integers(4, size=(300, 2))
    return X, np.isinf(X[:, 0]).astype(int)


@pytest.mark.filterwarnings("ignore:Training ended")
@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize(
    "model",
    [
        AdaBoostClassifier(n_estimators=8),
        AdaBoostClassifier(Stump(n_steps=4), n_estimators=8),
        AdaBoostClassifier(Tree(2), algorithm="logit", n_estimators=8, max_bins=255),
        AdaBoostRegressor(n_estimators=3),
        RandomForestClassifier(5, max_features=None),
    ],
    ids=lambda model: " ".join(repr(model).split()),
)
def test_infinity_is_learned_apart_from_every_finite_value(ratios, model, form, backend, tmp_path):
    X, y = ratios
    model = clone(model).set_params(backend=backend, random_state=0).fit(form(X), y)
    model.save(tmp_path / "model.json")
    assert_array_equal(load(tmp_path / "model.json").predict(form(X)), y)


def test_a_new_large_value_is_not_taken_for_infinity(ratios):
    assert_array_equal(
        Tree(2).fit(*ratios).predict([[1e30, 0], [-1e30, 0], [np.inf, 0]]), [0, 0, 1]
    )


def test_validation_rows_and_replayed_rows_may_hold_infinity(ratios):
    X, y = ratios
    model = AdaBoostClassifier(n_estimators=5).fit(X, y, X_val=X, y_val=y)
    assert np.isfinite(model.history_["validation_loss"]).all()
    assert len(list(model.staged_sample_weights(X, y))) == 5


def test_perceptrons_refuse_infinity(ratios, backend):
    X, y = ratios
    model, finite = AdaBoostClassifier(Perceptron(), backend=backend), np.clip(X, -9, 9)
    with pytest.raises(ValueError, match=r"infinity.*perceptrons"):
        model.fit(X, y)
    with pytest.raises(ValueError, match=r"infinity.*perceptrons"):
        model.fit(finite, y, X_val=X, y_val=y)


def test_pipelines_and_rules_get_infinity_as_it_is(ratios):
    X, y = ratios
    pipeline = make_pipeline(FunctionTransformer(np.isinf), GaussianNB())
    assert BaggingClassifier(pipeline, 2, random_state=0).fit(X, y).score(X, y) == 1
    assert AdaBoostClassifier(Rule(lambda X: np.isinf(X[:, 0]) * 1)).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("gaps", [False, True])
def test_a_warm_start_tells_a_mostly_infinite_feature_from_a_missing_one(sign, gaps):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    X[rng.random(300) < 0.75, 0] = sign * np.inf
    if gaps:
        X[::10, 0] = np.nan
    y = np.isinf(X[:, 0]) ^ (X[:, 1] > 1) ^ (rng.random(300) < 0.1)
    whole = AdaBoostClassifier(n_estimators=12).fit(X, y)
    resumed = AdaBoostClassifier(n_estimators=6, warm_start=True).fit(X, y)
    resumed.set_params(n_estimators=12).fit(X, y)
    assert_array_equal(resumed.decision_function(X), whole.decision_function(X))
