"""The table of boosting algorithms. No other code tests for one by name."""

from typing import Literal, NamedTuple

from ..._engine.backend import BoostOptions
from ..data import Rows
from .gentle import Gentle
from .logit import Logit
from .mh import MH
from .r2 import R2
from .ranking import M2, MR
from .rule import Rule
from .samme import M1, Samme
from .samme_r import SammeR


class Algorithm(NamedTuple):
    """All that the loop needs to know of an algorithm."""

    rule: type[Rule]
    tasks: set[str]  # the kinds of target that it learns
    aggregation: Literal["sum", "median"]  # a sum is onto the intercept, and a median is weighted
    draws_rows: bool  # at random in each round, so a useless round is worth another attempt
    only_ranks: bool  # the scores order a row's labels, but 0 does not part its own from the others


ALGORITHMS = {
    "samme": Algorithm(Samme, {"classes"}, "sum", draws_rows=False, only_ranks=False),
    "m1": Algorithm(M1, {"classes"}, "sum", draws_rows=False, only_ranks=False),
    "samme.r": Algorithm(SammeR, {"classes"}, "sum", draws_rows=False, only_ranks=False),
    "mh": Algorithm(MH, {"classes", "labels"}, "sum", draws_rows=False, only_ranks=False),
    "gentle": Algorithm(Gentle, {"classes"}, "sum", draws_rows=False, only_ranks=False),
    "m2": Algorithm(M2, {"classes"}, "sum", draws_rows=False, only_ranks=False),
    "mr": Algorithm(MR, {"classes", "labels"}, "sum", draws_rows=False, only_ranks=True),
    "logit": Algorithm(Logit, {"classes"}, "sum", draws_rows=False, only_ranks=False),
    "r2": Algorithm(R2, {"targets"}, "median", draws_rows=True, only_ranks=False),
}


def make_rule(data: Rows, options: BoostOptions) -> Rule:
    """The rule of the algorithm that the options name, before its first round."""
    name = options.algorithm
    if name not in ALGORITHMS:
        raise ValueError(f"Unknown algorithm: {name}")
    if data.task not in ALGORITHMS[name].tasks:
        raise ValueError(f"The algorithm {name} cannot learn this kind of target.")
    return ALGORITHMS[name].rule(data, options)
