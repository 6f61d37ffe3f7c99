"""The ``random_state`` of a member: the seed with which its learner, on its own, draws the same.

A backend derives a learner's key from the fit's seed in three steps of SplitMix64: by the member's
number, by the attempt, and by the learner's place in the list (see reference/draws.py). A
learner on its own is member 0 and the first of its list. Each step can be undone, so exactly one
seed of 64 bits leads a lone learner to any given key.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._fitted.record import Fitted

Bits = NDArray[np.uint64]  # Their arithmetic wraps around.

# The constants of `draws.derive`, whose steps `_undo_derive` takes backwards.
_INCREMENT = 0x9E3779B97F4A7C15
_SCRAMBLES = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))  # shift, then multiply
_FIRST_LEARNER = 2  # The streams before it draw the rows and the features.


def _undo_derive(bits: Bits, counter: int) -> Bits:
    for shift, factor in reversed(_SCRAMBLES):
        bits = bits * np.uint64(pow(factor, -1, 2**64))
        bits ^= bits >> shift ^ bits >> 2 * shift  # Three shifts would leave nothing.
    return bits - np.uint64((counter + 1) * _INCREMENT % 2**64)


def member_seeds(fitted: Fitted) -> Bits:
    """For each member, the seed that repeats the first attempt at it."""
    from ..reference.draws import Keys  # Importing the reference is slow.

    sizes = np.diff([0, *(batch.end for batch in fitted.batches)])
    seeds: Any = np.array([batch.seed for batch in fitted.batches], np.uint64).repeat(sizes)
    places: Any = fitted.model.source - np.repeat([b.first_learner for b in fitted.batches], sizes)
    members: Any = np.arange(len(seeds), dtype=np.uint64)
    keys: Any = Keys(seeds, members).learner(places.astype(np.uint64))  # all members at once
    for counter in (_FIRST_LEARNER, 0, 0):
        keys = _undo_derive(keys, counter)
    return np.asarray(keys)
