"""Thresholds that are easy to read: 16.4 and not 16.425837139208856."""

from collections.abc import Sequence

import numpy as np

from .._engine.arrays import Floats

# A double holds these powers of ten exactly.
_POWERS = np.array([float(10**exponent) for exponent in range(23)])
_STEPS = np.concatenate([1 / _POWERS[:0:-1], _POWERS])


def round_thresholds(borders: Sequence[Floats]) -> list[Floats]:
    """Per feature, a round number in the middle half between each bin and the next.

    ``borders`` are as `Backend.bin_borders` gives them.
    """
    below, above = np.concatenate(borders).T
    with np.errstate(all="ignore"):
        middle, reach = below / 2 + above / 2, above / 4 - below / 4
        thresholds = np.where(middle < above, middle, below)
        # The greatest power of ten of which a multiple is sure to be near enough, and the next.
        sure = np.searchsorted(_STEPS, 2 * reach, side="right") - len(_POWERS)
        for exponent in (sure, sure + 1):
            power = _POWERS.take(abs(exponent), mode="clip")
            fraction, whole = np.round(middle * power) / power, np.round(middle / power) * power
            rounded = np.where(exponent < 0, fraction, whole) + 0.0
            fits = (abs(rounded - middle) <= reach) & (below < rounded) & (rounded < above)
            thresholds = np.where(fits, rounded, thresholds)
    return np.split(thresholds, np.cumsum([len(own) for own in borders])[:-1])
