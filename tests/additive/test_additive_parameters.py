"""The parameters of additive models are obeyed, or refused by name."""

import numpy as np
import pytest
from exported import Compiled, run_onnx
from hypothesis import given, settings
from hypothesis import strategies as st
from monotone import assert_monotone, wavy
from numpy.testing import assert_array_equal
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score

from adaboost_cpp import AdditiveClassifier, AdditiveRegressor

LOSSES = ["log_loss", "squared_error", "absolute_error", "poisson", "gamma"]


def fitted_on_waves(loss, rows, seed, **parameters):
    X, y = wavy(rows, seed)
    if loss == "log_loss":
        return AdditiveClassifier(random_state=0, **parameters).fit(X, y > np.median(y)), X
    return AdditiveRegressor(loss=loss, random_state=0, **parameters).fit(X, np.exp(y / 3)), X


@settings(max_examples=25)
@given(
    loss=st.sampled_from(LOSSES),
    rows=st.sampled_from([30, 200, 900]),
    seed=st.integers(0, 99),
    signs=st.lists(st.sampled_from([-1, 0, 1]), min_size=4, max_size=4),
    interactions=st.sampled_from([0, 6]),
    max_lines=st.sampled_from([None, 25]),
)
def test_a_constrained_model_never_moves_the_wrong_way(loss, rows, seed, signs, **parameters):
    model, X = fitted_on_waves(loss, rows, seed, monotonic_cst=signs, **parameters)
    assert_monotone(model, X, signs)


def test_the_exports_of_a_model_with_pairs_are_monotone():
    signs = [1, -1, 1, 0]
    model, X = fitted_on_waves("squared_error", 900, 0, monotonic_cst=signs, interactions=4)
    assert_monotone(model, X, signs, Compiled(model).run)
    assert_monotone(model, X, signs, lambda rows: run_onnx(model, rows), tolerance=1e-12)


def test_one_constrained_feature_comes_to_isotonic_regression():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 12, 20_000)
    y = x / 4 + np.sin(x) + rng.normal(0, 0.1, len(x))
    model = AdditiveRegressor(monotonic_cst=[1], random_state=0).fit(x[:, None], y)
    assert abs(model.predict(x[:, None]) - IsotonicRegression().fit_transform(x, y)).max() < 0.05


@pytest.mark.parametrize("join", [np.minimum, np.maximum])
def test_constrained_pairs_still_learn(join):
    X = np.random.default_rng(0).random((3000, 2))
    y = join(X[:, 0] > 0.5, X[:, 1] < 0.5) * 1.0
    model = AdditiveRegressor(monotonic_cst=[1, -1], random_state=0).fit(X, y)
    assert model.score(X, y) > 0.9  # No sum of two curves passes 2/3.


def test_auto_gives_each_numeric_feature_the_direction_that_fits(customers):
    X, y = customers
    X = X.assign(income=-X.income)
    model = AdditiveClassifier(monotonic_cst="auto", random_state=0).fit(X, y)
    directions = {"income": -1, "member": 1, "visits": 1, "joined": 1}
    assert model.settings_["monotonic_cst"] == directions
    again = AdditiveClassifier(monotonic_cst=directions, random_state=0).fit(X, y)
    assert_array_equal(again.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    ("interactions", "pairs"),
    [
        (0, []),
        ([], []),
        (
            [("plan", "income"), ["income", "plan"], (1, 3)],
            [("income", "plan"), ("city", "member")],
        ),
        (np.array([[0, 5]]), [("income", "joined")]),
    ],
)
def test_the_pairs_are_those_that_were_named(customers, interactions, pairs):
    model = AdditiveClassifier(interactions=interactions, random_state=0).fit(*customers)
    assert model.settings_["interactions"] == pairs
    assert model.terms_ == [(name,) for name in customers[0]] + pairs


@pytest.mark.parametrize(("asked", "found"), [(3, 3), (99, 15)])
def test_a_number_of_pairs_is_met_if_there_are_so_many(customers, asked, found):
    model = AdditiveClassifier(interactions=asked, random_state=0).fit(*customers)
    assert len(model.settings_["interactions"]) == found


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"interactions": [("income", "age")]}, "'age', which is no column"),
        ({"interactions": [("income", 6)]}, "6, which is no column"),
        ({"interactions": [("income", 0)]}, "'income' with itself"),
        ({"interactions": ("income", "city")}, "pairs of columns"),
        ({"interactions": [("income", ["city", "plan"])]}, "no column"),
        ({"interactions": 0.5}, "interactions"),
        ({"max_lines": 2}, "max_lines"),
        ({"n_bags": 0}, "n_bags"),
        ({"monotonic_cst": "up"}, "monotonic_cst"),
        ({"monotonic_cst": {"city": 1}}, "'city', which is categorical"),
    ],
)
def test_a_bad_parameter_is_named(customers, parameters, cause):
    with pytest.raises(ValueError, match=cause):
        AdditiveClassifier(**parameters).fit(*customers)


def test_many_classes_have_no_direction(three_classes):
    with pytest.raises(ValueError, match="needs two classes, but y has 3"):
        AdditiveClassifier(monotonic_cst="auto").fit(*three_classes)


@pytest.mark.parametrize("n_bags", [1, 20])
def test_any_number_of_bags_gives_a_good_model_of_its_own(quantities, n_bags):
    usual, model = (
        AdditiveRegressor(interactions=1, n_bags=count, random_state=0).fit(*quantities)
        for count in (8, n_bags)
    )
    assert model.score(*quantities) > 0.9
    assert abs(model.predict(quantities[0]) - usual.predict(quantities[0])).max() > 0.01


def test_validation_rows_stop_the_boosting_and_give_the_loss(quantities):
    X, y = quantities
    model = AdditiveRegressor(random_state=0).fit(X[:150], y[:150], X_val=X[150:], y_val=y[150:])
    assert model.validation_loss_ == pytest.approx(np.mean((model.predict(X[150:]) - y[150:]) ** 2))
    assert model.validation_loss_ == model.history_["validation_loss"].min()
    model.fit(X, y, X_val=X, y_val=2 * y.mean() - y)
    assert model.terms_ == []


def test_a_scorer_chooses_the_cycle(two_classes):
    X, y = two_classes
    model = AdditiveClassifier(scoring="roc_auc", random_state=0)
    model.fit(X[:120], y[:120], X_val=X[120:], y_val=y[120:])
    area = roc_auc_score(y[120:], model.decision_function(X[120:]))
    assert area == pytest.approx(-model.history_["validation_loss"].min())


def test_class_weights_move_the_odds_and_not_the_counts():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, (20_000, 1))
    y = rng.random(len(x)) < np.where(x[:, 0], 0.1, 0.02)
    plain, weighted = (
        AdditiveClassifier(class_weight=weight, random_state=0).fit(x, y)
        for weight in (None, {True: 5})
    )
    shifts = weighted.decision_function([[0], [1]]) - plain.decision_function([[0], [1]])
    assert shifts == pytest.approx(np.log(5), abs=0.06)
    assert weighted._fitted.terms[0].sums == pytest.approx(plain._fitted.terms[0].sums)


@pytest.mark.parametrize("gaps", [3, 200])
def test_no_line_of_a_card_has_a_handful_of_rows(gaps):
    X, y = wavy(2500, gaps=0)
    X[:gaps, 0], y[:gaps] = np.nan, 9
    model = AdditiveRegressor(max_lines=200, interactions=2, random_state=0).fit(X, y)
    counts = [row.count for row in model.scorecard().rows]
    assert len(counts) > 30
    assert min(count for count in counts if count) >= 50
