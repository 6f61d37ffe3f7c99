"""The boosting loop on one worker, and the rounds that it keeps for the client."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from distributed import secede

from .._engine import native
from .._engine.backend import Boosted, BoostOptions, Learner, RunOptions
from .._engine.model import Model
from ._cluster import TICK
from ._exchange import Exchange
from ._rows import Rows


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
    """`native.Shard`. The first worker also keeps the new rounds until the client asks."""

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
        return None
    # This task waits for others. If it kept the worker's thread, two fits could deadlock.
    secede()
    with Exchange(job.name, rank, job.addresses) as exchange:
        shard = _Shard(job, rank, rows, exchange)
        if rank == 0:
            _first_shards[job.name] = shard
        run = replace(job.run, progress=shard.progress)
        boosted = native.boost(
            rows.training, job.learners, job.options, run, job.earlier, rows.validation, shard
        )
    return boosted if rank == 0 else None


def news(job_name: str) -> tuple[int, list[Boosted]]:
    """How many members there are, and the settled rounds since the last call."""
    if (shard := _first_shards.get(job_name)) is None:
        return 0, []
    return shard.members, [shard.news.popleft() for _ in range(len(shard.news))]
