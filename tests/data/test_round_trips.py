"""A table that is written and read back, by any route, gives the same predictions."""

import datetime as dt
import io
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from hypothesis import event, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from adaboost_cpp import RandomForestClassifier

ROWS = 24
MOMENTS = st.datetimes(dt.datetime(1980, 1, 1), dt.datetime(2050, 1, 1))
# CSV readers take some words, such as "NA", for gaps. These letters spell none of them.
WORDS = st.text('bcéß北 ,"', min_size=1, max_size=4).filter(str.strip)
QUANTITIES = {
    "integers": st.integers(-1000, 1000),
    "eighths": st.integers(-1000, 1000).map(lambda n: n / 8),
    "decimals": st.integers(0, 1000).map(lambda n: Decimal(n).scaleb(-2)),
    "booleans": st.booleans(),
    "dates": MOMENTS.map(dt.datetime.date),
    "moments": MOMENTS,
    "zoned moments": MOMENTS.map(lambda moment: moment.replace(tzinfo=dt.UTC)),
    "times of day": MOMENTS.map(dt.datetime.time),
}
CATEGORIES = QUANTITIES | {
    "ids": st.integers(2**62 + 1, 2**62 + 9),
    "words": WORDS,
    "codes": st.sampled_from(["007", "12", "1.1", "1.10", "X1", "true", "2020-01-01"]),
}


def written(write):
    file = io.BytesIO()
    write(file)
    return io.BytesIO(file.getvalue())


def as_pandas(table):
    return table.to_pandas(integer_object_nulls=True)


def pandas_csv(table):
    return written(lambda file: as_pandas(table).to_csv(file, index=False))


def parquet(table):
    return written(lambda file: pa.parquet.write_table(table, file))


ROUTES = {
    "arrow": lambda table: table,
    "arrow csv": lambda table: pa.csv.read_csv(written(lambda f: pa.csv.write_csv(table, f))),
    "pandas": as_pandas,
    "pandas categories": lambda table: as_pandas(table).astype({"category": "category"}),
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas csv": lambda table: pd.read_csv(pandas_csv(table), dtype_backend="numpy_nullable"),
    "pandas parquet": lambda table: pd.read_parquet(parquet(table), dtype_backend="pyarrow"),
    "polars": pl.from_arrow,
    "polars csv": lambda table: pl.read_csv(written(pl.from_arrow(table).write_csv)),
    "polars from pandas csv": lambda table: pl.read_csv(pandas_csv(table)),
    "polars parquet": lambda table: pl.read_parquet(parquet(table)),
    "objects": lambda table: np.array([list(row.values()) for row in table.to_pylist()], object),
}


@st.composite
def columns(draw, kinds):
    values = kinds[draw(st.sampled_from(list(kinds)))]
    pool = draw(st.lists(values, min_size=2, max_size=5, unique=True))
    pool += [None] * draw(st.booleans())
    return draw(st.permutations((pool * ROWS)[:ROWS]))


def answers(trained, batches, y):
    model = RandomForestClassifier(3, categorical_features=[1], bootstrap=False, random_state=0)
    model.fit(trained, y)
    return np.concatenate([model.predict_proba(batch) for batch in batches])


@settings(max_examples=150)
@given(
    columns(QUANTITIES),
    columns(CATEGORIES),
    st.sampled_from(list(ROUTES)),
    st.sampled_from(list(ROUTES)),
    st.sampled_from([1, 5, ROWS]),
)
def test_any_two_routes_give_the_same_predictions_or_name_the_column(
    quantity, category, fit_route, predict_route, size
):
    table, y = pa.table({"quantity": quantity, "category": category}), np.arange(ROWS) % 3
    expected = answers(table, [table], y)
    batches = [ROUTES[predict_route](table[at : at + size]) for at in range(0, ROWS, size)]
    trained = ROUTES[fit_route](table)
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = answers(trained, batches, y)
    said = [str(warning.message) for warning in caught]
    if {"1.1", "1.10"} <= set(category) and "csv" in fit_route:
        event("a reader may have made one number of two codes before training saw them")
    elif any(message.startswith(("Column 'category'", "Column 1")) for message in said):
        assert {"1.1", "1.10"} <= set(category)  # No route loses anything else.
    else:
        assert_array_equal(found, expected)
