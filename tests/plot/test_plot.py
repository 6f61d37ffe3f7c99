"""The pictures show the model's own numbers, under the user's own words."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from figures import texts
from matplotlib import pyplot as plt
from random_models import altered, with_extreme_thresholds
from sklearn import ensemble
from sklearn.exceptions import NotFittedError

from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    RandomForestClassifier,
    Rule,
    Tree,
    plot,
)


def test_the_learning_curve_is_the_error_after_each_round(two_classes, quantities):
    for model, (X, y) in ((AdaBoostClassifier(), two_classes), (AdaBoostRegressor(), quantities)):
        model.set_params(n_estimators=8).fit(X[:150], y[:150])
        ax = plt.subplots()[1]
        assert plot.learning_curve(model, X[:150], y[:150], X[150:], y[150:], ax=ax) is ax
        training, test = ax.lines
        assert list(test.get_xdata()) == list(range(1, 9))
        assert training.get_ydata()[-1] == pytest.approx(1 - model.score(X[:150], y[:150]))
        assert test.get_ydata()[-1] == pytest.approx(1 - model.score(X[150:], y[150:]))


def test_regions_and_marker_areas_are_those_after_the_chosen_round(three_classes):
    X, y = three_classes[0][:, :2], three_classes[1]
    model = AdaBoostClassifier(n_estimators=9).fit(X, y)
    ax = plot.decision_regions(model, X, y, rounds=4)
    image, (left, right, bottom, top) = ax.images[0].get_array(), ax.images[0].get_extent()
    diagonal = np.linspace([left, bottom], [right, top], len(image))
    np.testing.assert_array_equal(image.diagonal(), list(model.staged_predict(diagonal))[3])
    weights, areas = list(model.staged_sample_weights(X, y))[3], ax.collections[0].get_sizes()
    np.testing.assert_allclose(areas / areas.sum(), np.sort(weights)[::-1])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_regions_of_a_rule_that_reads_columns_by_name(frame, two_classes):
    X = frame({"a": two_classes[0][:, 0], "b": two_classes[0][:, 1]})
    y = np.asarray(X["b"] > 0.1)
    model = AdaBoostClassifier(Rule(lambda X: np.asarray(X["b"] > 0)), n_estimators=1).fit(X, y)
    image = plot.decision_regions(model, X, y).images[0].get_array()
    assert (image[0].max(), image[-1].min()) == (0, 1)


def test_the_effects_of_stumps_are_the_points_of_the_scorecard(customers):
    model = AdaBoostClassifier(n_estimators=30).fit(*customers)
    rows = model.scorecard().rows
    income, plan = plot.feature_effects(model, features=["income", 2])
    ranges = [row for row in rows if row.feature == "income" and not row.missing]
    heights, edges, _ = income.patches[0].get_data()
    np.testing.assert_allclose(heights, [row.points for row in ranges])
    np.testing.assert_allclose(edges[1:-1], [row.upper for row in ranges[:-1]])
    bars = {
        label.get_text(): bar.get_width()
        for label, bar in zip(plan.get_yticklabels(), plan.patches, strict=True)
    }
    assert {round(width, 9) for width in bars.values()} == {
        round(row.points, 9) for row in rows if row.feature == "plan"
    }
    assert max(bars, key=bars.get) == "plus"
    assert [ax.get_title("left") for ax in plot.feature_effects(model, customers[0])] == list(
        dict.fromkeys(row.feature for row in rows)
    )


def test_the_effects_of_trees_are_their_shapley_values(customers):
    X, y = customers
    model = RandomForestClassifier(3, max_depth=4, random_state=0).fit(X, y)
    axes = plot.feature_effects(model, X, features=list(X), ax=plt.subplots(2, 3)[1])
    known = X.income.notna()
    expected = np.column_stack([X.income, model.explain(X).values[:, 0]])
    np.testing.assert_allclose(axes[0].collections[0].get_offsets()[known], expected[known])


def test_features_that_no_stump_uses_are_flat(customers):
    X, _ = customers
    model = AdaBoostClassifier().fit(X, X.member)
    income, city = plot.feature_effects(model, features=["income", "city"])
    assert list(income.patches[0].get_data().values) == [0]
    assert [bar.get_width() for bar in city.patches] == [0] * 5


def test_the_margin_distribution_crosses_zero_at_the_error(two_classes):
    X, y = two_classes
    model = AdaBoostClassifier(n_estimators=15).fit(X, y)
    margins, shares = plot.margin_distribution(model, X, y).lines[0].get_data()
    assert shares[margins < 0].max() == pytest.approx(1 - model.score(X, y))
    assert (shares[0], shares[-1]) == (0, 1)


@pytest.mark.filterwarnings("ignore:Glyph .* missing")  # on a machine without a Chinese font
def test_hostile_text_is_drawn_as_it_was_written(three_classes):
    X, y = three_classes
    names, labels = ["$x_{$ <b>", "收入 */"], np.array(["_hidden", r"$\nope$", '"是"'])
    frame = pd.DataFrame(X[:, :2], columns=names)
    model = AdaBoostClassifier(n_estimators=5).fit(frame, labels[y])
    assert {*names, *labels} <= texts(plot.decision_regions(model, frame, labels[y]))
    ax = plot.margin_distribution(model, frame, labels[y], label=labels[0])
    plot.margin_distribution(model, frame, labels[y], label=labels[1], ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list(labels[:2])
    assert labels[1] in texts(ax)
    frame = pd.DataFrame({names[0]: labels[y]})
    model = AdaBoostClassifier(algorithm="mh", n_estimators=5).fit(frame, y)
    assert {names[0], *labels} <= texts(plot.feature_effects(model)[0])


def test_what_cannot_be_drawn_is_refused_before_a_figure_opens(two_classes):
    X, y = two_classes
    trees = AdaBoostClassifier(Tree(2), n_estimators=3).fit(X, y)
    with pytest.raises(TypeError, match="a booster from adaboost_cpp"):
        plot.learning_curve(ensemble.AdaBoostClassifier(), X, y)
    with pytest.raises(NotFittedError):
        plot.margin_distribution(AdaBoostClassifier(), X, y)
    with pytest.raises(ValueError, match="two numeric features"):
        plot.decision_regions(trees, X, y)
    with pytest.raises(ValueError, match="needs X"):
        plot.feature_effects(trees)
    with pytest.raises(ValueError, match="'age', which is no column"):
        plot.feature_effects(trees, X, features=["age"])
    with pytest.raises(ValueError, match="from 1 to 3"):
        plot.decision_regions(trees.fit(X[:, :2], y), X[:, :2], y, rounds=4)
    assert not plt.get_fignums()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("depth", [1, 3])
def test_infinity_and_its_thresholds_are_drawn_at_the_edge(depth, dtype, two_classes):
    X, y = two_classes[0][:, :2].astype(dtype), two_classes[1]
    model = RandomForestClassifier(20, max_depth=depth, random_state=0).fit(X, y)
    X[:2] = [[np.inf, -np.inf], [-np.inf, np.inf]]
    regions = plot.decision_regions(model, X, y)
    left, right, bottom, top = regions.images[0].get_extent()
    np.testing.assert_allclose(
        regions.collections[0].get_offsets()[:2], [[right, bottom], [left, top]], rtol=1e-6
    )
    assert -10 < left < right < 10
    for ax in plot.feature_effects(altered(model, with_extreme_thresholds), X):
        drawn = ax.patches[0].get_data().edges if depth == 1 else ax.collections[0].get_offsets()
        assert (np.abs(np.asarray(drawn)) < 1e61).all()
        assert "effect on the score" in texts(ax)


def test_regions_name_their_round_and_draw_its_stump(two_classes):
    X, y = two_classes[0][:, :2], two_classes[1]
    model = AdaBoostClassifier(n_estimators=6).fit(X, y)
    splits = [(stump.tree_.feature[0], stump.tree_.threshold[0]) for stump in model.estimators_]
    assert {feature for feature, _ in splits} == {0, 1}
    for rounds, (feature, threshold) in enumerate(splits, 1):
        ax = plot.decision_regions(model, X, y, rounds=rounds if rounds < 6 else None)
        assert ax.get_title("left") == f"round {rounds} of 6 (dashed: its stump)"
        assert list(ax.lines[0].get_data()[feature]) == [threshold] * 2
    ax = plot.decision_regions(model.set_params(estimator=Tree(3)).fit(X, y), X, y, rounds=2)
    assert (ax.get_title("left"), len(ax.lines)) == ("round 2 of 6", 0)


def test_stumps_share_a_scale_and_have_a_density_only_with_rows(customers):
    X, y = customers
    model = AdaBoostClassifier(n_estimators=30).fit(X, y)
    income, joined, plan = plot.feature_effects(model, X, features=["income", "joined", "plan"])
    assert income.get_ylim() == joined.get_ylim() == plan.get_xlim()
    assert len(income.collections) == 1
    assert {str(count) for count in X.plan.value_counts()} <= {t.get_text() for t in plan.texts}
    income, plan = plot.feature_effects(model, features=["income", "plan"])
    assert (len(income.collections), len(plan.texts)) == (0, 0)
    with pytest.raises(ValueError, match="only additive models have pairs"):
        plot.feature_effects(model, features=[("income", "plan")])
