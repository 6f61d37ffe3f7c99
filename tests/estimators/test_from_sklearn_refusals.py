"""What from_sklearn cannot take gets an error that names the cause."""

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from adaboost_cpp import RandomForestClassifier, Tree, from_sklearn

X = np.random.default_rng(0).integers(0, 4, (40, 3)).astype(float)
y = (X.sum(axis=1) > 4).astype(int)


class CautiousForest(ensemble.RandomForestClassifier):
    def predict(self, X):
        return self.predict_proba(X)[:, 1] > 0.9


class SmoothedTree(DecisionTreeClassifier):
    def predict_proba(self, X, check_input=True):
        return (super().predict_proba(X) + 0.5) / 2


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (make_pipeline(DecisionTreeClassifier()), "Pipeline also transforms X.*last step"),
        (GridSearchCV(DecisionTreeClassifier(), {}, cv=2), "search.*best_estimator_"),
        (ensemble.GradientBoostingClassifier(n_estimators=1), "gradient boosting"),
        (ensemble.IsolationForest(n_estimators=1), "IsolationForest is none of them"),
        (ensemble.BaggingClassifier(GaussianNB(), 2), "members must be.*GaussianNB"),
        (ensemble.AdaBoostClassifier(Tree(1), n_estimators=2), "members must be.*adaboost_cpp"),
        (Tree(), "already one of adaboost_cpp"),
        (CautiousForest(2), "CautiousForest: it overrides predict "),
        (ensemble.BaggingClassifier(SmoothedTree(), 2), "SmoothedTree: it overrides predict_proba"),
    ],
)
def test_another_kind_of_model_is_refused(estimator, cause):
    with pytest.raises(TypeError, match=cause):
        from_sklearn(estimator.fit(X, y))


def test_what_is_not_fitted_is_refused():
    for kind in (ensemble.AdaBoostRegressor, ensemble.ExtraTreesClassifier, DecisionTreeRegressor):
        with pytest.raises(NotFittedError, match=kind.__name__):
            from_sklearn(kind())
        with pytest.raises(TypeError, match="not the class"):
            from_sklearn(kind)


@pytest.mark.parametrize("estimator", [ensemble.RandomForestClassifier(2), DecisionTreeRegressor()])
def test_several_targets_are_refused(estimator):
    with pytest.raises(ValueError, match="multi-output"):
        from_sklearn(estimator.fit(X, np.column_stack([y, y])))


@pytest.mark.parametrize(
    ("kind", "attribute", "value", "cause"),
    [
        (ensemble.AdaBoostClassifier, "algorithm", "SAMME.R", r"SAMME\.R"),
        (ensemble.AdaBoostClassifier, "estimators_", [], "no members"),
        (ensemble.AdaBoostClassifier, "estimator_weights_", np.ones(4), "do not match"),
        (ensemble.AdaBoostClassifier, "estimator_weights_", np.r_[1, 1, np.nan], "not finite"),
        (ensemble.BaggingClassifier, "n_estimators", 5, "changed after the fit"),
        (ensemble.RandomForestClassifier, "feature_names_in_", list("aab"), "same name"),
        (ensemble.RandomForestClassifier, "is_categorical_", np.ones(3, bool), "categorical"),
    ],
)
def test_a_model_that_its_attributes_do_not_describe_is_refused(kind, attribute, value, cause):
    estimator = kind(n_estimators=3, random_state=0).fit(X, y)
    setattr(estimator, attribute, value)
    with pytest.raises(ValueError, match=cause):
        from_sklearn(estimator)


@pytest.mark.parametrize(
    ("array", "value", "cause"),
    [
        ("value", 7, "before 1.4"),
        ("value", -1, "negative weights"),
        ("value", np.nan, "NaN"),
        ("children_right", 0, "do not form a tree"),
        ("feature", 3, "feature is out of range"),
    ],
)
def test_an_unsound_tree_is_refused(array, value, cause):
    tree = DecisionTreeClassifier(max_depth=2).fit(X, y)
    getattr(tree.tree_, array)[:] = value
    with pytest.raises(ValueError, match=cause):
        from_sklearn(tree)


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("divisor", 0.0, "not positive"),
        ("features", [np.arange(2)], "features are missing"),
        ("two_shares", np.ones((1, 2)), "size is wrong"),
    ],
)
def test_a_damaged_pickle_of_an_imported_model_is_refused(key, value, cause):
    state = from_sklearn(ensemble.RandomForestClassifier(2).fit(X, y)).__getstate__()
    state["fitted"]["imported"][key] = value
    with pytest.raises(ValueError, match=f"damaged.*{cause}"):
        RandomForestClassifier().__setstate__(state)
