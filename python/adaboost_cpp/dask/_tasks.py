"""What a worker does in a fit: look at its rows, put them in one table, and boost."""

import time
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from dask.sizeof import sizeof
from distributed import secede
from numpy.typing import NDArray

from .. import _native
from .._backend import Boosted, BoostOptions, Learner, Problem, RunOptions, Table
from .._inputs import float_type, read, take
from .._model import Model
from .._schema import Schema
from .._targets import Classes
from .._training import refuse_infinity
from ._cluster import TICK
from ._columns import Sightings
from ._exchange import Exchange, listen
from ._labels import Coding, Tally
from ._partitions import Cuts, Segment


@dataclass(frozen=True)
class Look:
    """A request to look at the columns. With ``codings``, rows without weight are passed over."""

    categorical_features: Any
    codings: dict[int, Coding] | None = None


def look(cuts: dict[int, Cuts], request: Look) -> Sightings:
    sightings = Sightings(request.categorical_features)
    for number, segment in _segments(cuts):
        X = segment.X
        if request.codings is not None:
            rows = np.flatnonzero(request.codings[number].apply(segment)[1])
            if not len(rows):
                continue
            X = take(X, rows)
        sightings.see(read(X))
    return sightings


def survey(
    training: dict[int, Cuts], validation: dict[int, Cuts], request: Look | None
) -> tuple[dict[int, Tally], dict[int, Tally], Sightings | None]:
    """The first task of a fit on every worker."""
    listen()
    return (
        {number: Tally.of(segment, "") for number, segment in _segments(training)},
        {number: Tally.of(segment, "_val") for number, segment in _segments(validation)},
        look(training, request) if request and training else None,
    )


def _segments(cuts: dict[int, Cuts]) -> Iterable[tuple[int, Segment]]:
    return ((number, Segment.of(cuts[number])) for number in sorted(cuts))


@dataclass(frozen=True)
class Terms:
    """How one worker is to code its rows."""

    schema: Schema
    classes: Classes
    training: dict[int, Coding]
    validation: dict[int, Coding] | None  # None: no rows were given, to any worker
    holds_out: bool
    threads: int


@dataclass(frozen=True)
class Rows:
    """A worker's rows as the engine takes them."""

    training: Problem
    validation: Problem | None
    segments: dict[int, int]  # the training rows of each


@sizeof.register(Rows)
def _size_of_rows(rows: Rows) -> int:
    problems = filter(None, (rows.training, rows.validation))
    return sum(a.nbytes for p in problems for a in (p.table.values, p.target, p.weights))


class _Part(NamedTuple):
    values: NDArray[Any]
    target: NDArray[Any]
    weights: NDArray[Any]


def assemble(training: dict[int, Cuts], validation: dict[int, Cuts], terms: Terms) -> Rows:
    """A task of its own, so that Dask can drop the partitions before training starts."""

    def code(segment: Segment, coding: Coding) -> _Part:
        try:
            table = terms.schema.table(segment.X, "AdaBoostClassifier")
        except ValueError as error:
            if not coding.suffix:
                raise
            raise ValueError(f"X_val does not match X. {error}") from None
        return _Part(table.values, *coding.apply(segment))

    def split(part: _Part, coding: Coding) -> _Part:
        rows = coding.held_rows(part.target, part.weights)
        held = _Part(*(array[rows] for array in part))
        part.weights[rows] = 0
        return held

    segments, others = dict(_segments(training)), dict(_segments(validation))
    codings = [terms.training[number] for number in segments]
    with ThreadPoolExecutor(terms.threads) as pool:
        parts, held = list(pool.map(code, segments.values(), codings)), None
        if terms.validation is not None:
            held = list(pool.map(code, others.values(), map(terms.validation.get, others)))
        elif terms.holds_out:
            held = list(pool.map(split, parts, codings))
        return Rows(
            _join(parts, terms, pool),
            None if held is None else _join(held, terms, pool),
            {number: len(part.target) for number, part in zip(segments, parts, strict=True)},
        )


def _join(parts: Sequence[_Part], terms: Terms, pool: ThreadPoolExecutor) -> Problem:
    schema, classes = terms.schema, terms.classes
    starts = np.cumsum([0, *(len(part.target) for part in parts)])
    rows = int(starts[-1])
    if len(parts) == 1:
        whole = parts[0]
    else:
        by_column = len(parts) > 0 and parts[0].values.strides[0] < parts[0].values.strides[1]
        dtype = float_type(*{part.values.dtype for part in parts})
        whole = _Part(
            np.empty((rows, schema.n_features), dtype, "F" if by_column else "C"),
            np.empty((rows, len(classes.names)), np.uint8)
            if classes.multilabel
            else np.empty(rows, np.int32),
            np.empty(rows),
        )

        def copy(part: _Part, begin: int) -> None:
            for array, own in zip(whole, part, strict=True):
                array[begin : begin + len(own)] = own

        list(pool.map(copy, parts, starts))
    table = Table(whole.values, schema.levels)
    return Problem(table, whole.target, len(classes.active), whole.weights)


@dataclass(frozen=True)
class Job:
    """One attempt at boosting, the same for all workers."""

    name: str
    addresses: list[str]  # by rank
    segment_count: int
    learners: Sequence[Learner]
    options: BoostOptions
    run: RunOptions
    earlier: Model | None


class _Shard:
    """`_native.Shard`. The first worker also keeps the new rounds until the client asks."""

    def __init__(self, job: Job, rank: int, rows: Rows, exchange: Exchange) -> None:
        self.rank, self.count = rank, len(job.addresses)
        self.partitions, self.partition_count = rows.segments, job.segment_count
        self.news: deque[Boosted] = deque()
        self.members = 0
        self._exchange, self._kept_at = exchange, 0.0

    def exchange(self, own: bytes) -> bytes:
        return self._exchange.sum(own)

    def progress(self, members: int) -> None:
        self.members = members
        self._exchange.check()

    def is_due(self) -> bool:
        return self.rank == 0 and time.monotonic() > self._kept_at + TICK / 2

    def keep(self, rounds: Boosted) -> None:
        self._kept_at = time.monotonic()
        self.news.append(rounds)


_first_shards: WeakValueDictionary[str, _Shard] = WeakValueDictionary()


def boost(rows: Rows, job: Job, rank: int) -> Boosted | None:
    """All workers reach the same result, and the first returns it."""
    if rows.training.n_classes == 1:
        return refuse_infinity(rows.training.table.values)
    # This task waits for others. If it kept the worker's thread, two fits could deadlock.
    secede()
    with Exchange(job.name, rank, job.addresses) as exchange:
        shard = _Shard(job, rank, rows, exchange)
        if rank == 0:
            _first_shards[job.name] = shard
        run = replace(job.run, progress=shard.progress)
        boosted = _native.boost(
            rows.training, job.learners, job.options, run, job.earlier, rows.validation, shard
        )
    return boosted if rank == 0 else None


def news(job_name: str) -> tuple[int, list[Boosted]]:
    """How many members there are, and the settled rounds since the last call."""
    if (shard := _first_shards.get(job_name)) is None:
        return 0, []
    return shard.members, [shard.news.popleft() for _ in range(len(shard.news))]
