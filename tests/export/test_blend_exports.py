"""The exports of AutoBoost answer as it does, and hold each order of categories once."""

from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from blends import CASES, blend, new_orders, training_rows, unfitted
from exported import assert_exports_agree

from adaboost_cpp import AutoBoostRegressor


@pytest.mark.parametrize(("kind", "effort"), CASES)
def test_every_kind_of_blend_exports_with_gaps_and_unseen_categories(kind, effort):
    assert_exports_agree(blend(kind, effort), new_orders())


@pytest.mark.parametrize("kind", ["two classes", "gamma"])
def test_merged_stumps_export(kind):
    assert_exports_agree(blend(kind, "default", 30, max_leaf_nodes=2), new_orders())


@pytest.mark.parametrize("leaves", [2, 8])
@pytest.mark.parametrize("column", ["shop", "product"])
def test_an_unknown_category_can_be_told_from_a_gap(column, leaves):
    model = copy(blend("squared_error", "fast", 30, max_leaf_nodes=leaves))
    model._fitted = replace(model._fitted, schema=replace(model._fitted.schema, unknown_apart=True))
    X = new_orders()
    X.loc[1::13, "shop"] = ""
    known = X[column].isin(model.categories_[X.columns.get_loc(column)])
    assert (model.predict(X) != model.predict(X.assign(**{column: X[column].where(known)}))).any()
    assert_exports_agree(model, X)


def test_a_tuned_threshold_is_exported():
    X, y = training_rows("two classes")
    model = unfitted("two classes", "fast", n_estimators=12).fit(X, y)
    untuned = model.predict(X)
    model.tune_threshold(X, y, (9, 1), pos_label="buys")
    assert (model.predict(X) != untuned).any()
    assert_exports_agree(model, X)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_array_with_an_ordered_column_of_numbers_is_one_input(dtype):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=900), rng.integers(-30, 30, 900) / 4].astype(dtype)
    y = 10 + np.sin(9 * X[:, 1]) + X[:, 0]
    model = AutoBoostRegressor(effort="fast", categorical_features=[1], random_state=0).fit(X, y)
    assert model._fitted.schema.ordered == {1}
    X[:6, 1] = [-0.0, 0.1, np.nan, np.inf, -np.inf, 59]
    assert_exports_agree(model, X[:100])


@pytest.mark.parametrize("score", [-1e4, -300.0, 300.0, 1e4])
def test_the_exponential_agrees_and_stays_finite_at_any_score(score):
    model = unfitted("gamma", "fast")
    state = blend("gamma", "fast").__getstate__()
    state["fitted"]["model"]["base_score"] = np.array([score])
    model.__setstate__(state)
    assert np.isfinite(np.log(model.predict(new_orders()))).all()
    assert_exports_agree(model, new_orders())


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_targets_beyond_single_precision_export(unit):
    X, y = training_rows("squared_error")
    model = unfitted("squared_error", "fast", n_estimators=3).fit(X, y * unit)
    assert_exports_agree(model, new_orders())


def test_thousands_of_categories_add_to_the_size_once_and_not_per_split():
    def sizes(model):
        return np.array([model.to_onnx().ByteSize(), len(model.to_c())])

    X, y = training_rows("squared_error", 24_000, 3000)
    few, many = (
        unfitted("squared_error", "fast", n_estimators=rounds, max_leaf_nodes=8).fit(X, y)
        for rounds in (2, 30)
    )
    assert many._fitted.schema.ordered == {1, 3}
    feature = many._fitted.model.trees.feature
    assert np.isin(feature, [1, 3]).sum() > 50
    assert (sizes(few) < 40 * 6000).all()
    assert (sizes(many) - sizes(few) < 100 * len(feature)).all()
    assert_exports_agree(many, X[:3000])
    assert_exports_agree(many, new_orders())
