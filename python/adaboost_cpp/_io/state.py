"""A fit as plain dicts, lists and compact arrays: the content of a pickle and of a model file.

docs/file-format.md describes it. What is read back is trusted in nothing: the checks here cover
what Python reads, and a backend's ``predictor`` checks the structure of the trees. Every key is
spelled out, so that renaming a field does not change the format. `_upgrade` reads older formats.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from .._data.columns import Kind
from .._data.parameters import CLASS_WEIGHT, LOSS, MAX_COUNT, MAX_ESTIMATORS, MAX_TARGET
from .._data.schema import Schema
from .._data.targets import Classes
from .._engine.arrays import Floats, Integers
from .._engine.backend import MAX_CODES, Algorithm, BagOptions
from .._engine.model import PYTHON, Linears, Model, Ragged, Trees
from .._engine.model_edits import input_starts
from .._fitted.python_learners import Member
from .._fitted.record import BAGGING, Batch, Draws, Fitted, Rounds
from .._inspect.tree_view import sums_width

VERSION = 2
State = dict[str, Any]
# No sum of weights times votes can overflow.
_MAX_FACTOR = 2 * MAX_TARGET
_MAX_SEED = 2**64 - 1
_HISTORY = {"error", "alpha", "z"}


class _NewerVersionError(ValueError):
    pass


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Whatever goes wrong in reading a model is one kind of error."""
    try:
        yield
    except _NewerVersionError as error:
        raise ValueError(f"{what} {error}") from None
    except RecursionError:
        raise ValueError(f"{what} is damaged: it is nested too deeply.") from None
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise ValueError(f"{what} is damaged: {str(cause)[:300].rstrip('.')}.") from error


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def check_version(version: Any) -> None:
    require(type(version) is int and version >= 1, "its version is not a positive number")
    if version > VERSION:
        raise _NewerVersionError(
            f"has format version {version}, which is newer than the {VERSION} that this release "
            "reads. Upgrade adaboost_cpp."
        )


def _narrow(array: NDArray[Any]) -> NDArray[Any]:
    """The same values in the smallest type that holds them."""
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            if not np.array_equal(array[:64].astype(np.float32), array[:64]):
                return array
            single = array.astype(np.float32)
        return single if np.array_equal(single, array) else array
    reach = max(-int(array.min(initial=0)), int(array.max(initial=0)) + 1)
    return array.astype(np.min_scalar_type(-reach), copy=False)


def _check_array(value: Any, dtype: Any, shape: tuple[int, ...] | None) -> None:
    kinds = "f" if dtype is np.float64 else "iu"
    require(isinstance(value, np.ndarray) and value.dtype.kind in kinds, "an array's type is wrong")
    require(value.shape == (shape or (value.size,)), "an array's size is wrong")
    if kinds == "iu" and value.size and not np.can_cast(value.dtype, dtype):
        limits = np.iinfo(dtype)
        require(limits.min <= value.min() and value.max() <= limits.max, "a number is too large")


def _array(value: Any, dtype: Any, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
    """Undo `_narrow`. Without a ``shape``, any one-dimensional array will do."""
    _check_array(value, dtype, shape)
    with np.errstate(invalid="ignore"):
        return np.require(value, dtype, ["C", "A", "E"])


def _finite(value: Any, shape: tuple[int, ...] | None = None, limit: float = math.inf) -> Floats:
    array = _array(value, np.float64, shape)
    reach = max(-array.min(initial=0), array.max(initial=0))
    require(math.isfinite(reach), "it holds NaN or infinity")
    require(reach <= limit, "a number is too large")
    return array


def _counts(start: Integers) -> Integers:
    return np.subtract(start[1:], start[:-1], out=np.empty(len(start) - 1, np.int32))


def _starts(lengths: Any, owners: int, entries: int) -> Integers:
    _check_array(lengths, np.int32, (owners,))
    start = np.zeros(owners + 1, np.int64)
    if lengths.any():
        start[1:] = lengths
        np.cumsum(start, out=start)
    require(lengths.min(initial=0) >= 0 and start[-1] == entries, "its counts do not add up")
    return start


def _typed(value: Any, *types: type) -> Any:
    require(type(value) in types, f"a {type(value).__name__} stands for a {types[0].__name__}")
    require(not isinstance(value, float) or math.isfinite(value), "it holds NaN or infinity")
    return value


def _count(value: Any, low: int, high: int) -> int:
    require(low <= _typed(value, int) <= high, "a count is out of range")
    return int(value)


def _pack_model(model: Model) -> State:
    trees, linears = model.trees, model.linears
    arrays = {
        "base_score": model.intercept,
        "kind": model.kind,
        "source": model.source,
        "weight": model.weight,
        "node_counts": _counts(trees.start),
        "feature": trees.feature,
        "threshold": trees.threshold,
        "right": trees.right,
        "missing_left": trees.missing_left,
        "rows": trees.rows,
        "impurity": trees.impurity,
        "category_counts": _counts(trees.category_start),
        "categories": trees.categories,
        "sum_counts": _counts(trees.sums.start),
        "sum_index": trees.sums.index,
        "sum_value": trees.sums.value,
        "vote_counts": _counts(trees.votes.start),
        "vote_index": trees.votes.index,
        "vote_value": trees.votes.value,
        "coef": linears.coef.ravel(),
        "intercept": linears.intercept.ravel(),
        "fill": linears.fill.ravel(),
    }
    python_members = [
        {"estimator": member.estimator, "features": member.features, "original": member.original}
        for member in model.python_members
    ]
    return {name: _narrow(array) for name, array in arrays.items()} | {"outside": python_members}


def _unpack_trees(state: State) -> Trees:
    nodes = len(state["feature"])

    def ragged(name: str) -> Ragged:
        index = _array(state[f"{name}_index"], np.int32)
        start = _starts(state[f"{name}_counts"], nodes, len(index))
        return Ragged(start, index, _finite(state[f"{name}_value"], index.shape, _MAX_FACTOR))

    categories = _array(state["categories"], np.int32)
    return Trees(
        start=_starts(state["node_counts"], len(state["node_counts"]), nodes),
        category_start=_starts(state["category_counts"], nodes, len(categories)),
        categories=categories,
        sums=ragged("sum"),
        votes=ragged("vote"),
        feature=_array(state["feature"], np.int32, (nodes,)),
        threshold=_array(state["threshold"], np.float64, (nodes,)),
        right=_array(state["right"], np.int32, (nodes,)),
        missing_left=_array(state["missing_left"], np.uint8, (nodes,)),
        rows=_array(state["rows"], np.int64, (nodes,)),
        impurity=_array(state["impurity"], np.float64, (nodes,)),
    )


def _positions(value: Any, limit: int) -> Integers:
    positions = _array(value, np.intp)
    in_order = len(positions) and (np.diff(positions) > 0).all()
    require(in_order and positions.min() >= 0 and positions.max() < limit, "an index is wrong")
    return positions


def _unpack_model(state: State, schema: Schema, classes: Classes | None, algorithm: str) -> Model:
    outputs = classes.outputs if classes else 1
    kind = _array(state["kind"], np.uint8)
    _count(len(kind), 1, MAX_ESTIMATORS)
    weight = _finite(state["weight"], kind.shape, _MAX_FACTOR)
    require(
        weight.min() >= 0 and weight.max() > 1 / _MAX_FACTOR, "a member's weight is out of range"
    )
    inputs = int(input_starts(schema.levels)[-1])
    linears = Linears(
        _finite(state["coef"]).reshape(-1, outputs, inputs),
        _finite(state["intercept"]).reshape(-1, outputs),
        _finite(state["fill"]).reshape(-1, schema.n_features),
    )
    python_members = tuple(
        Member(
            entry["estimator"],
            None if entry["features"] is None else _positions(entry["features"], schema.n_features),
            _typed(entry["original"], bool),
            classes,
            rated=algorithm == "samme.r",
        )
        for entry in state["outside"]
    )
    require(len(python_members) == np.count_nonzero(kind == PYTHON), "a learner is missing")
    require(
        all(hasattr(m.estimator, "predict") for m in python_members), "a learner cannot predict"
    )
    rules = [m for m in python_members if getattr(m.estimator, "_is_fixed", False)]
    require(all(m.original and m.features is None for m in rules), "a rule lacks its table")
    source = _array(state["source"], np.int32, kind.shape)
    trees = _unpack_trees(state)
    intercept = _finite(state["base_score"], (outputs,), _MAX_FACTOR)
    return Model(
        schema.levels, outputs, kind, source, weight, trees, linears, intercept, python_members
    )


def _unpack_schema(state: State) -> Schema:
    kinds = tuple(_typed(state["kinds"], list))
    require(kinds and set(kinds) <= set(get_args(Kind)), "a column is of an unknown kind")
    names = state["names"]
    if names is not None:
        names = tuple(_typed(name, str, int) for name in _typed(names, list))
        require(len(set(names)) == len(names) == len(kinds), "its column names do not fit")
    categorical = [index for index, kind in enumerate(kinds) if kind == "category"]
    categories = {}
    for index, values in zip(categorical, state["categories"], strict=True):
        categories[index] = tuple(_typed(v, str, int, float, bool) for v in _typed(values, list))
        require(0 < len(set(values)) == len(values) < MAX_CODES, "its categories do not fit")
    flatten, single = _typed(state["flatten"], bool), _typed(state["single"], bool)
    return Schema(names, kinds, categories, flatten, single)


def _pack_classes(classes: Classes) -> State:
    return {"names": classes.names, "active": classes.active, "multilabel": classes.multilabel}


def _unpack_classes(state: State) -> Classes:
    names = state["names"]
    require(isinstance(names, np.ndarray) and names.ndim == 1, "its classes are not an array")
    require(len(set(names.tolist())) == len(names), "a class is repeated")
    active, multilabel = _positions(state["active"], len(names)), _typed(state["multilabel"], bool)
    require(not multilabel or len(names) == len(active) > 1, "its labels do not fit")
    return Classes(np.array(names), active, multilabel)


def _pack_rounds(rounds: Rounds) -> State:
    return {
        "history": dict(rounds.history),
        "stop_reason": rounds.stop_reason,
        "asked": rounds.asked,
        "importances_by_loss": rounds.importances_by_loss,
        "loss": rounds.loss,
        "class_weights": list(rounds.class_weights),
    }


def _unpack_rounds(state: State, members: int) -> Rounds:
    history = {name: _array(v, np.float64, (members,)) for name, v in state["history"].items()}
    require(history.keys() - {"validation_loss"} == _HISTORY, "its history is incomplete")
    asked = _count(state["asked"], members, MAX_ESTIMATORS)
    loss, class_weights = _typed(state["loss"], str), tuple(_typed(state["class_weights"], list))
    require(LOSS.test(loss) and all(map(CLASS_WEIGHT.test, class_weights)), "a setting is unknown")
    reason, by_loss = _typed(state["stop_reason"], str), _typed(state["importances_by_loss"], bool)
    return Rounds(history, reason, asked, by_loss, loss, class_weights)


def _unpack_batches(states: list[State], members: int) -> tuple[Batch, ...]:
    batches: list[Batch] = []
    for state in states:
        end = _count(state["end"], batches[-1].end + 1 if batches else 1, members)
        first_learner = _count(state["first_learner"], 0, MAX_COUNT)
        batches.append(Batch(end, _count(state["seed"], 0, _MAX_SEED), first_learner))
    return tuple(batches)


def _pack_draws(draws: Draws) -> State:
    options = draws.options
    return {
        "n_rows": options.n_rows,
        "n_features": options.n_features,
        "bootstrap": options.bootstrap,
        "bootstrap_features": options.bootstrap_features,
        "balance": options.balance,
        "hard": options.hard,
        "end": draws.end,
        "seed": draws.seed,
        "rows": draws.rows,
        "weights": draws.weights,
        "fingerprint": draws.fingerprint,
    }


def _unpack_draws(states: list[State], n_features: int) -> tuple[Draws, ...]:
    draws: list[Draws] = []
    for state in states:
        n_rows, n_drawn = state["n_rows"], state["n_features"]
        options = BagOptions(
            n_rows=None if n_rows is None else _count(n_rows, 1, MAX_COUNT),
            n_features=None if n_drawn is None else _count(n_drawn, 1, n_features),
            bootstrap=_typed(state["bootstrap"], bool),
            bootstrap_features=_typed(state["bootstrap_features"], bool),
            balance=_typed(state["balance"], bool),
            hard=_typed(state["hard"], bool),
        )
        rows, weights = state["rows"], state["weights"]
        if rows is not None:
            rows = _count(rows, 1, MAX_COUNT)
            if weights is not None:
                weights = _finite(weights, (rows,))
                require(weights.min() >= 0 and weights.max() == 1, "a weight is out of range")
        first = draws[-1].end if draws else 0
        end = _count(state["end"], first + 1, MAX_ESTIMATORS)
        seed = _count(state["seed"], 0, _MAX_SEED)
        mark = _typed(state["fingerprint"], int, type(None))
        draws.append(Draws(first, end, options, seed, rows, weights, mark))
    return tuple(draws)


def pack(fitted: Fitted) -> State:
    schema, bag = fitted.schema, fitted.out_of_bag
    return {
        "algorithm": fitted.algorithm,
        "schema": {
            "names": schema.names and list(schema.names),
            "kinds": list(schema.kinds),
            "categories": [list(schema.categories[index]) for index in sorted(schema.categories)],
            "flatten": schema.flatten,
            "single": bool(schema.single),
        },
        "classes": fitted.classes and _pack_classes(fitted.classes),
        "scale": None if fitted.scale is None else float(fitted.scale),
        "cut": fitted.cut,
        "seed": fitted.seed,
        "learners": [r and {"class": r[0], "parameters": r[1]} for r in fitted.learners],
        "estimator": fitted.estimator,
        "batches": [
            {"end": batch.end, "seed": batch.seed, "first_learner": batch.first_learner}
            for batch in fitted.batches
        ],
        "model": _pack_model(fitted.model),
        "rounds": fitted.rounds and _pack_rounds(fitted.rounds),
        "draws": [_pack_draws(draws) for draws in fitted.draws],
        "out_of_bag": bag and {"score": bag[0], "predictions": bag[1]},
    }


def unpack(state: State) -> Fitted:
    algorithm = state["algorithm"]
    require(_typed(algorithm, str) in (*get_args(Algorithm), *BAGGING), "unknown algorithm")
    schema = _unpack_schema(state["schema"])
    classes = None if algorithm in ("r2", "mean") else _unpack_classes(state["classes"])
    model = _unpack_model(state["model"], schema, classes, algorithm)
    scale, cut = (_typed(state[name], float, type(None)) for name in ("scale", "cut"))
    require(scale is None or scale > 0, "its scale is not positive")
    is_binary = classes is not None and len(classes.active) == 2 and not classes.multilabel
    require(cut is None or is_binary, "it has a threshold without two classes")
    rounds, bag = state["rounds"], state["out_of_bag"]
    if bag is not None:
        shape = (len(bag["predictions"]), *([len(classes.names)] if classes else []))
        bag = float(bag["score"]), _array(bag["predictions"], np.float64, shape)
    fitted = Fitted(
        schema,
        model,
        algorithm,
        classes,
        scale,
        cut,
        _count(state["seed"], 0, _MAX_SEED),
        tuple(
            None if entry is None else (_typed(entry["class"], str), dict(entry["parameters"]))
            for entry in state["learners"]
        ),
        state["estimator"],
        _unpack_batches(state["batches"], len(model.kind)),
        None if rounds is None else _unpack_rounds(rounds, len(model.kind)),
        _unpack_draws(state["draws"], schema.n_features),
        bag,
    )
    trees = model.trees
    require(trees.sums.index.max(initial=0) < sums_width(fitted), "a leaf's class is unknown")
    require(np.isfinite(trees.impurity).all(), "an impurity is not finite")
    return fitted
