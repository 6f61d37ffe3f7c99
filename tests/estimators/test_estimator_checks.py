"""Every estimator passes scikit-learn's own checks."""

import pytest
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    AdditiveClassifier,
    AdditiveRegressor,
    AutoBoostClassifier,
    AutoBoostRegressor,
    BaggingClassifier,
    BaggingRegressor,
    Perceptron,
    RandomForestClassifier,
    RandomForestRegressor,
    RegressionTree,
    Stump,
    Tree,
)

DRAWS_ROWS = {
    f"check_sample_weight_equivalence_on_{layout}_data": "repeated rows are drawn differently"
    for layout in ("dense", "sparse")
}
EXACT = [
    AdaBoostClassifier(),
    AdaBoostClassifier(Tree(2), n_estimators=5, algorithm="mh"),
    AdditiveClassifier(),
    AdditiveRegressor(),
    AutoBoostClassifier(),
    AutoBoostClassifier(effort="fast"),
    AutoBoostRegressor(),
    AutoBoostRegressor(effort="fast"),
    Stump(),
    Tree(),
    RegressionTree(),
]
SAMPLING = [
    AdaBoostClassifier(DecisionTreeClassifier(max_depth=2, ccp_alpha=1e-9), n_estimators=2),
    AdaBoostRegressor(n_estimators=10),
    BaggingClassifier(),
    BaggingRegressor(),
    RandomForestClassifier(10),
    RandomForestRegressor(10),
    Perceptron(),
]


@pytest.mark.filterwarnings("ignore")  # the checks feed in nonsense on purpose
@pytest.mark.parametrize("estimator", EXACT + SAMPLING, ids=repr)
def test_check_estimator_passes(estimator):
    excused = DRAWS_ROWS if estimator in SAMPLING else None
    results = check_estimator(estimator, expected_failed_checks=excused, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 45


class HeldToTheScores(AdaBoostClassifier):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = False
        return tags


@pytest.mark.filterwarnings("ignore")
def test_the_poor_score_tag_excuses_the_booster_from_one_check_only():
    results = check_estimator(HeldToTheScores(), on_fail=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    assert failed == {"check_class_weight_classifiers"}
