"""Timing on a budget: short calls repeat, slow peers are cut short."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from .contenders import Contender, Fitted

REPEAT_SECONDS = 0.3


@dataclass(frozen=True)
class Time:
    """Seconds, and how many rounds, trees or rows they were scaled up from, if they were."""

    seconds: float
    scaled_from: int | None = None


def once(call: Callable[[], Any]) -> Time:
    """The time of a single call."""
    start = perf_counter()
    call()
    return Time(perf_counter() - start)


def timed(call: Callable[[], Any], patience: float = REPEAT_SECONDS) -> tuple[Time, Any]:
    """The best time of as many calls as begin within ``patience`` seconds, and the last result.

    A call of under a second is made at least twice, since a first one may pay for imports.
    """
    best, deadline = np.inf, perf_counter() + patience
    for calls in itertools.count(1):
        start = perf_counter()
        result = call()
        end = perf_counter()
        best = min(best, end - start)
        if end >= deadline and (calls > 1 or best > 1):
            break
    return Time(best), result


@dataclass(frozen=True)
class Run:
    """A timed fit. Its model has fewer rounds than were asked for if the time is extrapolated."""

    contender: Contender
    rounds: int
    time: Time
    fitted: Fitted
    shortest: Fitted | None = None  # of one step, if the model is longer but not whole

    def predict_time(self, X: Any, patience: float = REPEAT_SECONDS) -> Time:
        rows, trained = self.contender.arrange(X), self.time.scaled_from
        time = timed(partial(self.fitted.predict, rows), patience)[0]
        if not trained:
            return time
        first = self.shortest and timed(partial(self.shortest.predict, rows), patience)[0]
        return extend(time, trained, self.rounds, first, self.contender.step)


def extend(time: Time, count: int, rounds: int, first: Time | None, step: int) -> Time:
    """From ``count`` rounds to ``rounds``. The time of a first step takes out the fixed costs."""
    if first is None:
        return Time(time.seconds * rounds / count, count)
    per_round = max(time.seconds - first.seconds, 0) / (count - step)
    return Time(time.seconds + per_round * (rounds - count), count)


def train(contender: Contender, X: Any, y: np.ndarray, rounds: int) -> Run:
    """Time a whole fit, or, for a slow peer, as many rounds as fit in its budget.

    Two short fits give the cost of a round apart from the cost of starting. Where the shortest
    already takes half of the budget, starting is negligible beside it, and it is scaled alone.
    """
    X = contender.arrange(X)
    step = contender.step
    if not step:
        return Run(contender, rounds, *timed(lambda: contender.fit(X, y, rounds)))
    first, shortest = timed(lambda: contender.fit(X, y, step), 0.05)
    count = min(rounds, step * int(contender.budget / first.seconds))
    if count <= step:
        return Run(contender, rounds, extend(first, step, rounds, None, step), shortest)
    second, fitted = timed(lambda: contender.fit(X, y, count), 0)
    if count == rounds:
        return Run(contender, rounds, second, fitted)
    return Run(contender, rounds, extend(second, count, rounds, first, step), fitted, shortest)
