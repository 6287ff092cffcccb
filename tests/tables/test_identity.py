"""A value is one value in every container, before and after its column becomes categories."""

import csv
import datetime as dt
import io
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from workbooks import save_sheets

import tinynn as tn
from tinynn.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = 60
LEVELS = 5  # different values in each column
START = dt.datetime(2021, 3, 13)


class Kind(NamedTuple):
    """Says how a kind of value is made from a whole number, and how each container holds it."""

    make: Callable
    arrow_type: pa.DataType
    as_text: Callable = str
    number_format: str = "General"
    in_sheet: Callable = lambda value: value


def clock(duration):
    minutes, seconds = divmod(int(duration.total_seconds()), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


KINDS = {
    "decimal": Kind(lambda n: n + 0.125, pa.float64()),
    "single": Kind(lambda n: n / 10, pa.float32()),
    "whole": Kind(lambda n: n - 300, pa.int64()),
    "price": Kind(lambda n: 1000 + 50 * n, pa.int64(), "${:,}".format, "$#,##0"),
    "mass": Kind(lambda n: n / 4, pa.float64(), "{} kg".format),
    "share": Kind(lambda n: 11 + n / 8, pa.float64(), "{}%".format, "0.0%", lambda n: n / 100),
    "flag": Kind(lambda n: n % 2 == 0, pa.bool_(), lambda flag: str(flag).upper()),
    "word": Kind(lambda n: f"Zoë, no. {n}", pa.string()),
    "day": Kind(
        lambda n: START.date() + dt.timedelta(31 * (n % 9)), pa.date32(), "{:%d/%m/%Y}".format
    ),
    "moment": Kind(lambda n: START + dt.timedelta(minutes=97 * n), pa.timestamp("ms")),
    "time": Kind(lambda n: dt.time(n % 24, n % 60), pa.time64("us"), "{:%I:%M %p}".format),
    "duration": Kind(lambda n: dt.timedelta(1, 61 * n), pa.duration("us"), clock, "[h]:mm:ss"),
}


def random_table(seed):
    """Return columns of Python's values with some blanks, and a target that depends on them all."""
    generator = np.random.default_rng(seed)
    columns, y = {}, np.zeros(ROWS)
    for name, kind in KINDS.items():
        numbers = generator.choice(600, LEVELS, replace=False) // 2 * 2 + np.arange(LEVELS) % 2
        levels = [kind.make(number) for number in numbers.tolist()]
        if generator.random() < 0.5:
            levels[-1] = None
        picks = generator.permutation(ROWS) % LEVELS
        columns[name] = [levels[pick] for pick in picks]
        y += generator.normal(size=LEVELS)[picks]
    return columns, y


def converted(columns, field):
    return {
        name: [None if value is None else getattr(KINDS[name], field)(value) for value in values]
        for name, values in columns.items()
    }


def rows_of(columns):
    return [list(columns), *zip(*columns.values(), strict=True)]


def save_files(columns, folder):
    paths = {ending: folder / f"table.{ending}" for ending in ("csv", "xlsx", "parquet")}
    with open(paths["csv"], "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows_of(converted(columns, "as_text")))

    def set_formats(book):
        for kind, (_, *cells) in zip(KINDS.values(), book.active.columns, strict=True):
            for cell in cells if kind.number_format != "General" else ():
                cell.number_format = kind.number_format

    save_sheets(paths["xlsx"], {"Data": rows_of(converted(columns, "in_sheet"))}, set_formats)
    pq.write_table(as_arrow(columns), paths["parquet"])
    return paths


def as_arrow(columns):
    return pa.table({name: pa.array(columns[name], KINDS[name].arrow_type) for name in columns})


def containers(columns, paths):
    arrow = as_arrow(columns)
    return {
        "dict": columns,
        "dict of text": converted(columns, "as_text"),
        "records": arrow.to_pylist(),
        "Arrow": arrow,
        "pandas": arrow.to_pandas(),
        "pandas on Arrow": arrow.to_pandas(types_mapper=pd.ArrowDtype),
        "pandas of categories": arrow.to_pandas().astype("category"),
        "polars": pl.from_arrow(arrow),
        **{ending: tn.read_csv(path) for ending, path in paths.items()},
    }


def one_row(table, row):
    if isinstance(table, dict):
        return {name: values[row : row + 1] for name, values in table.items()}
    return table[row : row + 1]


@pytest.mark.parametrize("categorical", [False, True], ids=["values", "categories"])
@pytest.mark.parametrize(
    ("seed", "fitted_to"),
    list(
        enumerate(["csv", "xlsx", "parquet", "dict", "dict of text", "pandas", "polars", "Arrow"])
    ),
)
def test_one_model_predicts_the_same_from_every_container(
    seed, fitted_to, categorical, tmp_path, capsys
):
    columns, y = random_table(seed)
    paths = save_files(columns, tmp_path)
    tables = containers(columns, paths)
    model = tn.Regressor(n_networks=1, steps=100, split="random", hidden_layer_sizes=(8,))
    model.set_params(categorical=list(KINDS) if categorical else None).fit(tables[fitted_to], y)
    tn.save(model, tmp_path / "model.tnn")
    model = tn.load(tmp_path / "model.tnn")
    assert "unused" not in {column.kind for column in model.columns_}
    expected = model.predict(tables[fitted_to])

    def check(predictions, container, rows=slice(None)):
        np.testing.assert_allclose(predictions, expected[rows], atol=1e-4, err_msg=container)

    for name, table in tables.items():
        check(model.predict(table), name)
        assert not categorical or not model.outside_range(table).any(), name
        for row in range(3):
            check(model.predict(one_row(table, row)), f"one row of {name}", slice(row, row + 1))
    for ending, path in paths.items():
        assert main(["predict", str(tmp_path / "model.tnn"), str(path)]) == 0
        check(np.array(capsys.readouterr().out.split()[1:], float), f"predict on {ending}")


def fitted(cells, **options):
    y = np.arange(len(cells)) % 3
    return tn.Regressor(n_networks=1, steps=100, split="random", **options).fit({"c": cells}, y)


@pytest.mark.parametrize(
    ("cells", "labels", "same"),
    [
        (["$1,050", "$1050", "$1,050", "$990"], ["$1,050", "$990"], [1050, "1050", "$1,050.00"]),
        (["1.500", "2,5", "1,125"], ["1,125", "1500", "2,5"], [1.125, "1,125"]),
        (["007", "7", "8"], ["007", "7", "8"], [8, "8", 8.0]),
        (["3.1", "3.10", "3.2"], ["3.1", "3.10", "3.2"], [3.2, "3.2"]),
        (["None", "1", "2"], ["1", "2", "None"], [2, "2"]),
    ],
)
def test_categories_keep_their_spellings_unless_those_are_one_amount(cells, labels, same):
    model = fitted(cells * 12, categorical="c")
    assert model.columns_[0].categories == labels
    assert len({model.predict({"c": cell}).item() for cell in same}) == 1
    assert not any(model.outside_range({"c": cell}).item() for cell in [*same, *cells])


def test_a_cell_that_is_no_value_is_a_new_category():
    model = fitted([3, 4, 5] * 12, categorical="c")
    assert model.outside_range({"c": ["3A", "3A", "other", "4"]}).tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize(("scale", "meant"), [(1, 25), (0.01, 0.25)])
@pytest.mark.parametrize("categorical", [None, "c"])
def test_a_percentage_is_put_on_the_scale_that_the_model_learned(scale, meant, categorical):
    model = fitted([scale * n for n in (5, 25, 50)] * 12, categorical=categorical)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from_file = tn.read_csv(io.StringIO("c,n\n25%,1\n"))
    for table in ({"c": "25%"}, from_file):
        assert model.predict(table) == model.predict({"c": meant})


def test_a_percentage_is_refused_if_the_models_scale_is_unclear():
    with pytest.raises(ValueError, match=r"5% could be 5 or 0.05"):
        fitted([0.5, 1.5, 3.5] * 12).predict({"c": "2%"})
