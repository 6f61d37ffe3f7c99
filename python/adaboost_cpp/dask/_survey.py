"""A worker's look at its rows, from which the client settles classes and categories."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from .._data.inputs import read
from .._data.schema import listed_columns
from ._columns import Sightings
from ._exchange import listen
from ._partitions import Cuts, Segment, rows_of, segments
from ._rows import AnyCoding

_Tally = TypeVar("_Tally")


@dataclass(frozen=True)
class Look:
    """A request to look at the columns. With ``codings``, rows without weight are passed over."""

    categorical_features: Any
    codings: dict[int, AnyCoding] | None = None


def look(cuts: dict[int, Cuts], request: Look) -> Sightings:
    sightings = Sightings(request.categorical_features)
    for number, segment in segments(cuts):
        X = segment.X
        if request.codings is not None:
            rows = np.flatnonzero(request.codings[number].apply(segment)[1])
            if not len(rows):
                continue
            X = rows_of(X, rows)
        # Reading a frame of plain numbers copies it, and its first row mostly tells as much.
        head = read(rows_of(X, slice(1)))
        is_plain = head.matrix is not None and not listed_columns(
            request.categorical_features, head
        )
        if is_plain:
            sightings.see(head)
        if not is_plain or not sightings.are_all_quantities():
            sightings.see(read(X))
    return sightings


def survey(
    training: dict[int, Cuts],
    validation: dict[int, Cuts],
    tally: Callable[[Segment, str], _Tally],
    request: Look | None,
) -> tuple[dict[int, _Tally], dict[int, _Tally], Sightings | None]:
    """The first task of a fit on every worker."""
    listen()
    return (
        {number: tally(segment, "") for number, segment in segments(training)},
        {number: tally(segment, "_val") for number, segment in segments(validation)},
        look(training, request) if request and training else None,
    )
