"""The compiled module: its stub, its choice of instruction set, and its exp and log."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from instruction_sets import instruction_sets
from numpy.testing import assert_array_equal, assert_array_max_ulp

from adaboost_cpp import _core


def parameters(function):
    names = [argument.arg for argument in function.args.args]
    return names, [ast.unparse(default) for default in function.args.defaults]


def declared(body):
    """Per function of a stub, its parameters and their defaults; per class, the same of it."""
    return {
        node.name: declared(node.body) if isinstance(node, ast.ClassDef) else parameters(node)
        for node in body
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }


def offered(owner):
    """The same of the module. pybind11 puts a signature on the first line of each docstring."""
    found = {}
    for name, value in vars(owner).items():
        if isinstance(value, type):
            found[name] = offered(value)
        elif isinstance(value, property):
            found[name] = ["self"], []
        elif callable(value) and (value.__doc__ or "").startswith(f"{name}("):
            signature = value.__doc__.partition(" -> ")[0]
            found[name] = parameters(ast.parse(f"def {signature}: ...").body[0])
    return found


def test_the_stub_matches_the_module():
    stub = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text())
    assert declared(stub.body) == offered(_core)


def test_the_environment_can_lower_the_instruction_set():
    # By its path, which spares importing scikit-learn.
    code = f"import sys; sys.path[:0] = [{str(Path(_core.__file__).parent)!r}]; import _core"

    def run(name):
        return subprocess.run(
            [sys.executable, "-c", f"{code}; print(_core.instruction_set())"],
            env=os.environ | {"ADABOOST_CPP_ISA": name},
            capture_output=True,
            text=True,
        )

    assert run("baseline").stdout.strip() == "baseline"
    assert run("avx512").stdout.strip() == _core.instruction_sets()[-1]
    assert "must be baseline, avx2 or avx512" in run("sse").stderr


@pytest.mark.parametrize("name", ["exp", "log"])
def test_exp_and_log_are_accurate_and_the_same_everywhere(name):
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-745, 709, 20_000), rng.normal(size=20_000) ** 5 / 99])
    x = np.exp(x) if name == "log" else x
    special = np.array([0, 1, -1e300, 1e300 if name == "exp" else -1, np.inf, -np.inf, np.nan])
    ours, numpys = getattr(_core, name), getattr(np, name)
    results = ours(x)
    assert_array_max_ulp(results, numpys(x), 3)
    for _ in instruction_sets():
        assert_array_equal(ours(x), results)
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(ours(special), numpys(special), rtol=1e-15)
