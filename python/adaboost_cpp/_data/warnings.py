"""Warnings that point at the user's line, however deep in the package they arise."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import TypeAlias

# What there is to say about the data, by its subject: {"Column 'age' of X": "holds ..."}.
Remarks: TypeAlias = dict[str, str]
_PACKAGE = __name__.partition(".")[0]
_MOST_EXPLAINED = 10
_collected: ContextVar[Remarks | None] = ContextVar("remarks", default=None)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and str(frame.f_globals.get("__package__")).partition(".")[0] == _PACKAGE:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def report(remarks: Remarks) -> None:
    """Give one warning for all of these remarks, unless a caller is `collecting` them."""
    if (collected := _collected.get()) is not None:
        for subject, remark in remarks.items():
            collected.setdefault(subject, remark)
    elif remarks:
        subjects = list(remarks)
        lines = [f"{subject} {remarks[subject]}" for subject in subjects[:_MOST_EXPLAINED]]
        if others := subjects[_MOST_EXPLAINED:]:
            lines.append(f"Also check: {', '.join(others)}.")
        warn("\n".join(lines))


@contextmanager
def collecting() -> Iterator[Remarks]:
    """Hold back what is reported, the first remark on each subject, to `report` it together."""
    remarks: Remarks = {}
    token = _collected.set(remarks)
    try:
        yield remarks
    finally:
        _collected.reset(token)
