"""Voting margins: how far a row's own class leads, as a share of the most that it could."""

import numpy as np

from .._data.targets import Classes
from .._engine.algorithms import Vote
from .._engine.arrays import Floats
from .._engine.model import TREE
from .._engine.ragged import owners
from .._fitted.link import Link
from .._fitted.record import Fitted

_LEAST_SHARE = 0.01  # A backend's `share_votes` raises smaller class shares to this.


def _greatest_lead(fitted: Fitted, link: Link) -> float:
    """The intercept's lead plus, for each member, the largest that any of its leaves gives."""
    model = fitted.model
    by_sign = link.outputs == 1 or link.multilabel
    head_start = float(np.abs(model.intercept).max() if by_sign else np.ptp(model.intercept))
    leads = np.ones(len(model.kind))
    if fitted.algorithm.vote is Vote.CLASS:
        return head_start + fitted.total
    if fitted.algorithm.vote is Vote.LOG_SHARES:  # This bounds the Python members.
        leads *= np.log(1 / _LEAST_SHARE) * max(model.outputs - 1, 1)
    votes = model.trees.votes
    tree = owners(votes.start[model.trees.start])
    highest, lowest = np.zeros((2, len(model.trees.start) - 1))
    np.maximum.at(highest, tree, votes.value)
    np.minimum.at(lowest, tree, votes.value)
    leads[model.kind == TREE] = np.maximum(highest, -lowest) if by_sign else highest - lowest
    return head_start + float(leads @ model.weight) or 1.0


def margins(fitted: Fitted, scores: Floats, y: object) -> Floats:
    """For a matrix of labels, a row's margin is the least of its labels' margins."""
    assert isinstance(fitted.classes, Classes)
    assert isinstance(fitted.link, Link)
    target = fitted.classes.encode(y, len(scores))
    if fitted.link.multilabel:
        lead = np.where(target, scores, -scores).min(axis=1)
    elif fitted.link.outputs == 1:
        lead = np.where(target == 1, scores[:, 0], -scores[:, 0])
    else:
        rows = np.arange(len(scores))
        own = scores[rows, target]
        scores[rows, target] = -np.inf
        lead = own - scores.max(axis=1)
    shares: Floats = np.clip(lead / _greatest_lead(fitted, fitted.link), -1, 1)
    if not fitted.link.multilabel:
        shares[target < 0] = -1
    return shares
