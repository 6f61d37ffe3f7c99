"""Training the boosters of one fit, side by side where there are threads and memory for it."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from .._engine.arrays import Floats
from .._engine.backend import Backend, Boosted, BoostOptions, Problem, RunOptions, TreeOptions
from .settings import Settings
from .side_by_side import run_side_by_side

# For some validation rows: from their scores to a figure that is the lower the better.
MetricFactory: TypeAlias = Callable[[Problem], Callable[[Floats], float]]
# Each booster bins the table for itself. Those that run at once may take this much for it.
_SHARED_BYTES = 2**28
_BYTES_PER_VALUE, _BYTES_PER_SCORE = 4, 64
# Early stopping takes a fall in loss of less than this share for none, or large tables creep on.
_TOLERANCE = 3e-4


class Job(NamedTuple):
    """One booster to train."""

    settings: Settings
    bag: int
    # The training and validation rows. They are made when needed, since each has a weight per row.
    rows: Callable[[], tuple[Problem, Problem | None]]


@dataclass(eq=False)
class Trainer:
    """What all boosters of a fit share."""

    backend: Backend
    loss: BoostOptions  # names the loss, and has the monotonic constraints
    run: RunOptions  # the seed, the threads and the progress of the whole fit
    metric: MetricFactory | None

    def __post_init__(self) -> None:
        self._rounds: dict[int, int] = {}  # by booster
        self._cancelled = threading.Event()
        # Neither the user's function nor scikit-learn's scorers need be safe to call from threads.
        self._metric_lock = threading.Lock()

    def options(self, settings: Settings, patience: int | None = None) -> BoostOptions:
        return replace(
            self.loss,
            learning_rate=settings.learning_rate,
            subsample=settings.subsample,
            l2=settings.l2_regularization,
            patience=patience,
            tolerance=0.0 if self.metric else _TOLERANCE,
        )

    def train(self, jobs: Sequence[Job], patience: int | None, like: Problem) -> list[Boosted]:
        """The boosters, in the order of the jobs. Their rows are as large as ``like``."""
        first = len(self._rounds)
        self._rounds.update({first + number: 0 for number in range(len(jobs))})
        at_once = min(len(jobs), self.run.threads, _SHARED_BYTES // _bytes_to_train(like))
        train = partial(self._train, patience, self.run.threads // max(at_once, 1))
        calls = [partial(train, number, job) for number, job in enumerate(jobs, first)]
        return run_side_by_side(calls, at_once, self._cancelled)

    def _train(self, patience: int | None, threads: int, number: int, job: Job) -> Boosted:
        settings, (training, validation) = job.settings, job.rows()
        tree = TreeOptions(
            max_depth=None,
            max_leaf_nodes=settings.max_leaf_nodes,
            min_samples_leaf=settings.min_samples_leaf,
            feature_share=settings.max_features,
            random_cuts=settings.random_cuts,
            monotonic=self.loss.monotonic,
        )
        shape = settings.max_leaf_nodes, settings.random_cuts
        seeds = np.random.SeedSequence([self.run.seed, job.bag, *shape])
        run = RunOptions(
            settings.n_estimators,
            settings.max_bins,
            int(seeds.generate_state(1, np.uint64)[0]),
            threads,
            partial(self._note_progress, number),
            partial(self._measure, self.metric(validation)) if self.metric and validation else None,
        )
        options = self.options(settings, patience)
        return self.backend.boost(training, [tree], options, run, None, validation)

    def _measure(self, metric: Callable[[Floats], float], scores: Floats) -> float:
        with self._metric_lock:
            return metric(scores)

    def _note_progress(self, number: int, rounds: int) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        if self.run.progress:
            self._rounds[number] = rounds
            self.run.progress(sum(self._rounds.values()))


def _bytes_to_train(problem: Problem) -> int:
    scores = len(problem.weights) * problem.outputs
    return 1 + _BYTES_PER_VALUE * int(problem.table.values.size) + _BYTES_PER_SCORE * scores
