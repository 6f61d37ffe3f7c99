"""A value is the same category in any type or spelling, and none is dropped in silence."""

import datetime as dt
import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import adaboost_cpp
from adaboost_cpp import AdaBoostClassifier, RandomForestClassifier, Stump, Tree

ROWS = np.tile(np.arange(4), 10)  # Each of a column's four values is a class.
IDS = [2**62 + n for n in range(4)]
THIRDS = [0.1, 1 / 3, 2 / 3, 1234.56]
DAYS = pd.date_range("2021-03-01", periods=4)
TOWNS = ["Århus", "Łódź", "São Paulo", "Gießen"]


def column(values, dtype=None):
    return pd.DataFrame({"c": pd.Series(list(values) * 10, dtype=dtype)})


def fitted(X, **parameters):
    return AdaBoostClassifier(Tree(None), n_estimators=1, **parameters).fit(X, ROWS)


def codes(model, X):
    return model._table(X).values[:4, 0].tolist()


SAME_VALUES = {
    "ids": [
        column(IDS),
        column(IDS, "uint64"),
        column(IDS, "Int64"),
        column(IDS, "int64[pyarrow]"),
        column(IDS, object),
        column(IDS, "category"),
        column(map(Decimal, IDS)),
        column(map(str, IDS)),
        pl.from_pandas(column(IDS)),
        pa.table(column(IDS)),
    ],
    "fractions": [
        column(THIRDS),
        column(THIRDS, "float32"),
        column(THIRDS, "Float32"),
        column(THIRDS, "float32").astype("category"),
        column(map(str, THIRDS)),
        column(Decimal(str(number)) for number in THIRDS),
        pl.from_pandas(column(THIRDS, "float32")),
    ],
    "cents": [
        pa.table({"c": [Decimal(n) / 100 for n in (35, 41, 47, 57)] * 10}),
        column(n / 100 for n in (35, 41, 47, 57)),
        column(n * 0.01 for n in (35, 41, 47, 57)),
    ],
    "tenths": [column([0.1, 0.2, 0.3, 0.7], dtype) for dtype in ("f2", "f4", "f8", "g")],
    "whole numbers": [
        column([1, 2, 10, 30], "int8"),
        column([1.0, 2.0, 10.0, 30.0]),
        column([True, "2", 10.0, Decimal("30.00")]),
        column(["01", "02", "10", "30"]),
        column(["1.0", "2.0", "10.0", "30.0"]),
    ],
    "infinities": [
        column([-np.inf, 0, 1, np.inf]),
        column([-np.inf, 0, 1, np.inf], "category"),
        column(["-inf", "0", "1", "Infinity"]),
    ],
    "days": [
        column(DAYS),
        column(DAYS, "category"),
        column(DAYS.date),
        column(DAYS.to_numpy(), object),
        column(DAYS.strftime("%Y-%m-%d")),
        column(DAYS.strftime("%Y-%m-%dT%H:%M:%S.%f")),
        pl.from_pandas(column(DAYS)).cast(pl.Date),
    ],
    "moments with a zone": [
        column(DAYS.tz_localize("UTC")),
        column(DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo"), "category"),
        column(DAYS.strftime("%Y-%m-%dT00:00:00Z")),
    ],
    "times of day": [
        column(dt.time(hour) for hour in range(4)),
        column(f"0{hour}:00:00.000000000" for hour in range(4)),
    ],
    "intervals": [
        column(pd.interval_range(0, 20, 4), "category"),
        column(pd.interval_range(0.0, 20.0, 4)),
        column(["(0, 5]", "(5, 10]", "(10, 15]", "(15, 20]"]),
    ],
    "spellings": [
        column(TOWNS),
        column(f"\N{NO-BREAK SPACE} {town}\t" for town in TOWNS),
        column(unicodedata.normalize("NFD", town) for town in TOWNS),
        column(town.upper() for town in TOWNS),
        column((town.lower() for town in TOWNS), "category"),
        column(town.encode() for town in TOWNS),
    ],
}


@pytest.mark.parametrize("name", SAME_VALUES)
def test_a_category_is_the_same_in_any_type_or_spelling(name, tmp_path):
    for trained in SAME_VALUES[name]:
        fitted(trained, categorical_features=["c"]).save(tmp_path / "model.json")
        model = adaboost_cpp.load(tmp_path / "model.json")
        assert len(model.categories_[0]) == 4
        for given in SAME_VALUES[name]:
            assert_array_equal(model.predict(given), ROWS)
            assert model.predict(given[2:3]) == 2


@pytest.mark.parametrize(
    "holder",
    [
        lambda ids: [[n, 0.5] for n in ids],
        lambda ids: np.array([[n, None] for n in ids]),
        lambda ids: np.array([ids, ids]).T,
        lambda ids: sparse.csr_array(np.array([ids, ids]).T),
        lambda ids: pd.DataFrame({0: ids, 1: 0.5}),
    ],
)
def test_large_ids_stay_apart_beside_other_numbers(holder):
    X = holder(IDS * 10)
    model = fitted(X, categorical_features=[0])
    assert model.categories_[0].tolist() == IDS
    assert_array_equal(model.predict(X), ROWS)


@pytest.mark.parametrize("library", [pl.DataFrame, pa.table])
def test_large_integers_with_gaps_are_quantities_or_exact_categories(library):
    X = library({"c": [None, 2**60, 2**61, 2**61 + 1] * 10})
    assert_array_equal(Stump().fit(X, ROWS > 1).predict(X), ROWS > 1)
    assert fitted(X, categorical_features=[0]).categories_[0].tolist() == [2**60, 2**61, 2**61 + 1]


@pytest.mark.parametrize(
    ("known", "new"),
    [
        (IDS, 2**62 + 4),
        ([1, 2, 3, 2**24], 2**24 + 1),
        ([1, 2, 3, 2**24], 2**24 + 0.5),
        ([0.5, 1, 2, 1234567.1], 1234567.11),
        (["11_2", "a", "b", "c"], "1_12"),
        (["(0, 1]", "a", "b", "c"], "[0, 1)"),
        (["1", "a", "b", "c"], "1e99999999999999999999"),
    ],
)
def test_a_value_that_is_only_near_a_category_is_unknown(known, new):
    model = fitted(column(known, "category"))
    assert np.isnan(codes(model, column([new])[:1]))


def test_a_number_and_its_text_are_one_category_that_exports():
    model = fitted(column([1, "1", 1.0, "X"], object).assign(row=ROWS))
    assert model.categories_[0].tolist() == ["1", "X"]
    assert "model_category" in model.to_c()


def test_words_for_truth_are_booleans():
    words = fitted(column(["false", "true", "maybe", "no answer"]))
    assert words.predict(column([True, False])[:2]).tolist() == [1, 0]
    booleans = Stump().fit(column([False, True]), [0, 1] * 10)
    assert booleans.predict(column(["TRUE", " false"])[:2]).tolist() == [1, 0]


def test_blank_text_is_missing_and_padding_makes_no_category():
    model = fitted(column(["a", " a ", "", "  "]).assign(row=ROWS))
    assert model.categories_[0].tolist() == ["a"]


def test_categories_that_differ_in_case_stay_apart_with_a_warning():
    with pytest.warns(UserWarning, match="'c' of X has categories .* 'US' and 'us'"):
        model = fitted(column(["US", "us", "Peru", "Chad"]))
    assert_array_equal(codes(model, column(["US ", "us", "PERU", "Us"])), [2, 3, 1, np.nan])


@pytest.mark.parametrize("other", ["Yes", "yes ", " YES"])
def test_labels_that_differ_in_case_or_spaces_stay_apart_with_a_warning(other):
    with pytest.warns(UserWarning, match=f"y has labels .*'{other}'"):
        model = Tree().fit(ROWS[:, None], ["no", "no", "yes", other] * 10)
    assert len(model.classes_) == 3


def test_texts_that_would_be_one_number_are_categories():
    versions = ["3.1", "3.10", "3.2", "3.20"]
    model = fitted(column(versions))
    assert model.categories_[0].tolist() == versions
    with pytest.warns(UserWarning, match=r"'c' of X .* may stand for '3\.1' or '3\.10'"):
        model.predict(column([3.1])[:1])


def test_ids_that_a_float_has_rounded_are_not_guessed():
    model = fitted(column(IDS, "category"))
    with pytest.warns(UserWarning, match="'c' of X holds the number .* every digit"):
        assert np.isnan(codes(model, column(IDS, float))).all()


def test_padding_signed_zeros_and_infinity_leave_text_numbers():
    X = column(["-0.0", " 0.0", "0.0", "0.5", "inf"])
    values = fitted(column(["-0.0", " 0.0", "0.0", "0.5"]))._table(X).values
    assert values[:5, 0].tolist() == [0, 0, 0, 0.5, np.inf]


@pytest.mark.parametrize("other", ["true", "10:00:00", "2021-03-01"])
def test_text_of_several_kinds_is_categories(other):
    assert len(fitted(column(["0.5", "1.5", "2.5", other])).categories_[0]) == 4


def test_a_word_among_text_that_was_numbers_is_missing_with_a_warning(tmp_path):
    fitted(column(["250.01", "401.9", "414.01", "428.0"])).save(tmp_path / "model.json")
    model = adaboost_cpp.load(tmp_path / "model.json")
    with pytest.warns(UserWarning, match="'c' of X holds 'E888', which counts as missing"):
        assert_array_equal(codes(model, column(["401.9", "E888"])[:2]), [401.9, np.nan])


DISCARDED = {
    "ids": [f"user-{n}" for n in range(200)],
    "notes": [f"called {n} times" if n > 40 else "none" for n in range(200)],
    "opened": pd.date_range("2020", periods=200).strftime("%d %B %Y"),
    "age": [f"{n % 50} years" for n in range(200)],
    "declared": pd.Categorical(range(200)),
}


def test_one_warning_names_all_that_training_discards():
    X, y = pd.DataFrame(DISCARDED).assign(x=np.arange(200) % 2), ["yes", "Yes"] * 100
    with pytest.warns(UserWarning, match="'user-1'.*drop it") as caught:
        RandomForestClassifier(3).fit(X, y, np.sqrt(np.arange(200)))
    assert len(caught) == 1
    assert caught[0].filename == __file__
    subjects = [line.split(" h")[0] for line in str(caught[0].message).splitlines()]
    assert subjects == ["y", *(f"Column {name!r} of X" for name in DISCARDED)]


def test_free_text_that_only_a_pipeline_reads_is_not_discarded():
    X, y = pd.DataFrame({"notes": DISCARDED["notes"]}), np.arange(200) > 40
    words = make_pipeline(make_column_transformer((CountVectorizer(), "notes")), MultinomialNB())
    assert AdaBoostClassifier(words, n_estimators=1, random_state=0).fit(X, y).score(X, y) == 1


def test_a_warning_about_many_columns_explains_some_and_names_all():
    X = pd.DataFrame({f"id{n}": DISCARDED["ids"] for n in range(30)})
    with pytest.warns(UserWarning, match="Also check: .*'id29'") as caught:
        Stump().fit(X, np.arange(200) % 2)
    assert len(str(caught[0].message).splitlines()) == 11


def test_a_column_of_mostly_unknown_values_is_named_wherever_it_is_read():
    X, other = column(TOWNS), column(["Oslo", "Lima", "Accra", TOWNS[0]])
    model = fitted(X, warm_start=True)
    message = "'c' of X has 30 of 40 values that training did not have, such as 'Oslo'"
    for call in (
        lambda: model.predict(other),
        lambda: AdaBoostClassifier(n_estimators=1).fit(X, ROWS, X_val=other, y_val=ROWS),
        lambda: model.set_params(n_estimators=2).fit(other, [0] * 40),
    ):
        with pytest.warns(UserWarning, match=message) as caught:
            call()
        assert len(caught) == 1


@pytest.mark.parametrize(
    "values",
    [
        ["Oslo"],
        ["Oslo", None, "", " "],
        ["Oslo", "Lima", *TOWNS],
        pd.Categorical(TOWNS[:1], [*TOWNS, *"abcdefg"]),
    ],
)
def test_a_few_unknown_values_are_quiet(values):
    assert len(fitted(column(TOWNS)).predict(pd.DataFrame({"c": values}))) == len(values)


def test_only_the_columns_in_use_are_worth_a_warning():
    X = column(TOWNS).assign(d=TOWNS * 10)
    schema = fitted(X)._fitted.schema
    schema.table(X, used=lambda: pytest.fail("There is nothing to warn of."))
    with pytest.warns(UserWarning, match="'d' of X") as caught:
        schema.table(X.assign(c="Oslo", d="Oslo"), used=lambda: {1})
    assert "'c'" not in str(caught[0].message)


def test_unknown_values_are_quiet_in_a_column_that_no_member_reads():
    X = column(TOWNS).assign(d="same")
    assert_array_equal(fitted(X).predict(X.assign(d="other")), ROWS)


def test_training_and_validation_rows_share_one_warning():
    X, y = pd.DataFrame({"id": DISCARDED["ids"], "c": TOWNS * 50}), np.arange(200) % 2
    with pytest.warns(UserWarning, match="(?s)'id' of X.*'c' of X") as caught:
        AdaBoostClassifier(n_estimators=1).fit(X, y, X_val=X.assign(c="Oslo"), y_val=y)
    assert len(caught) == 1


def test_a_list_of_mixed_labels_scores_a_model_of_those_objects():
    X, y = ROWS[:, None], ["none", "none", 1, 1] * 10
    assert Stump().fit(X, np.array(y, object)).score(X, y) == 1


@pytest.mark.parametrize("scale", [1, 0.5, 1 / 3])
def test_the_warning_of_rare_categories_counts_copies_as_training_does(scale):
    X, y = np.arange(600).astype(str).astype(object)[:, None] + "th", np.arange(600) % 2
    weights = np.where(np.arange(600) < 2, 1, 21) * scale
    assert Stump().fit(X, y, weights).score(X, y) > 0.99
    with pytest.warns(UserWarning, match="fewer than 5 rows"):
        model = Stump().fit(X, y, np.minimum(weights, 2 * scale))
    assert model.score(X, y) == 0.5
