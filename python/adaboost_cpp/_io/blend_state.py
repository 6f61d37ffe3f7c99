"""The record of a blend of boosters, as it is stored."""

import numpy as np

from .._data.parameters import MAX_ESTIMATORS
from .._engine.model import TREE, Model
from .._fitted.record import Blend, BlendedBooster
from .checks import State, checked_array, checked_count, checked_loss, checked_type, require


def _pack_booster(booster: BlendedBooster) -> State:
    return {
        "settings": {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in booster.settings.items()
        },
        "share": float(booster.share),
        "validation_curve": booster.validation_curve,
    }


def pack_blend(blend: Blend) -> State:
    loss = blend.validation_loss
    return {
        "boosters": [_pack_booster(booster) for booster in blend.boosters],
        "validation_loss": None if loss is None else float(loss),
    }


def _unpack_booster(state: State) -> BlendedBooster:
    settings = {
        checked_type(name, str): checked_type(value, int, float, bool, type(None))
        for name, value in checked_type(state["settings"], dict).items()
    }
    checked_count(settings["n_estimators"], 0, MAX_ESTIMATORS)
    share = checked_type(state["share"], float)
    require(0 <= share <= 1, "a booster's share is out of range")
    return BlendedBooster(settings, share, checked_array(state["validation_curve"], np.float64))


def unpack_blend(state: State, model: Model) -> Blend:
    boosters = tuple(map(_unpack_booster, checked_type(state["boosters"], list)))
    rounds = sum(booster.kept_rounds for booster in boosters)
    require(boosters and max(rounds, 1) == len(model.kind), "its boosters' rounds do not add up")
    require((model.kind == TREE).all(), "a booster's member is not a tree")
    return Blend(boosters, checked_loss(state["validation_loss"]))
