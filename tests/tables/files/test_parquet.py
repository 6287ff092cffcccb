import datetime as dt
import uuid
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from workbooks import read_file

import tinynn as tn

MOMENT = dt.datetime(2024, 1, 31, 9, 30)


@pytest.fixture
def saved(tmp_path):
    def saved(table, **options):
        pq.write_table(pa.table(table), tmp_path / "t.parquet", **options)
        return tmp_path / "t.parquet"

    return saved


@pytest.mark.parametrize(
    ("array", "dtype", "value"),
    [
        (pa.array([1.125, None]), "float64", 1.125),
        (pa.array([0.5, None], pa.float32()), "float64", 0.5),
        (pa.array([7, None], pa.int8()), "float64", 7),
        (pa.array([Decimal("1.125"), None]), "float64", 1.125),
        (pa.array([True, None]), "object", "True"),
        (pa.array(["Ann Lee", None]), "object", "Ann Lee"),
        (pa.array(['a,\n"b', None], pa.large_string()), "object", 'a,\n"b'),
        (pa.array(["red", None], pa.string_view()), "object", "red"),
        (pa.array([b"red", None]), "object", "red"),
        (
            pa.array([uuid.UUID(int=2**127).bytes, None], pa.uuid()),
            "object",
            str(uuid.UUID(int=2**127)),
        ),
        (pa.array(["007", None]).dictionary_encode(), "object", "007"),
        (pa.array([10, None]).dictionary_encode(), "object", "10"),
        (pa.array([MOMENT.date(), None]), "datetime64[s]", "2024-01-31T00:00:00"),
        (pa.array([MOMENT, None], pa.timestamp("ns")), "datetime64[s]", "2024-01-31T09:30:00"),
        (
            pa.array([MOMENT, None], pa.timestamp("s", "+02:00")),
            "datetime64[s]",
            "2024-01-31T11:30:00",
        ),
        (pa.array([MOMENT.time(), None], pa.time64("ns")), "timedelta64[s]", 34_200),
        (pa.array([dt.timedelta(2, 0.5), None]), "timedelta64[ms]", 172_800.5),
        (pa.array([None, None]), "float64", None),
    ],
    ids=lambda each: str(getattr(each, "type", "")),
)
def test_a_lone_column_keeps_its_type_its_values_and_its_nulls(saved, array, dtype, value):
    path = saved({"# of x": array})
    assert str(tn.read_csv(path, decimal=",")["# of x"].dtype) == dtype
    assert read_file(path, decimal=",") == ({"# of x": [value, None]}, [])


def test_a_pandas_categorical_of_integers_is_categories(tmp_path):
    pd.DataFrame({"grade": pd.Categorical([1, 2, 10])}).to_parquet(tmp_path / "t.parquet")
    assert read_file(tmp_path / "t.parquet")[0] == {"grade": ["1", "2", "10"]}


def test_int96_reaches_the_year_9999(saved):
    path = saved({"end": [dt.datetime(9999, 12, 31)]}, use_deprecated_int96_timestamps=True)
    assert read_file(path)[0] == {"end": ["9999-12-31T00:00:00"]}


def test_long_codes_stay_distinct(saved):
    codes = [2**60, 2**60 + 1, None]
    assert read_file(saved({"code": codes}))[0] == {"code": [str(2**60), str(2**60 + 1), None]}


@pytest.mark.parametrize("cell", [[1, 2], {"a": 1}])
def test_a_column_that_cannot_be_read_is_named_and_can_be_dropped(saved, cell):
    path = saved({"x": [1.5], "tags": [cell]})
    with pytest.raises(ValueError, match=r"column 'tags': it holds .*drop=\['tags'\]"):
        tn.read_csv(path)
    assert read_file(path, drop="tags")[0] == {"x": [1.5]}


def test_no_row_is_taken_for_a_header_a_comment_or_a_total(saved):
    table = {"a": ["a", "# note", "NA", "?", "Total"], "b": [None, None, 1, 2, 3]}
    assert read_file(saved(table)) == (table, [])


def test_a_name_may_come_twice_and_a_table_may_have_no_rows(saved):
    table = pa.table([[1], [2]], names=["a", "a"])
    assert read_file(saved(table))[0] == {"a": [1], "a.2": [2]}
    assert read_file(saved(table[:0]))[0] == {"a": [], "a.2": []}
