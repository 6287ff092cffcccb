"""One reading of a value, in any container, at fitting and at prediction."""

import datetime as dt
import io
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tinynn as tn
from tinynn.errors import TrainingWarning
from tinynn.tables.parsing import read_table, type_table
from tinynn.tables.table import as_table
from tinynn.tables.values.reading import Reading

ROWS = 120
x = np.random.default_rng(0).permutation(ROWS) * 1.0
DAYS = [dt.datetime(2020, 1, 1, 9) + dt.timedelta(days) for days in x]
SECONDS = [(day - dt.datetime(1970, 1, 1)).total_seconds() for day in DAYS]


def typed(values, y=None, categorical=()):
    """The cells, the reading and the notes of one column."""
    found, notes = type_table(as_table({"c": values}), [0], categorical, y)
    return *found[0], " ".join(notes)


def fit(X, y=x, **options):
    model = tn.Regressor(n_networks=1, steps=300, split="random", **options).fit(X, y)
    return tn.Regressor.from_dict(model.to_dict())


def from_file(cells, **options):
    text = "c;n\n" + "".join(f"{cell};1\n" for cell in cells)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return tn.read_csv(io.StringIO(text), drop="n", **options)


@pytest.mark.parametrize(
    ("texts", "values", "reading"),
    [
        ([f"${1000 + n:,.0f}" for n in x], 1000 + x, Reading(decimal=".", unit="$")),
        ([f"{950 + n:,.0f}" for n in x], 950 + x, Reading(decimal=".")),
        ([f"{n:.0f},5 kg" for n in x], x + 0.5, Reading(decimal=",", unit="kg")),
        ([f"{day:%d/%m/%Y %H:%M}" for day in DAYS], SECONDS, Reading("date", date_order="dmy")),
        ([f"{day}+00" for day in DAYS], SECONDS, Reading("date", zone="+00:00")),
        ([f"13:{n // 60:02.0f}:{n % 60:02.0f}" for n in x], 46_800 + x, Reading("time")),
        ([dt.time(13, int(n // 60), int(n % 60)) for n in x], 46_800 + x, Reading("time")),
        ([f"{n:.0f}:30" for n in x], 3600 * x + 1800, Reading(unit="h:m:s")),
    ],
)
def test_text_is_read_as_a_file_would_be(texts, values, reading):
    cells, found, notes = typed(texts)
    assert (cells.tolist(), found, notes) == (list(values), reading, "")
    model = fit({"c": texts})
    assert model.columns_[0].reading == reading
    assert np.array_equal(model.predict({"c": texts}), model.predict({"c": values}))


@pytest.mark.parametrize(
    ("cells", "options", "written", "meant"),
    [
        ([f"{n:.0f},5" for n in 50 * x], {}, "5.000", 5000.0),
        (list(50 * x.astype(int)), {"decimal": ","}, "5.000", 5000.0),
        ([f"{n:.0f},5" for n in 50 * x], {}, "5.25", 5.25),
        ([-999, *x[1:]], {"blanks": [-999]}, -999.0, np.nan),
        (["none given", *x[1:]], {"blanks": "none given"}, "none given", np.nan),
        ([f"{n} kg" for n in x], {}, "2", 2.0),
        ([f"{day:%m/%d/%y}" for day in DAYS], {}, "02/03/20", np.datetime64("2020-02-03")),
        (["NA", *np.where(x[1:] > 60, "high", "low")], {}, "NA", None),
    ],
)
def test_a_model_remembers_how_its_file_was_read(cells, options, written, meant):
    model = fit(from_file(cells, **options))
    assert model.predict({"c": [written]}) == model.predict({"c": [meant]})


def test_a_number_that_stands_for_a_blank_does_so_in_an_array_too():
    model = fit(from_file([-999.9, *x[1:]], blanks=[-999.9]))
    with pytest.warns(UserWarning, match="feature names"):
        assert len(set(model.predict(np.array([[-999.9], [np.nan]], np.float32)))) == 1


def test_another_unit_is_refused_unless_the_column_was_replaced():
    table = from_file([f"{n} kg" for n in x])
    with pytest.raises(ValueError, match="'2 lb' at row 0, which is not a number in kg"):
        fit(table).predict({"c": ["2 lb"]})
    table["c"] = table["c"] * 2.2
    assert fit(table).columns_[0].reading.unit == ""


def test_a_float_among_texts_keeps_its_decimal_point():
    [cells] = read_table(as_table({"c": [5.125, "6.125"]}), [0], [Reading(decimal=",")])
    assert cells.tolist() == [5.125, 6125]


def test_categories_that_were_read_as_numbers_or_dates_match_their_text():
    for cells in (["1.000,5 kg", "2.000 kg"], ["20/01/2024", "01/02/2024"]):
        model = fit(from_file(cells * 60), np.arange(ROWS) % 2, categorical="c")
        assert not model.outside_range({"c": cells}).any()
        assert len(set(model.predict({"c": cells}))) == 2


def test_an_ambiguous_column_is_refused():
    with pytest.raises(ValueError, match=r"'01/02/2024' at row 0.*no clear order"):
        typed(["01/02/2024", "01/03/2024"])


def test_seconds_since_1970_are_dates_if_they_are_in_order_and_called_a_time():
    assert fit({"timestamp": SECONDS}).columns_[0].kind == "number"
    model = fit({"timestamp": np.sort(SECONDS), "bytes": np.sort(SECONDS)})
    assert [column.kind for column in model.columns_] == ["date", "number"]
    forms = (SECONDS[0], str(SECONDS[0]), str(DAYS[0]))
    assert len({model.predict({"timestamp": form, "bytes": 1}).item() for form in forms}) == 1


@pytest.mark.parametrize(("name", "factor"), [("time_ms", 10**3), ("created_at", 10**9)])
def test_so_are_smaller_units(name, factor):
    counts = [int(second) * factor for second in SECONDS]
    model = fit({name: sorted(counts)})
    assert model.columns_[0].kind == "date"
    forms = (counts[0], str(counts[0]), SECONDS[0], DAYS[0])
    assert len({model.predict({name: form}).item() for form in forms}) == 1


def test_days_written_as_eight_digits_are_dates_under_any_name():
    model = fit({"c": [int(f"{day:%Y%m%d}") for day in DAYS]})
    forms = (20200131, "20200131", "2020-01-31")
    assert len({model.predict({"c": form}).item() for form in forms}) == 1


def test_a_code_for_a_blank_in_the_target_is_named():
    assert "In y, -999 is far" in typed(x, np.where(x < 9, -999, x))[2]


def test_true_and_false_are_read_for_a_column_of_booleans():
    model = fit({"c": x > 60})
    assert np.array_equal(model.predict({"c": ["TRUE", "false"]}), model.predict({"c": [1, 0]}))


def test_a_target_is_read_like_any_column():
    assert np.array_equal(*(fit({"c": x}, y).predict({"c": x}) for y in (x, [f"${n}" for n in x])))


ZONED = pd.Series([*DAYS[:3], None]).dt.tz_localize("Etc/GMT-2")


@pytest.mark.parametrize(
    "values",
    [
        ZONED,
        ZONED.tolist(),
        ZONED.astype("category"),
        ZONED.astype("timestamp[us, tz=Etc/GMT-2][pyarrow]"),
        ZONED.astype(str).tolist(),
        pl.from_pandas(ZONED),
        pa.chunked_array([pa.array(ZONED)]),
        pa.array(ZONED).dictionary_encode(),
        [*(f"{day.isoformat()}+02" for day in DAYS[:3]), None],
    ],
)
def test_a_date_with_a_zone_keeps_its_clock_unless_the_model_counts_in_utc(values):
    np.testing.assert_array_equal(typed(values)[0], [*SECONDS[:3], np.nan])
    [in_utc] = read_table(as_table({"c": values}), [0], [Reading("date", zone="+00:00")])
    np.testing.assert_array_equal(in_utc + 7200, [*SECONDS[:3], np.nan])


def test_a_version_1_model_counts_in_utc():
    model = tn.load(Path(__file__).parents[1] / "fixtures" / "classifier-v1.tnn")
    assert [each.reading.zone for each in model.columns_ if each.kind == "date"] == ["+00:00"]


@pytest.mark.parametrize(
    "values",
    [
        pd.Series(pd.PeriodIndex(["1970-01", None, "1970-02"], freq="M")),
        [pd.Period("1970-01"), None, pd.Period("1970-02")],
        pa.array(pd.Series(pd.PeriodIndex(["1970-01", None, "1970-02"], freq="M"))),
        pd.Series([dt.date(1970, 1, 1), None, dt.date(1970, 2, 1)], dtype="date32[pyarrow]"),
        pa.array([dt.date(1970, 1, 1), None, dt.date(1970, 2, 1)]),
        [np.timedelta64(0, "s"), None, np.timedelta64(31, "D")],
        [np.timedelta64(0, "s"), np.timedelta64("NaT", "s"), np.timedelta64(31, "D")],
        [pd.Timedelta(0), pd.NaT, dt.timedelta(31)],
        pd.Series([dt.timedelta(0), None, dt.timedelta(31)], dtype="duration[s][pyarrow]"),
        pl.Series([dt.timedelta(0), None, dt.timedelta(31)]),
    ],
)
def test_periods_dates_and_durations_are_seconds_in_any_container(values):
    np.testing.assert_array_equal(typed(values)[0], [0, np.nan, 31 * 86_400])


def test_an_arrow_dictionary_holds_categories_and_blanks():
    values = pa.chunked_array(
        [pa.array(part).dictionary_encode() for part in (["07", None], ["1"])]
    )
    text = typed(values)[0]
    assert text.spread(text.labels, None, object).tolist() == ["07", None, "1"]
    for y in (values, values.combine_chunks(), pa.table({"y": values})):
        with pytest.raises(ValueError, match=r"y is missing.* at row 1"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tn.Classifier().fit([[1], [2], [3]], y)


def test_the_index_that_pandas_stores_in_an_arrow_table_is_left_out():
    assert as_table(pa.table(pd.DataFrame({"c": x}, index=x.astype(int)))).names == ["c"]


def test_names_against_no_names_warn():
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        fit({"c": x}).predict(x[:, None])
    with pytest.warns(UserWarning, match="has feature names"):
        fit(x[:, None]).predict({"c": x})


@pytest.mark.parametrize("convert", [list, np.array, lambda codes: list(map(str, codes))])
def test_codes_that_floats_would_merge_are_categories(convert):
    codes = [8944100030000000001 + row % 3 for row in range(30)]
    assert typed(convert(codes))[0].labels == list(map(str, codes[:3]))


def test_spellings_that_become_one_number_are_named():
    assert "'3.1' and '3.10' in column 'c'" in typed(["3.1", "3.9", "3.10"])[2]


@pytest.mark.parametrize("words", [["AA", "Aa", "aa"], ["MW", "mW", "kW"], ["AABB", "AaBb"]])
def test_symbols_that_differ_in_case_stay_apart(words):
    y = np.arange(ROWS) % len(words)
    model = fit({"c": np.array(words)[y]}, y)
    assert model.predict({"c": words}).round().tolist() == list(range(len(words)))


def test_words_that_differ_in_case_stay_apart_if_declared_or_if_the_target_says_so():
    words = np.resize(["Polish", "polish", "wax"], ROWS)
    assert len(typed(words, x)[0].labels) == 2
    for found in (
        typed(words, x + 200 * (words == "Polish")),
        typed(words, categorical=[0]),
        typed(pd.Series(words, dtype="category")),
    ):
        assert (found[0].labels, found[2]) == (["Polish", "polish", "wax"], "")


def test_mere_typing_merges_in_the_one_warning():
    table = {"x": x, "a": np.resize(["Yes", "yes", "NO", "no"], ROWS)}
    with pytest.warns(TrainingWarning, match="column 'a'.*categorical=.*column 'b'") as caught:
        model = fit(table | {"b": np.resize(["M", "m", "F", "f", "F"], ROWS)})
    assert len(caught) == 1 and [len(c.categories) for c in model.columns_[1:]] == [2, 2]


@pytest.mark.parametrize("far", ["9999-12-31", "8000-01-01", "0001-01-01"])
def test_a_far_date_that_means_no_end_trains(far):
    days = [far if n % 4 == 0 else f"{day:%Y-%m-%d}" for n, day in enumerate(DAYS)]
    model = fit({"end": days, "x": x})
    as_dates = np.array(days, "datetime64[D]")
    assert np.array_equal(*(model.predict({"end": each, "x": x}) for each in (days, as_dates)))
