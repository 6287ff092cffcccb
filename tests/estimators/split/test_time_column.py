"""The time column can be named, and a table's other shapes are not taken for a panel."""

import numpy as np
import pandas as pd
import pytest
from made_up_panels import in_numbers, panel

import tinynn as tn

pytestmark = pytest.mark.filterwarnings("ignore:The model is no better")
QUICK = {"n_networks": 1, "steps": 20}


def summary(X, y, **settings):
    return tn.Regressor(**QUICK, **settings).fit(X, y).summary()


@pytest.mark.parametrize("time", ["visit", "VISIT", 0, -2])
def test_any_number_can_be_named_as_the_time(time):
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"visit": generator.random(200), "x": generator.random(200)})
    assert "later rows" in summary(X, X["x"], time=time)
    assert "later rows" not in summary(X, X["x"])


def test_none_says_that_there_is_no_time():
    X, y, _ = panel()
    assert "later rows" not in summary(X, y, time=None).lower()


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"time": "day"}, ValueError, "time lists the column 'day'"),
        ({"time": "store"}, ValueError, "'store' must hold dates or numbers"),
        ({"time": "when", "drop": "when"}, ValueError, "'when' is left out"),
        ({"time": ["when"]}, TypeError, "name or position"),
    ],
)
def test_an_unusable_time_is_refused(settings, error, message):
    with pytest.raises(error, match=message):
        summary(*panel()[:2], **settings)


def test_a_panel_sorted_by_unit_is_split_by_its_periods_and_not_its_units():
    X, y, _ = panel()
    text = summary(in_numbers(X), y, split="time")
    assert "the latest 120" in text and "the last value scores" in text


def test_a_repeated_measurement_is_no_series():
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"dose": np.tile(np.arange(10), 30), "lot": np.repeat(np.arange(30), 10)})
    assert "at random" in summary(X.sample(frac=1, random_state=0), generator.normal(size=300))


def test_under_a_year_of_dates_the_other_seasons_are_called_unknown():
    when = pd.date_range("2022-09-01", periods=400)
    x = np.random.default_rng(0).normal(size=400)
    X = pd.DataFrame({"when": when, "x": x})
    model = tn.Regressor(**QUICK).fit(X[:200], x[:200])
    assert "the seasons could not be learned" in model.summary()
    assert model.outside_range(X[250:350]).all() and not model.outside_range(X[:200]).any()
    assert "seasons" not in summary(X, x)
