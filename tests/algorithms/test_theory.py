"""Each algorithm does what its paper proves, by formulas that neither backend uses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.datasets import (
    make_classification,
    make_friedman1,
    make_gaussian_quantiles,
    make_multilabel_classification,
)
from sklearn.tree import DecisionTreeRegressor

from adaboost_cpp import AdaBoostClassifier, AdaBoostRegressor, Stump, Tree

ROWS = 300


def data(classes):
    if classes == "labels":
        X, y = make_multilabel_classification(ROWS, 8, n_classes=4, random_state=0)
        return X.astype(np.float32), y
    X, y = make_classification(ROWS, 6, n_informative=4, n_classes=classes, random_state=0)
    return X.astype(np.float32), y


@pytest.fixture
def fit(backend):
    def fit(algorithm, classes, learner=None, **options):
        options = {"n_estimators": 12, "algorithm": algorithm, "backend": backend} | options
        return AdaBoostClassifier(learner or Tree(2), **options).fit(*data(classes))

    return fit


def summed_votes(model, X):
    """Per round, f(x): the sum of weight times vote so far, as rows x outputs."""
    predictor, rounds = (
        model._fitted.predictor(model.backend).backend_predictor,
        model.n_estimators_,
    )
    return [predictor.scores(X, 1, 0, end) for end in range(1, rounds + 1)]


def signs(y):
    """Rows x outputs: +1 for a row's own class or labels, and -1 for the others."""
    own = y if y.ndim == 2 else y[:, None] == (np.arange(y.max() + 1) if y.max() > 1 else 1)
    return np.where(own, 1.0, -1.0)


@pytest.mark.parametrize(
    ("algorithm", "half"),
    [
        ("samme", 0.5),
        ("m1", 0.5),
        ("m2", 0.5),
        ("samme.r", 0.5),
        ("mr", 1),
        ("mh", 1),
        ("gentle", 1),
    ],
)
def test_the_product_of_the_zs_is_the_exponential_loss_and_bounds_the_error(fit, algorithm, half):
    X, y = data(2)
    model = fit(algorithm, 2, learning_rate=0.8)
    bound = np.cumprod(model.history_["z"])
    assert_allclose(bound, [np.exp(-half * signs(y) * f).mean() for f in summed_votes(model, X)])
    assert (1 - np.array(list(model.staged_score(X, y))) <= bound).all()
    assert (np.diff(bound) < 0).all()


@pytest.mark.parametrize(("algorithm", "classes"), [("m1", 3), ("m2", 4), ("mr", 4), ("samme", 2)])
def test_discrete_rounds_have_the_classic_alpha_and_z(fit, algorithm, classes):
    history = fit(algorithm, classes, Tree(3)).history_
    e = history["error"]
    assert_allclose(history["alpha"], np.log((1 - e) / e) / 2)
    classic = 2 * np.sqrt(e * (1 - e))
    if algorithm in ("m2", "mr"):  # a tied pair of labels keeps its weight, which lowers Z
        assert (history["z"] < classic).all()
    else:
        assert_allclose(history["z"], classic)


@pytest.mark.parametrize(
    ("algorithm", "classes", "chance"), [("samme", 4, 3 / 4), ("m1", 3, 1 / 2)]
)
def test_reweighting_makes_the_last_learner_as_good_as_guessing(fit, algorithm, classes, chance):
    X, y = data(classes)
    model = fit(algorithm, classes, Tree(3))
    for tree, weights in zip(model.estimators_, model.staged_sample_weights(X, y), strict=True):
        assert weights[tree.predict(X) != y].sum() == pytest.approx(chance)


def test_m1s_error_is_bounded_by_the_product_of_the_zs(fit):
    model = fit("m1", 3, Tree(3))
    errors = 1 - np.array(list(model.staged_score(*data(3))))
    assert (errors <= np.cumprod(model.history_["z"])).all()


@pytest.mark.parametrize(("algorithm", "classes"), [("mh", 4), ("mh", "labels"), ("gentle", 4)])
def test_mh_lowers_a_bound_on_the_hamming_loss(fit, algorithm, classes):
    X, y = data(classes)
    model = fit(algorithm, classes)
    start = np.ones(y.shape) if y.ndim == 2 else np.where(signs(y) > 0, 3, 1)
    for f, bound in zip(summed_votes(model, X), np.cumprod(model.history_["z"]), strict=True):
        assert np.average(np.exp(-signs(y) * f), weights=start) == pytest.approx(bound)
        assert np.average(signs(y) * f <= 0, weights=start) <= bound


@pytest.mark.parametrize(("algorithm", "classes"), [("m2", 4), ("mr", 4), ("mr", "labels")])
def test_the_factored_weights_are_those_of_explicit_pairs_of_labels(fit, algorithm, classes):
    X, y = data(classes)
    model = fit(algorithm, classes)
    own = signs(y) > 0
    pairs = own[:, :, None] & ~own[:, None, :]
    start = pairs / np.maximum(pairs.sum(axis=(1, 2), keepdims=True), 1)
    start /= start.sum()
    stages = summed_votes(model, X), np.cumprod(model.history_["z"])
    for f, bound, weights in zip(*stages, model.staged_sample_weights(X, y), strict=True):
        lead = f[:, :, None] - f[:, None, :]
        losses = start * np.exp(-lead / 2)
        assert losses.sum() == pytest.approx(bound)
        assert_allclose(weights, losses.sum(axis=(1, 2)) / bound, atol=1e-12)
        assert start[lead <= 0].sum() <= bound


@pytest.mark.parametrize("algorithm", ["m1", "m2", "mr"])
def test_with_two_classes_the_discrete_algorithms_coincide(fit, algorithm):
    X = data(2)[0]
    model, classic = fit(algorithm, 2, Stump("error")), fit("samme", 2, Stump("error"))
    assert_allclose(model.history_["alpha"], classic.history_["alpha"])
    assert_array_equal(model.predict(X), classic.predict(X))
    assert_allclose(model.predict_proba(X), classic.predict_proba(X))


def test_with_one_label_a_row_m2_is_mr(fit):
    X = data(4)[0]
    m2, mr = (summed_votes(fit(name, 4), X) for name in ("m2", "mr"))
    assert_allclose(np.diff(m2), np.diff(mr), atol=1e-9)  # each class's lead over the one before


def test_with_two_classes_samme_r_is_real_adaboost_but_for_smoothing(fit):
    X = data(2)[0]
    learner = Tree(1, criterion="gini", min_samples_leaf=100)
    real, samme_r = (fit(name, 2, learner, n_estimators=1) for name in ("real", "samme.r"))
    assert_allclose(summed_votes(samme_r, X), 2 * np.array(summed_votes(real, X)), rtol=0.1)


def test_samme_r_follows_zhus_formulas_where_no_share_is_tiny(fit):
    X, y = data(3)
    model = fit("samme.r", 3, Tree(1, min_samples_leaf=120), n_estimators=5)
    coded = np.where(signs(y) > 0, 1, -1 / 2)
    weights, f = np.full(ROWS, 1 / ROWS), 0
    for tree, staged in zip(model.estimators_, model.staged_sample_weights(X, y), strict=True):
        left = X[:, tree.tree_.feature[0]] <= tree.tree_.threshold[0]
        shares = np.array([np.bincount(y[left == side], weights[left == side]) for side in (0, 1)])
        logs = np.log(shares / shares.sum(axis=1, keepdims=True))[left.astype(int)]
        f = f + 2 * (logs - logs.mean(axis=1, keepdims=True))
        weights = weights * np.exp(-2 / 3 * (coded * logs).sum(axis=1))
        weights /= weights.sum()
        assert_allclose(staged, weights)
    assert_allclose(model.decision_function(X), f / 5)


def test_samme_r_does_not_diverge_with_strong_trees():
    X, y = make_gaussian_quantiles(n_samples=4000, n_features=10, n_classes=3, random_state=1)
    model = AdaBoostClassifier(Tree(None, max_leaf_nodes=30), n_estimators=300, algorithm="samme.r")
    accuracy = list(model.fit(X[:2000], y[:2000]).staged_score(X[2000:], y[2000:]))
    assert len(accuracy) == 300
    assert accuracy[-1] > max(accuracy) - 0.015


def least_squares(X, response, weights):
    stump = DecisionTreeRegressor(max_depth=1, random_state=0)
    return stump.fit(X, response, weights).predict(X).reshape(response.shape)


def test_gentle_adaboost_is_weighted_least_squares_on_the_labels(fit):
    X, y = data(2)
    f = np.zeros((ROWS, 1))
    for found in summed_votes(fit("gentle", 2, Stump()), X):
        f += least_squares(X, signs(y), np.exp(-signs(y) * f)[:, 0])
        assert_allclose(found, f)


def test_logitboost_takes_the_best_newton_step_from_the_best_constant(fit):
    X, y = data(2)
    log_odds = np.full(ROWS, np.log(y.mean() / (1 - y.mean())))
    lefts = np.vstack([x <= np.unique(x)[:-1, None] for x in X.T])
    for found in summed_votes(fit("logit", 2, Stump()), X):
        p = expit(log_odds)
        sums = [(side @ (y - p), side @ (p * (1 - p)) + 1) for side in (lefts, ~lefts)]
        best = np.argmax(sum(gradient**2 / hessian for gradient, hessian in sums))
        steps = [np.clip(gradient[best] / hessian[best], -2, 2) for gradient, hessian in sums]
        log_odds += np.where(lefts[best], *steps)
        assert_allclose(2 * found[:, 0], log_odds)


def test_logitboost_of_many_classes_keeps_scores_centred_and_raises_the_likelihood(fit):
    X, y = data(4)
    stages = summed_votes(fit("logit", 4), X)
    assert_allclose(np.sum(stages, axis=2), 0, atol=1e-12)
    losses = [-np.log(softmax(f, axis=1)[np.arange(ROWS), y]).mean() for f in stages]
    assert (np.diff(losses) < 0).all()


@pytest.mark.parametrize(
    ("loss", "shape"),
    [("linear", lambda r: r), ("square", np.square), ("exponential", lambda r: 1 - np.exp(-r))],
)
def test_r2_follows_druckers_formulas(backend, loss, shape):
    X, y = make_friedman1(ROWS, 6, noise=1, random_state=0)
    model = AdaBoostRegressor(n_estimators=7, loss=loss, random_state=0, backend=backend).fit(X, y)
    votes = np.array([tree.predict(X) for tree in model.estimators_])
    weights, says = np.full(ROWS, 1 / ROWS), model.estimator_weights_
    for vote, say, staged in zip(votes, says, model.staged_sample_weights(X, y), strict=True):
        losses = shape(np.abs(vote - y) / np.abs(vote - y).max())
        beta = weights @ losses / (1 - weights @ losses)
        weights = weights * beta ** (1 - losses)
        weights /= weights.sum()
        assert say == pytest.approx(np.log(1 / beta))
        assert_allclose(staged, weights)
    median = model.predict(X)
    assert (says @ (votes <= median) >= says.sum() / 2).all()
    assert (says @ (votes < median) < says.sum() / 2).all()


def test_trees_that_memorise_noisy_labels_are_not_overconfident():
    X, y = make_classification(8000, 8, flip_y=0.3, random_state=0)
    model = AdaBoostClassifier(Tree(6), algorithm="gentle").fit(X[:4000], y[:4000])
    log_odds = np.diff(model.predict_log_proba(X[4000:])) * signs(y[4000:])
    losses = np.logaddexp(0, -log_odds * np.geomspace(0.1, 1, 20)).mean(axis=0)
    assert losses[-1] < 1.25 * losses.min()
