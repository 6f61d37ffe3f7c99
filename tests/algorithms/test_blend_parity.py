"""`assert_parity` compares all that makes a blend, beyond its trees."""

from dataclasses import replace

import pytest
from blends import KINDS, training_rows, unfitted

from adaboost_cpp import AutoBoostClassifier
from adaboost_cpp.testing import assert_parity

SMALL = {"n_estimators": 3, "max_leaf_nodes": 4}


@pytest.mark.parametrize(
    ("kind", "effort"), [*((kind, "fast") for kind in KINDS), ("two classes", "default")]
)
def test_the_backends_make_the_same_blend(kind, effort):
    assert_parity(unfitted(kind, effort, **SMALL), *training_rows(kind, 300, 36))


@pytest.mark.parametrize("kind", ["two classes", "gamma"])
def test_the_backends_stop_at_the_same_round(kind):
    model = unfitted(kind, "fast", learning_rate=0.8, max_leaf_nodes=3)
    assert_parity(model, *training_rows(kind, 200, 36))


def with_a_longer_curve(fitted):
    (booster,) = fitted.blend.boosters
    longer = replace(booster, validation_curve=booster.validation_curve.repeat(2))
    return replace(fitted, blend=replace(fitted.blend, boosters=(longer,)))


def with_no_validation_loss(fitted):
    return replace(fitted, blend=replace(fitted.blend, validation_loss=None))


def with_shops_in_reverse(fitted):
    categories = fitted.schema.categories | {1: fitted.schema.categories[1][::-1]}
    return replace(fitted, schema=replace(fitted.schema, categories=categories))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (with_a_longer_curve, "booster 1's validation curve"),
        (with_no_validation_loss, "validation_loss_"),
        (with_shops_in_reverse, "order the categories of 'shop'"),
    ],
)
def test_a_difference_beside_the_trees_is_named(spoil, cause):
    class Spoiled(AutoBoostClassifier):
        def fit(self, *data):
            backend, self.backend = self.backend, "native"
            super().fit(*data)
            self._fitted = spoil(self._fitted) if backend == "reference" else self._fitted
            return self

    with pytest.raises(AssertionError, match=cause):
        assert_parity(Spoiled(effort="fast"), *training_rows("two classes"))
