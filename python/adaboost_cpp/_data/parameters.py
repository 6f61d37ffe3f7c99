"""Checks of constructor parameters, and what ``random_state`` comes to."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from .._backends import BACKEND_NAMES
from .._engine.backend import MAX_CODES

MAX_ESTIMATORS = 10_000_000
MAX_COUNT = 2**31 - 1
MAX_TARGET = 1e150  # Its square is an impurity.


class InvalidParameterError(ValueError, TypeError):
    """A parameter has the wrong type or value. scikit-learn's error has the same two bases."""


class Allowed(NamedTuple):
    """The values that a parameter may take, as a test and in words."""

    test: Callable[[Any], bool]
    words: str

    def __or__(self, other: "Allowed") -> "Allowed":
        return Allowed(lambda v: self.test(v) or other.test(v), f"{self.words} or {other.words}")


def is_integer(value: Any) -> bool:
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def integer(low: int, high: int = MAX_COUNT) -> Allowed:
    return Allowed(lambda v: is_integer(v) and low <= v <= high, f"an int from {low} to {high:,}")


def number(low: float, high: float, ends: str) -> Allowed:
    """Real numbers in an interval, whose ``ends`` are written as in mathematics: ``"(]"``."""

    def test(value: Any) -> bool:
        if type(value) is not float and not isinstance(value, Real):
            return False
        real: Any = value if isinstance(value, int) else float(value)  # An int may be too large.
        return bool(
            low < real < high or (real, ends[0]) == (low, "[") or (real, ends[1]) == (high, "]")
        )

    return Allowed(test, f"a number in {ends[0]}{low:g}, {high:g}{ends[1]}")


def share(ends: str) -> Allowed:
    """A part of a whole, for parameters that read an int as a count."""
    within = number(0, 1, ends).test
    return Allowed(lambda v: not is_integer(v) and within(v), f"a float in {ends[0]}0, 1{ends[1]}")


def one_of(*options: str) -> Allowed:
    return Allowed(lambda v: isinstance(v, str) and v in options, ", ".join(map(repr, options)))


NONE = Allowed(lambda v: v is None, "None")
BOOLEAN = Allowed(lambda v: isinstance(v, bool | np.bool_), "a bool")
NOT_NEGATIVE = number(0, 1e300, "[]")
BACKEND = one_of(*BACKEND_NAMES)
LOSS = one_of("linear", "square", "exponential")
CLASS_WEIGHT = NONE | one_of("balanced") | Allowed(lambda v: isinstance(v, Mapping), "a dict")
RANDOM_STATE = (
    NONE
    | integer(0, 2**64 - 1)
    | Allowed(lambda v: isinstance(v, np.random.RandomState), "a RandomState")
)
N_JOBS = NONE | Allowed(lambda v: is_integer(v) and v != 0, "an int other than 0")
ENSEMBLE = {
    "n_estimators": integer(1, MAX_ESTIMATORS),
    "warm_start": BOOLEAN,
    "max_bins": NONE | integer(2, MAX_CODES),
    "categorical_features": NONE
    | one_of("from_dtype")
    | Allowed(
        lambda v: not isinstance(v, str) and np.iterable(v), "a list of names, positions or bools"
    ),
    "backend": BACKEND,
    "n_jobs": N_JOBS,
    "random_state": RANDOM_STATE,
    "verbose": integer(0) | BOOLEAN,
}


def check(estimator: object, allowed: Mapping[str, Allowed]) -> None:
    """Raise unless each named parameter of the estimator has a value that is allowed."""
    for name, (test, words) in allowed.items():
        value = getattr(estimator, name)
        if not test(value):
            raise InvalidParameterError(
                f"The {name!r} parameter of {type(estimator).__name__} must be {words}. "
                f"Got {value!r} instead."
            )


def draw_seed(random_state: Any) -> int:
    """The one number from which all of a fit's randomness follows."""
    if is_integer(random_state):
        return int(random_state)
    return int(check_random_state(random_state).randint(MAX_COUNT))
