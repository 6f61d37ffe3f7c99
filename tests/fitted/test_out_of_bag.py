"""Out-of-bag scores stay honest under uneven weights and warm starts."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from saved_models import FEATURES, read_table
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB

from adaboost_cpp import BaggingClassifier, RandomForestClassifier, RandomForestRegressor, load


def rare_class(rows, signal, seed):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.04
    return rng.normal(size=(rows, 4)) + signal * y[:, None], y


@pytest.mark.parametrize("signal", [0, 1])
@pytest.mark.parametrize(
    ("model", "factor"),
    [
        (RandomForestClassifier(class_weight="balanced"), 1),
        (RandomForestClassifier(40, class_weight={True: 100}, min_samples_leaf=10), 1),
        (RandomForestClassifier(40, min_samples_leaf=10), 25),
        (BaggingClassifier(GaussianNB(), 30), 25),
    ],
    ids=["balanced", "a dict", "sample weights", "Python members"],
)
def test_a_heavy_class_is_scored_as_on_new_rows(model, factor, signal):
    (X, y), (X_new, y_new) = rare_class(4000, signal, 0), rare_class(20_000, signal, 1)
    model = clone(model).set_params(oob_score=balanced_accuracy_score, random_state=0)
    shares = model.fit(X, y, np.where(y, factor, 1)).oob_decision_function_[:, 1]
    expected = balanced_accuracy_score(y_new, model.predict(X_new))
    assert model.oob_score_ == pytest.approx(expected, abs=0.05)
    expected = roc_auc_score(y_new, model.predict_proba(X_new)[:, 1])
    assert roc_auc_score(y, shares) == pytest.approx(expected, abs=0.05)


def test_asking_for_the_score_leaves_the_model_as_it_is(backend):
    X, y = rare_class(100, 1, 0)
    y = y + 2 * (np.arange(100) == 0)  # a class of one row
    forest = RandomForestClassifier(8, max_depth=2, max_samples=0.5, class_weight="balanced")
    expected = forest.set_params(backend=backend, random_state=0).fit(X, y).predict_proba(X)
    assert_array_equal(forest.set_params(oob_score=True).fit(X, y).predict_proba(X), expected)
    assert forest.oob_decision_function_[0, 2] == 0


def test_mild_weights_keep_the_members_own_votes(quantities):
    X, y = quantities
    forest = RandomForestRegressor(60, oob_score=True, random_state=0)
    forest.fit(X, y, np.arange(200) % 4)
    is_out = [~np.isin(np.arange(200), rows) for rows in forest.estimators_samples_]
    expected = np.average([tree.predict(X) for tree in forest], axis=0, weights=is_out)
    assert_allclose(forest.oob_prediction_, expected)


def test_heavy_rows_of_a_regression_are_predicted_without_them(quantities):
    X, y = quantities
    y[0] = 1000
    forest = RandomForestRegressor(40, oob_score=True, random_state=0)
    predicted = forest.fit(X, y, np.where(np.arange(200) < 3, 50, 1)).oob_prediction_
    assert np.isfinite(predicted).all()
    assert predicted[0] < y[1:].max()


@pytest.fixture(params=["kept", "pickled", "saved"])
def bag(request, two_classes, tmp_path):
    """Fitted without a score, and set to grow with one."""
    model = BaggingClassifier(n_estimators=25, warm_start=True, random_state=0).fit(*two_classes)
    if request.param == "saved":
        model.save(tmp_path / "bag.json")
        model = load(tmp_path / "bag.json")
    elif request.param == "pickled":
        model = pickle.loads(pickle.dumps(model))
    return model.set_params(n_estimators=30, oob_score=True)


def test_a_warm_start_on_other_rows_is_refused_before_training(bag, two_classes, monkeypatch):
    X, y = two_classes
    monkeypatch.delattr("adaboost_cpp._engine.native.bag")
    swapped = np.arange(200)
    swapped[np.flatnonzero(y)[:2]] = np.flatnonzero(y)[1::-1]
    for data in (X[swapped], y), (X[1:], y[1:]), (-X, y), (X, 1 - y), (X, y, 1 + y):
        with pytest.raises(ValueError, match="oob_score needs a warm start on the rows"):
            bag.fit(*data)
    assert len(bag) == 25


@pytest.mark.parametrize("layout", [np.asfortranarray, sparse.csr_array, sparse.csc_matrix])
def test_a_warm_start_on_the_same_rows_gives_the_score_of_one_fit(bag, two_classes, layout):
    X, y = two_classes
    expected = clone(bag).fit(X, y).oob_decision_function_
    assert_array_equal(bag.fit(layout(X), y).oob_decision_function_, expected)


def test_members_from_other_rows_rule_out_the_score_for_good(bag, two_classes):
    X, y = two_classes
    bag.set_params(oob_score=False).fit(X[::-1], y[::-1])
    for data in (X, y), (X[::-1], y[::-1]):
        with pytest.raises(ValueError, match="oob_score"):
            bag.set_params(n_estimators=31, oob_score=True).fit(*data)


def test_a_forest_of_format_1_knows_its_rows_by_its_leaves():
    table = read_table()
    forest = load(Path(__file__).parents[1] / "format_1" / "forest.json")
    forest.set_params(n_estimators=15, warm_start=True)
    with pytest.raises(ValueError, match="oob_score"):
        forest.fit(table[FEATURES][::-1], table["grade"][::-1])
    assert forest.fit(table[FEATURES], table["grade"]).oob_decision_function_.shape == (60, 3)
