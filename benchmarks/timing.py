"""Timing on a budget: short calls repeat, slow peers are cut short."""

from collections.abc import Callable
from dataclasses import dataclass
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


def timed(call: Callable[[], Any], patience: float = REPEAT_SECONDS) -> tuple[Time, Any]:
    """The best time of as many calls as begin within ``patience`` seconds, and the last result."""
    best, deadline = np.inf, perf_counter() + patience
    while True:
        start = perf_counter()
        result = call()
        end = perf_counter()
        best = min(best, end - start)
        if end >= deadline:
            return Time(best), result


@dataclass(frozen=True)
class Run:
    """A timed fit. Its model has fewer rounds than were asked for if the time is extrapolated."""

    contender: Contender
    rounds: int
    time: Time
    fitted: Fitted

    def time_of(self, call: Callable[[], Any], patience: float = REPEAT_SECONDS) -> Time:
        """The time of a call on the model, in proportion to the rounds that were asked for."""
        seconds = timed(call, patience)[0].seconds
        trained = self.time.scaled_from
        return Time(seconds * self.rounds / (trained or self.rounds), trained)

    def predict_time(self, X: Any, patience: float = REPEAT_SECONDS) -> Time:
        rows = self.contender.arrange(X)
        return self.time_of(lambda: self.fitted.predict(rows), patience)


def train(contender: Contender, X: Any, y: np.ndarray, rounds: int) -> Run:
    """Time a whole fit, or, for a slow peer, as many rounds as fit in its budget.

    Two short fits give the cost of a round apart from the cost of starting. Where the shortest
    already takes half of the budget, starting is negligible beside it, and it is scaled alone.
    """
    X = contender.arrange(X)
    step = contender.step
    if not step:
        return Run(contender, rounds, *timed(lambda: contender.fit(X, y, rounds)))
    first, fitted = timed(lambda: contender.fit(X, y, step), 0.05)
    count = min(rounds, step * int(contender.budget / first.seconds))
    if count <= step:
        return Run(contender, rounds, Time(first.seconds * rounds / step, step), fitted)
    second, fitted = timed(lambda: contender.fit(X, y, count), 0)
    if count == rounds:
        return Run(contender, rounds, second, fitted)
    per_round = max(second.seconds - first.seconds, 0) / (count - step)
    return Run(
        contender, rounds, Time(second.seconds + per_round * (rounds - count), count), fitted
    )
