"""Under the confidence-rated rules, importances find the features that were planted."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier

from adaboost_cpp import AdaBoostClassifier, Stump, Tree

each_rule = pytest.mark.parametrize("algorithm", ["samme.r", "real", "gentle", "logit"])
each_pace = pytest.mark.parametrize(("rate", "rounds"), [(1, 50), (0.1, 100)])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def switch(rng):
    """Column 0 is the class, but for one row in ten. The others are noise."""
    X = np.c_[rng.integers(0, 2, 3000), rng.normal(size=(3000, 4))]
    return X, (X[:, 0] == 1) ^ (rng.random(3000) < 0.1)


def importances(X, y, algorithm, learner=None, rate=1, rounds=50):
    model = AdaBoostClassifier(learner, n_estimators=rounds, learning_rate=rate, random_state=0)
    return model.set_params(algorithm=algorithm).fit(X, y).feature_importances_


@each_rule
@each_pace
@pytest.mark.parametrize(("depth", "least"), [(1, 0.8), (4, 0.35)])
def test_many_rounds_on_noise_do_not_outweigh_the_signal(
    switch, algorithm, rate, rounds, depth, least
):
    assert importances(*switch, algorithm, Tree(depth), rate, rounds)[0] > least


@each_rule
@each_pace
def test_the_cause_of_a_rare_class_is_found(rng, algorithm, rate, rounds):
    X = np.c_[rng.integers(0, 2, 20_000), rng.normal(size=(20_000, 4))]
    y = rng.random(20_000) < np.where(X[:, 0], 0.06, 0.015)
    assert importances(X, y, algorithm, None, rate, rounds)[0] > 0.5


@pytest.mark.parametrize(("rate", "rounds"), [(1, 7), (0.1, 300)])
def test_a_small_group_of_a_rare_class_gets_its_share_of_the_log_loss(rng, rate, rounds):
    X = np.c_[rng.random(100_000) < 0.001, rng.random(100_000) < 0.5]
    y = rng.random(100_000) < expit(-7 + X @ [5.5, 2])
    # What each column alone takes off the log loss.
    gains = np.array([mutual_info_score(column, y) for column in X.T])
    assert_allclose(importances(X, y, "logit", None, rate, rounds), gains / gains.sum(), atol=0.1)


@each_rule
def test_the_first_stump_gets_no_credit_for_the_imbalance(rng, algorithm):
    X = rng.normal(size=(20_000, 4))
    y = X[:, :3].sum(axis=1) + rng.logistic(size=20_000) > 5
    assert_allclose(importances(X, y, algorithm), [1 / 3, 1 / 3, 1 / 3, 0], atol=0.12)


@each_rule
@each_pace
def test_features_that_each_halve_many_classes_all_count(rng, algorithm, rate, rounds):
    X = rng.normal(size=(4000, 5))
    y = np.where(rng.random(4000) < 0.1, rng.integers(0, 16, 4000), (X[:, :4] > 0) @ [1, 2, 4, 8])
    found = importances(X, y, algorithm, None, rate, rounds)
    assert 0.1 < found[:4].min() <= found[:4].max() < 0.45
    assert found[4] < 0.08


def test_a_split_counts_by_its_fall_times_the_loss_that_was_left(two_classes):
    model = AdaBoostClassifier(Stump(), n_estimators=9, algorithm="real").fit(*two_classes)
    expected, loss = np.zeros(6), 1.0
    for stump, z in zip(model, model.history_["z"], strict=True):
        root, left, right = stump.tree_.impurity * stump.tree_.weighted_n_node_samples
        expected[stump.feature_] += loss * (root - left - right)
        loss *= z
    assert_allclose(model.feature_importances_, expected / expected.sum())


@pytest.mark.parametrize("data", ["two_classes", "three_classes"])
def test_a_python_tree_counts_as_our_own_does(request, data):
    X, y = request.getfixturevalue(data)
    ours, theirs = (
        DecisionTreeClassifier(max_depth=2, min_samples_leaf=20, ccp_alpha=a) for a in (0, 1e-15)
    )
    found = [importances(X, y, "samme.r", tree, rounds=6) for tree in (ours, theirs)]
    assert_allclose(*found, atol=1e-9)


def test_another_python_learner_counts_by_its_rounds_fall(switch):
    learner = ExtraTreesClassifier(3, max_depth=1, max_features=None)
    assert importances(*switch, "samme.r", learner, rounds=15)[0] > 0.8


@pytest.mark.filterwarnings("ignore:Training")
@each_rule
@pytest.mark.parametrize(("rate", "rounds"), [(1e-90, 5), (1, 3000), (30, 50), (1e90, 5)])
def test_a_loss_that_vanishes_or_explodes_leaves_sound_shares(rng, algorithm, rate, rounds):
    X = rng.normal(size=(60, 3))
    found = importances(X, X[:, 0] + X[:, 1] > 0, algorithm, Tree(2), rate, rounds)
    assert found.sum() == pytest.approx(1)
    # After such a step, all that LogitBoost has left to learn from is its own overshoot.
    assert found[2] < 0.2 or (algorithm, rate) == ("logit", 1e90)
