"""Additive models recover what was planted in the data, and keep up with peers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from adaboost_cpp import AdditiveClassifier, AdditiveRegressor

CURVES = [lambda x: np.sin(3 * x), lambda x: 1.0 * (x > 0.3), lambda x: x**2, lambda x: 0 * x]


def planted(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, len(CURVES)))
    parts = np.column_stack([curve(x) for curve, x in zip(CURVES, X.T, strict=True)])
    return rng, X, parts


def rms(values):
    return np.sqrt(np.mean(values**2))


DRAWS = {
    "squared_error": lambda rng, score: rng.normal(score, 0.3),
    "absolute_error": lambda rng, score: score + rng.standard_cauchy(len(score)) / 5,
    "poisson": lambda rng, score: rng.poisson(np.exp(score)),
    "gamma": lambda rng, score: rng.gamma(4, np.exp(score) / 4),
    "log_loss": lambda rng, score: rng.random(len(score)) < expit(score),
}


@pytest.mark.parametrize("loss", DRAWS)
def test_each_planted_curve_comes_back_centred(loss):
    """The curves have spreads of 0.3 to 0.7. A step that is one bin off is wrong by 0.04."""
    model = AdditiveClassifier() if loss == "log_loss" else AdditiveRegressor(loss=loss)
    draw, error = DRAWS[loss], 0.15 if loss == "log_loss" else 0.08
    rng, X, parts = planted(4000)
    model.set_params(interactions=0, random_state=0).fit(X, draw(rng, parts.sum(axis=1)))
    explanation = model.explain(X)
    assert_allclose(explanation.values.mean(axis=0), 0, atol=1e-12)
    assert max(map(rms, (explanation.values - parts + parts.mean(axis=0)).T)) < error
    assert explanation.base_values[0] == pytest.approx(parts.sum(axis=1).mean(), abs=error)
    assert model.feature_importances_.argsort().tolist() == [3, 2, 1, 0]


def test_the_standard_errors_are_the_spread_over_new_samples():
    fits = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        x = rng.integers(0, 4, 1500)
        model = AdditiveRegressor(random_state=0).fit(x[:, None], x + rng.normal(0, 3, len(x)))
        (term,) = model._fitted.terms
        fits.append((term.scores[:4, 0], term.errors[:4, 0]))
    scores, errors = np.swapaxes(fits, 0, 1)
    assert rms(errors) / rms(scores.std(axis=0, ddof=1)) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("quantile", [0.1, 0.9])
def test_a_quantile_covers_its_share_where_the_spread_varies(quantile):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (12_000, 2))
    y = X[:, 0] + (0.2 + 2 * X[:, 1]) * rng.normal(size=len(X))
    model = AdditiveRegressor(loss="quantile", quantile=quantile, random_state=0)
    is_covered = y[4000:] <= model.fit(X[:4000], y[:4000]).predict(X[4000:])
    for half in (X[4000:, 1] < 0.5, X[4000:, 1] >= 0.5):
        assert is_covered[half].mean() == pytest.approx(quantile, abs=0.025)


def test_many_classes_with_a_rare_one_get_their_true_probabilities():
    rng, X, parts = planted(6000)
    truth = softmax(2 * parts[:, :3] - [0, 0, 4], axis=1)
    y = (rng.random((len(X), 1)) > truth.cumsum(axis=1)).sum(axis=1)
    model = AdditiveClassifier(random_state=0).fit(X, y)
    assert np.mean(y == 2) < 0.02
    assert rms(model.predict_proba(X) - truth) < 0.04
    assert model.predict_proba(X)[:, 2].mean() == pytest.approx(np.mean(y == 2), rel=0.05)


def test_a_pair_is_found_though_neither_feature_acts_alone():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (3000, 12))).add_prefix("x")
    y = X.x0 + np.sign(X.x4 * X.x9)
    model = AdditiveRegressor(interactions=1, random_state=0).fit(X, rng.normal(y, 0.3))
    assert model.terms_[-1] == model.terms_[model.term_importances_.argmax()] == ("x4", "x9")
    assert rms(model.predict(X) - y) < 0.3
    shares = model.explain(X).values
    assert_allclose(shares[:, 4].std(), shares[:, 9].std(), rtol=0.1)


def test_a_feature_that_acts_only_beside_another_is_found():
    rng = np.random.default_rng(0)
    signal, nuisance = rng.normal(size=(2, 20_000))
    X = np.c_[signal + nuisance, nuisance]
    assert AdditiveRegressor(interactions=0, random_state=0).fit(X, signal).score(X, signal) > 0.97


def test_a_few_features_are_found_among_thousands():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 2000))
    y = X[:, :3] @ [2, -1.5, 1] + rng.normal(size=len(X))
    model = AdditiveRegressor(interactions=0, random_state=0).fit(X[:400], y[:400])
    assert set(model.feature_importances_.argsort()[-3:]) == {0, 1, 2}
    assert len(model.terms_) < 500
    assert model.score(X[400:], y[400:]) > 0.8


def test_the_noise_of_many_categories_does_not_pass_for_a_pair():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.integers(0, 150, 3000).astype(str), "x": rng.normal(size=3000)})
    X["shop"] = "shop " + X.shop
    y = X.x / 4 + rng.normal(size=3000)
    model = AdditiveRegressor(random_state=0).fit(X, y)
    assert rms(model.predict(X) - X.x / 4) < 0.1
    assert model.validation_loss_ > 0.995 * np.mean((y - X.x / 4) ** 2)


@pytest.mark.parametrize(("rows", "least_gain"), [(200, -0.01), (1800, 0.004)])
def test_a_card_finds_a_weak_signal_and_invents_none(rows, least_gain):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows + 5000, 100))
    y = 0.35 * X[:, 0] + rng.logistic(size=len(X)) > 0
    model = AdditiveClassifier(max_lines=40, random_state=0).fit(X[:rows], y[:rows])
    assert np.log(2) - log_loss(y[rows:], model.predict_proba(X[rows:])) > least_gain


def test_the_points_of_a_card_are_the_planted_log_odds():
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(0, 2, (8000, 2)), rng.normal(size=(8000, 4))]
    y = X[:, :2] @ [1.5, -1] - 1 + rng.logistic(size=len(X)) > 0
    model = AdditiveClassifier(max_lines=12, random_state=0).fit(X, y)
    effects = model.decision_function(np.eye(6)[:2]) - model.decision_function(np.zeros((1, 6)))
    assert effects == pytest.approx([1.5, -1], abs=0.1)


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_on_small_tables_it_stays_near_logistic_regression(load):
    X, X_test, y, y_test = train_test_split(*load(return_X_y=True), test_size=0.4, random_state=0)
    peer = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    ours = AdditiveClassifier(interactions=0, random_state=0).fit(X, y)
    losses = [log_loss(y_test, model.predict_proba(X_test)) for model in (ours, peer)]
    assert losses[0] < losses[1] + 0.06


def test_weights_decide_which_rows_are_believed():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 2000)
    is_trusted = rng.random(2000) < 0.5
    y, weights = np.where(is_trusted, x, -x), np.where(is_trusted, 3.0, 1.0)
    model = AdditiveRegressor(random_state=0).fit(x[:, None], y, weights)
    assert rms(model.predict(x[:, None]) - x / 2) < 0.05
    assert np.average(model.explain(x[:, None]).values[:, 0], weights=weights) == pytest.approx(0)
