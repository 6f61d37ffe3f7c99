"""The boosting algorithms. Each is a rule for weighing members and reweighting rows."""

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

RULES: dict[str, type[Rule]] = {
    "samme": Samme,
    "m1": M1,
    "samme.r": SammeR,
    "mh": MH,
    "gentle": Gentle,
    "m2": M2,
    "mr": MR,
    "logit": Logit,
    "r2": R2,
}


def make_rule(data: Rows, options: BoostOptions) -> Rule:
    """The algorithm that the options name, before its first round."""
    return RULES[options.algorithm](data, options)
