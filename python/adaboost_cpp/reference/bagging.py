"""Bagging (Breiman 1996): each member learns from its own sample of the rows and features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._engine.arrays import Floats, Integers, distinct
from .._engine.backend import BagOptions, Learner, Problem, RunOptions
from .._engine.model import Model
from .arrays import pack
from .data import Rows, top_class
from .draws import Keys, below, bootstrap, take
from .impurity import TIE
from .learners import TrainingTarget, train, votes_of
from .members import Hypothesis, Member


def _draw(data: Rows, options: BagOptions, keys: Keys) -> tuple[Floats, Integers]:
    """How often each training row is drawn, and the features drawn."""
    n_rows = options.n_rows or data.n
    as_given, counts = np.argsort(data.order), np.zeros(data.n)
    if options.bootstrap:
        counts[as_given] = bootstrap(keys.rows(), n_rows, data.weights[as_given])
    else:
        counts[as_given[take(keys.rows(), min(n_rows, data.n), data.n)]] = 1
    total = len(data.table.levels)
    if options.bootstrap_features:
        draws = range(options.n_features or total)
        return counts, np.array([below(keys.features(), draw, total) for draw in draws])
    if options.n_features is None:
        return counts, np.arange(total)
    return counts, take(keys.features(), options.n_features, total)


def draw(
    problem: Problem, options: BagOptions, seed: int, member: int
) -> tuple[Integers, Integers]:
    """How often a member of a bag drew each row, and the features that it drew."""
    data = Rows(problem)
    counts, features = _draw(data, options, Keys(seed, member))
    return data.scatter(counts).astype(np.int32), features.astype(np.int32)


def _share_vote(sums: Floats) -> Floats:
    shares = sums / sums.sum()
    return np.asarray(np.diff(shares) if len(shares) == 2 else shares)


def _target(data: Rows, options: BagOptions, counts: Floats) -> TrainingTarget:
    """A bootstrap has already drawn by weight; any other sample keeps the rows' weights."""
    weights = counts if options.bootstrap else counts * data.weights
    if options.balance:
        for _, rows in data.groups():
            weights[rows] /= weights[rows].sum() or 1.0
    whole = options.bootstrap and not options.balance
    if not whole and np.ptp(weights[weights > 0]) == 0:
        weights, whole = np.sign(weights), True
    if data.regression:
        return replace(TrainingTarget.of_targets(data, weights), counts=whole)
    target = replace(TrainingTarget.of_classes(data, weights), counts=whole)
    return target if options.hard else replace(target, vote=_share_vote)


def _best(hypotheses: Sequence[Hypothesis], data: Rows, target: TrainingTarget) -> int:
    """The first hypothesis whose weighted error on the sample ties the least."""
    if len(hypotheses) == 1:
        return 0
    statistics = target.statistics
    errors = []
    for hypothesis in hypotheses:
        votes = votes_of(hypothesis, data)
        losses = (votes[:, 0] - data.y) ** 2 if data.regression else top_class(votes, TIE) != data.y
        errors.append(statistics.weight(statistics.values) @ losses)
    tolerance = statistics.tolerance(statistics.values.sum(axis=0))
    return int(np.argmax(np.array(errors) <= min(errors) + tolerance))


def bag(
    problem: Problem,
    learners: Sequence[Learner],
    options: BagOptions,
    run: RunOptions,
    first: int = 0,
) -> Model:
    """Train members ``first:n_estimators``, each of weight 1."""
    data = Rows(problem)
    members = []
    for number in range(first, run.n_estimators):
        keys = Keys(run.seed, number)
        counts, drawn = _draw(data, options, keys)
        target = _target(data, options, counts)
        allowed = distinct(drawn)
        features = allowed if len(allowed) < len(data.table.levels) else None
        hypotheses = [
            train(learner, data, target, keys.learner(source), run.max_bins, features)
            for source, learner in enumerate(learners)
        ]
        source = _best(hypotheses, data, target)
        members.append(Member(hypotheses[source], source, 1.0))
        if run.progress:
            run.progress(number + 1)
    return pack(members, data.table.levels, np.zeros(data.outputs))
