"""The record of a model from scikit-learn, as it is stored."""

import numpy as np

from .._engine.algorithms import Algorithm, Vote
from .._engine.model import TREE, Model
from .._fitted.imported import Imported
from .checks import State, checked_finite, checked_positions, checked_type, require


def pack_imported(imported: Imported) -> State:
    return {
        "divisor": imported.divisor,
        "features": imported.features and list(imported.features),
        "two_shares": imported.two_shares,
    }


def unpack_imported(state: State, model: Model, algorithm: Algorithm) -> Imported:
    require((model.kind == TREE).all(), "an imported member is not a tree")
    divisor, features, shares = state["divisor"], state["features"], state["two_shares"]
    require(checked_type(divisor, float) > 0, "its divisor is not positive")
    if features is not None:
        features = tuple(checked_positions(own, len(model.levels)) for own in features)
        require(len(features) == len(model.kind), "a member's features are missing")
    if shares is not None:
        require(algorithm.vote is Vote.SHARES and model.outputs == 1, "its shares do not fit")
        shares = checked_finite(shares, (int(np.count_nonzero(model.trees.feature < 0)), 2))
    return Imported(divisor, features, shares)
