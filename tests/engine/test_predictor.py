"""Every way to predict agrees with the plain one, and gives the same bits as every other way."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from instruction_sets import instruction_sets
from numpy.testing import assert_allclose, assert_array_equal
from random_models import (
    MIXED,
    layouts,
    random_model,
    random_rows,
    with_extreme_thresholds,
    with_extreme_values,
)
from scipy import sparse

from adaboost_cpp import _core, reference
from adaboost_cpp._backends import get_backend
from adaboost_cpp._engine import native

MODELS = {
    "stumps": {"trees": 60},
    "stumps that repeat": {"trees": 60, "thresholds": 3},
    "stumps with categories": {"trees": 120, "levels": MIXED, "votes": "numbers"},
    "stumps with many thresholds": {"trees": 700, "levels": (0,), "votes": "numbers"},
    "stumps of unlike weight": {"trees": 12, "weight_range": 1e40, "votes": "shares"},
    "stumps on few of the columns": {"trees": 3, "levels": (0,) * 37},
    "stumps on some of the columns": {"trees": 15, "levels": (0,) * 37},
    "stumps on few of many columns": {"trees": 9, "levels": MIXED * 30},
    "stumps on most of many columns": {"trees": 300, "levels": (0, 0, 0, 4, 0) * 41},
    "trees on most of many columns": {"trees": 70, "leaves": 9, "levels": (0, 5, 0) * 59},
    "stumps of 3 classes": {"trees": 40, "outputs": 3, "levels": MIXED},
    "stumps of 26 classes": {"trees": 40, "outputs": 26},
    "stumps of 29 labels": {"trees": 40, "outputs": 29, "votes": "numbers"},
    "single leaves": {"trees": 3, "leaves": 1, "outputs": 3},
    "small trees": {"trees": 50, "leaves": 8},
    "small trees with categories": {"trees": 30, "leaves": 8, "levels": MIXED},
    "small trees of 5 classes": {"trees": 30, "leaves": 12, "outputs": 5, "votes": "shares"},
    "small trees of 90 classes": {"trees": 30, "leaves": 12, "outputs": 90, "votes": "shares"},
    "trees of 30 leaves": {"trees": 10, "leaves": 30, "votes": "numbers"},
    "trees of 64 leaves": {"trees": 26, "leaves": 64, "votes": "numbers", "levels": (0, 0, 0)},
    "trees of 120 leaves": {"trees": 5, "leaves": 120, "votes": "numbers", "levels": MIXED},
    "signs of 64 leaves": {"trees": 21, "leaves": 64, "levels": (0, 0, 0)},
    "signs of 500 leaves": {"trees": 3, "leaves": 500, "levels": MIXED},
    "trees of 256 leaves": {"trees": 5, "leaves": 256, "votes": "numbers"},
    "large trees": {"trees": 5, "leaves": 700, "votes": "shares"},
    "large trees with categories": {"trees": 3, "leaves": 400, "levels": MIXED, "outputs": 7},
    "large trees of 26 classes": {"trees": 3, "leaves": 400, "outputs": 26, "votes": "shares"},
    "trees with very many categories": {"trees": 3, "leaves": 40, "levels": (0, 65_000)},
    "chains": {"trees": 3, "leaves": 300, "chain": True, "votes": "numbers"},
    "perceptrons": {"perceptrons": 45},
    "perceptrons with categories": {"perceptrons": 7, "levels": MIXED, "outputs": 5},
    "all kinds": {"trees": 9, "leaves": 5, "perceptrons": 4, "python_members": 2, "levels": MIXED},
}
ROWS = 1300


@cache
def case(name, dtype=np.float64):
    model = random_model(**MODELS[name])
    return model, random_rows(model.levels, ROWS, dtype)


def names(test):
    return [name for name, recipe in MODELS.items() if test(recipe)]


ONE_OUTPUT = names(lambda recipe: "outputs" not in recipe)
REGRESSORS = names(lambda recipe: not recipe.keys() & {"outputs", "perceptrons"})


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", MODELS)
def test_scores_are_the_plain_ones_in_every_layout(name, dtype):
    model, X = case(name, dtype)
    scores = native.predictor(model).scores(X, 1)
    assert_allclose(scores, reference.predictor(model).scores(X, 1), rtol=0, atol=1e-11)
    forms = layouts(X)
    for isa in instruction_sets():
        predictor = native.predictor(model)
        for layout, values in forms.items():
            assert_array_equal(predictor.scores(values, 1), scores, f"{isa}, {layout}")


@pytest.mark.parametrize("name", MODELS)
def test_a_score_does_not_depend_on_the_other_rows_or_the_threads(name):
    model, X = case(name, np.float32)
    scores = native.predictor(model).scores(X, 1)
    many = np.tile(X, (12, 1))
    for _ in instruction_sets():
        predictor = native.predictor(model)
        for rows in (0, 1, 2, 15, 16, 17, 63, 65, 513, 15, 1):
            part = slice(280, 280 + rows)
            assert_array_equal(predictor.scores(X[part], 1), scores[part])
    for values in layouts(X[:3]).values():
        assert_array_equal(predictor.scores(values, 1), scores[:3])
    for threads, values in (2, many), (3, np.asfortranarray(many)), (7, sparse.csc_array(many)):
        assert_array_equal(predictor.scores(values, threads), np.tile(scores, (12, 1)))


@pytest.mark.parametrize("name", MODELS)
def test_labels_follow_the_scores(name):
    model, X = case(name)
    for _ in instruction_sets():
        predictor = native.predictor(model)
        scores = predictor.scores(X, 1)
        cut = scores[0, 0]
        expected = scores.argmax(axis=1) if model.outputs > 1 else scores[:, 0] > cut
        assert_array_equal(predictor.labels(X, 2, cut), expected)
        assert_array_equal(predictor.labels(X[:1], 1, cut), expected[:1])


@pytest.mark.parametrize("dtype", [bool, "i2", "f4", ">i8", "U7", "M8[D]", object])
@pytest.mark.parametrize("name", ["stumps", "stumps of 3 classes"])
def test_labels_take_the_names_given_and_the_last_stands_in_for_any_more(name, dtype):
    model, X = case(name)
    predictor = native.predictor(model)
    codes, given = predictor.labels(X, 1, 0.0), np.array([7, 0, 9]).astype(dtype)
    for some in given, given[::-1], given[:1]:
        expected = some.take(codes, mode="clip")
        assert_array_equal(predictor.labels(X, 2, 0.0, some), expected, strict=True)


@pytest.mark.parametrize("name", ["stumps", "stumps of 3 classes", "large trees", "all kinds"])
def test_ranges_of_members_add_up_to_the_whole(name):
    model, X = case(name)
    fast, plain = native.predictor(model), reference.predictor(model)
    stages = [fast.scores(X, 1, at, at + 1) for at in range(len(model.kind))]
    assert_allclose(sum(stages), fast.scores(X, 1), rtol=0, atol=1e-12)
    assert_allclose(fast.scores(X, 1, 2, 4), plain.scores(X, 1, 2, 4), rtol=0, atol=1e-12)
    assert not fast.scores(X, 1, 2, 2).any()
    for begin, end in (-1, 2), (3, 2), (0, len(model.kind) + 1):
        with pytest.raises(ValueError, match="out of bounds"):
            fast.scores(X, 1, begin, end)


@pytest.mark.parametrize("name", ["stumps", "stumps of 3 classes", "small trees"])
def test_the_last_stage_has_the_bits_of_the_whole(name):
    model, X = case(name)
    predictor = native.predictor(model)
    stages = (predictor.scores(X, 1, at, at + 1) for at in range(len(model.kind)))
    assert_array_equal(sum(stages), predictor.scores(X, 1))


@pytest.mark.parametrize("name", MODELS)
def test_the_intercept_is_added_last_and_only_to_a_range_from_the_first_member(name, backend):
    plain, X = case(name)
    model = replace(plain, intercept=np.random.default_rng(0).normal(size=plain.outputs))
    without, predictor = map(get_backend(backend).predictor, (plain, model))
    for rows in X[:1], X[:20], X[:600]:
        scores = predictor.scores(rows, 2)
        assert_array_equal(scores, without.scores(rows, 1) + model.intercept)
        expected = scores.argmax(axis=1) if model.outputs > 1 else scores[:, 0] > scores[0, 0]
        assert_array_equal(predictor.labels(rows, 2, scores[0, 0]), expected)
    assert_array_equal(predictor.scores(X, 1, 0, 2), without.scores(X, 1, 0, 2) + model.intercept)
    assert_array_equal(predictor.scores(X, 1, 1, 3), without.scores(X, 1, 1, 3))


@pytest.mark.parametrize(
    ("method", "name"),
    [("leaves", name) for name in MODELS]
    + [("votes", name) for name in ONE_OUTPUT]
    + [("medians", name) for name in REGRESSORS if name != "stumps of unlike weight"],
)
def test_results_per_member_are_the_plain_ones(method, name):
    model, X = case(name, np.float32)
    expected = getattr(reference.predictor(model), method)(X, 1)
    for _ in instruction_sets():
        call = getattr(native.predictor(model), method)
        assert_array_equal(call(X, 3), expected)
        assert_array_equal(call(X[:1], 1), expected[:1])
    assert_array_equal(call(sparse.csc_array(X), 1), expected)
    assert_array_equal(call(np.asfortranarray(X, np.float64), 1), expected)


@pytest.mark.parametrize("members", [1, 2, 7, 50, 300])
@pytest.mark.parametrize("kind", ["distinct", "tied", "far apart"])
def test_weighted_medians_are_the_plain_ones(kind, members):
    rng = np.random.default_rng(0)
    votes, weights = rng.normal(size=(99, members)), rng.random(members)
    if kind == "tied":
        votes, weights = votes.round(), np.ones(members)
    if kind == "far apart":
        votes *= 10.0 ** rng.integers(-320, 308, votes.shape)
    expected = reference.weighted_medians(votes, weights)
    for _ in instruction_sets():
        for form in votes, np.asfortranarray(votes), votes[:2]:
            assert_array_equal(native.weighted_medians(form, weights), expected[: len(form)])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", names(lambda recipe: "perceptrons" not in recipe))
def test_to_trees_infinity_is_the_largest_or_smallest_value(name, dtype):
    model, X = case(name, dtype)
    model, X = with_extreme_thresholds(model), with_extreme_values(X[200:900])
    plain = reference.predictor(model)
    scores, leaves = native.predictor(model).scores(X, 1), plain.leaves(X, 1)
    assert_allclose(scores, plain.scores(X, 1), rtol=0, atol=1e-11)
    forms = layouts(X)
    for _ in instruction_sets():
        predictor = native.predictor(model)
        for rows in 1, 15, 40:
            assert_array_equal(predictor.scores(X[-rows:], 1), scores[-rows:])
        for values in forms.values():
            assert_array_equal(predictor.scores(values, 2), scores)
            assert_array_equal(predictor.leaves(values, 2), leaves)
    if name in REGRESSORS and name != "stumps of unlike weight":
        assert_array_equal(predictor.medians(X, 2), plain.medians(X, 1))


@pytest.mark.parametrize("name", ["stumps with categories", "perceptrons with categories"])
def test_in_a_categorical_column_infinity_is_an_unknown_category(name, backend):
    model, X = case(name)
    predictor = get_backend(backend).predictor(model)
    unknown = predictor.scores(np.where(model.levels > 0, -1, X), 1)
    for value in np.inf, -np.inf:
        assert_array_equal(predictor.scores(np.where(model.levels > 0, value, X), 1), unknown)


@pytest.mark.parametrize(
    "recipe", [{"perceptrons": 1}, MODELS["perceptrons"], MODELS["all kinds"]], ids=str
)
@pytest.mark.parametrize("rows", [1, 72])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_perceptrons_refuse_infinity_and_say_so(recipe, rows, dtype, backend):
    model = random_model(**recipe)
    model.linears.coef[:, :, 0] = 0
    predictor = get_backend(backend).predictor(model)
    for column, value in (0, np.inf), (8, -np.inf):
        X = random_rows(model.levels, rows, dtype)
        X[-1, column] = value
        for values in layouts(X).values():
            for method in predictor.scores, predictor.votes:
                with pytest.raises(ValueError, match=r"infinity.*perceptrons"):
                    method(values, 2)


def test_a_margin_that_overflows_is_not_taken_for_infinity():
    model = random_model(perceptrons=1)
    model.linears.coef[:] = 2
    X = np.full((9, 9), np.finfo(np.float64).max)
    assert_array_equal(native.predictor(model).scores(X, 1), model.weight[0])


def test_what_a_backend_cannot_read_is_refused():
    model, X = case("stumps")
    predictor = native.predictor(model)
    unsorted, out_of_range = sparse.csr_array(X), sparse.csr_array(X)
    unsorted.indices[:2] = unsorted.indices[1::-1].copy()
    out_of_range.indices[-1] = X.shape[1]
    misaligned = np.ndarray(X.shape, X.dtype, bytes(X.nbytes + 1), offset=1)
    for values, cause in [
        (X[:, 1:], "8 features"),
        (X[0], "two dimensions"),
        (X > 0, "float32 or float64"),
        (X.astype(X.dtype.newbyteorder()), "float32 or float64"),
        (misaligned, "aligned"),
        (X.tolist(), "NumPy array"),
        (sparse.coo_array(X), "CSR or CSC"),
        (unsorted, "unsorted"),
        (out_of_range, "out of range"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            predictor.scores(values, 1)


def test_a_model_refuses_what_it_cannot_answer():
    many_outputs, X = case("stumps of 26 classes")
    perceptrons, _ = case("perceptrons")
    for model, method, cause in [
        (many_outputs, "votes", "one output"),
        (many_outputs, "medians", "one output"),
        (perceptrons, "medians", "of trees"),
        (perceptrons, "shapley", "of trees"),
    ]:
        with pytest.raises(ValueError, match=cause):
            getattr(native.predictor(model), method)(X, 1)


def test_a_predictor_keeps_its_own_copy_of_the_weights():
    model, X = case("small trees")
    weight = model.weight.copy()
    predictor = native.predictor(replace(model, weight=weight))
    weight[:] = 0
    assert_array_equal(predictor.scores(X, 1), native.predictor(model).scores(X, 1))


@pytest.mark.parametrize("name", ["stumps", "small trees", "large trees"])
def test_threads_may_share_a_predictor_from_its_first_call(name):
    model, X = case(name, np.float32)

    def everything(predictor):
        return predictor.scores(X, 2), predictor.medians(X, 2), predictor.shapley(X[:40], 2)[0]

    expected = everything(native.predictor(model))
    with ThreadPoolExecutor(4) as pool:
        for results in pool.map(everything, [_core.Predictor(model)] * 8):
            for result, wanted in zip(results, expected, strict=True):
                assert_array_equal(result, wanted)
