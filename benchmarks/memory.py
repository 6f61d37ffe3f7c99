"""Measurements that need a process of their own. Peak memory is read from Linux's /proc."""

import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from .contenders import Contender


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _peak() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def peak_growth(call: Callable[[], Any]) -> int:
    """How far a call raises the resident memory of this process."""
    Path("/proc/self/clear_refs").write_text("5")  # restarts the peak from what is resident now
    before = _peak()
    call()
    return _peak() - before


def _measure(make: Callable[[], Contender], X: Any, y: np.ndarray, rounds: int) -> int:
    contender = make()
    return peak_growth(lambda: contender.fit(X, y, rounds))


def peak_extra_bytes(make: Callable[[], Contender], X: Any, y: np.ndarray, rounds: int) -> int:
    """How far a fit raises the resident memory of a new process that already holds the data."""
    return in_new_process(_measure, make, X, y, rounds)


def megabytes(count: float) -> str:
    return f"{count / 1e6:.1f} MB"
