"""The table of boosting algorithms. No other code tests for one by name."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from ..._engine.backend import BoostOptions
from ..data import Rows
from .gentle import Gentle
from .logit import Logit
from .losses import make_newton
from .mh import MH
from .r2 import R2
from .ranking import M2, MR
from .rule import Rule
from .samme import M1, Samme
from .samme_r import SammeR


class Algorithm(NamedTuple):
    """All that the loop needs to know of an algorithm."""

    rule: Callable[[Rows, BoostOptions], Rule]
    tasks: set[str]  # the kinds of target that it learns
    aggregation: Literal["sum", "median"]  # a sum is onto the intercept, and a median is weighted
    draws_rows: bool = False  # at random in each round, so a useless one is worth another attempt
    only_ranks: bool = False  # the scores order a row's labels, but 0 does not part them
    minimises_loss: bool = False  # the scores need no scale, and the intercept alone is a model


ALGORITHMS = {
    "samme": Algorithm(Samme, {"classes"}, "sum"),
    "m1": Algorithm(M1, {"classes"}, "sum"),
    "samme.r": Algorithm(SammeR, {"classes"}, "sum"),
    "mh": Algorithm(MH, {"classes", "labels"}, "sum"),
    "gentle": Algorithm(Gentle, {"classes"}, "sum"),
    "m2": Algorithm(M2, {"classes"}, "sum"),
    "mr": Algorithm(MR, {"classes", "labels"}, "sum", only_ranks=True),
    "logit": Algorithm(Logit, {"classes"}, "sum"),
    "newton": Algorithm(make_newton, {"classes", "targets"}, "sum", minimises_loss=True),
    "r2": Algorithm(R2, {"targets"}, "median", draws_rows=True),
}


def make_rule(data: Rows, options: BoostOptions) -> Rule:
    """The rule of the algorithm that the options name, before its first round."""
    name = options.algorithm
    if name not in ALGORITHMS:
        raise ValueError(f"Unknown algorithm: {name}")
    if data.task not in ALGORITHMS[name].tasks:
        raise ValueError(f"The algorithm {name} cannot learn this kind of target.")
    return ALGORITHMS[name].rule(data, options)
