"""The scale of a booster's probabilities, where it has no validation rows.

If a model can have overfitted, trial fits on a part of the rows measure how much too confident
their own training rows would make them. src/boosting/probabilities.cpp explains the figures.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._engine.arrays import Floats, Integers
from .._engine.backend import Problem
from .calibration import LogLoss
from .data import Rows
from .folds import content_hashes, count_combinations
from .members import Member, TreeMember

LARGE_MINORITY, SAFE_WHEN_LARGE, SAFE_WHEN_SMALL = 2000, 1 / 8, 1 / 32
LEAST_ROWS, LEAST_ROUNDS, LEAST_FACTOR = 20, 25, 0.02
COMMON_SHARE, COMMON_COPIES = 0.05, 20


class Plan(NamedTuple):
    folds: int
    round_divisor: int
    smoothing: float
    enough: float


SHORT, FULL = Plan(2, 4, 0.02, 100), Plan(4, 1, 0.5, 1000)


class Trial(NamedTuple):
    scores: Floats  # of each of the caller's rows
    is_perfect: bool


# Trains so many rounds on the same rows with other weights. None if it learned nothing.
TrialFit = Callable[[Problem, int], Trial | None]


def count_parameters(members: Sequence[Member], n_features: int) -> int:
    """A split is one parameter. Any other member counts as a linear model."""
    hypotheses = [member.hypothesis for member in members]
    return sum(
        len(h.nodes) // 2 if isinstance(h, TreeMember) else n_features + 1 for h in hypotheses
    )


def freedom_per_parameter(data: Rows, members: Sequence[Member]) -> float:
    """A leaf may vote on each class apart, and many features give many candidates."""
    trees = [m.hypothesis for m in members if isinstance(m.hypothesis, TreeMember)]
    counts = [np.count_nonzero(n.votes) for tree in trees for n in tree.nodes if not n.split]
    votes = float(np.mean(counts)) - 1 if counts and not data.multilabel else 1
    return max(votes, 1) * max(math.log(len(data.table.levels), 32), 1)


def used_features(members: Sequence[Member], n_features: int) -> list[int]:
    """In the order of their first use."""
    trees = [m.hypothesis for m in members if isinstance(m.hypothesis, TreeMember)]
    used = [node.split.feature for tree in trees for node in tree.nodes if node.split]
    return list(dict.fromkeys([*used, *range(n_features * (len(trees) < len(members)))]))


def confidence_factor(
    data: Rows, hashes: Integers, plan: Plan, rounds: int, is_perfect: bool, fit: TrialFit
) -> float | None:
    """The best scale on held-out rows, over the scale on training rows."""
    problem, factor = data.problem, None
    held_weights, held_scores = np.zeros(len(problem.weights)), np.zeros(1)
    shares = np.bincount(hashes, data.weights)[hashes] / data.weights.sum()
    is_common = shares >= max(COMMON_SHARE, COMMON_COPIES / data.effective_rows) * (1 - 1e-9)
    for fold in range(1 if plan is SHORT else plan.folds):
        is_held = (hashes % plan.folds == fold) & ~is_common
        for _, rows in data.groups():  # A class that is all in the fold stays in training.
            is_held[rows] &= not is_held[rows].all()
        if not is_held.any():
            continue
        part = replace(problem, weights=data.scatter(data.weights * ~is_held))
        trial = fit(part, max(rounds // plan.round_divisor, min(rounds, LEAST_ROUNDS)))
        if trial is None or (plan is SHORT and trial.is_perfect and not is_perfect):
            continue
        own = Rows(part)
        loss = LogLoss(own)
        loss.smooth(plan.smoothing)
        scaled = trial.scores * loss.yardstick(trial.scores[own.order])
        entered = data.scatter(data.weights * (is_held + is_common / plan.folds))
        held_scores = np.where(entered[:, None] > 0, scaled, held_scores)
        held_weights += entered

        held = Rows(replace(problem, weights=held_weights))
        loss, scores = LogLoss(held), held_scores[held.order]
        count = data.effective_rows * held.weights.sum() / data.weights.sum()
        factor = loss.plain_scale(scores, count)
        if count * loss.derivatives(scores, factor)[0] >= plan.enough:
            return factor
    return None if plan is SHORT else factor


def honest_scale(
    data: Rows, members: Sequence[Member], scores: Floats, is_perfect: bool, fit: TrialFit
) -> float:
    """``scores`` are those of the training rows, in training order."""
    n_features = len(data.table.levels)
    loss, count = LogLoss(data), data.effective_rows
    parameters = count_parameters(members, n_features)
    is_large = count * loss.minority_share() >= LARGE_MINORITY
    own = loss.plain_scale(scores, count, parameters)
    loss.smooth(0)
    left = loss.derivatives(scores, own)[0]
    evidence = count * min(left, math.sqrt(left * max(loss.entropy() - left, 0)))
    safe = evidence * (SAFE_WHEN_LARGE if is_large else SAFE_WHEN_SMALL)
    if parameters * freedom_per_parameter(data, members) <= safe or count < LEAST_ROWS:
        return own

    # With few possible rows, new ones repeat them, and there is at most one parameter for each.
    features = used_features(members, n_features)
    combinations = count_combinations(data, features)
    if combinations <= count / 2:
        return loss.plain_scale(scores, count, min(parameters, combinations))

    hashes = content_hashes(data.columns, features)
    for plan in (SHORT, FULL) if is_large else (FULL,):
        factor = confidence_factor(data, hashes, plan, len(members), is_perfect, fit)
        if factor is not None:
            loss.smooth(plan.smoothing)
            return max(factor, LEAST_FACTOR) * loss.yardstick(scores)
    return own
