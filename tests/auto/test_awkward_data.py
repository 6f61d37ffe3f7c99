"""AutoBoost on tiny, lopsided and untidy tables."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils.class_weight import compute_sample_weight

from adaboost_cpp import AutoBoostClassifier, AutoBoostRegressor


@pytest.fixture(params=["fast", "default"])
def classifier(request):
    return AutoBoostClassifier(effort=request.param, random_state=0)


@pytest.fixture(params=["fast", "default"])
def regressor(request):
    return AutoBoostRegressor(effort=request.param, random_state=0)


@pytest.fixture
def untidy():
    """Gaps, zeros, infinity, a constant column and a last one of 40 categories."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 5)).astype(np.float32).astype(float)
    X[:, 3], X[:, 4] = 7, rng.integers(40, size=400)
    X[rng.random(X.shape) < 0.2] = 0
    y = X[:, 0] + X[:, 4] % 2 + 0.3 * rng.normal(size=400)
    X[X[:, 0] > 1.5, 0], X[X[:, 0] < -1.5, 0] = np.inf, -np.inf
    is_gap = rng.random(400) < 0.2
    X[is_gap, 1], X[:9, 4] = np.nan, np.nan
    return X, y + 2 * is_gap


@pytest.mark.parametrize("rows", [2, 5, 20])
def test_a_few_rows_of_two_classes_are_told_apart(classifier, rows):
    X = np.arange(rows)[:, None]
    assert classifier.fit(X, X[:, 0] >= rows / 2).predict(X[[0, -1]]).tolist() == [False, True]


@pytest.mark.parametrize("rows", [1, 2, 5, 20])
def test_a_few_numbers_are_predicted_within_their_range(regressor, rows):
    X = np.arange(rows)[:, None]
    predicted = regressor.fit(X, X[:, 0]).predict(X)
    assert -0.5 < predicted[0] <= predicted[-1] < rows - 0.5
    assert rows < 20 or regressor.score(X, X[:, 0]) > 0.8


def test_a_class_of_one_row_is_trained_on(classifier, two_classes):
    X, y = two_classes[0], np.append(2, two_classes[1][1:])
    shares = classifier.fit(X, y).predict_proba(X)
    assert shares[0, 2] > np.median(shares[:, 2]) > 0
    assert classifier.score(X, y) > 0.8


def test_every_row_can_be_its_own_class(classifier, two_classes):
    X, y = two_classes[0][:12], np.arange(12)
    assert_array_equal(classifier.fit(X, y).predict(X), y)
    assert classifier.validation_loss_ is None


def test_one_class_is_certain(classifier, two_classes):
    X = two_classes[0]
    assert set(classifier.fit(X, ["only"] * 200).predict(X)) == {"only"}
    assert_array_equal(classifier.predict_proba(X), np.ones((200, 1)))


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "poisson", "gamma"])
def test_a_constant_target_is_predicted(regressor, quantities, loss):
    X = quantities[0]
    assert_allclose(regressor.set_params(loss=loss).fit(X, np.full(200, 3)).predict(X), 3)


def test_constant_columns_give_the_base_rate(classifier):
    classifier.fit(np.ones((400, 2)), np.arange(400) % 4 == 0)
    assert_allclose(classifier.predict_proba([[1, 5]]), [[0.75, 0.25]], atol=0.02)


@pytest.mark.parametrize("copies", [5, 100])
@pytest.mark.parametrize("y", [[0, 1, 1, 0], [0, 0, 0, 1]], ids=["xor", "and"])
def test_a_truth_table_is_learned(classifier, y, copies):
    table = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert_allclose(
        classifier.fit(table * copies, y * copies).predict_proba(table)[:, 1], y, 0, 0.2
    )


def test_order_layout_precision_and_weightless_rows_change_nothing(regressor, untidy):
    X, y = untidy
    regressor.set_params(categorical_features=[4], learning_rate=0.3)
    expected = regressor.fit(X, y).predict(X)
    assert regressor.score(X, y) > 0.85
    for layout in sparse.csr_array, sparse.csc_matrix, np.asfortranarray, np.float32:
        assert_array_equal(regressor.fit(layout(X), y).predict(layout(X)), expected)
    assert_allclose(regressor.fit(X[::-1], y[::-1]).predict(X), expected, atol=1e-9)
    regressor.fit(np.vstack([X, X[:50] + 1]), np.append(y, y[:50] * 99), np.arange(450) < 400)
    assert_allclose(regressor.predict(X), expected, atol=1e-9)


def test_whole_weights_are_repeated_rows_given_the_same_validation_rows(classifier, two_classes):
    X, y = two_classes
    held, copies = {"X_val": X[150:], "y_val": y[150:]}, np.arange(150) % 4
    rows = np.repeat(np.arange(150), copies)
    classifier.set_params(min_samples_leaf=1, subsample=1.0)
    expected = classifier.fit(X[rows], y[rows], **held).predict_proba(X)
    assert_allclose(classifier.fit(X[:150], y[:150], copies, **held).predict_proba(X), expected)


@pytest.mark.parametrize("unit", [2.0**-300, 2.0**300])
def test_the_units_of_weights_and_targets_do_not_matter(regressor, quantities, unit):
    X, y = quantities
    weights = 1 + np.arange(200) % 3
    expected = regressor.set_params(learning_rate=0.3).fit(X, y, weights).predict(X)
    assert_allclose(regressor.fit(X, y * unit, weights * unit).predict(X), expected * unit)


def test_weights_hundreds_of_orders_apart_give_finite_scores(classifier, untidy):
    X, y = untidy
    weights = 10 ** np.random.default_rng(0).uniform(-100, 100, 400)
    classifier.set_params(categorical_features=[4], learning_rate=0.5)
    assert np.isfinite(classifier.fit(X, y > 1, weights).decision_function(X)).all()


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 4}])
def test_class_weights_are_row_weights(classifier, two_classes, class_weight):
    X, y = two_classes[0], two_classes[1] * (np.arange(200) % 2)
    expected = classifier.fit(X, y, compute_sample_weight(class_weight, y)).predict_proba(X)
    assert expected[:, 1].mean() > y.mean()
    classifier.set_params(class_weight=class_weight).fit(X, y)
    assert_allclose(classifier.predict_proba(X), expected)


def test_a_frame_of_text_dates_and_gaps_is_taken_as_it_is(classifier, customers):
    frame, y = customers
    assert classifier.fit(frame[:220], y[:220]).score(frame[220:], y[220:]) > 0.75
    assert classifier.feature_importances_.min() > 0


def test_two_columns_are_found_among_thousands():
    X = np.random.default_rng(0).integers(-3, 4, (1000, 3000)).astype(np.float32)
    y = X[:, 5] + X[:, 2900] > 0
    model = AutoBoostClassifier(effort="fast", learning_rate=0.5, random_state=0)
    assert model.fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.9
