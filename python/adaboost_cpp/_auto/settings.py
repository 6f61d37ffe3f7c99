"""What each knob becomes when the user leaves it at "auto".

The shapes, folds and budget come from sweeps of the test loss over 16 tables of the benchmark suite
and a dozen others. docs/benchmarks.md reports those 16 apart from 8 that took no part. The rules
for long and for wide tables are there to bound the time.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from .._data.parameters import MAX_ESTIMATORS
from .._engine.backend import BoostOptions, Problem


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

    shapes: tuple[Settings, ...]  # the first has greedy cuts, and serves where only one can
    folds: int
    least_bags: int  # of each shape
    most_bags: int
    # Further bags are trained while all boosters together stay within this many splits. Pilots that
    # ran long found much signal and little noise, and there a bag gains little over one booster.
    budget: int
    patience: int | None  # None: every booster runs all its rounds


_ALONE = Settings(
    n_estimators=500,
    learning_rate=0.1,
    max_leaf_nodes=24,
    min_samples_leaf=1,
    max_features=0.4,
    subsample=1.0,
    l2_regularization=1.0,
    max_bins=127,
    random_cuts=False,
)
# No one shape wins. Greedy cuts find sharp steps and the few features that matter among many.
# Random cuts smooth, in small trees what is nearly additive, and in large ones deep interactions.
_BLENDED = replace(_ALONE, n_estimators=1000, learning_rate=0.07, l2_regularization=0.3)
_GREEDY = replace(_BLENDED, max_leaf_nodes=14, max_features=0.25, max_bins=255)
_SMALL = replace(_BLENDED, max_leaf_nodes=7, learning_rate=0.1, max_features=1.0, random_cuts=True)
_LARGE = replace(_SMALL, max_leaf_nodes=40, learning_rate=0.09)
_FOLDS, _FOLDS_FOR_ONE = 5, 7
# On a small table each row counts, and bags are cheap: eight folds lowered the loss by 1.7%.
_FEW_ROWS, _FOLDS_OF_FEW = 4000, 8
_SPLIT_BUDGET = 110_000

# Beyond this many rows a table takes longer steps with larger trees, and so needs fewer of them.
# They grow by a power of the rows, up to a limit.
_USUAL_ROWS, _GROWTH_POWER, _MOST_GROWTH = 10_000, 0.25, 3
# Beyond this many features the search takes longer than all else. A table then gets fewer bags and,
# by the root of its width and down to a limit, fewer bins.
_USUAL_FEATURES, _FEWEST_BINS = 100, 32
# Rounds times rate of a typical booster that stopped early, and the highest rate that is chosen.
_USUAL_LENGTH, _FASTEST = 15, 0.5
# Early stopping waits for so many rounds times their rate, but at least for the rounds given.
_WAITING_LENGTH, _LEAST_PATIENCE = 4, 10
# The fewest rows of a leaf that takes a quantile, unless they are more than this share of all.
_ROWS_FOR_A_MEDIAN, _MOST_LEAF_SHARE = 5, 0.02


def _scaled(shape: Settings, growth: float, width: float) -> Settings:
    return replace(
        shape,
        n_estimators=round(shape.n_estimators / growth),
        learning_rate=round(shape.learning_rate * growth, 3),
        max_leaf_nodes=round(shape.max_leaf_nodes * growth),
        max_bins=min(max(round(shape.max_bins * growth / width), _FEWEST_BINS), _GREEDY.max_bins),
    )


def _obeying(shape: Settings, knobs: Mapping[str, Any]) -> Settings:
    """The user's knobs, and the rate or the rounds that suit whichever of the two is among them."""
    chosen = replace(shape, **{name: knobs[name] for name in knobs.keys() - {"n_bags"}})
    if "n_estimators" not in knobs:
        rounds = shape.n_estimators * max(shape.learning_rate / chosen.learning_rate, 1)
        return replace(chosen, n_estimators=round(min(rounds, MAX_ESTIMATORS)))
    if "learning_rate" not in knobs:
        return replace(chosen, learning_rate=min(_USUAL_LENGTH / chosen.n_estimators, _FASTEST))
    return chosen


def _least_leaf(loss: BoostOptions, rows: int) -> int:
    """A leaf that takes a quantile should expect a row beyond it, which saves 1 to 3% of loss."""
    if loss.loss not in ("absolute_error", "quantile"):
        return 1
    rarer = min(loss.quantile, 1 - loss.quantile)
    return max(round(min(max(1 / rarer, _ROWS_FOR_A_MEDIAN), rows * _MOST_LEAF_SHARE)), 1)


def plan(
    effort: str, knobs: Mapping[str, Any], loss: BoostOptions, problem: Problem, rows: int
) -> Plan:
    """``knobs`` holds those that the user has set. A set ``n_bags`` means bags of one shape.
    ``rows`` counts those of all workers."""
    bags = knobs.get("n_bags", 1 if effort == "fast" else None)
    growth = min(max(rows / _USUAL_ROWS, 1) ** _GROWTH_POWER, _MOST_GROWTH)
    width = max(len(problem.table.levels) / _USUAL_FEATURES, 1) ** 0.5
    defaults = [_ALONE] if bags else [_GREEDY, _SMALL, _LARGE]
    knobs = {"min_samples_leaf": _least_leaf(loss, rows), **knobs}
    # Knobs can make two shapes the same.
    shapes = tuple(
        dict.fromkeys(_obeying(_scaled(shape, growth, width), knobs) for shape in defaults)
    )
    patience = None
    if "n_estimators" not in knobs:
        waiting = _WAITING_LENGTH / growth / shapes[0].learning_rate
        patience = round(min(max(waiting, _LEAST_PATIENCE), MAX_ESTIMATORS))
    # A split costs more with more rows, features and classes.
    budget = round(_SPLIT_BUDGET / growth / width**2 / problem.outputs**0.25)
    if bags:
        folds = _FOLDS_FOR_ONE if bags == 1 else max(bags, _FOLDS)
        return Plan(shapes, folds, bags, bags, budget, patience)
    folds = _FOLDS_OF_FEW if rows < _FEW_ROWS else _FOLDS
    return Plan(shapes, folds, 1, folds, budget, patience)
