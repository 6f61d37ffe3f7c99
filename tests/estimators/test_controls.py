"""Early stopping, warm starts, imbalance, label matrices and probabilities."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.metrics import f1_score, log_loss, recall_score, roc_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.class_weight import compute_sample_weight

import adaboost_cpp
from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    Perceptron,
    RandomForestClassifier,
    RandomForestRegressor,
    Stump,
    Tree,
)
from adaboost_cpp._engine.native import staged_medians
from adaboost_cpp.reference import weighted_medians

ALGORITHMS = ["samme", "m1", "m2", "samme.r", "real", "mr", "gentle", "logit"]


@pytest.fixture
def rare():
    return make_classification(1500, 6, weights=[0.93], class_sep=0.6, random_state=0)


@pytest.mark.parametrize("algorithm", ["samme", "gentle", "r2"])
def test_early_stopping_keeps_the_best_round(three_classes, algorithm):
    X, y = three_classes
    model = AdaBoostClassifier(Tree(2), algorithm=algorithm)
    if algorithm == "r2":
        model, y = AdaBoostRegressor(learning_rate=0.3), 3 * X[:, 0] + y
    model.set_params(n_estimators=60, n_iter_no_change=5, random_state=0)
    data = {"X": X[:160], "y": y[:160], "X_val": X[160:], "y_val": y[160:]}
    watched = clone(model).fit(**data)
    stopped = clone(model).set_params(early_stopping=True).fit(**data)

    kept, losses = len(stopped), watched.history_["validation_loss"]
    assert len(losses) == 60 > kept + 5
    assert losses[: kept + 5].argmin() == kept - 1
    assert f"round {kept}" in stopped.stop_reason_
    assert {len(values) for values in stopped.history_.values()} == {kept}
    assert_array_equal(stopped.predict(X), list(watched.staged_predict(X))[kept - 1])


def test_held_out_rows_are_a_seeded_share_of_each_class(rare):
    X, y = rare
    model = AdaBoostClassifier(GaussianNB(), n_estimators=1, early_stopping=True, random_state=0)
    first, second = (clone(model).set_params(validation_fraction=0.2).fit(X, y) for _ in "ab")
    assert_allclose(first[0].class_count_, 0.8 * np.bincount(y), atol=0.5)
    assert_array_equal(first.predict_proba(X), second.predict_proba(X))


def test_a_class_of_one_row_is_not_held_out(two_classes):
    X, y = two_classes
    y[0] = 2
    model = AdaBoostClassifier(Tree(4), early_stopping=True, random_state=0).fit(X, y)
    assert model[0].tree_.value[0, 0, 2] > 0


def test_validation_rows_are_checked(customers):
    frame, y = customers
    for given, cause in [
        ({"X_val": frame}, "together"),
        ({"X_val": frame.drop(columns="city"), "y_val": y}, "X_val does not match"),
        ({"X_val": frame, "y_val": y[1:]}, "y_val has 299"),
        ({"X_val": frame, "y_val": ["other"] * 300}, "y_val has the label 'other'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            AdaBoostClassifier().fit(frame, y, **given)


def test_training_stops_at_the_target_error(two_classes):
    model = AdaBoostClassifier(n_estimators=500, target_train_error=0.1).fit(*two_classes)
    *earlier, last = model.staged_score(*two_classes)
    assert max(earlier) < 0.9 <= last
    assert "target_train_error" in model.stop_reason_


GROWING = [
    *(AdaBoostClassifier(Tree(4), algorithm=algorithm) for algorithm in ALGORITHMS),
    AdaBoostClassifier(),
    AdaBoostClassifier(Perceptron(), subsample=0.7, class_weight="balanced"),
    AdaBoostClassifier(algorithm="gentle", early_stopping=True, validation_fraction=0.3),
    AdaBoostRegressor(learning_rate=0.2),
    BaggingClassifier(max_features=0.5),
    RandomForestClassifier(),
    RandomForestRegressor(),
]


@pytest.mark.parametrize("model", GROWING, ids=repr)
def test_growing_in_steps_and_through_a_file_gives_the_model_of_one_fit(
    model, three_classes, tmp_path
):
    X, y = three_classes
    model = clone(model).set_params(random_state=0)
    whole = clone(model).set_params(n_estimators=9).fit(X, y)
    model.set_params(warm_start=True, n_estimators=2).fit(X, y)
    model.set_params(n_estimators=5).fit(X, y).save(tmp_path / "half.json")
    grown = adaboost_cpp.load(tmp_path / "half.json").set_params(n_estimators=9).fit(X, y)

    assert len(grown) == len(whole) > 5
    method = "predict_proba" if hasattr(model, "classes_") else "predict"
    assert_allclose(getattr(grown, method)(X), getattr(whole, method)(X), atol=1e-9)
    for name, values in getattr(whole, "history_", {}).items():
        assert_allclose(grown.history_[name], values, atol=1e-9)


def test_a_warm_start_on_new_data_mends_mistakes_and_keeps_the_old_members(backend, customers):
    frame, y = customers
    model = AdaBoostClassifier(n_estimators=8, warm_start=True, backend=backend).fit(frame, y)
    new_y = np.where(frame.city == "Lima", "stays", y)
    before, score = model.decision_function(frame), model.score(frame, new_y)
    model.set_params(n_estimators=25, estimator=Tree(2)).fit(frame[100:], new_y[100:])
    assert_allclose(list(model.staged_decision_function(frame))[7], before, atol=1e-12)
    assert [type(member).__name__ for member in model[7:9]] == ["Stump", "Tree"]
    assert model.score(frame[:100], new_y[:100]) > score


@pytest.mark.parametrize(
    "model",
    [
        AdaBoostClassifier(Tree(2), subsample="balanced"),
        AdaBoostClassifier(algorithm="mh"),
        AdaBoostClassifier(Perceptron(), class_weight="balanced"),
        RandomForestClassifier(class_weight="balanced_subsample"),
    ],
    ids=repr,
)
def test_a_warm_start_may_lack_a_class(backend, model, three_classes):
    X, y = three_classes
    model = clone(model).set_params(n_estimators=2, warm_start=True, backend=backend)
    model.set_params(random_state=0).fit(X, y).set_params(n_estimators=4).fit(X[y != 1], y[y != 1])
    assert len(model) == 4
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.score(X[y != 1], y[y != 1]) > 0.6


def test_a_warm_start_refuses_what_it_cannot_continue(three_classes):
    X, y = three_classes
    model = AdaBoostClassifier(n_estimators=4, warm_start=True).fit(X, y, y != 1)
    with pytest.warns(UserWarning, match="without increasing n_estimators"):
        model.fit(X, y, y != 1)
    with pytest.raises(ValueError, match="larger or equal"):
        model.set_params(n_estimators=3).fit(X, y)
    with pytest.raises(ValueError, match="class 1, which had no weight"):
        model.set_params(n_estimators=8).fit(X, y)
    with pytest.raises(ValueError, match="label 3"):
        model.fit(X, y + 1)
    with pytest.raises(ValueError, match="cannot continue a 'samme' model"):
        model.set_params(algorithm="mh").fit(X, y)
    assert len(model) == 4


@pytest.mark.parametrize("class_weight", ["balanced", {1: 8}, {0: 0.25, 1: 2}])
@pytest.mark.parametrize("kind", [AdaBoostClassifier, RandomForestClassifier])
def test_class_weight_is_a_sample_weight_applied_once(rare, kind, class_weight):
    X, y = rare
    model = kind(n_estimators=10, random_state=0)
    expected = clone(model).fit(X, y, compute_sample_weight(class_weight, y)).predict_proba(X)
    assert_allclose(
        model.set_params(class_weight=class_weight).fit(X, y).predict_proba(X), expected
    )


@pytest.mark.parametrize("class_weight", [{"1": 5}, {1: -1}, {0: 0, 1: 0}, {1: np.nan}])
def test_a_wrong_class_weight_is_refused(rare, class_weight):
    with pytest.raises(ValueError, match="class_weight"):
        AdaBoostClassifier(class_weight=class_weight).fit(*rare)


def test_each_round_sees_its_share_of_the_rows(rare):
    X, y = rare
    half, balanced = (
        AdaBoostClassifier(subsample=share, random_state=0).fit(X, y) for share in (0.5, "balanced")
    )
    assert all(abs(stump.tree_.n_node_samples[0] - 750) <= 1 for stump in half)
    assert {stump.tree_.n_node_samples[0] for stump in balanced} == {2 * y.sum()}
    assert recall_score(y, balanced.predict(X)) > recall_score(y, half.predict(X)) + 0.2


def youden(y, predicted):
    return predicted[y == 1].mean() - predicted[y == 0].mean()


def saving(y, predicted):
    return -np.sum((predicted > y) + 7 * (predicted < y))


@pytest.mark.parametrize(
    ("metric", "merit"),
    [
        ("youden", youden),
        ("f1", f1_score),
        ({"false_positive": 1, "false_negative": 7}, saving),
        ((1, 7), saving),
    ],
)
@pytest.mark.parametrize("kind", [AdaBoostClassifier, RandomForestClassifier])
def test_a_tuned_threshold_is_the_best_one_and_predict_uses_it(rare, kind, metric, merit):
    model = kind(n_estimators=12, random_state=0).fit(rare[0][:900], rare[1][:900])
    X, y = rare[0][900:], rare[1][900:]
    probability = model.predict_proba(X)[:, 1]
    predicted = model.tune_threshold(X, y, metric).predict(X)
    cuts = roc_curve(y, probability)[2]
    assert merit(y, predicted) == pytest.approx(max(merit(y, probability >= cut) for cut in cuts))
    assert_array_equal(predicted, probability > model.threshold_)
    assert_array_equal(model.predict_proba(X)[:, 1], probability)
    assert not hasattr(model.fit(X, y), "threshold_")


@pytest.mark.parametrize("metric", ["f1", {"false_positive": 1, "false_negative": 5}, "youden"])
@pytest.mark.parametrize("names", [("repaid", "default"), ("healthy", "ill"), (1, 0), (2, 1)])
def test_the_threshold_serves_the_positive_class_wherever_it_sorts(rare, metric, names):
    X, y = rare
    labels = np.array(names)[y]
    expected = AdaBoostClassifier(n_estimators=12).fit(X, y).tune_threshold(X, y, metric).predict(X)
    model = AdaBoostClassifier(n_estimators=12).fit(X, labels)
    predicted = model.tune_threshold(X, labels, metric, pos_label=names[1]).predict(X)
    assert_array_equal(predicted == names[1], expected)
    assert_array_equal(predicted, list(model.staged_predict(X))[-1])
    is_second = model.predict_proba(X)[:, 1] > model.threshold_
    assert_array_equal(predicted == model.classes_[1], is_second)


@pytest.mark.parametrize("metric", ["f1", (1, 5)])
def test_only_some_labels_say_which_class_is_positive(rare, metric):
    X, y = rare
    model, thresholds = AdaBoostClassifier(n_estimators=5), set()
    for labels in (y, 2 * y - 1, y == 1, 1.0 * y):
        thresholds.add(model.fit(X, labels).tune_threshold(X, labels, metric).threshold_)
    assert len(thresholds) == 1
    for labels in (y + 1, y.astype(str)):
        with pytest.raises(ValueError, match="Pass pos_label="):
            model.fit(X, labels).tune_threshold(X, labels, metric)
        with pytest.raises(ValueError, match="pos_label has the label 7"):
            model.tune_threshold(X, labels, metric, pos_label=7)
        assert 0 < model.tune_threshold(X, labels).threshold_ < 1


def test_a_row_of_weight_two_tunes_as_two_rows_do(rare):
    X, y = rare
    model, counts = AdaBoostClassifier(n_estimators=12).fit(X, y), np.arange(len(y)) % 3
    expected = model.tune_threshold(X.repeat(counts, axis=0), y.repeat(counts), "f1").threshold_
    assert model.tune_threshold(X, y, "f1", counts).threshold_ == expected


@pytest.mark.parametrize("probability", ["calibrated", "sklearn"])
def test_every_stage_uses_the_tuned_threshold(rare, probability):
    X, y = rare
    model = (
        AdaBoostClassifier(n_estimators=9, probability=probability).fit(X, y).tune_threshold(X, y)
    )
    for labels, shares in zip(model.staged_predict(X), model.staged_predict_proba(X), strict=True):
        assert_array_equal(labels, shares[:, 1] > model.threshold_)


def test_a_threshold_needs_two_classes_and_a_known_metric(two_classes, three_classes):
    X, y = two_classes
    model = AdaBoostClassifier(n_estimators=3).fit(X, y)
    with pytest.raises(ValueError, match="metric must be"):
        model.tune_threshold(X, y, "accuracy")
    with pytest.raises(ValueError, match="both classes"):
        model.tune_threshold(X[y == 0], y[y == 0])
    with pytest.raises(ValueError, match="two classes"):
        model.fit(*three_classes).tune_threshold(*three_classes)


@pytest.mark.parametrize("labels", [2, 4])
@pytest.mark.parametrize("algorithm", ["mh", "mr"])
def test_a_matrix_of_labels_is_learned(algorithm, labels):
    X, Y = make_multilabel_classification(200, 10, n_classes=labels, length=12, random_state=0)
    model = AdaBoostClassifier(Tree(2), algorithm=algorithm).fit(X, Y)
    predicted, decisions = model.predict(X), model.decision_function(X)
    assert_array_equal(predicted, decisions > 0)
    assert_array_equal(predicted, model.predict_proba(X) > 0.5)
    assert_array_equal(predicted, list(model.staged_predict(X))[-1])
    assert model.score(X, Y) == (predicted == Y).all(axis=1).mean()
    one = Y.sum(axis=1) == 1
    assert (decisions[one].argmax(axis=1) == Y[one].argmax(axis=1)).mean() > 0.9
    assert_array_equal(clone(model).fit(X, sparse.csr_array(Y)).predict(X), predicted)
    with pytest.raises(ValueError, match="algorithm='mh' or 'mr'"):
        model.set_params(algorithm="samme").fit(X, Y)


@pytest.mark.parametrize("probability", ["calibrated", "sklearn"])
@pytest.mark.parametrize("data", ["two_classes", "three_classes"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_prediction_is_the_most_probable_class_at_every_stage(
    request, algorithm, data, probability
):
    X, y = request.getfixturevalue(data)
    model = AdaBoostClassifier(Tree(3), n_estimators=8, algorithm=algorithm)
    model.set_params(probability=probability).fit(X, y)
    stages = model.staged_predict(X), model.staged_predict_proba(X), model.staged_score(X, y)
    for labels, shares, score in list(zip(*stages, strict=True)):
        assert_array_equal(labels, shares.argmax(axis=1))
        assert_allclose(shares.sum(axis=1), 1)
        assert score == np.mean(labels == y)
    assert_array_equal(labels, model.predict(X))
    assert_array_equal(shares, model.predict_proba(X))
    assert_allclose(np.exp(model.predict_log_proba(X)), shares)
    margins = model.margins(X, y)
    assert np.abs(margins).max() <= 1
    assert_array_equal((margins > 0)[margins != 0], (labels == y)[margins != 0])


@pytest.mark.parametrize("depth", [1, 4])
def test_calibrated_probabilities_are_near_the_best_scale(depth):
    X, y = make_classification(6000, 8, n_informative=5, n_classes=3, random_state=0)
    model = AdaBoostClassifier(Tree(depth)).fit(X[:4000], y[:4000])
    shares = model.predict_proba(X[4000:])
    powers = [shares**scale for scale in 2 ** np.linspace(-3, 3, 13)]
    best = min(log_loss(y[4000:], p / p.sum(axis=1, keepdims=True)) for p in powers)
    assert log_loss(y[4000:], shares) < 1.25 * best


def test_the_mean_probability_of_a_rare_class_is_near_its_share():
    X, y = make_classification(30_000, 6, weights=[0.999], flip_y=0, random_state=0)
    mean = AdaBoostClassifier().fit(X, y).predict_proba(X)[:, 1].mean()
    assert 1 / 1.5 < mean / y.mean() < 1.5


def test_flipped_labels_have_the_lowest_margins():
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = X.sum(axis=1) > 0
    flipped = np.abs(X.sum(axis=1)).argsort()[-150::50]
    y[flipped] ^= True
    margins = AdaBoostClassifier(n_estimators=30).fit(X, y).margins(X, y)
    assert set(margins.argsort()[:3]) == set(flipped)


@pytest.mark.parametrize(
    "wrong",
    [
        {"n_estimators": 0},
        {"n_estimators": 2.5},
        {"n_estimators": 10**12},
        {"learning_rate": 0},
        {"learning_rate": np.nan},
        {"learning_rate": 10**400},
        {"algorithm": "xgboost"},
        {"subsample": 1.5},
        {"max_bins": 1},
        {"backend": "gpu"},
        {"n_jobs": 0},
        {"random_state": -1},
        {"validation_fraction": 1},
        {"early_stopping": "yes"},
    ],
)
def test_a_wrong_parameter_is_refused_by_name(two_classes, wrong):
    with pytest.raises(ValueError, match=f"'{next(iter(wrong))}' parameter of AdaBoostClassifier"):
        AdaBoostClassifier(**wrong).fit(*two_classes)


@pytest.mark.parametrize("members", [1, 2, 7, 40])
@pytest.mark.parametrize("spread", [0, 5])
def test_running_medians_are_those_of_each_prefix(members, spread):
    rng = np.random.default_rng(0)
    votes = rng.integers(0, 9, (5000, members)).astype(float)
    weights = np.exp(spread * rng.normal(size=members))
    expected = [weighted_medians(votes[:, :end], weights[:end]) for end in range(1, members + 1)]
    votes = staged_medians(votes, weights, 2).T
    assert_array_equal(votes.T, expected)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_stages_of_many_rows_are_those_of_few(customers, classes):
    frame, y = customers
    y = np.where(frame.member & (classes == 3), "member", y)
    model = AdaBoostClassifier([Stump(), Perceptron()], n_estimators=8, random_state=0).fit(
        frame, y
    )
    many = model.staged_decision_function(frame.iloc[np.arange(180_000) % 300])
    few = list(model.staged_decision_function(frame))
    assert_allclose([stage[-300:] for stage in many], few, atol=1e-12)
