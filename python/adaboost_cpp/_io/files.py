"""Model files: JSON without pickles, written atomically. See docs/file-format.md."""

import base64
import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from .atomic import replacing
from .checks import VERSION, check_version, reading, require
from .json import Decoder, Encoder

FORMAT = "adaboost_cpp"
MAX_FILE_BYTES = 2**32
_Built = TypeVar("_Built")


def only_pickle(what: str) -> TypeError:
    """The error for a model that has a part which no file can hold."""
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
    raise only_pickle(f"{value!r}, of type {type(value).__name__}")


def _checksum(content: Any, buffers: Iterable[Any]) -> int:
    crc = zlib.crc32(json.dumps(content, sort_keys=True).encode())
    for buffer in buffers:
        crc = zlib.crc32(buffer, crc)
    return crc


def pieces(content: Any, buffers: Sequence[Any]) -> Iterator[bytes]:
    """The bytes of a file, an array at a time, given what an `Encoder` made."""
    crc = _checksum(content, buffers)
    head = {"format": FORMAT, "version": VERSION, "crc32": crc, "estimator": content}
    yield json.dumps(head, allow_nan=False)[:-1].encode() + b',\n"buffers": ['
    for number, buffer in enumerate(buffers):
        yield from (b',\n"' if number else b'\n"', base64.b64encode(buffer), b'"')
    yield b"]}\n"


def write_file(content: Any, path: str | os.PathLike[str]) -> None:
    """Write plain values and arrays."""
    encoder = Encoder(_plain)
    encoded = encoder.encode(content)
    with replacing(path) as file:
        file.writelines(pieces(encoded, encoder.buffers))
        if file.tell() > MAX_FILE_BYTES:
            raise only_pickle(f"more than {MAX_FILE_BYTES:,} bytes")


def read_file(path: str | os.PathLike[str], build: Callable[[Any, int], _Built]) -> _Built:
    """What ``build`` makes of a file's content and format version. If it fails, the file counts as
    damaged."""
    name = f"The model file {os.fspath(path)!r}"
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > MAX_FILE_BYTES:
            raise ValueError(f"{name} has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}.")
        if file.peek(1).startswith(b"\x80"):
            raise ValueError(f"{name} is a pickle, not JSON. Open it with pickle or joblib.")
        with reading(name):
            document = json.loads(file.read(size))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{name} is JSON, but not a model of adaboost_cpp.")
    with reading(name):
        check_version(document["version"])
        decoder = Decoder(document.pop("buffers"))
        crc = _checksum(document["estimator"], decoder.buffers.values())
        require(crc == document["crc32"], "its checksum does not match its content")
        return build(decoder.decode(document["estimator"]), document["version"])
