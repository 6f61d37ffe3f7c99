"""Finding where the rows of X are, and which labels and weights go with them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from distributed import Client, Future, wait
from scipy import sparse

from .._data.columns import is_pandas
from .._data.inputs import as_array
from .._data.targets import as_labels
from .._engine.arrays import distinct
from ._cluster import WorkerLost, results, submit

# Of X, y and perhaps the weights: a partition, and where in it a segment begins and ends. Dask
# puts the data in the place of a future only within plain containers.
Cuts: TypeAlias = list[tuple[Any, int, int]]


class Segment(NamedTuple):
    """Consecutive rows that lie in a single partition of each collection."""

    X: Any
    y: Any
    weights: Any = None

    @classmethod
    def of(cls, cuts: Cuts) -> "Segment":
        return cls(*(rows_of(data, slice(begin, end)) for data, begin, end in cuts))


def segments(cuts: dict[int, Cuts]) -> list[tuple[int, Segment]]:
    """On a worker: its segments with their numbers, in order."""
    return [(number, Segment.of(cuts[number])) for number in sorted(cuts)]


def rows_of(data: Any, rows: Any) -> Any:
    return (
        data.iloc[rows] if is_pandas(data, "Series") or is_pandas(data, "DataFrame") else data[rows]
    )


def whole_rows(data: Any, argument: str) -> Any:
    """A dense Dask array whose chunks are not divided across the rows, or a Dask frame."""
    if not isinstance(data, da.Array):
        if not hasattr(data, "map_partitions") or not hasattr(data, "index"):
            raise TypeError(
                f"{argument} must be a Dask array or DataFrame, not a {type(data).__name__}."
            )
        return data
    if not data.ndim:
        raise ValueError(f"{argument} is a single number, but it should have rows.")
    if any(count > 1 for count in data.numblocks[1:]):
        return data.rechunk(dict.fromkeys(range(1, data.ndim), -1))
    return data


def _partitions(data: Any, argument: str) -> list[Delayed]:
    if not dask.is_dask_collection(data):
        if not hasattr(data, "iloc") and not np.ma.is_masked(data):
            data = as_labels(data) if argument.startswith("y") else as_array(data)
        if not data.ndim:
            raise ValueError(f"{argument} is a single value, but it should have one for each row.")
        return [dask.delayed(data, traverse=False)]
    # Optimised apart, X and y would each repeat a shuffle before them, and differ in row order.
    parts = whole_rows(data, argument).to_delayed(optimize_graph=False)
    return parts if isinstance(parts, list) else list(parts.flat)


def require_table(X: Any, argument: str = "X") -> None:
    if whole_rows(X, argument).ndim != 2:
        raise ValueError(f"Expected rows and features, but {argument} has {X.ndim} dimension(s).")


@dataclass(frozen=True)
class Collections:
    """The partitions of X, y and perhaps the weights, by the name of the argument."""

    partitions: dict[str, list[Delayed]]
    suffix: str

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any, suffix: str = "") -> "Collections":
        """The arguments of ``fit``."""
        if dask.is_dask_collection(X):
            require_table(X, f"X{suffix}")
            if sparse.issparse(X._meta):
                raise TypeError(f"Training on Dask takes dense data, but X{suffix} is sparse.")
        return cls.beside(X, y, sample_weight, suffix)

    @classmethod
    def beside(cls, X: Any, y: Any, sample_weight: Any, suffix: str = "") -> "Collections":
        """Any collection with a label for each row."""
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        given = {f"X{suffix}": X, f"y{suffix}": y, f"sample_weight{suffix}": sample_weight}
        return cls({k: _partitions(v, k) for k, v in given.items() if v is not None}, suffix)


@dataclass(frozen=True)
class Placed:
    """Rows in the memory of the cluster. Segments are numbered in the order of the rows."""

    by_worker: dict[str, dict[int, Cuts]]
    count: int
    rows: int
    suffix: str

    def on(self, worker: str) -> dict[int, Cuts]:
        return self.by_worker.get(worker, {})


def place(client: Client, datasets: Sequence[Collections]) -> list[Placed]:
    """Compute the partitions, all in one graph, and leave each one of X where it comes to be."""
    lists = [parts for dataset in datasets for parts in dataset.partitions.values()]
    graph = HighLevelGraph.merge(*(parts[0].dask for parts in lists))
    keys = list(dict.fromkeys(part.key for parts in lists for part in parts))
    futures = dict(zip(keys, client.get(graph, keys, sync=False), strict=True))
    homes = _homes(client, futures)
    held: dict[str, list[Future]] = defaultdict(list)
    for key, worker in homes.items():
        held[worker].append(futures[key])
    counted = results(client, submit(client, _lengths, {w: [own] for w, own in held.items()}))
    lengths = {f.key: n for w in held for f, n in zip(held[w], counted[w], strict=True)}

    def arrange(dataset: Collections) -> Placed:
        parts = {name: [futures[p.key] for p in own] for name, own in dataset.partitions.items()}
        by_worker: dict[str, dict[int, Cuts]] = defaultdict(dict)
        found = list(_cut(parts, lengths))
        for number, cuts in enumerate(found):
            by_worker[homes[cuts[0][0].key]][number] = cuts
        rows = sum(end - begin for (_, begin, end), *_ in found)
        return Placed(dict(by_worker), len(found), rows, dataset.suffix)

    return [arrange(dataset) for dataset in datasets]


def _homes(client: Client, futures: dict[Any, Future]) -> dict[Any, str]:
    """The worker of each partition. Of several that hold one, the least laden so far."""
    try:
        wait(list(futures.values()))
    except CancelledError as error:
        raise RuntimeError(
            "Some partitions are gone, and Dask cannot compute them again. Data that was "
            "scattered is lost with its worker: read it from storage instead."
        ) from error
    for future in futures.values():
        if future.status == "error":
            future.result()
    holders = client.who_has(list(futures.values()))
    load: dict[str, int] = defaultdict(int)
    homes = {}
    for key in futures:
        if not holders[key]:
            raise WorkerLost("A worker left the cluster with a partition.")
        homes[key] = min(holders[key], key=load.__getitem__)
        load[homes[key]] += 1
    return homes


def _lengths(partitions: list[Any]) -> list[int]:
    return [partition.shape[0] for partition in partitions]


def _cut(partitions: dict[str, list[Future]], lengths: dict[Any, int]) -> Iterator[Cuts]:
    """Cut the rows wherever a partition of any collection ends."""
    starts = {
        name: np.cumsum([0, *(lengths[part.key] for part in parts)])
        for name, parts in partitions.items()
    }
    (features, rows), *others = ((name, own[-1]) for name, own in starts.items())
    for name, length in others:
        if length != rows:
            raise ValueError(
                f"Found inconsistent numbers of samples: {features} has {rows} rows, {name} has "
                f"{length}."
            )
    if not rows:
        raise ValueError(f"Found {features} with 0 samples while a minimum of 1 is required.")
    edges = distinct(np.concatenate(list(starts.values())))
    for begin, end in pairwise(edges):
        cuts = []
        for name, own in starts.items():
            at = own.searchsorted(begin, "right") - 1
            cuts.append((partitions[name][at], int(begin - own[at]), int(end - own[at])))
        yield cuts
