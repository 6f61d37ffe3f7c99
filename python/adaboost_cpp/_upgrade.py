"""What an earlier release wrote, in today's terms. Files and pickles both pass through here.

A new constructor parameter needs nothing here, if its default does what earlier releases did. A
change to `_state.pack` needs a higher `_state.VERSION` and one more entry in `_STEPS`.
"""

import inspect
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ._state import State


@lru_cache(64)  # Reading a signature takes longer than opening a small model.
def _defaults_of(constructor: Callable[..., None]) -> dict[str, Any]:
    parameters = inspect.signature(constructor).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def defaults(kind: type) -> dict[str, Any]:
    """The default of each parameter, also of those that a subclass does not hand on."""
    found: dict[str, Any] = {}
    for base in reversed(kind.__mro__):
        if inspect.isfunction(constructor := vars(base).get("__init__")):
            found |= _defaults_of(constructor)
    return found


def _from_format_1(fitted: State, estimator: Any) -> State:
    classes = fitted["classes"]
    has_many = classes and (classes["multilabel"] or len(classes["active"]) > 2)
    base_score = np.zeros(len(classes["active"]) if has_many else 1)
    return fitted | {"model": fitted["model"] | {"base_score": base_score}}


_STEPS = (_from_format_1,)


def upgrade(fitted: State, version: int, estimator: Any) -> State:
    """A packed fit in the newest format. ``estimator`` has the parameters stored beside it."""
    for step in _STEPS[version - 1 :]:
        fitted = step(fitted, estimator)
    return fitted
