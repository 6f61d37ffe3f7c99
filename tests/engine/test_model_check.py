"""A predictor takes only sound models, since arrays may come from a damaged file."""

from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from operator import attrgetter

import numpy as np
import pytest
from random_models import MIXED, random_model, random_rows

from adaboost_cpp._backends import get_backend
from adaboost_cpp._engine import native

MODEL = random_model(trees=4, leaves=6, perceptrons=2, levels=MIXED, outputs=3, votes="numbers")
SPLIT = 0
LEAF = int(np.argmax(MODEL.trees.feature < 0))


def array_paths(owner, prefix=""):
    for field in fields(owner):
        value = getattr(owner, field.name)
        if is_dataclass(value):
            yield from array_paths(value, f"{prefix}{field.name}.")
        elif isinstance(value, np.ndarray):
            yield prefix + field.name


def with_field(owner, path, value):
    name, _, rest = path.partition(".")
    return replace(
        owner, **{name: with_field(getattr(owner, name), rest, value) if rest else value}
    )


def with_entry(model, path, at, value):
    array = attrgetter(path)(model).copy()
    array.flat[at] = value
    return with_field(model, path, array)


@pytest.mark.parametrize(
    ("path", "at", "value"),
    [
        ("levels", 0, -1),
        ("kind", 0, 3),
        ("weight", 0, np.nan),
        ("weight", 0, np.inf),
        ("trees.start", 0, 1),
        ("trees.start", 1, 0),
        ("trees.start", 1, 2**62),
        ("trees.feature", SPLIT, len(MIXED)),
        ("trees.feature", SPLIT, -2),
        ("trees.feature", SPLIT, -1),
        ("trees.feature", LEAF, 0),
        ("trees.threshold", SPLIT, np.nan),
        ("trees.right", SPLIT, 0),
        ("trees.right", SPLIT, 1),
        ("trees.right", SPLIT, -1),
        ("trees.right", SPLIT, 2**31 - 1),
        ("trees.rows", SPLIT, -1),
        ("trees.impurity", SPLIT, np.nan),
        ("trees.category_start", 1, -1),
        ("trees.categories", 0, -1),
        ("trees.categories", -1, 300),
        ("trees.votes.start", -1, 2**40),
        ("trees.votes.index", 0, 1),
        ("trees.votes.index", -1, 3),
        ("trees.votes.value", 0, np.inf),
        ("trees.sums.start", 1, 1),
        ("linears.coef", 0, np.nan),
        ("linears.intercept", 0, np.inf),
        ("linears.fill", 0, np.nan),
    ],
)
def test_a_wrong_entry_is_refused(path, at, value, backend):
    with pytest.raises(ValueError, match="The model is"):
        get_backend(backend).predictor(with_entry(MODEL, path, at, value))


@pytest.mark.parametrize("path", list(array_paths(MODEL)))
def test_an_array_of_the_wrong_size_shape_or_type_is_refused(path):
    array = attrgetter(path)(MODEL)
    longer = np.concatenate([array, np.zeros((1, *array.shape[1:]), array.dtype)])
    for wrong in longer, array[None], array.astype(complex), None:
        with pytest.raises(ValueError, match="not sound"):
            native.predictor(with_field(MODEL, path, wrong))


@pytest.mark.parametrize("outputs", [0, -1, 2, 2**30, 2**70, 3.5, None])
def test_a_wrong_number_of_outputs_is_refused(outputs):
    with pytest.raises(ValueError, match="not sound"):
        native.predictor(replace(MODEL, outputs=outputs))


@pytest.mark.parametrize("recipe", [{"leaves": 2}, {"leaves": 7}, {"leaves": 7, "outputs": 3}])
def test_whatever_passes_the_check_predicts_alike_for_one_row_and_many(recipe):
    model = random_model(trees=6, levels=MIXED, votes="numbers", **recipe)
    X, rng = random_rows(model.levels, 80), np.random.default_rng(0)
    paths = [path for path in array_paths(model) if attrgetter(path)(model).size]
    passed = []
    for path in rng.choice(paths, 400):
        array = attrgetter(path)(model)
        if array.dtype.kind == "f":
            value = rng.choice([0, -1, 1e-310, 1e100, np.inf, -np.inf, np.nan])
        else:
            value = rng.choice([0, 1, 2, 5, 250, np.iinfo(array.dtype).max, rng.choice(array)])
        with suppress(ValueError):
            passed.append(native.predictor(with_entry(model, path, rng.choice(array.size), value)))
    assert 50 < len(passed) < 350
    for predictor in passed:
        rows = np.concatenate([predictor.scores(X[at : at + 1], 1) for at in range(20)])
        assert np.array_equal(predictor.scores(X, 1)[:20], rows)
        with suppress(ValueError):  # where a tree has become a Python member
            predictor.shapley(X, 1)
