"""The client's side of a fit. It handles classes, categories and members, but never rows."""

import uuid
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from distributed import Client, Future

from .._data.fit_arguments import require_label_matrices
from .._data.schema import Schema
from .._data.targets import Classes, report_lookalikes
from .._data.warnings import Remarks, collecting, report
from .._engine.arrays import Integers
from .._engine.backend import Boosted, RunOptions
from .._engine.model_edits import join_models
from .._engine.single_class import single_class_rounds
from .._engine.threads import thread_count
from .._estimators import weak_learners
from .._estimators.adaboost import AdaBoostClassifier
from .._fitted.record import Fitted
from ._boosting import Job, boost, news
from ._cluster import current_client, despite_losses, fetch, results, submit
from ._columns import Sightings
from ._labels import Census, Coding, hold_out
from ._partitions import Collections, Placed, place
from ._rows import Terms, assemble, remarks_of
from ._survey import Look, look, survey

_Entry = TypeVar("_Entry")


class Fit:
    """Attempts at one fit. After a lost worker, the next is a warm start from the rounds so far."""

    def __init__(
        self,
        estimator: AdaBoostClassifier,
        learners: Sequence[Any],
        run: RunOptions,
        earlier: Fitted | None,
    ) -> None:
        self._estimator, self._learners = estimator, learners
        self._run, self._earlier = run, earlier
        self._schema = earlier.schema if earlier else None
        self._classes = earlier.classes if earlier else None
        self._settled: list[Boosted] = []
        self._remarks: Remarks | None = {}  # None once they have been reported

    def run(
        self, training: Collections, validation: Collections | None
    ) -> tuple[Boosted, Schema, Classes]:
        datasets = [training, validation] if validation else [training]
        with current_client() as client:
            boosted = despite_losses(
                lambda: self._attempt(client, datasets), lambda: len(self._settled)
            )
        assert self._schema is not None
        assert self._classes is not None
        return boosted, self._schema, self._classes

    def _attempt(self, client: Client, datasets: Sequence[Collections]) -> Boosted:
        before = list(self._settled)
        job, tasks, rows = self._start(client, *place(client, datasets))
        with closing(self._follow(client, job)) as following:
            last = results(client, tasks, partial(next, following))[job.addresses[0]]
        if last is None:
            assert self._schema is not None
            return single_class_rounds(self._schema.levels, rows, self._earlier is not None)
        whole = _join([*before, last])
        self._report(len(whole.error) + (len(self._earlier.model.kind) if self._earlier else 0))
        return whole

    def _follow(self, client: Client, job: Job) -> Generator[None, None, None]:
        """Keep asking the first worker for its new rounds, a step at a time, without waiting."""
        first = job.addresses[0]
        while True:
            question = submit(client, news, {first: [job.name]})
            answer = fetch(client, question)
            try:
                yield
                while not answer.done():
                    yield
            except GeneratorExit:
                if not question[first].done():
                    client.cancel(question[first])
                raise
            members, rounds = answer.result()[first]
            self._settled += rounds
            self._report(members)

    def _report(self, members: int) -> None:
        if self._run.progress:
            self._run.progress(members)

    def _start(
        self, client: Client, training: Placed, validation: Placed | None = None
    ) -> tuple[Job, dict[str, Future], int]:
        """Submit the boosting. Only tasks then refer to the partitions, so Dask can drop them."""
        estimator = self._estimator
        held = validation or Placed({}, 0, 0, "")
        workers = sorted(training.by_worker.keys() | held.by_worker.keys())
        request = None if self._schema else Look(estimator.categorical_features)
        cuts: dict[str, list[Any]] = {
            worker: [training.on(worker), held.on(worker)] for worker in workers
        }
        surveys = results(client, submit(client, survey, {w: [*cuts[w], request] for w in workers}))
        tallies, held_tallies, sightings = zip(*surveys.values(), strict=True)

        census = Census.of(_in_order(tallies), self._classes, "")
        classes, factors = census.weigh(estimator._class_weights(), self._classes)
        if classes.multilabel:
            require_label_matrices(estimator._algorithm(), "A matrix of labels as y needs {}.")
        codings, counts = census.codings(classes, factors), census.active_counts(classes, factors)
        schema = self._schema
        if schema is None:
            with collecting() as remarks:
                report_lookalikes(classes)
                schema = _learn_schema(client, training, sightings, codings, counts)
            self._remarks = remarks
        self._schema, self._classes = schema, classes

        sizes, held_codings = counts.sum(axis=0), None
        holds_out = estimator.early_stopping and not validation and len(classes.active) > 1
        if validation:
            held_census = Census.of(_in_order(held_tallies), classes, validation.suffix)
            held_codings = held_census.codings(classes, factors)
        elif holds_out:
            codings, sizes = hold_out(
                codings, counts, estimator.validation_fraction, self._run.seed
            )

        job, is_warm = self._job(client, workers, training.count, sizes), bool(self._earlier)
        for worker in workers:
            own = _share(codings, training.on(worker))
            others = None if held_codings is None else _share(held_codings, held.on(worker))
            terms = Terms(schema, classes, own, others, holds_out, is_warm, job.run.threads)
            cuts[worker].append(terms)
        tables = submit(client, assemble, cuts)
        self._warn(client, tables if validation or is_warm else {})
        arguments = {worker: [tables[worker], job, rank] for rank, worker in enumerate(workers)}
        return job, submit(client, boost, arguments), int(sizes.sum())

    def _warn(self, client: Client, tables: Mapping[str, Future]) -> None:
        """One warning for a fit, however many attempts it takes, with what these workers found."""
        if (remarks := self._remarks) is None:
            return
        if tables:
            asked = submit(client, remarks_of, {worker: [rows] for worker, rows in tables.items()})
            for found in results(client, asked).values():
                remarks = found | remarks
        self._remarks = None
        report(remarks)

    def _job(self, client: Client, workers: list[str], segments: int, sizes: Integers) -> Job:
        assert self._schema is not None
        rows, features = int(sizes.sum()), self._schema.n_features
        learners = [
            weak_learners.native_options(learner, rows, features, self._classes, lambda: sizes)
            for learner in self._learners
        ]
        # A histogram's layout depends on the threads, so all workers must have the same number.
        cores = min(client.nthreads(workers).values(), default=1)
        threads = thread_count(self._estimator.n_jobs or cores, cores)
        models = [part.model for part in (self._earlier, *self._settled) if part]
        return Job(
            uuid.uuid4().hex,
            workers,
            segments,
            learners,
            self._estimator._boost_options(),
            replace(self._run, threads=threads, progress=None),
            join_models(models) if models else None,
        )


def _in_order(by_worker: Iterable[Mapping[int, _Entry]]) -> list[_Entry]:
    merged = {number: entry for own in by_worker for number, entry in own.items()}
    return [merged[number] for number in sorted(merged)]


def _share(codings: Sequence[Coding], numbers: Iterable[int]) -> dict[int, Coding]:
    return {number: codings[number] for number in numbers}


def _learn_schema(
    client: Client,
    training: Placed,
    first_look: Iterable[Sightings | None],
    codings: Sequence[Coding],
    counts: Integers,
) -> Schema:
    def look_again(columns: list[int], weighted: bool) -> None:
        arguments = {
            worker: [cuts, Look(columns, _share(codings, cuts) if weighted else None)]
            for worker, cuts in training.by_worker.items()
        }
        closer = results(client, submit(client, look, arguments))
        sightings.amend(Sightings.merge(list(closer.values())), columns)

    sightings = Sightings.merge([part for part in first_look if part])
    if mixed := sightings.mixed():
        look_again(mixed, weighted=False)
    schema = sightings.schema()
    if schema.categories and counts.sum() < training.rows:  # Such rows declare no category.
        look_again(list(schema.categories), weighted=True)
        return sightings.schema()
    return schema


def _join(parts: Sequence[Boosted]) -> Boosted:
    """Consecutive rounds as one result. The last part knows how it all ended."""
    history: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("error", "alpha", "z")
    }
    return replace(parts[-1], model=join_models([part.model for part in parts]), **history)
