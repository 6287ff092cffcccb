import numpy as np
import pandas as pd
import pytest

import tinynn as tn


@pytest.mark.parametrize("column", ["area", "town", "age"])
def test_an_effect_is_the_mean_prediction_with_that_value_in_every_row(case, column):
    model, X, _ = case()
    values, means = tn.explain(model, X).effect(column)
    assert set(values[:-1]) <= set(X[column])
    assert pd.isna(values[-1]) == (column == "age")
    for at in (0, len(values) // 2, -1):
        assert means[at] == pytest.approx(model.predict(X.assign(**{column: values[at]})).mean())


def test_an_effect_has_a_column_for_each_of_many_classes_and_follows_the_second_of_two(case):
    model, X, _ = case("many classes")
    towns, chances = tn.explain(model, X).effect(1)
    assert sorted(towns) == ["Ash", "Birch", "Cedar"]
    np.testing.assert_allclose(chances.sum(axis=1), np.ones(3))
    model, X, _ = case("two classes")
    _, fair = tn.explain(model, X, positive="dear").effect("area")
    assert fair[0] > 0.95 > 0.6 > fair[-1]


def test_a_curve_leaves_out_wild_values_and_new_labels_are_one_category(case):
    model, X, _ = case()
    X.loc[0, "area"] = 1e6
    X.loc[:1, "town"] = ["Elm", "Fir"]
    explanation = tn.explain(model, X)
    areas, _ = explanation.effect("area")
    assert 50 < areas.min() < 55 and 145 < areas.max() < 150
    assert sorted(explanation.effect("town")[0]) == ["(rare or new)", "Ash", "Birch", "Cedar"]


def test_a_date_shows_its_trend_apart_from_its_cycle():
    days = pd.date_range("2022-01-03", periods=700)
    chance = np.random.default_rng(0)
    X = pd.DataFrame({"day": days, "x": chance.normal(size=700)})
    y = np.arange(700) / 100 + 5 * (days.day_of_week == 5) + X["x"] + chance.normal(0, 0.3, 700)
    explanation = tn.explain(tn.Regressor(effort=0.2).fit(X, y), X, y)
    dates, means = explanation.effect("day")
    elapsed = (dates - np.datetime64("2022-01-03")) / np.timedelta64(1, "D")
    np.testing.assert_allclose(means, elapsed / 100 + 5 / 7, atol=0.4)
    weekdays, means = explanation.effect("day", cycle="week")
    assert weekdays.tolist() == list(range(7))
    np.testing.assert_allclose(means, 3.5 + 5 * (weekdays == 5), atol=0.3)
    assert ", by weekday" in explanation.html and "highest at Sat" in explanation.html
    with pytest.raises(ValueError, match=r"'day' is not a cycle of 'day'.*'week'"):
        explanation.effect("day", cycle="day")


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("same", "leaves out 'same': .*constant"),
        ("Area", "no column 'Area'.*'area'"),
        (9, "no column 9"),
    ],
)
def test_a_column_with_no_effect_to_show_is_refused(case, column, message):
    with pytest.raises(ValueError, match=message):
        tn.explain(*case()).effect(column)


def test_times_of_day_and_durations_are_drawn_on_a_clock(quick):
    seconds = pd.to_timedelta(np.random.default_rng(0).integers(0, 86_400, (2, 200)).ravel(), "s")
    X = pd.DataFrame({"at": (pd.Timestamp(0) + seconds[:200]).time, "took": seconds[200:] / 24})
    y = (seconds[:200] + seconds[200:]).total_seconds()
    explanation = tn.explain(tn.Regressor(**quick).fit(X, y), X)
    assert explanation.effect("at")[0].dtype == "timedelta64[s]"
    assert ">12:00</text>" in explanation.html and "highest at 23:" in explanation.html
