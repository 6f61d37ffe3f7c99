"""Of a table of mostly rare columns, only the others are searched, and the model reads it whole."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from adaboost_cpp import AutoBoostRegressor

ROWS, RARE, COMMON, CATEGORIES = 1200, 700, 1400, 1450


@pytest.fixture(scope="module")
def words():
    rng = np.random.default_rng(0)
    X = np.zeros((ROWS, 1500))
    X[rng.integers(ROWS, size=1500), np.arange(1500)] = 1
    X[:, COMMON], X[:, CATEGORIES] = rng.random(ROWS) < 0.3, rng.integers(40, size=ROWS)
    return X, 2 * X[:, COMMON] + X[:, CATEGORIES] % 2 + 5 * X[:, RARE]


def fit(X, y, **knobs):
    model = AutoBoostRegressor(effort="fast", categorical_features=[CATEGORIES], random_state=0)
    return model.set_params(**knobs).fit(X, y)


def test_the_other_columns_keep_their_places_in_any_container(words):
    X, y = words
    model = pickle.loads(pickle.dumps(fit(sparse.csr_array(X), y)))
    assert np.flatnonzero(model.feature_importances_).tolist() == [COMMON, CATEGORIES]
    assert model.score(X, y) > 0.95
    assert_array_equal(fit(X, y).predict(X), model.predict(X))


def test_a_set_size_of_leaf_is_obeyed_on_every_column(words):
    model = fit(*words, min_samples_leaf=1, n_estimators=20, max_features=1.0)
    assert np.count_nonzero(model.feature_importances_) > 2
