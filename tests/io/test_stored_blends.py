"""AutoBoost comes back whole from files and pickles, and a damaged record is refused."""

import pickle

import numpy as np
import pytest
from blends import CASES, blend, link_scores, new_orders
from numpy.testing import assert_equal

from adaboost_cpp import AdaBoostClassifier, AutoBoostClassifier, load

ATTRIBUTES = ("settings_", "validation_loss_", "history_", "feature_importances_", "categories_")


@pytest.mark.parametrize(("kind", "effort"), CASES)
def test_a_blend_comes_back_the_same(kind, effort, tmp_path):
    model, X = blend(kind, effort), new_orders()
    model.save(tmp_path / "model.json")
    for other in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert repr(other) == repr(model)
        assert_equal(other.predict(X), model.predict(X))
        assert_equal(link_scores(other, X), link_scores(model, X))
        for name in ATTRIBUTES:
            assert_equal(getattr(other, name), getattr(model, name), name)


@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        (["schema", "ordered"], [0], "ordered column has no categories"),
        (["schema", "ordered"], [1.0], "float stands for"),
        (["schema", "ordered"], [1, 2, 3], "categor"),
        (["algorithm"], "logit", "does not fit its algorithm"),
        (["blend"], None, "does not fit its algorithm"),
        (["blend", "boosters"], [], "rounds do not add up"),
        (["blend", "validation_loss"], "low", "not a number"),
        (["blend", "boosters", 0, "share"], 1.5, "share is out of range"),
        (["blend", "boosters", 0, "validation_curve"], np.zeros((2, 2)), "size is wrong"),
        (["blend", "boosters", 0, "settings", "n_estimators"], 10**6, "rounds do not add up"),
        (["blend", "boosters", 0, "settings", "subsample"], [1], "list stands for"),
    ],
)
def test_a_damaged_record_is_refused(keys, value, cause):
    state = blend("two classes", "default").__getstate__()
    owner = state["fitted"]
    for key in keys[:-1]:
        owner = owner[key]
    owner[keys[-1]] = value
    with pytest.raises(ValueError, match=f"pickled model is damaged.*{cause}"):
        AutoBoostClassifier().__setstate__(state)


def test_a_blend_and_a_booster_do_not_hold_each_others_fits(two_classes):
    auto, ada = blend("two classes", "fast"), AdaBoostClassifier(n_estimators=2).fit(*two_classes)
    for holder, donor in ((auto, ada), (ada, auto)):
        state = holder.__getstate__() | {"fitted": donor.__getstate__()["fitted"]}
        with pytest.raises(ValueError, match="another kind of model"):
            type(holder)().__setstate__(state)
