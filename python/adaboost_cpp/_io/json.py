"""Python values as JSON. What JSON lacks becomes an object whose key ``"$"`` names its type."""

import datetime as dt
import math
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .checks import require

MAX_DEPTH = 32
# An array of text is as wide as its longest entry in every row, so a small file could fill memory.
_MAX_TEXT_CELLS = 2**26
# The types that are written as one string: how to write and how to read each.
_AS_TEXT: dict[type, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    float: (repr, float),
    Decimal: (str, Decimal),
    bytes: (bytes.hex, bytes.fromhex),
    dt.datetime: (dt.datetime.isoformat, dt.datetime.fromisoformat),
    dt.date: (dt.date.isoformat, dt.date.fromisoformat),
    dt.time: (dt.time.isoformat, dt.time.fromisoformat),
}
_READERS = {kind.__name__: read for kind, (_, read) in _AS_TEXT.items()}


class Encoder:
    """Makes values fit for ``json``. The bytes of numeric arrays are collected in ``buffers``."""

    def __init__(self, other: Callable[[Any], Any]) -> None:
        self.buffers: list[NDArray[np.uint8]] = []
        self._other = other

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        kind = type(value)
        if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
            return value
        if kind in _AS_TEXT:
            return {"$": kind.__name__, "text": _AS_TEXT[kind][0](value)}
        if kind is list:
            return [self.encode(item) for item in value]
        if kind is tuple:
            return {"$": "tuple", "items": self.encode(list(value))}
        if isinstance(value, Mapping):
            if all(type(key) is str and key != "$" for key in value):
                return {key: self.encode(item) for key, item in value.items()}
            return {"$": "dict", "items": self.encode([list(pair) for pair in value.items()])}
        if isinstance(value, np.ndarray):
            return self._array(value)
        return self.encode(self._other(value))

    def _array(self, array: NDArray[Any]) -> Any:
        if array.dtype.kind in "USO":
            return {"$": "labels", "dtype": array.dtype.kind, "items": self.encode(array.tolist())}
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        self.buffers.append(array.reshape(-1).view(np.uint8))
        number = len(self.buffers) - 1
        return {"$": "array", "dtype": array.dtype.str, "shape": [*array.shape], "buffer": number}


class Decoder:
    """Undoes `Encoder`."""

    def __init__(self, buffers: Iterable[Any]) -> None:
        self._buffers = dict(enumerate(buffers))

    def decode(self, value: Any, depth: int = 0) -> Any:
        if not isinstance(value, list | dict):
            return value
        require(depth < MAX_DEPTH, f"it is nested more than {MAX_DEPTH} deep")
        if isinstance(value, list):
            return [self.decode(item, depth + 1) for item in value]
        if "$" not in value:
            return {key: self.decode(item, depth + 1) for key, item in value.items()}
        tag = value["$"]
        if tag in _READERS:
            return _READERS[tag](value["text"])
        if tag == "array":
            require(isinstance(value["dtype"], str), "an array's type is not text")
            require(value["dtype"][1] in "biufMm", "an array's type is not numeric")
            # Each buffer serves once, so the arrays are no larger than the file.
            data = self._buffers.pop(value["buffer"])
            return np.frombuffer(data, value["dtype"]).reshape(value["shape"])
        items = self.decode(value["items"], depth + 1)
        if tag != "labels":
            return {"tuple": tuple, "dict": dict}[tag](items)
        if value["dtype"] == "O":
            return np.fromiter(items, object, len(items))
        text = {"U": str, "S": bytes}[value["dtype"]]
        require(all(type(item) is text for item in items), "a label is not text")
        require(len(items) * max(map(len, items)) <= _MAX_TEXT_CELLS, "its labels are too long")
        return np.array(items, text)
