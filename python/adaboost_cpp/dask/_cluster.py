"""Running tasks on chosen workers, and starting over when one of them is lost."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent import futures as concurrent
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import dask
from distributed import Client, Future, get_worker, wait, worker_client

_Result = TypeVar("_Result")
# How often the client looks for lost workers and fetches new rounds, in seconds.
TICK = 0.25
# How long the client waits to hear why a worker that is still there broke off.
_GRACE = 2.0


class WorkerLost(Exception):
    """A worker that held rows has left the cluster, or cannot be reached."""


@contextmanager
def current_client() -> Iterator[Client]:
    """Inside a task, this frees the task's thread for the tasks that it will wait for."""
    with ExitStack() as stack:
        try:
            get_worker()
        except ValueError:
            client = _callers_client()
        else:
            client = stack.enter_context(worker_client())
        yield client


def _callers_client() -> Client:
    try:
        client: Client = Client.current()
    except ValueError:
        raise RuntimeError(
            "There is no Dask client. Make one first: distributed.Client() for this machine, or "
            "distributed.Client(address) for a cluster."
        ) from None
    if client.asynchronous:
        raise RuntimeError("This call blocks, so it needs a Client with asynchronous=False.")
    return client


def despite_losses(attempt: Callable[[], _Result], progress: Callable[[], int] = int) -> _Result:
    """Repeat an attempt until no worker is lost, or too many are while ``progress`` stands."""
    allowed, losses = dask.config.get("distributed.scheduler.allowed-failures"), 0
    while True:
        before = progress()
        try:
            return attempt()
        except WorkerLost as loss:
            losses = 1 if progress() > before else losses + 1
            if losses > allowed:
                raise RuntimeError(
                    f"Gave up after losing a worker {losses} times without progress. {loss} Its "
                    "log says why; the usual cause is too little memory."
                ) from None


def submit(
    client: Client, task: Callable[..., Any], arguments: Mapping[str, Sequence[Any]]
) -> dict[str, Future]:
    """Start a task on each of some workers, and nowhere else, with that worker's arguments."""
    return {
        worker: client.submit(task, *own, workers=[worker], pure=False, priority=100)
        for worker, own in arguments.items()
    }


def fetch(client: Client, futures: Mapping[str, Future]) -> "concurrent.Future[dict[str, Any]]":
    """Gather in the background. It never ends if the worker of a submitted task is gone."""

    async def gather() -> Any:
        return await client.gather(futures, asynchronous=True)

    return asyncio.run_coroutine_threadsafe(gather(), client.loop.asyncio_loop)


def results(
    client: Client, futures: Mapping[str, Future], meanwhile: Callable[[], None] = lambda: None
) -> dict[str, Any]:
    """The results of submitted tasks, by worker. If one fails or is lost, all are cancelled."""
    gathering = fetch(client, futures)
    try:
        while not concurrent.wait([gathering], TICK).done:
            meanwhile()
            _require_workers(client, futures)
        if failure := gathering.exception():
            _require_workers(client, futures)
            raise _first_cause(failure, futures)
        return gathering.result()
    except BaseException:
        client.cancel(list(futures.values()))
        raise


def _require_workers(client: Client, futures: Mapping[str, Future]) -> None:
    if lost := futures.keys() - client.nthreads().keys():
        raise WorkerLost(f"The worker {lost.pop()} left the cluster.")


def _first_cause(failure: BaseException, futures: Mapping[str, Future]) -> BaseException:
    """To the other workers, one that raises an error looks lost."""
    if not isinstance(failure, WorkerLost):
        return failure
    with suppress(TimeoutError, concurrent.CancelledError):
        wait(list(futures.values()), _GRACE)
    errors = (future.exception() for future in futures.values() if future.status == "error")
    return next((error for error in errors if not isinstance(error, WorkerLost)), failure)
