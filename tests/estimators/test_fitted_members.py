"""What a fit leaves behind: it ignores later parameters, and its members can be used alone."""

import pickle
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from saved_models import FEATURES, MODELS, ONLY_PICKLED, read_table, train
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    Perceptron,
    RandomForestClassifier,
    RandomForestRegressor,
    Rule,
    Stump,
    Tree,
    load,
)
from adaboost_cpp._engine import threads
from adaboost_cpp._estimators import base
from adaboost_cpp._estimators.member_list import MemberList
from adaboost_cpp._inspect.tree_view import TreeView

LATER = {
    "n_estimators": 77,
    "learning_rate": 0.3,
    "algorithm": "gentle",
    "loss": "square",
    "class_weight": "balanced",
    "subsample": "balanced",
    "probability": "sklearn",
    "voting": "hard",
    "max_samples": 5,
    "max_features": 1,
    "bootstrap": False,
    "bootstrap_features": True,
    "oob_score": False,
    "max_depth": 1,
    "max_iter": 9,
    "n_steps": 2,
    "ccp_alpha": 0.1,
    "max_bins": 2,
    "random_state": 5,
    "categorical_features": None,
}
OF_ROWS = (
    *("predict", "predict_proba", "decision_function", "apply"),
    *("staged_predict", "staged_predict_proba", "staged_decision_function"),
)
OF_LABELLED_ROWS = ("score", "margins", "staged_score", "staged_sample_weights")


def plain(value):
    if isinstance(value, Iterator | MemberList | list):
        return [plain(entry) for entry in value]
    if isinstance(value, TreeView):
        return value.value
    return repr(value) if isinstance(value, BaseEstimator) else value


def everything(model, X, y):
    """Every fitted attribute but the one that a file leaves out, and each method's answer."""
    names = {name for name in dir(model) if name.endswith("_") and not name.startswith("_")}
    found = {name: getattr(model, name, None) for name in names - {"estimators_samples_"}}
    for methods, arguments in (OF_ROWS, (X,)), (OF_LABELLED_ROWS, (X, y)):
        found |= {m: getattr(model, m)(*arguments) for m in methods if hasattr(model, m)}
    return {name: plain(value) for name, value in found.items() if value is not None}


@pytest.mark.parametrize("name", MODELS | ONLY_PICKLED)
def test_a_fit_does_not_follow_later_parameters(name, tmp_path):
    table = read_table()
    model, X, y = train(name, table), table[FEATURES], table[(MODELS | ONLY_PICKLED)[name][1]]
    expected = everything(train(name, table), X, y)
    known = model.get_params()
    model.set_params(**{key: LATER[end] for key in known if (end := key.split("__")[-1]) in LATER})
    if "estimator" in known:
        model.set_params(estimator=Perceptron())
    copies = [model, pickle.loads(pickle.dumps(model))]
    if name in MODELS:
        model.save(tmp_path / "model.json")
        copies.append(load(tmp_path / "model.json"))
    for other in copies:
        assert_equal(everything(other, X, y), expected)


def test_a_fit_does_not_follow_a_parameter_that_is_changed_in_place(two_classes):
    X, y = two_classes
    rule = Rule(lambda X: (X[:, 0] > 0) == (np.corrcoef(X[:, 0], y)[0, 1] > 0))
    model = AdaBoostClassifier(rule, n_estimators=1, class_weight={0: 1.01}).fit(X, y)
    expected = everything(model, X, y)
    model.set_params(estimator__function=itemgetter(0)).class_weight[0] = 9
    assert_equal(everything(model, X, y), expected)


def test_a_member_does_not_follow_its_own_later_parameters(two_classes):
    tree = RandomForestClassifier(1, max_features=3).fit(*two_classes)[0]
    perceptron = BaggingClassifier(Perceptron(2), 1).fit(*two_classes)[0]
    assert tree.set_params(max_features=1).max_features_ == 3
    assert perceptron.set_params(max_iter=9).n_iter_ == 2


def test_the_sample_weights_are_those_of_the_fits_own_loss(backend, quantities):
    X, y = quantities
    model = AdaBoostRegressor(n_estimators=1, loss="square", learning_rate=0.5, backend=backend)
    misses = (model.fit(X, y).predict(X) - y) ** 2
    expected = np.exp(model.estimator_weights_[0] * misses / misses.max())
    (weights,) = model.set_params(loss="linear", learning_rate=2).staged_sample_weights(X, y)
    assert_allclose(weights, expected / expected.sum())


@pytest.mark.parametrize(
    "learner",
    [Tree(2), AdaBoostClassifier(n_estimators=2), make_pipeline(RandomForestClassifier(2))],
    ids=["native", "nested", "in a pipeline"],
)
@pytest.mark.parametrize("kind", [AdaBoostClassifier, BaggingClassifier])
def test_members_keep_to_the_ensembles_threads(two_classes, kind, learner, monkeypatch):
    asked = set()

    def thread_count(n_jobs):
        asked.add(count := threads.thread_count(n_jobs))
        return count

    monkeypatch.setattr(threads, "_usual_count", lambda: 7)
    monkeypatch.setattr(base, "thread_count", thread_count)
    X, y = two_classes
    model = kind(learner, n_estimators=2, random_state=0, n_jobs=3).fit(X, y)
    for n_jobs in (3, 1):
        everything(model.set_params(n_jobs=n_jobs), X, y)
        if isinstance(learner, Tree):
            model[0].predict(X)
        assert asked == {n_jobs}
        asked.clear()
    Stump().fit(X, y)
    assert asked == {7}


@pytest.mark.parametrize(
    "learner", [Stump(), Tree(2), Perceptron(), DecisionTreeClassifier(max_depth=1)], ids=repr
)
@pytest.mark.parametrize("kind", [AdaBoostClassifier, BaggingClassifier])
def test_each_member_has_a_seed_of_its_own(two_classes, kind, learner):
    model = kind(learner, n_estimators=5, random_state=0).fit(*two_classes)
    seeds = [member.random_state for member in model]
    assert len(set(seeds)) == 5
    assert [member.random_state for member in clone(model).fit(*two_classes)] == seeds


@pytest.mark.parametrize("kind", [RandomForestClassifier, RandomForestRegressor])
def test_a_tree_of_a_forest_can_be_grown_again(backend, three_classes, kind, tmp_path):
    X, y = three_classes
    forest = kind(2, max_depth=3, max_features=2, warm_start=True, random_state=1, backend=backend)
    forest.fit(X, y).set_params(n_estimators=4, max_depth=4, random_state=2).fit(X, y)
    forest.save(tmp_path / "forest.json")
    for tree, rows in zip(load(tmp_path / "forest.json"), forest.estimators_samples_, strict=True):
        again = clone(tree).fit(X, y, np.bincount(rows, minlength=len(y)))
        assert_array_equal(again.tree_.threshold, tree.tree_.threshold)


def test_a_member_from_a_list_of_learners_can_be_trained_again(two_classes):
    X, y = two_classes
    bag = BaggingClassifier([Tree(2, max_features=1), Perceptron(1)], 12, max_features=3)
    bag.set_params(bootstrap=False, random_state=0).fit(X, y)
    assert {type(member) for member in bag} == {Tree, Perceptron}
    for member, used in zip(bag, bag.estimators_features_, strict=True):
        again = clone(member).fit(X[:, used], y)
        assert_array_equal(again.predict(X[:, used]), member.predict(X[:, used]))


def test_a_tree_of_a_forest_in_format_1_can_be_grown_again():
    forest = pickle.loads((Path(__file__).parents[1] / "format_1" / "forest.pickle").read_bytes())
    table = read_table()
    for tree, rows in zip(forest, forest.estimators_samples_, strict=True):
        counts = np.bincount(rows, minlength=len(table))
        again = clone(tree).fit(table[FEATURES], table["grade"], counts)
        assert_array_equal(again.tree_.feature, tree.tree_.feature)


def test_the_idle_seed_of_a_stump_changes_no_other_seed(two_classes):
    def seeds(inner):
        model = BaggingClassifier(inner, 3, random_state=0).fit(*two_classes)
        return [member.random_state for member in model]

    assert seeds(BaggingClassifier(Stump(), 2)) == seeds(LogisticRegression())
