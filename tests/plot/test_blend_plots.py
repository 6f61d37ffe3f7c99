"""The pictures of AutoBoost show its boosters' curves and its categories' names."""

import numpy as np
import pytest
from blends import CASES, blend, training_rows
from matplotlib import pyplot as plt

from adaboost_cpp import AdaBoostClassifier, RandomForestClassifier, plot


@pytest.mark.parametrize("effort", ["fast", "default"])
def test_each_validation_curve_runs_past_a_dot_on_the_last_round_kept(effort):
    model = blend("two classes", effort, "auto")
    boosters, ax = model._fitted.blend.boosters, plot.learning_curve(model)
    dots = ax.collections[0].get_offsets()
    for booster, line, (rounds, loss) in zip(boosters, ax.lines, dots, strict=True):
        np.testing.assert_array_equal(line.get_ydata(), booster.validation_curve)
        assert rounds == booster.settings["n_estimators"] < len(booster.validation_curve)
        assert loss == booster.validation_curve[int(rounds) - 1]


@pytest.mark.parametrize(("kind", "effort"), CASES)
def test_with_rows_the_boosters_advance_side_by_side_to_the_models_error(kind, effort):
    model, (X, y) = blend(kind, effort), training_rows(kind)
    training, test = plot.learning_curve(model, X[:900], y[:900], X[900:], y[900:]).lines
    assert len(test.get_xdata()) <= 12
    assert training.get_ydata()[-1] == pytest.approx(1 - model.score(X[:900], y[:900]))
    assert test.get_ydata()[-1] == pytest.approx(1 - model.score(X[900:], y[900:]))


def test_adaboost_draws_the_loss_of_its_validation_rows(two_classes):
    X, y = two_classes
    model = AdaBoostClassifier(n_estimators=9).fit(X[:150], y[:150], X_val=X[150:], y_val=y[150:])
    (line,) = plot.learning_curve(model).lines
    np.testing.assert_array_equal(line.get_ydata(), model.history_["validation_loss"])


def test_a_learning_curve_that_cannot_be_drawn_says_why_and_opens_no_figure(two_classes):
    booster = AdaBoostClassifier(n_estimators=2).fit(*two_classes)
    for model in (booster, blend("one class", "fast")):
        with pytest.raises(ValueError, match="needs X and y"):
            plot.learning_curve(model)
    with pytest.raises(ValueError, match="X and y must be given together"):
        plot.learning_curve(booster, two_classes[0])
    with pytest.raises(TypeError, match="needs a booster"):
        plot.learning_curve(RandomForestClassifier(2).fit(*two_classes))
    assert not plt.get_fignums()


@pytest.mark.parametrize(("kind", "effort"), CASES)
@pytest.mark.parametrize("leaves", [2, 6])
def test_the_bars_of_a_large_column_are_the_effects_of_the_shops_named(kind, effort, leaves):
    model, X = blend(kind, effort, 30, max_leaf_nodes=leaves), training_rows(kind)[0]
    (ax,) = plot.feature_effects(model, X, features=["shop"])
    effects = model.explain(X).values[:, 1].reshape(len(X), -1)[:, 0]
    shops = X["shop"].fillna("(other or missing)")
    for label, bar in zip(ax.get_yticklabels(), ax.containers[0], strict=True):
        assert bar.get_width() == pytest.approx(effects[shops == label.get_text()].mean())
