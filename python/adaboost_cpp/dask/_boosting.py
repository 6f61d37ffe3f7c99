"""The task that trains on one worker, and the rounds that it keeps for the client."""

import time
from collections import deque
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from distributed import secede

from .._engine.backend import Boosted, RunOptions
from ._cluster import TICK
from ._exchange import Exchange
from ._rows import Rows


class Attempt(NamedTuple):
    """The workers of one attempt at a fit, and how they run."""

    name: str
    addresses: list[str]  # by rank
    segment_count: int
    run: RunOptions


@dataclass(frozen=True)
class Job:
    """What to train, the same for all workers."""

    attempt: Attempt

    def train(self, rows: Rows, run: RunOptions, shard: "Shard") -> Any:
        """One worker's part. ``run`` is the attempt's, with progress told to the shard."""
        raise NotImplementedError


class Shard:
    """`native.Shard`. The first worker also keeps the new rounds until the client asks."""

    def __init__(self, attempt: Attempt, rank: int, rows: Rows, exchange: Exchange) -> None:
        self.rank, self.count = rank, len(attempt.addresses)
        self.partitions, self.partition_count = rows.segments, attempt.segment_count
        self.news: deque[Boosted] = deque()
        self.members, self.keeps_rounds = 0, rank == 0
        self._exchange, self._kept_at = exchange, 0.0

    def exchange(self, own: bytes) -> bytes:
        self._exchange.check()  # Not all training reports its progress.
        return self._exchange.sum(own)

    def progress(self, members: int) -> None:
        self.members = members
        self._exchange.check()

    def is_due(self) -> bool:
        return self.keeps_rounds and time.monotonic() > self._kept_at + TICK / 2

    def keep(self, rounds: Boosted) -> None:
        self._kept_at = time.monotonic()
        self.news.append(rounds)


_first_shards: WeakValueDictionary[str, Shard] = WeakValueDictionary()


def boost(rows: Rows, job: Job, rank: int) -> Any:
    """All workers reach the same result, and the first returns it."""
    # This task waits for others. If it kept the worker's thread, two fits could deadlock.
    secede()
    attempt = job.attempt
    with Exchange(attempt.name, rank, attempt.addresses) as exchange:
        shard = Shard(attempt, rank, rows, exchange)
        if rank == 0:
            _first_shards[attempt.name] = shard
        result = job.train(rows, replace(attempt.run, progress=shard.progress), shard)
    return result if rank == 0 else None


def news(attempt_name: str) -> tuple[int, list[Boosted]]:
    """How many members there are, and the settled rounds since the last call."""
    if (shard := _first_shards.get(attempt_name)) is None:
        return 0, []
    return shard.members, [shard.news.popleft() for _ in range(len(shard.news))]
