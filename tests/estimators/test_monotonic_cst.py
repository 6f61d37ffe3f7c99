"""The ``monotonic_cst`` parameter: its forms, its errors, and that it is stored."""

import pickle

import numpy as np
import pandas as pd
import pytest
from monotone import assert_monotone, wavy
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

from adaboost_cpp import (
    AdaBoostClassifier,
    AutoBoostClassifier,
    AutoBoostRegressor,
    RandomForestClassifier,
    RegressionTree,
    Stump,
    Tree,
    load,
)

BY_NAME = {"a": 1, "b": -1}
FORMS = [BY_NAME, np.array([1, -1, 0, 0]), (1.0, -1.0, 0, 0), pd.Series({"b": -1, "a": 1})]
MODELS = {
    "forest": lambda cst: RandomForestClassifier(3, monotonic_cst=cst, random_state=0),
    "adaboost": lambda cst: AdaBoostClassifier(Tree(monotonic_cst=cst), n_estimators=3),
    "autoboost": lambda cst: AutoBoostClassifier(
        effort="fast", n_estimators=3, monotonic_cst=cst, random_state=0
    ),
}


@pytest.fixture
def table():
    X, y = wavy(150, gaps=0)
    return pd.DataFrame(X, columns=[*"abcd"]), np.where(y > 0, "yes", "no")


@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
def test_every_form_gives_one_model_that_can_be_cloned_saved_and_pickled(table, make, tmp_path):
    X, y = table
    expected = make([1, -1, 0, 0]).fit(X, y).predict_proba(X)
    for form in FORMS:
        model = clone(make(form)).fit(X, y)
        model.save(tmp_path / "model.json")
        for copy in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
            assert_array_equal(copy.predict_proba(X), expected)
            assert_array_equal(clone(copy).fit(X, y).predict_proba(X), expected)


def test_integers_are_names_where_there_are_such_columns_and_otherwise_positions(table, tmp_path):
    X, y = table[0].to_numpy(), table[1]
    expected = MODELS["forest"]([1, 0, 0, -1]).fit(X, y).predict_proba(X)
    named = pd.DataFrame(X, columns=[7, 0, 8, 9])
    for data, signs in ((X, {0: 1, 3: -1}), (named, {7: 1, 3: -1})):
        MODELS["forest"](signs).fit(data, y).save(tmp_path / "model.json")
        model = load(tmp_path / "model.json")
        assert model.monotonic_cst == signs
        assert_array_equal(model.predict_proba(data), expected)


def test_zeros_constrain_nothing_and_allow_many_classes(three_classes):
    X, y = three_classes
    free, zeros = (MODELS["forest"](cst).fit(X, y) for cst in (None, [0] * 6))
    assert_array_equal(zeros.predict_proba(X), free.predict_proba(X))


@pytest.mark.parametrize("make", [*MODELS.values(), lambda cst: Stump(monotonic_cst=cst)])
def test_a_constraint_that_cannot_hold_is_refused_by_name(table, make):
    X, y = table
    for cst, rows, labels, complaint in [
        ({"z": 1}, X, y, "names 'z', which is no column"),
        ({0: 1}, X, y, "names 0, which is no column"),
        ({"a": 1}, X.to_numpy(), y, "X has no names"),
        ([1, 0], X, y, "2 entries, but X has 4 features"),
        ({"b": 2}, X, y, "is 2 for column 'b'"),
        ([0, "up", 0, 0], X, y, "is 'up' for column 'b'"),
        ({"c": 1}, X.assign(c=y), y, "column 'c', which is categorical"),
        ({"a": 1}, X, np.arange(150) % 3, "column 'a', which needs two classes, but y has 3"),
        ("a", X, y, "must be None or a dict"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            make(cst).fit(rows, labels)


def test_a_matrix_of_labels_cannot_be_constrained(table):
    model = MODELS["adaboost"](BY_NAME).set_params(algorithm="mh")
    with pytest.raises(ValueError, match="y is a matrix of labels"):
        model.fit(table[0], table[0].to_numpy()[:, :2] > 0)


def test_a_warm_start_may_drop_a_constraint_but_not_add_one(table):
    forest = MODELS["forest"](np.array([1, -1, 0, 0])).set_params(warm_start=True).fit(*table)
    forest.set_params(n_estimators=4).fit(*table)
    forest.set_params(n_estimators=5, monotonic_cst={"a": 1}).fit(*table)
    assert_monotone(forest, table[0], {"a": 1})
    with pytest.raises(ValueError, match="cannot make the model monotone in 'b'"):
        forest.set_params(n_estimators=6, monotonic_cst=BY_NAME).fit(*table)


def test_a_constrained_tree_of_scikit_learn_runs_on_the_engine(table):
    theirs = DecisionTreeClassifier(max_depth=3, monotonic_cst=[1, -1, 0, 0])
    model = AdaBoostClassifier(theirs, n_estimators=3).fit(*table)
    assert isinstance(model[0], Tree)
    assert_monotone(model, table[0], BY_NAME)


def test_a_forest_that_scikit_learn_prunes_takes_names_too(table):
    forest = MODELS["forest"](BY_NAME).set_params(ccp_alpha=1e-3).fit(*table)
    assert type(forest[0]) is DecisionTreeClassifier
    assert_monotone(forest, table[0], BY_NAME, tolerance=1e-15)


def test_a_constraint_follows_its_column_when_rare_ones_are_left_out():
    X, y = wavy(200, gaps=0)
    wide = sparse.hstack([sparse.csr_array((200, 1100)), X], format="csr")
    model = AutoBoostRegressor(effort="fast", n_estimators=5, monotonic_cst={1100: 1, 1101: -1})
    model.set_params(random_state=0).fit(wide, y)
    assert_monotone(
        model, X, [1, -1, 0, 0], lambda rows: model.predict(np.pad(rows, ((0, 0), (1100, 0))))
    )


def test_a_date_can_be_constrained():
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=4)})
    tree = RegressionTree(monotonic_cst={"day": 1}).fit(X, [0, 3, 1, 4])
    assert_array_equal(tree.predict(X), [0, 2, 2, 4])
