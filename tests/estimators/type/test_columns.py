"""Which columns are used, and as what."""

import numpy as np
import pandas as pd
import pytest

import tinynn as tn

ROWS = 400
x = np.random.default_rng(0).normal(size=ROWS)


def fit(table, y=x, **options):
    return tn.Regressor(n_networks=1, steps=64, **options).fit(table, y)


def column(values, **options):
    return fit({"x": x, "c": values}, **options).columns_[1]


@pytest.mark.filterwarnings("ignore:The text in")
def test_constant_id_and_free_text_columns_are_left_out_with_the_reason_and_no_effect():
    model = fit(
        table := {
            "tenth": np.full(ROWS, 0.1),
            "rounding": np.resize([0.1 + 0.2, 0.3], ROWS),
            "site": ["north"] * ROWS,
            "empty": [None] * ROWS,
            "x": x,
            "customer_id": np.arange(ROWS) * 7,
            "code": [f"A{i}" for i in range(ROWS)],
            "remark": [f"seen on day {i}" for i in range(ROWS)],
        }
    )
    assert {name: reason.split(",")[0] for name, reason in model.left_out_.items()} == {
        "tenth": "constant",
        "rounding": "constant",
        "site": "constant",
        "empty": "all blank",
        "customer_id": "like an ID",
        "code": "like an ID",
        "remark": "free text",
    }
    assert np.array_equal(model.predict(table), fit({"x": x}).predict({"x": x}))
    assert "left out: free text" in model.summary()


@pytest.mark.parametrize("name", ["year", "x1", "humid", "grid"])
def test_distinct_whole_numbers_are_kept_unless_named_like_an_id(name):
    assert not fit({"x": x, name: np.arange(ROWS)}).left_out_


def test_a_table_with_nothing_to_learn_from_is_refused():
    with pytest.raises(ValueError, match=r"no column to learn from.*constant"):
        fit({"c": np.ones(ROWS)})


@pytest.mark.parametrize("typo", ["1.2.3", "12o", "1_2"])
def test_a_typo_among_numbers_names_the_cell(typo):
    values = [f"{value:.3f}" for value in x]
    values[17] = typo
    with pytest.raises(ValueError, match=f"column 'c' .* has '{typo}' at row 17"):
        column(values)
    assert column(values, drop=["C"]).kind == "unused"


def test_a_few_numbers_among_words_are_categories():
    assert column(np.resize(["1", "2", "3", "4+"], ROWS)).categories == ["1", "2", "3", "4+"]


def test_marks_for_blanks_among_numbers_are_blanks():
    found = column(np.resize(["1.5", "?", "NA", " 2 "], ROWS))
    assert (found.kind, found.blank_flag, found.maximum) == ("number", True, 2)


def test_none_and_na_among_words_are_not_blanks():
    words = np.resize(np.array(["None", "NA", "Gas", None], object), ROWS)
    model = tn.Classifier().fit({"heating": words}, np.arange(ROWS) % 4)
    assert model.predict({"heating": ["None", "NA", "Gas", None]}).tolist() == [0, 1, 2, 3]


def test_spellings_of_one_category_are_merged_into_the_commonest():
    with pytest.warns(tn.errors.TrainingWarning, match="'red' as 'Red'"):
        found = column(np.resize(["Red", "red ", "Red", "blue"], ROWS))
    assert found.categories == ["blue", "Red"]


def test_numbers_are_categories_on_request_or_by_type():
    codes = np.resize([10.0, 2.5, np.nan], ROWS)
    for found in (column(codes, categorical=[-1]), column(pd.Series(codes, dtype="category"))):
        assert (found.categories, found.blank_flag) == (["10", "2.5"], True)


def test_categories_past_the_limit_count_as_rare_with_a_warning(monkeypatch):
    for module in ("features", "stage"):
        monkeypatch.setattr(f"tinynn.estimators.encode.{module}.MAX_CATEGORIES", 20)
    words = np.array([f"w{i}" for i in range(39)] * 10 + ["z"] * 10 + ["z"] * 5)[-ROWS:]
    with pytest.warns(tn.TrainingWarning, match="commonest 20 categories of 'c'"):
        found = column(words)
    assert (len(found.categories), len(found.rare)) == (20, 20)
    assert "z" in found.categories


def test_an_option_that_names_no_column_is_refused():
    with pytest.raises(ValueError, match="drop lists the column 'colour', but X has 'x'"):
        fit({"x": x}, drop=["colour"])


def test_two_columns_of_one_name_are_refused():
    with pytest.raises(ValueError, match="2 columns named 'a'"):
        fit(pd.DataFrame(np.c_[x, x], columns=["a", "a"]))


def test_an_infinite_value_names_its_cell():
    with pytest.raises(ValueError, match="infinite value at row 3, column 'c'"):
        column(np.where(np.arange(ROWS) == 3, np.inf, x))


def test_the_blanks_of_an_id_like_column_are_learned_from_and_its_text_is_not_kept():
    cabins = [f"C{row}" if value > 0.5 else None for row, value in enumerate(x)]
    model = tn.Classifier(n_networks=1).fit({"cabin": cabins}, x > 0.5)
    model = tn.Classifier.from_dict(model.to_dict())
    new = {"cabin": ["Z1", None, "", 7]}
    assert model.predict(new).tolist() == [True, False, False, True]
    assert not model.outside_range(new).any()
    assert model.columns_[0].categories == model.columns_[0].rare == []
    assert column([None] + [f"C{row}" for row in range(1, ROWS)]).kind == "unused"


@pytest.mark.parametrize("form", ["5 ft {}", "{}h30m"])
@pytest.mark.filterwarnings("ignore:The text in")
def test_formatted_numbers_and_dates_are_not_called_ids(form):
    assert "in a form that is not read" in column(list(map(form.format, range(ROWS)))).reason


def test_an_index_that_measures_something_is_kept():
    prices = np.random.default_rng(0).permutation(10 * ROWS)[:ROWS]
    table = {"x": x, "price_index": prices, "index": prices, "row_index": np.arange(ROWS)}
    assert list(fit(table).left_out_) == ["index", "row_index"]


def test_readings_in_two_units_are_not_dropped_in_silence():
    volts = [f"{n}mV" if n % 2 else f"{n / 1000}V" for n in range(100, 300)]
    with pytest.warns(tn.TrainingWarning, match="The text in 'v'"):
        model = tn.Regressor(effort=0.2).fit(
            {"v": volts, "x": np.arange(200) % 7}, np.arange(200) % 7
        )
    assert "in a form that is not read" in model.left_out_["v"]
