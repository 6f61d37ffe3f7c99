"""An ensemble's threads, as the default of our estimators that run inside its Python members."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

ENSEMBLE_THREADS: ContextVar[int | None] = ContextVar("ensemble_threads", default=None)


@contextmanager
def members_keep_to(threads: int) -> Iterator[None]:
    """Within this, ``n_jobs=None`` means so many threads, however deep in a pipeline it is."""
    token = ENSEMBLE_THREADS.set(threads)
    try:
        yield
    finally:
        ENSEMBLE_THREADS.reset(token)
