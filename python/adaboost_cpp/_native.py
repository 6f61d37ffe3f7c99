"""The C++ backend: ``_backend.Backend`` on top of the compiled module."""

from . import _core
from ._backend import Predictor
from ._model import Floats, Model


def predictor(model: Model) -> Predictor:
    """Raise ``ValueError`` unless the arrays form a sound model."""
    return _core.Predictor(model)


def weighted_medians(votes: Floats, weights: Floats) -> Floats:
    """Per row, the least vote at or below which lies half of the weight."""
    return _core.weighted_medians(votes, weights)
