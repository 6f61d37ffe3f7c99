"""``scoring``: what early stopping watches instead of the loss."""

import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    AutoBoostClassifier,
    AutoBoostRegressor,
    load,
)

STOPPING = {"n_estimators": 12, "early_stopping": True, "n_iter_no_change": 3, "random_state": 0}
ONE_BOOSTER = {"effort": "fast", "learning_rate": 0.5, "random_state": 0}
CLASSIFIERS = {
    "auto": lambda **more: AutoBoostClassifier(**ONE_BOOSTER, **more),
    "samme": lambda **more: AdaBoostClassifier(**STOPPING, **more),
    "logit": lambda **more: AdaBoostClassifier(algorithm="logit", **STOPPING, **more),
}
REGRESSORS = {
    "auto": lambda **more: AutoBoostRegressor(**ONE_BOOSTER, **more),
    "gamma": lambda **more: AutoBoostRegressor(loss="gamma", **ONE_BOOSTER, **more),
    "r2": lambda **more: AdaBoostRegressor(**STOPPING, **more),
}


def assert_keeps_the_best_score(model, X, y, weights=None, score=None):
    """The first 120 rows train, and the others validate."""
    model.fit(X[:120], y[:120], X_val=X[120:], y_val=y[120:], sample_weight_val=weights)
    score = score or metrics.get_scorer(model.scoring)
    expected = score(model, X[120:], y[120:], sample_weight=weights)
    curve = model.history_["validation_loss"]
    assert_allclose([curve[model.n_estimators_ - 1], curve.min()], -expected)


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize("scoring", ["balanced_accuracy", "roc_auc", "average_precision"])
def test_a_classifier_keeps_the_round_of_the_best_score(two_classes, kind, scoring):
    weights = np.arange(80) % 3
    assert_keeps_the_best_score(CLASSIFIERS[kind](scoring=scoring), *two_classes, weights)


@pytest.mark.parametrize("scoring", ["f1_macro", "neg_log_loss", "roc_auc_ovr", "top_k_accuracy"])
def test_scorers_of_many_classes_are_given_the_users_labels(three_classes, backend, scoring):
    X, y = three_classes[0], np.array(["c", "a", "b"])[three_classes[1]]
    model = CLASSIFIERS["auto"](scoring=scoring, backend=backend, max_leaf_nodes=3)
    assert_keeps_the_best_score(model, X, y)


@pytest.mark.parametrize("kind", REGRESSORS)
@pytest.mark.parametrize("scoring", ["r2", "neg_median_absolute_error"])
def test_a_regressor_keeps_the_round_of_the_best_score(quantities, kind, scoring):
    assert_keeps_the_best_score(REGRESSORS[kind](scoring=scoring), *quantities, np.arange(80) % 3)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_scorer_object_can_name_the_positive_class(two_classes, kind):
    X, y = two_classes[0], np.array(["sick", "well"])[two_classes[1]]
    scorer = metrics.make_scorer(metrics.f1_score, pos_label="sick")
    assert_keeps_the_best_score(CLASSIFIERS[kind](scoring=scorer), X, y)


@pytest.mark.parametrize("labels", [2, 3])
@pytest.mark.parametrize("scoring", ["f1_micro", "roc_auc"])
def test_a_matrix_of_labels_is_scored(two_classes, scoring, labels):
    X = two_classes[0]
    model = AdaBoostClassifier(algorithm="mh", scoring=scoring, **STOPPING)
    assert_keeps_the_best_score(model, X, (X[:, :labels] + X[:, 3:4] > 0).astype(int))


@pytest.mark.parametrize("kind", ["auto", "samme"])
@pytest.mark.parametrize("scoring", ["neg_log_loss", "roc_auc_ovr"])
@pytest.mark.parametrize("data", ["two_classes", "three_classes"])
def test_a_class_too_small_to_hold_out_does_not_upset_a_scorer(request, data, kind, scoring):
    X, y = request.getfixturevalue(data)
    model = CLASSIFIERS[kind](scoring=scoring).fit(X, np.append(-1, y[1:]))
    assert np.ptp(model.history_["validation_loss"]) > 0
    assert model.classes_[0] == -1


@pytest.mark.parametrize("absent", [0, 1, 2])
def test_a_scorer_compares_the_classes_that_the_validation_rows_have(three_classes, absent):
    X, y = three_classes
    is_kept = (np.arange(len(y)) < 120) | (y != absent)

    def score(model, X, y, sample_weight):
        shares = np.delete(model.predict_proba(X), absent, axis=1)
        return -metrics.log_loss(y, shares / shares.sum(axis=1, keepdims=True))

    model = CLASSIFIERS["auto"](scoring="neg_log_loss")
    assert_keeps_the_best_score(model, X[is_kept], y[is_kept], score=score)


def test_a_class_without_weight_is_left_out(three_classes):
    X, y = three_classes
    model = CLASSIFIERS["auto"](scoring="neg_log_loss")
    expected = model.fit(X[y > 0], y[y > 0]).history_["validation_loss"]
    assert_allclose(model.fit(X, y, y > 0).history_["validation_loss"], expected)


def test_a_function_is_given_log_odds_or_predictions(two_classes, quantities):
    def covariance(y, scores):
        return np.cov(y, scores)[0, 1]

    for model, method, data in [
        (CLASSIFIERS["auto"](scoring=covariance), "decision_function", two_classes),
        *[(make(scoring=covariance), "predict", quantities) for make in REGRESSORS.values()],
    ]:

        def score(model, X, y, sample_weight, method=method):
            return covariance(y, getattr(model, method)(X))

        assert_keeps_the_best_score(model, *data, score=score)


def test_the_validation_loss_stays_the_loss(quantities):
    X, y = quantities
    model = REGRESSORS["auto"](scoring="r2").fit(X[:120], y[:120], X_val=X[120:], y_val=y[120:])
    assert_allclose(model.validation_loss_, np.mean((model.predict(X[120:]) - y[120:]) ** 2))


def test_boosters_side_by_side_take_turns_at_the_function(quantities):
    inside, crowds = set(), []

    def score(y, predictions):
        inside.add(threading.get_ident())
        time.sleep(0.001)
        crowds.append(len(inside))
        inside.remove(threading.get_ident())
        return 0

    AutoBoostRegressor(scoring=score, n_estimators=10, n_bags=3, n_jobs=3).fit(*quantities)
    assert set(crowds) == {1}


@pytest.mark.parametrize("make", [REGRESSORS["r2"], lambda **more: AutoBoostRegressor(**more)])
@pytest.mark.parametrize(
    ("scoring", "error", "words"),
    [
        (lambda y, scores: 1 / 0, ZeroDivisionError, "It came from scoring=<function"),
        (lambda y, scores: None, TypeError, "returns a number"),
        (lambda model, X, y: 0, TypeError, r"function of \(y, scores\)"),
        (lambda y, scores: np.nan, ValueError, "NaN on the validation rows"),
        ("accuracy", ValueError, "It came from scoring='accuracy'"),
        ("acuracy", ValueError, "'scoring' parameter .* 'acuracy'"),
    ],
)
def test_a_failure_of_scoring_names_its_cause(quantities, make, scoring, error, words):
    with pytest.raises(error, match=words):
        make(scoring=scoring, n_jobs=2).fit(*quantities)


@pytest.mark.parametrize("kind", ["auto", "r2"])
def test_a_file_keeps_a_scorers_name_but_no_function(quantities, tmp_path, kind):
    X, y = quantities
    for scoring, kept in [("r2", "r2"), (lambda y, scores: -abs(y - scores).mean(), None)]:
        model = REGRESSORS[kind](scoring=scoring).fit(X, y)
        model.save(tmp_path / "model.json")
        loaded = load(tmp_path / "model.json")
        assert loaded.scoring == kept
        assert_array_equal(loaded.predict(X), model.predict(X))
