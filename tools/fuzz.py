"""Damage model files and pickled state at random, and report all but clean errors.

    python tools/fuzz.py --seconds 600
    python tools/fuzz.py --first 1234 --seconds 0     # one case again

Most damaged files get a correct checksum, so that the checks behind it are reached. A model that
still opens has each of its methods called.
"""

import argparse
import copy
import faulthandler
import json
import pickle
import random
import runpy
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import adaboost_cpp
from adaboost_cpp._io.files import pieces, read_file
from adaboost_cpp._io.json import Encoder

SAVED = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "saved_models.py"))
MEMORY_CAP = 4 * 2**30
PATIENCE_SECONDS = 20
INTEGERS = [0, 1, -1, 2, 3, 7, 127, 65_000, 10**7, 2**31 - 1, -(2**31), 2**32, 2**63 - 1]
FLOATS = [0.0, 0.5, -1.0, 5e-324, 1e-300, 1e30, 1e199, 1e308, -1e308, np.inf, -np.inf, np.nan]
TYPES = ["?", "i1", "u1", ">i4", "i8", "u8", "f2", "f4", "f8", "c16", "O", "U3", "M8[s]"]
OTHERS = [None, True, False, "", "$", "\0", 10**400, [], [[]], {}, {"$": "array"}, (), b"x"]
WORDS = ["samme", "samme.r", "mh", "r2", "soft", "mean", "category", "date", "Tree", "Perceptron"]
WORDS += ["AdaBoostRegressor", "BaggingClassifier", "RandomForestClassifier", "reference"]
WORDS += ["newton", "newton.identity", "newton.log", "AutoBoostClassifier", "AutoBoostRegressor"]
WORDS += [
    "additive",
    "additive.identity",
    "additive.log",
    "AdditiveClassifier",
    "AdditiveRegressor",
]


def slots(tree: Any) -> Iterator[tuple[Any, Any]]:
    """Each container in a tree of dicts and lists, with each of its keys."""
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from slots(tree[key])


def damage_array(array: np.ndarray, rng: random.Random) -> np.ndarray:
    match rng.randrange(12) if array.size and array.ndim else 0:
        case 0:
            return np.resize(array, rng.choice([0, 1, array.size + 1, 2 * array.size, 10**5]))
        case 1:
            return array.reshape(rng.choice([(1, -1), (-1, 1)]))[rng.choice([0, slice(None)])]
        case 2:
            with suppress(ValueError, TypeError):
                return array.astype(rng.choice(TYPES))
        case 3:
            return np.roll(array, rng.choice([1, -1]))
    if array.dtype.kind not in "iuf":
        return array[::-1]
    is_float = array.dtype.kind == "f"
    array = array.astype(np.float64 if is_float else np.int64)
    cells = slice(None) if rng.random() < 0.2 else rng.randrange(array.size)
    array.flat[cells] = rng.choice(rng.choice([FLOATS if is_float else INTEGERS, array.flat]))
    return array


def damage_value(value: Any, rng: random.Random) -> Any:
    if isinstance(value, np.ndarray) and rng.random() < 0.95:
        return damage_array(value, rng)
    if isinstance(value, list) and rng.random() < 0.6:
        return rng.choice([value[1:], value[::-1], value + value[-1:], value * 1000])
    if rng.random() < 0.03:
        for _ in range(rng.choice([1, 40, 200])):
            value = [value]
        return value
    alike = {bool: [True, False], int: INTEGERS, float: FLOATS, str: WORDS}.get(type(value))
    pool = alike if alike and rng.random() < 0.7 else rng.choice([INTEGERS, FLOATS, OTHERS])
    return copy.deepcopy(rng.choice(pool))


def damage(tree: Any, donor: Any, rng: random.Random) -> None:
    """Change, drop, or take from another model one entry of a tree."""
    every = list(slots(tree))
    arrays = [(owner, key) for owner, key in every if isinstance(owner[key], np.ndarray)]
    owner, key = rng.choice(arrays if arrays and rng.random() < 0.4 else every)
    grafts = [other[key] for other, name in slots(donor) if name == key]
    if rng.random() < 0.05:
        del owner[key]
    elif grafts and rng.random() < 0.25:
        owner[key] = copy.deepcopy(rng.choice(grafts))
    else:
        owner[key] = damage_value(owner[key], rng)


def damage_bytes(data: bytes, rng: random.Random) -> bytes:
    at = rng.randrange(len(data))
    patch = rng.choice([b"", rng.randbytes(1), b"[" * 10**5, b"9" * 5000, b'"', b"NaN"])
    return data[:at] + (patch + data[at + rng.randrange(3) :] if rng.random() < 0.7 else b"")


def use(model: Any, X: Any, y: Any) -> None:
    """Call everything. A ValueError is a clean refusal, and so is an attribute that is absent."""
    for name in dir(type(model)):
        if name.endswith("_") and not name.startswith("_"):
            with suppress(ValueError):
                getattr(model, name, None)
    calls = dict.fromkeys(
        ("predict", "predict_proba", "decision_function", "staged_predict", "apply", "explain"),
        (X,),
    )
    calls |= {"margins": (X, y), "staged_sample_weights": (X, y), "scorecard": (), "to_c": ()}
    calls["__str__"] = ()
    for name, arguments in calls.items():
        with suppress(ValueError):
            result = getattr(model, name, lambda *_: None)(*arguments)
            result = list(result)[-1] if isinstance(result, Iterator) else result
            if name in SAVED["METHODS"] and getattr(result, "dtype", None) == np.float64:
                assert not np.isnan(result).any(), f"{name} returned NaN"
    with suppress(ValueError):
        for member in getattr(model, "estimators_", [])[:2]:
            if not isinstance(member, adaboost_cpp.Rule):
                use(member, X, y)
    pickle.loads(pickle.dumps(model))


class Fuzzer:
    """Runs numbered cases, each of which is the same every time."""

    def __init__(self, path: Path) -> None:
        self.path, self.table = path, SAVED["read_table"]()
        self.recipes = SAVED["SAVABLE"] | SAVED["ONLY_PICKLED"]
        self.models = {name: SAVED["train"](name, self.table) for name in self.recipes}
        self.files = {}
        for name in SAVED["SAVABLE"]:
            self.models[name].save(path)
            self.files[name] = read_file(path, lambda content, version: content)

    def _content(self, name: str) -> Any:
        return copy.deepcopy(self.files[name])

    def _write_file(self, name: str, rng: random.Random) -> None:
        encoder, is_binary = Encoder(repr), rng.random() < 0.5
        if rng.random() < 0.1:
            sound = b"".join(pieces(encoder.encode(self.files[name]), encoder.buffers, is_binary))
            self.path.write_bytes(damage_bytes(sound, rng))
            return
        content, donor = self._content(name), self._content(rng.choice(list(self.files)))
        changes = rng.choice([0, 1, 1, 1, 2, 3])
        for _ in range(changes):
            damage(content, donor, rng)
        encoded = encoder.encode(content)
        if not changes:
            damage(encoded, {}, rng)
            encoded = json.loads(json.dumps(encoded, default=repr), parse_constant=str)
        self.path.write_bytes(b"".join(pieces(encoded, encoder.buffers, is_binary)))

    def _state(self, name: str, rng: random.Random) -> Any:
        state = copy.deepcopy(self.models[name].__getstate__())
        donor = rng.choice(list(self.models.values())).__getstate__()
        # Parameters are the user's to set, in a pickle as anywhere, and are checked by fit.
        parameters = state.pop("attributes"), donor.pop("attributes")
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            damage(state, donor, rng)
        return state | {"attributes": parameters[rng.random() < 0.02]}

    def run(self, case: int) -> str:
        """Return "refused" or "opened", or raise what the case has found."""
        rng = random.Random(case)
        name = rng.choice(list(self.models))
        by_file = name in self.files and rng.random() < 0.5
        with warnings.catch_warnings(action="ignore"):  # Absurd but sound numbers may overflow.
            state = self._write_file(name, rng) if by_file else self._state(name, rng)
            try:
                if by_file:
                    model = adaboost_cpp.load(self.path)
                else:
                    model = object.__new__(type(self.models[name]))
                    model.__setstate__(state)
            except ValueError:
                return "refused"
            if model.__sklearn_is_fitted__():
                rows = self.table[:12]
                use(model, rows[SAVED["FEATURES"]], rows[self.recipes[name][1]])
        return "opened"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--no-cap", action="store_true", help="sanitizers need unlimited memory")
    options = parser.parse_args()
    if sys.platform == "linux" and not options.no_cap:
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    faulthandler.enable()
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        fuzzer, end = Fuzzer(Path(folder, "model.json")), time.monotonic() + options.seconds
        while not outcomes or time.monotonic() < end:
            case = options.first + outcomes.total()
            print(
                f"case {case}", end="\r", file=sys.stderr
            )  # A crash or a hang leaves it standing.
            faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)
            try:
                outcomes[fuzzer.run(case)] += 1
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                finding = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
                if finding not in outcomes:
                    print(f"\nCase {case}: {traceback.format_exc()}")
                outcomes[finding] += 1
    faulthandler.cancel_dump_traceback_later()
    print(f"\n{outcomes.total()} cases: {dict(outcomes)}")
    return int(bool(outcomes.keys() - {"refused", "opened"}))


if __name__ == "__main__":
    sys.exit(main())
