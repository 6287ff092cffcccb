"""A date gives the cycles and the trend that help on later rows, and no more."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import tinynn as tn

pytestmark = pytest.mark.filterwarnings("ignore:The model is no better")


def log(pattern, rows=1600, step="D"):
    generator = np.random.default_rng(0)
    when = pd.date_range("2019-02-01", periods=rows, freq=step)
    x, noise = generator.normal(size=(2, rows))
    share, days = np.arange(rows) / rows, np.asarray((when - when[0]) / pd.Timedelta(days=1))
    effect = {
        "nothing": 0,
        "wandering": lfilter([0.3], [1, -0.95], generator.normal(size=rows)),
        "year": 2 * np.sin(2 * np.pi * days / 365.25),
        "week": 3.0 * (when.day_of_week >= 5),
        "day": 2 * np.cos(2 * np.pi * days),
        "trend": 8 * share,
        "step": 4.0 * (share > 0.4),
    }[pattern]
    return pd.DataFrame({"when": when, "x": x}), x + effect + 0.3 * noise


def fit_and_score(X, y, estimator=tn.Regressor, **options):
    cut = len(y) * 3 // 4
    model = estimator(**options).fit(X[:cut], y[:cut])
    return model, model.score(X[cut:], y[cut:])


@pytest.mark.parametrize("solver", ["adam", "lm"])
@pytest.mark.parametrize(
    ("pattern", "step", "part"),
    [
        ("year", "D", "year"),
        ("week", "D", "weekday"),
        ("day", "h", "time of day"),
        ("trend", "D", "trend"),
        ("step", "D", "trend"),
    ],
)
def test_a_pattern_carries_on_to_later_rows_and_the_score_says_so(pattern, step, part, solver):
    model, later = fit_and_score(*log(pattern, step=step), solver=solver)
    assert part in model.columns_[0].description
    assert later > 0.8
    assert model.validation_score_ == pytest.approx(later, abs=0.15)
    assert model.n_rows_ == 1200 and "later rows: the latest 300 " in model.summary()


@pytest.mark.parametrize("pattern", ["nothing", "wandering"])
def test_a_date_or_a_counter_that_tells_nothing_of_later_rows_does_no_harm(pattern):
    X, y = log(pattern)
    model, later = fit_and_score(X.assign(seconds_running=np.arange(1600) * 86400.5), y)
    assert later > fit_and_score(X[["x"]], y)[1] - 0.05
    assert model.validation_score_ < later + 0.15
    assert "trend" not in model.columns_[0].description


@pytest.mark.parametrize("order", ["newest first", "shuffled"])
def test_the_latest_rows_are_found_in_any_order(order):
    X, y = log("trend")
    rows = np.random.default_rng(0).permutation(1200) if order == "shuffled" else np.r_[1199:-1:-1]
    model = tn.Regressor().fit(X.iloc[rows], y[rows])
    assert "later rows" in model.summary()
    assert model.score(X[1200:], y[1200:]) > 0.8


def test_the_final_model_learns_from_the_latest_rows_and_the_score_does_not():
    X, y = log("nothing")
    X["new"] = (np.arange(1600) >= 1200) & (np.arange(1600) % 2 == 0)
    model = tn.Regressor().fit(X, y + 6 * X["new"])
    assert model.validation_score_ < 0.3
    assert model.score(X[1200:], (y + 6 * X["new"])[1200:]) > 0.95


def test_a_classifier_uses_cycles_too():
    X, y = log("week")
    model, later = fit_and_score(X, y > 1.5, tn.Classifier)
    assert later > 0.9 and model.validation_score_ == pytest.approx(later, abs=0.05)


@pytest.mark.parametrize("pattern", ["nothing", "trend"])
def test_a_date_alone_will_do_even_with_no_cycle(pattern):
    X, y = log(pattern, rows=200, step="s")
    model = tn.Regressor().fit(X[["when"]][:150], y[:150])
    error = model.predict(X[["when"]][150:]) - y[150:]
    assert np.sqrt(np.mean(error**2)) < 1.4


def test_a_random_split_fills_gaps_inside_the_period():
    X, y = log("wandering")
    gaps = np.random.default_rng(1).random(1600) < 0.2
    filling, forecasting = (
        tn.Regressor(split=split).fit(X[~gaps], y[~gaps]) for split in ("random", "auto")
    )
    assert "at random" in filling.summary()
    assert filling.score(X[gaps], y[gaps]) > forecasting.score(X[gaps], y[gaps]) + 0.03


@pytest.mark.parametrize(
    ("name", "unit", "order"), [("birth_date", "s", True), ("d", "D", False), ("d", "s", False)]
)
def test_a_date_that_is_an_attribute_is_as_useful_as_a_number(name, unit, order):
    generator = np.random.default_rng(0)
    years, x, noise = generator.uniform(0, 60, 3000), *generator.normal(size=(2, 3000))
    years[:1500] = np.sort(years[:1500]) if order else years[:1500]
    y = ((years - 30) / 15) ** 2 + x * (years > 20) + 0.3 * noise
    born = (np.datetime64("1940-01-01") + (years * 3.156e7).astype("m8[s]")).astype(f"M8[{unit}]")
    scores = []
    for column in (born, years):
        X = pd.DataFrame({name: column, "x": x})
        scores.append(tn.Regressor().fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]))
    assert scores[0] > scores[1] - 0.015


def test_a_class_that_appears_in_the_latest_rows_is_predicted_from_then_on():
    X, _ = log("nothing", rows=1200)
    y = np.where((np.arange(1200) > 720) & (X["x"] > 0.5), 2, X["x"] > 0)
    assert fit_and_score(X, y, tn.Classifier)[1] > 0.9


@pytest.mark.parametrize("flaw", ["short", "many blanks", "few ticks"])
def test_a_thin_log_is_still_judged_on_later_rows(flaw):
    X, y = log("trend", rows=40 if flaw == "short" else 400)
    if flaw == "many blanks":
        X.loc[X.index % 3 == 1, "when"] = pd.NaT
    if flaw == "few ticks":
        X["when"] = pd.date_range("2020", periods=8, freq="MS").repeat(50)
    model, _ = fit_and_score(X, y)
    assert flaw != "many blanks" or model.validation_score_ < 0.5  # a blank row has no trend
    assert "later rows" in model.summary() and "trend" in model.columns_[0].description


@pytest.mark.parametrize("form", ["days", "milliseconds"])
def test_dates_written_as_numbers_are_dates(form):
    X, y = log("trend", rows=400)
    X = X.rename(columns={"when": "date"})
    dates = X["date"].dt.strftime("%Y%m%d") if form == "days" else X["date"].dt.as_unit("ms")
    digits = X.assign(date=dates.astype("int64"))
    model, later = fit_and_score(digits, y)
    assert later == fit_and_score(X, y)[1]
    for table in (digits, digits.astype({"date": str})):
        np.testing.assert_array_equal(model.predict(table), model.predict(X))


def test_with_too_few_rows_for_a_trial_the_date_keeps_its_value():
    X, y = log("trend", rows=12)
    assert tn.Regressor(split="time").fit(X, y).score(X, y) > 0.9


def test_cycles_follow_the_clock_across_summer_time():
    when = pd.date_range("2021-01-20", periods=2000, freq="h", tz="Europe/Berlin")
    y = (when.hour >= 12) + np.random.default_rng(0).normal(0, 0.05, 2000)
    model, _ = fit_and_score(pd.DataFrame({"when": when}), y)
    summer = when[-300:]
    forms = (summer, summer.tz_localize(None), [each.isoformat() for each in summer])
    for form in forms:
        assert model.score(pd.DataFrame({"when": form}), y[-300:]) > 0.9
