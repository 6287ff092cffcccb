"""Later rows carry on from each series' own level and trend."""

import pickle

import numpy as np
import pandas as pd
import pytest
from made_up_panels import FORMS, fitted, over_last_value, panel

import tinynn as tn


@pytest.mark.parametrize("form", FORMS)
def test_a_panel_is_predicted_far_better_than_by_its_last_values(form):
    model, X, y, later = fitted(form)
    assert over_last_value(model.predict(X[later]), y, later) < 0.4
    assert "the last value scores" in model.summary() and "12 series" in model.summary()
    assert model.baseline_score_ < model.validation_score_


def test_a_falling_series_keeps_falling_beside_rising_ones():
    model, X, _, later = fitted()
    rises = np.diff(model.predict(X[later].assign(price=0.0)).reshape(12, 4)).mean(axis=1)
    assert rises[0] < -0.2 and rises[-1] > 0.2


def test_a_shuffled_panel_with_other_names_scores_as_the_sorted_one():
    sorted_model, X, y, later = fitted("numbers")
    X = X.set_axis(["year_built", "ts_code", "yr", "id_price"], axis=1)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~later))
    model = tn.Regressor(effort=0.4).fit(X.iloc[rows], y[rows])
    assert model.baseline_score_ == pytest.approx(sorted_model.baseline_score_)
    assert over_last_value(model.predict(X[later]), y, later) < 0.4


def test_random_walks_keep_their_last_values_and_the_model_says_so():
    X, y, later = panel(stores=40, walk=3, noise=0, slopes=0, price=0)
    with pytest.warns(tn.TrainingWarning, match="no better than repeating each series' last"):
        model = tn.Regressor(effort=0.4).fit(X[~later], y[~later])
    assert "no better than repeating" in model.summary()
    assert over_last_value(model.predict(X[later]), y, later) < 1.05


def test_counts_with_zeros_follow_their_series_and_not_their_noise():
    X, _, later = panel(stores=30)
    generator = np.random.default_rng(0)
    y = generator.poisson(np.repeat(np.geomspace(0.05, 50, 30), 40)).astype(float)
    predicted = tn.Regressor(effort=0.4, loss="poisson").fit(X[~later], y[~later]).predict(X[later])
    assert predicted.min() >= 0 and over_last_value(predicted, y, later) < 0.95


def test_intervals_hold_and_widen_with_the_distance_ahead():
    model, X, y, later = fitted()
    low, high = model.predict_interval(X[later])
    assert np.mean((low <= y[later]) & (y[later] <= high)) > 0.8
    low, high = model.predict_interval(X[later].assign(price=0.0))
    widths = (high - low).reshape(12, 4).mean(axis=0)
    assert widths[-1] > 1.1 * widths[0] and widths[0] < 0.2 * y.std()


def test_a_new_series_and_a_blank_time_get_an_ordinary_prediction():
    model, X, y, later = fitted()
    rows = X[later][:2].assign(store=["new", "s3"], when=[X["when"].max(), pd.NaT])
    assert (np.abs(model.predict(rows) - y.mean()) < 3 * y.std()).all()
    assert model.outside_range(rows).all()


def test_the_jacobian_of_later_rows_has_their_series_slope():
    model, X, _, later = fitted("numbers")
    rows = X[later].astype(float)
    for place, name in ((2, "c"), (3, "d")):
        up, down = (model.predict(rows.assign(**{name: rows[name] + s})) for s in (0.01, -0.01))
        gaps = model.jacobian(rows)[:, 0, place] - (up - down) / 0.02
        assert np.median(np.abs(gaps)) < 0.02


def test_the_levels_are_saved_and_pickled(tmp_path):
    model, X, _, _ = fitted()
    tn.save(model, tmp_path / "model.tnn")
    for copy in (tn.load(tmp_path / "model.tnn"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict(X), model.predict(X))
        np.testing.assert_array_equal(copy.predict_interval(X), model.predict_interval(X))
        assert copy.summary() == model.summary()


@pytest.mark.parametrize(
    "change", [{"keys": [7]}, {"weight": np.nan}, {"levels": np.zeros((2, 1))}, {"series": "same"}]
)
def test_malformed_levels_are_refused(change):
    data = fitted()[0].to_dict()
    if "series" in change:
        change = {"series": np.zeros_like(data["forecast"]["series"])}
    with pytest.raises(ValueError, match="series"):
        tn.Regressor.from_dict(data | {"forecast": data["forecast"] | change})


@pytest.mark.filterwarnings("ignore:The model is no better")
def test_a_classifier_of_a_panel_is_set_beside_each_last_class():
    X, y, _ = panel()
    model = tn.Classifier(effort=0.1).fit(X, y > np.median(y))
    assert "the last value scores" in model.summary() and model.baseline_score_ > 0.8


def test_each_series_carries_on_from_its_own_last_row():
    X, y, later = panel()
    one_runs_on = ~later | (X["store"] == "s0")
    model = tn.Regressor(effort=0.4).fit(X[one_runs_on], y[one_runs_on])
    assert over_last_value(model.predict(X[later]), y, later) < 0.5
    low, high = model.predict_interval(X[~one_runs_on].assign(price=0.0))
    widths = (high - low).reshape(11, 4).mean(axis=0)
    assert widths[-1] > 1.1 * widths[0]


def test_a_model_that_repeats_the_last_value_is_scored_as_that():
    X, y, _ = panel(stores=40, walk=3, noise=0, slopes=0, price=0)
    with pytest.warns(tn.TrainingWarning, match="1.00 times"):
        model = tn.Regressor(effort=0.2).fit(X, y)
    assert model.validation_score_ == pytest.approx(model.baseline_score_)


def with_an_opening_date(X):
    days = pd.to_timedelta(X["store"].str[1:].astype(int), "D")
    return pd.concat([(pd.Timestamp("2010-01-01") + days).rename("opened"), X], axis=1)


@pytest.mark.filterwarnings("ignore:The model is no better")
@pytest.mark.parametrize(
    "change",
    [
        with_an_opening_date,
        lambda X: pd.concat([(X["store"].str[1:].astype(int) * 7).rename("staff"), X], axis=1),
        lambda X: X.assign(store=X["store"].str[1:].astype(int).mask(X.index == 5)),
        lambda X: X.iloc[np.r_[:480, 39, 79]],
    ],
    ids=["another date", "a number for each store", "a blank key", "repeated rows"],
)
def test_a_panels_series_are_found_despite_other_columns_and_small_flaws(change):
    X, y, _ = panel()
    X = change(X)
    assert "12 series, by 'store'" in tn.Regressor(effort=0.1).fit(X, y[X.index]).summary()


@pytest.mark.filterwarnings("ignore:The model is no better")
def test_groups_that_all_run_to_the_end_are_split_by_time():
    X, y, _ = panel()
    model = tn.Regressor(effort=0.1, split="time").fit(X, y, groups=X["store"])
    assert "It speaks for later rows" in model.summary() and model.baseline_score_ > 0.9


def test_a_users_later_rows_are_set_beside_the_last_value_too():
    X, y, later = panel()
    model = tn.Regressor(effort=0.4).fit(X[~later], y[~later], validation=(X[later], y[later]))
    assert f"{over_last_value(model.predict(X[later]), y, later):.2f} times" in model.summary()
