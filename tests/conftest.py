"""Fixtures and settings that all tests share."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from sklearn.datasets import make_classification, make_friedman1

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=["native", "reference"])
def backend(request):
    return request.param


@pytest.fixture
def two_classes():
    return make_classification(200, 6, n_informative=4, flip_y=0.1, random_state=0)


@pytest.fixture
def three_classes():
    return make_classification(240, 6, n_informative=4, n_classes=3, flip_y=0.1, random_state=0)


@pytest.fixture
def quantities():
    return make_friedman1(200, 6, noise=0.5, random_state=0)


@pytest.fixture
def customers():
    """A frame with a column of each kind and some gaps, and text labels that depend on them all."""
    rng = np.random.default_rng(0)
    rows = 300
    frame = pd.DataFrame(
        {
            "income": rng.normal(50, 10, rows).round(2),
            "city": rng.choice(["Oslo", "Lima", "北京", "Accra"], rows),
            "plan": pd.Categorical(rng.choice(["basic", "plus", "pro"], rows)),
            "member": rng.random(rows) < 0.5,
            "visits": pd.array(rng.integers(0, 9, rows), dtype="Int64"),
            "joined": np.datetime64("2020-01-01") + rng.integers(0, 999, rows).astype("m8[D]"),
        }
    )
    score = (frame.income > 50) * 1.0 + frame.city.isin(["Oslo", "北京"]) + (frame.plan == "plus")
    score = score + frame.member + (frame.visits > 4) + (frame.joined > "2021-06-01")
    labels = np.where(score.to_numpy(float) + rng.normal(0, 0.3, rows) > 2.8, "stays", "leaves")
    for name in ("income", "city", "plan", "visits", "joined"):
        frame[name] = frame[name].mask(rng.random(rows) < 0.05)
    return frame, labels
