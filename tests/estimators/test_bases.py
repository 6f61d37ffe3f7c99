"""The base classes form a tree, and an ensemble needs no choice of weak learner to use them."""

import pickle
from dataclasses import replace
from typing import ClassVar

import pytest
from exported import assert_exports_agree
from numpy.testing import assert_allclose, assert_array_equal

import adaboost_cpp
from adaboost_cpp._data.parameters import CLASS_WEIGHT, ENSEMBLE
from adaboost_cpp._engine import native
from adaboost_cpp._engine.algorithms import algorithm_named
from adaboost_cpp._engine.backend import BoostOptions, RunOptions, TreeOptions
from adaboost_cpp._estimators import loading
from adaboost_cpp._estimators.classifiers import ProbabilisticClassifier
from adaboost_cpp._estimators.ensemble import Ensemble
from adaboost_cpp._fitted.record import Fitted, Rounds


class Fixed(ProbabilisticClassifier, Ensemble):
    """Ten rounds of LogitBoost, with nothing to choose."""

    _stored_name = "Fixed"
    _allowed: ClassVar = {
        "class_weight": CLASS_WEIGHT,
        "categorical_features": ENSEMBLE["categorical_features"],
    }
    backend, verbose = "native", 1

    def __init__(self, class_weight=None, categorical_features="from_dtype"):
        self.class_weight, self.categorical_features = class_weight, categorical_features

    def _algorithm(self):
        return algorithm_named("logit")

    def _class_weights(self):
        return [self.class_weight]

    def _can_hold(self, fitted):
        return fitted.algorithm is self._algorithm()

    def fit(self, X, y, sample_weight=None):
        training = self._read_training(X, y, sample_weight)
        with self._running(RunOptions(10)) as run:
            boosted = native.boost(training.problem, [TreeOptions()], BoostOptions("logit"), run)
        history = {"error": boosted.error, "alpha": boosted.alpha, "z": boosted.z}
        fitted = Fitted(training.schema, boosted.model, self._algorithm(), training.classes)
        rounds = Rounds(history, boosted.stop, 10, True, "linear", ())
        self._fitted = replace(fitted, scale=boosted.scale, rounds=rounds)
        return self


def test_a_new_ensemble_inherits_all_but_its_fit(two_classes, tmp_path, monkeypatch, capsys):
    X, y = two_classes
    model = Fixed({0: 3}).fit(X, y)
    assert "10/10" in capsys.readouterr().err
    twin = adaboost_cpp.AdaBoostClassifier(n_estimators=10, algorithm="logit", class_weight={0: 3})
    twin.fit(X, y)
    assert_array_equal(model.predict_proba(X), twin.predict_proba(X))
    assert_array_equal(model.feature_importances_, twin.feature_importances_)
    assert_array_equal(model.history_["z"], twin.history_["z"])
    assert_allclose(model.explain(X).values, twin.explain(X).values)
    assert model.tune_threshold(X, y).score(X, y) == twin.tune_threshold(X, y).score(X, y)
    assert_exports_agree(model, X)
    monkeypatch.setitem(loading._CLASSES, "Fixed", Fixed)
    model.save(tmp_path / "model.json")
    for copy in adaboost_cpp.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.predict(X), model.predict(X))


@pytest.mark.parametrize("name", sorted(set(adaboost_cpp.__all__) - {"load", "from_sklearn"}))
def test_no_class_of_ours_is_inherited_twice(name):
    def ancestors(kind):
        ours = [base for base in kind.__bases__ if base.__module__.startswith("adaboost_cpp")]
        return [found for base in ours for found in (base, *ancestors(base))]

    found = ancestors(getattr(adaboost_cpp, name))
    assert len(found) == len(set(found))
