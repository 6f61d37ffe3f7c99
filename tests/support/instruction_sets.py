"""Runs part of a test on every instruction set that this processor has."""

from adaboost_cpp import _core


def instruction_sets():
    """Yield each name while that set is in use."""
    before = _core.instruction_set()
    try:
        for name in _core.instruction_sets():
            _core.use_instruction_set(name)
            yield name
    finally:
        _core.use_instruction_set(before)
