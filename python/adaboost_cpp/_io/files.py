"""Model files: JSON without pickles, written atomically. See docs/file-format.md."""

import base64
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from .._estimators import weak_learners
from .._estimators.adaboost import AdaBoostClassifier, AdaBoostRegressor
from .._estimators.bagging import BaggingClassifier
from .._estimators.ensemble import Ensemble
from .._estimators.forests import RandomForestClassifier, RandomForestRegressor
from . import state as states
from .atomic import replacing
from .json import Decoder, Encoder
from .upgrade import defaults

FORMAT = "adaboost_cpp"
MAX_FILE_BYTES = 2**32
_ENSEMBLES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        AdaBoostClassifier,
        AdaBoostRegressor,
        BaggingClassifier,
        RandomForestClassifier,
        RandomForestRegressor,
    )
}
_LEARNERS = weak_learners.NATIVE | {
    k.__name__: k for k in (DecisionTreeClassifier, DecisionTreeRegressor)
}


def _only_pickle(what: str) -> TypeError:
    return TypeError(
        f"This model can only be pickled, since a model file cannot hold {what}. Use pickle.dump "
        "or joblib.dump."
    )


def _plain(value: Any) -> Any:
    """A stand-in for a parameter or a label that JSON has no form for."""
    if isinstance(value, np.random.RandomState):
        return None  # The seed that was drawn from it is part of the fit.
    if hasattr(value, "to_pydatetime"):
        return value.to_pydatetime()
    raise _only_pickle(f"{value!r}, of type {type(value).__name__}")


def _describe(learner: Any) -> Any:
    """Only what differs from the defaults is kept, as scikit-learn's parameters come and go."""
    if learner is None:
        return None
    if isinstance(learner, list | tuple):
        return [_describe(entry) for entry in learner]
    name = type(learner).__name__
    if _LEARNERS.get(name) is not type(learner):
        raise _only_pickle(f"the weak learner {name}")
    default = defaults(type(learner))
    changed = {k: v for k, v in learner.get_params().items() if repr(v) != repr(default[k])}
    return {"class": name, "parameters": changed}


def _parameters(estimator: Ensemble) -> dict[str, Any]:
    parameters = {name: getattr(estimator, name) for name in estimator._allowed}
    if "estimator" in parameters:
        parameters["estimator"] = _describe(parameters["estimator"])
    if callable(parameters.get("oob_score")):
        parameters["oob_score"] = True
    if not isinstance(parameters["categorical_features"], str | None):
        parameters["categorical_features"] = list(parameters["categorical_features"])
    return parameters


def _checksum(content: Any, buffers: Iterable[Any]) -> int:
    crc = zlib.crc32(json.dumps(content, sort_keys=True).encode())
    for buffer in buffers:
        crc = zlib.crc32(buffer, crc)
    return crc


def _content(estimator: Ensemble) -> dict[str, Any]:
    fitted = estimator._require_fit()
    estimator._check_parameters()
    if fitted.model.python_members:
        raise _only_pickle(f"the weak learner {fitted.model.python_members[0].estimator!r}")
    state = states.pack(fitted) | {"estimator": _describe(fitted.estimator)}
    for draws in state["draws"]:  # A file that is passed around should say nothing of any row.
        draws.update(rows=None, weights=None)
    name = next(name for name, kind in _ENSEMBLES.items() if isinstance(estimator, kind))
    return {"class": name, "parameters": _parameters(estimator), "fitted": state}


def pieces(content: Any, buffers: Sequence[Any]) -> Iterator[bytes]:
    """The bytes of a file, an array at a time, given what an `Encoder` made."""
    crc = _checksum(content, buffers)
    head = {"format": FORMAT, "version": states.VERSION, "crc32": crc, "estimator": content}
    yield json.dumps(head, allow_nan=False)[:-1].encode() + b',\n"buffers": ['
    for number, buffer in enumerate(buffers):
        yield from (b',\n"' if number else b'\n"', base64.b64encode(buffer), b'"')
    yield b"]}\n"


def save(estimator: Ensemble, path: str | os.PathLike[str]) -> None:
    encoder = Encoder(_plain)
    content = encoder.encode(_content(estimator))
    with replacing(path) as file:
        file.writelines(pieces(content, encoder.buffers))
        if file.tell() > MAX_FILE_BYTES:
            raise _only_pickle(f"more than {MAX_FILE_BYTES:,} bytes")


def _learner(description: Any) -> Any:
    """Undo `_describe`."""
    if description is None:
        return None
    if isinstance(description, list):
        return [_learner(entry) for entry in description]
    return _LEARNERS[description["class"]](**description["parameters"])


def load(path: str | os.PathLike[str]) -> Any:
    """Read the ensemble that ``save`` wrote to ``path``.

    No code in the file is run. A file that is damaged, too large, or from a newer release is a
    ``ValueError``.
    """
    name = f"The model file {os.fspath(path)!r}"
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > MAX_FILE_BYTES:
            raise ValueError(f"{name} has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}.")
        if file.peek(1).startswith(b"\x80"):
            raise ValueError(f"{name} is a pickle, not JSON. Open it with pickle or joblib.")
        with states.reading(name):
            document = json.loads(file.read(size))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{name} is JSON, but not a model of adaboost_cpp.")
    with states.reading(name):
        states.check_version(document["version"])
        decoder = Decoder(document.pop("buffers"))
        crc = _checksum(document["estimator"], decoder.buffers.values())
        states.require(crc == document["crc32"], "its checksum does not match its content")
        content = decoder.decode(document["estimator"])
        parameters = content["parameters"]
        for owner in (parameters, content["fitted"]):
            if "estimator" in owner:
                owner["estimator"] = _learner(owner["estimator"])
        estimator = _ENSEMBLES[content["class"]](**parameters)
        estimator._check_parameters()
        estimator._adopt(content["fitted"], document["version"])
    return estimator
