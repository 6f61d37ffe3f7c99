"""Columns of thousands of categories are learned, and never leak the target."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, mean_squared_error

from adaboost_cpp import AutoBoostClassifier, AutoBoostRegressor

pytestmark = pytest.mark.filterwarnings("ignore:Column .* fewer than 5 rows")
ROWS = 8000  # to train on, and as many to test on
RNG = np.random.default_rng(0)
X = pd.DataFrame({"x": RNG.normal(size=2 * ROWS)})
CODES = RNG.integers(1500, size=2 * ROWS)
SIGNAL = X.x.to_numpy() + RNG.normal(size=2 * ROWS)
EFFECT = 1.5 * RNG.normal(size=1500)[CODES]
CUTS = {"two classes": [0], "four classes": [-1, 0, 1], "numbers": None}
every_task = pytest.mark.parametrize("task", CUTS)
both_efforts = pytest.mark.parametrize("effort", ["fast", "default"])


def with_shops(codes):
    return X.assign(shop=[f"s{code}" for code in codes])


def fit(task, effort, frame, signal):
    """A model of the first half, and a function from a whole frame to its loss on the second."""
    y = np.digitize(signal, CUTS[task]) if CUTS[task] else signal
    kind = AutoBoostClassifier if CUTS[task] else AutoBoostRegressor
    model = kind(effort=effort, random_state=0).fit(frame[:ROWS], y[:ROWS])
    if CUTS[task]:
        return model, lambda frame: log_loss(y[ROWS:], model.predict_proba(frame[ROWS:]))
    return model, lambda frame: mean_squared_error(y[ROWS:], model.predict(frame[ROWS:]))


@pytest.mark.filterwarnings("ignore:Column .* training did not have")
@every_task
@both_efforts
def test_a_column_of_noise_or_of_ids_neither_leaks_nor_hurts(task, effort):
    without = fit(task, effort, X, SIGNAL)[1](X)
    for frame in with_shops(CODES), with_shops(np.arange(2 * ROWS) // 2):
        model, loss = fit(task, effort, frame, SIGNAL)
        assert loss(frame) < 1.03 * without
        assert model.validation_loss_ == pytest.approx(loss(frame), rel=0.12)


@every_task
@both_efforts
def test_a_real_column_is_learned_and_an_unknown_category_is_an_average_one(task, effort):
    frame, without = with_shops(CODES), fit(task, effort, X, SIGNAL + EFFECT)[1](X)
    _, loss = fit(task, effort, frame, SIGNAL + EFFECT)
    assert loss(frame) < (0.97 if task == "four classes" else 0.85) * without
    with pytest.warns(UserWarning, match="training did not have"):
        unknown = loss(X.assign(shop="new"))
    assert unknown == loss(X.assign(shop=None))
    assert unknown < 1.08 * without


@both_efforts
def test_a_missing_category_has_a_mean_of_its_own(effort):
    is_gap = CODES < 150
    frame = with_shops(CODES)
    frame["shop"] = frame.shop.mask(is_gap)
    model, _ = fit("numbers", effort, frame, SIGNAL + 3 * is_gap)
    shift = model.predict(frame) - X.x
    assert (shift[is_gap].mean(), shift[~is_gap].mean()) == pytest.approx((3, 0), abs=0.2)


def test_validation_rows_take_no_part_in_the_means():
    frame, y = with_shops(CODES), SIGNAL + EFFECT
    model = AutoBoostRegressor(effort="fast", random_state=0)
    model.fit(frame[:ROWS], y[:ROWS], X_val=frame[ROWS:], y_val=y[ROWS:])
    expected = mean_squared_error(y[ROWS:], model.predict(frame[ROWS:]))
    assert model.validation_loss_ == pytest.approx(expected)


def test_the_warning_on_rare_categories_does_not_call_them_missing():
    with pytest.warns(UserWarning, match="fewer than 5 rows, .* too few to learn much from"):
        AutoBoostRegressor(n_estimators=1).fit(with_shops(CODES)[:100], SIGNAL[:100])
