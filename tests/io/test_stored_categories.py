"""A model of release 1.0.0 keeps its categories, also those that training now reads otherwise.

That release wrote the files, by running this module. Never write them again.
"""

import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

import adaboost_cpp

FOLDER = Path(__file__).parents[1] / "stored_categories"
DAYS = pd.date_range("2021-03-01", periods=4)
X = pd.DataFrame(
    {
        "padded": ["a", " a", "", " "],
        "accents": ["\u00e9", "e\u0301", "\u00c9", None],
        "retyped": [1, "1", "1.0", "X"],
        "truth": [True, "True", "true", "X"],
        "decimals": pd.Categorical(map(Decimal, ["0.10", "2", "3.5", "4"])),
        "moments": pd.Categorical([DAYS[0], "2021-03-01", DAYS[1], DAYS[2].date()]),
        "intervals": pd.interval_range(0, 20, 4),
        "versions": ["3.1", "3.10", "3.2", "3.20"],
        "clock": ["10:00:00", "11:00:00", "12:00:00", "09:00:00"],
        "rounded ids": pd.array([2**62 + 1, 2**62 + 2, 2**62 + 5000, None], "Int64"),
        "singles": np.float32([0.1, 0.2, 0.3, 0.7]),
        "halves": np.float16([0.1, 0.2, 0.3, 0.7]),
        "days": DAYS,
    }
)


def test_a_stored_model_answers_as_it_did():
    model = adaboost_cpp.load(FOLDER / "model.json")
    stored = json.loads((FOLDER / "answers.json").read_text())
    assert model.feature_importances_.all()
    assert repr(model._fitted.schema.categories) == stored["categories"]
    assert_array_equal(model.predict_proba(X), stored["shares"])
    for row in range(len(X)):
        assert_array_equal(model.predict_proba(X[row : row + 1])[0], stored["shares"][row])


if __name__ == "__main__":
    listed = ["rounded ids", "singles", "halves", "days"]
    bag = adaboost_cpp.BaggingClassifier(
        n_estimators=50, max_features=1, bootstrap=False, categorical_features=listed
    )
    bag.set_params(random_state=0).fit(X, range(len(X))).save(FOLDER / "model.json")
    answers = {
        "categories": repr(bag._fitted.schema.categories),
        "shares": bag.predict_proba(X).tolist(),
    }
    (FOLDER / "answers.json").write_text(json.dumps(answers) + "\n")
