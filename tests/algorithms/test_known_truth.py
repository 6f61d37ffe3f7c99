"""Data whose truth is known. Parity cannot find a formula that is wrong in both backends."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, log_softmax, softmax
from sklearn.datasets import load_breast_cancer, make_multilabel_classification
from sklearn.metrics import log_loss, r2_score, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    Perceptron,
    RandomForestClassifier,
    RandomForestRegressor,
    RegressionTree,
    Stump,
    Tree,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ALGORITHMS = ["samme", "m1", "m2", "samme.r", "real", "mr", "gentle", "logit"]
NEW_ROWS = 20_000


def two_classes(X, intercept=0.0):
    p = expit(1.5 * X[:, 0] - X[:, 1] + intercept)
    return np.column_stack([1 - p, p])


def five_classes(X):
    angles = np.arange(5) * 2 * np.pi / 5
    return softmax(2 * X[:, :2] @ [np.cos(angles), np.sin(angles)], axis=1)


# The training rows, and the true probabilities given five features of which three are noise.
WORLDS = {
    "plain": (4000, two_classes),
    "100 rows": (100, two_classes),
    "a rare class": (20_000, lambda X: two_classes(X, -5.5)),
    "many classes": (4000, five_classes),
    "many categories": (10_000, two_classes),
    "weights": (4000, two_classes),
}


class World:
    def __init__(self, name, signal=True):
        rng, (rows, truth) = np.random.default_rng(0), WORLDS[name]
        X = rng.normal(size=(rows + NEW_ROWS, 5))
        codes, self.categorical = rng.integers(200, size=(len(X), 2)), None
        if name == "many categories":  # One column of them acts, and one is noise.
            X[:, 0], self.categorical = rng.normal(size=200)[codes[:, 0]], [0, 2]
        p = truth(X)
        p = p if signal else np.tile(p.mean(axis=0), (len(X), 1))
        if self.categorical:
            X[:, self.categorical] = codes
        y = (rng.random((len(X), 1)) > p.cumsum(axis=1)).sum(axis=1)
        self.weights = np.ones(rows)
        if name == "weights":  # A third of the second class is kept, at three times the weight.
            self.weights = np.where(y[:rows], 3.0 * (rng.random(rows) < 1 / 3), 1)
            self.weights *= rng.uniform(0.5, 1.5, rows)
        self.X, self.y, self.new_X, self.new_y = X[:rows], y[:rows], X[rows:], y[rows:]
        self.least = log_loss(self.new_y, p[rows:])
        self.constant = log_loss(self.new_y, np.tile(p.mean(axis=0), (NEW_ROWS, 1)))
        self.true = p[rows:]

    def fit(self, model):
        model.set_params(categorical_features=self.categorical, random_state=0)
        return model.fit(self.X, self.y, self.weights)

    def loss(self, model):
        return log_loss(self.new_y, model.predict_proba(self.new_X))

    def auc(self, p):
        return np.mean([roc_auc_score(self.new_y == k, p[:, k]) for k in range(p.shape[1])])


def booster(algorithm, learner):
    return AdaBoostClassifier(learner, algorithm=algorithm, n_estimators=80, learning_rate=0.5)


BOOSTERS = [(a, learner) for a in ALGORITHMS for learner in (Stump(), Tree(2))]
BOOSTERS += [("samme", Perceptron()), ("samme.r", GaussianNB())]
each_world = pytest.mark.parametrize("name", WORLDS)
each_booster = pytest.mark.parametrize(("algorithm", "learner"), BOOSTERS, ids=str)


def fitted_booster(world, algorithm, learner):
    if algorithm == "m1" and world.y.max() > 1:
        pytest.skip("M1 needs an error below a half, which these learners do not reach.")
    return world.fit(booster(algorithm, learner))


@each_world
@each_booster
def test_a_booster_finds_the_signal_and_nears_the_true_probabilities(name, algorithm, learner):
    if isinstance(learner, GaussianNB) and name == "many categories":
        pytest.skip("It reads the codes as numbers.")
    world = World(name)
    model = fitted_booster(world, algorithm, learner)
    # The share of what can be known that it has learned.
    learned = (world.constant - world.loss(model)) / (world.constant - world.least)
    assert learned > (0.4 if name in ("100 rows", "a rare class") else 0.6)


@each_world
@each_booster
def test_a_booster_claims_nothing_of_noise(name, algorithm, learner):
    world = World(name, signal=False)
    # No scale flattens the scores to a rare class's share, as 0 does to even classes.
    allowed = 1.2 if name == "a rare class" else 1.1
    assert world.loss(fitted_booster(world, algorithm, learner)) < allowed * world.constant


@each_world
@pytest.mark.parametrize("algorithm", ["samme", "m2", "real", "mr", "gentle"])
def test_the_exponential_loss_falls_in_every_round(name, algorithm):
    world = World(name)
    z = world.fit(booster(algorithm, Tree(2))).history_["z"]
    # Beyond two classes SAMME's own loss has the factor of Zhu and others, not this Z.
    assert (z < 1).all() or (algorithm, name) == ("samme", "many classes")
    assert len(z) == 80


@each_world
@pytest.mark.parametrize("max_bins", [None, 255])
@pytest.mark.parametrize("learner", [Stump(), Tree(3)], ids=str)
def test_logitboosts_training_loss_falls_in_every_round_at_the_full_rate(name, max_bins, learner):
    world = World(name)
    options = {"algorithm": "logit", "n_estimators": 120, "max_bins": max_bins}
    model = world.fit(AdaBoostClassifier(learner, **options))
    losses = []
    for rounds, mean in enumerate(model.staged_decision_function(world.X), 1):
        scores = rounds * (np.column_stack([0 * mean, mean]) if mean.ndim == 1 else mean)
        losses.append(-log_softmax(scores, axis=1)[np.arange(len(scores)), world.y] @ world.weights)
    assert len(losses) == 120
    assert (np.diff(losses) < 0).all()


@each_world
@pytest.mark.parametrize(
    "model",
    [RandomForestClassifier(40, min_samples_leaf=5), BaggingClassifier(Tree(5), 20)],
    ids=["forest", "bag"],
)
def test_a_bag_ranks_by_the_signal_and_finds_none_in_noise(name, model):
    world = World(name)
    assert world.auc(world.fit(model).predict_proba(world.new_X)) > world.auc(world.true) - 0.1
    noise = World(name, signal=False)
    assert noise.auc(noise.fit(model).predict_proba(noise.new_X)) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("rows", [100, 4000])
@pytest.mark.parametrize("model", [AdaBoostRegressor(), RandomForestRegressor(40)], ids=str)
def test_a_regressor_nears_the_true_mean_whatever_rows_of_tiny_weight_say(rows, model):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows + 2000, 5))
    mean = 2 * np.tanh(X[:, 0]) + (X[:, 1] > 0)
    y, is_light = mean[:rows] + rng.normal(0, 0.3, rows), np.arange(rows) % 4 == 0
    y[is_light] *= -1
    model.set_params(random_state=0).fit(X[:rows], y, np.where(is_light, 1e-9, 1))
    assert r2_score(mean[rows:], model.predict(X[rows:])) > 0.85


def test_logitboost_goes_on_to_weak_features_after_a_strong_one():
    rng = np.random.default_rng(1)
    X = np.column_stack([rng.choice([-1, 1], 10_000), rng.normal(size=(10_000, 3))])
    y = rng.logistic(size=10_000) < X @ [3, 0.4, 0.4, 0.4]
    model = AdaBoostClassifier(algorithm="logit").fit(X, y)
    assert {stump.feature_ for stump in model} == {0, 1, 2, 3}


def test_logitboost_does_not_stall_at_a_tree_that_separates_its_rows():
    X, y = load_breast_cancer(return_X_y=True)
    model = AdaBoostClassifier(Tree(8), algorithm="logit", learning_rate=0.2, n_estimators=80)
    assert len({tuple(tree.tree_.threshold) for tree in model.fit(X, y)}) > 40
    assert cross_val_score(model, X, y).mean() > cross_val_score(Tree(8), X, y).mean() + 0.02


def test_logitboost_starts_from_the_shares_of_the_classes(backend):
    X, y = np.arange(100.0)[:, None], np.repeat([0, 1, 2], [70, 20, 10])
    model = AdaBoostClassifier(algorithm="logit", n_estimators=1, learning_rate=1e-9)
    scores = model.set_params(backend=backend).fit(X, y).decision_function(X[:1]) * 1e-9
    assert_allclose(softmax(scores[0]), [0.7, 0.2, 0.1], atol=1e-6)


def test_a_ranking_predicts_better_sets_of_labels_than_the_empty_one(backend):
    X, Y = make_multilabel_classification(1200, 12, n_classes=10, n_labels=2, random_state=1)
    model = AdaBoostClassifier(algorithm="mr", backend=backend).fit(X[:600], Y[:600])
    predicted, p = model.predict(X[600:]), model.predict_proba(X[600:])
    assert (predicted != Y[600:]).mean() < 0.9 * Y[600:].mean()
    assert p.mean() == pytest.approx(Y.mean(), rel=0.2)
    assert np.array_equal(predicted, p > 0.5)


@pytest.mark.parametrize("rows", [300, 20_000])
@pytest.mark.parametrize("offset", [1e6, -1e12])
@pytest.mark.parametrize("limit", [{}, {"max_leaf_nodes": 40}], ids=str)
def test_a_regression_tree_fits_each_group_however_far_apart(rows, offset, limit):
    X = np.random.default_rng(0).random((rows, 2))
    y = offset * (X[:, 0] > 0.4) + X[:, 1]
    assert np.abs(RegressionTree(None, **limit).fit(X, y).predict(X) - y).max() < 0.06


def test_of_very_many_classes_those_that_differ_order_the_categories(backend):
    rng = np.random.default_rng(0)
    codes, y = rng.integers(6, size=2000), rng.integers(60, size=2000)
    y[(codes % 2 == 1) & (y < 30)] = 59
    stump = Stump(backend=backend).fit(pd.DataFrame({"c": pd.Categorical(codes)}), y)
    assert stump.tree_.left_categories[0] in ([0, 2, 4], [1, 3, 5])
