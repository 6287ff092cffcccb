"""Applying fitted columns to new rows."""

import numpy as np
import pandas as pd
import pytest

import tinynn as tn

generator = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "size": generator.uniform(1, 9, 300),
        "site": "north",
        "colour": generator.choice(["red", "green", "7"], 300),
        "weight": generator.normal(size=300),
    }
)
Y = TABLE["size"] + 3 * (TABLE["colour"] == "red") + TABLE["weight"]


@pytest.fixture(scope="module")
def model():
    return tn.Regressor().fit(TABLE, Y)


def test_columns_match_by_name_in_any_order_and_case(model):
    other = TABLE[["weight", "colour", "size"]].rename(columns=str.upper).assign(extra=object())
    assert np.array_equal(model.predict(other), model.predict(TABLE))


def test_a_missing_column_is_named(model):
    with pytest.raises(ValueError, match="lacks the column 'weight'"):
        model.predict(TABLE.drop(columns="weight"))


def test_a_bare_array_has_all_the_columns_or_those_in_use(model):
    for frame in (TABLE, TABLE.drop(columns="site")):
        assert np.array_equal(model.predict(frame.to_numpy()), model.predict(TABLE))
    with pytest.raises(ValueError, match=r"has 2 features.*expecting 4"):
        model.predict([[1, 2]])


def test_a_frame_with_default_labels_may_be_reordered():
    frame = pd.DataFrame(TABLE[["size", "weight"]].to_numpy())
    model = tn.Regressor(n_networks=1).fit(frame, Y)
    assert np.array_equal(model.predict(frame[[1, 0]]), model.predict(frame))


def test_a_first_blank_is_the_median_and_a_new_category_lies_among_the_others(model):
    def at(size=5.0, colour="red"):
        return model.predict({"size": size, "colour": colour, "weight": 0.0})[0]

    assert at(size=None) == pytest.approx(at(size=TABLE["size"].median()), abs=0.1)
    assert at(colour="mauve") == at(colour=None)
    assert at(colour="green") < at(colour="mauve") < at(colour=" RED")
    assert at(colour="7") == at(colour=7.0) == at(colour="07") != at(colour="mauve")


def test_a_bad_cell_at_prediction_is_named(model):
    rows = {"colour": ["red"] * 2, "weight": [0, 0]}
    with pytest.raises(ValueError, match="infinite value at row 1, column 'size'"):
        model.predict({**rows, "size": [1, np.inf]})
    with pytest.raises(ValueError, match=r"column 'size' .* 'big' at row 1, which is not a number"):
        model.predict({**rows, "size": [1, "big"]})


def test_outside_range_marks_far_numbers_new_categories_and_the_first_blanks(model):
    rows = {"size": [5, 99, 5, None], "colour": ["red", "red", "mauve", None], "weight": [0] * 4}
    assert model.outside_range(rows).tolist() == [False, True, True, True]
    assert model.outside_range(rows, by_column=True)["size"].tolist() == [False, True, False, True]
    assert not model.outside_range(TABLE).any()
    blanks = TABLE.mask(np.outer(np.arange(300) % 7 == 0, [1, 0, 1, 0]) > 0)
    assert not tn.Regressor(steps=50).fit(blanks, Y).outside_range(rows)[3]


@pytest.mark.parametrize(
    ("ends", "kept", "flagged"),
    [
        ((253, 896), [189, 960], [0, 188, 961, 1023]),
        ((26, 995), [13, 1091], [0, 12, 1092]),  # a tenth of the range would take in 0
        ((-995, -26), [-13], [0, -12]),
        ((0, 50.5), [0, 55.5], [-0.01, 55.6]),
        ((-0.5, 0.5), [-0.59, 0.59], [-0.61, 0.61]),
    ],
)
def test_outside_range_allows_a_slightly_larger_swing_but_no_dead_sensor(ends, kept, flagged):
    model = tn.Regressor(steps=20).fit({"sensor": np.linspace(*ends, 60)}, np.linspace(0, 1, 60))
    assert not model.outside_range({"sensor": kept}).any()
    assert model.outside_range({"sensor": flagged}).all()


def test_a_row_gets_the_same_bits_alone_and_in_any_block(model, monkeypatch):
    together = model.predict(TABLE)
    assert [model.predict(TABLE[i : i + 1])[0] for i in range(20)] == together[:20].tolist()
    monkeypatch.setattr("tinynn.estimators.model.predictor._BLOCK", 1)
    assert np.array_equal(model.predict(TABLE), together)
