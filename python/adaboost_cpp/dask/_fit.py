"""The client's side of any fit. It handles classes, categories and members, but never rows."""

import uuid
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from distributed import Client, Future

from .._data.fit_arguments import require_label_matrices
from .._data.schema import Schema
from .._data.targets import Classes, report_lookalikes
from .._data.warnings import Remarks, collecting, report
from .._engine.arrays import Integers
from .._engine.backend import Boosted, RunOptions
from .._engine.threads import thread_count
from .._estimators.ensemble import Ensemble
from .._fitted.record import Fitted
from ._boosting import Attempt, Job, boost, news
from ._cluster import current_client, despite_losses, fetch, results, submit
from ._columns import Sightings
from ._labels import Census, Tally
from ._partitions import Collections, Placed, place
from ._rows import AnyCoding, Terms, assemble, remarks_of
from ._survey import Look, look, survey
from ._targets import TargetTally, check_spread, target_codings

_Entry = TypeVar("_Entry")
_Result = TypeVar("_Result")


class Codings(NamedTuple):
    """How to code the targets and weights of every segment."""

    training: Sequence[AnyCoding]
    validation: Sequence[AnyCoding] | None
    counts: Integers  # segments x active classes (one in regression): the rows that have weight
    holds_out: bool = False  # the training codings mark rows for early stopping


class Fit(Generic[_Result]):
    """Attempts at one fit, until one loses no worker. A subclass says in `_job` what they train."""

    def __init__(self, estimator: Ensemble, run: RunOptions, earlier: Fitted | None = None) -> None:
        self._estimator, self._run, self._earlier = estimator, run, earlier
        self._schema = earlier.schema if earlier else None
        self._classes = earlier.classes if earlier else None
        self._settled: list[Boosted] = []  # the rounds that the first worker has sent
        self._remarks: Remarks | None = {}  # None once they have been reported

    def _job(self, attempt: Attempt, schema: Schema, codings: Codings) -> tuple[Job, Codings]:
        """What the workers train, and the codings to train with, which may hold some rows out."""
        raise NotImplementedError

    def run(
        self, training: Collections, validation: Collections | None
    ) -> tuple[_Result, Schema, Classes | None]:
        datasets = [training, validation] if validation else [training]
        with current_client() as client:
            result = despite_losses(
                lambda: self._attempt(client, datasets), lambda: len(self._settled)
            )
        assert self._schema is not None
        return result, self._schema, self._classes

    def _attempt(self, client: Client, datasets: Sequence[Collections]) -> _Result:
        attempt, tasks = self._start(client, *place(client, datasets))
        with closing(self._follow(client, attempt)) as following:
            result: _Result = results(client, tasks, partial(next, following))[attempt.addresses[0]]
        return result

    def _follow(self, client: Client, attempt: Attempt) -> Generator[None, None, None]:
        """Keep asking the first worker for its new rounds, a step at a time, without waiting."""
        first = attempt.addresses[0]
        while True:
            question = submit(client, news, {first: [attempt.name]})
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
    ) -> tuple[Attempt, dict[str, Future]]:
        """Submit the boosting. Only tasks then refer to the partitions, so Dask can drop them."""
        estimator, is_warm = self._estimator, bool(self._earlier)
        held = validation or Placed({}, 0, 0, "")
        workers = sorted(training.by_worker.keys() | held.by_worker.keys())
        tally = Tally.of if estimator._is_classifier else TargetTally.of
        request = None if self._schema else Look(estimator.categorical_features)
        cuts: dict[str, list[Any]] = {
            worker: [training.on(worker), held.on(worker)] for worker in workers
        }
        asked = submit(client, survey, {w: [*cuts[w], tally, request] for w in workers})
        tallies, held_tallies, sightings = zip(*results(client, asked).values(), strict=True)

        code = self._code_labels if estimator._is_classifier else _code_targets
        codings = code(_in_order(tallies), _in_order(held_tallies))
        if self._schema is None:
            with collecting() as remarks:
                if self._classes:
                    report_lookalikes(self._classes)
                self._schema = _learn_schema(client, training, sightings, codings)
            self._remarks = remarks
        schema = self._schema

        # A histogram's layout depends on the threads, so all workers must have the same number.
        cores = min(client.nthreads(workers).values(), default=1)
        threads = thread_count(estimator.n_jobs or cores, cores)
        run = replace(self._run, threads=threads, progress=None)
        attempt = Attempt(uuid.uuid4().hex, workers, training.count, run)
        job, codings = self._job(attempt, schema, codings)

        owner, holds_out = type(estimator).__name__, codings.holds_out
        for worker in workers:
            own = _share(codings.training, training.on(worker))
            others = _share(codings.validation, held.on(worker)) if codings.validation else None
            terms = Terms(owner, schema, self._classes, own, others, holds_out, is_warm, threads)
            cuts[worker].append(terms)
        tables = submit(client, assemble, cuts)
        self._warn(client, tables if validation or is_warm else {})
        arguments = {worker: [tables[worker], job, rank] for rank, worker in enumerate(workers)}
        return attempt, submit(client, boost, arguments)

    def _code_labels(self, tallies: Sequence[Tally], held_tallies: Sequence[Tally]) -> Codings:
        """This also settles the classes."""
        census = Census.of(tallies, self._classes, "")
        classes, factors = census.weigh(self._estimator._class_weights(), self._classes)
        if classes.multilabel:
            complaint = "A matrix of labels as y needs AdaBoostClassifier with {}."
            require_label_matrices(self._estimator._algorithm(), complaint)
        self._classes, held = classes, None
        if held_tallies:
            held = Census.of(held_tallies, classes, "_val").codings(classes, factors)
        counts = census.active_counts(classes, factors)
        return Codings(census.codings(classes, factors), held, counts)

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


def _code_targets(tallies: Sequence[TargetTally], held_tallies: Sequence[TargetTally]) -> Codings:
    check_spread(tallies)
    held = target_codings(held_tallies, "_val") if held_tallies else None
    return Codings(target_codings(tallies, ""), held, np.array([[each.rows] for each in tallies]))


def _in_order(by_worker: Iterable[Mapping[int, _Entry]]) -> list[_Entry]:
    merged = {number: entry for own in by_worker for number, entry in own.items()}
    return [merged[number] for number in sorted(merged)]


def _share(codings: Sequence[AnyCoding], numbers: Iterable[int]) -> dict[int, AnyCoding]:
    return {number: codings[number] for number in numbers}


def _learn_schema(
    client: Client,
    training: Placed,
    first_look: Iterable[Sightings | None],
    codings: Codings,
) -> Schema:
    def look_again(columns: list[int], weighted: bool) -> None:
        arguments = {
            worker: [cuts, Look(columns, _share(codings.training, cuts) if weighted else None)]
            for worker, cuts in training.by_worker.items()
        }
        closer = results(client, submit(client, look, arguments))
        sightings.amend(Sightings.merge(list(closer.values())), columns)

    sightings = Sightings.merge([part for part in first_look if part])
    if mixed := sightings.mixed():
        look_again(mixed, weighted=False)
    schema = sightings.schema()
    # Rows without weight declare no category.
    if schema.categories and codings.counts.sum() < training.rows:
        look_again(list(schema.categories), weighted=True)
        return sightings.schema()
    return schema
