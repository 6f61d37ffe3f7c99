"""The ``random_state`` of a member: the seed with which its learner, on its own, draws the same.

A backend derives a learner's key from the fit's seed in three steps of SplitMix64: by the member's
number, by the attempt, and by the learner's place in the list (see src/platform/random.hpp). A
learner on its own is member 0 and the first of its list. Each step can be undone, so exactly one
seed of 64 bits leads a lone learner to any given key.
"""

_SIZE = 2**64
_INCREMENT = 0x9E3779B97F4A7C15
_SCRAMBLES = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))  # shift, then multiply
_FIRST_LEARNER = 2  # The streams before it draw the rows and the features.


def _derive(key: int, counter: int) -> int:
    bits = (key + (counter + 1) * _INCREMENT) % _SIZE
    for shift, factor in _SCRAMBLES:
        bits = (bits ^ bits >> shift) * factor % _SIZE
    return bits


def _undo_derive(bits: int, counter: int) -> int:
    for shift, factor in reversed(_SCRAMBLES):
        bits = bits * pow(factor, -1, _SIZE) % _SIZE
        bits ^= bits >> shift ^ bits >> 2 * shift  # Three shifts would leave nothing.
    return (bits - (counter + 1) * _INCREMENT) % _SIZE


def member_seed(seed: int, member: int, learner: int) -> int:
    """The seed that repeats the first attempt at a member, by the learner at this place."""
    key = seed
    for counter in (member, 0, _FIRST_LEARNER + learner):
        key = _derive(key, counter)
    for counter in (_FIRST_LEARNER, 0, 0):
        key = _undo_derive(key, counter)
    return key
