"""Tables in every container, and the errors for what is not a table."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import tinynn as tn
from tinynn.limits import MAX_COLUMNS
from tinynn.tables.parsing import as_numbers
from tinynn.tables.table import as_table


def predictions(X, y):
    split = "auto" if len(y) < 100 else "random"  # back-tests of a long table would take a second
    return tn.Regressor(n_networks=1, steps=64, split=split).fit(X, y).predict(X)


def misaligned(X):
    copy = np.empty(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    copy[:] = X
    return copy


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        misaligned,
        pd.DataFrame,
        pl.DataFrame,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: np.broadcast_to(X, X.shape),
        lambda X: X.astype(">f8"),
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.float16),
        lambda X: X.astype(np.int8),
        lambda X: X.astype(object),
        lambda X: X.astype(str),
        lambda X: pd.DataFrame(X).astype("Int64"),
        lambda X: dict(zip("abc", X.T, strict=True)),
        lambda X: np.rec.fromarrays(X.T),
    ],
)
def test_numbers_give_the_same_model_in_any_container(convert):
    X = np.random.default_rng(0).integers(-50, 50, (70, 3)).astype(float)
    before = X.copy()
    assert np.array_equal(predictions(convert(X), X[:, 0]), predictions(before, before[:, 0]))
    assert np.array_equal(X, before)


@pytest.mark.parametrize("rows", [60, 1200])  # long text columns take another path
@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        pl.DataFrame,
        lambda table: pd.DataFrame(table).convert_dtypes(),
        lambda table: pd.DataFrame(table).astype({"colour": "category"}),
        lambda table: pd.DataFrame(table).astype(object),
        lambda table: pd.DataFrame(table).to_dict("records"),
        lambda table: pl.DataFrame(table).cast({"colour": pl.Categorical}),
        lambda table: [list(row) for row in zip(*table.values(), strict=True)],
        lambda table: {**table, "day": [day and day.isoformat() for day in table["day"]]},
        lambda table: {**table, "day": np.array(table["day"], "datetime64[D]")},
    ],
)
def test_text_dates_and_blanks_give_the_same_model_in_any_container(convert, rows):
    table = {
        "colour": [["red", "green", None, "blue"][i % 4] for i in range(rows)],
        "size": [None if i % 7 == 3 else i % 13 / 2 for i in range(rows)],
        "day": [None if i == 5 else datetime.datetime(2020, 1, 1 + i % 28) for i in range(rows)],
    }
    y = np.arange(rows) % 4
    assert np.array_equal(predictions(convert(table), y), predictions(table, y))


def test_decimals_and_durations_are_numbers():
    assert as_numbers([Decimal("1.5"), 2], "X").tolist() == [1.5, 2]
    assert as_numbers(np.array([2], "timedelta64[m]"), "X").tolist() == [120]
    assert as_numbers([datetime.timedelta(minutes=2), None], "X")[0] == 120


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (None, TypeError, "must be a table"),
        ("data.csv", TypeError, "must be a table"),
        ([1, 2, 3], ValueError, "Reshape your data"),
        ([[1, 2], [3]], ValueError, "ragged"),
        ([["a", 2], ["b"]], ValueError, "ragged"),
        (np.empty((0, 3)), ValueError, r"no rows.*\(0, 3\)"),
        ({}, ValueError, "no columns"),
        ({"a": [1, 2], "b": [1]}, ValueError, "'a' has 2 rows and 'b' has 1"),
        (np.ones((2, 2), complex), ValueError, "Complex"),
        (np.ma.masked_equal([[1, 2]], 2), TypeError, "masked"),
        (scipy.sparse.eye(3).todok(), TypeError, "sparse"),
        (np.empty((1, MAX_COLUMNS + 1)), ValueError, "the limit is"),
    ],
)
def test_what_is_not_a_table_is_refused_with_the_cause(X, error, message):
    with pytest.raises(error, match=message):
        as_table(X)


def test_names_that_differ_only_in_case_stay_apart():
    assert as_table({"T": [1], "t": [2]}).find(["t", "T"]) == [1, 0]
    assert as_table({"T": [1]}).find(["t", "T"]) == [None, 0]
    assert as_table({" Wind  Speed": [1]}).find(["wind speed"]) == [0]


def test_long_codes_in_a_list_of_rows_stay_distinct():
    rows = [[2**60 + row % 2, row] for row in range(100)]
    model = tn.Regressor(n_networks=1, steps=16, categorical=0).fit(rows, np.arange(100.0))
    assert model.columns_[0].categories == [str(2**60), str(2**60 + 1)]


CONTAINERS = [
    lambda codes, x: {"code": codes, "x": x},
    lambda codes, x: [list(row) for row in zip(codes, x, strict=True)],
    lambda codes, x: np.array([codes, x], object).T,
    lambda codes, x: pd.DataFrame({"code": pd.array(codes, "Int64"), "x": x}),
    lambda codes, x: pd.DataFrame({"code": np.array(codes), "x": x}),
    lambda codes, x: pl.DataFrame({"code": codes, "x": x}),
]


@pytest.mark.parametrize("make", CONTAINERS)
@pytest.mark.parametrize("last", [2**60, None])
@pytest.mark.parametrize("weights", [None, np.arange(200.0).clip(0, 1)])
def test_long_codes_stay_distinct(make, last, weights):
    codes = [2**60 + row % 3 for row in range(199)] + [last]
    X, y = make(codes, np.linspace(0, 1, 200).tolist()), [code == 2**60 + 1 for code in codes]
    model = tn.Classifier(n_networks=1, categorical=0).fit(X, y, weights)
    assert model.columns_[0].categories == [str(2**60 + k) for k in range(3)]
    assert model.score(X, y) == 1
    assert model.outside_range(make([2**60 + 3], [0.5])).all()


def test_long_codes_that_were_floats_in_training_are_matched_as_floats():
    codes = np.array([2**60 + 1, 2**61 + 1] * 50)
    model = tn.Classifier(n_networks=1, categorical=0).fit({"code": 1.0 * codes}, codes > 2**61)
    assert model.score({"code": codes}, codes > 2**61) == 1


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("last", [2.5, None, "2.5"])
def test_an_array_of_objects_predicts_as_its_numbers_do(order, last):
    X = np.random.default_rng(0).normal(size=(200, 3))
    model = tn.Regressor(n_networks=1).fit(X, X[:, 0] + X[:, 2])
    objects = X.astype(object, order)
    objects[-1, -1], X[-1, -1] = last, float(last or "nan")
    np.testing.assert_array_equal(model.predict(objects), model.predict(X))
