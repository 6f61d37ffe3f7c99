"""to_c in float32 answers as the model does on float32 rows, or refuses the model."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from blends import blend, new_orders, training_rows, unfitted
from exportable import HOSTILE, MODELS, fitted
from exported import COMPILER, Compiled, around_thresholds, run_onnx
from sklearn.base import is_classifier
from sklearn.datasets import load_breast_cancer, load_digits

from adaboost_cpp import RandomForestClassifier, RandomForestRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def assert_single_agrees(model, X):
    if isinstance(X, pd.DataFrame):
        X = X.astype(dict.fromkeys(X.select_dtypes("float64"), np.float32))
    else:
        X = X.astype(np.float32)
    expected, compiled = model.predict(X), Compiled(model, dtype=np.float32)
    assert "double" not in compiled.text
    outputs = compiled.run(X, expected.ndim == 2)
    if not is_classifier(model):
        np.testing.assert_allclose(outputs[0], expected, rtol=2e-6)
        return
    np.testing.assert_array_equal(outputs[0], expected)
    if hasattr(model, "predict_proba"):
        np.testing.assert_allclose(outputs[1], model.predict_proba(X), rtol=0, atol=5e-6)


@pytest.mark.parametrize("name", MODELS)
def test_every_kind_of_model_exports_in_float32(name, customers):
    X, y = customers[0].drop(columns="joined"), customers[1]
    if not is_classifier(MODELS[name]):
        y = (y == "stays") * 10 + X.income.fillna(1)
    elif list(MODELS).index(name) % 2:
        y = np.where(X.income > 58, "rich", y)
    assert_single_agrees(fitted(name, X, y), X.assign(city=X.city.mask(X.index % 7 == 0, "Quito")))


@pytest.mark.parametrize("kind", ["three classes", "poisson", "one class"])
def test_ordered_categories_export_in_float32(kind):
    def with_short_ids(X):
        return X.assign(product=(X["product"] - 10**9) / 10)

    X, y = training_rows(kind)
    model = unfitted(kind, "fast", n_estimators=8).fit(with_short_ids(X), y)
    X = with_short_ids(new_orders())
    assert_single_agrees(model, X)
    if kind == "three classes":
        labels = run_onnx(model, X, dtype=np.float32)[0]
        np.testing.assert_array_equal(labels, model.predict(X))


@pytest.mark.parametrize("name", ["stumps", "trees"])
def test_float32_values_beside_a_float64_threshold_go_the_same_way(name, two_classes):
    X, y = two_classes
    model = fitted(name, X, y)
    assert_single_agrees(model, around_thresholds(model, X.astype(np.float32)))


def test_a_matrix_of_labels_exports_in_float32(two_classes):
    X, _ = two_classes
    assert_single_agrees(fitted("mh", X, (X[:, :3] + X[:, 3:4] > 0).astype(int)), X)


def test_a_perceptron_keeps_its_digits_far_from_zero(two_classes):
    X, y = two_classes
    X = (X + 1e6).astype(np.float32)
    assert_single_agrees(fitted("perceptrons", X, y), X)


def test_hostile_text_stays_text_in_float32():
    random = np.random.default_rng(0)
    X = pd.DataFrame({name: random.choice(HOSTILE, 300) for name in HOSTILE[:3]})
    assert_single_agrees(fitted("tree", X, X[HOSTILE[0]]), X)


@pytest.mark.parametrize(
    ("depth", "weighted", "most"), [(None, False, 4), (5, False, 12), (5, True, 32)]
)
def test_a_forest_takes_a_few_bytes_a_split(depth, weighted, most):
    X, y = load_digits(return_X_y=True)
    weights = np.random.default_rng(0).random(len(y)) if weighted else None
    model = RandomForestClassifier(5, max_depth=depth, random_state=0).fit(X, y, weights)
    size = int(re.search(r"MODEL_TABLE_BYTES (\d+)", model.to_c(dtype=np.float32))[1])
    assert size < most * (model._fitted.model.trees.feature >= 0).sum()
    assert_single_agrees(model, X[:200])


STEPS = np.arange(200)
TOO_FINE = {
    "dates": np.datetime64("2020-01-01") + STEPS.astype("m8[D]"),
    "ids": 10**9 + STEPS,
    "close": 1 + STEPS * 1e-10,
    "large": (1 + STEPS) * 1e60,
    "small": (1 + STEPS) * 1e-60,
    "categories": pd.Categorical(2**24 + STEPS // 50),
}


@pytest.mark.parametrize("name", ["trees", "perceptron"])
@pytest.mark.parametrize("column", TOO_FINE)
def test_a_column_that_float32_cannot_hold_is_refused_by_name(column, name):
    X = pd.DataFrame({"constant": 1.0, column: TOO_FINE[column]})
    with pytest.raises(ValueError, match=f"float32 cannot hold column '{column}'"):
        fitted(name, X, STEPS // 50).to_c(dtype=np.float32)


def test_one_threshold_is_enough_to_refuse_large_ids():
    with pytest.raises(ValueError, match="column 'x0': it holds large whole numbers"):
        fitted("stump", TOO_FINE["ids"][:, None], STEPS > 99).to_c(dtype=np.float32)


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_targets_that_float32_cannot_hold_are_refused(unit, quantities):
    X, y = quantities
    with pytest.raises(ValueError, match="unit of the targets"):
        fitted("regression tree", X, y * unit).to_c(dtype=np.float32)


def test_a_column_that_the_model_does_not_read_is_no_reason_to_refuse():
    X = pd.DataFrame({"size": STEPS % 2} | TOO_FINE)
    assert "model_predict" in fitted("stump", X, STEPS % 2).to_c(dtype=np.float32)
    with pytest.raises(ValueError, match="column 'product'"):
        blend("squared_error", "fast").to_c(dtype=np.float32)


def test_ordinary_float64_models_are_not_refused():
    random = np.random.default_rng(0)
    X = np.column_stack(
        [
            random.lognormal(17, 1, 3000).round(),  # amounts, many of them above 2**24
            random.normal(37.7, 0.05, 3000),  # latitudes
            random.integers(0, 50, 3000) * 0.1,
            random.normal(size=3000) * 1e12,
        ]
    )
    models = [
        RandomForestRegressor(5, random_state=0).fit(X, random.normal(size=3000)),
        fitted("perceptrons", X, X[:, 1] + 0.02 * X[:, 2] > 37.75),
        fitted("mixed", *load_breast_cancer(return_X_y=True)),
    ]
    assert all("model_predict" in model.to_c(dtype=np.float32) for model in models)


@pytest.mark.parametrize(
    "narrowing", [["-U__DBL_MANT_DIG__", "-D__DBL_MANT_DIG__=24"], ["-Ddouble=float"]]
)
def test_the_float64_file_does_not_compile_where_a_double_has_32_bits(narrowing, two_classes):
    command = [COMPILER, *narrowing, "-fsyntax-only", "-xc", "-"]
    text = fitted("stump", *two_classes).to_c()
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode
    assert re.search("dtype=np.float32|needs_float32", done.stderr)


@pytest.mark.skipif(not shutil.which("c++"), reason="It needs a C++ compiler.")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_compiled_as_cpp_the_file_has_the_names_of_c(dtype, customers):
    X, y = customers[0].drop(columns="joined"), customers[1]
    model = fitted("mixed", X, y)
    compiled = Compiled(model, dtype=dtype, command=["c++", "-xc++", "-Wall", "-Werror"])
    assert compiled.texts("class_names", 2) == list(model.classes_)
    np.testing.assert_array_equal(compiled.labels(X), model.predict(X))


def test_only_the_two_float_types_are_taken(two_classes):
    with pytest.raises(ValueError, match="float32 or float64"):
        fitted("stump", *two_classes).to_c(dtype=np.float16)
