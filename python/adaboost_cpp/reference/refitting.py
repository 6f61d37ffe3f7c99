"""Fitting the leaves of a Newton model again, to other rows."""

from dataclasses import replace

import numpy as np

from .._engine.backend import BoostOptions, Problem
from .._engine.model import TREE, Model
from .arrays import pack, unpack
from .data import Rows
from .members import TreeMember
from .rules import make_rule
from .rules.newton import NewtonRule


def refit(problem: Problem, options: BoostOptions, model: Model, threads: int) -> Model:
    """Keep the splits and weights, and fit the intercept and the leaves to these rows."""
    data = Rows(problem)
    rule = make_rule(data, options)
    if not isinstance(rule, NewtonRule) or (model.kind != TREE).any():
        raise ValueError("Only trees that take Newton steps can be refitted.")
    members, sums, first = unpack(model), model.trees.sums, 0
    for tree, _, weight in members:
        assert isinstance(tree, TreeMember)
        rule.fit_leaves(tree)
        rule.reweight(rule.votes(tree, data), weight)
        counts = np.bincount(rule.leaves, minlength=len(tree.nodes))
        for number, node in reversed(list(enumerate(tree.nodes))):
            node.rows = int(counts[number]) + sum(child.rows for child in node.children)
            if data.regression and not node.split:
                node.sums = sums.value[sums.start[first + number]] * np.append(1, node.votes)
        first += len(tree.nodes)
    result = pack(members, model.levels, rule.intercept)
    return result if data.regression else replace(result, trees=replace(result.trees, sums=sums))
