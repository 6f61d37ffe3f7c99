"""A knob that is set is obeyed, and the fitted attributes say what was done."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss

from adaboost_cpp import AutoBoostClassifier, AutoBoostRegressor

both_efforts = pytest.mark.parametrize("effort", ["fast", "default"])
PLAIN = {
    "n_estimators": 8,
    "learning_rate": 0.3,
    "max_leaf_nodes": 6,
    "min_samples_leaf": 10,
    "max_features": 1.0,
    "subsample": 1.0,
    "l2_regularization": 2.0,
    "n_bags": 1,
    "max_bins": 255,
}


def plain(**changes):
    return AutoBoostRegressor(random_state=0, **PLAIN | changes)


def nodes(model):
    return model._fitted.model.trees


def roots(model):
    """Each tree is binary, so it ends where its leaves outnumber its splits."""
    ended = np.cumsum(np.where(nodes(model).feature < 0, 1, -1))
    ends = [np.argmax(ended == count) + 1 for count in range(1, model.n_estimators_)]
    return np.array([0, *ends])


@pytest.mark.parametrize("loss", ["log_loss", "squared_error", "poisson", "gamma"])
def test_with_every_knob_set_it_is_scikit_learns_histogram_boosting(loss):
    rng = np.random.default_rng(0)
    X = rng.integers(12, size=(600, 4)).astype(float)
    y = np.exp((X[:, 0] - X[:, 1] * (X[:, 2] > 5)) / 8 + 0.3 * rng.normal(size=600))
    y /= y.mean()  # Under the Poisson loss, our penalty counts in rows of the mean target.
    names = "learning_rate", "max_leaf_nodes", "min_samples_leaf", "l2_regularization"
    shared = {name: PLAIN[name] for name in names} | {"max_iter": PLAIN["n_estimators"]}
    if loss == "log_loss":
        ours = AutoBoostClassifier(**PLAIN).fit(X, y > 1).decision_function(X)
        theirs = HistGradientBoostingClassifier(**shared).fit(X, y > 1).decision_function(X)
    else:
        ours = plain(loss=loss).fit(X, y).predict(X)
        theirs = HistGradientBoostingRegressor(loss=loss, **shared).fit(X, y).predict(X)
    assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5)


def test_a_plain_booster_holds_no_row_out(quantities):
    model = plain().fit(*quantities)
    assert model.settings_ == PLAIN
    assert nodes(model).rows[roots(model)].tolist() == [200] * 8
    assert (model.validation_loss_, len(model.history_["validation_loss"])) == (None, 0)


@both_efforts
def test_every_tree_keeps_to_the_leaves_and_their_rows(quantities, effort):
    model = AutoBoostRegressor(effort=effort, max_leaf_nodes=3, min_samples_leaf=25, random_state=0)
    trees = nodes(model.fit(*quantities))
    assert np.diff([*roots(model), len(trees.feature)]).max() == 5
    assert trees.rows.min() >= 25


@both_efforts
@pytest.mark.parametrize("knob", sorted(PLAIN.keys() - {"n_bags"}))
def test_every_booster_takes_a_knob_that_is_set_alone(quantities, effort, knob):
    model = AutoBoostRegressor(effort=effort, random_state=0, **{knob: PLAIN[knob]})
    model.fit(quantities[0][:60], quantities[1][:60])
    assert {settings[knob] for settings in [model.settings_, *model.boosters_]} == {PLAIN[knob]}


def test_boosting_goes_on_after_a_root_that_drew_no_useful_feature():
    X = np.column_stack([np.arange(40), np.arange(40) == 0])
    model = plain(n_estimators=40, max_features=0.5, min_samples_leaf=2).fit(X, X[:, 0])
    assert model.score(X, X[:, 0]) > 0.95


def test_the_bins_limit_the_cuts(quantities):
    X, y = quantities[0][:, 3:4], quantities[1]
    assert len(np.unique(plain(max_bins=4).fit(X, y).predict(X))) == 4


def test_each_tree_sees_its_share_of_the_rows(quantities):
    model = plain(subsample=0.5).fit(*quantities)
    assert_allclose(nodes(model).rows[roots(model)], 100, atol=25)


def test_each_node_sees_its_share_or_number_of_the_features(quantities):
    X, y = quantities[0], quantities[0][:, 2]
    models = [plain(n_estimators=30, max_features=n).fit(X, y) for n in (1, 1 / 6, 1.0, 99)]
    one, sixth, whole, more = (nodes(model).feature[roots(model)] for model in models)
    assert_array_equal(one, sixth)
    assert_array_equal(whole, more)
    assert (set(one), set(whole[:8])) == (set(range(6)), {2})


@both_efforts
@pytest.mark.parametrize("bags", [1, 2, 9])
def test_there_are_as_many_boosters_as_bags(quantities, effort, bags):
    model = AutoBoostRegressor(effort=effort, n_bags=bags, n_estimators=4).fit(*quantities)
    assert_allclose([booster["share"] for booster in model.boosters_], [1 / bags] * bags)
    assert (model.settings_["n_bags"], model.n_estimators_) == (bags, 4 * bags)


@both_efforts
def test_the_attributes_describe_the_blend(three_classes, effort):
    model = AutoBoostClassifier(effort=effort, random_state=0).fit(*three_classes)
    assert model.settings_.keys() == PLAIN.keys()
    assert "auto" not in model.settings_.values()
    assert (len(model.boosters_) == 1) == (effort == "fast")
    assert sum(booster["share"] for booster in model.boosters_) == pytest.approx(1)
    assert sum(booster["n_estimators"] for booster in model.boosters_) == model.n_estimators_
    curve, kept = model.history_["validation_loss"], model.settings_["n_estimators"]
    assert len(curve) > kept
    assert curve[kept - 1] == pytest.approx(curve.min(), rel=0.01)
    AutoBoostClassifier(**model.settings_).fit(*three_classes)


@both_efforts
@pytest.mark.parametrize("absent", [None, 1])
def test_validation_rows_replace_the_folds(three_classes, effort, absent):
    X, y = three_classes
    held = 150 + np.flatnonzero(y[150:] != absent)
    model = AutoBoostClassifier(effort=effort, random_state=0)
    model.fit(X[:150], y[:150], X_val=X[held], y_val=y[held], sample_weight_val=held % 3)
    assert set(nodes(model).rows[roots(model)]) == {150}
    shares = model.predict_proba(X[held])
    expected = log_loss(y[held], shares, sample_weight=held % 3, labels=[0, 1, 2])
    assert model.validation_loss_ == pytest.approx(expected)


@pytest.mark.parametrize(
    "wrong",
    [
        {"effort": "best"},
        {"loss": "log_loss"},
        {"loss": "quantile"},
        {"quantile": 0.9},
        {"quantile": 1.0, "loss": "quantile"},
        {"n_estimators": 0},
        {"n_estimators": None},
        {"learning_rate": np.nan},
        {"max_leaf_nodes": 1},
        {"min_samples_leaf": 0.5},
        {"max_features": "sqrt"},
        {"subsample": 0},
        {"l2_regularization": -1},
        {"n_bags": 2.5},
        {"max_bins": 1},
        {"backend": "gpu"},
    ],
    ids=str,
)
def test_a_wrong_parameter_is_named(quantities, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        AutoBoostRegressor(**wrong).fit(*quantities)


@pytest.mark.parametrize(
    ("model", "y", "words"),
    [
        (AutoBoostRegressor(loss="poisson"), [1, 2, -1, 3], "Poisson .* not negative"),
        (AutoBoostRegressor(loss="gamma"), [1, 2, 0, 3], "gamma .* above 0"),
        (AutoBoostRegressor(), [1, 2, np.nan, 3], "NaN"),
        (AutoBoostRegressor(), list("abab"), "y must hold numbers"),
        (AutoBoostClassifier(), [0.5, 1.2, 2.1, 3.3], "use a regressor"),
        (AutoBoostClassifier(), np.eye(4, dtype=int), "MultiOutputClassifier"),
    ],
)
def test_a_wrong_target_is_explained(model, y, words):
    with pytest.raises(ValueError, match=words):
        model.fit(np.eye(4), y)
