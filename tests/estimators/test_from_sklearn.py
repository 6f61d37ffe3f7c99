"""A model that scikit-learn trained predicts the same as one of ours, and can do what ours can."""

import pickle

import numpy as np
import pandas as pd
import pytest
from exported import assert_exports_agree
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

import adaboost_cpp
from adaboost_cpp import from_sklearn, load

pytestmark = pytest.mark.filterwarnings("ignore:Some inputs do not have OOB scores")

X = np.random.default_rng(0).normal(size=(90, 4))
TARGET = X[:, 0] + X[:, 1] * X[:, 2] + np.random.default_rng(1).normal(0, 0.5, len(X))
GAPS = np.where(np.random.default_rng(2).random(X.shape) < [0.2, 0.2, 0, 0], np.nan, X)
GRID = np.indices((3, 3, 3)).reshape(3, -1).T.astype(float)
DRAWS = {"n_estimators": 4, "max_features": 3, "bootstrap_features": True}
CLASSIFIERS = {
    "stumps": ensemble.AdaBoostClassifier(n_estimators=6),
    "boosted": ensemble.AdaBoostClassifier(ExtraTreeClassifier(max_depth=3), n_estimators=4),
    "bag": ensemble.BaggingClassifier(DecisionTreeClassifier(max_depth=3), **DRAWS),
    "forest": ensemble.RandomForestClassifier(4, max_leaf_nodes=9, class_weight="balanced"),
    "extra": ensemble.ExtraTreesClassifier(4),
    "tree": DecisionTreeClassifier(ccp_alpha=0.01),
}
REGRESSORS = {
    "r2": ensemble.AdaBoostRegressor(n_estimators=5, loss="square"),
    "mean bag": ensemble.BaggingRegressor(**DRAWS),
    "mean forest": ensemble.RandomForestRegressor(3, criterion="absolute_error", max_depth=4),
    "mean extra": ensemble.ExtraTreesRegressor(3, max_leaf_nodes=12),
    "mean tree": ExtraTreeRegressor(),
}
CASES = [(name, n) for name in CLASSIFIERS for n in (2, 3)] + [(name, 0) for name in REGRESSORS]
METHODS = ["predict", "predict_proba", "decision_function"]


def targets(n_classes):
    return np.digitize(TARGET, [-0.4, 0.6][: n_classes - 1]) if n_classes else TARGET


def trained(name, y, rows=X, **options):
    return (
        clone((CLASSIFIERS | REGRESSORS)[name]).set_params(random_state=0).fit(rows, y, **options)
    )


def assert_same(ours, theirs, rows, staged=True):
    for method in METHODS + [f"staged_{method}" for method in METHODS if staged]:
        if hasattr(theirs, method):
            found, expected = (np.array([*getattr(m, method)(rows)]) for m in (ours, theirs))
            if is_classifier(theirs) and method.endswith("predict"):
                assert_array_equal(found, expected, strict=True, err_msg=method)
            else:
                assert_allclose(found, expected, rtol=1e-13, atol=1e-13, err_msg=method)


def beside_thresholds(model):
    """Rows with all values on a threshold, on its float32 neighbours, midway between those, or one
    float64 step from any of these."""
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    cuts = np.concatenate([tree.threshold[tree.feature >= 0] for tree in trees])
    nearest = cuts[np.isfinite(cuts)].astype(np.float32)
    values = [cuts[np.isfinite(cuts)], nearest.astype(float)]
    for side in np.float32([-np.inf, np.inf]):
        neighbours = np.nextafter(nearest, side).astype(float)
        values += [neighbours, (neighbours + nearest) / 2]
    values = np.concatenate(values)
    values = np.concatenate([values, np.nextafter(values, -np.inf), np.nextafter(values, np.inf)])
    return values[:, None].repeat(model.n_features_in_, axis=1)


@pytest.mark.parametrize(("name", "n_classes"), CASES)
def test_it_predicts_as_scikit_learn_does(name, n_classes):
    theirs = trained(name, targets(n_classes), sample_weight=1 + np.arange(len(X)) % 3)
    ours, rows = from_sklearn(theirs), np.vstack([X, beside_thresholds(theirs)])
    for given in (rows, rows.astype(np.float32), sparse.csr_array(X * (X > 0)), X[:1]):
        assert_same(ours, theirs, given)
    assert_same(ours.set_params(backend="reference"), theirs, X)
    if hasattr(theirs, "feature_importances_"):
        assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-12)


@pytest.mark.parametrize("rows", [X, GAPS], ids=["trained without gaps", "trained with gaps"])
@pytest.mark.parametrize("name", ["bag", "forest", "extra", "tree", "mean bag", "mean extra"])
def test_missing_values_go_the_same_way(name, rows):
    theirs = trained(name, targets(3 * (name in CLASSIFIERS)), rows)
    assert_same(from_sklearn(theirs), theirs, np.vstack([GAPS, GAPS[:, ::-1]]))


@pytest.mark.parametrize("scale", [1e-6, 1e9, 1e37])
def test_thresholds_of_any_size_are_moved_exactly(scale):
    theirs = DecisionTreeRegressor().fit(X[:, :1] * scale, TARGET)
    with np.errstate(all="raise"):
        ours = from_sklearn(theirs)
    rows = np.clip(beside_thresholds(theirs), -1e38, 1e38)
    with np.errstate(all="ignore"):  # scikit-learn adds up X to look for infinity.
        assert_array_equal(ours.predict(rows), theirs.predict(rows))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model", [ensemble.RandomForestClassifier(10), DecisionTreeClassifier(min_samples_leaf=7)]
)
def test_the_probabilities_of_a_tree_or_of_pure_leaves_agree_to_the_bit(model, n_classes):
    theirs = clone(model).set_params(random_state=0).fit(X, targets(n_classes))
    ours = pickle.loads(pickle.dumps(from_sklearn(theirs)))
    assert_array_equal(ours.predict_proba(GAPS), theirs.predict_proba(GAPS))


def tied_forest(shares):
    """A forest whose trees are single leaves with these counts of each class."""
    forest = ensemble.RandomForestClassifier(1).fit(GRID, np.arange(27) % len(shares[0]))
    rows, classes = np.zeros((len(shares[0]), 3)), forest.classes_
    forest.estimators_ = [DecisionTreeClassifier().fit(rows, classes, own) for own in shares]
    return forest


@pytest.mark.parametrize("n_classes", [2, 3])
def test_classes_that_tie_on_paper_get_the_label_of_scikit_learns_rounding(n_classes, tmp_path):
    rng, labels = np.random.default_rng(0), set()
    for _ in range(12):
        counts = rng.integers(1, 9, (5, n_classes))
        shares = np.vstack([np.roll(counts, shift, axis=1) for shift in range(n_classes)])
        theirs = tied_forest(rng.permutation(shares))
        from_sklearn(theirs).save(tmp_path / "model.json")
        ours = load(tmp_path / "model.json")
        assert_same(ours, theirs, GRID[:2])
        assert_array_equal(ours.predict_proba(GRID[:2]).argmax(axis=1), ours.predict(GRID[:2]))
        labels.add(ours.predict(GRID[:1]).item())
    assert len(labels) > 1


@pytest.mark.parametrize("n_classes", [2, 3])
def test_boosted_votes_that_tie_on_paper_do_too(n_classes):
    rng = np.random.default_rng(0)
    theirs = ensemble.AdaBoostClassifier(n_estimators=8, random_state=0).fit(X, targets(n_classes))
    for _ in range(5):
        theirs.estimator_weights_ = np.log(rng.choice([2, 3, 4, 6], 8))
        ours = from_sklearn(theirs)
        assert_same(ours, theirs, X)
        assert_same(ours, theirs, sparse.csc_array(X))


@pytest.mark.parametrize(
    "labels", [np.array(["no", "yes"]), np.array(["a", "b"], object), np.array([False, True])]
)
@pytest.mark.parametrize("name", ["stumps", "bag", "forest", "tree"])
def test_labels_and_column_names_are_kept(name, labels):
    frame = pd.DataFrame(X, columns=list("abcd")).assign(e=X[:, 0] > 0, f=np.arange(len(X)))
    theirs = trained(name, labels[targets(2)], frame)
    ours = from_sklearn(theirs)
    assert_array_equal(ours.predict(frame), theirs.predict(frame), strict=True)
    assert_array_equal(ours.feature_names_in_, theirs.feature_names_in_)
    with pytest.raises(ValueError, match="same order"):
        ours.predict(frame[list("fedcba")])


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_one_class_is_always_predicted(name):
    theirs = trained(name, np.full(len(X), "only"))
    assert_same(pickle.loads(pickle.dumps(from_sklearn(theirs))), theirs, X, staged=False)


def test_a_member_that_missed_a_class_gives_it_no_share():
    class Unweighted(DecisionTreeClassifier):
        def fit(self, X, y):  # The bag then gives it only the rows that it drew.
            return super().fit(X, y)

    theirs = ensemble.BaggingClassifier(Unweighted(), 12, max_samples=3, random_state=0)
    theirs.fit(X, targets(3))
    assert {len(tree.classes_) for tree in theirs} == {1, 2, 3}
    assert_same(from_sklearn(theirs), theirs, X)


def test_a_booster_that_stopped_early_keeps_its_record():
    theirs = ensemble.AdaBoostClassifier(DecisionTreeClassifier(max_depth=5), random_state=0)
    ours = from_sklearn(theirs.fit(X[:40], targets(2)[:40]))
    assert len(ours) == len(theirs) < 50
    assert_same(ours, theirs, X)
    assert_array_equal(ours.estimator_weights_, theirs.estimator_weights_)
    assert_array_equal(ours.estimator_errors_, theirs.estimator_errors_)
    assert f"kept {len(theirs)} of 50" in ours.stop_reason_


def test_a_regressor_of_one_useless_member_predicts_by_it():
    theirs = ensemble.AdaBoostRegressor(random_state=0).fit(np.zeros((40, 1)), np.arange(40) % 2)
    assert not theirs.estimator_weights_.any()
    assert_same(from_sklearn(theirs), theirs, X[:, :1])


def test_a_tree_that_was_pruned_by_hand_loses_the_nodes_that_nothing_leads_to():
    theirs = DecisionTreeClassifier(random_state=0).fit(X, targets(3))
    theirs.tree_.children_left[1] = theirs.tree_.children_right[1] = -1
    ours = from_sklearn(theirs)
    assert ours.tree_.node_count < theirs.tree_.node_count
    assert_same(ours, theirs, X)


def test_a_forest_of_many_blocks_keeps_its_order(monkeypatch):
    monkeypatch.setattr("adaboost_cpp._io.sklearn_trees._BLOCK_VALUES", 1)
    theirs = trained("forest", targets(2))
    assert_same(from_sklearn(theirs), theirs, X)


@pytest.mark.parametrize(("name", "n_classes"), CASES)
def test_it_is_stored_explained_and_fitted_again(name, n_classes, tmp_path):
    theirs = trained(name, targets(n_classes))
    ours = from_sklearn(theirs)
    copies = [pickle.loads(pickle.dumps(ours))]
    if "tree" not in name:
        ours.save(tmp_path / "model.json")
        copies.append(load(tmp_path / "model.json"))
    for other in copies:
        assert repr(other) == repr(ours)
        assert_same(other, theirs, X)
    if name != "r2":
        method = next(method for method in METHODS[::-1] if hasattr(theirs, method))
        explanation, expected = ours.explain(X), getattr(theirs, method)(X)
        expected = expected[:, 1] if expected.shape[1:] == (2,) else expected
        assert_allclose(explanation.values.sum(1) + explanation.base_values, expected, atol=1e-12)
    y = targets(n_classes)
    assert clone(ours).fit(X, y).score(X, y) > theirs.score(X, y) - 0.3


@pytest.mark.parametrize(("name", "n_classes"), [("stumps", 2), ("extra", 3), ("mean bag", 0)])
def test_its_exports_agree(name, n_classes):
    theirs = trained(name, targets(n_classes))
    assert_exports_agree(from_sklearn(theirs), beside_thresholds(theirs).astype(np.float32))


def test_stumps_have_a_scorecard():
    ours = from_sklearn(trained("stumps", targets(2), pd.DataFrame(X, columns=list("abcd"))))
    assert type(ours[0]) is adaboost_cpp.Stump
    assert "abcd"[ours[0].feature_] in str(ours.scorecard())


@pytest.mark.parametrize("name", ["bag", "mean bag"])
def test_each_member_of_a_bag_takes_its_own_columns(name):
    theirs = trained(name, targets(3 * (name == "bag")))
    ours = pickle.loads(pickle.dumps(from_sklearn(theirs)))
    for index, (own, drawn) in enumerate(
        zip(ours.estimators_features_, theirs.estimators_features_, strict=True)
    ):
        assert own.tolist() == sorted(set(drawn))
        assert_array_equal(ours[index].predict(X[:, own]), theirs[index].predict(X[:, drawn]))
        assert ours[index].random_state is None


def test_a_tree_keeps_its_nodes():
    theirs = DecisionTreeClassifier(max_depth=4, class_weight={0: 3}).fit(X, targets(3))
    ours = from_sklearn(theirs)
    assert repr(ours) == "Tree(class_weight={0: 3}, criterion='gini', max_depth=4)"
    assert_array_equal(ours.apply(X), theirs.apply(X))
    for array in ("feature", "children_right", "n_node_samples", "value", "impurity"):
        assert_allclose(getattr(ours.tree_, array), getattr(theirs.tree_, array), atol=1e-12)


@pytest.mark.parametrize("name", ["forest", "tree", "mean forest"])
def test_monotonic_constraints_are_kept(name):
    model = clone((CLASSIFIERS | REGRESSORS)[name])
    model.set_params(monotonic_cst=np.array([1, 0, -1, 0]), random_state=0)
    theirs = model.fit(X, targets(2 * (name in CLASSIFIERS)))
    ours = pickle.loads(pickle.dumps(from_sklearn(theirs)))
    assert list(ours.monotonic_cst) == [1, 0, -1, 0]
    assert_same(ours, theirs, X)


def test_the_class_weights_of_a_bags_tree_get_the_labels_for_keys():
    theirs = ensemble.BaggingClassifier(DecisionTreeClassifier(class_weight={1: 5}), 2)
    ours = from_sklearn(theirs.fit(X, np.array(["no", "yes"])[targets(2)]))
    assert ours.estimator.class_weight == {"no": 1, "yes": 5}
    assert theirs.estimator.class_weight == {1: 5}


def test_out_of_bag_results_are_kept_and_the_samples_are_not():
    theirs = ensemble.RandomForestClassifier(8, oob_score=True, random_state=0).fit(X, targets(3))
    ours = pickle.loads(pickle.dumps(from_sklearn(theirs)))
    assert ours.oob_score_ == theirs.oob_score_
    assert_array_equal(ours.oob_decision_function_, theirs.oob_decision_function_)
    with pytest.raises(AttributeError, match="not kept by from_sklearn"):
        _ = ours.estimators_samples_


@pytest.mark.parametrize("name", ["stumps", "forest"])
def test_a_warm_start_is_refused_and_leaves_the_model(name):
    theirs = trained(name, targets(2))
    ours = from_sklearn(theirs).set_params(warm_start=True, n_estimators=9)
    with pytest.raises(ValueError, match="cannot continue a model that scikit-learn trained"):
        ours.fit(X, targets(2))
    assert_same(ours, theirs, X)
