"""Worked examples from the textbooks, recomputed in double precision."""

import pickle

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

import adaboost_cpp
from adaboost_cpp import AdaBoostClassifier, Rule, Stump


def test_li_hangs_ten_points_give_his_table(backend):
    X, y = np.arange(10.0)[:, None], np.array([1, 1, 1, -1, -1, -1, 1, 1, 1, -1])
    model = AdaBoostClassifier(Stump("error"), n_estimators=3, backend=backend).fit(X, y)

    assert [stump.threshold_ for stump in model.estimators_] == [2.5, 8.5, 5.5]
    assert [stump.predict([[0]])[0] for stump in model.estimators_] == [1, 1, -1]
    assert_allclose(model.history_["error"], [3 / 10, 3 / 14, 2 / 11])
    assert_allclose(model.history_["alpha"], [0.423649, 0.649641, 0.752039], atol=1e-6)
    assert_allclose(model.history_["z"], [0.916515, 0.820652, 0.771389], atol=1e-6)
    weights = [
        [0.07143, 0.07143, 0.16667, 0.07143],
        [0.04545, 0.16667, 0.10606, 0.04545],
        [0.12500, 0.10185, 0.06481, 0.12500],
    ]
    staged = list(model.staged_sample_weights(X, y))
    assert_allclose(staged, np.repeat(weights, [3, 3, 3, 1], axis=1), atol=1e-5)
    assert_array_equal(model.predict(X), y)


def test_harringtons_five_points_need_three_grid_stumps(backend):
    X, y = [[1, 2.1], [2, 1.1], [1.3, 1], [1, 1], [2, 1]], [1, 1, -1, -1, 1]
    stump = Stump("error", n_steps=10)
    model = AdaBoostClassifier(stump, n_estimators=9, target_train_error=0, backend=backend)
    model.fit(X, y)

    assert [stump.feature_ for stump in model.estimators_] == [0, 1, 0]
    assert_allclose([stump.threshold_ for stump in model.estimators_], [1.3, 1.0, 0.9])
    assert_allclose(model.history_["alpha"], [0.693147, 0.972955, 0.895880], atol=1e-6)
    for fitted in model, pickle.loads(pickle.dumps(model)):
        assert_array_equal(fitted.predict([[5, 5], [0, 0]]), [1, -1])


def test_a_hundred_stumps_get_every_held_out_iris_right(backend):
    split = train_test_split(*load_iris(return_X_y=True), test_size=0.2, random_state=0)
    X, X_test, y, y_test = split
    model = AdaBoostClassifier(n_estimators=100, backend=backend).fit(X, y)
    assert model.score(X_test, y_test) == 1


def test_zhous_watermelons_are_told_apart_by_three_rules(backend):
    density = "697 774 634 608 556 403 481 437 666 243 245 343 639 657 360 593 719"
    sugar = "460 376 264 318 215 237 149 211 091 267 057 099 161 198 370 042 103"
    X = np.array([density.split(), sugar.split()], dtype=float).T / 1000
    y = np.array(["good"] * 8 + ["bad"] * 9)
    functions = [
        lambda X: np.where(X[:, 0] > 0.37, "good", "bad"),
        lambda X: np.where(X[:, 1] > 0.2, "good", "bad"),
        lambda X: np.where(X[:, 0] + X[:, 1] > 0.9, "good", "bad"),
    ]
    rules = [Rule(function) for function in functions]
    model = AdaBoostClassifier(rules, n_estimators=3, backend=backend).fit(X, y)

    assert [functions.index(rule.function) for rule in model.estimators_] == [1, 0, 2]
    assert_allclose(model.estimator_errors_, [0.176471, 0.178571, 0.188406], atol=1e-6)
    assert (model.predict(X) == y).sum() == 16
    assert model.predict([[0.589, 0.697]])[0] == "good"


# Zhou Zhihua, Machine Learning, data set 2.0.
WATERMELONS = """
色泽 根蒂 敲声 纹理 脐部 触感 target
青绿 蜷缩 浊响 清晰 凹陷 硬滑 好瓜
乌黑 蜷缩 沉闷 清晰 凹陷 硬滑 好瓜
乌黑 蜷缩 浊响 清晰 凹陷 硬滑 好瓜
青绿 蜷缩 沉闷 清晰 凹陷 硬滑 好瓜
浅白 蜷缩 浊响 清晰 凹陷 硬滑 好瓜
青绿 稍蜷 浊响 清晰 稍凹 软粘 好瓜
乌黑 稍蜷 浊响 稍糊 稍凹 软粘 好瓜
乌黑 稍蜷 浊响 清晰 稍凹 硬滑 好瓜
乌黑 稍蜷 沉闷 稍糊 稍凹 硬滑 坏瓜
青绿 硬挺 清脆 清晰 平坦 软粘 坏瓜
浅白 硬挺 清脆 稍糊 平坦 硬滑 坏瓜
浅白 蜷缩 浊响 模糊 平坦 软粘 坏瓜
青绿 稍蜷 浊响 稍糊 凹陷 硬滑 坏瓜
浅白 稍蜷 沉闷 稍糊 凹陷 硬滑 坏瓜
乌黑 稍蜷 浊响 清晰 稍凹 软粘 坏瓜
浅白 蜷缩 浊响 模糊 平坦 硬滑 坏瓜
青绿 蜷缩 沉闷 稍糊 稍凹 硬滑 坏瓜
"""


def test_a_forest_learns_zhous_watermelons_from_their_text(backend):
    header, *rows = (line.split() for line in WATERMELONS.strip().splitlines())
    X = pd.DataFrame(rows, columns=header)
    y = X.pop("target")
    forest = adaboost_cpp.RandomForestClassifier(
        n_estimators=100, criterion="entropy", max_features=3, random_state=0, backend=backend
    )
    assert_array_equal(forest.fit(X, y).predict(X), y)
