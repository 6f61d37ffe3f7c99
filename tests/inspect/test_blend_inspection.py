"""Shapley values, scorecards and importances of AutoBoost, which are in the units of its link."""

from itertools import chain

import numpy as np
import pandas as pd
import pytest
from blends import CASES, KINDS, blend, link_scores, new_orders, training_rows, unfitted
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn import metrics

from adaboost_cpp import AutoBoostClassifier, AutoBoostRegressor

WITH_SIGNAL = [kind for kind in KINDS if kind not in ("one class", "constant", "constant gamma")]


def training_loss(model, y, scores):
    if hasattr(model, "classes_"):
        return metrics.log_loss(y, model._fitted.link.probabilities(scores))
    if model.loss in ("poisson", "gamma"):
        power = 1 if model.loss == "poisson" else 2
        return metrics.mean_tweedie_deviance(y, np.exp(scores[:, 0]), power=power)
    if model.loss == "squared_error":
        return metrics.mean_squared_error(y, scores[:, 0])
    return metrics.mean_pinball_loss(y, scores[:, 0], alpha=model.quantile or 0.5)


def test_decision_values_are_log_odds():
    X, two, three = new_orders(), blend("two classes", "default"), blend("three classes", "default")
    assert_allclose(expit(two.decision_function(X)), two.predict_proba(X)[:, 1])
    assert_allclose(softmax(three.decision_function(X), axis=1), three.predict_proba(X))


@pytest.mark.parametrize(("kind", "effort"), CASES)
def test_shapley_values_add_up_to_the_score(kind, effort):
    model, X = blend(kind, effort), new_orders()
    explanation = model.explain(X)
    total = explanation.values.sum(axis=1) + explanation.base_values
    assert_allclose(total, link_scores(model, X), atol=1e-10)


def test_shap_is_shown_the_categories_of_ordered_columns():
    X = training_rows("poisson")[0][:80]
    shown = blend("poisson", "fast").explain(X).to_shap().display_data
    pd.testing.assert_frame_equal(pd.DataFrame(shown, columns=X.columns), X, check_dtype=False)


@pytest.mark.parametrize(("kind", "effort"), CASES)
def test_the_points_of_stumps_add_up_to_the_score(kind, effort):
    def points(lines, value):
        met = [r for r in lines if value in r.categories]
        if isinstance(value, float):
            met += [r for r in lines if r.lower < value <= r.upper]
        (line,) = met or [r for r in lines if r.missing]
        return line.points

    model, X = blend(kind, effort, 30, max_leaf_nodes=2), new_orders()
    card = model.scorecard()
    scores = np.array([card.base] * len(X))
    for name in X:
        if lines := [row for row in card.rows if row.feature == name]:
            scores += [points(lines, value) for value in X[name]]
    assert_allclose(scores, link_scores(model, X), atol=1e-10)


def test_a_scorecard_names_the_categories_of_an_ordered_column():
    card = blend("gamma", "default", 30, max_leaf_nodes=2).scorecard()
    *listed, rest = (row for row in card.rows if row.feature == "shop")
    assert sorted(c for row in listed for c in row.categories) == sorted(
        f"店 {n}" for n in range(50)
    )
    assert rest.condition == "(other or missing)"


@pytest.mark.parametrize("kind", WITH_SIGNAL)
def test_importances_are_the_measured_falls_in_training_loss(kind):
    """Each stump has one feature, to which all of its round's fall belongs."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 4))
    y = KINDS[kind][1](X @ [2, 1, 0.5, 0] + rng.normal(0, 0.3, len(X)))
    knobs = {"n_estimators": 150, "learning_rate": 0.2, "max_leaf_nodes": 2, "max_features": 1.0}
    model = unfitted(kind, "fast", categorical_features=None, **knobs).fit(X, y)
    fitted = model._fitted
    stages = fitted.predictor("native").staged_scores(model._table(X), 1)
    start = np.tile(fitted.model.intercept, (len(X), 1))
    losses = [training_loss(model, y, scores) for scores in chain([start], stages)]
    falls = np.bincount(fitted.model.trees.feature[::3], -np.diff(losses), 4)
    assert_allclose(model.feature_importances_, falls / falls.sum(), atol=0.03)
    assert model.feature_importances_.argsort().tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize("kind", ["one class", "constant"])
def test_no_feature_matters_where_y_never_changes(kind):
    assert not blend(kind, "default").feature_importances_.any()


@pytest.mark.parametrize("effort", ["fast", "default"])
def test_importances_in_regression_are_shares_of_the_variance(effort):
    rng = np.random.default_rng(0)
    X, slopes = rng.normal(size=(3000, 4)), np.array([3, 2, 1, 0])
    model = AutoBoostRegressor(effort=effort, random_state=0).fit(
        X, X @ slopes + rng.normal(size=3000)
    )
    assert_allclose(model.feature_importances_, slopes**2 / 14, atol=0.03)


def test_late_rounds_on_little_loss_count_for_little():
    """Column 0 settles nearly every row. Column 1 settles the few others, late and slowly."""
    rng = np.random.default_rng(0)
    X = np.c_[rng.random(6000) < 0.5, rng.random(6000) < 0.02, rng.normal(size=6000)]
    y = (X[:, 0] == 1) | (X[:, 1] == 1)
    settings = {"n_estimators": 150, "learning_rate": 0.1, "max_features": 1.0, "random_state": 0}
    model = AutoBoostClassifier(effort="fast", **settings).fit(X, y)
    share = metrics.mutual_info_score(X[:, 0], y) / metrics.mutual_info_score(y, y)
    assert_allclose(model.feature_importances_, [share, 1 - share, 0], atol=0.06)


@pytest.mark.parametrize("kind", WITH_SIGNAL)
def test_the_reference_gives_the_same_shapley_values(kind):
    model = unfitted(kind, "fast", backend="reference")
    model._fitted = blend(kind, "fast")._fitted
    X = new_orders()[:5]
    assert_allclose(model.explain(X).values, blend(kind, "fast").explain(X).values, atol=1e-10)
