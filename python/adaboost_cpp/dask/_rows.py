"""A worker's segments, coded and joined as the engine takes them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from dask.sizeof import sizeof
from numpy.typing import NDArray

from .._data.schema import Schema
from .._data.targets import Classes
from .._data.warnings import Remarks, collecting
from .._engine.backend import Problem, Table
from ._labels import Coding
from ._partitions import Cuts, Segment, rows_of, segments
from ._targets import TargetCoding

AnyCoding: TypeAlias = Coding | TargetCoding


@dataclass(frozen=True)
class Terms:
    """How one worker is to code its rows. Codings are by the number of the segment."""

    owner: str  # the estimator's name, for errors
    schema: Schema
    classes: Classes | None  # None in regression
    training: dict[int, AnyCoding]
    validation: dict[int, AnyCoding] | None  # None: no rows were given, to any worker
    holds_out: bool
    is_warm: bool  # the schema was learned from other rows
    threads: int


@dataclass(frozen=True)
class Rows:
    """All that a worker boosts on."""

    training: Problem
    validation: Problem | None
    segments: dict[int, int]  # the training rows of each
    remarks: Remarks  # on the values that the schema has no code for


def _size(rows: Rows) -> int:
    problems = filter(None, (rows.training, rows.validation))
    return sum(a.nbytes for p in problems for a in (p.table.values, p.target, p.weights))


sizeof.register(Rows, _size)


def assemble(training: dict[int, Cuts], validation: dict[int, Cuts], terms: Terms) -> Rows:
    """A task of its own, so that Dask can drop the partitions before boosting starts."""
    own = [(segment, terms.training[number]) for number, segment in segments(training)]
    remarks: Remarks = {}
    problem, held = _join(own, terms, remarks if terms.is_warm else {}), None
    if terms.validation is not None:
        others = [(segment, terms.validation[number]) for number, segment in segments(validation)]
        held = _join(others, terms, remarks)
    elif terms.holds_out:
        held = _hold_out(problem, own)
    lengths = {number: len(segment.y) for number, segment in segments(training)}
    return Rows(problem, held, lengths, remarks)


def remarks_of(rows: Rows) -> Remarks:
    return rows.remarks


def _spans(parts: list[tuple[Segment, AnyCoding]]) -> list[slice]:
    starts = np.cumsum([0, *(len(segment.y) for segment, _ in parts)]).tolist()
    return [slice(begin, end) for begin, end in pairwise(starts)]


def _values(X: Any, coding: AnyCoding, terms: Terms) -> tuple[NDArray[Any], Remarks]:
    try:
        with collecting() as remarks:
            return terms.schema.table(X, terms.owner).values, remarks
    except ValueError as error:
        if not coding.suffix:
            raise
        raise ValueError(f"X_val does not match X. {error}") from None


def _blank_target(rows: int, classes: Classes | None) -> NDArray[Any]:
    if classes and classes.multilabel:
        return np.empty((rows, len(classes.names)), np.uint8)
    return np.empty(rows, np.int32 if classes else np.float64)


def _join(parts: list[tuple[Segment, AnyCoding]], terms: Terms, remarks: Remarks) -> Problem:
    """Adds to ``remarks``. Only a few segments are in coded form at a time, besides the result."""
    schema, classes, spans = terms.schema, terms.classes, _spans(parts)
    rows = spans[-1].stop if spans else 0
    target, weights = _blank_target(rows, classes), np.empty(rows)

    def fill(part: tuple[Segment, AnyCoding], span: slice) -> bool:
        segment, coding = part
        target[span], weights[span] = coding.apply(segment)
        own, found = _values(segment.X, coding, terms)
        remarks.update(found)
        fits = own.itemsize <= values.itemsize
        if fits:
            values[span] = own
        return fits

    head = _values(rows_of(parts[0][0].X, slice(2)), parts[0][1], terms)[0] if parts else np.eye(2)
    with ThreadPoolExecutor(terms.threads) as pool:
        for dtype in (head.dtype, np.float64):  # A later segment may need the wider type.
            order: Any = "F" if head.strides[0] < head.strides[1] else "C"
            values = np.empty((rows, schema.n_features), dtype, order)
            if all(list(pool.map(fill, parts, spans))):
                break
    return Problem(
        Table(values, schema.levels), target, len(classes.active) if classes else 0, weights
    )


def _hold_out(problem: Problem, parts: list[tuple[Segment, AnyCoding]]) -> Problem:
    """Copy out the rows that early stopping watches. They stay in ``problem`` at weight 0."""
    table, target, weights = problem.table, problem.target, problem.weights
    rows = np.concatenate(
        [
            span.start + coding.held_rows(target[span], weights[span])
            for (_, coding), span in zip(parts, _spans(parts), strict=True)
            if isinstance(coding, Coding)
        ]
    )
    held = Problem(
        replace(table, values=table.values[rows]), target[rows], problem.n_classes, weights[rows]
    )
    weights[rows] = 0
    return held
