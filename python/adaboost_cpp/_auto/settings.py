"""What each knob becomes when the user leaves it at "auto".

Each figure is the best of a sweep over 16 public tables, as a geometric mean of the test loss.
docs/benchmarks.md reports them apart from 8 tables that took no part in it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from .._data.parameters import MAX_ESTIMATORS


@dataclass(frozen=True)
class Settings:
    """One booster's. All but the last are knobs of the estimators."""

    n_estimators: int  # the most rounds
    learning_rate: float
    max_leaf_nodes: int
    min_samples_leaf: int
    max_features: float
    subsample: float
    l2_regularization: float
    max_bins: int
    random_cuts: bool


KNOBS = (*(field.name for field in fields(Settings)[:-1]), "n_bags")


@dataclass(frozen=True)
class Plan:
    """The boosters to choose from, and how far to go."""

    shapes: tuple[Settings, ...]  # the first is greedy; the second, if any, has random cuts
    folds: int
    least_bags: int  # of each shape
    most_bags: int
    patience: int | None  # None: every booster runs all its rounds


_GREEDY = Settings(1000, 0.1, 10, 1, 0.4, 1.0, 1.0, 255, False)
_RANDOM = Settings(1000, 0.1, 48, 1, 1.0, 1.0, 0.5, 127, True)
_ALONE = Settings(500, 0.1, 24, 1, 0.4, 1.0, 1.0, 127, False)
_REGRESSION_L2 = 5


def _shapes(effort: str, rows: int, is_regression: bool) -> list[Settings]:
    greedy = _ALONE if effort == "fast" else _GREEDY
    if is_regression:
        greedy = replace(greedy, l2_regularization=greedy.l2_regularization * _REGRESSION_L2)
    return [greedy] if effort == "fast" else [greedy, _RANDOM]


def _obeying(shape: Settings, knobs: Mapping[str, Any]) -> Settings:
    """The user's knobs, and the rate or the rounds that suit whichever of the two is among them."""
    chosen = replace(shape, **{name: knobs[name] for name in knobs.keys() - {"n_bags"}})
    if "n_estimators" not in knobs:
        rounds = shape.n_estimators * max(shape.learning_rate / chosen.learning_rate, 1)
        return replace(chosen, n_estimators=round(min(rounds, MAX_ESTIMATORS)))
    if "learning_rate" not in knobs:
        return replace(chosen, learning_rate=min(_USUAL_LENGTH / chosen.n_estimators, _FASTEST))
    return chosen


# Rounds times rate of a typical booster that stopped early, and the highest rate that is chosen.
_USUAL_LENGTH, _FASTEST = 15, 0.5
# Early stopping waits for so many rounds times their rate, but at least for the rounds given.
_WAITING_LENGTH, _LEAST_PATIENCE = 2.5, 10
_FOLDS, _FOLDS_FOR_ONE = 5, 7


def plan(effort: str, knobs: Mapping[str, Any], rows: int, is_regression: bool) -> Plan:
    """``knobs`` holds those that the user has set. A set ``n_bags`` means bags of one shape."""
    bags = knobs.get("n_bags", 1 if effort == "fast" else None)
    shapes = _shapes("fast" if bags else effort, rows, is_regression)
    shapes = [_obeying(shape, knobs) for shape in shapes]
    patience = None
    if "n_estimators" not in knobs:
        waiting = _WAITING_LENGTH / shapes[0].learning_rate
        patience = round(min(max(waiting, _LEAST_PATIENCE), MAX_ESTIMATORS))
    if bags:
        folds = _FOLDS_FOR_ONE if bags == 1 else max(bags, _FOLDS)
        return Plan(tuple(shapes), folds, bags, bags, patience)
    return Plan(tuple(shapes), _FOLDS, 1, _FOLDS, patience)
