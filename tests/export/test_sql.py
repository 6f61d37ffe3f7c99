"""The SQL of a card gives each row's points, to the last bit, in SQLite and DuckDB."""

import sqlite3
import sys
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot
from cards import additive, loans, new_loans, target
from numpy.testing import assert_array_equal
from random_models import altered, with_extreme_thresholds, with_extreme_values

from adaboost_cpp import AdaBoostClassifier, AdditiveRegressor, RandomForestRegressor

HOSTILE = ["it's", 'say "no"', "a\\", "100%", "two\nlines", "select", "北京", "É", "é", "`?`", "--"]


def arrow(X):
    """NaN stays NaN in a column of floats. Elsewhere a gap is NULL."""
    return pa.table({name: pa.array(X[name], from_pandas=X[name].dtype.kind != "f") for name in X})


def run(sql, X, engine):
    table = arrow(X)
    if engine == "duckdb":
        with duckdb.connect(config={"threads": 1}) as database:
            rows = database.register("t", table).execute(f"SELECT {sql} FROM t").fetchall()
    else:
        names = ", ".join('"' + name.replace('"', '""') + '"' for name in X)
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"CREATE TABLE t ({names})")
            records = [tuple(record.values()) for record in table.to_pylist()]
            database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * X.shape[1])})", records)
            rows = database.execute(f"SELECT {sql} FROM t").fetchall()
    return np.array([value for (value,) in rows])


@pytest.fixture(params=["sqlite", "duckdb"])
def check(request):
    def check(card, X):
        found = run(card.to_sql(request.param), X, request.param)
        assert_array_equal(found, card.score(X), strict=True)

    return check


def beside_bounds(card, X):
    """X, and rows with a value on each bound of a float column or one step beside it."""
    parts = [X]
    for name in X.select_dtypes("floating"):
        bounds = {part.upper for row in card.rows for part in row.parts if part.feature == name}
        bounds = np.array([bound for bound in bounds if np.isfinite(bound)], X[name].dtype)
        values = [bounds, np.nextafter(bounds, np.inf), np.nextafter(bounds, -np.inf)]
        values = np.concatenate([*values, np.array([np.inf, -np.inf], bounds.dtype)])
        parts.append(X.iloc[np.arange(len(values)) % len(X)].assign(**{name: values}))
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("kind", ["scaled", "two", "poisson", "stumps"])
def test_gaps_unknown_categories_and_values_beside_bounds(kind, check):
    if kind == "stumps":
        X, risk = loans()
        card = AdaBoostClassifier(algorithm="gentle").fit(X, target("two", risk)).scorecard()
    else:
        card = additive("two" if kind == "scaled" else kind, 45).scorecard()
    card = card.scaled(good="repaid") if kind == "scaled" else card
    X = new_loans()
    X.loc[:5, "city"] = ["", "  ", " Oslo\t\n", "OSLO", "lima ", "北京 "]
    check(card, beside_bounds(card, X))
    check(card, X.astype({"rate": np.float32, "plan": "category", "age": "Int64"}))


def test_hundreds_of_bounds_of_many_sizes(check):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=400) * 10.0 ** rng.integers(-30, 30, 400)})
    card = AdditiveRegressor(random_state=0).fit(X, X.x.rank()).scorecard()
    assert len(card.rows) > 100
    check(card, beside_bounds(card, X))


def test_the_most_extreme_bounds(check, two_classes):
    model = altered(AdaBoostClassifier(n_estimators=60).fit(*two_classes), with_extreme_thresholds)
    X = pd.DataFrame(with_extreme_values(two_classes[0])).add_prefix("x")
    with pytest.warns(UserWarning, match="without feature names"):
        check(model.scorecard(), X)


def test_each_class_has_an_expression():
    card, X = additive("three", 45).scorecard(), new_loans()
    assert_array_equal(run(card.to_sql("sqlite", output="b"), X, "sqlite"), card.score(X)[:, 1])
    with pytest.raises(ValueError, match="output must be one of the classes"):
        card.to_sql("sqlite")
    with pytest.raises(ValueError, match="only one"):
        additive("two", 45).scorecard().to_sql("sqlite", output="repaid")


def card_of_column(values, name="x", **parameters):
    """A card that gives each of these values points of its own."""
    X = pd.DataFrame({name: pd.Series(values).repeat(30)}).reset_index(drop=True)
    model = AdditiveRegressor(random_state=0, **parameters)
    return model.fit(X, np.arange(len(X)) // 30).scorecard(), X


def hostile_card():
    with pytest.warns(UserWarning, match="differ only in case"):
        return card_of_column([*HOSTILE, "a", "A", None], " ".join(HOSTILE))


def test_names_and_categories_stay_text(check):
    card, X = hostile_card()
    X.iloc[:3, 0] = ["e\u0301", "SELECT", "100"]
    assert len(set(card.score(X))) == len(HOSTILE) + 4
    check(card, X)


@pytest.mark.parametrize(
    "dialect", ["postgres", "mysql", "tsql", "bigquery", "snowflake", "spark", "oracle", "trino"]
)
def test_other_dialects_read_back_the_same_names_and_categories(dialect):
    card, X = hostile_card()
    tree = sqlglot.parse_one(card.to_sql(dialect), dialect=dialect)
    assert {column.name for column in tree.find_all(sqlglot.exp.Column)} == set(X)
    listed = {item.name for test in tree.find_all(sqlglot.exp.In) for item in test.expressions}
    assert listed == {*HOSTILE, "a", "A", "e\u0301", "E\u0301"}


@pytest.mark.parametrize(
    "values",
    [
        pd.array([True, False, None], "boolean"),
        [0, 1, np.nan],
        pd.array([2**60, 2**60 + 1, -3, None], "Int64"),
        np.array([0.1, 0.7, 2, np.nan], np.float32),
        ["007", "8", "x", None],
    ],
    ids=["booleans", "flags", "identifiers", "fractions", "digits"],
)
def test_categories_of_other_types(values, check):
    card, X = card_of_column(values, categorical_features=["x"])
    assert len(set(card.score(X))) == len(values)
    check(card, X)


def test_numbers_as_text_with_blanks(check):
    card, X = card_of_column(["0.5", " 9.25", "10.5", "", " "])
    assert card.rows[0].upper < 9
    check(card, X)


def test_more_features_than_sqlite_lets_an_expression_be_deep():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (20, 1200))).add_prefix("x")
    forest = RandomForestRegressor(3000, max_depth=1, max_features=1, random_state=0, n_jobs=1)
    card = forest.fit(X, np.arange(20.0) ** 0.5).scorecard()
    assert len({row.feature for row in card.rows}) > 1000
    assert_array_equal(run(card.to_sql("sqlite"), X, "sqlite"), card.score(X))


def test_sqlite_does_not_take_an_absent_column_for_text():
    card, X = card_of_column(["a", "b"])
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        run(card.to_sql("sqlite"), X.rename(columns={"x": "y"}), "sqlite")


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        (pd.to_datetime(["2020-01-01", "2021-01-01"]), "'x': it holds dates"),
        (pd.to_timedelta([1, 2], "D"), "'x': it holds durations"),
        (["a\0b", "c"], "cannot be written"),
    ],
)
def test_what_sql_cannot_hold_is_refused(values, complaint):
    with pytest.raises(ValueError, match=complaint):
        card_of_column(values)[0].to_sql("duckdb")


def test_names_that_an_engine_confuses_are_refused():
    X = pd.DataFrame({"a": [0, 0, 1, 1], "A": 0})
    card = AdaBoostClassifier().fit(X, X.a).scorecard()
    assert '"a"' in card.to_sql("postgres")
    with pytest.raises(ValueError, match="differ in case"):
        card.to_sql("duckdb")


def test_an_unknown_dialect_and_a_missing_sqlglot_are_named(monkeypatch):
    card = additive("two", 45).scorecard()
    with pytest.raises(ValueError, match="Unknown dialect 'postgress'"):
        card.to_sql("postgress")
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    for name in ("sql", "sql_dialect"):
        monkeypatch.delitem(sys.modules, f"adaboost_cpp._export.{name}")
    with pytest.raises(ImportError, match=r"adaboost_cpp\[sql\]"):
        card.to_sql("postgres")
